"""The null-window search: is the score at least `target`?

The answer is a bound. One at or above the target is a score that the mover gets at least; one
below it, a score that the mover gets at most.

Only moves that do not lose at once are made, so in every position searched the mover has such a
move and no win on the spot. `mine` is the mover's discs, `danger` the opponent's threats, and
`empty` the number of empty cells.

Threads all search the same question through one table. Each puts off a move that another is busy
with, unless it is the first of its node (ABDADA: Weill, 1996).
"""

from plyforge.core.rng import mix
from plyforge.jit import (
    Array,
    Record,
    atomic_load,
    atomic_store,
    field,
    kernel,
    lowest_bit,
    scratch,
    words_at,
)
from plyforge.solve.connect4 import transposition
from plyforge.solve.connect4.bitboards import WIDTH, playable, safe_moves, stride, threats_of
from plyforge.solve.connect4.followup import cannot_lose, sure_score
from plyforge.solve.connect4.ordering import promise

LANES = 12  # the widest board, rounded up to whole vectors
STOPPED = 99
BUSY_SLOTS = 4096
_UNBOUNDED = 32
# With fewer plies than these left to search, the saving does not pay for the trouble.
_LOOKAHEAD_PLIES = 8
_SHARING_PLIES = 16
# A move's rank is `_FRESH + 16 * merit + column`. One put off lacks _FRESH; one done with is 0.
_FRESH = 1 << 20


class Worker(Record):
    """One thread's search. `shape.constants` are bound to it; the first three are addresses."""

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
def probe(worker: Worker, mine: int, filled: int, empty: int, target: int) -> int:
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
def learn(worker: Worker, facts: Array[Array[int]]) -> None:
    """Put exact scores in the table. A fact is `mine`, `filled`, `empty` and the score."""
    for index in range(len(facts)):
        fact = facts[index]
        key = transposition.key_of(worker, fact[0], fact[1], fact[2])
        transposition.remember(worker, key, fact[3], fact[3], transposition.MOST_WORK)


@kernel(inline=False)
def _search(worker: Worker, mine: int, filled: int, danger: int, empty: int, target: int) -> int:
    # 1. The soonest that the opponent can win is with its second disc from now.
    worker.nodes += 1
    if empty <= 2:
        return 0
    floor = -((empty - 2) >> 1)
    if floor >= target:
        return floor

    # 2. A forced move is cheaper to play than to look up.
    moves = safe_moves(worker, filled, danger)
    if moves & (moves - 1) == 0:
        return _forced(worker, mine, filled, moves, empty, target)

    # 3. The table. The children's entries are on their way while the moves are weighed.
    key = transposition.key_of(worker, mine, filled, empty)
    lower, upper = transposition.bounds(worker, key)
    if lower >= target:
        return lower
    if upper < target:
        return upper
    cells = moves
    while cells:
        transposition.fetch_soon(worker, _key_after(worker, mine, filled, cells & -cells, empty))
        cells &= cells - 1

    # 4. A move may reach the target without search. If none wins with the next disc, the soonest
    #    that the mover can win is with its third.
    made, ranks = scratch(LANES), scratch(LANES)
    sure = _weigh(worker, mine, filled, danger, moves, empty, made, ranks)
    if sure >= target:
        return sure
    ceiling = (empty - 3) >> 1
    if ceiling < target:
        return max(ceiling, sure)

    # 5. Search the moves.
    before = worker.nodes
    if before >= worker.node_limit or atomic_load(words_at(worker.halt, 1), 0):
        worker.stopped = True
        return 0
    bound = _try_moves(worker, mine, filled, moves, empty, target, made, ranks)
    if not worker.stopped:
        lower, upper = (bound, upper) if bound >= target else (max(lower, sure), bound)
        transposition.remember(worker, key, lower, upper, worker.nodes - before)
    return bound


@kernel(inline=True)
def _key_after(worker: Worker, mine: int, filled: int, cell: int, empty: int) -> int:
    return transposition.key_of(worker, mine ^ filled, filled | cell, empty - 1)


