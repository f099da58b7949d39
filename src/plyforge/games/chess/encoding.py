"""Chess's input planes and policy encoding, with the mover always playing up the board.

The policy is AlphaZero's 8x8x73 (Silver et al., 2018). A move is in the cell that it starts from:

    planes  0-55   8 directions x 7 distances, promotion to a queen included
           56-63   a knight's jumps
           64-72   3 files to go to x promotion to a knight, bishop or rook

Castling counts as two steps towards the rook, also in Chess960, wherever the king ends.
"""

from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.chess import board
from plyforge.games.chess.bitboards import WHITE
from plyforge.games.chess.board import FIFTY_MOVES, KING, KNIGHT, PAWN, ROOK, Position
from plyforge.rules import Array, kernel, popcount, table

# The mover's six kinds of piece come first, and then the opponent's.
MINE, THEIRS = 0, 6
EN_PASSANT, MY_ATTACKS, THEIR_ATTACKS, PLANES = range(12, 16)
# The castling rights are the mover's short and long, and then the opponent's.
CASTLING, CLOCK, IN_CHECK, MATERIAL = 0, 4, 5, 6
EXTRAS = MATERIAL + KING - PAWN

_RAYS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
STEPS = [(files * n, ranks * n) for files, ranks in _RAYS for n in range(1, 8)] + list(_JUMPS)
_UNDERPROMOTIONS = len(STEPS)
MOVE_PLANES = _UNDERPROMOTIONS + 9

# [files + 7][ranks + 7]
PLANE_OF_STEP = table(
    [[STEPS.index((f, r)) if (f, r) in STEPS else 0 for r in range(-7, 8)] for f in range(-7, 8)],
    np.int8,
)


@kernel
def _cell_of(pos: Position, square: int) -> int:
    return square ^ 56 if pos.side == WHITE else square


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    me, you, occupied = pos.side, 1 - pos.side, board.occupied(pos)
    for square in range(64):
        row, column = divmod(_cell_of(pos, square), 8)
        if pos.board[square]:
            first = MINE if pos.sides[me] >> square & 1 else THEIRS
            planes[first + pos.board[square] - PAWN][row][column] = 1
        planes[EN_PASSANT][row][column] = pos.en_passant != 0 and square == pos.en_passant
        planes[MY_ATTACKS][row][column] = board.attackers(pos, square, me, occupied) != 0
        planes[THEIR_ATTACKS][row][column] = board.attackers(pos, square, you, occupied) != 0
    for right in range(4):
        extras[CASTLING + right] = pos.castling >> (right ^ 2 * me) & 1
    extras[CLOCK] = min(pos.clock / FIFTY_MOVES, 1.0)
    extras[IN_CHECK] = pos.checkers != 0
    for kind in range(PAWN, KING):
        both = pos.pieces[kind]
        lead = popcount(both & pos.sides[me]) - popcount(both & pos.sides[you])
        extras[MATERIAL + kind - PAWN] = lead / 2


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    origin, target = _cell_of(pos, board.origin_of(move)), _cell_of(pos, board.target_of(move))
    files, ranks = target % 8 - origin % 8, origin // 8 - target // 8
    if board.wing_of(move):
        files = 2 if files > 0 else -2
    plane: int = PLANE_OF_STEP[files + 7][ranks + 7]
    if KNIGHT <= board.promotion_of(move) <= ROOK:
        plane = _UNDERPROMOTIONS + 3 * (files + 1) + board.promotion_of(move) - KNIGHT
    return plane * 64 + origin


def encoding() -> Encoding:
    return Encoding(
        "pieces",
        encoder_of(_encode, _move_index),
        PLANES,
        height=8,
        width=8,
        move_planes=MOVE_PLANES,
        extras=EXTRAS,
        free_options=("chess960", "start"),
    )
