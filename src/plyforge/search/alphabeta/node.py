"""What every search does at a node: make a move, detect the end, and consult the TT safely.

The TT cannot see the moves that led to a position (the graph history interaction problem). So
`tt_key` adds to the key whatever else a value depends on, and a repetition is never a proof.
"""

from typing import Any

from plyforge.core import contract, evaluator
from plyforge.core.contract import DRAW, ONGOING, win_for
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.core.rng import mix
from plyforge.core.state_kernels import repetition_distance
from plyforge.jit import Array, kernel, offers
from plyforge.search.alphabeta import history
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.transposition import LOWER, UPPER
from plyforge.search.alphabeta.values import LIKELY_WIN, MAX_PLY, TABLEBASE_WIN, WIN, is_decisive
from plyforge.search.alphabeta.worker import NOT_QUIET, Worker, must_stop

NOT_TERMINAL = 1 << 20
# Within this many plies of a draw by a counter, such as the fifty-move rule, TT keys include it.
NEAR_DRAW = 20
_STALENESS_KEY = 0x2545F4914F6CDD1D


@kernel(inline=True)
def has_quiescence(pos: Any) -> bool:
    return offers(pos, contract.noisy_moves) or offers(pos, contract.threatened)


@kernel(inline=True)
def static_eval(worker: Worker, pos: Any, ply: int) -> int:
    return contract.clamped(evaluator.evaluate(worker.evaluator, pos, ply))


@kernel(inline=True)
def generate_moves(worker: Worker, pos: Any, ply: int, only_noisy: bool = False) -> int:
    """Put the legal moves in this ply's part of `worker.moves`, and count them."""
    out = worker.moves[worker.stack[ply].moves_start :]
    count = contract.noisy_moves(pos, out) if only_noisy else contract.moves(pos, out)
    return contract.drop_repeats(pos, worker.past[: worker.root_index + ply], out, count)


@kernel(inline=True)
def depends_on_past(pos: Any) -> bool:
    """Whether earlier positions can forbid a move, as under superko."""
    return offers(pos, contract.drop_repeats)


@kernel(inline=True)
def make_move(worker: Worker, pos: Any, move: int, child: Any, ply: int) -> None:
    """Copy-make: play a move on `child`, a copy of `pos`, and set up the next ply's frame."""
    contract.play(child, move)
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    next_frame.plies_from_null = frame.plies_from_null + 1
    next_frame.continuation_row = history.continuation_row(pos, move)
    is_noisy = contract.noise(pos, move)
    next_frame.quiet_slot = NOT_QUIET if is_noisy else contract.move_slot(pos, move)
    if depends_on_path(pos):
        next_frame.path_key = frame.path_key + worker.past[worker.root_index + ply]
    # Prefetching pays if every node probes the TT, and the game keeps its key incrementally.
    if has_quiescence(pos) and offers(pos, contract.key):
        tt.prefetch(worker.tt, tt_key(worker, child, ply + 1))
        history.prefetch_correction(worker, child, ply + 1)
    evaluator.update(worker.evaluator, pos, move, child, ply)


@kernel(inline=True)
def child_window(pos: Any, child: Any, alpha: int, beta: int) -> tuple[int, int, int]:
    """The sign of the child's values, and its window. Both flip only if the mover changes."""
    if contract.to_move(child) == contract.to_move(pos):
        return 1, alpha, beta
    return -1, -beta, -alpha


# Terminal nodes


@kernel(inline=True)
def enter(worker: Worker, pos: Any, ply: int) -> int:
    """Count a node. Returns its value if the rules or a tablebase give it, or else NOT_TERMINAL."""
    worker.stack[ply].pv_length = 0
    if must_stop(worker):
        return 0
    worker.seldepth = max(worker.seldepth, ply)
    value = terminal_value(worker, pos, ply)
    if value != NOT_TERMINAL:
        return value
    wdl = evaluator.probe_tablebase(worker.evaluator, pos)
    if wdl != NOT_KNOWN:
        worker.tablebase_hits += 1
        return wdl * (TABLEBASE_WIN - ply)
    value = evaluator.tablebase_value(worker.evaluator, pos)
    if value == NOT_KNOWN and ply < MAX_PLY:
        return NOT_TERMINAL
    worker.guesses += 1
    return static_eval(worker, pos, ply) if value == NOT_KNOWN else contract.clamped(value)


