"""The plain Python half of the rules contract: how a game is written down and drawn.

A game's module overrides a member of `Notation` by defining a function of the same name, without
`self`. All are optional. `pos` is a copy of a position, and a move is the kernels' integer.
"""

from collections.abc import Callable, Hashable, Sequence
from types import ModuleType
from typing import Any

from plyforge.core.board_view import Grid
from plyforge.core.game import Game, State
from plyforge.core.limits import USUAL_MOVES_LEFT
from plyforge.errors import IllegalMoveError, InputError

_MOVES_SHOWN = 12


def legal_in_words(moves: Sequence[str]) -> str:
    more = " ..." if len(moves) > _MOVES_SHOWN else ""
    return f"the legal moves are {' '.join(moves[:_MOVES_SHOWN])}{more}"


class Notation:
    path_text: Callable[[Sequence[State]], str | None] | None = None
    """Text that describes the last of some states by how it was reached, as SGF does.

    It is preferred to `position_text`, unless it gives None.
    """
    read_state: Callable[[Game, str], State] | None = None
    """Replaces `read_position`, for text that says more than a position and moves."""

    def __init__(self, rules: ModuleType) -> None:
        overridable = (name for name in vars(Notation) if not name.startswith("_"))
        vars(self).update({name: vars(rules)[name] for name in overridable if name in vars(rules)})
        self.has_drawing = "draw" in vars(rules)

    def move_text(self, move: int) -> str:
        """A move's printed form: one word that no other move legal beside it shares."""
        return str(move)

    def read_move(self, pos: Any, text: str, legal: Sequence[int]) -> int:
        """The move meant by text that is no legal move's printed form, or raise a MoveError.

        The error's message gives just the cause: the move and the position are put before it.
        """
        printed = [str(self.move_text(move)) for move in legal]
        for move, candidate in zip(legal, printed, strict=True):
            if candidate.lower() == text.lower():
                return move
        raise IllegalMoveError(legal_in_words(printed))

    def move_label(self, pos: Any, move: int, legal: Sequence[int]) -> str:
        """A move as people write it. `read_move` must read it."""
        return str(self.move_text(move))

    def position_text(self, pos: Any) -> str | None:
        """Text that describes the position itself, as FEN does."""
        return None

    def read_position(self, pos: Any, text: str) -> Sequence[str] | None:
        """Change `pos` from the start to what `text` describes, or raise PositionError.

        Kernels trust positions, so refuse any that the rules cannot play from. Any moves
        returned are played next.
        """
        return text.split()

    def draw(self, pos: Any) -> str:
        """The board as lines of text."""
        return repr(pos)

    def board_grid(self, pos: Any) -> Grid | None:
        """The board for the web app and diagrams, if it is not to be worked out from `draw`."""
        return None

    def reason(self, pos: Any, ending: str) -> str:
        """The game's word for one of `state_kernels.ENDINGS`, as "checkmate" for "no-moves"."""
        return ending

    def margin(self, pos: Any) -> float | None:
        """By how many points a finished game was won."""
        return None

    def cannot_possibly_win(self, pos: Any, side: int) -> bool:
        """Whether no moves at all would let a side win. The other then cannot lose on time."""
        return False

    def moves_left(self, pos: Any) -> int:
        """About how many more moves the side to move should save time on its clock for."""
        return USUAL_MOVES_LEFT

    def counters(self, pos: Any) -> Hashable:
        """Whatever the rules can see in a position that its key leaves out."""
        return None

    def agree(self, pos: Any, dead: Sequence[str]) -> None:
        """Mark in `pos` the stones that the players agree are dead."""
        raise InputError("this game has no dead stones to agree on")