@kernel(inline=True)
def _forced(worker: Worker, mine: int, filled: int, cell: int, empty: int, target: int) -> int:
    """Steps 4 and 5 for a single move."""
    theirs, after, is_odd = mine ^ filled, filled | cell, empty & 1 == 0
    transposition.fetch_soon(worker, _key_after(worker, mine, filled, cell, empty))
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
def _weigh(
    worker: Worker,
    mine: int,
    filled: int,
    danger: int,
    moves: int,
    empty: int,
    made: Array[int],
    ranks: Array[int],
) -> int:
    """Give each column its threats and its rank. Returns the best score that needs no search."""
    theirs, is_odd = mine ^ filled, empty & 1 == 0
    had = threats_of(worker, mine, filled)
    winning = holding = 0
    for column in range((WIDTH(worker) + 3) & -4):  # no branches, so that it becomes vector code
        cell = moves & worker.columns[column]
        after = filled | cell
        threats = made[column] = threats_of(worker, mine | cell, after)
        winning |= cell if safe_moves(worker, after, threats) == 0 else 0
        holding |= cell if cannot_lose(worker, theirs, after, threats, is_odd) else 0
        merit = promise(worker, mine, filled, cell, threats, danger, had)
        rank = _FRESH + 16 * (merit + worker.centrality[column]) + column
        ranks[column] = rank & (cell | -cell) >> 63
    if winning:
        return (empty - 1) >> 1
    sure = -_UNBOUNDED
    while holding:
        cell = holding & -holding
        holding ^= cell
        threats = made[lowest_bit(cell) // stride(worker)]
        sure = max(sure, sure_score(worker, theirs, filled | cell, threats, is_odd))
    return sure


@kernel(inline=True)
def _try_moves(
    worker: Worker,
    mine: int,
    filled: int,
    moves: int,
    empty: int,
    target: int,
    made: Array[int],
    ranks: Array[int],
) -> int:
    plies = empty - 2 * max(target - 1, -target)  # after these the target is met or missed
    best = -_UNBOUNDED
    if plies >= _LOOKAHEAD_PLIES:
        best = _look_up_moves(worker, mine, filled, moves, empty, target, ranks)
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
            key = _key_after(worker, mine, filled, cell, empty)
            if not _claim(worker, key) and not is_first and rank >= _FRESH:
                ranks[column] = rank - _FRESH + 16
                continue
        score = -_search(worker, mine ^ filled, filled | cell, made[column], empty - 1, 1 - target)
        best, is_first = max(best, score), False
        if is_shared:
            _release(worker, _key_after(worker, mine, filled, cell, empty))
            lower = transposition.bounds(worker, transposition.key_of(worker, mine, filled, empty))[
                0
            ]
            best = lower if lower >= max(target, best) else best  # another thread got there
    return best


@kernel(inline=True)
def _look_up_moves(
    worker: Worker, mine: int, filled: int, moves: int, empty: int, target: int, ranks: Array[int]
) -> int:
    """Settle the moves that the table knows enough about, and return the best of their bounds."""
    best = -_UNBOUNDED
    for column in range(WIDTH(worker)):
        key = _key_after(worker, mine, filled, moves & worker.columns[column], empty)
        if ranks[column]:
            lower, upper = transposition.bounds(worker, key)
            if -upper >= target:
                return -upper
            if -lower < target:
                best = max(best, -lower)
                ranks[column] = 0
    return best


@kernel(inline=True)
def _claim(worker: Worker, key: int) -> bool:
    """Mark a position as being searched; False if it was already. A race only repeats work."""
    busy, slot = words_at(worker.busy, BUSY_SLOTS), mix(key) & (BUSY_SLOTS - 1)
    was_free = atomic_load(busy, slot) != key
    atomic_store(busy, slot, key)
    return was_free


@kernel(inline=True)
def _release(worker: Worker, key: int) -> None:
    atomic_store(words_at(worker.busy, BUSY_SLOTS), mix(key) & (BUSY_SLOTS - 1), 0)
