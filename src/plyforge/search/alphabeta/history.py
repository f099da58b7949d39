"""What the search learns as it goes: killers, the history heuristics and correction history.

Butterfly history scores a quiet move by how often it has caused a cutoff anywhere. Threat history
keeps apart the times that its squares were attacked. Continuation history scores it after the moves
of one, two and four plies ago, and capture history scores noisy moves. A game's moves have no known
shape, so those two are hashed into the rows of one table.

Correction history learns where the static evaluation tends to be wrong. An evaluation that
misjudges a pawn structure, a side's pieces or the effect of a pair of moves does so all over the
tree. So the search keeps the average by which its results have differed there, and adds it.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.rng import mix
from plyforge.jit import Array, kernel, offers, prefetch
from plyforge.search.alphabeta.transposition import LOWER, NO_EVAL, UPPER
from plyforge.search.alphabeta.worker import CONTINUATION_ROWS, CORRECTION_SIZE, NOT_QUIET, Worker

NULL_MOVE_ROW = 0
_MAX_HISTORY = 16_000
_MAX_BONUS_DEPTH = 10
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
def note_threats(worker: Worker, pos: Any, ply: int) -> None:
    """Call it before a node's moves are scored."""
    worker.stack[ply].attacked = contract.attacked_squares(pos)


@kernel(inline=True)
def _threat_index(worker: Worker, pos: Any, ply: int, move: int) -> int:
    return contract.threat_slot(pos, move, worker.stack[ply].attacked)


@kernel(inline=True)
def _row_before(worker: Worker, ply: int, plies_ago: int) -> int:
    return worker.stack[max(ply + 1 - plies_ago, 0)].continuation_row


@kernel(inline=True)
def history_score(worker: Worker, pos: Any, ply: int, move: int) -> int:
    """The sum of a quiet move's histories."""
    slot, side = contract.move_slot(pos, move), contract.to_move(pos)
    score = worker.butterfly_history[side][slot]
    score += worker.continuation_history[_row_before(worker, ply, 1) + slot]
    score += worker.continuation_history[_row_before(worker, ply, 2) + slot]
    score += worker.continuation_history[_row_before(worker, ply, 4) + slot] >> 1
    if offers(pos, contract.threat_slot):
        score += worker.threat_history[side][_threat_index(worker, pos, ply, move)]
    return score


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
    bonus = _by_depth(worker.margins.history_bonus, depth)
    malus = _by_depth(worker.margins.history_malus, depth)
    for index in range(first, best + 1):
        tried = worker.moves[index]
        if tried == contract.NO_MOVE:
            continue
        change = bonus if tried == move else -malus
        if contract.noise(pos, tried):
            _add_bonus(worker.continuation_history, _capture_index(pos, tried), change)
        elif is_quiet:
            _update_quiet(worker, pos, ply, tried, change)


@kernel(inline=True)
def _update_quiet(worker: Worker, pos: Any, ply: int, move: int, change: int) -> None:
    slot, side = contract.move_slot(pos, move), contract.to_move(pos)
    _add_bonus(worker.butterfly_history[side], slot, change)
    for plies_ago in (1, 2, 4):
        _add_bonus(worker.continuation_history, _row_before(worker, ply, plies_ago) + slot, change)
    if offers(pos, contract.threat_slot):
        _add_bonus(worker.threat_history[side], _threat_index(worker, pos, ply, move), change)


@kernel(inline=True)
def reward_previous_move(worker: Worker, ply: int, depth: int) -> None:
    """A cut node has failed low, so the quiet move that led to it was better than expected."""
    slot, bonus = worker.stack[ply].quiet_slot, _by_depth(worker.margins.history_bonus, depth)
    if worker.use.history and ply > 1 and slot != NOT_QUIET:
        for plies_ago in (1, 2):
            row = _row_before(worker, ply - 1, plies_ago)
            _add_bonus(worker.continuation_history, row + slot, bonus)


@kernel(inline=True)
def _by_depth(per_ply: int, depth: int) -> int:
    return per_ply * (2 * min(depth, _MAX_BONUS_DEPTH) - 1) >> 1


@kernel(inline=True)
def _add_bonus(scores: Array[int], index: int, bonus: int) -> None:
    """History gravity: a score moves a share of the way to its limit, so it never overflows."""
    scores[index] += bonus - scores[index] * abs(bonus) // _MAX_HISTORY


# Correction history


@kernel(inline=True)
def _uses_correction(worker: Worker, pos: Any) -> bool:
    return offers(pos, contract.skeleton) and worker.use.correction


@kernel(inline=True)
def _correction_tables(pos: Any) -> int:
    return 4 if offers(pos, contract.non_pawn_key) else 2


@kernel(inline=True)
def _correction_index(worker: Worker, pos: Any, ply: int, table: int) -> int:
    """By the two moves that led here, the pawn key (`skeleton`), and each side's other pieces."""
    if table == 0:
        key = _row_before(worker, ply, 1) + 3 * _row_before(worker, ply, 2)
    else:
        key = contract.skeleton(pos) if table == 1 else contract.non_pawn_key(pos, table - 2)
        key = 2 * key + contract.to_move(pos)
    return table * CORRECTION_SIZE + (key & (CORRECTION_SIZE - 1))


@kernel(inline=True)
def prefetch_correction(worker: Worker, pos: Any, ply: int) -> None:
    if _uses_correction(worker, pos):
        for table in range(_correction_tables(pos)):
            prefetch(worker.correction_history, _correction_index(worker, pos, ply, table))


@kernel(inline=True)
def staleness(worker: Worker, pos: Any) -> int:
    return contract.staleness(pos) if worker.use.fading else 0


@kernel(inline=True)
def corrected_eval(worker: Worker, pos: Any, ply: int, value: int) -> int:
    """Add the correction to a static evaluation, and then damp a lead that makes no progress."""
    if _uses_correction(worker, pos):
        total = 0
        for table in range(_correction_tables(pos)):
            total += worker.correction_history[_correction_index(worker, pos, ply, table)]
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
        for table in range(_correction_tables(pos)):
            index = _correction_index(worker, pos, ply, table)
            total = worker.correction_history[index] + bonus
            worker.correction_history[index] = max(-limit, min(total, limit))
