"""From null-window searches to a result, its distance and a line of best play."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import cast

import numpy as np

from plyforge.core.analysis import Score
from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game, State
from plyforge.jit import signed
from plyforge.solve.connect4.book import shipped
from plyforge.solve.connect4.engine import Connect4Board, Connect4Engine
from plyforge.solve.solution import Budget, Solution, result_of, terminal_solution

# The principal variation after the best move is cut off when it has cost this many nodes.
_LINE_NODES = 100_000


class Connect4Solver:
    """Keeps its table from one position to the next."""

    def __init__(
        self, game: Game, threads: int = 1, megabytes: int = 64, book: bool = True
    ) -> None:
        self.width, self.height = int(game.options["width"]), int(game.options["height"])
        self.engine = Connect4Engine(self.width, self.height, threads, megabytes)
        entries = shipped(self.width, self.height) if book else []
        start = self.board(game.start())
        self._book = {reduce(self._after, entry.moves, start): entry for entry in entries}
        self._book_scores = np.array(list(self._list_book_scores()), np.int64).reshape(-1, 4)
        self._budget = Budget()
        self._node_limit = 0

    def board(self, state: State) -> Connect4Board:
        pos = cast(CompiledState, state).record
        return Connect4Board(pos.mine, pos.filled, self.width * self.height - pos.ply)

    def score(self, state: State) -> int:
        """The exact score of an unfinished game, with no move or line, as other solvers give it."""
        board = self._start(state, Budget())
        *_, (lower, _) = self._narrow(board, -(board.empty // 2), (board.empty + 1) // 2)
        return lower

    def solve(self, state: State, budget: Budget, distance: bool = True) -> Solution:
        """All that can be proven within the budget; without `distance`, just the result."""
        if state.outcome is not None:
            return terminal_solution(state)
        started, nodes = time.perf_counter(), self.engine.nodes
        board = self._start(state, budget)
        lower, upper, move = -(board.empty // 2), (board.empty + 1) // 2, None
        for new_lower, new_upper in self._narrow(board, lower, upper):
            # A lower bound is only of use together with the move that achieves it.
            if new_lower > lower or (move is None and new_upper == lower):
                if (found := self._move_to(state, new_lower)) is None:
                    break
                move = found
            lower, upper = new_lower, new_upper
            if result_of(lower) == result_of(upper) and not distance:
                break
        is_open = lower < 0 <= upper
        pv = [] if is_open else [move or min(state.legal_moves(), key=self._off_centre)]
        if pv and lower == upper and distance:
            pv += self._line(state.play(pv[0]), -lower)
        nodes, seconds = self.engine.nodes - nodes, time.perf_counter() - started
        return replace(_solution(lower, upper, board.empty), pv=pv, nodes=nodes, seconds=seconds)

    def _start(self, state: State, budget: Budget) -> Connect4Board:
        self._budget, self._node_limit = budget, self.engine.nodes + budget.nodes
        self.engine.store_scores(self._book_scores)
        return self.board(state)

    def _bound(self, board: Connect4Board, target: int, nodes: int = Budget.nodes) -> int | None:
        left = self._node_limit - self.engine.nodes
        return self.engine.bound(board, target, self._budget, min(nodes, left))

    def _narrow(self, board: Connect4Board, lower: int, upper: int) -> Iterator[tuple[int, int]]:
        """Yield ever tighter bounds, until the score is exact or the budget is spent.

        It first looks for a quick win or loss, which is cheap. Then it decides the result, and then
        the distance, outwards from a draw.
        """
        quick = upper - board.empty // 6
        targets = [quick, 1 - quick]
        while lower < upper:
            target = targets.pop(0) if targets else 1
            target = min(max(target, lower + 1), upper)
            bound = self._bound(board, target)
            if bound is None:
                return
            lower, upper = (bound, upper) if bound >= target else (lower, bound)
            yield lower, upper

    def _move_to(self, state: State, score: int) -> str | None:
        """A move that achieves `score`, given that one does.

        The table nearly has the proof of that move, while refuting another may take far longer. So
        all moves are searched in turn, under a node limit that grows.
        """
        if entry := self._book.get(self.board(state)):
            return entry.column
        children = {move: state.play(move) for move in state.legal_moves()}
        for move, child in children.items():
            if child.outcome is not None:  # a win, or the only move
                return move
        boards = {move: self.board(child) for move, child in children.items()}
        nodes = 1
        while boards and self.engine.nodes < self._node_limit and not self._budget.is_over:
            for move in sorted(boards, key=self._off_centre):
                bound = self._bound(boards[move], 1 - score, nodes)
                if bound is not None and -bound >= score:
                    return move
                if bound is not None:
                    del boards[move]
            nodes *= 8
        return None

    def _off_centre(self, move: str) -> int:
        return abs(2 * int(move) - self.width - 1)

    def _line(self, state: State, score: int) -> list[str]:
        self._node_limit = min(self._node_limit, self.engine.nodes + _LINE_NODES)
        line: list[str] = []
        while state.outcome is None:
            move = self._move_to(state, score)
            if move is None:
                break
            line.append(move)
            state, score = state.play(move), -score
        return line

    def _list_book_scores(self) -> Iterator[tuple[int, int, int, int]]:
        """Each position in the book with its score, and the position after its move."""
        for board, entry in self._book.items():
            yield (*board, entry.score)
            yield (*self._after(board, entry.column), -entry.score)

    def _after(self, board: Connect4Board, column: str) -> Connect4Board:
        filled = board.filled | board.filled + (1 << (int(column) - 1) * (self.height + 1))
        return Connect4Board(board.mine ^ board.filled, signed(filled), board.empty - 1)


def plies_of(score: int, empty: int) -> int:
    """How long the game lasts from a position with this score and so many empty cells."""
    if score > 0:
        return 2 * ((empty + 1) // 2 - score) + 1
    return 2 * (empty // 2 + score) + 2 if score < 0 else empty


def score_of(proof: Score, empty: int) -> int:
    """The inverse of `plies_of`."""
    assert proof.plies is not None
    return int(proof.value) * ((empty - proof.plies) // 2 + 1)


def _solution(lower: int, upper: int, empty: int) -> Solution:
    """What the proven bounds on a score say about the result."""
    if lower == upper:
        plies = plies_of(lower, empty)
        return Solution(Score.proof(result_of(lower), plies), method="connect4", depth=plies)
    if result_of(lower) == result_of(upper):
        soonest, latest = sorted(plies_of(end, empty) for end in (lower, upper))
        span = f"in {soonest} to {latest} plies"
        return Solution(Score.proof(result_of(lower)), [], "connect4", span, latest)
    if 0 in (lower, upper):
        return Solution(method="connect4", known=f"at {'most' if lower else 'least'} a draw")
    safe = min(plies_of(lower, empty), plies_of(upper, empty)) - 1
    words = f"neither side can force a win within {safe} plies" if safe > 1 else ""
    return Solution(method="connect4", known=words, depth=safe)
