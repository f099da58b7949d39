"""The memory of a user's kernel stays whole while it is in use, and comes back when it is not."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import plyforge as pf
from plyforge.errors import RulesError
from plyforge.jit import Record, clone, field, kernel
from plyforge.jit.runtime.heap import MEMORY_LIMIT

WORDS = 8192  # of one array
TURNS = 2 * MEMORY_LIMIT // (8 * WORDS)
"""So many arrays take twice the limit, so a test passes only if their memory comes back."""


class Tally(Record):
    counts = field(int, 64)


def scratch_work(n):
    return len(np.zeros(WORDS + n % 2))


def fresh(n):
    row = np.zeros(WORDS, np.int64)
    row[-1] = n
    return row


def in_a_helper(turns):
    total = 0
    for turn in range(turns):
        total += scratch_work(turn)
    return total


def growing_beside_garbage(turns):
    """Each turn's memory is released, except when one of these has just grown into it."""
    items, seen, queue = [], set(), deque()
    for turn in range(turns):
        pair = [turn, fresh(turn)[-1] + 1]
        items.append(pair[0])
        seen.add(pair[1])
        queue.appendleft(pair[0])
    total = 0
    for item in items:
        total += item * (item + 1 in seen) * (queue.pop() == item)
    return total


def carried_round_a_loop(turns):
    """What it keeps, in every kind of place, is checked after many collections."""
    row, tail = fresh(0), fresh(5)[-2:]
    kept, recent, named = [fresh(-1)], deque([fresh(0)]), {}
    for turn in range(turns):
        row = fresh(row[-1] + 1)
        if turn % 1000 == 0:
            kept.append(row)
            named[turn] = [turn, turn + 1]
        recent.append(row)
        if len(recent) > 3:
            recent.popleft()
    total = row[-1] + recent[0][-1] + tail[1]
    for old in kept:
        total += old[-1]
    for pair in named.values():
        total += pair[1]
    return total


def add_rows(rows, turns):
    for turn in range(turns):
        row = fresh(turn)
        if turn % 100 == 0:
            rows.append(row[-1:])
            rows.pop(0)
    rows.append(fresh(1)[-1:])
    for turn in range(turns // 100):  # `rows` is not used again here, but the caller holds it
        fresh(turn)


def kept_by_the_caller(turns):
    rows = [fresh(0)[-1:] for _ in range(3)]
    add_rows(rows, turns)
    return rows[0][0] + rows[1][0] + rows[2][0] + rows[3][0]


def branching(path, count) -> int:
    if count <= 1:
        return len(path) + fresh(1)[-1]
    return branching([*path, 0], count // 2) + branching([*path, 1], count - count // 2)


def in_a_recursion(turns):
    return branching([0], turns)


@pytest.mark.parametrize(
    "function",
    [in_a_helper, growing_beside_garbage, carried_round_a_loop, kept_by_the_caller, in_a_recursion],
)
def test_garbage_comes_back_and_nothing_else_does(function):
    assert kernel(function)(TURNS) == function(TURNS)


def test_a_field_keeps_its_cloned_record_alive():
    @kernel
    def copies(tally, turns):
        for turn in range(turns):
            tally.counts[0] = turn
            counts = clone(tally).counts
            if turn == turns // 2:
                middle = counts
        return middle[0]

    assert copies(Tally(), 50_000) == 25_000


def test_asking_for_too_much_is_an_error():
    @kernel
    def too_large(size):
        return len([0] * size) if size % 2 else len(np.zeros(size))

    for size in (MEMORY_LIMIT, MEMORY_LIMIT + 1, 2**62):
        with pytest.raises(RulesError, match=r"test_arena.py:\d+: MemoryError"):
            too_large(size)
    assert too_large(4) == 4


def test_an_error_leaves_no_memory_behind():
    resource = pytest.importorskip("resource")

    @kernel
    def fail(count):
        rows = [fresh(n) for n in range(count)]
        return rows[count][0]

    def peak_after(calls):
        for _ in range(calls):
            with pytest.raises(RulesError, match="IndexError"):
                fail(200)  # 13 MB
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    before = peak_after(1)
    assert peak_after(60) < 1.5 * before


GREEDY_GAME = f"""\
import numpy as np
from plyforge.rules import *

class Position(Record):
    plies: int

def start(pos): pass
def to_move(pos): return pos.plies % 2
def outcome(pos): return DRAW if pos.plies == 40 else ONGOING
def moves(pos): return list(np.arange({WORDS})[:2])
def play(pos, move):
    pos.plies += 1
    return np.zeros({WORDS})
"""


def test_a_search_keeps_nothing_that_the_rules_return(tmp_path):
    (tmp_path / "greedy.py").write_text(GREEDY_GAME)
    game = pf.game(str(tmp_path / "greedy.py"))
    simulations = TURNS // 25
    with pf.player("mcts", game, threads=2, seed=1) as player:
        assert player.analyze(game.start(), nodes=simulations).nodes == simulations


def test_threads_have_an_arena_each_and_an_error_spoils_none():
    @kernel(release_gil=True)
    def work(seed):
        total = 0
        for turn in range(3000):
            seen = {seed, turn}
            items = [seed * turn + i for i in range(turn % 70)]
            total += len(seen) + (items[-1] if items else 0)
            if seed % 3 == 0 and turn == 2000:
                raise KeyError(seed)
        return total

    def outcome(function, seed):
        try:
            return function(seed)
        except (KeyError, RulesError):
            return None

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda seed: outcome(work, seed), range(12)))
    assert results == [outcome(work.function, seed) for seed in range(12)]


def test_an_array_in_an_exception_outlives_the_arena():
    @kernel
    def refuse(n):
        raise ValueError(np.arange(n))

    with pytest.raises(RulesError) as raised:
        refuse(3)
    with pytest.raises(RulesError):
        refuse(50)
    assert "ValueError: [0 1 2]\n" in str(raised.value)


def test_numbas_own_containers_still_work():
    @kernel
    def typed(turns):
        rows = numba.typed.List([fresh(7)])
        for turn in range(turns):
            rows[0] = fresh(rows[0][-1] + turn)
            fresh(turn)
        return rows[0][-1]

    assert typed(100) == 7 + 4950
