"""Null-window alpha-beta: is the score at least `target`?

The answer is a fail-soft bound: a lower bound if it is at or above the target, and otherwise an
upper bound.

Only moves that do not lose at once are made, so in every position searched the mover has such a
move and no immediate win. `mine` is the mover's discs, `danger` the opponent's threats (the empty
cells that would complete a four), and `empty` the number of empty cells.

All threads search the same root through one transposition table. Each defers a move that another is
searching, unless it is the first of its node (ABDADA: Weill, 1996).
"""

from typing import Any

from plyforge import jit
from plyforge.core.rng import mix
from plyforge.jit import Array, Record, field, kernel, popcount, scratch, words_at
from plyforge.solve.connect4 import bitboards
from plyforge.solve.connect4.bitboards import WIDTH, board, playable, safe_moves, threats_of
from plyforge.solve.connect4.followup import cannot_lose, sure_score
from plyforge.solve.connect4.transposition import MAX_WORK, key_of, prefetch_entry, probe, store

LANES = 12  # the widest board, rounded up to whole vectors
STOPPED = 99
BUSY_SLOTS = 4096
_UNBOUNDED = 32
# With fewer plies than these left to search, the saving does not pay for the trouble.
_ETC_PLIES = 8
_SHARING_PLIES = 16
# A move's rank is `_FRESH + 16 * score + column`, without _FRESH if deferred, and 0 once searched.
_FRESH = 1 << 20

# The weights of move ordering, which were fitted to node counts on positions from random play.
THREAT = 52
FORCING = 42
SPOILING = 120  # playing under a threat of one's own lets the opponent block it
OWN_LINE = 8
BLOCKED_LINE = 6
CENTRAL = 5  # for each column away from the edge

Node = tuple[int, int, int]  # mine, filled, empty


class Connect4Thread(Record):
    """One thread's search. `bitboards.constants` are bound to it; the first three are addresses."""

    table: int
    halt: int  # a word that becomes 1 when all are to stop
    busy: int  # BUSY_SLOTS words: the keys that threads are searching; 0 with one thread
    spare_bits: int  # 64, less the bits that number the table's buckets
    nodes: int
    node_limit: int
    stopped: bool
    columns: Array[int] = field(int, LANES)  # the cells of each, and none past the last
    centrality: Array[int] = field(int, LANES)


@kernel(release_gil=True)
def null_window_search(
    worker: Connect4Thread, mine: int, filled: int, empty: int, target: int
) -> int:
    """The bound for any position in which nobody has four, or STOPPED."""
    danger = threats_of(worker, mine ^ filled, filled)
    if threats_of(worker, mine, filled) & playable(worker, filled):
        return (empty + 1) >> 1
    if safe_moves(worker, filled, danger) == 0:
        return -(empty >> 1)
    worker.stopped = False
    bound = _search(worker, mine, filled, danger, empty, target)
    return STOPPED if worker.stopped else bound


@kernel
def store_scores(worker: Connect4Thread, scores: Array[Array[int]]) -> None:
    """Put exact scores in the table. A row is `mine`, `filled`, `empty` and the score."""
    for index in range(len(scores)):
        row = scores[index]
        key = key_of(worker, row[0], row[1], row[2])
        store(worker, key, row[3], row[3], MAX_WORK)


@kernel(inline=False)
def _search(
    worker: Connect4Thread, mine: int, filled: int, danger: int, empty: int, target: int
) -> int:
    # 1. Mate distance pruning. The opponent cannot win before its second disc from now.
    worker.nodes += 1
    if empty <= 2:
        return 0
    floor = -((empty - 2) >> 1)
    if floor >= target:
        return floor

    # 2. A forced move is cheaper to play than to look up.
    node, moves = (mine, filled, empty), safe_moves(worker, filled, danger)
    if moves & (moves - 1) == 0:
        return _forced(worker, node, moves, target)

    # 3. Transposition table cutoff. The children's entries are prefetched for step 5.
    key = key_of(worker, mine, filled, empty)
    lower, upper = probe(worker, key)
    if lower >= target:
        return lower
    if upper < target:
        return upper
    cells = moves
    while cells:
        prefetch_entry(worker, _key_after(worker, node, cells & -cells))
        cells &= cells - 1

    # 4. Static bounds. A move may reach the target by a double threat or by Allis's rules. If none
    #    wins with the next disc, the soonest that the mover can win is with its third.
    made, ranks = scratch(LANES), scratch(LANES)
    sure = _score_moves(worker, node, danger, moves, made, ranks)
    if sure >= target:
        return sure
    ceiling = (empty - 3) >> 1
    if ceiling < target:
        return max(ceiling, sure)

    # 5. Search the moves.
    before = worker.nodes
    if before >= worker.node_limit or jit.atomic_load(words_at(worker.halt, 1), 0):
        worker.stopped = True
        return 0
    bound = _try_moves(worker, node, moves, target, made, ranks)
    if not worker.stopped:
        lower, upper = (bound, upper) if bound >= target else (max(lower, sure), bound)
        store(worker, key, lower, upper, worker.nodes - before)
    return bound


@kernel(inline=True)
def _key_after(worker: Connect4Thread, node: Node, cell: int) -> int:
    mine, filled, empty = node
    return key_of(worker, mine ^ filled, filled | cell, empty - 1)


