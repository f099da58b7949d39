"""The transposition table (TT), which threads share without locks.

A slot is two words: `key ^ entry`, then `entry`. A slot torn by two writers no longer yields its
key, and so is a miss (Hyatt and Mann, 2002). Four slots fill a cache line and form a bucket.

    bit  63        60    59       58    57 56 55   48 47     32 31         16 15     0
        | generation | was PV | certain | bound | depth | TT move | static eval | value |

A move may take 63 bits, so the TT move is a code: a small move itself, and a hash of any other. It
is played only once it is known to be legal, so a collision cannot cause an illegal move. `certain`
says that no guess went into the result, and `was PV` that the position has been a PV node.
"""

import numpy as np

from plyforge import jit
from plyforge.core.contract import NO_MOVE
from plyforge.core.memory import require_memory
from plyforge.errors import OptionError
from plyforge.jit import Record, kernel, multiply_high, shift_right, words_at
from plyforge.search.alphabeta.values import LIKELY_WIN, is_decisive

UPPER, LOWER, EXACT = 1, 2, 3
MISS = 0
NO_TT_MOVE = 0
NO_EVAL = -32_768

GENERATIONS = 16
_GENERATION_SHIFT, _PV_BIT = 60, 1 << 59
_HASHED = 0x8000  # the codes from here up are hashes
_BUCKET_WORDS = 8
_BUCKET_BYTES = 8 * _BUCKET_WORDS


class TTView(Record):
    """How a kernel finds the table."""

    address: int
    buckets: int
    generation: int


class TranspositionTable:
    """Owns the memory that `view` points to."""

    def __init__(self, megabytes: int) -> None:
        require_memory(megabytes, "a table")
        buckets = megabytes * 2**20 // _BUCKET_BYTES
        try:
            self._words = np.empty((buckets + 1) * _BUCKET_WORDS, np.int64)
        except MemoryError:
            raise OptionError(f"there is not enough memory for a table of {megabytes} MB") from None
        self.view = TTView()
        self.view.address = self._words.ctypes.data + -self._words.ctypes.data % _BUCKET_BYTES
        self.view.buckets = buckets
        self._is_empty = False
        self.clear()

    def clear(self) -> None:
        if not self._is_empty:
            self._words.fill(0)
            self.view.generation = 0
            self._is_empty = True

    def new_search(self) -> None:
        """Age the entries so far, which makes them the first to be replaced."""
        self.view.generation = (self.view.generation + 1) % GENERATIONS
        self._is_empty = False

    def hashfull(self) -> int:
        """The thousandths of the entries that the present search has written, by a sample."""
        first = (self.view.address - self._words.ctypes.data) // 8
        entries = self._words[first + 1 :: 2][:1000]
        is_current = (entries >> _GENERATION_SHIFT) % GENERATIONS == self.view.generation
        return int(np.count_nonzero((entries != MISS) & is_current))


@kernel(inline=True)
def move_code(move: int) -> int:
    """The code of NO_MOVE is NO_TT_MOVE."""
    return move + 1 if move < _HASHED - 1 else _HASHED | shift_right(move * 0x1E3779B97F4A7C15, 49)


@kernel(inline=True)
def move_in_code(code: int) -> int:
    """The move, or NO_MOVE if the code is only a hash."""
    return code - 1 if code < _HASHED else NO_MOVE


@kernel(inline=True)
def pack(value: int, static_eval: int, tt_move: int, depth: int, bound: int, certain: bool) -> int:
    high_bits = certain << 58 | bound << 56 | depth << 48
    return high_bits | tt_move << 32 | (static_eval & 0xFFFF) << 16 | value & 0xFFFF


@kernel(inline=True)
def value_of(entry: int) -> int:
    return entry << 48 >> 48


@kernel(inline=True)
def eval_of(entry: int) -> int:
    return entry << 32 >> 48


@kernel(inline=True)
def move_of(entry: int) -> int:
    return entry >> 32 & 0xFFFF


@kernel(inline=True)
def depth_of(entry: int) -> int:
    return entry >> 48 & 0xFF


@kernel(inline=True)
def bound_of(entry: int) -> int:
    return entry >> 56 & 3


@kernel(inline=True)
def is_certain(entry: int) -> bool:
    return entry >> 58 & 1 != 0


@kernel(inline=True)
def was_pv(entry: int) -> bool:
    return entry & _PV_BIT != 0


@kernel(inline=True)
def marked_as_pv(entry: int, is_pv: bool) -> int:
    return entry | _PV_BIT * is_pv


@kernel(inline=True)
def value_to_tt(value: int, ply: int) -> int:
    """The search counts a mate's distance from the root, and the table counts it from the node."""
    if not is_decisive(value):
        return value
    return value + ply if value > 0 else value - ply


@kernel(inline=True)
def value_from_tt(entry: int, ply: int) -> int:
    return value_to_tt(value_of(entry), -ply)


@kernel(inline=True)
def refined_eval(entry: int, static_eval: int) -> int:
    """A static evaluation, or the entry's value if its bound shows that to be nearer the truth."""
    value = value_of(entry)
    is_nearer = bound_of(entry) & (LOWER if value > static_eval else UPPER) != 0
    return value if is_nearer and abs(value) < LIKELY_WIN else static_eval


@kernel(inline=True)
def _bucket_address(tt: TTView, key: int) -> int:
    return tt.address + _BUCKET_BYTES * multiply_high(key, tt.buckets)


@kernel(inline=True)
def prefetch(tt: TTView, key: int) -> None:
    jit.prefetch(words_at(_bucket_address(tt, key), _BUCKET_WORDS), 0)


@kernel(inline=True)
def probe(tt: TTView, key: int) -> int:
    """The entry stored under a key, or MISS."""
    bucket = words_at(_bucket_address(tt, key), _BUCKET_WORDS)
    for slot in range(0, _BUCKET_WORDS, 2):
        entry = bucket[slot + 1]
        if bucket[slot] ^ entry == key:
            return entry
    return MISS


@kernel
def store(tt: TTView, key: int, entry: int) -> None:
    """Replace the key's own entry unless that is far deeper, or else the shallowest and oldest."""
    bucket = words_at(_bucket_address(tt, key), _BUCKET_WORDS)
    chosen, lowest = 0, 1 << 30
    for slot in range(0, _BUCKET_WORDS, 2):
        old = bucket[slot + 1]
        priority = depth_of(old) - 8 * (
            (tt.generation - shift_right(old, _GENERATION_SHIFT)) % GENERATIONS
        )
        if bucket[slot] ^ old == key:
            is_far_deeper = priority > depth_of(entry) + 3
            if is_far_deeper and bound_of(entry) != EXACT and not is_certain(entry):
                return
            chosen = slot
            break
        if old == MISS:
            priority = -(1 << 20)
        if priority < lowest:
            chosen, lowest = slot, priority
    entry |= tt.generation << _GENERATION_SHIFT
    bucket[chosen], bucket[chosen + 1] = key ^ entry, entry
