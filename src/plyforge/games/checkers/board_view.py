"""The checkers board as people see it: square 1 is at the top, on Black's side."""

import re
from functools import partial
from itertools import pairwise
from typing import Any

from plyforge.core.board_view import BoardGeometry, BoardView, Gesture, Piece
from plyforge.core.plain_board import plain_board
from plyforge.games.checkers.board import Position, pieces_by_colour, squares
from plyforge.games.checkers.text import SIDES
from plyforge.rules import kernel

_PLACES = {str(n + 1): (n % 4 * 2 + 1 - n // 4 % 2, n // 4) for n in range(32)}
_SQUARES = {place: name for name, place in _PLACES.items()}
_BOARD = BoardGeometry("draughts", [""] * 8, [""] * 8, _PLACES, home=1)


def board_view(pos: Position) -> BoardView:
    pieces = {
        name: piece_of(side, bool(pos.kings & squares(int(name))))
        for side, bitboard in enumerate(pieces_by_colour.function(pos))
        for name in _PLACES
        if bitboard & squares(int(name))
    }
    return BoardView(_BOARD, pieces, partial(_gesture, pieces))


def piece_of(side: int, is_king: bool) -> Piece:
    colour = SIDES[side].lower()
    art, kind = ("crown", "king") if is_king else ("man", "man")
    return Piece(f"{colour}-{art}", f"{colour} {kind}", side)


def _gesture(pieces: dict[str, Piece], move: str) -> Gesture:
    path = tuple(re.split("[-x]", move))
    if "x" not in move:
        return Gesture(path, " to ".join(path))
    hops = pairwise(_PLACES[square] for square in path)
    jumped = tuple(_SQUARES[(x + to_x) // 2, (y + to_y) // 2] for (x, y), (to_x, to_y) in hops)
    words = f"{path[0]} jumps to {', then '.join(path[1:])}, taking {' and '.join(jumped)}"
    return Gesture(path, words, jumped=jumped, takes=tuple(pieces[cell] for cell in jumped))


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    black, white = pieces_by_colour(pos)
    for number in range(32):
        bit, row, pair = number + number // 8, number // 4, number % 4 * 2
        piece = ((black >> bit & 1) - (white >> bit & 1)) * (1 + (pos.kings >> bit & 1))
        plain.board[row][pair + 1 - row % 2], plain.board[row][pair + row % 2] = piece, 0
    plain.me = 1 - 2 * pos.turn


PLAIN_BOARD = plain_board(8, 8, _fill_plain)
