"""Go's low levels: a search of only those moves that a person might think of.

The candidates are drawn from the policy of the shipped network that learnt professionals' moves.
So a low level errs by overlooking the best move, and not by playing where nobody would.
"""

import functools
import random
import time
from dataclasses import replace
from typing import cast

import numpy as np

from plyforge.core.analysis import Analysis, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import raw_logits
from plyforge.core.player import Player, SearchRequest
from plyforge.games.go import pass_resign
from plyforge.games.go.board import Position
from plyforge.games.go.playouts.heuristics import is_reasonable
from plyforge.games.go.points import PASS
from plyforge.games.go.search_hooks import on_board
from plyforge.jit import Array, announcing, kernel
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.players.base import PlayerWrapper
from plyforge.players.move_sampling import PolicySampler
from plyforge.players.zero import SHIPPED

# It serves every size of board, since the other networks did not learn from people.
_IMITATOR = SHIPPED / "go.professional.onnx"


class CandidatePlayer(PlayerWrapper):
    """`searcher` chooses among the candidates, scores the position, and passes at the end."""

    game: CompiledGame

    def __init__(self, searcher: Player, sampler: PolicySampler, rng: random.Random) -> None:
        super().__init__(searcher)
        self._sampler, self._random = sampler, rng
        self._is_prepared = False

    def prepare(self) -> None:
        super().prepare()
        if not self._is_prepared:
            with announcing("the low levels of go"):
                _reasonable_logits(self.game.start())
            self._is_prepared = True

    def search(self, request: SearchRequest) -> Analysis:
        started = time.perf_counter()
        moves = self._candidates(request)
        if len(moves) in (0, len(request.moves)):
            return super().search(request)
        spent, limits, update = time.perf_counter() - started, request.limits, request.on_update
        if limits.time is not None:
            limits = replace(limits, time=max(limits.time - spent, limits.time / 2))

        def completed(found: Analysis) -> Analysis:
            return replace(_as_forecast(found), seconds=found.seconds + spent)

        narrowed = replace(request, moves=moves, limits=limits)
        if request.is_watched:
            narrowed = replace(narrowed, on_update=lambda found: update(completed(found)))
        return completed(super().search(narrowed))

    def _candidates(self, request: SearchRequest) -> list[str]:
        """There are none when nothing is left to play for."""
        state = cast(CompiledState, request.state)
        wanted, pos = set(request.moves), state.record
        if estimate := pass_resign.late_game_estimate(pos):
            if "pass" in wanted and pass_resign.pass_if_over(state, estimate):
                return []
            wanted.difference_update(pass_resign.needless_moves(pos, estimate))
        logits = {m: logit for m, logit in _reasonable_logits(state).items() if m in wanted}
        return self._sampler.draw(logits, self._random, at_least=request.multipv)


def _reasonable_logits(state: CompiledState) -> dict[str, float]:
    """The policy's logit for each stone that neither fills an eye nor is thrown away."""
    pos = state.record
    network = _network_for(on_board(state.game, pos.size))
    logits = raw_logits(network, state).tolist()
    codes = np.array(state.legal_codes(), np.int64)
    _pass_for_unreasonable(pos, codes)
    moves = zip(state.legal_moves(), codes.tolist(), logits, strict=True)
    return {move: logit for move, code, logit in moves if code != PASS}


@functools.lru_cache(maxsize=4)
def _network_for(board: CompiledGame) -> Network:
    """All players share it. In float, it needs no calibration for each size of board."""
    return Network(read_model(_IMITATOR), board, precision="float")


@kernel
def _pass_for_unreasonable(pos: Position, moves: Array[int]) -> None:
    for index in range(len(moves)):
        if moves[index] != PASS and not is_reasonable(pos, moves[index]):
            moves[index] = PASS


def _as_forecast(analysis: Analysis) -> Analysis:
    """A search of some moves can prove a win, but not that no other move does better."""
    if analysis.score.result in (None, "win"):
        return analysis
    first, *others = analysis.lines
    forecast = replace(first, score=Score(first.score.value))
    return replace(analysis, lines=[forecast, *others], resign=False)
