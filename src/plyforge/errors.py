"""Every error that plyforge raises on purpose. A message names its cause and is fit to show."""

from typing import Any, Literal

FaultReason = Literal["crash", "time", "flood", "memory", "illegal-move", "protocol"]


def brief(text: str) -> str:
    """Text in quotes, cut to a length that a message can bear."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


class PlyforgeError(Exception):
    """The base of all plyforge's errors."""


class InputError(PlyforgeError, ValueError):
    """Something the caller supplied is wrong. The command line exits with status 2."""


class OptionError(InputError):
    """An unknown game, player or option, or a value that an option does not take."""


class PositionError(InputError):
    """A position that cannot be read, or cannot be played from."""


class MoveError(InputError):
    """A move that cannot be played."""


class UnreadableMoveError(MoveError):
    """Text that is not a move in this game's notation."""


class IllegalMoveError(MoveError):
    """A well-formed move that the rules forbid here."""


class AmbiguousMoveError(MoveError):
    """Text that fits more than one legal move."""


class GameOverError(IllegalMoveError):
    """A move or a search was asked for after the end of the game."""


class RulesError(InputError):
    """A game's own code breaks the rules contract."""


class CompileError(RulesError):
    """A kernel that cannot be compiled."""


class PlayerFault(PlyforgeError):
    """A player failed to give a move, and so forfeits. The message says who did what."""

    def __init__(self, reason: FaultReason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason, str(self))
