"""The conditions and margins of forward pruning, reductions and extensions.

The numbers are in `margins`. `tried` is the move count: how many of the node's moves came before
this one.
"""

import math
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.contract import EVALUATION_LIMIT
from plyforge.jit import kernel, offers, table
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.history import history_score
from plyforge.search.alphabeta.margins import PERCENT
from plyforge.search.alphabeta.ordering import GOOD_NOISY
from plyforge.search.alphabeta.values import INFINITY, LIKELY_WIN
from plyforge.search.alphabeta.worker import Worker

NOT_TRIED = -INFINITY
PROBCUT_REDUCTION = 4
_MAX_PRUNING_DEPTH = 7
_MAX_RAZORING_DEPTH = 4
_MIN_SINGULAR_DEPTH = 5
_QUIESCENCE_EXTRA_PLIES = 4
_MANY_CUTOFFS = 3
_PLY = 100  # reductions are computed in hundredths of a ply
# [depth][moves tried], in 256ths
_LOG_PRODUCTS = table(
    [
        [256 * math.log(depth or 1) * math.log(tried + 1) for tried in range(48)]
        for depth in range(48)
    ],
    np.int16,
)


@kernel(inline=True)
def margin(pos: Any, percent: int) -> int:
    """A percentage of the game's QUIET_MARGIN, in the units of its evaluation."""
    return contract.QUIET_MARGIN(pos) * percent // PERCENT


@kernel(inline=True)
def uses_futility(worker: Worker, pos: Any) -> bool:
    return offers(pos, contract.QUIET_MARGIN) and worker.use.futility


@kernel(inline=True)
def uses_reductions(worker: Worker, pos: Any) -> bool:
    return contract.REDUCTIONS(pos) != 0 and worker.use.reductions


@kernel(inline=True)
def _is_improving(worker: Worker, ply: int) -> bool:
    """Whether the static evaluation is better for the side to move than it was two plies ago."""
    now = worker.stack[ply].static_eval
    return now != tt.NO_EVAL and (ply < 2 or now > worker.stack[ply - 2].static_eval)


# Pruning a whole node


@kernel(inline=True)
def is_reverse_futile(
    worker: Worker, pos: Any, depth: int, ply: int, beta: int, estimate: int
) -> bool:
    """Reverse futility pruning (RFP): the evaluation beats beta by a margin for each ply left."""
    lead = worker.margins.rfp_margin * depth
    lead -= worker.margins.rfp_improving * _is_improving(worker, ply)
    is_shallow = uses_futility(worker, pos) and depth <= _MAX_PRUNING_DEPTH
    return is_shallow and estimate - beta >= margin(pos, max(lead, 0)) and beta > -LIKELY_WIN


@kernel(inline=True)
def is_razored(worker: Worker, pos: Any, depth: int, alpha: int, estimate: int) -> bool:
    """Razoring: so far below alpha, only a capture is likely to help."""
    is_wanted = (
        uses_futility(worker, pos) and _has_captures(worker, pos) and alpha < EVALUATION_LIMIT
    )
    deficit = margin(pos, worker.margins.razor_margin * depth)
    return is_wanted and depth <= _MAX_RAZORING_DEPTH and estimate + deficit < alpha


@kernel(inline=True)
def _has_captures(worker: Worker, pos: Any) -> bool:
    return offers(pos, contract.noisy_moves) and worker.use.quiescence


@kernel(inline=True)
def probcut_beta(worker: Worker, pos: Any, entry: int, depth: int, beta: int) -> int:
    """What a capture must reach in a shallow search, for ProbCut (Buro, 1995). Or NOT_TRIED."""
    raised = beta + margin(pos, worker.margins.probcut_margin)
    is_wanted = (
        offers(pos, contract.QUIET_MARGIN) and worker.use.probcut and _has_captures(worker, pos)
    )
    if not (
        is_wanted
        and depth > PROBCUT_REDUCTION
        and -EVALUATION_LIMIT < beta <= raised < EVALUATION_LIMIT
    ):
        return NOT_TRIED
    is_refuted = tt.depth_of(entry) > depth - PROBCUT_REDUCTION and tt.value_of(entry) < raised
    return NOT_TRIED if is_refuted else raised


