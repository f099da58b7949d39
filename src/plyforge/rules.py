"""Everything a game's module needs to import. The built-in games use the same names."""

from plyforge.core.board_view import Grid
from plyforge.core.contract import (
    CHANCE,
    DRAW,
    FIRST,
    FIRST_WINS,
    NO_MOVE,
    ONGOING,
    SECOND,
    SECOND_WINS,
    win_for,
)
from plyforge.core.description import GameDescription
from plyforge.core.options import option
from plyforge.core.rng import Chance, below, hash_keys, mix
from plyforge.errors import (
    AmbiguousMoveError,
    IllegalMoveError,
    OptionError,
    PositionError,
    UnreadableMoveError,
)
from plyforge.jit import (
    Array,
    Record,
    clone,
    field,
    highest_bit,
    kernel,
    lowest_bit,
    popcount,
    scratch,
    shift_right,
    signed,
    table,
)

__all__ = [
    "CHANCE",
    "DRAW",
    "FIRST",
    "FIRST_WINS",
    "NO_MOVE",
    "ONGOING",
    "SECOND",
    "SECOND_WINS",
    "AmbiguousMoveError",
    "Array",
    "Chance",
    "GameDescription",
    "Grid",
    "IllegalMoveError",
    "OptionError",
    "PositionError",
    "Record",
    "UnreadableMoveError",
    "below",
    "clone",
    "field",
    "hash_keys",
    "highest_bit",
    "kernel",
    "lowest_bit",
    "mix",
    "option",
    "popcount",
    "scratch",
    "shift_right",
    "signed",
    "table",
    "win_for",
]
