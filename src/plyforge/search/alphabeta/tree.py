"""The recursive search: negamax with a principal variation, failing soft.

`search` returns a value v for the side to move. If v <= alpha it is an upper bound, if v >= beta a
lower bound, and otherwise exact. It leaves `worker.guesses` unchanged only if that is certain.
"""

from typing import Any

from plyforge.core import contract
from plyforge.core.contract import NO_MOVE
from plyforge.core.evaluator import begin, follow
from plyforge.core.rng import mix
from plyforge.jit import clone, kernel
from plyforge.search.alphabeta import correction, endings, ordering, pruning, table
from plyforge.search.alphabeta.endings import GOES_ON, NEAR_DRAW
from plyforge.search.alphabeta.horizon import (
    descend,
    evaluation,
    quiesce,
    settled_value,
    settles,
    window_for,
)
from plyforge.search.alphabeta.table import EXACT, LOWER, MISS, NO_DIGEST, NO_EVALUATION, UPPER
from plyforge.search.alphabeta.values import (
    DECISIVE,
    INFINITY,
    LIKELY_WIN,
    WIN,
    is_decisive,
    rebased,
)
from plyforge.search.alphabeta.worker import NOT_QUIET, Worker, extend_pv


@kernel(inline=False)
def search(worker: Worker, pos: Any, depth: int, ply: int, alpha: int, beta: int) -> int:
    # 1. Is there anything to search?
    if depth <= 0:
        return quiesce(worker, pos, ply, alpha, beta)
    key = endings.table_key(worker, pos, ply)
    table.anticipate(worker.table, key)
    value = settled_value(worker, pos, ply)
    if value != GOES_ON:
        return value

    # 2. A quicker win is already known, or a slower loss.
    if alpha >= WIN - ply or beta <= ply - WIN:
        return WIN - ply if alpha > 0 else ply - WIN

    # 3. The table may have the answer.
    frame, is_partial = worker.frames[ply], worker.frames[ply].skips_table_move
    known = table.probe(worker.table, key) if worker.use.table else MISS
    if known != MISS and not is_partial and settles(worker, pos, known, depth, ply, alpha, beta):
        worker.guesses += not table.is_certain(known)
        return rebased(table.value_of(known), -ply)

    # 4. Off the principal variation, a position that looks far too good is not searched in full.
    plain = frame.evaluation = NO_EVALUATION
    if not contract.threatened(pos):
        plain = table.evaluation_of(known) if known else evaluation(worker, pos, ply)
        frame.evaluation = correction.corrected(worker, pos, ply, plain)
        if beta - alpha == 1 and not is_partial:
            estimate = table.sharpened(known, frame.evaluation)
            value = _optimistic_value(worker, pos, depth, ply, beta, estimate)
            if value >= beta:
                worker.guesses += 1
                return value

    # 5. With no move from the table the node is probably unimportant, and its order is poor.
    best_digest = table.digest_of(known)
    if depth >= 4 and best_digest == NO_DIGEST and pruning.reduces(worker, pos):
        depth -= worker.use.table

    # 6. If no other move comes near the table's, that one deserves more depth. If another reaches
    # beta as well, one of the two will surely hold.
    extension, bar = 0, pruning.singular_bar(worker, pos, known, depth, ply)
    if bar != pruning.NO_BAR:
        rival = _best_of_the_rest(worker, pos, (depth - 1) >> 1, ply, bar)
        if rival >= bar >= beta:
            worker.guesses += 1
            return bar
        extension = 1 if rival < bar else -(table.value_of(known) >= beta or frame.expects_cut)
    frame.table_move_extension = extension

    # 7. Search the moves. Near a counter's draw the key stops telling counts apart: a guess.
    guesses = worker.guesses
    value, best_move = _search_moves(worker, pos, depth, ply, alpha, beta, best_digest)
    worker.guesses += contract.draw_distance(pos) == NEAR_DRAW
    bound = LOWER if value >= beta else EXACT if value > alpha else UPPER
    if is_decisive(value) and bound & (LOWER if value > 0 else UPPER):
        worker.guesses = guesses

    # 8. Remember the result.
    if is_partial or worker.stopped:
        return value
    if bound == UPPER and frame.expects_cut:
        ordering.credit_unrefuted(worker, ply, depth)
    correction.learn(worker, pos, ply, depth, value, bound, best_move)
    if worker.use.table:
        best_digest = best_digest if best_move == NO_MOVE else table.digest(best_move)
        certain, stored = worker.guesses == guesses, rebased(value, ply)
        data = table.entry(stored, plain, best_digest, min(depth, 255), bound, certain)
        table.store(worker.table, key, data)
    return value


@kernel(inline=True)
def _best_of_the_rest(worker: Worker, pos: Any, depth: int, ply: int, bar: int) -> int:
    """Test against `bar` all the moves but the table's. The answer only steers the search."""
    frame, guesses = worker.frames[ply], worker.guesses
    frame.skips_table_move = True
    value = search(worker, pos, depth, ply, bar - 1, bar)
    frame.skips_table_move, frame.pv_length, worker.guesses = False, 0, guesses
    return value


