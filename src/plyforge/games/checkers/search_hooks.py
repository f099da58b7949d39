"""Checkers' search hooks: the moves of quiescence, the score of a capture, and SEE.

A forced capture is treated as chess treats check. Zugzwang is too common for null-move pruning.
"""

from plyforge.games.checkers import board, movegen
from plyforge.games.checkers.board import BOTTOM_ROW, TOP_ROW, Position
from plyforge.games.checkers.movegen import MAX_MOVES
from plyforge.rules import Array, clone, kernel, popcount, scratch

threatened = movegen.must_capture

QUIET_MARGIN = 30
_MAN, _CROWN = 100, 35


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """The steps that crown a man."""
    crowning = board.empty_squares(pos) & (TOP_ROW | BOTTOM_ROW)
    steps = movegen.step_origins(pos.mine & ~pos.kings, crowning, pos.turn)
    return movegen.list_short_moves(steps, 0, pos.turn, out, 0) if steps else 0


@kernel
def noise(pos: Position, move: int) -> int:
    """The material that a move wins at once."""
    captured = board.captured_by(move)
    is_man = ~pos.kings >> board.origin_of(move) & 1
    crowns = (TOP_ROW | BOTTOM_ROW) >> board.target_of(move) & is_man
    return _MAN * popcount(captured) + _CROWN * (popcount(captured & pos.kings) + crowns)


@kernel
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange evaluation (SEE): play out the forced captures, the largest each time."""
    after, out = clone(pos), scratch(MAX_MOVES)
    balance, sign = noise(pos, move), -1
    board.play(after, move)
    while movegen.must_capture(after):
        best_gain = 0
        for index in range(movegen.moves(after, out)):
            if noise(after, out[index]) > best_gain:
                best_gain, move = noise(after, out[index]), out[index]
        balance, sign = balance + sign * best_gain, -sign
        board.play(after, move)
    return balance >= threshold


@kernel
def move_slot(pos: Position, move: int) -> int:
    return board.origin_of(move) * 64 + board.target_of(move)
