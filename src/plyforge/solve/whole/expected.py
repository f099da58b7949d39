"""Solving a game with chance: listing its positions, and reading off their expected values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from plyforge.core import contract
from plyforge.core.analysis import Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, Game, State
from plyforge.core.threads import run_threads
from plyforge.jit import ArrayOf, announcing
from plyforge.solve.solution import Budget, Solution
from plyforge.solve.whole import graph, intervals
from plyforge.solve.whole.compiled import GraphBuilder
from plyforge.solve.whole.intervals import TOLERANCE, Successor, ValuedNode
from plyforge.solve.whole.plain import BYTES_PER_STATE, too_many

_NODES, _EDGES = ArrayOf(ValuedNode._dtype), ArrayOf(Successor._dtype)
_NUMBERS = ArrayOf(np.dtype(np.int32))
_BYTES_TO_VALUE = ValuedNode._dtype.itemsize + 3 * _NUMBERS.dtype.itemsize  # for each node
_MAX_LINE_PLIES = 60
# By result: the most that each side can expect
_BOUNDS = np.zeros((contract.DRAW + 1, 2))
_BOUNDS[contract.ONGOING] = 1, 1
_BOUNDS[contract.FIRST_WINS], _BOUNDS[contract.SECOND_WINS] = (1, -1), (-1, 1)


@dataclass(frozen=True)
class _ChanceGraph:
    """A node's edges are in the order of its legal moves. `find` gives its number, or -1."""

    nodes: Any
    edges: Any
    find: Callable[[State], int]


class ExpectedValueSolver:
    """Solves positions of a game with chance. Those in the last one's graph cost nothing more."""

    def __init__(self, game: Game, megabytes: int) -> None:
        self._megabytes = megabytes
        self._solved: _ChanceGraph | None = None
        self._builder = None
        with announcing(f"the listing of all positions of {game.name}"):
            if isinstance(game, CompiledGame):
                self._builder = GraphBuilder(
                    game, megabytes, graph.expand_forwards, Successor, _BYTES_TO_VALUE
                )
            self._order = intervals.order_components.entry(_NODES, _EDGES, *[_NUMBERS] * 3)
            self._value = intervals.value_components.entry(_NODES, _EDGES, _NUMBERS, ArrayOf())
            self._best_successor = intervals.best_successor.entry(_NODES, _EDGES, int)

    def solve(self, state: State, budget: Budget) -> Solution:
        if self._solved is not None and self._solved.find(state) >= 0:
            return self._solution(self._solved, state, 0)
        self._solved = None  # the last graph makes room for this one
        if self._builder is None:
            listed = _list_plainly(state, budget, self._megabytes)
        else:
            listed = _list_compiled(self._builder, cast(CompiledState, state), budget)
        if isinstance(listed, Solution):
            return listed
        is_finished = self._value_all(listed, budget)
        bounds, side = listed.nodes["bounds"], SIDES.index(state.to_move)
        if not is_finished or (bounds.sum(axis=1) > TOLERANCE).any():
            least, most = -bounds[0][1 - side], bounds[0][side]
            known = f"the expected result is from {(1 + least) / 2:.2%} to {(1 + most) / 2:.2%}"
            return Solution(method="whole", known=known, nodes=len(listed.nodes))
        self._solved = listed
        return self._solution(listed, state, len(listed.nodes))

    def _value_all(self, listed: _ChanceGraph, budget: Budget) -> bool:
        """Narrow the bounds of every node. Returns False if the budget ran out first."""
        order, path, waiting = np.empty((3, len(listed.nodes)), np.int32)
        halt = np.zeros(1, np.int64)

        def work() -> bool:
            self._order(listed.nodes, listed.edges, order, path, waiting)
            self._value(listed.nodes, listed.edges, order, halt)
            return not halt[0]

        return run_threads([work], halt, deadline=budget.deadline, stop=budget.stop)[0]

    def _solution(self, solved: _ChanceGraph, root: State, nodes: int) -> Solution:
        """The line of best play ends at the first roll, or where it would go round."""
        pv: list[str] = []
        state, seen = root, set()
        while state.outcome is None and not state.is_chance and len(pv) < _MAX_LINE_PLIES:
            if (number := solved.find(state)) in seen:
                break
            seen.add(number)
            pv.append(state.legal_moves()[self._best_successor(solved.nodes, solved.edges, number)])
            state = state.play(pv[-1])
        bounds, side = solved.nodes["bounds"][solved.find(root)], SIDES.index(root.to_move)
        score = Score.expectation(round(float(bounds[side] - bounds[1 - side]) / 2, 11))
        return Solution(score, pv, "whole", depth=len(pv), nodes=nodes)


def _graph_nodes(turns: Any, results: Any, counts: Any) -> Any:
    nodes: Any = np.zeros(len(turns), ValuedNode._dtype)
    nodes["turn"], nodes["bounds"], nodes["count"] = turns, _BOUNDS[results], counts
    nodes["first"] = np.cumsum(counts) - counts
    return nodes


def _list_compiled(
    builder: GraphBuilder, root: CompiledState, budget: Budget
) -> _ChanceGraph | Solution:
    if not builder.build(root, budget, with_counter=True):
        return too_many(builder.found)
    listed = builder.nodes
    nodes = _graph_nodes(listed["side"], listed["result"], listed["unresolved"])
    return _ChanceGraph(nodes, builder.edges, builder.find)


def _list_plainly(root: State, budget: Budget, megabytes: int) -> _ChanceGraph | Solution:
    """The same through `State` alone."""
    states, numbers, rows, edges = [root], {root: 0}, [], []
    max_nodes = min(budget.nodes, megabytes * 2**20 // BYTES_PER_STATE)
    for state in states:
        if len(states) > max_nodes or budget.is_over:
            return too_many(len(states))
        moves, probabilities = state.legal_moves(), state.probabilities()
        for move in moves:
            child = state.play(move)
            if numbers.setdefault(child, len(states)) == len(states):
                states.append(child)
            edges.append(((), probabilities.get(move, 0.0), numbers[child]))  # () is the padding
        turn = contract.CHANCE if state.is_chance else SIDES.index(state.to_move)
        rows.append((turn, _result_of(state), len(moves)))
    nodes = _graph_nodes(*np.transpose(rows))
    return _ChanceGraph(nodes, np.array(edges, Successor._dtype), lambda s: numbers.get(s, -1))


def _result_of(state: State) -> int:
    if state.outcome is None:
        return contract.ONGOING
    winner = state.outcome.winner
    return contract.DRAW if winner is None else contract.FIRST_WINS + SIDES.index(winner)