@kernel(inline=True)
def _optimistic_value(
    worker: Worker, pos: Any, depth: int, ply: int, beta: int, estimate: int
) -> int:
    """A value of beta or more that it seems safe to assume, or else less than beta."""
    frame, below = worker.frames[ply], worker.frames[ply + 1]
    if pruning.is_far_above(worker, pos, depth, ply, beta, estimate):
        return (estimate + beta + 1) >> 1
    null_depth = pruning.null_move_depth(worker, pos, depth, ply, beta, estimate)
    if null_depth < 0:
        return -INFINITY
    child = clone(pos)
    contract.pass_turn(child)
    follow(worker.evaluator, pos, NO_MOVE, child, ply)
    below.first_move = frame.first_move
    if endings.depends_on_path(pos):
        below.path = frame.path + mix(worker.past[worker.known + ply])  # unlike any real move's
    below.reply_row, below.quiet_slot = ordering.NO_REPLY_ROW, NOT_QUIET
    below.reach, below.expects_cut = 0, False
    guesses = worker.guesses
    worker.salt += worker.pass_salt
    value = -search(worker, child, null_depth, ply + 1, -beta, 1 - beta)
    worker.salt -= worker.pass_salt
    worker.guesses = guesses
    return beta if value >= LIKELY_WIN else value  # a win after passing proves nothing


@kernel(inline=True)
def _search_moves(
    worker: Worker, pos: Any, depth: int, ply: int, alpha: int, beta: int, table_digest: int
) -> tuple[int, int]:
    """The node's value, and its best move or NO_MOVE if none beat alpha."""
    first = worker.frames[ply].first_move
    end = worker.frames[ply + 1].first_move = first + endings.list_moves(worker, pos, ply)
    if first == end:
        return endings.value_without_moves(pos, ply), NO_MOVE
    worker.frames[ply + 1].killer = worker.frames[ply + 1].old_killer = NO_MOVE
    # The table's move is so often enough that the rest are ranked only after it fails.
    unranked = first + (table_digest and ordering.promote(worker, first, end, table_digest))
    is_noisy = unranked > first and contract.noise(pos, worker.moves[first]) != 0
    worker.frames[ply].has_noisy_table_move = is_noisy
    may_prune = pruning.prunes(worker, pos) and not contract.threatened(pos)
    best, best_move, guesses, futile = -INFINITY, NO_MOVE, worker.guesses, False

    skipped = unranked > first and worker.frames[ply].skips_table_move
    if skipped:
        worker.moves[first] = NO_MOVE
    for index in range(first + skipped, end):
        if index == unranked:
            ordering.rank_moves(worker, pos, ply, index, end)
        if index >= unranked and not futile:
            ordering.pick(worker, index, end)
        move = worker.moves[index]

        # Prune only once some move avoids a loss, so that a loss is always proven.
        if may_prune and best > -LIKELY_WIN and worker.ranks[index] < ordering.WINNING:
            tried = index - first
            futile = futile or pruning.are_quiet_moves_futile(worker, pos, depth, ply, alpha, tried)
            is_idle = futile and not (contract.noise(pos, move) or contract.threatens(pos, move))
            if is_idle or pruning.is_hopeless(worker, pos, move, depth, ply, tried):
                worker.moves[index] = NO_MOVE
                worker.guesses += 1
                continue

        guesses_before = worker.guesses
        value = _search_move(worker, pos, index, depth, ply, alpha, beta)
        if worker.stopped:
            break
        best = max(best, value)
        if value >= beta:
            worker.guesses = guesses + worker.guesses - guesses_before  # the others do not matter
            ordering.learn(worker, pos, ply, depth, first, index)
            return best, move
        if value > alpha:
            alpha, best_move = value, move
            extend_pv(worker, ply, move)
    return best, best_move


@kernel(inline=True)
def _search_move(
    worker: Worker, pos: Any, index: int, depth: int, ply: int, alpha: int, beta: int
) -> int:
    """The value of `worker.moves[index]`. A later move first has to pass cheaper tests."""
    move, child = worker.moves[index], clone(pos)
    descend(worker, pos, move, child, ply)
    frame, below = worker.frames[ply], worker.frames[ply + 1]
    singular = frame.table_move_extension if index == frame.first_move else 0
    full_depth = depth - 1 + (singular or pruning.extension(worker, pos, move, child, ply))
    is_pv = beta - alpha > 1
    reduction = pruning.reduction(worker, pos, child, index, depth, ply, is_pv)
    is_scouted = is_pv and worker.use.scout and index > frame.first_move
    guesses = worker.guesses
    while True:
        ceiling = alpha + 1 if is_scouted or reduction else beta
        sign, low, high = window_for(pos, child, alpha, ceiling)
        worker.guesses = guesses
        below.expects_cut = high - low == 1 and (reduction > 0 or not frame.expects_cut)
        value = sign * search(worker, child, full_depth - reduction, ply + 1, low, high)
        if value <= alpha or worker.stopped:
            return value
        if reduction:
            reduction = 0
        elif is_scouted and (value < beta or ply == 0 or value >= DECISIVE):
            is_scouted = False
        else:
            return value


@kernel(release_gil=True)
def search_root_move(
    worker: Worker, root: Any, move: int, index: int, depth: int, alpha: int, beta: int
) -> int:
    """The value of the root's move that comes `index`-th. Its line is left in `worker.pv[0]`."""
    frame = worker.frames[0]
    begin(worker.evaluator, root)
    frame.evaluation = NO_EVALUATION if contract.threatened(root) else evaluation(worker, root, 0)
    worker.frames[1].first_move = index + 1
    worker.past[worker.known] = contract.trace(root)
    worker.root_depth = depth
    worker.moves[index] = move
    worker.ranks[index] = ordering.WINNING if contract.noise(root, move) else 0
    value = _search_move(worker, root, index, depth, 0, alpha, beta)
    extend_pv(worker, 0, move)
    return value
