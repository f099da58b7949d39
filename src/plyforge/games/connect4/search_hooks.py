"""Connect Four's search hooks. A win or a forced block is treated as chess treats a capture."""

from plyforge.rules import Array, kernel, lowest_bit, popcount

from .board import COLUMN, STRIDE, WIDTH, Position, playable, threats


@kernel
def threatened(pos: Position) -> bool:
    return (threats(pos.mine ^ pos.filled, pos.filled) & playable(pos.filled)) != 0


@kernel
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """A move that wins at once."""
    wins = threats(pos.mine, pos.filled) & playable(pos.filled)
    out[0] = lowest_bit(wins) // STRIDE
    return 1 if wins else 0


@kernel
def _cell(pos: Position, move: int) -> int:
    return playable(pos.filled) & COLUMN << move * STRIDE


@kernel
def noise(pos: Position, move: int) -> int:
    """Winning comes first, and blocking next."""
    cell = _cell(pos, move)
    if cell & threats(pos.mine, pos.filled):
        return 2
    return 1 if cell & threats(pos.mine ^ pos.filled, pos.filled) else 0


@kernel
def move_bias(pos: Position, move: int) -> int:
    """Prefer making threats, then the centre, and never play under an opponent's threat."""
    cell = _cell(pos, move)
    if cell << 1 & threats(pos.mine ^ pos.filled, pos.filled):
        return -100_000
    made = popcount(threats(pos.mine | cell, pos.filled | cell))
    return 16_000 * made - 2_000 * abs(2 * move - (WIDTH - 1))


@kernel
def move_slot(pos: Position, move: int) -> int:
    return lowest_bit(_cell(pos, move))