@kernel(inline=True)
def null_move_depth(
    worker: Worker, pos: Any, depth: int, ply: int, beta: int, estimate: int
) -> int:
    """Null-move pruning (NMP): how deep to search after passing, or -1 not to try it.

    There are never two null moves in a row, and `can_pass` rules out likely zugzwangs.
    """
    if not (worker.use.null_move and depth >= 2 and estimate >= beta > -LIKELY_WIN):
        return -1
    if worker.stack[ply].plies_from_null == 0 or not contract.can_pass(pos):
        return -1
    lead = (estimate - beta) // max(3 * contract.QUIET_MARGIN(pos), 200)
    reduction = (worker.margins.null_reduction + worker.margins.null_slope * depth) // _PLY
    return max(depth - reduction - min(lead, 2), 0)


# Pruning moves


@kernel(inline=True)
def _base_reduction(worker: Worker, depth: int, tried: int) -> int:
    product: int = _LOG_PRODUCTS[min(depth, 47)][min(tried, 47)]
    return worker.margins.lmr_base + (worker.margins.lmr_slope * product >> 8)


@kernel(inline=True)
def _lmr_depth(worker: Worker, pos: Any, depth: int, tried: int) -> int:
    """The depth that is left for a quiet move after its base reduction."""
    base = _base_reduction(worker, depth, tried) // _PLY if uses_reductions(worker, pos) else 0
    return max(depth - base, 1)


@kernel(inline=True)
def skips_quiets(worker: Worker, pos: Any, depth: int, ply: int, alpha: int, tried: int) -> bool:
    """Whether the remaining quiet moves are pruned, apart from checks.

    Futility pruning does so when no quiet move is likely to lift the evaluation to alpha.
    Move-count pruning (late move pruning, LMP) does so once enough better moves have failed. But
    if they all fell far below the evaluation, there is a threat, which a late move may parry.
    """
    max_move_count = 4 + worker.margins.move_count * depth * depth // PERCENT
    max_move_count >>= not _is_improving(worker, ply)
    depth = _lmr_depth(worker, pos, depth, tried)
    if depth > _MAX_PRUNING_DEPTH:
        return False
    gain = margin(pos, worker.margins.futility_base + worker.margins.futility_margin * depth)
    shortfall = alpha - worker.stack[ply].static_eval
    return shortfall >= gain or (tried > max_move_count and shortfall >= -gain)


@kernel(inline=True)
def has_bad_history_or_see(
    worker: Worker, pos: Any, move: int, depth: int, ply: int, tried: int
) -> bool:
    """History pruning drops a quiet move that keeps failing elsewhere in the tree.

    SEE pruning drops any move whose static exchange loses more than the depth left could win back.
    """
    loss = worker.margins.noisy_see_margin * depth
    if not contract.noise(pos, move):
        depth = _lmr_depth(worker, pos, depth, tried)
        threshold = -worker.margins.history_pruning * depth
        if depth <= _MAX_PRUNING_DEPTH and history_score(worker, pos, ply, move) < threshold:
            return True
        loss = worker.margins.quiet_see_margin * depth * depth
    return depth <= _MAX_PRUNING_DEPTH and not contract.gains(pos, move, -margin(pos, loss))


@kernel(inline=True)
def is_late_in_quiescence(worker: Worker, pos: Any, index: int, ply: int) -> bool:
    """Move-count pruning in quiescence: quiet evasions are skipped once two moves have been tried.

    In a fortress they are all tried, since only one may hold it. Far beyond the root's depth only
    one move a ply is tried, which stops a search explosion among endless captures.
    """
    tried = index - worker.stack[ply].moves_start
    if ply > 2 * worker.root_depth + _QUIESCENCE_EXTRA_PLIES:
        return tried > 0
    if tried <= 1 or worker.move_scores[index] != 0:
        return False
    return contract.discounted_lead(pos, -LIKELY_WIN) == -LIKELY_WIN


