"""The shogi board and hands as people see them."""

from functools import cache, partial
from typing import Any

from plyforge.core.board_view import BoardGeometry, BoardView, Gesture, Piece, hand_cell
from plyforge.core.plain_board import plain_board
from plyforge.games.shogi.board import Position
from plyforge.games.shogi.pieces import KING, WHITE_PIECE
from plyforge.games.shogi.sfen import FILES, HAND_ORDER, RANKS, ShogiMove
from plyforge.games.shogi.text import SIDES, name_of, setup_of
from plyforge.rules import field, kernel

_BOARD = BoardGeometry.of("shogi", FILES[::-1], RANKS)


def board_view(pos: Position) -> BoardView:
    setup = setup_of(pos)
    pieces = {square: piece_of(letter) for square, letter in setup.board.items()}
    hands = {
        hand_cell(letter.islower(), letter.upper()): (piece_of(letter), setup.hands.get(letter, 0))
        for letter in HAND_ORDER
    }
    kings = {letter: square for square, letter in setup.board.items()}
    check = kings.get("Kk"[pos.turn]) if any(pos.checkers) and not pos.declared else None
    return BoardView(_BOARD, pieces, partial(_gesture, setup.board, pos.turn), hands, check)


@cache
def piece_of(letter: str) -> Piece:
    """By custom Black has the jewelled king."""
    side, name = int(letter.islower()), name_of(letter)
    art = "jewel" if letter == "K" else name.replace(" ", "-")
    return Piece(f"shogi-{art}", f"{SIDES[side].lower()} {name}", side)


def _gesture(board: dict[str, str], side: int, text: str) -> Gesture:
    if text == "win":
        return Gesture((), "declare a win")
    origin, target, promotes, drop = ShogiMove.from_usi(text)
    if origin is None:
        assert drop is not None
        return Gesture((hand_cell(side, drop), target), f"{name_of(drop)} dropped on {target}")
    verb = f"takes {name_of(board[target])}" if target in board else "to"
    words = f"{name_of(board[origin])} {origin} {verb} {target}{', promotes' * promotes}"
    return Gesture((origin, target), words, piece_of("+" * promotes + board[origin]))


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    for square in range(81):
        piece = pos.board[square]
        number = piece if piece < WHITE_PIECE else WHITE_PIECE - piece
        plain.board[square % 9][8 - square // 9] = number
    for side in range(2):
        for kind in range(KING):
            plain.hands[side][kind] = pos.hands[side][kind]
    plain.me = 1 - 2 * pos.turn


PLAIN_BOARD = plain_board(9, 9, _fill_plain, hands=field(int, 2, KING))
