"""The state of one search thread: its stack, move lists, history tables and principal variation."""

import functools
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledState
from plyforge.core.contract import MOVE_SLOTS, THREAT_SLOTS
from plyforge.core.memory import aligned_zeros
from plyforge.core.rng import Chance
from plyforge.jit import Array, Record, atomic_load, field, kernel, signed, words_at
from plyforge.search.alphabeta.margins import Margins
from plyforge.search.alphabeta.techniques import Techniques
from plyforge.search.alphabeta.transposition import TTView
from plyforge.search.alphabeta.values import MAX_PLY
from plyforge.search.records import record_class

MAX_PAST = 2048
CONTINUATION_ROWS = 1 << 19
CORRECTION_SIZE = 1 << 14
NOT_QUIET = -1


class Frame(Record):
    """One ply of the search stack."""

    moves_start: int  # where this ply's moves begin in `Worker.moves`
    static_eval: int  # with its correction; or NO_EVAL, when in check
    continuation_row: int  # in the continuation history, of the move that led here
    quiet_slot: int  # the `move_slot` of that move, or NOT_QUIET
    plies_from_null: int  # nothing from before the last null move can repeat
    path_key: int  # the sum of the repetition keys of all earlier positions, if `depends_on_path`
    attacked: int  # the game's `attacked_squares`
    killer: int
    second_killer: int
    pv_length: int
    cutoffs: int  # at this ply, since the last visit to the ply two above it
    was_pv: bool  # it is a PV node, or the TT says that it has been one
    cut_node: bool  # a cut node is one that is expected to fail high
    excludes_tt_move: bool  # during a singular search
    tt_move_is_noisy: bool  # then a quiet move is unlikely to be best
    tt_move_extension: int
    breadth: int  # the combinations of the rolls that led straight here, or 0 after a move

    # The move picker's state
    stage: int
    is_generated: bool
    has_quiets: bool
    noisy_end: int  # where the quiet moves begin


class Worker(Record):
    # It is first, so that it starts a cache line. `worker_class` gives it its true type.
    evaluator: Any = field(Record)
    use: Techniques = field(record_class(Techniques))
    margins: Margins = field(record_class(Margins))
    tt: TTView = field(TTView)
    halt_address: int  # of a word that becomes 1 when all threads must stop
    stopped: bool
    nodes: int
    node_limit: int
    # Counts the times that a result was assumed and not searched out. A subtree during which it
    # does not change has a certain result.
    guesses: int
    root_depth: int
    seldepth: int  # the greatest ply reached
    tablebase_hits: int
    key_salt: int  # keeps apart the TT entries of searches that must not share them
    null_move_salt: int  # added to it below a null move, which hides the game's history
    root_index: int  # in `past`
    dice: Chance = field(Chance)

    stack: Array[Frame] = field(Frame, MAX_PLY + 3)
    # The repetition keys (`trace`) of the game so far, and then of the line being searched.
    past: Array[int] = field(int, MAX_PAST + MAX_PLY + 2)
    pv: Array[Array[int]] = field(int, MAX_PLY + 2, MAX_PLY + 2)  # a triangular PV table
    butterfly_history: Array[Array[int]] = field(np.int16, 2, MOVE_SLOTS)  # [side][move's slot]
    threat_history: Array[Array[int]] = field(np.int16, 2, THREAT_SLOTS)
    # [row + move's slot]. It also holds the capture history.
    continuation_history: Array[int] = field(np.int16, CONTINUATION_ROWS + MOVE_SLOTS)
    correction_history: Array[int] = field(np.int32, 4 * CORRECTION_SIZE)

    # `worker_class` gives these their sizes.
    moves: Array[int] = field(int, 0)  # the move lists of the line being searched, end to end
    move_scores: Array[int] = field(np.int32, 0)  # a move with a higher score is tried earlier


@functools.cache
def worker_class(evaluator: type[Record], max_moves: int) -> type[Worker]:
    size = (MAX_PLY + 2) * max_moves
    return Worker._with_fields(
        evaluator=field(evaluator), moves=field(int, size), move_scores=field(np.int32, size)
    )


def new_worker(evaluator: Record, max_moves: int) -> Worker:
    """A worker with a copy of `evaluator`, which must be kept for as long as the worker is."""
    sized = worker_class(type(evaluator), max_moves)
    worker = sized(aligned_zeros((sized._dtype.itemsize,), np.uint8).data)
    worker.evaluator = evaluator
    return worker


def set_root(worker: Worker, root: CompiledState) -> None:
    """Tell a worker what came before the position that it is to search."""
    past, frame = root.past[-MAX_PAST:], np.asarray(worker.stack)[0]
    worker.past[: len(past)] = past
    worker.root_index = frame["plies_from_null"] = len(past)
    frame["path_key"] = signed(sum(past))


def clear_history(worker: Worker) -> None:
    worker.butterfly_history[:] = worker.threat_history[:] = 0
    worker.continuation_history[:] = worker.correction_history[:] = 0


@kernel(inline=True)
def must_stop(worker: Worker) -> bool:
    """Count a node, and say whether the search is over. If so, all values are meaningless."""
    if worker.nodes >= worker.node_limit or atomic_load(words_at(worker.halt_address, 1), 0):
        worker.stopped = True
    else:
        worker.nodes += 1
    return worker.stopped


@kernel
def update_pv(worker: Worker, ply: int, move: int) -> None:
    """The PV from `ply` is now `move`, followed by the PV just found after it."""
    length = worker.stack[ply + 1].pv_length
    pv, child_pv = worker.pv[ply], worker.pv[ply + 1]
    pv[0] = move
    for index in range(length):
        pv[index + 1] = child_pv[index]
    worker.stack[ply].pv_length = length + 1
