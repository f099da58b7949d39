"""Playing one game: asking for moves, rolling dice, running the clocks, and deciding the result."""

from collections.abc import Callable
from time import perf_counter

from plyforge.arena.adjudication import Adjudication, Adjudicator
from plyforge.arena.games import DOUBLE_FORFEIT, PlayedGame, ScheduledGame
from plyforge.arena.human import HumanPlayer
from plyforge.arena.time_control import Clocks, TimeControl, timeout_outcome
from plyforge.core.dice import Dice, plies_since
from plyforge.core.game import SIDES, UNSURE_COUNT, Game, Outcome, Side, other_side
from plyforge.core.player import Player
from plyforge.core.text import printable
from plyforge.errors import MoveError, PlayerFault

_RESUMPTIONS = 3


class Referee:
    """Plays one scheduled game to its end. A player's fault forfeits the game and is not raised.

    The dice come from the tournament's `seed` and the game's pair, so both its games get the same.
    """

    def __init__(
        self,
        game: Game,
        scheduled: ScheduledGame,
        control: TimeControl,
        adjudication: Adjudication,
        seed: int = 0,
    ) -> None:
        self._scheduled = scheduled
        self._per_move = control.per_move
        self._clocks = Clocks(control)
        self._adjudicator = Adjudicator(adjudication)
        self._dice = Dice(f"{seed} {scheduled.pair}")
        self._state = scheduled.opening.state(game)
        self._moves = list(scheduled.opening.moves)
        self._disputed: set[int] = set()  # the keys of the positions from which play resumed
        self._seconds = dict.fromkeys(SIDES, 0.0)

    def play(self, get_player: Callable[[str], Player]) -> PlayedGame:
        """`get_player` gives the player of a name, ready for a new game, or raises its fault."""
        players: dict[Side, Player] = {}
        faults: dict[Side, PlayerFault] = {}
        for side, name in zip(SIDES, (self._scheduled.first, self._scheduled.second), strict=True):
            try:
                players[side] = get_player(name)
            except PlayerFault as fault:
                faults[side] = fault
        if not faults:
            return self._play_out(players)
        side = next(iter(faults))
        outcome = _loss(side, faults[side].reason) if players else Outcome(None, DOUBLE_FORFEIT)
        return self._result(outcome, printable("; ".join(map(str, faults.values()))))

    def _play_out(self, players: dict[Side, Player]) -> PlayedGame:
        self._roll()
        outcome = self._state.outcome
        while outcome is None:
            side = self._state.to_move
            try:
                outcome = self._play_move(side, players[side])
            except PlayerFault as fault:
                is_late = fault.reason == "time"
                outcome = (
                    timeout_outcome(self._state, side) if is_late else _loss(side, fault.reason)
                )
                return self._result(outcome, printable(str(fault)) if outcome.winner else None)
        return self._result(outcome, None)

    def _play_move(self, side: Side, player: Player) -> Outcome | None:
        clock = self._clocks.of(side)
        started = perf_counter()
        analysis = player.analyze(self._state, time=self._per_move, clock=clock, playing=True)
        seconds = perf_counter() - started
        self._seconds[side] += seconds
        is_timed = clock is not None or not isinstance(player, HumanPlayer)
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
        self._roll()
        if self._state.outcome is not None:
            return self._final_score()
        return self._adjudicator.update(side, analysis)

    def _roll(self) -> None:
        """Make any rolls that are due, on nobody's clock."""
        before, self._state = self._state, self._dice.rolled(self._state)
        self._moves += plies_since(before, self._state)

    def _final_score(self) -> Outcome | None:
        """Score a finished game. After an unsure count play resumes, until the position repeats."""
        outcome = self._state.settle().outcome
        is_unsure = outcome is not None and outcome.reason == UNSURE_COUNT
        may_resume = self._state.key not in self._disputed and len(self._disputed) < _RESUMPTIONS
        if not (is_unsure and may_resume):
            return outcome
        self._disputed.add(self._state.key)
        self._state = self._state.resume()
        return None

    def _result(self, outcome: Outcome, forfeit: str | None) -> PlayedGame:
        scheduled = self._scheduled
        return PlayedGame(
            number=scheduled.number,
            round=scheduled.round,
            pair=scheduled.pair,
            first=scheduled.first,
            second=scheduled.second,
            **vars(outcome),
            forfeit=forfeit,
            position=scheduled.opening.position,
            moves=self._moves,
            opening_plies=len(scheduled.opening.moves),
            seconds=[round(self._seconds[side], 6) for side in SIDES],
        )


def _loss(side: Side, reason: str) -> Outcome:
    return Outcome(other_side(side), reason)
