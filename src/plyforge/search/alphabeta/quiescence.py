"""Quiescence search (qsearch): playing out captures and checks before trusting the evaluation."""

from typing import Any

from plyforge.core import contract
from plyforge.jit import clone, kernel
from plyforge.search.alphabeta import history, node, ordering, pruning
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.transposition import LOWER, MISS, NO_EVAL, NO_TT_MOVE, UPPER
from plyforge.search.alphabeta.values import DECISIVE, INFINITY, is_decisive
from plyforge.search.alphabeta.worker import Worker, update_pv


@kernel(inline=False)
def quiescence(worker: Worker, pos: Any, ply: int, alpha: int, beta: int) -> int:
    """Search only the noisy moves, or every evasion when in check. Returns as `search` does."""
    # 1. A finished game or a tablebase hit. A game with no noisy moves is simply evaluated.
    uses_tt = node.has_quiescence(pos) and worker.use.table
    key = node.tt_key(worker, pos, ply) if uses_tt else 0
    tt.prefetch(worker.tt, key)
    value = node.enter(worker, pos, ply)
    if value != node.NOT_TERMINAL:
        return value
    if not (node.has_quiescence(pos) and worker.use.quiescence):
        if node.generate_moves(worker, pos, ply) == 0:
            return node.no_moves_value(pos, ply)
        worker.guesses += 1
        return node.static_eval(worker, pos, ply)

    # 2. TT cutoff.
    entry = tt.probe(worker.tt, key) if uses_tt else MISS
    if entry != MISS and node.is_tt_cutoff(worker, pos, entry, 0, ply, alpha, beta):
        worker.guesses += not tt.is_certain(entry)
        return tt.value_from_tt(entry, ply)

    # 3. Stand pat. Unless it is in check, a side may decline every capture, so its static
    # evaluation is taken as a lower bound.
    if contract.threatened(pos):
        raw_eval, stand_pat = NO_EVAL, -INFINITY
        count = node.generate_moves(worker, pos, ply)
        if count == 0:
            return node.no_moves_value(pos, ply)
        worker.guesses += contract.draw_distance(pos) == node.NEAR_DRAW  # as in the main search
    else:
        worker.guesses += 1
        raw_eval = tt.eval_of(entry) if entry else node.static_eval(worker, pos, ply)
        stand_pat = tt.refined_eval(entry, history.corrected_eval(worker, pos, ply, raw_eval))
        count = 0 if stand_pat >= beta else node.generate_moves(worker, pos, ply, only_noisy=True)
    value = _move_loop(worker, pos, ply, max(alpha, stand_pat), beta, stand_pat, count)

    # 4. The TT store. An entry from the main search is worth more, and is kept.
    if uses_tt and tt.depth_of(entry) == 0 and not (worker.stopped or is_decisive(value)):
        bound = LOWER if value >= beta else UPPER
        tt.store(worker.tt, key, tt.pack(value, raw_eval, NO_TT_MOVE, 0, bound, False))
    return value


@kernel(inline=True)
def _move_loop(
    worker: Worker, pos: Any, ply: int, alpha: int, beta: int, stand_pat: int, count: int
) -> int:
    first = worker.stack[ply].moves_start
    end = worker.stack[ply + 1].moves_start = first + count
    ordering.score_by_mvv_lva(worker, pos, first, end)
    best = stand_pat
    for index in range(first, end):
        ordering.pick_best(worker, index, end)
        move = worker.moves[index]

        # Move-count pruning, then delta and SEE pruning: the exchange must not lose material, and
        # must bring the evaluation within a margin of alpha. They wait until a loss is avoided.
        if pruning.uses_futility(worker, pos) and best > -DECISIVE:
            margin = pruning.margin(pos, worker.margins.delta_margin)
            needed = 0 if stand_pat == -INFINITY else max(alpha - stand_pat - margin, 0)
            is_late = pruning.is_late_in_quiescence(worker, pos, index, ply)
            if is_late or not contract.gains(pos, move, needed):
                worker.guesses += 1
                best = alpha if needed else best
                continue

        child = clone(pos)
        node.make_move(worker, pos, move, child, ply)
        sign, low, high = node.child_window(pos, child, alpha, beta)
        value = sign * quiescence(worker, child, ply + 1, low, high)
        if worker.stopped:
            return 0
        best = max(best, value)
        if value >= beta:
            break
        if value > alpha:
            alpha = value
            update_pv(worker, ply, move)
    return best
