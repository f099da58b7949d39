"""Perfect play in a game that is small enough to solve whole. `forge` makes use of it."""

import functools
import threading
import time

from plyforge.core.analysis import Analysis, Line
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.core.player import Player, SearchRequest
from plyforge.players.base import PlayerWrapper
from plyforge.solve.solution import Budget, Solution, solution_of_move, sort_key, terminal_solution
from plyforge.solve.whole.compiled import WholeGameSolver, has_graph
from plyforge.solve.whole.expected import ExpectedValueSolver
from plyforge.solve.whole.plain import PlainWholeSolver

_MEGABYTES = 1024
# The most positions of a game that is solved once, and of one that is solved for each move or in
# plain Python. Solving that many takes a few seconds, or a fraction of one.
_MAX_POSITIONS, _MAX_SLOW_POSITIONS = 3_000_000, 50_000


class SolvedGame:
    """The values of a small game's positions. All of a process's players share one."""

    def __init__(self, game: Game) -> None:
        self._lock, self._nodes = threading.Lock(), _MAX_SLOW_POSITIONS
        if game.has_chance:
            self._solve = ExpectedValueSolver(game, _MEGABYTES).solve
            self._nodes = _MAX_POSITIONS if isinstance(game, CompiledGame) else self._nodes
        elif isinstance(game, CompiledGame):
            solver = WholeGameSolver(game, _MEGABYTES)
            self._solve = solver.look_up
            self._nodes = _MAX_POSITIONS if solver.ignores_history else self._nodes
        else:
            self._solve = PlainWholeSolver(_MEGABYTES).look_up
        self.start = self.solution(game.start())

    def solution(self, state: State) -> Solution:
        if state.outcome is not None:
            return terminal_solution(state)
        with self._lock:
            return self._solve(state, Budget(nodes=self._nodes))


@functools.lru_cache(maxsize=2)
def solved_game(game: Game) -> SolvedGame | None:
    """None if the game is too large, or if a position's value depends too much on its history."""
    if isinstance(game, CompiledGame) and (
        not has_graph(game) or (game.has_chance and game.constants.repetitions)
    ):
        return None
    solved = SolvedGame(game)
    return solved if solved.start.is_solved else None


class ExactPlayer(PlayerWrapper):
    """Its `searcher` moves only in a position that was set up, and is beyond solving."""

    def __init__(self, searcher: Player) -> None:
        super().__init__(searcher)
        self.about = "the game's solution"

    def prepare(self) -> None:
        if solved_game(self.game) is None:
            super().prepare()

    def search(self, request: SearchRequest) -> Analysis:
        state, solved, began = request.state, solved_game(self.game), time.perf_counter()
        if solved is None or not (best := solved.solution(state)).is_solved:
            self.searcher.prepare()
            return super().search(request)
        solutions = [best]
        if request.multipv > 1 or best.move not in request.moves:
            # Among equals the solver's own move comes first, since it is sure to make progress.
            moves = sorted(request.moves, key=lambda move: move != best.move)
            solutions = [solution_of_move(state, m, solved.solution(state.play(m))) for m in moves]
            solutions.sort(key=sort_key, reverse=True)
        lines = [Line(each.pv, each.score) for each in solutions[: request.multipv]]
        found = Analysis(lines, len(lines[0].pv), nodes=1, seconds=time.perf_counter() - began)
        request.on_update(found)
        return found