@kernel(inline=True)
def _forced(worker: Connect4Thread, node: Node, cell: int, target: int) -> int:
    """Steps 4 and 5 for a single move."""
    mine, filled, empty = node
    theirs, after, is_odd = mine ^ filled, filled | cell, empty & 1 == 0
    prefetch_entry(worker, _key_after(worker, node, cell))
    made = threats_of(worker, mine | cell, after)
    if safe_moves(worker, after, made) == 0:
        return (empty - 1) >> 1
    if (empty - 3) >> 1 < target:
        return (empty - 3) >> 1
    if cannot_lose(worker, theirs, after, made, is_odd):
        sure = sure_score(worker, theirs, after, made, is_odd)
        if sure >= target:
            return sure
    return -_search(worker, theirs, after, made, empty - 1, 1 - target)


@kernel(inline=True)
def _score_moves(
    worker: Connect4Thread, node: Node, danger: int, moves: int, made: Array[int], ranks: Array[int]
) -> int:
    """Give each column its threats and its rank. Returns the best score that needs no search."""
    mine, filled, empty = node
    theirs, is_odd = mine ^ filled, empty & 1 == 0
    had = threats_of(worker, mine, filled)
    winning = holding = 0
    for column in range((WIDTH(worker) + 3) & -4):  # no branches, so that it becomes vector code
        cell = moves & worker.columns[column]
        after = filled | cell
        threats = made[column] = threats_of(worker, mine | cell, after)
        winning |= cell if safe_moves(worker, after, threats) == 0 else 0
        holding |= cell if cannot_lose(worker, theirs, after, threats, is_odd) else 0
        score = move_score(worker, mine, filled, cell, threats, danger, had)
        rank = _FRESH + 16 * (score + worker.centrality[column]) + column
        ranks[column] = rank & (cell | -cell) >> 63
    if winning:
        return (empty - 1) >> 1
    sure = -_UNBOUNDED
    while holding:
        cell = holding & -holding
        holding ^= cell
        threats = made[jit.lowest_bit(cell) // bitboards.stride(worker)]
        sure = max(sure, sure_score(worker, theirs, filled | cell, threats, is_odd))
    return sure


@kernel(inline=True)
def _try_moves(
    worker: Connect4Thread, node: Node, moves: int, target: int, made: Array[int], ranks: Array[int]
) -> int:
    mine, filled, empty = node
    plies = empty - 2 * max(target - 1, -target)  # after these the target is met or missed
    best = -_UNBOUNDED
    if plies >= _ETC_PLIES:
        best = _probe_children(worker, node, moves, target, ranks)
    is_shared = plies >= _SHARING_PLIES and worker.busy != 0
    is_first = True
    while best < target and not worker.stopped:
        rank = 0
        for column in range(WIDTH(worker)):
            rank = max(rank, ranks[column])
        if rank == 0:
            break
        column = rank & 15
        ranks[column] = 0
        cell = moves & worker.columns[column]
        if is_shared:
            key = _key_after(worker, node, cell)
            if not _claim(worker, key) and not is_first and rank >= _FRESH:
                ranks[column] = rank - _FRESH + 16
                continue
        score = -_search(worker, mine ^ filled, filled | cell, made[column], empty - 1, 1 - target)
        best, is_first = max(best, score), False
        if is_shared:
            _release(worker, _key_after(worker, node, cell))
            lower = probe(worker, key_of(worker, mine, filled, empty))[0]
            best = lower if lower >= max(target, best) else best  # another thread got there
    return best


@kernel(inline=True)
def _probe_children(
    worker: Connect4Thread, node: Node, moves: int, target: int, ranks: Array[int]
) -> int:
    """Enhanced transposition cutoffs: drop moves that the table decides; return their best."""
    best = -_UNBOUNDED
    for column in range(WIDTH(worker)):
        key = _key_after(worker, node, moves & worker.columns[column])
        if ranks[column]:
            lower, upper = probe(worker, key)
            if -upper >= target:
                return -upper
            if -lower < target:
                best = max(best, -lower)
                ranks[column] = 0
    return best


@kernel(inline=True)
def _claim(worker: Connect4Thread, key: int) -> bool:
    """Mark a position as being searched; False if it was already. A race only repeats work."""
    busy, slot = words_at(worker.busy, BUSY_SLOTS), mix(key) & (BUSY_SLOTS - 1)
    was_free = jit.atomic_load(busy, slot) != key
    jit.atomic_store(busy, slot, key)
    return was_free


@kernel(inline=True)
def _release(worker: Connect4Thread, key: int) -> None:
    jit.atomic_store(words_at(worker.busy, BUSY_SLOTS), mix(key) & (BUSY_SLOTS - 1), 0)


@kernel(inline=True)
def move_score(
    shape: Any, mine: int, filled: int, cell: int, made: int, danger: int, had: int
) -> int:
    """Move ordering: how good a move to `cell` looks. The mover `had` threats, and now has `made`.

    `danger` is the opponent's threats. A threat just above one of those will hardly come into play.
    """
    theirs, across = mine ^ filled, bitboards.stride(shape)
    own = blocked = 0
    for step in (across - 1, across, across + 1):
        through = bitboards.lines_touching(cell, step)
        open_lines = through & bitboards.lines_within(board(shape) ^ theirs, step)
        own |= open_lines & bitboards.lines_touching(mine, step)
        blocked |= through & bitboards.lines_within(board(shape) ^ mine, step)
    return (
        THREAT * popcount(made & ~(danger << 1))
        + OWN_LINE * popcount(own)
        + BLOCKED_LINE * popcount(blocked)
        + (FORCING if made & playable(shape, filled | cell) != 0 else 0)
        + (SPOILING if cell << 1 & had == 0 else 0)
    )
