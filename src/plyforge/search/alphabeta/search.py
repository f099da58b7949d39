"""The main search: fail-soft negamax alpha-beta with principal variation search (PVS).

`search` returns a value v for the side to move. If v <= alpha it is an upper bound, if v >= beta a
lower bound, and otherwise exact. Every step that assumes a result without searching it adds to
`worker.guesses`, so a search that leaves that counter unchanged has a certain result.
"""

from typing import Any

from plyforge.core import contract, evaluator
from plyforge.core.chance import chance_kernel, is_chance, total_weight, weight
from plyforge.core.contract import NO_MOVE
from plyforge.core.rng import mix
from plyforge.jit import clone, kernel
from plyforge.search.alphabeta import chance, history, node, ordering, pruning
from plyforge.search.alphabeta import transposition as tt
from plyforge.search.alphabeta.chance import SURE_WIN
from plyforge.search.alphabeta.pruning import NOT_TRIED, PROBCUT_REDUCTION
from plyforge.search.alphabeta.quiescence import quiescence
from plyforge.search.alphabeta.transposition import EXACT, LOWER, MISS, NO_EVAL, NO_TT_MOVE, UPPER
from plyforge.search.alphabeta.values import DECISIVE, INFINITY, LIKELY_WIN, WIN, is_decisive
from plyforge.search.alphabeta.worker import NOT_QUIET, Worker, update_pv


@kernel(inline=False)
def search(worker: Worker, pos: Any, depth: int, ply: int, alpha: int, beta: int) -> int:
    # 1. A chance node is the mean of its outcomes. Quiescence at the horizon. A finished game or a
    # tablebase hit needs no search.
    if is_chance(pos):
        return _expectiminimax(pos, worker, depth, ply, alpha, beta)
    if depth <= 0:
        return quiescence(worker, pos, ply, alpha, beta)
    key = node.tt_key(worker, pos, ply)
    tt.prefetch(worker.tt, key)
    value = node.enter(worker, pos, ply)
    if value != node.NOT_TERMINAL:
        return value

    # 2. Mate distance pruning. No line from here can beat a quicker win that is already known.
    if alpha >= WIN - ply or beta <= ply - WIN:
        return WIN - ply if alpha > 0 else ply - WIN

    # 3. TT cutoff. An earlier search of this position has already put it outside the window.
    frame, is_partial = worker.stack[ply], worker.stack[ply].excludes_tt_move
    entry = tt.probe(worker.tt, key) if worker.use.table else MISS
    is_usable = entry != MISS and not is_partial
    if is_usable and node.is_tt_cutoff(worker, pos, entry, depth, ply, alpha, beta):
        worker.guesses += not tt.is_certain(entry)
        return tt.value_from_tt(entry, ply)

    # 4. Static evaluation, with correction history. In check, steps 4 and 5 are skipped.
    is_pv, raw_eval = beta - alpha > 1, NO_EVAL
    frame.static_eval, frame.was_pv = NO_EVAL, is_pv or tt.was_pv(entry)
    worker.stack[ply + 2].cutoffs = 0
    if not contract.threatened(pos):
        raw_eval = tt.eval_of(entry) if entry else node.static_eval(worker, pos, ply)
        frame.static_eval = history.corrected_eval(worker, pos, ply, raw_eval)

        # 5. Forward pruning of the whole node, but never of a PV node.
        if not (is_pv or is_partial):
            value = _pruned_value(worker, pos, entry, depth, ply, beta)
            if value != NOT_TRIED:
                worker.guesses += 1
                return value

    # 6. Internal iterative reduction (IIR). A node with no TT move is ordered badly and seldom
    # matters. If it does, the next iteration finds a TT move here and searches it in full.
    tt_move = tt.move_of(entry)
    if depth >= 4 and tt_move == NO_TT_MOVE and pruning.uses_reductions(worker, pos):
        depth -= worker.use.table

    # 7. Singular extension. If no other move comes near the TT move, the value rests on that one,
    # so it gets more depth. Multi-cut: if another move also reaches beta, one of the two will hold.
    extension, singular_beta = 0, pruning.singular_beta(worker, pos, entry, depth, ply)
    if singular_beta != NOT_TRIED:
        others = _singular_search(worker, pos, (depth - 1) >> 1, ply, singular_beta)
        if others >= singular_beta >= beta:
            worker.guesses += 1
            return singular_beta
        shortfall, reached_beta = singular_beta - others, tt.value_of(entry) >= beta
        extension = pruning.tt_move_extension(worker, pos, ply, shortfall, reached_beta, is_pv)
    frame.tt_move_extension = extension

    # 8. The move loop. A proven win or loss needs no guess. But where TT keys are about to include
    # the draw counter, any other result may depend on that counter, so it is never certain.
    guesses = worker.guesses
    value, best_move = _move_loop(worker, pos, depth, ply, alpha, beta, tt_move)
    worker.guesses += contract.draw_distance(pos) == node.NEAR_DRAW
    bound = LOWER if value >= beta else EXACT if value > alpha else UPPER
    if is_decisive(value) and bound & (LOWER if value > 0 else UPPER):
        worker.guesses = guesses

    # 9. History updates and the TT store. A search of only some of the moves records nothing.
    if is_partial or worker.stopped:
        return value
    if bound == UPPER and frame.cut_node:
        history.reward_previous_move(worker, ply, depth)
    history.update_correction(worker, pos, ply, depth, value, bound, best_move)
    if worker.use.table:
        tt_move = tt_move if best_move == NO_MOVE else tt.move_code(best_move)
        certain, stored = worker.guesses == guesses, tt.value_to_tt(value, ply)
        new_entry = tt.pack(stored, raw_eval, tt_move, min(depth, 255), bound, certain)
        tt.store(worker.tt, key, tt.marked_as_pv(new_entry, is_pv or tt.was_pv(entry)))
    return value


