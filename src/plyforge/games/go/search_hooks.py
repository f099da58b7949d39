"""What Go adds to a network's search: dynamic komi, passing, resigning and dead stones."""

import functools
import math
from dataclasses import replace
from typing import Any, cast

import numpy as np

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import NetworkEvaluator, raw_ownership, raw_score
from plyforge.core.options import Options
from plyforge.core.search_hooks import SearchHooks, SearchView
from plyforge.core.specs import Spec
from plyforge.games.go import pass_resign, states
from plyforge.games.go.board import BLACK, Position
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import status
from plyforge.games.go.points import POINT_NAMED, POINTS
from plyforge.games.go.settings import MAX_KOMI

_POINTS_PER_STONE = 14  # the value of a handicap stone; moving first is worth half
_FILLED_AT_ZERO_KOMI = 0.5  # the share of the board with stones when no virtual komi is left
_STEPS = 8  # it shrinks in steps, since the tree can be reused only while the komi stays the same
_SIZES_PER_LOGIT = 2  # a komi of this many times the board size shifts atanh(value) by at least 1
_SURELY_DEAD = 0.5  # the opponent's ownership of a chain that is called dead in mid-game
_MIN_DEFICIT_TO_RESIGN = 2.0  # a smaller deficit is within a network's error, and is played out


class GoSearchHooks(SearchHooks):
    resign = 0.02

    def __init__(
        self,
        game: CompiledGame,
        options: Options,
        is_imitator: bool = False,
        is_distilled: bool = False,
    ) -> None:
        super().__init__(game, options)
        self.is_imitator = is_imitator
        if is_distilled:
            self.exploration = 1.2
        elif is_imitator:  # its policy is far better than its value, so rollouts are mixed in
            self.mix, self.exploration = 0.2, 3.0
        self.uses_virtual_komi = options.take(
            "virtual_komi", True, "play a handicap game as if it were nearly even"
        )

    def prepare(self) -> None:
        status.prepare(self.game)
        status.laddered_stones(states.with_stones(self.game.start(), ["A1"]).record)
        states.with_turn(states.with_turn(self.game.start(), "first"), "second")

    def game_of(self, state: CompiledState) -> CompiledGame:
        """Only the size is kept, so that one calibration serves any komi, handicap and rules."""
        return on_board(self.game, state.record.size)

    def view(
        self, state: CompiledState, network: NetworkEvaluator, *, playing: bool, mix: float
    ) -> SearchView:
        komi = virtual_komi(state, network) if self.uses_virtual_komi and playing else 0
        return _GoSearchView(state, komi, network, mix, self.is_imitator)

    def settle(self, state: CompiledState, network: NetworkEvaluator) -> CompiledState:
        if not has_stones_to_agree(state):
            return state
        ownership = None if self.is_imitator else final_ownership(state, network)
        return final_score.settle(state, ownership)


def has_stones_to_agree(state: CompiledState) -> bool:
    pos = state.record
    return not pos.agreed and status.removes_dead_stones(pos)


def final_ownership(state: CompiledState, network: NetworkEvaluator) -> Any:
    """Black's ownership by point for a count, or None if the network predicts none.

    Each side is given the move in turn, so that a threat to come is not taken as made.
    """
    ownership = np.zeros(POINTS)
    for side in states.COLOURS:
        resumed = _virtual_state(states.with_turn(state, side), 0)
        if (owners := raw_ownership(network, resumed)) is None:
            return None
        ownership += _black_ownership(resumed.record, owners) / 2
    return ownership


@functools.cache
def on_board(game: CompiledGame, size: int) -> CompiledGame:
    spec = Spec(game.origin.source, None, {"size": str(size)})
    return cast(CompiledGame, game.origin.reopen(str(spec)))


