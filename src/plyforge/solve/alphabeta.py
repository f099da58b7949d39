"""Solving with alpha-beta. Only its proven results are kept."""

from functools import partial

from plyforge import textbook
from plyforge.core.analysis import Score
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import State
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.solve.solution import Budget, Solution
from plyforge.solve.tablebase import Endgames
from plyforge.solve.tablebase.player import TablebaseAlphaBeta


class AlphaBetaSolver:
    """Full-width alpha-beta, with no forward pruning, so it misses no result within its depth."""

    def __init__(
        self, game: CompiledGame, threads: int, megabytes: int, tables: Endgames | None = None
    ) -> None:
        techniques = Techniques.exact(cycles=True, deeper_hits=True)
        make = partial(TablebaseAlphaBeta, tables=tables) if tables else AlphaBeta
        self._search = make(game, threads=threads, megabytes=megabytes, techniques=techniques)
        self._search.prepare()

    def solve(self, state: State, budget: Budget) -> Solution:
        found = self._search.analyze(
            state, time=budget.seconds_left, nodes=budget.nodes, stop=budget.stop
        )
        return _proof_in(found.score, found.pv, "alphabeta", found.depth, found.nodes)


def solve_plainly(state: State, budget: Budget) -> Solution:
    """The same for rules in plain Python, through `State` alone."""
    meter = textbook.Meter(budget.nodes, budget.seconds_left, budget.stop)
    answers = list(textbook.Search(meter=meter).deepen(state))
    if not answers:
        return Solution(method="textbook", nodes=meter.nodes)
    last = answers[-1]
    return _proof_in(last.score(), last.pv, "textbook", last.depth, meter.nodes)


def _proof_in(score: Score, pv: list[str], method: str, depth: int, nodes: int) -> Solution:
    if score.result is None:
        known = f"a search of {depth} plies finds no forced result" if depth else ""
        return Solution(method=method, known=known, depth=depth, nodes=nodes)
    if score.within:
        known = f"within {score.plies} plies"
        return Solution(Score.proof(score.result), pv, method, known, depth, nodes)
    return Solution(score, pv, method, depth=depth, nodes=nodes)
