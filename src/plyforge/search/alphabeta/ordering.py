"""Move ordering, as a move picker does it.

1. The TT move.
2. Good noisy moves, whose static exchange evaluation (SEE) loses nothing, by MVV-LVA and capture
   history.
3. The two killer moves.
4. Quiet moves, by their history score and the game's `move_bias`.
5. Bad noisy moves, which lose material.
"""

from typing import Any

from plyforge.core import contract
from plyforge.jit import kernel
from plyforge.search.alphabeta.history import capture_history_score, history_score
from plyforge.search.alphabeta.transposition import move_hash
from plyforge.search.alphabeta.worker import Worker

GOOD_NOISY = 1 << 26
_KILLER = 1 << 25
_MAX_QUIET = 1 << 24
_BAD_NOISY = -(1 << 26)


@kernel(inline=True)
def tt_move_to_front(worker: Worker, first: int, end: int, tt_move: int) -> bool:
    """Bring the move with this hash to the front, and return whether there is one."""
    for index in range(first, end):
        if move_hash(worker.moves[index]) == tt_move:
            _swap(worker, first, index)
            worker.move_scores[first] = GOOD_NOISY
            return True
    return False


@kernel(inline=False)
def score_moves(worker: Worker, pos: Any, ply: int, first: int, end: int) -> None:
    frame = worker.stack[ply]
    for index in range(first, end):
        move = worker.moves[index]
        mvv_lva = contract.noise(pos, move) if worker.use.ordering else 0
        if mvv_lva:
            score = GOOD_NOISY if contract.gains(pos, move, 0) else _BAD_NOISY
            score += mvv_lva + capture_history_score(worker, pos, move)
        elif move == frame.killer or move == frame.second_killer:
            score = _KILLER + (move == frame.killer)
        else:
            bias = contract.move_bias(pos, move) if worker.use.ordering else 0
            score = max(-_MAX_QUIET, min(bias + history_score(worker, pos, ply, move), _MAX_QUIET))
        worker.move_scores[index] = score


@kernel(inline=True)
def score_by_mvv_lva(worker: Worker, pos: Any, first: int, end: int) -> None:
    for index in range(first, end):
        worker.move_scores[index] = contract.noise(pos, worker.moves[index])


@kernel(inline=True)
def pick_best(worker: Worker, first: int, end: int) -> None:
    """One step of a selection sort. Most nodes cut off early, so this beats sorting every move."""
    best, best_score = first, worker.move_scores[first]
    for index in range(first + 1, end):
        if worker.move_scores[index] > best_score:
            best, best_score = index, worker.move_scores[index]
    _swap(worker, first, best)


@kernel(inline=True)
def _swap(worker: Worker, a: int, b: int) -> None:
    worker.moves[a], worker.moves[b] = worker.moves[b], worker.moves[a]
    worker.move_scores[a], worker.move_scores[b] = worker.move_scores[b], worker.move_scores[a]