# Extensions and reductions


@kernel(inline=True)
def check_extension(worker: Worker, pos: Any, move: int, child: Any, ply: int) -> int:
    """A check that loses no material gets one more ply, up to twice the root's depth."""
    wanted = worker.use.extensions and contract.threatened(child) and ply < 2 * worker.root_depth
    return 1 if wanted and contract.gains(pos, move, 0) else 0


@kernel(inline=True)
def singular_beta(worker: Worker, pos: Any, entry: int, depth: int, ply: int) -> int:
    """The TT move is singular if all others fall short of this value. Or NOT_TRIED."""
    is_wanted = offers(pos, contract.QUIET_MARGIN) and worker.use.singular
    is_wanted = is_wanted and not worker.stack[ply].excludes_tt_move
    if not (is_wanted and depth >= _MIN_SINGULAR_DEPTH and 0 < ply < 2 * worker.root_depth):
        return NOT_TRIED
    is_lower_bound = tt.move_of(entry) != tt.NO_TT_MOVE and tt.bound_of(entry) & tt.LOWER
    is_trusted = is_lower_bound and tt.depth_of(entry) >= depth - 3
    beta = tt.value_of(entry) - margin(pos, worker.margins.singular_margin * depth) // 10
    is_usable = is_trusted and max(abs(beta), tt.value_of(entry)) < LIKELY_WIN
    return beta if is_usable else NOT_TRIED


@kernel(inline=True)
def tt_move_extension(
    worker: Worker, pos: Any, ply: int, shortfall: int, reached_beta: bool, is_pv: bool
) -> int:
    """The plies to add, given by how much the other moves fell short of the singular beta.

    A singular move gets one, and a double extension if no other is near. A move that is not
    singular gets a negative extension if it reached beta before, or if this is a cut node.
    """
    if shortfall > 0:
        is_far = not is_pv and shortfall > margin(pos, worker.margins.double_margin)
        return 1 + (is_far and ply < worker.root_depth)
    return -2 if reached_beta else -int(worker.stack[ply].cut_node)


@kernel(inline=True)
def late_move_reduction(
    worker: Worker, pos: Any, child: Any, index: int, depth: int, ply: int, is_pv: bool
) -> int:
    """Late move reductions (LMR): how many plies less to give the move at `index`."""
    frame, margins = worker.stack[ply], worker.margins
    tried = index - frame.moves_start
    if not uses_reductions(worker, pos) or depth < 3 or tried <= is_pv + (ply == 0):
        return 0
    if contract.threatened(pos):
        return 0
    if worker.move_scores[index] >= GOOD_NOISY:
        return int(frame.cut_node and not is_pv)
    amount = _base_reduction(worker, depth, tried)
    amount += margins.lmr_cut_node * frame.cut_node - margins.lmr_pv * frame.was_pv
    amount += _PLY * (frame.tt_move_is_noisy - contract.threatened(child))
    amount += margins.lmr_worsening * (not _is_improving(worker, ply))
    amount += margins.lmr_cutoffs * (worker.stack[ply + 1].cutoffs >= _MANY_CUTOFFS)
    amount -= margins.lmr_history * history_score(worker, pos, ply, worker.moves[index]) // 10_000
    return max(0, min(amount // _PLY, depth - 2))


@kernel(inline=True)
def surprise_extension(worker: Worker, pos: Any, ply: int, gain: int) -> int:
    """A reduced move that beats alpha by far is searched again a ply deeper than usual."""
    is_wanted = offers(pos, contract.QUIET_MARGIN) and 0 < ply < worker.root_depth
    return int(is_wanted and gain > margin(pos, worker.margins.deeper_margin))
