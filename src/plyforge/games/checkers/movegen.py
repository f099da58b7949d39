"""Legal move generation in checkers. A hop is one capture of a jump.

Mispredicted branches are the main cost, so the usual cases have next to none: steps, and men's
jumps of one hop, are found for all pieces at once and read from a table. Longer jumps, and kings',
are followed piece by piece. A `way` is DOWN or UP the board, and a side's number is its men's way.
"""

from plyforge.games.checkers import board
from plyforge.games.checkers.board import BITS, DIRECTIONS, DOWN_LEFT, DOWN_RIGHT, Position
from plyforge.rules import Array, kernel, lowest_bit, popcount, table

MAX_MOVES = 128
DOWN, UP = 0, 1

_BATCH = 8
_DIRECTIONS = table(DIRECTIONS)


@kernel(inline=True)
def _pack_origins(first: int, second: int, way: int) -> int:
    """One word for the pieces that leave along the first diagonal and along the second.

    Each fits in 32 bits, since no piece leaves the last row downwards or the first row upwards.
    """
    return first >> 4 * way | second >> 4 * way << 32


def _short_move(is_hop: int, way: int, index: int) -> int:
    origin, direction = index % 32 + 4 * way, 2 * way + (index >= 32)
    step = DIRECTIONS[direction]
    target = origin + step * (1 + is_hop)
    if not 0 <= target < BITS:
        return 0
    return board.pack_move.function(origin, target, direction * is_hop, is_hop << origin + step)


# [is a hop][way][bit of `_pack_origins`]. 64 is what `lowest_bit` finds in an empty word.
_SHORT_MOVES = table(
    [
        [[_short_move(is_hop, way, index) for index in range(65)] for way in (DOWN, UP)]
        for is_hop in range(2)
    ]
)


@kernel(inline=True)
def moves(pos: Position, out: Array[int]) -> int:
    return _moves(pos, UP, out) if pos.turn else _moves(pos, DOWN, out)


@kernel(inline=True)
def _moves(pos: Position, way: int, out: Array[int]) -> int:
    empty, kings = board.empty_squares(pos), pos.mine & pos.kings
    first = _hop_origins(pos.theirs, empty, DOWN_LEFT, way)
    second = _hop_origins(pos.theirs, empty, DOWN_RIGHT, way)
    twice = first & _sources(first | second, 2 * DOWN_LEFT, way)
    twice |= second & _sources(first | second, 2 * DOWN_RIGHT, way)
    if pos.mine & twice or (kings and jumpers(kings, kings, pos.theirs, empty)):
        return _list_jumps(pos, out)
    hops = _pack_origins(pos.mine & first, pos.mine & second, way)
    ahead = hops | step_origins(pos.mine, empty, way) * (hops == 0)
    count = list_short_moves(ahead, int(hops != 0), way, out, 0)
    if kings and not hops:
        count = list_short_moves(step_origins(kings, empty, 1 - way), 0, 1 - way, out, count)
    return count


@kernel(inline=True)
def _sources(bitboard: int, step: int, way: int) -> int:
    """The bits from which a move of `step` bits leads into `bitboard`."""
    return bitboard >> step if way == DOWN else bitboard << step


@kernel(inline=True)
def _hop_origins(victims: int, empty: int, step: int, way: int) -> int:
    """The bits from which a piece could hop along one diagonal."""
    return _sources(_sources(empty, step, way) & victims, step, way)


@kernel(inline=True)
def step_origins(pieces: int, targets: int, way: int) -> int:
    """The steps one way from `pieces` to `targets`, for `list_short_moves`."""
    first, second = _sources(targets, DOWN_LEFT, way), _sources(targets, DOWN_RIGHT, way)
    return _pack_origins(pieces & first, pieces & second, way)


@kernel(inline=True)
def list_short_moves(origins: int, is_hop: int, way: int, out: Array[int], count: int) -> int:
    """Add steps or single hops to `out[:count]`, and return the new count.

    Writing a whole batch, some of it past the end, is quicker than a mispredicted loop exit.
    """
    end, codes = count + popcount(origins), _SHORT_MOVES[is_hop][way]
    while True:
        for slot in range(_BATCH):
            out[count + slot] = codes[lowest_bit(origins)]
            origins &= origins - 1
        if not origins:
            return end
        count += _BATCH


@kernel(inline=True)
def jumpers(down: int, up: int, victims: int, empty: int) -> int:
    """The pieces that can capture, of those that move down the board and those that move up."""
    found = 0
    for step in (DOWN_LEFT, DOWN_RIGHT):
        found |= down & _hop_origins(victims, empty, step, DOWN)
        found |= up & _hop_origins(victims, empty, step, UP)
    return found


@kernel(inline=True)
def _own_jumpers(pos: Position) -> int:
    kings = pos.mine & pos.kings
    down, up = (kings, pos.mine) if pos.turn else (pos.mine, kings)
    return jumpers(down, up, pos.theirs, board.empty_squares(pos))


@kernel
def must_capture(pos: Position) -> bool:
    return _own_jumpers(pos) != 0


@kernel(inline=True)
def _list_jumps(pos: Position, out: Array[int]) -> int:
    count, pieces = 0, _own_jumpers(pos)
    while pieces:
        count = _follow_jumps(pos, lowest_bit(pieces), out, count)
        pieces &= pieces - 1
    return count


@kernel(inline=True)
def _follow_jumps(pos: Position, origin: int, out: Array[int], count: int) -> int:
    """Add every complete jump by one piece, depth first.

    `untried` is a stack of four bits a hop: the DIRECTIONS still to try from each square reached.
    """
    allowed = 0b1111 if pos.kings >> origin & 1 else 0b11 << 2 * pos.turn
    empty = board.empty_squares(pos) | 1 << origin
    bit, route, captured = origin, 0, 0
    untried = _open_hops(bit, pos.theirs, empty) & allowed
    while True:
        while untried & 0b1111:
            direction = lowest_bit(untried)
            step = _DIRECTIONS[direction]
            captured |= 1 << bit + step
            bit, route = bit + 2 * step, route << 2 | direction
            onward = _open_hops(bit, pos.theirs ^ captured, empty) & allowed
            untried = (untried & untried - 1) << 4 | onward
        out[count] = board.pack_move(origin, bit, route, captured)
        count += 1
        if not untried:
            return count
        while not untried & 0b1111:
            step = _DIRECTIONS[route & 3]
            captured ^= 1 << bit - step
            bit, route, untried = bit - 2 * step, route >> 2, untried >> 4


@kernel(inline=True)
def _open_hops(bit: int, victims: int, empty: int) -> int:
    """The DIRECTIONS in which a king on `bit` could hop, one bit each."""
    found = _hop_origins(victims, empty, DOWN_LEFT, DOWN) >> bit & 1
    found |= (_hop_origins(victims, empty, DOWN_RIGHT, DOWN) >> bit & 1) << 1
    found |= (_hop_origins(victims, empty, DOWN_LEFT, UP) >> bit & 1) << 2
    return found | (_hop_origins(victims, empty, DOWN_RIGHT, UP) >> bit & 1) << 3
