"""Moves in the Western notation of books: `P-7f`, `Bx2b+`, `S*5e`.

The origin is given if a like piece could go there too, as in `G6i-5h`, and `=` declines a
promotion. A rank may also be read as a digit, and the sign left out: `P-76`, `P76`, `S'55`.
"""

import re

from plyforge.core.game import State
from plyforge.errors import AmbiguousMoveError, IllegalMoveError
from plyforge.games.shogi.japanese import board_of, owned, reaching, square_at
from plyforge.games.shogi.sfen import ShogiMove
from plyforge.games.shogi.text import name_of

MOVE = re.compile(
    r"(?P<piece>\+[plnsbr]|[plnsgbrk])(?:\(?(?P<origin>[1-9][a-i1-9])\)?)?"
    r"(?:(?P<drop>[*'’])|[-–x×:])?(?P<target>[1-9][a-i1-9])"
    r"(?(drop)|(?:(?P<promotes>\+)|=)?)"
)
"""For text in lower case."""


def read(state: State, parts: re.Match[str]) -> str:
    """A move's USI, which may yet be illegal. Raises MoveError with just the cause."""
    setup, piece, target = board_of(state), parts["piece"].upper(), _square(parts["target"])
    if parts["drop"]:
        return ShogiMove(None, target, drop=piece).usi
    if parts["origin"]:
        origins = [_square(parts["origin"])]
        if setup.board.get(origins[0]) != owned(piece, setup.turn):
            raise IllegalMoveError(f"the mover has no {name_of(piece)} on {origins[0]}")
    elif not (origins := reaching(setup, piece, target)):
        hint = f"; a drop is written {piece}*{target}" * (owned(piece, setup.turn) in setup.hands)
        raise IllegalMoveError(f"no {name_of(piece)} can move to {target}{hint}")
    matches = [ShogiMove(origin, target, bool(parts["promotes"])).usi for origin in origins]
    legal = [move for move in matches if move in state.legal_moves()]
    if len(legal) > 1:
        choices = " or ".join(label(state, move) for move in legal)
        raise AmbiguousMoveError(f"it is ambiguous, and could be {choices}")
    return (legal or matches)[0]


def _square(text: str) -> str:
    return square_at(*text) if text.isdigit() else text


def label(state: State, usi: str) -> str:
    """A legal move, other than the declaration."""
    move, legal = ShogiMove.from_usi(usi), state.legal_moves()
    if move.origin is None:
        return usi
    board = board_of(state).board
    piece = board[move.origin]
    origins = {m[:2] for m in legal if m[2:4] == move.target and board.get(m[:2]) == piece}
    origin = move.origin if len(origins) > 1 else ""
    verb = "x" if move.target in board else "-"
    promotion = "+" if move.promotes else "=" if f"{usi}+" in legal else ""
    return f"{piece.upper()}{origin}{verb}{move.target}{promotion}"
