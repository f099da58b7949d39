"""Running the searches that an explanation is made from."""

import math
import secrets
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from plyforge.core.game import State
from plyforge.core.limits import Limits
from plyforge.core.options import unknown
from plyforge.errors import InputError, OptionError
from plyforge.explain import alphabeta, mcts
from plyforge.explain.diagram import TreeDiagram, label, readable
from plyforge.explain.svg import as_svg
from plyforge.textbook import Answer, Meter, OutOfBudgetError, Search, Tree, uct
from plyforge.textbook.nodes import Nested, Node, as_node
from plyforge.textbook.refined import MAX_DEPTH

SEARCHES = ("alphabeta", "mcts")
DEFAULT_DEPTH, WIDE_GAME_DEPTH, WIDE_GAME_MOVES = 4, 2, 16
DEFAULT_NODES, DEFAULT_SIMULATIONS, DEFAULT_SECONDS = 1_000_000, 1000, 20.0


class Switches(NamedTuple):
    pruning: bool = False
    ordering: bool = False
    table: bool = False
    deepening: bool = False


_COMPARED = [
    Switches(),
    Switches(table=True),
    Switches(pruning=True),
    Switches(pruning=True, ordering=True),
    Switches(pruning=True, ordering=True, table=True),
    Switches(pruning=True, ordering=True, table=True, deepening=True),
]


@dataclass(frozen=True)
class Stage:
    """The answer at one depth, or after so many simulations. `nodes` counts from the start."""

    depth: int | None
    move: str
    value: str
    proven: bool
    nodes: int


@dataclass(frozen=True)
class NodeCount:
    """The nodes that one set of switches needs, or had used when a limit stopped it."""

    switches: Switches
    nodes: int
    finished: bool


@dataclass(frozen=True)
class Explanation:
    """Print it, or save `svg()`. A notebook draws it."""

    root: Node
    diagram: TreeDiagram
    stages: list[Stage]
    counts: list[NodeCount]

    def svg(self) -> str:
        return as_svg(self.diagram)

    _repr_svg_ = svg

    def to_json(self) -> dict[str, object]:
        counts = [
            {**c.switches._asdict(), "nodes": c.nodes, "finished": c.finished} for c in self.counts
        ]
        stages = list(map(asdict, self.stages))
        tree = self.diagram.root.to_json()
        return {"move": self.stages[-1].move, "stages": stages, "counts": counts, "tree": tree}

    def __str__(self) -> str:
        return "\n".join([str(self.diagram), *self._stage_lines(), *self._count_lines()])

    def _stage_lines(self) -> Iterator[str]:
        yield f"\n{'depth':>5}  {'move':<8}{'value':>6}  {'':8}{'nodes so far':>14}"
        for stage in self.stages:
            move, kind = label(self.root, stage.move), "proof" if stage.proven else "forecast"
            yield f"{stage.depth or '-':>5}  {move:<8}{stage.value:>6}  {kind:<8}{stage.nodes:>14,}"

    def _count_lines(self) -> Iterator[str]:
        if self.counts:
            yield "\n" + "".join(f"{name:<11}" for name in Switches._fields) + f"{'nodes':>15}"
        for count in self.counts:
            switches = "".join(f"{'on' if is_on else 'off':<11}" for is_on in count.switches)
            yield f"{switches}{'' if count.finished else 'over ':>5}{count.nodes:>10,}"


