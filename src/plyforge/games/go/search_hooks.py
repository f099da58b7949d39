"""What Go adds to a network's search: virtual komi, the count by agreement, and stones' status."""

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

_STONE = 14  # the points that a handicap stone is worth; moving first is worth half
_FULL_BOARD = 0.5  # the share of the points with stones at which no virtual komi is left
_STEPS = 8  # it shrinks in steps, since a tree is of use only while its komi stays the same
_SIDES_TO_SWAY = 2  # a komi of this many board sides is worth at least 1 in a value's inverse tanh
_SURELY_DEAD = 0.5  # the opponent's ownership of a chain that is called dead in mid-game
_HOPELESS_POINTS = 2.0  # a smaller deficit is within a network's error, and is played out


class GoSearchHooks(SearchHooks):
    resign = 0.02

    def __init__(self, game: CompiledGame, options: Options, is_imitator: bool = False) -> None:
        super().__init__(game, options)
        self.is_imitator = is_imitator
        if is_imitator:  # its policy is far better than its values, which rollouts keep in touch
            self.mix, self.exploration = 0.2, 3.0
        self.lends_komi = options.take(
            "virtual_komi", True, "play a handicap game as if it were nearly even"
        )

    def prepare(self) -> None:
        status.prepare(self.game)
        status.laddered_stones(states.with_stones(self.game.start(), ["A1"]).record)
        states.with_turn(states.with_turn(self.game.start(), "first"), "second")

    def game_of(self, state: CompiledState) -> CompiledGame:
        """Only the size is kept, so that one calibration serves any komi, handicap and rules."""
        return _on_board(self.game, state.record.size)

    def view(
        self, state: CompiledState, network: NetworkEvaluator, *, playing: bool, mix: float
    ) -> SearchView:
        komi = virtual_komi(state, network) if self.lends_komi and playing else 0
        return _View(state, komi, network, mix, self.is_imitator)

    def settle(self, state: CompiledState, network: NetworkEvaluator) -> CompiledState:
        """Each side is given the move in turn, so that a threat to come is not taken as made."""
        pos = state.record
        if pos.agreed or not status.removes_dead_stones(pos):
            return state
        if self.is_imitator:
            return state.settle()
        ownership = np.zeros(POINTS)
        for side in states.COLOURS:
            resumed = _imagined(states.with_turn(state, side), 0)
            if (owners := raw_ownership(network, resumed)) is None:
                return state.settle()
            ownership += _blacks(resumed.record, owners) / 2
        return final_score.settle(state, ownership)


@functools.cache
def _on_board(game: CompiledGame, size: int) -> CompiledGame:
    spec = Spec(game.origin.source, None, {"size": str(size)})
    return cast(CompiledGame, game.origin.reopen(str(spec)))


