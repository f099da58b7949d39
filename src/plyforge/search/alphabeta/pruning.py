"""The conditions and margins of forward pruning, reductions and extensions.

Margins are multiples of the game's QUIET_MARGIN, so that one set of formulas suits every game.
`tried` is the move count: how many of the node's moves came before this one.
"""

import math
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.jit import kernel, offers, table
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.history import history_score
from plyforge.search.alphabeta.ordering import GOOD_NOISY
from plyforge.search.alphabeta.values import INFINITY, LIKELY_WIN
from plyforge.search.alphabeta.worker import Worker

NO_SINGULAR_SEARCH = -INFINITY
_MAX_PRUNING_DEPTH = 7
_MIN_SINGULAR_DEPTH = 5
_HISTORY_THRESHOLD = -4000  # for each ply of depth
_QUIESCENCE_EXTRA_PLIES = 4
_PLY = 64  # reductions are computed in 64ths of a ply
# [depth][moves tried]
_LMR_TABLE = table(
    [
        [_PLY * (0.7 + math.log(depth or 1) * math.log(tried + 1) / 2.3) for tried in range(48)]
        for depth in range(48)
    ],
    np.int16,
)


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
    margin = contract.QUIET_MARGIN(pos) * (2 * depth - _is_improving(worker, ply)) // 2
    is_shallow = uses_futility(worker, pos) and depth <= _MAX_PRUNING_DEPTH
    return is_shallow and estimate - beta >= margin and beta > -LIKELY_WIN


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
    return max(depth - 4 - depth // 4 - min(lead, 2), 0)


# Pruning moves


@kernel(inline=True)
def _lmr_depth(worker: Worker, pos: Any, depth: int, tried: int) -> int:
    """The depth that is left for a quiet move after its base reduction."""
    base = _LMR_TABLE[min(depth, 47)][min(tried, 47)] // _PLY if uses_reductions(worker, pos) else 0
    return int(max(depth - base, 1))


@kernel(inline=True)
def skips_quiets(worker: Worker, pos: Any, depth: int, ply: int, alpha: int, tried: int) -> bool:
    """Whether the remaining quiet moves are pruned, apart from checks.

    Move-count pruning (late move pruning, LMP) does so once enough better moves have failed.
    Futility pruning does so when no quiet move is likely to lift the evaluation to alpha.
    """
    max_move_count = (4 + depth * depth) >> (not _is_improving(worker, ply))
    depth = _lmr_depth(worker, pos, depth, tried)
    if depth > _MAX_PRUNING_DEPTH:
        return False
    futility_value = worker.stack[ply].static_eval + contract.QUIET_MARGIN(pos) * (depth + 1)
    return tried > max_move_count or futility_value <= alpha


@kernel(inline=True)
def has_bad_history_or_see(
    worker: Worker, pos: Any, move: int, depth: int, ply: int, tried: int
) -> bool:
    """History pruning drops a quiet move that keeps failing elsewhere in the tree.

    SEE pruning drops any move whose static exchange loses more than the depth left could win back.
    """
    see_margin = contract.QUIET_MARGIN(pos) * depth
    if not contract.noise(pos, move):
        depth = _lmr_depth(worker, pos, depth, tried)
        threshold = _HISTORY_THRESHOLD * depth
        if depth <= _MAX_PRUNING_DEPTH and history_score(worker, pos, ply, move) < threshold:
            return True
        see_margin = contract.QUIET_MARGIN(pos) * depth * depth // 3
    return depth <= _MAX_PRUNING_DEPTH and not contract.gains(pos, move, -see_margin)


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
    """The TT move is singular if all others fall short of this value. Or NO_SINGULAR_SEARCH."""
    is_wanted = offers(pos, contract.QUIET_MARGIN) and worker.use.singular
    is_wanted = is_wanted and not worker.stack[ply].excludes_tt_move
    if not (is_wanted and depth >= _MIN_SINGULAR_DEPTH and 0 < ply < 2 * worker.root_depth):
        return NO_SINGULAR_SEARCH
    is_lower_bound = tt.move_of(entry) != tt.NO_TT_MOVE and tt.bound_of(entry) & tt.LOWER
    is_trusted = is_lower_bound and tt.depth_of(entry) >= depth - 3
    beta = tt.value_of(entry) - contract.QUIET_MARGIN(pos) * depth // 40
    is_usable = is_trusted and max(abs(beta), tt.value_of(entry)) < LIKELY_WIN
    return beta if is_usable else NO_SINGULAR_SEARCH


@kernel(inline=True)
def late_move_reduction(
    worker: Worker, pos: Any, child: Any, index: int, depth: int, ply: int, is_pv: bool
) -> int:
    """Late move reductions (LMR): how many plies less to give the move at `index`."""
    frame = worker.stack[ply]
    tried = index - frame.moves_start
    if not uses_reductions(worker, pos) or depth < 3 or tried <= is_pv + (ply == 0):
        return 0
    if contract.threatened(pos):
        return 0
    if worker.move_scores[index] >= GOOD_NOISY:
        return int(frame.cut_node and not is_pv)
    amount: int = _LMR_TABLE[min(depth, 47)][min(tried, 47)]
    amount += _PLY * (frame.cut_node + frame.tt_move_is_noisy)
    amount -= _PLY * (is_pv + contract.threatened(child))
    amount += _PLY // 2 * (not _is_improving(worker, ply))
    amount -= history_score(worker, pos, ply, worker.moves[index]) // 160
    return max(0, min(amount // _PLY, depth - 2))
