"""Playing one game: asking for moves, running the clocks, and saying how it ended."""

from collections.abc import Callable
from time import perf_counter

from plyforge.arena.adjudication import Adjudication, Adjudicator
from plyforge.arena.games import DOUBLE_FORFEIT, PlayedGame, ScheduledGame
from plyforge.arena.human import Human
from plyforge.arena.time_control import Clocks, TimeControl, timeout_outcome
from plyforge.core.game import SIDES, UNSURE_COUNT, Game, Outcome, Side
from plyforge.core.player import Player
from plyforge.core.text import printable
from plyforge.errors import MoveError
from plyforge.protocols.faults import PlayerFault

_RESUMPTIONS = 3


class Referee:
    """The referee of one game."""

    def __init__(
        self, game: Game, fixture: ScheduledGame, control: TimeControl, adjudication: Adjudication
    ) -> None:
        self._fixture = fixture
        self._per_move = control.per_move
        self._clocks = Clocks(control)
        self._judge = Adjudicator(adjudication)
        self._state = fixture.opening.state(game)
        self._moves = list(fixture.opening.moves)
        self._disputed: set[int] = set()  # the keys of the positions from which play resumed
        self._seconds = dict.fromkeys(SIDES, 0.0)

    def play(self, seat: Callable[[str], Player]) -> PlayedGame:
        """`seat` gives the player of a name, ready for a new game, or raises its fault."""
        players: dict[Side, Player] = {}
        faults: dict[Side, PlayerFault] = {}
        for side, name in zip(SIDES, (self._fixture.first, self._fixture.second), strict=True):
            try:
                players[side] = seat(name)
            except PlayerFault as fault:
                faults[side] = fault
        if not faults:
            return self._play_out(players)
        side = next(iter(faults))
        outcome = _loss(side, faults[side].reason) if players else Outcome(None, DOUBLE_FORFEIT)
        return self._result(outcome, printable("; ".join(map(str, faults.values()))))

    def _play_out(self, players: dict[Side, Player]) -> PlayedGame:
        outcome = None
        while outcome is None:
            side = self._state.to_move
            try:
                outcome = self._turn(side, players[side])
            except PlayerFault as fault:
                is_late = fault.reason == "time"
                outcome = (
                    timeout_outcome(self._state, side) if is_late else _loss(side, fault.reason)
                )
                return self._result(outcome, printable(str(fault)) if outcome.winner else None)
        return self._result(outcome, None)

    def _turn(self, side: Side, player: Player) -> Outcome | None:
        clock = self._clocks.of(side)
        started = perf_counter()
        analysis = player.analyze(self._state, time=self._per_move, clock=clock, playing=True)
        seconds = perf_counter() - started
        self._seconds[side] += seconds
        is_timed = clock is not None or not isinstance(player, Human)
        if is_timed and (over := self._clocks.charge(side, seconds)):
            raise PlayerFault("time", f"{player.name} overstepped the time by {over:.3f} s")
        if analysis.resign:
            return _loss(side, "resignation")
        try:
            move = self._state.read_move(analysis.move)
        except MoveError as error:
            raise PlayerFault("illegal-move", f"{player.name} moved illegally: {error}") from None
        self._state = self._state.play(move)
        self._moves.append(move)
        if self._state.outcome is not None:
            return self._count()
        return self._judge.verdict(side, analysis)

    def _count(self) -> Outcome | None:
        """After a count that is not sure the players play on, until they add nothing to it."""
        outcome = self._state.settle().outcome
        is_unsure = outcome is not None and outcome.reason == UNSURE_COUNT
        if (
            not is_unsure
            or self._state.key in self._disputed
            or len(self._disputed) == _RESUMPTIONS
        ):
            return outcome
        self._disputed.add(self._state.key)
        self._state = self._state.resume()
        return None

    def _result(self, outcome: Outcome, forfeit: str | None) -> PlayedGame:
        fixture = self._fixture
        return PlayedGame(
            *(fixture.number, fixture.round, fixture.pair, fixture.first, fixture.second),
            *(outcome.winner, outcome.reason, outcome.margin, forfeit),
            position=fixture.opening.position,
            moves=self._moves,
            opening_plies=len(fixture.opening.moves),
            seconds=[round(self._seconds[side], 6) for side in SIDES],
        )


def _loss(side: Side, reason: str) -> Outcome:
    return Outcome(SIDES[side == "first"], reason)
