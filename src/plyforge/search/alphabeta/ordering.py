"""The order in which moves are tried.

After the table's move come noisy moves that do not lose material, the two killers, quiet moves by
their history, and last the noisy moves that lose.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.rng import mix
from plyforge.jit import Array, kernel
from plyforge.search.alphabeta.table import digest
from plyforge.search.alphabeta.worker import NOT_QUIET, REPLY_ROWS, Worker

WINNING = 1 << 26
_KILLER = 1 << 25
_QUIET_LIMIT = 1 << 24
LOSING = -(1 << 26)
_HISTORY_LIMIT = 16_000
NO_REPLY_ROW = 0


@kernel(inline=True)
def _swap(worker: Worker, a: int, b: int) -> None:
    worker.moves[a], worker.moves[b] = worker.moves[b], worker.moves[a]
    worker.ranks[a], worker.ranks[b] = worker.ranks[b], worker.ranks[a]


@kernel(inline=True)
def promote(worker: Worker, first: int, end: int, wanted: int) -> bool:
    """Bring to the front the move with a given digest, if there is one."""
    for index in range(first, end):
        if digest(worker.moves[index]) == wanted:
            _swap(worker, first, index)
            worker.ranks[first] = WINNING
            return True
    return False


@kernel(inline=True)
def pick(worker: Worker, first: int, end: int) -> None:
    """Bring the best move to the front. Most nodes end early, so this beats sorting them all."""
    best, best_rank = first, worker.ranks[first]
    for index in range(first + 1, end):
        if worker.ranks[index] > best_rank:
            best, best_rank = index, worker.ranks[index]
    _swap(worker, first, best)


@kernel(inline=False)
def rank_moves(worker: Worker, pos: Any, ply: int, first: int, end: int) -> None:
    frame = worker.frames[ply]
    for index in range(first, end):
        move = worker.moves[index]
        noise = contract.noise(pos, move) if worker.use.ordering else 0
        if noise:
            rank = WINNING if contract.gains(pos, move, 0) else LOSING
            rank += noise + (worker.replies[_noisy_place(pos, move)] + _HISTORY_LIMIT >> 3)
        elif move == frame.killer or move == frame.old_killer:
            rank = _KILLER + (move == frame.killer)
        else:
            bias = contract.move_bias(pos, move) if worker.use.ordering else 0
            rank = max(-_QUIET_LIMIT, min(bias + merit(worker, pos, ply, move), _QUIET_LIMIT))
        worker.ranks[index] = rank


@kernel(inline=True)
def rank_by_noise(worker: Worker, pos: Any, first: int, end: int) -> None:
    for index in range(first, end):
        worker.ranks[index] = contract.noise(pos, worker.moves[index])


@kernel(inline=True)
def reply_row(pos: Any, move: int) -> int:
    return mix(2 * contract.move_slot(pos, move) + contract.to_move(pos)) & (REPLY_ROWS - 1)


@kernel(inline=True)
def _noisy_place(pos: Any, move: int) -> int:
    """Where a noisy move's history is. Moves that win different things keep theirs apart."""
    row = mix(-2 * contract.noise(pos, move) - contract.to_move(pos)) & (REPLY_ROWS - 1)
    return row + contract.move_slot(pos, move)


@kernel(inline=True)
def merit(worker: Worker, pos: Any, ply: int, move: int) -> int:
    """How often a quiet move has refuted: anywhere, and after each of the last two moves."""
    slot = contract.move_slot(pos, move)
    replies = worker.replies[worker.frames[ply].reply_row + slot]
    replies += worker.replies[worker.frames[max(ply - 1, 0)].reply_row + slot]
    return worker.history[contract.to_move(pos)][slot] + replies


@kernel(inline=False)
def learn(worker: Worker, pos: Any, ply: int, depth: int, first: int, refutation: int) -> None:
    """Credit the move at `refutation`, and debit those before it; quiet ones only if it is too."""
    frame, move = worker.frames[ply], worker.moves[refutation]
    is_quiet = not contract.noise(pos, move)
    if is_quiet and worker.use.killers and frame.killer != move:
        frame.killer, frame.old_killer = move, frame.killer
    if not worker.use.history:
        return
    credit = _credit(depth)
    for index in range(first, refutation + 1):
        tried = worker.moves[index]
        if tried == contract.NO_MOVE:
            continue
        slot, change = contract.move_slot(pos, tried), credit if tried == move else -credit
        if contract.noise(pos, tried):
            _nudge(worker.replies, _noisy_place(pos, tried), change)
        elif is_quiet:
            _nudge(worker.history[contract.to_move(pos)], slot, change)
            _nudge(worker.replies, frame.reply_row + slot, change)
            _nudge(worker.replies, worker.frames[max(ply - 1, 0)].reply_row + slot, change)


@kernel(inline=True)
def credit_unrefuted(worker: Worker, ply: int, depth: int) -> None:
    """Credit the quiet move that led to `ply`, for standing up when it was expected to fail."""
    slot = worker.frames[ply].quiet_slot
    if worker.use.history and ply > 1 and slot != NOT_QUIET:
        _nudge(worker.replies, worker.frames[ply - 1].reply_row + slot, _credit(depth))
        _nudge(worker.replies, worker.frames[ply - 2].reply_row + slot, _credit(depth))


@kernel(inline=True)
def _credit(depth: int) -> int:
    return min(200 * depth - 100, 1800)


@kernel(inline=True)
def _nudge(scores: Array[int], index: int, change: int) -> None:
    """Move a score towards a limit by a share of the way left, so that it never overflows."""
    scores[index] += change - scores[index] * abs(change) // _HISTORY_LIMIT
