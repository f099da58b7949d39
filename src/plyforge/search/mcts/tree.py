"""The tree as Python sees it: tree reuse between moves, the memory limit, and ranking moves."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from plyforge.core.analysis import Result, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.contract import DRAW, FIRST_WINS, SECOND_WINS, win_for
from plyforge.core.game import SIDES, Side
from plyforge.core.rollouts import EVEN
from plyforge.errors import OptionError
from plyforge.jit import ArrayOf
from plyforge.search.mcts.nodes import LEAF, REWARD_SCALE, ROOT, MctsNode, compact, prune
from plyforge.search.mcts.proofs import RESULT_BITS, RESULT_MASK
from plyforge.search.mcts.thread import NODES_USED, SHARED_WORDS

_MAX_NODES = 2**31 - 2
_MAX_REUSE_PLIES = 16
_RESULTS: dict[Side, dict[int, Result]] = {
    "first": {FIRST_WINS: "win", DRAW: "draw", SECOND_WINS: "loss"},
    "second": {FIRST_WINS: "loss", DRAW: "draw", SECOND_WINS: "win"},
}
_by_visits, _by_plies = attrgetter("visits", "mean"), attrgetter("plies")


class MoveStats(NamedTuple):
    """A move in the tree, for the side that makes it. `plies` includes the move itself."""

    node: int
    code: int
    visits: int
    mean: float
    result: Result | None
    plies: int

    @property
    def value(self) -> float:
        """From -1 to 1. A proof overrides the mean of the visits that came before it."""
        return 2 * self.mean - 1 if self.result is None else Score.proof(self.result).value


class MctsTree:
    """`state` is the position at the root. Memory is touched only as nodes come to need it."""

    def __init__(self, megabytes: int, spare: int, node: type[MctsNode] = MctsNode) -> None:
        """`spare` is the most nodes that all threads together can add in one simulation each."""
        capacity = min(max(megabytes * 2**20 // node._dtype.itemsize, 8 * spare), _MAX_NODES)
        try:
            self.nodes: Any = np.empty(capacity, node._dtype)
        except MemoryError:
            raise OptionError(f"there is not enough memory for a tree of {megabytes} MB") from None
        self.limit = capacity - spare
        self.shared = np.zeros(SHARED_WORDS, np.int64)
        self.state: CompiledState | None = None
        self._outside_pvs: dict[tuple[CompiledState, int], list[str]] = {}
        self._compact = compact.entry(ArrayOf(node._dtype), int, int, int)
        self._prune = prune.entry(ArrayOf(node._dtype), int, int)

    @property
    def used(self) -> int:
        return int(self.shared[NODES_USED])

    @property
    def root(self) -> Any:
        return self.nodes[ROOT]

    def move_root(self, state: CompiledState, codes: list[int]) -> bool:
        """Tree reuse: keep the subtree of `state`, if there is one with exactly these moves."""
        index = self._find(state)
        self.state = None
        if index != ROOT:
            self._outside_pvs.clear()
        if index is None or {code for _, code in self.moves(index)} != set(codes):
            return False
        if index != ROOT:
            self.shared[NODES_USED] = self._compact(self.nodes, self.used, index, 0)
        self.state = state
        return True

    def _find(self, state: CompiledState) -> int | None:
        line: list[str | None] = []
        earlier = state
        while earlier != self.state:
            if earlier.previous is None or len(line) == _MAX_REUSE_PLIES:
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

    def collect_garbage(self) -> None:
        """Free half the memory by turning the least visited nodes back into leaves."""
        self.shared[NODES_USED] = self._prune(self.nodes, self.used, self.limit // 2)

    def children(self, index: int) -> range:
        """Safe during a search, because threads set `child_count` before `first_child`."""
        first = int(self.nodes["first_child"][index])
        count = int(self.nodes["child_count"][index]) if first > LEAF else 0
        return range(first, first + count) if count else range(0)

    def child_nodes(self, index: int = ROOT) -> Any:
        """A node's children, as a view of `nodes`."""
        children = self.children(index)
        return self.nodes[children.start : children.stop]

    def moves(self, index: int) -> list[tuple[int, int]]:
        """Each child of a node, with its move. Not for use during a search."""
        codes = self.child_nodes(index)["move"].tolist()
        return list(zip(self.children(index), codes, strict=True))

    def ranked_moves(self, index: int, state: CompiledState) -> list[MoveStats]:
        """The moves from a node whose position is `state`, the best first.

        Proven wins come first, from the quickest, and proven losses last, from the slowest. The
        others are ranked by visits, and come after any proven draw unless the best promises more.
        """
        results = _RESULTS[state.to_move]
        groups: dict[Result | None, list[MoveStats]] = {"win": [], "draw": [], "loss": [], None: []}
        for child, code, visits, mean, proof in self._move_rows(index):
            result, plies = results.get(proof & RESULT_MASK), (proof >> RESULT_BITS) + 1
            groups[result].append(MoveStats(child, code, visits, mean, result, plies))
        unproven, draws = sorted(groups[None], key=_by_visits, reverse=True), groups["draw"]
        beats_draw = unproven and (unproven[0].mean, unproven[0].visits) > (EVEN, 0)
        middle = unproven + draws if beats_draw else draws + unproven
        wins, losses = (sorted(groups[result], key=_by_plies) for result in ("win", "loss"))
        return wins + middle + losses[::-1]

    def _move_rows(self, index: int) -> Iterator[tuple[int, int, int, float, int]]:
        """Each child of a node, with its move, visits, mean reward and proof."""
        children = self.children(index)
        nodes = self.nodes[children.start : children.stop]
        columns = (nodes[name].tolist() for name in ("move", "visits", "reward", "prior", "proof"))
        for child, code, visits, reward, prior, proof in zip(children, *columns, strict=True):
            yield child, code, visits, reward / (REWARD_SCALE * visits) if visits else prior, proof

    def record_win(
        self, index: int, state: CompiledState, winner: Side, pv: list[str], plies: int
    ) -> None:
        """Record a win that was proven outside the tree, with a `pv` that starts from `state`."""
        self.nodes["proof"][index] = (plies - 1) << RESULT_BITS | win_for(SIDES.index(winner))
        self._outside_pvs[state, state.code_of(pv[0])] = pv

    def pv(self, move: MoveStats, state: CompiledState) -> list[str]:
        """The principal variation that starts with a move from `state`. It ends at any roll."""
        if outside := self._outside_pvs.get((state, move.code)):
            return outside
        codes = [move.code]
        while self.children(move.node):
            state = state.play_code(move.code)
            if state.is_chance:
                break
            move = self.ranked_moves(move.node, state)[0]
            if move.visits == 0 and move.result is None:
                break
            codes.append(move.code)
        return list(map(state.game.move_text, codes))


@runtime_checkable
class GrowsTree(Protocol):
    """A player whose tree can be looked at."""

    def last_tree(self) -> tuple[MctsTree, CompiledState] | None:
        """Its tree and the state that it was asked about, if it has searched in this game."""
