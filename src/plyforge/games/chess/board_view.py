"""The chess board as people see it."""

from functools import cache, partial
from typing import Any

from plyforge.core.board_view import CHESSMEN, BoardGeometry, BoardView, Gesture, Piece
from plyforge.core.plain_board import plain_board
from plyforge.games.chess.board import ROOK, Position
from plyforge.games.chess.fen import PIECE_LETTERS, SIDES, SQUARE_NAMES
from plyforge.games.chess.san import NULL_MOVES
from plyforge.rules import kernel

_BOARD = BoardGeometry.of("chess", "abcdefgh", "87654321")


def board_view(pos: Position) -> BoardView:
    black = int(pos.sides[1])
    pieces = {
        SQUARE_NAMES[square]: _piece(int(kind), black >> square & 1)
        for square, kind in enumerate(pos.board)
        if kind
    }
    king = _piece(PIECE_LETTERS.index("K"), pos.side)
    check = next(cell for cell in pieces if pieces[cell] == king) if pos.checkers else None
    return BoardView(_BOARD, pieces, partial(_gesture, pieces, pos.side), check=check)


@cache
def _piece(kind: int, side: int) -> Piece:
    return Piece.named(f"{SIDES[side].lower()} {CHESSMEN[kind - 1]}", side)


def _kind(piece: Piece) -> str:
    return piece.words.split()[1]


def _gesture(pieces: dict[str, Piece], side: int, move: str) -> Gesture:
    if move == NULL_MOVES[0]:
        return Gesture((), "passes")
    origin, target, promotion = move[:2], move[2:4], move[4:]
    kind = _kind(pieces[origin])
    files = ord(target[0]) - ord(origin[0])
    if kind == "king" and (abs(files) == 2 or pieces.get(target) == _piece(ROOK, side)):
        rook = None if target in pieces else ("h" if files > 0 else "a") + origin[1]
        wing = "kingside" if files > 0 else "queenside"
        return Gesture((origin, target), f"castles {wing}", also=rook)
    takes: tuple[Piece, ...] = ()
    if target in pieces:
        takes = (pieces[target],)
        words = f"{kind} {origin} takes {_kind(pieces[target])} {target}"
    elif kind == "pawn" and origin[0] != target[0]:
        takes = (pieces[target[0] + origin[1]],)
        words = f"pawn {origin} takes en passant on {target}"
    else:
        words = f"{kind} {origin} to {target}"
    if not promotion:
        return Gesture((origin, target), words, takes=takes)
    choice = _piece(PIECE_LETTERS.index(promotion.upper()), side)
    return Gesture((origin, target), f"{words}, promotes to {_kind(choice)}", choice, takes=takes)


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    for square in range(64):
        sign = 1 - 2 * (pos.sides[1] >> square & 1)
        plain.board[7 - (square >> 3)][square & 7] = sign * pos.board[square]
    plain.me = 1 - 2 * pos.side


PLAIN_BOARD = plain_board(8, 8, _fill_plain)