def virtual_komi(state: CompiledState, network: NetworkEvaluator) -> int:
    """The extra komi that the search gives White in a handicap game.

    Where every move seems to lose, or to win, values tell a search little. So White gets what the
    handicap stones are worth, less and less as the board fills, and never more than it is behind.
    """
    pos = state.record
    handicap_value = _POINTS_PER_STONE * (pos.handicap - 0.5) - pos.komi - pos.compensation
    filled = 1 - (pos.empty_count + pos.handicap) / pos.size**2
    extra = handicap_value * (1 - filled / _FILLED_AT_ZERO_KOMI)
    if pos.handicap < 2 or filled >= _FILLED_AT_ZERO_KOMI or extra < 1:
        return 0
    extra = min(round(extra), MAX_KOMI - pos.komi)
    if (behind := _black_lead(state, 0, network)) is not None:
        # A network estimates the lead best in a nearly even game, and badly at an extreme komi.
        extra = min(extra, max(round(2 * behind) + pos.size, 0))
        extra += min(_black_lead(state, extra, network) or 0, 0)
    step = 2 * math.ceil(handicap_value / (2 * _STEPS))  # even, as area scores differ by two
    return int(max(extra, 0) // step * step)


def _black_lead(state: CompiledState, komi: float, network: NetworkEvaluator) -> float | None:
    lead = raw_score(network, _virtual_state(state, komi)).points
    return lead if lead is None or state.to_move == "first" else -lead


def _komi_effect(state: CompiledState, komi: int, network: NetworkEvaluator) -> float:
    """How far the komi lowers Black's lead, according to a network that predicts the score.

    In a lopsided game it favours the side to move, so each side is given the move in turn.
    """
    each_to_move = [states.with_turn(state, side) for side in states.COLOURS]
    true, virtual = (sum(_black_lead(s, k, network) or 0 for s in each_to_move) for k in (0, komi))
    return (true - virtual) / len(each_to_move)


def _virtual_state(state: CompiledState, komi: float) -> CompiledState:
    """A state with more komi, in which the search cannot count dead stones as alive.

    Under area rules capturing them is free, so it is enough that the mover's pass never ends the
    game. Under territory rules it costs points, so there no passes end it.
    """
    pos = state.record
    pos.komi += komi
    pos.resumes = pos.counts_territory
    if status.removes_dead_stones(pos) and not pos.counts_territory:
        pos.passes = 0
    return state.edited(pos)


def _virtual_line(state: CompiledState, komi: int) -> CompiledState:
    """A `_virtual_state` whose two predecessors are virtual too, so that the tree can be reused."""
    virtual = _virtual_state(state, komi)
    if (before := state.previous) is not None:
        virtual.previous = _virtual_state(before, komi)
        if before.previous is not None:
            virtual.previous.previous = _virtual_state(before.previous, komi)
    return virtual


def _black_ownership(pos: Position, ownership: dict[str, float]) -> Any:
    """The mover's ownership by name, as Black's by point."""
    by_point = np.zeros(POINTS)
    by_point[[POINT_NAMED[name] for name in ownership]] = list(ownership.values())
    return by_point if pos.mover == BLACK else -by_point


class _GoSearchView(SearchView):
    def __init__(
        self,
        state: CompiledState,
        komi: int,
        network: NetworkEvaluator,
        mix: float,
        is_imitator: bool,
    ) -> None:
        super().__init__(_virtual_line(state, komi))
        self._true, self._pos = state, state.record
        self._ladders = status.laddered_stones(self._pos)
        # Rollouts take time, which must be spent before the search uses up the rest.
        self._ends_by_rollouts = is_imitator or "ownership" not in network.heads
        self._closing_move = None
        if self._ends_by_rollouts and (estimate := pass_resign.late_game_estimate(self._pos)):
            self._closing_move = pass_resign.pass_if_over(state, estimate)
            if is_imitator:
                self.excluded_moves = pass_resign.needless_moves(self._pos, estimate)
        # What the mover must add to a lead, and to atanh(value), to get the true ones.
        self._score_shift = self._logit_shift = 0.0
        if komi:
            extra = komi if self._pos.mover == BLACK else -komi
            true = raw_score(network, _virtual_state(state, 0))
            virtual = raw_score(network, self.state)
            # A rollout's lead moves with the komi point for point, but a network's does not.
            if true.points is not None:
                seen = _komi_effect(state, komi, network) * extra / komi
                self._score_shift = mix * extra + (1 - mix) * seen
            self._logit_shift = math.atanh(true.value) - math.atanh(virtual.value)
            # In a lopsided game a network can be so wrong that it takes komi for a disadvantage.
            least = extra / (_SIZES_PER_LOGIT * self._pos.size)
            if true.points is not None and self._logit_shift / least < 1:
                self._logit_shift = least

    def to_true_state(self, analysis: Analysis) -> Analysis:
        lines = [self._true_line(line) for line in analysis.lines]
        dead = None
        if analysis.ownership is not None:
            ownership = _black_ownership(self._pos, analysis.ownership)
            dead = status.dead_by_ownership(self._pos, ownership, _SURELY_DEAD)
        points = lines[0].score.points
        is_close = points is not None and points > -_MIN_DEFICIT_TO_RESIGN
        resign = analysis.resign and not is_close and pass_resign.may_resign(self._true)
        return replace(analysis, lines=lines, resign=resign, dead=dead, ladders=self._ladders)

    def _true_line(self, line: Line) -> Line:
        moves = [self._true.last_move if self._pos.passes else None, *line.pv]
        ends = (ply for ply in range(1, len(moves)) if moves[ply - 1] == moves[ply] == "pass")
        line = replace(line, pv=line.pv[: next(ends, None)])
        if self.state.key == self._true.key:
            return line
        score = line.score  # a proof of a virtual position is only a forecast of the true one
        points = None if score.points is None else round(score.points + self._score_shift, 2)
        floor = None if line.floor is None else self._true_value(line.floor)
        return replace(
            line, score=Score.forecast(self._true_value(score.value), points), floor=floor
        )

    def _true_value(self, value: float) -> float:
        return math.tanh(math.atanh(Score(value).value) + self._logit_shift)

    def closing_move(self, analysis: Analysis) -> Line | None:
        if self._ends_by_rollouts or analysis.ownership is None:
            return self._closing_move
        ownership, pos = _black_ownership(self._pos, analysis.ownership), self._pos
        dead = status.dead_by_ownership(pos, ownership) if status.removes_dead_stones(pos) else []
        return pass_resign.closing_pass(self._true, ownership, dead, analysis.score.points)