@kernel(inline=True)
def _pruned_value(worker: Worker, pos: Any, entry: int, depth: int, ply: int, beta: int) -> int:
    """A guess at a value outside the null window, which is never decisive. Or NOT_TRIED."""
    estimate = tt.refined_eval(entry, worker.stack[ply].static_eval)

    # a. Reverse futility pruning. A shallow search seldom loses so big a lead over beta.
    if pruning.is_reverse_futile(worker, pos, depth, ply, beta, estimate):
        return (estimate + beta + 1) >> 1

    # b. Razoring. Far below alpha, quiescence search decides whether to search at all.
    guesses = worker.guesses
    if pruning.is_razored(worker, pos, depth, beta - 1, estimate):
        value = quiescence(worker, pos, ply, beta - 1, beta)
        if -LIKELY_WIN < value < beta:
            return value

    # c. Null-move pruning. Outside zugzwang, some move is at least as good as passing.
    value = _null_move_search(worker, pos, depth, ply, beta, estimate)

    # d. ProbCut. A capture that is far above beta in a shallow search is likely to stay above it.
    if value < beta:
        raised_beta = pruning.probcut_beta(worker, pos, entry, depth, beta)
        if raised_beta != NOT_TRIED:
            value = _probcut_search(worker, pos, depth, ply, raised_beta) - (raised_beta - beta)
    worker.guesses = guesses
    return value if value >= beta else NOT_TRIED


@chance_kernel
def _expectiminimax(pos: Any, worker: Worker, depth: int, ply: int, alpha: int, beta: int) -> int:
    """The value of a chance node for the first side, with Star1 pruning (Ballard, 1983).

    No outcome is worth more than SURE_WIN to either side. So those that have been searched may put
    the mean outside the window whatever the rest are worth. A roll costs no depth.
    """
    value = node.enter(worker, pos, ply)
    if value != node.NOT_TERMINAL:
        return value
    first, count = worker.stack[ply].moves_start, chance.list_outcomes(worker, pos, ply)
    outcomes = worker.moves[first : first + count]
    all_weights, total, rest = total_weight(pos, outcomes), 0.0, 1.0
    for move in outcomes:
        share = weight(pos, move) / all_weights
        rest = max(rest - share, 0.0)
        low, high = chance.star1_window(alpha, beta, total, share, rest)
        if low >= SURE_WIN or high <= -SURE_WIN:  # not even this outcome needs a search
            value = SURE_WIN if low >= SURE_WIN else -SURE_WIN
        else:
            child = clone(pos)
            chance.play_outcome(worker, pos, move, child, ply)
            sign, a, b = node.child_window(pos, child, max(low, -SURE_WIN), min(high, SURE_WIN))
            value = contract.clamped(sign * search(worker, child, depth, ply + 1, a, b))
        total += share * value
        if value <= low or value >= high or worker.stopped:
            total += rest * (SURE_WIN if value <= low else -SURE_WIN)
            break
    worker.stack[ply + 1].breadth = 0
    worker.guesses += count > 0  # a mean is never a proof
    return round(total) if count else node.no_moves_value(pos, ply)