def virtual_komi(state: CompiledState, network: NetworkEvaluator) -> int:
    """The points that White is lent in a handicap game.

    Where every move seems to lose, or to win, values tell a search little. So White gets what the
    stones are worth, less and less as the board fills, and never more than it is behind.
    """
    pos = state.record
    worth = _STONE * (pos.handicap - 0.5) - pos.komi - pos.compensation
    filled = 1 - (pos.empty_count + pos.handicap) / pos.size**2
    lent = worth * (1 - filled / _FULL_BOARD)
    if pos.handicap < 2 or filled >= _FULL_BOARD or lent < 1:
        return 0
    lent = min(round(lent), MAX_KOMI - pos.komi)
    if (behind := _blacks_lead(state, 0, network)) is not None:
        # A network reads a lead best in a game that is nearly even, and not at all at a wild komi.
        lent = min(lent, max(round(2 * behind) + pos.size, 0))
        lent += min(_blacks_lead(state, lent, network) or 0, 0)
    step = 2 * math.ceil(worth / (2 * _STEPS))  # even, like the differences between area counts
    return int(max(lent, 0) // step * step)


def _blacks_lead(state: CompiledState, komi: float, network: NetworkEvaluator) -> float | None:
    lead = raw_score(network, _imagined(state, komi)).points
    return lead if lead is None or state.to_move == "first" else -lead


def _komis_effect(state: CompiledState, komi: int, network: NetworkEvaluator) -> float:
    """How far the komi lowers Black's lead, in the eyes of a network that knows the score.

    In a lopsided game it favours the side to move, so each side is given the move in turn.
    """
    turns = [states.with_turn(state, side) for side in states.COLOURS]
    true, virtual = (sum(_blacks_lead(s, k, network) or 0 for s in turns) for k in (0, komi))
    return (true - virtual) / len(turns)


def _imagined(state: CompiledState, komi: float) -> CompiledState:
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


def _with_forebears(state: CompiledState, komi: int) -> CompiledState:
    """`_imagined`, and so are the two states before, where a search looks for its last root."""
    imagined = _imagined(state, komi)
    if (before := state.previous) is not None:
        imagined.previous = _imagined(before, komi)
        if before.previous is not None:
            imagined.previous.previous = _imagined(before.previous, komi)
    return imagined


def _blacks(pos: Position, ownership: dict[str, float]) -> Any:
    """The mover's ownership by name, as Black's by point."""
    by_point = np.zeros(POINTS)
    by_point[[POINT_NAMED[name] for name in ownership]] = list(ownership.values())
    return by_point if pos.mover == BLACK else -by_point


class _View(SearchView):
    def __init__(
        self,
        state: CompiledState,
        komi: int,
        network: NetworkEvaluator,
        mix: float,
        is_imitator: bool,
    ) -> None:
        super().__init__(_with_forebears(state, komi))
        self._true, self._pos = state, state.record
        self._ladders = status.laddered_stones(self._pos)
        # Rollouts take time, which must be spent before the search uses up the rest.
        self._ends_by_rollouts = is_imitator or "ownership" not in network.heads
        self._closing_move = None
        if self._ends_by_rollouts and (prospects := pass_resign.late_prospects(self._pos)):
            self._closing_move = pass_resign.pass_if_over(state, prospects)
            self.excluded_moves = (
                pass_resign.needless_moves(self._pos, prospects) if is_imitator else []
            )
        # What the mover must add to a lead, and to a value's inverse tanh, to get the true ones.
        self._points = self._odds = 0.0
        if komi:
            lent = komi if self._pos.mover == BLACK else -komi
            true, virtual = raw_score(network, _imagined(state, 0)), raw_score(network, self.state)
            # A rollout's lead moves with the komi point for point, but a network's does not.
            if true.points is not None:
                seen = _komis_effect(state, komi, network) * lent / komi
                self._points = mix * lent + (1 - mix) * seen
            self._odds = math.atanh(true.value) - math.atanh(virtual.value)
            # Forecasts of a lopsided game can be so poor as to make komi seem a burden.
            least = lent / (_SIDES_TO_SWAY * self._pos.size)
            if true.points is not None and self._odds / least < 1:
                self._odds = least

    def to_true_state(self, analysis: Analysis) -> Analysis:
        lines = [self._true_line(line) for line in analysis.lines]
        dead = None
        if analysis.ownership is not None:
            dead = status.dead_by_ownership(
                self._pos, _blacks(self._pos, analysis.ownership), _SURELY_DEAD
            )
        is_close = (points := lines[0].score.points) is not None and points > -_HOPELESS_POINTS
        resign = analysis.resign and not is_close and pass_resign.may_resign(self._true)
        return replace(analysis, lines=lines, resign=resign, dead=dead, ladders=self._ladders)

    def _true_line(self, line: Line) -> Line:
        moves = [self._true.last_move if self._pos.passes else None, *line.pv]
        ends = (ply for ply in range(1, len(moves)) if moves[ply - 1] == moves[ply] == "pass")
        line = replace(line, pv=line.pv[: next(ends, None)])
        if self.state.key == self._true.key:
            return line
        score = line.score  # a proof of an imagined position is only a forecast of the true one
        points = None if score.points is None else round(score.points + self._points, 2)
        floor = None if line.floor is None else self._true_value(line.floor)
        return replace(
            line, score=Score.forecast(self._true_value(score.value), points), floor=floor
        )

    def _true_value(self, value: float) -> float:
        return math.tanh(math.atanh(Score(value).value) + self._odds)

    def closing_move(self, analysis: Analysis) -> Line | None:
        if self._ends_by_rollouts or analysis.ownership is None:
            return self._closing_move
        ownership, pos = _blacks(self._pos, analysis.ownership), self._pos
        dead = status.dead_by_ownership(pos, ownership) if status.removes_dead_stones(pos) else []
        return pass_resign.closing_pass(self._true, ownership, dead, analysis.score.points)
