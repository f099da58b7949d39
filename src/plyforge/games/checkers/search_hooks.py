"""Checkers' advice to alpha-beta: what quiescence plays out, and which moves to try first.

A forced capture is the game's check. There is no null move, since zugzwang is everywhere.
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
    step_arrows,
)
from plyforge.rules import Array, clone, kernel, popcount, scratch

threatened = must_capture

QUIET_MARGIN = 30
_MAN, _CROWN = 100, 35


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """The steps that crown a man."""
    crowning = empty_squares(pos) & (TOP_ROW | BOTTOM_ROW)
    steps = step_arrows(pos.mine & ~pos.kings, crowning, pos.turn)
    return list_short_moves(steps, 0, pos.turn, out, 0) if steps else 0


@kernel
def noise(pos: Position, move: int) -> int:
    """The material that a move wins at once."""
    captured = captured_by(move)
    crowns = (TOP_ROW | BOTTOM_ROW) >> target_of(move) & ~pos.kings >> origin_of(move) & 1
    return _MAN * popcount(captured) + _CROWN * (popcount(captured & pos.kings) + crowns)


@kernel
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Play out the captures that a move forces, each side taking the most that it can."""
    after, out = clone(pos), scratch(MAX_MOVES)
    balance, sign = noise(pos, move), -1
    play(after, move)
    while must_capture(after):
        most = 0
        for index in range(moves(after, out)):
            if noise(after, out[index]) > most:
                most, move = noise(after, out[index]), out[index]
        balance, sign = balance + sign * most, -sign
        play(after, move)
    return balance >= threshold


@kernel
def move_slot(pos: Position, move: int) -> int:
    return origin_of(move) * 64 + target_of(move)
