"""The tree as Python sees it: kept between moves, held within its memory, and read for lines."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from plyforge.core.analysis import Result, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.contract import DRAW, FIRST_WINS, SECOND_WINS, win_for
from plyforge.core.game import SIDES, Side
from plyforge.core.rollouts import EVEN
from plyforge.errors import OptionError
from plyforge.jit import ArrayOf
from plyforge.search.mcts.nodes import LEAF, ROOT, WIN, MctsNode, compact, prune
from plyforge.search.mcts.proofs import RESULT_BITS, RESULT_MASK
from plyforge.search.mcts.thread import SHARED_WORDS, USED

NODES = ArrayOf(MctsNode._dtype)
_MOST_NODES = 2**31 - 2
_PLIES_TO_LOOK_BACK = 16
_RESULTS: dict[Side, dict[int, Result]] = {
    "first": {FIRST_WINS: "win", DRAW: "draw", SECOND_WINS: "loss"},
    "second": {FIRST_WINS: "loss", DRAW: "draw", SECOND_WINS: "win"},
}
_by_visits, _by_plies = attrgetter("visits", "mean"), attrgetter("plies")


class MoveStats(NamedTuple):
    """A move in the tree, as the side that makes it sees it. `plies` includes the move itself."""

    node: int
    code: int
    visits: int
    mean: float
    result: Result | None
    plies: int

    @property
    def value(self) -> float:
        """From -1 to 1. A proof counts for more than the visits that came before it."""
        return 2 * self.mean - 1 if self.result is None else Score.proof(self.result).value


class MctsTree:
    """`state` is the position at the root. Memory is touched only as nodes come to need it."""

    def __init__(self, megabytes: int, spare: int, node: type[MctsNode] = MctsNode) -> None:
        """`spare` is the most nodes that all threads together can add in one simulation each."""
        capacity = min(max(megabytes * 2**20 // node._dtype.itemsize, 8 * spare), _MOST_NODES)
        try:
            self.nodes: Any = np.empty(capacity, node._dtype)
        except MemoryError:
            raise OptionError(f"there is not enough memory for a tree of {megabytes} MB") from None
        self.full = capacity - spare
        self.shared = np.zeros(SHARED_WORDS, np.int64)
        self.state: CompiledState | None = None
        self._shortcuts: dict[tuple[CompiledState, int], list[str]] = {}
        self._compact = compact.entry(ArrayOf(node._dtype), int, int, int)
        self._prune = prune.entry(ArrayOf(node._dtype), int, int)

    @property
    def used(self) -> int:
        return int(self.shared[USED])

    def move_root(self, state: CompiledState, codes: list[int]) -> bool:
        """Keep what is known of `state`, if the tree has it with just these moves; else nothing."""
        index = self._find(state)
        self.state = None
        if index != ROOT:
            self._shortcuts.clear()
        if index is None or {code for _, code in self.moves(index)} != set(codes):
            return False
        if index != ROOT:
            self.shared[USED] = self._compact(self.nodes, self.used, index, 0)
        self.state = state
        return True

    def _find(self, state: CompiledState) -> int | None:
        line: list[str | None] = []
        earlier = state
        while earlier != self.state:
            if earlier.previous is None or len(line) == _PLIES_TO_LOOK_BACK:
                return None
            line.append(earlier.last_move)
            earlier = earlier.previous
        index, reached, text = ROOT, earlier, state.game.move_text
        for move in reversed(line):
            matches = [(child, code) for child, code in self.moves(index) if text(code) == move]
            if not matches:
                return None
            index, code = matches[0]
            reached = reached.play_code(code)
        return index if reached == state else None  # a state may have been edited on the way

    def make_room(self) -> None:
        """Free half the memory by turning the least visited nodes back into leaves."""
        self.shared[USED] = self._prune(self.nodes, self.used, self.full // 2)

    def children(self, index: int) -> range:
        """Safe while threads are at work, since they set a node's count before its children."""
        first = int(self.nodes["children"][index])
        return range(first, first + int(self.nodes["count"][index])) if first > LEAF else range(0)

    def moves(self, index: int) -> list[tuple[int, int]]:
        """Each child of a node, with its move."""
        children = self.children(index)
        codes = self.nodes["move"][children.start : children.stop].tolist()
        return list(zip(children, codes, strict=True))

    def choices(self, index: int, state: CompiledState) -> list[MoveStats]:
        """The moves from a node whose position is `state`, the best first.

        Wins come first, the quickest of them leading, and losses last, the slowest leading. In
        between the most visited leads, unless its mean says that a proven draw is better.
        """
        results = _RESULTS[state.to_move]
        groups: dict[Result | None, list[MoveStats]] = {"win": [], "draw": [], "loss": [], None: []}
        for child, code, visits, mean, proof in self._candidates(index):
            result, plies = results.get(proof & RESULT_MASK), (proof >> RESULT_BITS) + 1
            groups[result].append(MoveStats(child, code, visits, mean, result, plies))
        unproven, draws = sorted(groups[None], key=_by_visits, reverse=True), groups["draw"]
        is_hopeful = unproven and (unproven[0].mean, unproven[0].visits) > (EVEN, 0)
        middle = unproven + draws if is_hopeful else draws + unproven
        wins, losses = (sorted(groups[result], key=_by_plies) for result in ("win", "loss"))
        return wins + middle + losses[::-1]

    def _candidates(self, index: int) -> Iterator[tuple[int, int, int, float, int]]:
        """Each child of a node, with its move, visits, mean and proof."""
        children = self.children(index)
        nodes = self.nodes[children.start : children.stop]
        columns = (nodes[name].tolist() for name in ("move", "visits", "reward", "prior", "proof"))
        for child, code, visits, reward, prior, proof in zip(children, *columns, strict=True):
            yield child, code, visits, reward / (WIN * visits) if visits else prior, proof

    def decide(
        self, index: int, state: CompiledState, winner: Side, line: list[str], plies: int
    ) -> None:
        """Record a win that was proven outside the tree, by a `line` that starts from `state`."""
        self.nodes["proof"][index] = (plies - 1) << RESULT_BITS | win_for(SIDES.index(winner))
        self._shortcuts[state, state.code_of(line[0])] = line

    def line(self, choice: MoveStats, state: CompiledState) -> list[str]:
        """A move from `state`, and the play expected after it."""
        if shortcut := self._shortcuts.get((state, choice.code)):
            return shortcut
        codes = [choice.code]
        while self.children(choice.node):
            state = state.play_code(choice.code)
            choice = self.choices(choice.node, state)[0]
            if choice.visits == 0 and choice.result is None:
                break
            codes.append(choice.code)
        return list(map(state.game.move_text, codes))
