"""Retrograde analysis of one block: every placement of the kings around fixed men.

A capture or a man's move leaves the block for one that is already solved, so its result is probed.
Only the kings' quiet moves stay inside, and along them results propagate backwards a ply at a time.
A position with no result after eighty plies is a draw, at the latest by the forty-move rule.
"""

from plyforge.core.combinations import CHOOSE
from plyforge.games.checkers import board
from plyforge.games.checkers.board import Position
from plyforge.games.checkers.movegen import MAX_MOVES, moves
from plyforge.jit import Array, Record, atomic_load, clone, field, kernel, popcount, scratch
from plyforge.rules import FIRST
from plyforge.solve.tablebase import retrograde
from plyforge.solve.tablebase.checkers import indexing
from plyforge.solve.tablebase.checkers.indexing import CheckersDirectory, kings_rank, men_rank
from plyforge.solve.tablebase.retrograde import DRAWN, distance_of, lost_in, sign_of, won_in

WORK_BYTES = 18
"""The working memory for each placement of the kings: two words and two counts."""


class MenBlock(Record):
    black_kings: int  # how many
    white_kings: int
    black_men: int  # where
    white_men: int
    free: int  # the squares without men
    pos: Position = field(Position)  # the position being looked at


@kernel(release_gil=True)
def solve_blocks(
    directory: CheckersDirectory,
    block: MenBlock,
    men: Array[int],
    table: Array[int],
    kings: Array[int],
    unresolved: Array[int],
    halt: Array[int],
) -> None:
    """Fill in the blocks of `table` for `men`, which lists pairs of Black's and White's.

    `kings` and `unresolved` are working space of a block's length. The first holds each placement's
    black and white kings. The second is the counters of `update_predecessor`.
    """
    size = len(kings)
    for pair in range(0, len(men), 2):
        block.black_men, block.white_men = men[pair], men[pair + 1]
        block.free = board.BOARD ^ block.black_men ^ block.white_men
        start = size * men_rank(block.black_men, block.white_men)
        codes = table[start : start + size]
        _list_kings(block, kings)
        _initialise(directory, block, kings, codes, unresolved)
        for distance in range(board.QUIET_PLIES_TO_DRAW):
            if atomic_load(halt, 0):
                return
            if not _propagate(block, distance, kings, codes, unresolved) and distance > 0:
                break


@kernel
def _list_kings(block: MenBlock, kings: Array[int]) -> None:
    """Write out the placements of the kings in the order of `kings_rank`."""
    free, at = popcount(block.free), 0
    black = _lowest(block.black_kings, block.free)
    for _ in range(CHOOSE[block.black_kings][free]):
        white = _lowest(block.white_kings, block.free ^ black)
        for _ in range(CHOOSE[block.white_kings][free - block.black_kings]):
            kings[at], kings[at + 1] = black, white
            at += 2
            white = _next_set(white, block.free ^ black)
        black = _next_set(black, block.free)


@kernel
def _lowest(count: int, area: int) -> int:
    rest = area
    for _ in range(count):
        rest &= rest - 1
    return area ^ rest


@kernel
def _next_set(pieces: int, area: int) -> int:
    """The next larger set of the same size in `area`: Gosper's carry, made to skip other bits."""
    carried = (pieces | ~area) + (pieces & -pieces) & area
    return carried | _lowest(popcount(pieces) - popcount(carried), area)


@kernel
def _initialise(
    directory: CheckersDirectory,
    block: MenBlock,
    kings: Array[int],
    codes: Array[int],
    unresolved: Array[int],
) -> None:
    """Solve the positions that moves out of the block decide, and count the others' moves."""
    out, pos = scratch(MAX_MOVES), block.pos
    for at in range(0, len(codes), 2):
        pos.kings = kings[at] | kings[at + 1]
        pos.mine, pos.theirs = block.black_men | kings[at], block.white_men | kings[at + 1]
        for turn in range(2):
            pos.turn = turn
            codes[at + turn], unresolved[at + turn] = _initial_value(directory, pos, out)
            pos.mine, pos.theirs = pos.theirs, pos.mine


@kernel(inline=True)
def _initial_value(directory: CheckersDirectory, pos: Position, out: Array[int]) -> tuple[int, int]:
    """A position's code from its zeroing moves, and the number of its unresolved moves."""
    count = moves(pos, out)
    steps, can_draw = 0, False
    for index in range(count):
        move = out[index]
        if pos.kings >> board.origin_of(move) & 1 and not board.captured_by(move):
            steps += 1
            continue
        after = clone(pos)
        board.play(after, move)
        reply = sign_of(indexing.probe_code(directory, after))
        if reply < 0:
            return won_in(1), 0
        can_draw |= reply == 0
    if steps:
        return DRAWN, steps + can_draw
    return DRAWN if can_draw else lost_in(min(count, 1)), 0


@kernel
def _propagate(
    block: MenBlock, distance: int, kings: Array[int], codes: Array[int], unresolved: Array[int]
) -> bool:
    """Pass the results at one distance back to the positions before. Say if there were any."""
    found = False
    for at in range(len(codes)):
        if distance_of(codes[at]) == distance:
            found = True
            _update_predecessors(block, at, kings, codes, unresolved)
    return found


@kernel(inline=True)
def _update_predecessors(
    block: MenBlock, at: int, kings: Array[int], codes: Array[int], unresolved: Array[int]
) -> None:
    """Unmake each king's move that leads here, and pass this position's result back.

    A position with a forced capture has no such move, but it is already solved and so is skipped.
    """
    black, white = kings[at & ~1], kings[at | 1]
    mover, code = at & 1 ^ 1, codes[at]
    stepped = black if mover == FIRST else white
    while stepped:
        king = stepped & -stepped
        stepped ^= king
        origins = board.neighbours(king) & (block.free ^ black ^ white)
        while origins:
            step = king | origins & -origins
            origins &= origins - 1
            if mover == FIRST:
                before = 2 * kings_rank(black ^ step, white, block.free) + mover
            else:
                before = 2 * kings_rank(black, white ^ step, block.free) + mover
            retrograde.update_predecessor(codes, unresolved, before, code)
