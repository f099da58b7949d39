"""What the search learns as it goes: killers, the history heuristics and correction history.

Butterfly history scores a quiet move by how often it has caused a cutoff anywhere. Continuation
history does so after each of the last two moves, and capture history does so for noisy moves. A
game's moves have no known shape, so those two are hashed into the rows of one table.

Correction history learns where the static evaluation tends to be wrong. An evaluation that
misjudges a pawn structure, or the effect of a pair of moves, does so all over the tree. So the
search keeps the average by which its results have differed there, and adds it.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.rng import mix
from plyforge.jit import Array, kernel, offers, prefetch
from plyforge.search.alphabeta.transposition import LOWER, NO_EVAL, UPPER
from plyforge.search.alphabeta.worker import CONTINUATION_ROWS, CORRECTION_SIZE, NOT_QUIET, Worker

NULL_MOVE_ROW = 0
_MAX_HISTORY = 16_000
_CORRECTION_GRAIN = 256  # corrections are kept in so many parts of an evaluation unit
_MAX_CORRECTION_WEIGHT = 12  # of one result, in those parts


@kernel(inline=True)
def continuation_row(pos: Any, move: int) -> int:
    return mix(2 * contract.move_slot(pos, move) + contract.to_move(pos)) & (CONTINUATION_ROWS - 1)


@kernel(inline=True)
def _capture_index(pos: Any, move: int) -> int:
    """The row depends on the MVV-LVA score, so captures of different pieces are kept apart."""
    row = mix(-2 * contract.noise(pos, move) - contract.to_move(pos)) & (CONTINUATION_ROWS - 1)
    return row + contract.move_slot(pos, move)


@kernel(inline=True)
def capture_history_score(worker: Worker, pos: Any, move: int) -> int:
    return worker.continuation_history[_capture_index(pos, move)] + _MAX_HISTORY >> 3


@kernel(inline=True)
def history_score(worker: Worker, pos: Any, ply: int, move: int) -> int:
    """A quiet move's butterfly history, plus its continuation history for the last two plies."""
    slot = contract.move_slot(pos, move)
    score = worker.continuation_history[worker.stack[ply].continuation_row + slot]
    score += worker.continuation_history[worker.stack[max(ply - 1, 0)].continuation_row + slot]
    return worker.butterfly_history[contract.to_move(pos)][slot] + score


@kernel(inline=False)
def update_on_cutoff(worker: Worker, pos: Any, ply: int, depth: int, first: int, best: int) -> None:
    """Give a bonus to the move at index `best`, and a malus to those that were tried before it.

    Quiet moves get their malus only if the best move is quiet too, and it then becomes a killer.
    """
    frame, move = worker.stack[ply], worker.moves[best]
    is_quiet = not contract.noise(pos, move)
    if is_quiet and worker.use.killers and frame.killer != move:
        frame.killer, frame.second_killer = move, frame.killer
    if not worker.use.history:
        return
    bonus, previous = _history_bonus(depth), worker.stack[max(ply - 1, 0)]
    for index in range(first, best + 1):
        tried = worker.moves[index]
        if tried == contract.NO_MOVE:
            continue
        slot, change = contract.move_slot(pos, tried), bonus if tried == move else -bonus
        if contract.noise(pos, tried):
            _add_bonus(worker.continuation_history, _capture_index(pos, tried), change)
        elif is_quiet:
            _add_bonus(worker.butterfly_history[contract.to_move(pos)], slot, change)
            _add_bonus(worker.continuation_history, frame.continuation_row + slot, change)
            _add_bonus(worker.continuation_history, previous.continuation_row + slot, change)


@kernel(inline=True)
def reward_previous_move(worker: Worker, ply: int, depth: int) -> None:
    """A cut node has failed low, so the quiet move that led to it was better than expected."""
    slot, bonus = worker.stack[ply].quiet_slot, _history_bonus(depth)
    if worker.use.history and ply > 1 and slot != NOT_QUIET:
        for earlier in (ply - 1, ply - 2):
            row = worker.stack[earlier].continuation_row
            _add_bonus(worker.continuation_history, row + slot, bonus)


@kernel(inline=True)
def _history_bonus(depth: int) -> int:
    return min(200 * depth - 100, 1800)


@kernel(inline=True)
def _add_bonus(scores: Array[int], index: int, bonus: int) -> None:
    """History gravity: a score moves a share of the way to its limit, so it never overflows."""
    scores[index] += bonus - scores[index] * abs(bonus) // _MAX_HISTORY


# Correction history


@kernel(inline=True)
def _uses_correction(worker: Worker, pos: Any) -> bool:
    return offers(pos, contract.skeleton) and worker.use.correction


@kernel(inline=True)
def _correction_indices(worker: Worker, pos: Any, ply: int) -> tuple[int, int]:
    """One index by the pawn key (`skeleton`), and one by the two moves that led here."""
    moves = worker.stack[ply].continuation_row + 3 * worker.stack[max(ply - 1, 0)].continuation_row
    by_pawns = (2 * contract.skeleton(pos) + contract.to_move(pos)) & (CORRECTION_SIZE - 1)
    return by_pawns, CORRECTION_SIZE + (moves & (CORRECTION_SIZE - 1))


@kernel(inline=True)
def prefetch_correction(worker: Worker, pos: Any, ply: int) -> None:
    if _uses_correction(worker, pos):
        for index in _correction_indices(worker, pos, ply):
            prefetch(worker.correction_history, index)


@kernel(inline=True)
def staleness(worker: Worker, pos: Any) -> int:
    return contract.staleness(pos) if worker.use.fading else 0


@kernel(inline=True)
def corrected_eval(worker: Worker, pos: Any, ply: int, value: int) -> int:
    """Add the correction to a static evaluation, and then damp a lead that makes no progress."""
    if _uses_correction(worker, pos):
        by_pawns, by_moves = _correction_indices(worker, pos, ply)
        total = worker.correction_history[by_pawns] + worker.correction_history[by_moves]
        correction = (total + _CORRECTION_GRAIN // 2) // _CORRECTION_GRAIN
        value = contract.clamped(value + contract.discounted_lead(pos, correction))
    return value - (value * staleness(worker, pos) + 128 >> 8)


@kernel(inline=True)
def update_correction(
    worker: Worker, pos: Any, ply: int, depth: int, value: int, bound: int, best_move: int
) -> None:
    """Learn from a search, unless a capture was best or the bound says nothing of the error."""
    static_eval = worker.stack[ply].static_eval
    if not _uses_correction(worker, pos) or static_eval == NO_EVAL:
        return
    is_quiet = best_move == contract.NO_MOVE or not contract.noise(pos, best_move)
    if is_quiet and bound & (LOWER if value > static_eval else UPPER):
        margin = min(contract.QUIET_MARGIN(pos), contract.EVALUATION_LIMIT)
        error = max(-2 * margin, min(value - static_eval, 2 * margin))
        bonus, limit = error * min(depth + 1, _MAX_CORRECTION_WEIGHT), margin * _CORRECTION_GRAIN
        for index in _correction_indices(worker, pos, ply):
            total = worker.correction_history[index] + bonus
            worker.correction_history[index] = max(-limit, min(total, limit))
