"""Retrograde analysis of a compiled game, with care for repetition rules and move counters.

Best play towards a win never repeats a position, so a draw by repetition matters only in positions
that the game so far has left one occurrence short of it. A counter such as the fifty-move rule's is
ignored at first. That cannot spoil a draw, nor a win that comes before the counter runs out. For a
longer win the graph is built again, with the counter as part of each position.
"""

from collections import Counter
from dataclasses import replace
from typing import Any, cast

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, State
from plyforge.jit import ArrayOf, Kernel, Record, announcing, offers
from plyforge.solve.solution import Budget, Solution
from plyforge.solve.whole import graph
from plyforge.solve.whole.plain import Win, best_play, solution_from, too_many

_NODES, _EDGES = ArrayOf(graph.GraphNode._dtype), ArrayOf(graph.GraphEdge._dtype)
_NUMBERS = ArrayOf(np.dtype(np.int32))
_MAX_INDEX = 2**30
_BYTES_PER_STEP = 2**22  # the graph grows by this much at most between looks at the limits
_SLOTS_PER_NODE = 2  # at the least


def has_graph(game: CompiledGame) -> bool:
    """False where the moves, or what counts as a repetition, depend on more than the position."""
    repeats_loosely = offers(game.Position, contract.trace) and game.constants.repetitions > 0
    return not (repeats_loosely or offers(game.Position, contract.drop_repeats))


class GraphBuilder:
    """Lists the positions that can be reached from a root, as `nodes` and `edges`.

    `expand` is one of the two kernels of `graph` for that, and `edge` is the record that it writes.
    Valuing the graph will take `later_bytes` more for each node.
    """

    def __init__(
        self,
        game: CompiledGame,
        megabytes: int,
        expand: Kernel[Any, Any],
        edge: type[Record],
        later_bytes: int,
    ) -> None:
        self.game, self._bytes, self._edge = game, megabytes * 2**20, edge._dtype
        known = (graph.GraphCounts, _NODES, _NUMBERS)
        positions, edges = ArrayOf(game.Position._dtype), ArrayOf(edge._dtype)
        self._find = graph.find.entry(*known, game.Position)
        self._index = graph.index.entry(*known, positions)
        self._expand = expand.entry(*known, positions, edges, ArrayOf(), ArrayOf(), int)
        # A node has its position, and its slots just after they have doubled.
        self._node_bytes = (
            positions.dtype.itemsize + _NODES.dtype.itemsize + 8 * _SLOTS_PER_NODE + later_bytes
        )
        self._counts = graph.GraphCounts()
        self.nodes: Any = None
        self.edges: Any = None
        self._slots: Any = None

    @property
    def found(self) -> int:
        return self._counts.found

    def find(self, state: State) -> int:
        """The number of a state's node, or -1."""
        record = cast(CompiledState, state).record
        return self._find(self._counts._memory, self.nodes, self._slots, record._memory)

    def build(self, root: CompiledState, budget: Budget, with_counter: bool) -> bool:
        """List all positions, or return False if they do not fit the limits."""
        self.nodes = self.edges = self._slots = None  # the last graph makes room for this one
        step = max(min(_BYTES_PER_STEP // self._node_bytes, budget.nodes), 1)
        spare = step + self.game.max_moves + 1
        max_nodes = min(self._bytes // self._node_bytes, budget.nodes, _MAX_INDEX)
        max_edges = min(self._bytes // self._edge.itemsize, max_nodes * spare, _MAX_INDEX)
        # The system gives these arrays memory only as they are filled.
        nodes = np.zeros(max_nodes + spare, _NODES.dtype)
        positions = np.zeros(max_nodes + spare, self.game.Position._dtype)
        edges = np.zeros(max_edges + spare, self._edge)
        slots = np.zeros(0, np.int32)
        moves, drawing_keys = np.zeros(self.game.max_moves, np.int64), self._drawing_keys(root)

        counts = self._counts = graph.GraphCounts()
        counts.found, counts.with_counter = 1, with_counter
        positions.view(np.uint8)[: positions.itemsize] = root.record._memory
        while counts.expanded < counts.found:
            used = counts.found * self._node_bytes + counts.edges * edges.itemsize
            is_full = counts.found > max_nodes or counts.edges > max_edges or used > self._bytes
            if is_full or budget.is_over:
                return False
            if len(slots) < _SLOTS_PER_NODE * (counts.found + spare):
                slots = np.zeros(2 * _SLOTS_PER_NODE * (counts.found + spare), np.int32)
                self._index(counts._memory, nodes, slots, positions)
            until = counts.edges + step
            self._expand(counts._memory, nodes, slots, positions, edges, drawing_keys, moves, until)
        self.nodes, self.edges, self._slots = nodes[: counts.found], edges, slots
        return True

    def _drawing_keys(self, root: CompiledState) -> Any:
        limit = 0 if root.plays_on else self.game.constants.repetitions
        visits = Counter(root.past) if limit else {}
        return np.array([trace for trace in visits if visits[trace] + 1 >= limit], np.int64)


class WholeGameSolver:
    """Solves positions of a game that `has_graph`. It keeps the graph of the last one."""

    def __init__(self, game: CompiledGame, megabytes: int) -> None:
        self.game, self._is_solved = game, False
        has_counter = offers(game.Position, contract.draw_distance)
        self.ignores_history = not (game.constants.repetitions or has_counter)
        with announcing(f"the listing of all positions of {game.name}"):
            place_in_queue = _NUMBERS.dtype.itemsize
            self._graph = GraphBuilder(
                game, megabytes, graph.expand, graph.GraphEdge, place_in_queue
            )
            self._propagate_wins = graph.propagate_wins.entry(_NODES, _EDGES, _NUMBERS)
            self._draw_distance = graph.draw_distance.entry(game.Position)

    def solve(self, state: State, budget: Budget) -> Solution:
        root, self._is_solved = cast(CompiledState, state), False
        for with_counter in (False, True):
            if not self._graph.build(root, budget, with_counter):
                return too_many(self._graph.found)
            waiting = np.empty(self._graph.found, np.int32)
            self._propagate_wins(self._graph.nodes, self._graph.edges, waiting)
            win = self.win_in(root)
            if win is None or win[1] <= self._draw_distance(root.record._memory):
                break
        self._is_solved = True
        results = np.bincount(self._graph.nodes["result"], minlength=contract.DRAW)
        won = results[contract.FIRST_WINS : contract.DRAW].tolist()
        solution = solution_from(root, self.win_in, len(self._graph.nodes), won)
        if not offers(self.game.Position, contract.repetition):
            return solution
        # A repetition may itself win here, and the graph knows nothing of that.
        if win is None:
            known = "only the repetition rule could give either side a win"
            return Solution(method="whole", known=known, nodes=solution.nodes)
        return replace(solution, score=replace(solution.score, plies=None), tally=None)

    def look_up(self, state: State, budget: Budget) -> Solution:
        """As `solve`, but at no cost and with no tally if the last graph has the answer."""
        if self._is_solved and self.ignores_history and self._graph.find(state) >= 0:
            return best_play(state, self.win_in)
        return self.solve(state, budget)

    def win_in(self, state: State) -> Win | None:
        """The value of a position that can be reached from the last one solved; None if drawn."""
        number = self._graph.find(state)
        if number < 0:
            raise LookupError(f"{state!r} cannot be reached")
        result, plies = self._graph.nodes[["result", "plies"]][number].item()
        is_won = result in (contract.FIRST_WINS, contract.SECOND_WINS)
        return (SIDES[result - contract.FIRST_WINS], plies) if is_won else None
