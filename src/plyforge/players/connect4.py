"""Connect Four's strongest player: the book, the solver, and alpha-beta where those fall short."""

import math
import time
from dataclasses import replace

from plyforge.core.analysis import Analysis, Line
from plyforge.core.compiled import CompiledGame
from plyforge.core.limits import Limits
from plyforge.core.player import Player, SearchRequest
from plyforge.players.base import PlayerConfig
from plyforge.search.alphabeta import AlphaBeta
from plyforge.solve.connect4.solver import Connect4Solver
from plyforge.solve.solution import Budget, Solution, best_of, solution_of_move, sort_key

# With the book, the first player finds each win in fewer nodes than this.
_QUICK_NODES = 200_000
_FALLBACK_SHARE = 0.15
_MAX_FALLBACK_SECONDS = 1.0


class SolvingPlayer(Player):
    """Tries the solver briefly, runs alpha-beta for a fallback, then solves with the time left."""

    review_nodes = 500_000

    def __init__(self, config: PlayerConfig) -> None:
        assert isinstance(config.game, CompiledGame)
        super().__init__(config.game)
        take = config.options.take
        self._megabytes = take("memory", 64, "the table's size in MB", low=2, high=2**20)
        self._book = take("book", True, "use the opening book")
        self._threads = config.threads
        self._fallback = AlphaBeta(config.game, threads=config.threads, megabytes=16)
        self._solver: Connect4Solver | None = None

    def prepare(self) -> None:
        if self._solver is None:
            self._fallback.prepare()
            self._solver = Connect4Solver(self.game, self._threads, self._megabytes, self._book)

    def new_game(self) -> None:
        self._fallback.new_game()
        if self._solver is not None:
            self._solver.engine.clear()

    def close(self) -> None:
        self._fallback.close()
        self._solver = None

    def search(self, request: SearchRequest) -> Analysis:
        assert self._solver is not None
        started, limits = time.perf_counter(), request.limits
        if (limits.depth or math.inf) < self._solver.board(request.state).empty:
            return self._fallback.search(request)  # the solver can only look all the way
        seconds, nodes = limits.budget()[0], min(limits.nodes or Budget.nodes, Budget.nodes)
        brief = Budget(started + 0.7 * seconds, min(nodes // 2, _QUICK_NODES), request.stop)
        answer, spent = _solved(self._solver, request, brief)
        if answer is None:
            answer = self._fallback_search(request, _FALLBACK_SHARE * seconds)
            spent += answer.nodes
        if any(line.score.plies is None or line.score.within for line in answer.lines):
            rest = Budget(started + seconds, nodes - spent, request.stop)
            better, more = _solved(self._solver, request, rest)
            answer, spent = better or answer, spent + more
        answer = replace(answer, nodes=spent, seconds=time.perf_counter() - started)
        request.on_update(answer)
        return answer

    def _fallback_search(self, request: SearchRequest, seconds: float) -> Analysis:
        """With only a node limit it takes a share of that, so that the search repeats exactly."""
        nodes = request.limits.nodes and math.ceil(_FALLBACK_SHARE * request.limits.nodes)
        is_timed = seconds < math.inf or not nodes
        limits = Limits(min(seconds, _MAX_FALLBACK_SECONDS) if is_timed else None, nodes=nodes)
        return self._fallback.search(replace(request, limits=limits))


def _solved(
    solver: Connect4Solver, request: SearchRequest, budget: Budget
) -> tuple[Analysis | None, int]:
    """The answer, if the budget is enough to prove it, and the nodes spent."""
    state, before = request.state, solver.engine.nodes
    if request.multipv == 1 and len(request.moves) == len(state.legal_moves()):
        found = [solver.solve(state, budget)]
    else:
        found = []
        for move in request.moves:
            left = replace(budget, nodes=budget.nodes - (solver.engine.nodes - before))
            found.append(solution_of_move(state, move, solver.solve(state.play(move), left)))
        # The first line speaks for the position, so it has no distance while another's is unknown.
        others = sorted(found, key=sort_key, reverse=True)[1:] if request.multipv > 1 else []
        found = [best_of(found), *others]
    return _analysis(found, request.multipv), solver.engine.nodes - before


def _analysis(found: list[Solution], count: int) -> Analysis | None:
    if not all(line.score.proven for line in found):
        return None
    return Analysis([Line(line.pv, line.score) for line in found[:count]], found[0].depth)
