"""Setting up a shogi position by hand. One king is enough, as in a mating problem."""

from plyforge.core.board_editor import BoardEditor, Placement
from plyforge.core.board_view import hand_cell
from plyforge.games.shogi.board import Position
from plyforge.games.shogi.board_view import piece_of
from plyforge.games.shogi.sfen import HAND_ORDER, ShogiSetup
from plyforge.games.shogi.text import read_position

_KINDS = ("K", "R", "B", "G", "S", "N", "L", "P", "+R", "+B", "+S", "+N", "+L", "+P")
_PIECES = {letter: piece_of(letter) for letter in (*_KINDS, *map(str.lower, _KINDS))}
_LETTERS = {piece.words: letter for letter, piece in _PIECES.items()}


def _write(pos: Position, placement: Placement) -> None:
    board = {square: _LETTERS[piece] for square, piece in placement.pieces.items()}
    hands = {
        letter: placement.hands.get(hand_cell(letter.islower(), letter.upper()), 0)
        for letter in HAND_ORDER
    }
    read_position(pos, ShogiSetup(board, hands, "w" if placement.side else "b").sfen)


BOARD_EDITOR = BoardEditor(list(_PIECES.values()), _write)
