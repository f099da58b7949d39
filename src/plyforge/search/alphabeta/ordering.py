"""Move ordering, by a staged move picker. Most nodes cut off early, and skip the later stages.

1. The TT move. If the game can tell that it is legal, no move has been generated yet.
2. Good noisy moves, whose static exchange evaluation (SEE) loses nothing, by MVV-LVA and capture
   history.
3. The two killer moves, and then quiet moves, by their history score and the game's `move_bias`.
4. Bad noisy moves, which lose material.

A ply's moves lie in `worker.moves`, from its frame's `moves_start` to that of the next frame.
Those that have been picked are at the front, in the order in which they were picked.
"""

from typing import Any

from plyforge.core import contract
from plyforge.jit import kernel
from plyforge.search.alphabeta import node
from plyforge.search.alphabeta.history import capture_history_score, history_score
from plyforge.search.alphabeta.transposition import NO_TT_MOVE, move_code, move_in_code
from plyforge.search.alphabeta.worker import Worker

GOOD_NOISY = 1 << 26
_KILLER = 1 << 25
_MAX_QUIET = 1 << 24
_BAD_NOISY = -(1 << 26)

_TT_MOVE, _SCORE_NOISY, _GOOD_NOISY, _THE_REST = range(4)


@kernel(inline=True)
def begin(worker: Worker, pos: Any, ply: int, tt_move: int) -> bool:
    """Start the picker, and return whether there is any legal move."""
    frame, move = worker.stack[ply], move_in_code(tt_move)
    first = frame.moves_start
    if (
        move != contract.NO_MOVE
        and not node.depends_on_past(pos)
        and contract.surely_legal(pos, move)
    ):
        worker.moves[first], worker.move_scores[first] = move, GOOD_NOISY
        worker.stack[ply + 1].moves_start = first + 1
        frame.stage, frame.is_generated, frame.has_quiets = _TT_MOVE, False, True
        return True
    count = node.generate_moves(worker, pos, ply)
    worker.stack[ply + 1].moves_start = first + count
    begin_generated(worker, ply, tt_move)
    return count > 0


@kernel(inline=True)
def begin_generated(worker: Worker, ply: int, tt_move: int) -> None:
    frame = worker.stack[ply]
    is_found = tt_move != NO_TT_MOVE and _bring_to_front(worker, ply, tt_move)
    frame.stage = _TT_MOVE if is_found else _SCORE_NOISY
    frame.is_generated = frame.has_quiets = True


@kernel(inline=True)
def starts_with_tt_move(worker: Worker, ply: int) -> bool:
    """Ask before the first move is picked."""
    return worker.stack[ply].stage == _TT_MOVE


@kernel(inline=True)
def pick(worker: Worker, pos: Any, ply: int, index: int, skips_quiets: bool) -> bool:
    """Bring the next move to `index`, or return False if none is left.

    `skips_quiets` drops the quiet moves that are left, apart from checks. That is a guess.
    """
    frame = worker.stack[ply]
    if frame.stage == _TT_MOVE:
        frame.stage = _SCORE_NOISY
        return True
    if frame.stage == _SCORE_NOISY:
        _score_noisy(worker, pos, ply, index)
        frame.stage = _GOOD_NOISY
    if frame.stage == _GOOD_NOISY and _pick_good_noisy(worker, pos, index, frame.noisy_end):
        return True
    if skips_quiets and frame.has_quiets:
        _drop_quiets(worker, pos, ply, index)
        frame.has_quiets = False
    end = worker.stack[ply + 1].moves_start
    if frame.stage == _GOOD_NOISY:
        _score_quiets(worker, pos, ply, frame.noisy_end, end)
        frame.stage = _THE_REST
    if index < end:
        pick_best(worker, index, end)
    return index < end


@kernel(inline=True)
def _bring_to_front(worker: Worker, ply: int, tt_move: int) -> bool:
    first = worker.stack[ply].moves_start
    for index in range(first, worker.stack[ply + 1].moves_start):
        if move_code(worker.moves[index]) == tt_move:
            _swap(worker, first, index)
            worker.move_scores[first] = GOOD_NOISY
            return True
    return False


@kernel(inline=False)
def _score_noisy(worker: Worker, pos: Any, ply: int, first: int) -> None:
    """Put the noisy moves from `first` on before the quiet ones. Their SEE waits until needed."""
    frame = worker.stack[ply]
    if not frame.is_generated:
        tt_move = move_code(worker.moves[frame.moves_start])
        worker.stack[ply + 1].moves_start = frame.moves_start + node.generate_moves(
            worker, pos, ply
        )
        _bring_to_front(worker, ply, tt_move)
    noisy_end = first
    for index in range(first, worker.stack[ply + 1].moves_start if worker.use.ordering else first):
        move = worker.moves[index]
        mvv_lva = contract.noise(pos, move)
        if mvv_lva:
            worker.moves[index], worker.moves[noisy_end] = worker.moves[noisy_end], move
            score = mvv_lva + capture_history_score(worker, pos, move)
            worker.move_scores[noisy_end] = GOOD_NOISY + score
            noisy_end += 1
    frame.noisy_end = noisy_end


@kernel(inline=True)
def _pick_good_noisy(worker: Worker, pos: Any, index: int, end: int) -> bool:
    while index < end:
        pick_best(worker, index, end)
        if worker.move_scores[index] < GOOD_NOISY:
            return False
        if contract.gains(pos, worker.moves[index], 0):
            return True
        worker.move_scores[index] += _BAD_NOISY - GOOD_NOISY
    return False


@kernel(inline=False)
def _drop_quiets(worker: Worker, pos: Any, ply: int, first: int) -> None:
    """What is kept stays in order, so the noisy moves stay where they are if they are first."""
    kept, end = first, worker.stack[ply + 1].moves_start
    for index in range(first, end):
        move = worker.moves[index]
        if contract.noise(pos, move) or contract.threatens(pos, move):
            _swap(worker, kept, index)
            kept += 1
    worker.stack[ply + 1].moves_start = kept
    worker.guesses += kept < end


@kernel(inline=False)
def _score_quiets(worker: Worker, pos: Any, ply: int, first: int, end: int) -> None:
    frame = worker.stack[ply]
    for index in range(first, end):
        move = worker.moves[index]
        if move == frame.killer or move == frame.second_killer:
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
    """One step of a selection sort, which beats sorting moves that are never reached."""
    best, best_score = first, worker.move_scores[first]
    for index in range(first + 1, end):
        if worker.move_scores[index] > best_score:
            best, best_score = index, worker.move_scores[index]
    _swap(worker, first, best)


@kernel(inline=True)
def _swap(worker: Worker, a: int, b: int) -> None:
    worker.moves[a], worker.moves[b] = worker.moves[b], worker.moves[a]
    worker.move_scores[a], worker.move_scores[b] = worker.move_scores[b], worker.move_scores[a]
