"""The `alphabeta` and `mcts` players of a game whose rules are not compiled.

They run the reference searches of `textbook`.
"""

import logging
import math
import random
import time
from contextlib import suppress
from dataclasses import replace

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.game import State
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import OptionError
from plyforge.games.user.definitions import is_definition
from plyforge.players.base import PlayerConfig
from plyforge.players.baselines import winner
from plyforge.players.evaluations import EvaluatingPlayer, UserEvaluation
from plyforge.textbook import Answer, Meter, OutOfBudgetError, Search, star1, uct
from plyforge.textbook.nodes import Evaluate, sign

# Each simulation keeps a state, so an endless search stops here, at some hundreds of megabytes.
_MAX_SIMULATIONS = 200_000
_SIMULATIONS_PER_PLY = 1000  # what a limit on depth, which UCT does not have, is taken to mean
_MAX_DEPTH_WITH_CHANCE = 40  # it keeps the recursion within Python's limit

_log = logging.getLogger("plyforge")


class _ReferencePlayer(Player):
    algorithm: str

    def __init__(self, config: PlayerConfig) -> None:
        super().__init__(config.game)
        self._random = random.Random(config.seed)
        self._notice = (
            f"{self.game.name} is plain Python, so it is searched by the reference "
            f"{self.algorithm}, on one thread and far more slowly than compiled rules."
        )

    def prepare(self) -> None:
        if self._notice:
            _log.info(self._notice)
            self._notice = ""


class ReferenceAlphaBeta(_ReferencePlayer):
    algorithm = "alpha-beta"
    review_nodes = 1_000
    evaluate: Evaluate = None

    def search(self, request: SearchRequest) -> Analysis:
        if self.game.has_chance:
            return _deepen_star1(request, self.evaluate)
        started, limits = time.perf_counter(), request.limits
        meter = Meter(limits.nodes, limits.budget()[0], request.stop)
        scale = self.game.constants.evaluation_scale
        search = Search(evaluate=self.evaluate)  # no limit stops depth 1
        # One iterative deepening finds the best move. To rank the moves, each needs its own.
        groups = [[move] for move in request.moves] if request.multipv > 1 else [request.moves]
        rounds = [search.deepen(request.state, limits.depth, group) for group in groups]
        answers: list[Answer | None] = [None] * len(groups)
        analysis = Analysis.of_move(request.moves[0])
        while any(deeper := [next(deepening, None) for deepening in rounds]):
            meter.nodes, search.meter = search.meter.nodes, meter
            pairs = list(zip(deeper, answers, strict=True))
            if not all(new or (old and old.proven) for new, old in pairs):
                break  # a limit has cut this iteration short
            answers = [new or old for new, old in pairs]
            lines = _ranked(list(filter(None, answers)), scale)[: request.multipv]
            depth = max(answer.depth for answer in filter(None, deeper))
            analysis = Analysis(lines, depth, meter.nodes, time.perf_counter() - started)
            request.on_update(analysis)
        return Analysis(analysis.lines, analysis.depth, meter.nodes, time.perf_counter() - started)


def make_alphabeta(config: PlayerConfig) -> Player:
    made = ReferenceAlphaBeta(config)
    given = config.options.take_object("evaluation", "rules, or a script with evaluate(pos)")
    if given in (None, "rules", "best"):
        return made
    if not (callable(given) or is_definition(str(given))):
        raise OptionError(f"{config.game.name} is plain Python: its evaluation is rules or FILE.py")
    made.evaluate = UserEvaluation(config.game, given, config.options)
    return EvaluatingPlayer(made)


def _deepen_star1(request: SearchRequest, evaluate: Evaluate) -> Analysis:
    """Iterative deepening of expectiminimax. No limit stops depth 1."""
    started, limits, moves = time.perf_counter(), request.limits, request.moves
    meter, limited = Meter(), Meter(limits.nodes, limits.budget()[0], request.stop)
    analysis = Analysis.of_move(moves[0])
    with suppress(OutOfBudgetError):
        for depth in range(1, min(limits.depth or 10**6, _MAX_DEPTH_WITH_CHANCE) + 1):
            lines = _lines_by_star1(request.state, moves, request.multipv, depth, meter, evaluate)
            moves, lines = [line.move for line in lines], lines[: request.multipv]
            analysis = Analysis(lines, depth, meter.nodes, time.perf_counter() - started)
            request.on_update(analysis)
            if all(line.score.proven for line in lines):
                break
            limited.nodes, meter = meter.nodes, limited
    return replace(analysis, nodes=meter.nodes, seconds=time.perf_counter() - started)


def _lines_by_star1(
    state: State, moves: list[str], multipv: int, depth: int, meter: Meter, evaluate: Evaluate
) -> list[Line]:
    """A line for each move, the best first. After the first `multipv`, scores are only bounds.

    The one thing that is proven is a move that wins at once.
    """
    ranked: list[tuple[float, Line]] = []
    for move in moves:
        child = state.play(move)
        alpha = ranked[multipv - 1][0] if len(ranked) >= multipv else -math.inf
        if winner(child) == state.to_move:
            ranked.append((math.inf, Line([move], Score.proof("win", 1))))
        else:
            side = sign(state, child)
            window = (alpha, math.inf) if side > 0 else (-math.inf, -alpha)
            value = side * star1(child, depth - 1, meter, *window, evaluate=evaluate)
            ranked.append((value, Line([move], Score(value))))
        ranked.sort(key=lambda entry: -entry[0])
    return [line for _, line in ranked]


def _ranked(answers: list[Answer], scale: float) -> list[Line]:
    """The best line first. It is not called a proven draw while another move might win."""
    best, *others = sorted(answers, key=_rank, reverse=True)
    if best.value == 0 and not all(answer.proven for answer in others):
        best = replace(best, proven=False)
    return [Line(answer.pv, answer.score(scale)) for answer in (best, *others)]


def _rank(answer: Answer) -> tuple[float, float]:
    """Among wins the quickest is best, and among losses the slowest."""
    return answer.value, -math.copysign(answer.plies or 0, answer.value)


class ReferenceMcts(_ReferencePlayer):
    algorithm = "MCTS"
    review_nodes = 200

    def search(self, request: SearchRequest) -> Analysis:
        started, limits = time.perf_counter(), request.limits
        meter = Meter(limits.nodes, limits.budget()[0], request.stop)
        simulations = min((limits.depth or math.inf) * _SIMULATIONS_PER_PLY, _MAX_SIMULATIONS)
        top = uct(request.state, simulations, self._random.getrandbits(62), meter, request.moves)
        lines = [
            Line([move, *branch.line()], Score(2 * branch.win_rate - 1), branch.visits)
            for move, branch in top.ranked()[: request.multipv]
        ]
        return Analysis(lines, len(lines[0].pv), meter.nodes, time.perf_counter() - started)
