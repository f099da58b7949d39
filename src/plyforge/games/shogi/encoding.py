"""Shogi's input planes and policy encoding, with the mover always playing up the board.

A move is in the cell that it ends on. Only one piece can arrive from each direction, so 27 planes
tell all moves apart. The declaration follows them.

    planes  0-9    the direction: 8 straight or diagonal, and a knight's 2
           10-19   the same, with promotion
           20-26   the kind dropped
"""

from typing import Any

import numpy as np

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.shogi import pieces
from plyforge.games.shogi.bitboards import DIRECTIONS, size
from plyforge.games.shogi.board import Position, attackers, in_check, occupied
from plyforge.games.shogi.pieces import DECLARE, DRAGON, GOLD, PAWN, PROMOTION
from plyforge.rules import Array, kernel, table

MINE, THEIRS = 0, DRAGON  # a plane for each kind
MY_ATTACKS, THEIR_ATTACKS, PLANES = range(2 * DRAGON, 2 * DRAGON + 3)
MY_HAND, THEIR_HAND, IN_CHECK = 0, GOLD, 2 * GOLD  # an extra for each kind
EXTRAS = IN_CHECK + 1

_STEPS = (*DIRECTIONS, (-1, -2), (1, -2))
_PROMOTIONS, _DROPS = len(_STEPS), 2 * len(_STEPS)
MOVE_PLANES = _DROPS + GOLD


def _plane_of(columns: int, rows: int) -> int:
    step = (columns, rows) if (columns, rows) in _STEPS else (np.sign(columns), np.sign(rows))
    return _STEPS.index(step) if step in _STEPS else 0


# [columns + 8][rows + 8]
_PLANE_OF_STEP = table([[_plane_of(c, r) for r in range(-8, 9)] for c in range(-8, 9)], np.int8)


@kernel
def _place_of(pos: Position, square: int) -> tuple[int, int]:
    """A square's row and column."""
    file, rank = divmod(80 - square if pos.turn else square, 9)
    return rank, 8 - file


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    me, you, occupancy = pos.turn, 1 - pos.turn, occupied(pos)
    for square in range(81):
        row, column = _place_of(pos, square)
        if pos.board[square]:
            first = MINE if pieces.side_of(pos.board[square]) == me else THEIRS
            planes[first + pieces.kind_of(pos.board[square]) - PAWN][row][column] = 1
        planes[MY_ATTACKS][row][column] = size(attackers(pos, me, square, occupancy)) / 2
        planes[THEIR_ATTACKS][row][column] = size(attackers(pos, you, square, occupancy)) / 2
    for kind in range(PAWN, GOLD + 1):
        typical = 6 if kind == PAWN else 2
        extras[MY_HAND + kind - PAWN] = pos.hands[me][kind] / typical
        extras[THEIR_HAND + kind - PAWN] = pos.hands[you][kind] / typical
    extras[IN_CHECK] = in_check(pos)


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    if move & DECLARE:
        return MOVE_PLANES * 81
    row, column = _place_of(pos, pieces.target_of(move))
    if pieces.dropped_kind(move):
        plane = _DROPS + pieces.dropped_kind(move) - PAWN
    else:
        from_row, from_column = _place_of(pos, pieces.origin_of(move))
        plane = _PLANE_OF_STEP[column - from_column + 8][row - from_row + 8]
        plane += _PROMOTIONS if move & PROMOTION else 0
    return plane * 81 + row * 9 + column


def encodings() -> list[Encoding]:
    return [
        Encoding(
            "pieces",
            encoder_of(_encode, _move_index),
            PLANES,
            height=9,
            width=9,
            move_planes=MOVE_PLANES,
            other_moves=1,
            extras=EXTRAS,
            free_options=("handicap",),
        )
    ]
