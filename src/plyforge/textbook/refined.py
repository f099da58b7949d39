"""Alpha-beta with the refinements that every engine has, each behind a switch.

Start at `Search.value`. Pruning, move ordering and the transposition table (TT) change only the
work done: the value is still that of minimax at the same depth. Quiescence improves the value.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from plyforge.core.analysis import Result, Score
from plyforge.textbook.meter import Meter, OutOfBudgetError
from plyforge.textbook.nodes import WIN, Evaluate, Nested, Node, Tree, as_node, sign, static_value

# Both keep the recursion within Python's limit.
MAX_DEPTH = 150
QUIESCENCE_PLIES = 16
# The table stops growing here, at some hundreds of megabytes.
MAX_ENTRIES = 300_000

Bound = Literal["exact", "lower", "upper"]
ValueAndPV = tuple[float, list[str]]
"""A value, and the principal variation: the line of play that leads to it."""


def bound_of(value: float, alpha: float, beta: float) -> Bound:
    """What a search between `alpha` and `beta` has learnt by returning `value`."""
    return "upper" if value <= alpha else "lower" if value >= beta else "exact"


class TextbookEntry(NamedTuple):
    """A transposition table entry. `guessed` says that an evaluation went into it."""

    value: float
    bound: Bound
    depth: float
    guessed: bool
    line: list[str]


@dataclass(frozen=True)
class Answer:
    """A finished search. Its value is `proven` if looking deeper cannot change it."""

    value: float
    pv: list[str]
    depth: int
    nodes: int
    proven: bool
    plies: int | None = None

    def score(self, scale: float = 400.0) -> Score:
        """The value as players report it; a forecast is `tanh(value / scale)`."""
        if not self.proven:
            return Score(math.tanh(self.value / scale))
        result: Result = "win" if self.value > 0 else "loss" if self.value < 0 else "draw"
        return Score.proof(result, self.plies)


@dataclass
class Search:
    """One search's switches and memory. `bound_types=False` is a classic bug, here to be seen."""

    pruning: bool = True
    ordering: bool = True
    table: bool = True
    quiescence: bool = False
    bound_types: bool = True
    meter: Meter = field(default_factory=Meter)
    evaluate: Evaluate = None

    def __post_init__(self) -> None:
        self._entries: dict[Node, TextbookEntry] = {}
        self.guesses = 0
        """How many evaluations the values so far rest on."""

    def run(self, root: "Node | Nested", depth: int, moves: Sequence[str] = ()) -> Answer:
        """Search to one depth. If `moves` are given, try only those at the root, in that order."""
        node, guesses = as_node(root), self.guesses
        value, line = self.value(node, depth, -math.inf, math.inf, moves)
        is_decided = abs(value) == WIN and not isinstance(node, Tree)
        proven = is_decided or self.guesses == guesses
        return Answer(value, line, depth, self.meter.nodes, proven)

    def deepen(
        self, root: "Node | Nested", depth: int | None = None, moves: Sequence[str] = ()
    ) -> Iterator[Answer]:
        """Iterative deepening: yield answers at depth 1, 2, ... until proven or out of budget.

        Each iteration starts with the last best move. So the first win found is the quickest,
        and when all moves lose, the one that held out longest stays in front.
        """
        node = as_node(root)
        moves = list(moves or self._ordered_moves(node))
        for iteration in range(1, min(depth or MAX_DEPTH, MAX_DEPTH) + 1):
            try:
                answer = self.run(node, iteration, moves)
            except OutOfBudgetError:
                return
            if moves and abs(answer.value) == WIN and not self.quiescence:
                answer = replace(answer, plies=iteration)
            yield answer
            if answer.proven:
                return
            moves.insert(0, moves.pop(moves.index(answer.pv[0])))

    def value(
        self, node: Node, depth: float, alpha: float, beta: float, only: Sequence[str] = ()
    ) -> ValueAndPV:
        """A node's value, or a bound on it as in `basics.alphabeta`."""
        # 1. A finished game, or the horizon.
        is_over = not node.legal_moves()
        self.meter.visit(is_leaf=is_over or depth <= 0)
        if is_over:
            return static_value(node, self.evaluate), []
        if depth <= 0:
            self.guesses += 1
            return self.quiesce(node, depth, alpha, beta)

        # 2. TT cutoff. The same position may have been reached by other moves.
        if not only and (entry := self.probe(node, depth, alpha, beta)):
            self.guesses += entry.guessed
            return entry.value, entry.line

        # 3. Search the moves, and store the result in the TT together with its bound type.
        guesses = self.guesses
        moves = only or self._ordered_moves(node)
        value, line = self._search_moves(node, moves, depth, alpha, beta)
        if self.table and not only and len(self._entries) < MAX_ENTRIES:
            bound = bound_of(value, alpha, beta) if self.bound_types else "exact"
            self._entries[node] = TextbookEntry(value, bound, depth, self.guesses > guesses, line)
        return value, line

    def quiesce(self, node: Node, depth: float, alpha: float, beta: float) -> ValueAndPV:
        """Quiescence search: play out the captures and checks before trusting the evaluation."""
        if not self.quiescence or depth <= -QUIESCENCE_PLIES:
            return static_value(node, self.evaluate), []
        if node.threatened:
            return self._search_moves(node, self._ordered_moves(node), depth, alpha, beta)
        stand_pat = static_value(node, self.evaluate)  # out of check, a side need not capture
        if stand_pat >= beta:
            return stand_pat, []
        moves = self._ordered_moves(node, node.noisy_moves())
        value, line = self._search_moves(node, moves, depth, max(alpha, stand_pat), beta)
        return (value, line) if value > stand_pat else (stand_pat, [])

    def probe(self, node: Node, depth: float, alpha: float, beta: float) -> TextbookEntry | None:
        """The node's TT entry, if its depth and its bound allow a cutoff in this window.

        Engines also accept an entry from a deeper search. That is better play, but no longer the
        value of minimax at this depth.
        """
        entry = self._entries.get(node)
        if entry is None or entry.depth > depth or (entry.depth < depth and entry.guessed):
            return None
        return entry if entry.bound in ("exact", bound_of(entry.value, alpha, beta)) else None

    def _search_moves(
        self, node: Node, moves: Sequence[str], depth: float, alpha: float, beta: float
    ) -> ValueAndPV:
        best: ValueAndPV = (-math.inf, [])
        for move in moves:
            value, line = self.after(node, move, depth, alpha, beta)
            if value > best[0]:
                best = (value, [move, *line])
            if self.pruning:
                alpha = max(alpha, value)
                if alpha >= beta:
                    break
        return best

    def after(self, node: Node, move: str, depth: float, alpha: float, beta: float) -> ValueAndPV:
        """The value of a move to the side that makes it."""
        child = node.play(move)
        if not self.pruning:
            alpha, beta = -math.inf, math.inf
        if child.to_move == node.to_move:
            return self.value(child, depth - 1, alpha, beta)
        value, line = self.value(child, depth - 1, -beta, -alpha)
        return -value, line

    def _ordered_moves(self, node: Node, moves: list[str] | None = None) -> list[str]:
        """Move ordering: the TT move first, then the others by their static evaluation."""
        moves = node.legal_moves() if moves is None else moves
        if not self.ordering:
            return moves
        entry = self._entries.get(node)

        def order_key(move: str) -> float:
            if entry and move == entry.line[0]:
                return math.inf
            child = node.play(move)
            return sign(node, child) * static_value(child, self.evaluate)

        return sorted(moves, key=order_key, reverse=True)