@kernel(inline=True)
def _null_move_search(
    worker: Worker, pos: Any, depth: int, ply: int, beta: int, estimate: int
) -> int:
    """The value of passing, by a reduced null-window search, or -INFINITY if that is not tried."""
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    null_depth = pruning.null_move_depth(worker, pos, depth, ply, beta, estimate)
    if null_depth < 0:
        return -INFINITY
    child = clone(pos)
    contract.pass_turn(child)
    evaluator.update(worker.evaluator, pos, NO_MOVE, child, ply)
    next_frame.moves_start = frame.moves_start
    if node.depends_on_path(pos):  # the key is mixed so that it differs from any real move's
        next_frame.path_key = frame.path_key + mix(worker.past[worker.root_index + ply])
    next_frame.continuation_row, next_frame.quiet_slot = history.NULL_MOVE_ROW, NOT_QUIET
    next_frame.plies_from_null, next_frame.cut_node = 0, False
    worker.key_salt += worker.null_move_salt
    value = -search(worker, child, null_depth, ply + 1, -beta, 1 - beta)
    worker.key_salt -= worker.null_move_salt
    return beta if value >= LIKELY_WIN else value  # a win after passing proves nothing


@kernel(inline=False)
def _probcut_search(worker: Worker, pos: Any, depth: int, ply: int, raised_beta: int) -> int:
    """The value of a noisy move that reaches `raised_beta` in a shallow search, or -INFINITY."""
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    first = frame.moves_start
    end = next_frame.moves_start = first + node.generate_moves(worker, pos, ply, only_noisy=True)
    ordering.score_by_mvv_lva(worker, pos, first, end)
    for index in range(first, end):
        ordering.pick_best(worker, index, end)
        move = worker.moves[index]
        if not contract.gains(pos, move, raised_beta - frame.static_eval):
            continue
        child = clone(pos)
        node.make_move(worker, pos, move, child, ply)
        next_frame.cut_node = not frame.cut_node
        sign, low, high = node.child_window(pos, child, raised_beta - 1, raised_beta)
        value = sign * quiescence(worker, child, ply + 1, low, high)
        if value >= raised_beta:
            value = sign * search(worker, child, depth - PROBCUT_REDUCTION, ply + 1, low, high)
        if value >= raised_beta:
            return contract.clamped(value)
    return -INFINITY


@kernel(inline=True)
def _singular_search(worker: Worker, pos: Any, depth: int, ply: int, singular_beta: int) -> int:
    """Search every move but the TT move. The result only steers the search, so it is no guess."""
    frame, guesses = worker.stack[ply], worker.guesses
    frame.excludes_tt_move, was_pv = True, frame.was_pv
    value = search(worker, pos, depth, ply, singular_beta - 1, singular_beta)
    frame.excludes_tt_move, frame.was_pv, frame.pv_length = False, was_pv, 0
    worker.guesses = guesses
    return value


