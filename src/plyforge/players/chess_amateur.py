"""The chess player `amateur`: alpha-beta with a beginner's evaluation, explained term by term."""

import math
import random
from dataclasses import replace

import numpy as np

from plyforge.core.analysis import Analysis, Reason, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.limits import Limits
from plyforge.core.player import Player, SearchRequest
from plyforge.games.chess import amateur
from plyforge.games.chess.amateur import DRAW_PENALTY, MAX_DEPTH, OPENING_PLIES, TERMS
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.jit import ArrayOf, announcing, signed
from plyforge.players.base import PlayerConfig
from plyforge.players.move_sampling import MoveSampler
from plyforge.search.alphabeta import AlphaBeta, Techniques

_PAWN = 100
_EQUAL_MOVES = MoveSampler(choices=6)


class Amateur(Player):
    """A full-width search with no quiescence search, so it can overlook a recapture."""

    game: CompiledGame

    def __init__(self, config: PlayerConfig) -> None:
        super().__init__(config.game)
        depth = config.options.take("depth", MAX_DEPTH, "plies ahead", low=1, high=MAX_DEPTH)
        self.caps = Limits(depth=depth)
        self._random = random.Random(config.seed)
        self._evaluator = amateur.AmateurEvaluator()
        exact = Techniques.exact(table=False)
        self._searcher = AlphaBeta(
            self.game, megabytes=1, techniques=exact, evaluator=self._evaluator
        )

    def prepare(self) -> None:
        self._searcher.prepare()
        kind, position = amateur.AmateurEvaluator, self.game.Position
        with announcing("the amateur's reasons"):
            self._update = amateur.update_move_terms.entry(kind, position, int, position, int)
            self._list_terms = amateur.list_terms.entry(kind, position, int, ArrayOf())

    def close(self) -> None:
        self._searcher.close()

    def search(self, request: SearchRequest) -> Analysis:
        assert isinstance(request.state, CompiledState)
        self._find_moved_pieces(request.state)
        relayed = replace(request, on_update=lambda found: request.on_update(self._rescored(found)))
        found = self._rescored(_EQUAL_MOVES.search(self._searcher.search, relayed, self._random))
        return replace(found, reasons=self._reasons(request.state, found.pv))

    def _find_moved_pieces(self, state: CompiledState) -> None:
        """Work out which pieces have moved. In the first state it is guessed from the board."""
        evaluator, history = self._evaluator, state.history()
        evaluator.side = WHITE if state.to_move == "first" else BLACK
        evaluator.moved[0] = _displaced(history[0])
        for after in history[1 : OPENING_PLIES + 1]:
            if not state.game.is_null_move(after.last_move):
                self._update_terms(after, 0)
                evaluator.moved[0] = evaluator.moved[1]

    def _update_terms(self, after: CompiledState, ply: int) -> None:
        before, move = after.previous, after.last_move
        assert before is not None and move is not None
        evaluator, code = self._evaluator._memory, before.code_of(move)
        self._update(evaluator, before.record._memory, code, after.record._memory, ply)

    def _terms(self, state: CompiledState, ply: int) -> list[int]:
        terms = np.zeros(len(TERMS), np.int64)
        self._list_terms(self._evaluator._memory, state.record._memory, ply, terms)
        return [int(term) for term in terms]

    def _reasons(self, state: CompiledState, line: list[str]) -> list[Reason]:
        """The terms at the end of the line that it expects, unless the game ends there."""
        now, end = self._terms(state, 0), state
        for ply, move in enumerate(line):
            end = end.play(move)
            self._update_terms(end, ply)
        if end.outcome is None:
            terms = zip(TERMS, now, self._terms(end, len(line)), strict=True)
            return [Reason(name, then / _PAWN, (then - was) / _PAWN) for name, was, then in terms]
        if end.outcome.winner is None:
            return [Reason("draw", -DRAW_PENALTY / _PAWN, (-DRAW_PENALTY - sum(now)) / _PAWN)]
        return []

    def _rescored(self, analysis: Analysis) -> Analysis:
        """The scores without the bonus that everything but a draw gets in the search."""
        lines = [replace(line, score=self._without_bonus(line.score)) for line in analysis.lines]
        return replace(analysis, lines=lines) if analysis.depth else analysis

    def _without_bonus(self, score: Score) -> Score:
        if score.points is None:
            return score
        lead = round(score.points * _PAWN) - DRAW_PENALTY
        return Score(math.tanh(lead / self._searcher.scale), lead / _PAWN)


def _displaced(state: CompiledState) -> int:
    """The squares that do not hold what they held at the start of a game."""
    pos, start = state.record, state.game.start().record
    if pos.chess960:  # any piece on a back rank may have started there
        start.board[:8], start.board[56:] = pos.board[:8], pos.board[56:]
    squares = [s for s in range(64) if pos.board[s] != start.board[s]]
    invaders = pos.sides[WHITE] & start.sides[BLACK] | pos.sides[BLACK] & start.sides[WHITE]
    return signed(sum(1 << square for square in squares)) | int(invaders)