@kernel(inline=True)
def terminal_value(worker: Worker, pos: Any, ply: int) -> int:
    """The value of a game that is over, or NOT_TERMINAL. The move loop notices mate."""
    result = contract.outcome(pos)
    if result != ONGOING:
        return _result_value(pos, result, WIN - ply)
    if contract.claimable(pos):
        return 0 if generate_moves(worker, pos, ply) else no_moves_value(pos, ply)
    if offers(pos, contract.REPETITIONS) or depends_on_past(pos):
        now, repetition_key = worker.root_index + ply, contract.trace(pos)
        worker.past[now] = repetition_key
        lookback = min(contract.lookback(pos), worker.stack[ply].plies_from_null)
        repeats = 0
        for index in range(now - lookback, now):
            repeats += worker.past[index] == repetition_key
        if repeats and contract.REPETITIONS(pos):
            return _repetition_value(worker, pos, ply, worker.past[now - lookback : now])
    return NOT_TERMINAL


@kernel(inline=True)
def no_moves_value(pos: Any, ply: int) -> int:
    """The value of checkmate or stalemate, or whatever the game makes of having no move."""
    return _result_value(pos, contract.no_moves(pos), WIN - ply)


@kernel(inline=True)
def _result_value(pos: Any, result: int, win: int) -> int:
    if result == DRAW:
        return 0
    return win if result == win_for(contract.to_move(pos)) else -win


@kernel(inline=False)
def _repetition_value(worker: Worker, pos: Any, ply: int, past: Array[int]) -> int:
    """One repetition inside the tree ends the line, since whoever can force one can force more."""
    span = repetition_distance(pos, past, contract.REPETITIONS(pos) - 1)
    if span == 0:
        span = repetition_distance(pos, past, 1)
        if span > ply or not worker.use.cycles:
            return NOT_TERMINAL
    worker.guesses += 1
    return _result_value(pos, contract.repetition(pos, span), LIKELY_WIN)


# The transposition table


@kernel(inline=True)
def depends_on_path(pos: Any) -> bool:
    """Whether the moves that led here can forbid a win that has no shorter alternative.

    They can under superko, and where positions with different keys count as repetitions.
    """
    repeats_loosely = offers(pos, contract.trace) and offers(pos, contract.REPETITIONS)
    return depends_on_past(pos) or repeats_loosely


@kernel(inline=True)
def tt_key(worker: Worker, pos: Any, ply: int) -> int:
    """The position's key, changed by whatever else its value depends on."""
    key = contract.key(pos) ^ worker.key_salt
    # The key is mixed first, or one that a game makes with `mix` could cancel what is added.
    if depends_on_path(pos):
        key = mix(key) + worker.stack[ply].path_key
    # Without this, shuffling back to a position would fetch its value from before the lead faded.
    key += _STALENESS_KEY * (history.staleness(worker, pos) >> 5)
    distance = contract.draw_distance(pos)
    return mix(mix(key) + distance) if distance < NEAR_DRAW else key


@kernel(inline=True)
def is_tt_cutoff(
    worker: Worker, pos: Any, entry: int, depth: int, ply: int, alpha: int, beta: int
) -> bool:
    """Whether an entry puts the value outside the window. Inside it, the search needs a PV."""
    stored, entry_depth = tt.value_of(entry), tt.depth_of(entry)
    if entry_depth > depth and not worker.use.deeper_hits:
        return False
    plies_to_proof = (WIN if abs(stored) > TABLEBASE_WIN else TABLEBASE_WIN) - abs(stored)
    if is_decisive(stored) and plies_to_proof > contract.draw_distance(pos):
        return False  # the draw counter may now run out before the mate or the tablebase is reached
    value, bound = tt.value_from_tt(entry, ply), tt.bound_of(entry)
    if entry_depth < depth:
        if not tt.is_certain(entry):
            return False
        if is_decisive(stored):  # the result is certain, but more depth may find a quicker end
            bound &= LOWER if stored > 0 else UPPER
    return bound & LOWER != 0 if value >= beta else bound & UPPER != 0 and value <= alpha