@kernel(inline=True)
def _move_loop(
    worker: Worker, pos: Any, depth: int, ply: int, alpha: int, beta: int, tt_move: int
) -> tuple[int, int]:
    """The node's value, and its best move or NO_MOVE if none beat alpha."""
    # a. Staged move generation. A singular search leaves out the TT move.
    if not ordering.begin(worker, pos, ply, tt_move):
        return node.no_moves_value(pos, ply), NO_MOVE
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    next_frame.killer = next_frame.second_killer = NO_MOVE
    history.note_threats(worker, pos, ply)
    first, has_tt_move = frame.moves_start, ordering.starts_with_tt_move(worker, ply)
    frame.tt_move_is_noisy = has_tt_move and contract.noise(pos, worker.moves[first]) != 0
    excluded = worker.moves[first] if has_tt_move and frame.excludes_tt_move else NO_MOVE
    may_prune = pruning.uses_futility(worker, pos) and not contract.threatened(pos)
    best, best_move, guesses, skips_quiets = -INFINITY, NO_MOVE, worker.guesses, False

    for index in range(first, first + contract.MAX_MOVES(pos)):
        # b. Move-count and futility pruning of quiet moves, then history and SEE pruning. They wait
        # until some move has avoided a loss, so a loss is always proven.
        tried, prunes = index - first, may_prune and best > -LIKELY_WIN
        if prunes and not skips_quiets:
            skips_quiets = pruning.skips_quiets(worker, pos, depth, ply, alpha, tried)
        if not ordering.pick(worker, pos, ply, index, skips_quiets):
            break
        move = worker.moves[index]
        if move == excluded:
            continue
        is_doubtful = prunes and worker.move_scores[index] < ordering.GOOD_NOISY
        if is_doubtful and pruning.has_bad_history_or_see(worker, pos, move, depth, ply, tried):
            worker.moves[index] = NO_MOVE
            worker.guesses += 1
            continue

        guesses_before = worker.guesses
        value = _search_move(worker, pos, index, depth, ply, alpha, beta)
        if worker.stopped:
            break
        best = max(best, value)

        # c. Beta cutoff. It rests on this move alone, so guesses about the others do not count.
        if value >= beta:
            worker.guesses = guesses + worker.guesses - guesses_before
            frame.cutoffs += 1
            history.update_on_cutoff(worker, pos, ply, depth, first + (excluded != NO_MOVE), index)
            return best, move
        if value > alpha:
            alpha, best_move = value, move
            update_pv(worker, ply, move)
    return best, best_move


@kernel(inline=True)
def _search_move(
    worker: Worker, pos: Any, index: int, depth: int, ply: int, alpha: int, beta: int
) -> int:
    """The value of `worker.moves[index]`, by late move reductions (LMR) and PVS.

    A late move is searched first at a reduced depth and with a null window. Both are safe, because
    a move that beats alpha is searched again: at the full depth, and then with the full window.
    """
    move, child = worker.moves[index], clone(pos)
    node.make_move(worker, pos, move, child, ply)
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    singular = frame.tt_move_extension if index == frame.moves_start else 0
    full_depth = depth - 1 + (singular or pruning.check_extension(worker, pos, move, child, ply))
    is_pv = beta - alpha > 1
    reduction = pruning.late_move_reduction(worker, pos, child, index, depth, ply, is_pv)
    null_window = is_pv and worker.use.scout and index > frame.moves_start
    guesses = worker.guesses
    while True:
        trial_beta = alpha + 1 if null_window or reduction else beta
        sign, low, high = node.child_window(pos, child, alpha, trial_beta)
        worker.guesses = guesses
        next_frame.cut_node = high - low == 1 and (reduction > 0 or not frame.cut_node)
        value = sign * search(worker, child, full_depth - reduction, ply + 1, low, high)
        if value <= alpha or worker.stopped:
            return value
        if reduction:
            reduction = 0
            full_depth += pruning.surprise_extension(worker, pos, ply, value - alpha)
        elif null_window and (value < beta or ply == 0 or value >= DECISIVE):
            null_window = False
        else:
            return value


@kernel(release_gil=True)
def search_root_move(
    worker: Worker, root: Any, move: int, index: int, depth: int, alpha: int, beta: int
) -> int:
    """The value of the root's move that comes `index`-th. Its PV is left in `worker.pv[0]`."""
    frame = worker.stack[0]
    frame.static_eval = NO_EVAL if contract.threatened(root) else node.static_eval(worker, root, 0)
    frame.was_pv, worker.stack[1].moves_start, worker.stack[1].cutoffs = True, index + 1, 0
    history.note_threats(worker, root, 0)
    worker.past[worker.root_index] = contract.trace(root)
    worker.root_depth = depth
    worker.moves[index] = move
    worker.move_scores[index] = ordering.GOOD_NOISY if contract.noise(root, move) else 0
    value = _search_move(worker, root, index, depth, 0, alpha, beta)
    update_pv(worker, 0, move)
    return value