def explanation(
    root: "Node | Nested",
    search: str = "alphabeta",
    *,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    levels: int | None = None,
    seed: int | None = None,
    quiescence: bool = False,
    **switches: bool,
) -> Explanation:
    """Search a state or a nested list with "alphabeta" or "mcts", and show how that went.

    `nodes` and `time` limit each search made. `levels` is how many plies are drawn in full. The
    other keywords switch `pruning`, `ordering`, `table` and `deepening` off in the drawn search.
    """
    if isinstance(root, State):
        root.game.require_no_chance("explain")
    node = as_node(root)
    Limits(time, depth, nodes)  # refuses bad ones
    if search not in SEARCHES:
        raise unknown("search", search, SEARCHES)
    if stray := switches.keys() - Switches._fields:
        raise unknown("switch", min(stray), Switches._fields)
    if (levels is not None and levels < 1) or (depth or 0) > MAX_DEPTH:
        raise OptionError(f"levels must be at least 1, and the depth at most {MAX_DEPTH}")
    if not isinstance(node, Tree):
        node.require_ongoing()
        node.evaluate()  # compiles, before the clock starts
    elif not node.legal_moves():
        raise InputError("a tree that is one number leaves nothing to search")

    def meter() -> Meter:
        return Meter(nodes or DEFAULT_NODES, time or DEFAULT_SECONDS)

    if search == "mcts":
        if depth or quiescence or not all(switches.values()):
            raise OptionError("the depth and the switches are alpha-beta's; mcts has none")
        simulations = nodes or (DEFAULT_NODES if time else DEFAULT_SIMULATIONS)
        return _explain_uct(node, simulations, meter, levels, seed)
    drawn = _COMPARED[-1]._replace(**switches)
    compared = _COMPARED
    if isinstance(node, Tree):  # to order a list's leaves would be to read them
        drawn, compared = Switches(pruning=drawn.pruning), [Switches(), Switches(pruning=True)]
    return _AlphaBetaExplainer(node, quiescence, meter).explain(depth, drawn, compared, levels)


@dataclass(frozen=True)
class _AlphaBetaExplainer:
    root: Node
    quiescence: bool
    meter: Callable[[], Meter]

    def explain(
        self, depth: int | None, drawn: Switches, compared: list[Switches], levels: int | None
    ) -> Explanation:
        """The depth is lowered to that of a proof, or to the last that the limits allow."""
        search = alphabeta.RecordedSearch(**self._options(drawn), meter=self.meter())
        answers = list(search.deepen(self.root, depth or self._default_depth()))
        if not answers:
            raise OptionError("the limits are too small to search even one ply")
        last = answers[-1]
        if not drawn.deepening:
            search = alphabeta.RecordedSearch(**self._options(drawn))
            last = search.run(self.root, last.depth)
        diagram = readable(
            lambda plies: alphabeta.diagram(self.root, search.last, last.pv, last.depth, plies),
            levels,
        )
        counts = [self._count(switches, last.depth) for switches in compared]
        return Explanation(self.root, diagram, list(map(self._stage, answers)), counts)

    def _options(self, switches: Switches) -> dict[str, Any]:
        options = switches._asdict() | {"quiescence": self.quiescence}
        return {name: is_on for name, is_on in options.items() if name != "deepening"}

    def _default_depth(self) -> int:
        if isinstance(self.root, Tree):
            return MAX_DEPTH
        return WIDE_GAME_DEPTH if len(self.root.legal_moves()) > WIDE_GAME_MOVES else DEFAULT_DEPTH

    def _stage(self, answer: Answer) -> Stage:
        value = alphabeta.value_text(self.root, answer.value, not answer.proven)
        return Stage(answer.depth, answer.pv[0], value, answer.proven, answer.nodes)

    def _count(self, switches: Switches, depth: int) -> NodeCount:
        search = Search(**self._options(switches), meter=self.meter())
        try:
            if switches.deepening:
                answers = search.deepen(self.root, depth)
                finished = any(answer.proven or answer.depth == depth for answer in answers)
            else:
                finished = search.run(self.root, depth) is not None
        except OutOfBudgetError:
            finished = False
        return NodeCount(switches, search.meter.nodes, finished)


def _explain_uct(
    root: Node, simulations: int, meter: Callable[[], Meter], levels: int | None, seed: int | None
) -> Explanation:
    """The earlier stages are the same search again, with the same seed, stopped sooner."""
    seed = secrets.randbits(62) if seed is None else seed
    top = uct(root, simulations, seed, meter())
    earlier = [uct(root, 10**power, seed) for power in range(1, math.ceil(math.log10(top.visits)))]
    stages = []
    for tree in (*earlier, top):
        move, branch = tree.ranked()[0]
        stages.append(Stage(None, move, f"{branch.win_rate:.0%}", False, tree.visits))
    diagram = readable(lambda plies: mcts.diagram(top, plies), levels)
    return Explanation(root, diagram, stages, [])
