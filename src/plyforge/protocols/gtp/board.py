"""The board that a GTP controller plays on, for any game, and the parsing of arguments."""

import math
import re

import plyforge
from plyforge.core.game import SIDES, Side, State
from plyforge.errors import IllegalMoveError, InputError, OptionError
from plyforge.protocols.session import EngineSession


class GtpError(InputError):
    """A failed command. The specification gives most of these messages word for word."""


def parse_int(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", word):
        raise GtpError("syntax error")
    return int(word)


def parse_float(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise GtpError("syntax error")
    return number


class GtpBoard:
    """The states since the last setup, for `undo`. A command that fails changes nothing."""

    def __init__(self, session: EngineSession) -> None:
        self.session = session
        self.set_up(session.game.start())

    def set_up(self, state: State) -> None:
        """Begin again from `state`. Its moves can be undone."""
        self.prepare_for(state)
        self.states = state.history()

    def prepare_for(self, state: State) -> None:
        """Get the player ready for a state's board, before any clock starts. Raises InputError."""

    @property
    def state(self) -> State:
        return self.states[-1]

    def clear(self) -> None:
        self.set_up(self.session.game.start())

    def resize(self, width: int, height: int | None) -> None:
        """A width alone asks for a square board, unless it is the present width."""
        game = self.session.game
        wanted: dict[str, int] = {}
        if {"width", "height"} <= game.options.keys():
            if height or width != game.options["width"]:
                wanted = {"width": width, "height": height or width}
        elif height not in (None, width) or game.description.fixed_board_size not in (None, width):
            raise OptionError("the board has one size")
        elif "size" in game.options:
            wanted = {"size": width}
        self.session.change(game=plyforge.game(game.spec, **wanted))
        self.clear()

    def set_komi(self, komi: float) -> None:
        """Controllers send `komi` whatever the game, so by default it is ignored."""

    def side_named(self, name: str) -> Side:
        for side, colour in zip(SIDES, ("black", "white"), strict=True):
            if name.lower() in (colour, colour[0]):
                return side
        for side in SIDES:
            if name.lower() == self.session.game.side_name(side).lower():
                return side
        raise GtpError("syntax error")

    def with_turn(self, side: Side) -> State:
        """The present state, with `side` to move. A claimable draw is the controller's to claim."""
        state = self.state if self.state.outcome is None else self.state.play_on()
        if state.to_move != side and state.outcome is None:
            raise IllegalMoveError(f"it is {self.session.game.side_name(state.to_move)}'s turn")
        return state

    def play(self, side: Side, move: str) -> None:
        """Once the game is over both sides pass, which is how a controller finds that out."""
        state = self.with_turn(side)
        is_idle = state.outcome is not None and move.lower() == "pass"
        self.states.append(self.state if is_idle else state.play(move))

    def undo(self) -> None:
        if len(self.states) == 1:
            raise GtpError("cannot undo")
        self.states.pop()

    def lead(self) -> float:
        """The first side's winning margin."""
        outcome = self.state.outcome
        if outcome is None:
            raise GtpError("cannot score")
        sign = {"first": 1, "second": -1, None: 0}[outcome.winner]
        return sign * (outcome.margin or 1)
