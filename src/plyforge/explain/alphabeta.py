"""Recording what alpha-beta does, and showing it with every value for the root's side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from plyforge.core.text import counted
from plyforge.explain.diagram import Box, Kind, TreeDiagram, label, mover
from plyforge.textbook.nodes import WIN, Node, Tree, sign
from plyforge.textbook.refined import Bound, Search, TextbookEntry, ValueAndPV, bound_of

_CUT_MOVES_NAMED = 4
_OPPOSITE: dict[Bound, Bound] = {"exact": "exact", "lower": "upper", "upper": "lower"}


@dataclass(slots=True)
class Visit:
    """One call of `Search.value`. The three counts include all the calls below it."""

    alpha: float
    beta: float
    value: float = 0
    bound: Bound = "exact"
    is_guess: bool = False
    is_hit: bool = False
    is_cut: bool = False
    is_finished: bool = False
    nodes: int = 1
    cuts: int = 0
    hits: int = 0
    children: dict[str, "Visit"] = field(default_factory=dict)


class RecordedSearch(Search):
    """`top` is the root's visit in the latest search, and `last` in the last that was finished."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._path: list[Visit] = []
        self._move = ""
        self.top = self.last = Visit(-math.inf, math.inf)

    def value(
        self, node: Node, depth: float, alpha: float, beta: float, only: Sequence[str] = ()
    ) -> ValueAndPV:
        visit, guesses = Visit(alpha, beta), self.guesses
        if self._path:
            self._path[-1].children[self._move] = visit
        else:
            self.top = visit
        self._path.append(visit)
        visit.value, line = super().value(node, depth, alpha, beta, only)
        self._path.pop()
        visit.is_guess = self.guesses > guesses and abs(visit.value) != WIN
        stood_pat = depth <= 0 and self.quiescence and visit.value >= beta and node.noisy_moves()
        if visit.children or visit.is_hit or stood_pat:
            visit.bound = bound_of(visit.value, alpha, beta)
        # At least a win is a win, and at most a loss a loss.
        if (visit.bound, visit.value) in (("lower", WIN), ("upper", -WIN)):
            visit.bound = "exact"
        visit.is_cut = depth > 0 and 0 < len(visit.children) < len(node.legal_moves())
        below = visit.children.values()
        visit.nodes += sum(child.nodes for child in below)
        visit.cuts = visit.is_cut + sum(child.cuts for child in below)
        visit.hits = visit.is_hit + sum(child.hits for child in below)
        visit.is_finished = True
        if not self._path:
            self.last = visit
        return visit.value, line

    def after(self, node: Node, move: str, depth: float, alpha: float, beta: float) -> ValueAndPV:
        self._move = move
        return super().after(node, move, depth, alpha, beta)

    def probe(self, node: Node, depth: float, alpha: float, beta: float) -> TextbookEntry | None:
        entry = super().probe(node, depth, alpha, beta)
        self._path[-1].is_hit = entry is not None
        return entry


def value_text(root: Node, value: float, is_guess: bool) -> str:
    """A word for a proof and a signed number for a forecast; but a nested list has only numbers."""
    if isinstance(root, Tree):
        return str(int(value))
    if is_guess:
        return f"{value + 0:+.0f}"
    return "win" if value > 0 else "loss" if value < 0 else "draw"


def diagram(root: Node, top: Visit, pv: list[str], depth: int, levels: int) -> TreeDiagram:
    """Show `levels` plies of the tree, and the whole of the best line."""

    def box(move: str, node: Node, visit: Visit, level: int, line: list[str] | None) -> Box:
        new = box_for(move, root, node, visit)
        new.is_best = line is not None
        if visit.children and level >= levels and not line:
            new.note = "; ".join(filter(None, (new.note, _summary(visit))))
            return new
        for reply, child in visit.children.items():
            rest = line[1:] if line and line[0] == reply else None
            new.children.append(box(label(node, reply), node.play(reply), child, level + 1, rest))
        if visit.is_cut:
            new.children.append(_cut(node, visit))
        return new

    title = f"Alpha-beta to depth {depth}: {_summary(top)}. Values are for {mover(root)}."
    legend = "▲ maximises, ▼ minimises, * the best line, ≥ ≤ a bound, α β the window."
    if not isinstance(root, Tree):
        legend += " A word is a proof, a number a forecast."
    return TreeDiagram(box("root", root, top, 0, pv), title, legend)


def bound_for(viewer: Node, node: Node, visit: Visit) -> Bound:
    """What kind of value the visit to `node` found, for the side that moves in `viewer`."""
    return visit.bound if sign(viewer, node) > 0 else _OPPOSITE[visit.bound]


def box_for(move: str, root: Node, node: Node, visit: Visit) -> Box:
    side = sign(root, node)
    value = side * visit.value
    alpha, beta = sorted((side * visit.alpha, side * visit.beta))
    was_searched = bool(visit.children) or visit.is_hit
    bound = bound_for(root, node, visit)
    text = {"exact": "", "lower": "≥ ", "upper": "≤ "}[bound]
    text += value_text(root, value, visit.is_guess)
    maximises = side > 0 if was_searched else None
    if visit.is_hit:
        return Box(move, text, "table", "table hit", maximises)
    kind: Kind = "bound" if bound != "exact" else "forecast" if visit.is_guess else "proof"
    ends = {"α": alpha, "β": beta} if was_searched else {}
    window = " ".join(
        f"{name} {value_text(root, end, abs(end) != WIN)}"
        for name, end in ends.items()
        if abs(end) != math.inf
    )
    return Box(move, text, kind, window, maximises)


def _summary(visit: Visit) -> str:
    counts = {"node": visit.nodes, "cut": visit.cuts, "table hit": visit.hits}
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _cut(node: Node, visit: Visit) -> Box:
    moves = [move for move in node.legal_moves() if move not in visit.children]
    named = " ".join(label(node, move) for move in moves[:_CUT_MOVES_NAMED])
    more = len(moves) - _CUT_MOVES_NAMED
    return Box("cut:", named, "cut", f"and {more} more" if more > 0 else "")
