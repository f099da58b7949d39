"""Checkers' search hooks: the moves of quiescence, the score of a capture, and SEE.

A forced capture is treated as chess treats check. Zugzwang is too common for null-move pruning.
"""

from plyforge.games.checkers.board import (
    BOTTOM_ROW,
    TOP_ROW,
    Position,
    captured_by,
    empty_squares,
    origin_of,
    play,
    target_of,
)
from plyforge.games.checkers.movegen import (
    MAX_MOVES,
    list_short_moves,
    moves,
    must_capture,
    step_origins,
)
from plyforge.rules import Array, clone, kernel, popcount, scratch

threatened = must_capture

QUIET_MARGIN = 30
_MAN, _CROWN = 100, 35


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """The steps that crown a man."""
    crowning = empty_squares(pos) & (TOP_ROW | BOTTOM_ROW)
    steps = step_origins(pos.mine & ~pos.kings, crowning, pos.turn)
    return list_short_moves(steps, 0, pos.turn, out, 0) if steps else 0


@kernel
def noise(pos: Position, move: int) -> int:
    """The material that a move wins at once."""
    captured = captured_by(move)
    crowns = (TOP_ROW | BOTTOM_ROW) >> target_of(move) & ~pos.kings >> origin_of(move) & 1
    return _MAN * popcount(captured) + _CROWN * (popcount(captured & pos.kings) + crowns)


@kernel
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange evaluation (SEE): play out the forced captures, the largest each time."""
    after, out = clone(pos), scratch(MAX_MOVES)
    balance, sign = noise(pos, move), -1
    play(after, move)
    while must_capture(after):
        best_gain = 0
        for index in range(moves(after, out)):
            if noise(after, out[index]) > best_gain:
                best_gain, move = noise(after, out[index]), out[index]
        balance, sign = balance + sign * best_gain, -sign
        play(after, move)
    return balance >= threshold


@kernel
def move_slot(pos: Position, move: int) -> int:
    return origin_of(move) * 64 + target_of(move)
