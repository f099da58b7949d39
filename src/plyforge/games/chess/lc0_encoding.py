"""The input planes and the policy of Leela Chess Zero (Lc0), in its "classical" input format.

Its first row is the mover's home rank, so its boards are upside down beside our other encodings.

    planes   0-103   the last 8 positions, latest first, in 13 planes each: the mover's 6 kinds of
                     piece, the opponent's, and whether that position is a repetition
           104-107   the castling rights: the mover's long and short, and then the opponent's
               108   whether Black is to move
               109   the halfmove clock, here as a share of the fifty moves
               110   zeros
               111   ones, which show the network where the board ends

The policy is AlphaZero's, as in `encoding`, with two differences. Castling is the king's move to
its rook's square. And the plain move to the last rank promotes to a knight, so the last nine planes
are for a rook, a bishop and a queen.
"""

from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.chess import board
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.games.chess.board import (
    BISHOP,
    FIFTY_MOVES,
    KING,
    KNIGHT,
    LONG,
    PAWN,
    QUEEN,
    ROOK,
    SHORT,
    Position,
)
from plyforge.games.chess.encoding import MOVE_PLANES, PLANE_OF_STEP, STEPS
from plyforge.rules import Array, kernel, lowest_bit, table

NAME = "lc0"
PROMOTION_PLANES = (ROOK, BISHOP, QUEEN)

_POSITIONS = 8
_MINE, _THEIRS, _REPEATED, _PLANES_PER_POSITION = 0, 6, 12, 13
_CASTLING, _BLACK_TO_MOVE, CLOCK, _ONES, PLANES = 104, 108, 109, 111, 112

_FIRST_PROMOTION = len(STEPS)
_PROMOTION_OFFSET = table(
    [PROMOTION_PLANES.index(kind) if kind in PROMOTION_PLANES else 0 for kind in range(KING)]
)
_HOME_RANK = [ROOK, KNIGHT, BISHOP, QUEEN, KING, BISHOP, KNIGHT, ROOK]
_FIRST_BOARD = table([*_HOME_RANK, *[PAWN] * 8, *[0] * 32, *[PAWN] * 8, *_HOME_RANK], np.int8)


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    last = len(line) - 1
    pos = line[last]
    for age in range(_POSITIONS):
        first = age * _PLANES_PER_POSITION
        if age <= last:
            _draw_pieces(line[last - age], pos.side, planes, first)
            _fill(planes[first + _REPEATED], _is_repetition(line, last - age))
        elif not _is_start(line[0]):
            # History fill: a position that was set up stands in for the unknown ones before it.
            _draw_pieces(line[0], pos.side, planes, first)
            _take_back_double_step(line[0], pos.side, planes, first)
    for number in range(2):
        rights = pos.castling >> 2 * (pos.side ^ number)
        _fill(planes[_CASTLING + 2 * number], rights & LONG != 0)
        _fill(planes[_CASTLING + 2 * number + 1], rights & SHORT != 0)
    _fill(planes[_BLACK_TO_MOVE], pos.side == BLACK)
    _fill(planes[CLOCK], pos.clock / FIFTY_MOVES)
    _fill(planes[_ONES], 1.0)


@kernel
def _cell_of(square: int, mover: int) -> int:
    return square if mover == WHITE else square ^ 56


@kernel
def _fill(plane: Array[Array[float]], value: float) -> None:
    for cell in range(64):
        plane[cell // 8][cell % 8] = value


@kernel
def _draw_pieces(pos: Position, mover: int, planes: Planes, first: int) -> None:
    squares = board.occupied(pos)
    while squares:
        square = lowest_bit(squares)
        squares &= squares - 1
        owner = _MINE if pos.sides[mover] >> square & 1 else _THEIRS
        row, column = divmod(_cell_of(square, mover), 8)
        planes[first + owner + pos.board[square] - PAWN][row][column] = 1


@kernel
def _take_back_double_step(pos: Position, mover: int, planes: Planes, first: int) -> None:
    """No plane shows en passant, so a network knows of it only by seeing the pawn move."""
    if pos.en_passant:
        pawns = planes[first + (_THEIRS if pos.side == mover else _MINE)]
        row, column = divmod(_cell_of(pos.en_passant, mover), 8)
        forward = 1 if pos.side != mover else -1
        pawns[row + forward][column], pawns[row - forward][column] = 0, 1


@kernel
def _is_repetition(line: Array[Position], index: int) -> bool:
    pos = line[index]
    for distance in range(4, min(pos.clock, index) + 1, 2):
        if line[index - distance].key == pos.key:
            return True
    return False


@kernel
def _is_start(pos: Position) -> bool:
    for square in range(64):
        if pos.board[square] != _FIRST_BOARD[square]:
            return False
    return pos.side == WHITE and pos.sides[WHITE] == 0xFFFF and pos.castling == 0b1111


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    origin, target = board.origin_of(move), board.target_of(move)
    if board.is_castling(move):
        target = board.castling_rook(pos, SHORT if target > origin else LONG)
    origin, target = _cell_of(origin, pos.side), _cell_of(target, pos.side)
    files, ranks = target % 8 - origin % 8, target // 8 - origin // 8
    plane: int = PLANE_OF_STEP[files + 7][ranks + 7]
    if board.promotion_of(move) > KNIGHT:
        plane = _FIRST_PROMOTION + 3 * (files + 1) + _PROMOTION_OFFSET[board.promotion_of(move)]
    return plane * 64 + origin


def listed_moves() -> list[int]:
    """Where each of the 1,858 outputs of Lc0's fully connected policy head is in this policy.

    First come the steps that stay on the board, in order of their origins and then their targets.
    Then come the promotions, in the same order, each to a queen, a rook and a bishop.
    """
    steps = sorted(
        (origin, origin + files + 8 * ranks, plane)
        for plane, (files, ranks) in enumerate(STEPS)
        for origin in range(64)
        if 0 <= origin % 8 + files < 8 and 0 <= origin // 8 + ranks < 8
    )
    promotions = [
        (_FIRST_PROMOTION + 3 * (files + 1) + PROMOTION_PLANES.index(piece)) * 64 + origin
        for origin in range(48, 56)
        for files in (-1, 0, 1)
        if 0 <= origin % 8 + files < 8
        for piece in (QUEEN, ROOK, BISHOP)
    ]
    return [plane * 64 + origin for origin, _, plane in steps] + promotions


def encoding() -> Encoding:
    return Encoding(
        NAME,
        encoder_of(_encode, _move_index),
        PLANES,
        height=8,
        width=8,
        move_planes=MOVE_PLANES,
        history=_POSITIONS + FIFTY_MOVES,  # enough to tell whether the eighth is a repetition
        free_options=("chess960", "start"),
    )
