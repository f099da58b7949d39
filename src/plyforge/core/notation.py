"""The plain Python half of the rules contract: how a game is written down and drawn.

A game module overrides a method of `Notation` by defining a function of the same name, without
`self`. All are optional. `pos` is a copy of a position, and a move is the kernels' integer.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from random import Random
from types import ModuleType
from typing import TYPE_CHECKING, Any

from plyforge.core.analysis import Line
from plyforge.core.board_view import BoardView, Grid
from plyforge.core.limits import USUAL_MOVES_LEFT
from plyforge.errors import IllegalMoveError, InputError

if TYPE_CHECKING:
    from plyforge.core.compiled import CompiledGame, CompiledState

_OVERRIDABLE = (
    *("move_text", "read_move", "move_label"),
    *("position_text", "path_text", "read_position", "read_state"),
    *("draw", "reason", "margin", "moves_left", "counters", "agree", "settle", "resume"),
    *("board_grid", "board_view", "read_move_in", "move_label_in", "split_moves"),
    *(
        "read_line",
        "random_start",
        "cannot_possibly_win",
        "play_null_move",
        "recount",
        "conditions",
    ),
)
_MOVES_SHOWN = 12


def legal_in_words(moves: Sequence[str]) -> str:
    more = " ..." if len(moves) > _MOVES_SHOWN else ""
    return f"the legal moves are {' '.join(moves[:_MOVES_SHOWN])}{more}"


class Notation:
    def __init__(self, rules: ModuleType) -> None:
        vars(self).update({k: getattr(rules, k) for k in _OVERRIDABLE if hasattr(rules, k)})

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

    def read_move_in(self, state: CompiledState, text: str) -> int:
        """For a notation that refers to the move before; it replaces `read_move`."""
        return self.read_move(state.record, text, state.legal_codes())

    def move_label_in(self, state: CompiledState, move: int) -> str:
        """For such a notation, this replaces `move_label`."""
        return self.move_label(state.record, move, state.legal_codes())

    def split_moves(self, text: str) -> list[str]:
        """The moves in a line of them."""
        return text.split()

    def read_line(self, state: CompiledState, moves: list[str]) -> list[str]:
        """Typed moves, respelt so that each can be read alone. A line shows its language."""
        return moves

    def play_null_move(self, pos: Any) -> None:
        """Pass the turn, in a game that has NULL_MOVES. The mover is not `threatened`."""

    def random_start(self, chance: Random) -> str | None:
        """The text of a position to begin from, if the rules have one drawn by lot."""
        return None

    def position_text(self, pos: Any) -> str | None:
        """Text that describes the position itself, as FEN does."""
        return None

    def path_text(self, states: Sequence[CompiledState]) -> str | None:
        """Text that describes the last of `states` by how it was reached, as SGF does.

        It is preferred to `position_text`, unless it is None.
        """
        return None

    def read_position(self, pos: Any, text: str) -> Sequence[str] | None:
        """Change `pos` from the start to what `text` describes, or raise PositionError.

        Kernels trust positions, so refuse any that the rules cannot play from. Any moves
        returned are played next.
        """
        return text.split()

    def read_state(self, game: CompiledGame, text: str) -> CompiledState:
        """For text that says more than a position and moves; it replaces `read_position`."""
        pos = game.start().record
        moves = self.read_position(pos, text)
        return game.state_at(pos).play_all(moves or ())

    def draw(self, pos: Any) -> str:
        """The board as lines of text."""
        return repr(pos)

    def board_grid(self, pos: Any) -> Grid | None:
        """The board for the web app and diagrams, if it is not to be worked out from `draw`."""
        return None

    def board_view(self, pos: Any) -> BoardView | Grid | None:
        """A built-in game's fuller answer to `board_grid`."""
        return self.board_grid(pos)

    def reason(self, pos: Any, ending: str) -> str:
        """The game's own word for one of `referee.ENDINGS`, such as "checkmate" for "no-moves"."""
        return ending

    def margin(self, pos: Any) -> float | None:
        """By how many points a finished game was won."""
        return None

    def cannot_possibly_win(self, pos: Any, side: int) -> bool:
        """Whether no moves at all would let a side win. Then the other's fallen flag is a draw."""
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

    def settle(self, state: CompiledState) -> CompiledState:
        """A finished game with the dead stones that a referee would propose agreed."""
        return state

    def resume(self, state: CompiledState) -> CompiledState:
        """A state in which play may go on, if the game has ended in a count."""
        return state

    def recount(self, state: CompiledState, line: Line) -> Line:
        """A proven line, as a forecast if the players' own count could overrule its ending."""
        return line

    def conditions(self, pos: Any) -> list[str]:
        """What a score depends on besides the board, such as a rule set and a komi."""
        return []

    def text_of(self, state: CompiledState) -> str:
        """The game's own text for a state, or failing that the moves from the start."""
        text = self.path_text(state.history()) if "path_text" in vars(self) else None
        if text is None:
            text = self.position_text(state.record)
        return " ".join(state.moves) if text is None else text
