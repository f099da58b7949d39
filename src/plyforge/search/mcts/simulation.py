"""One simulation of MCTS: selection, expansion, rollout and backup.

`descend` and `back_up` keep all their state in the thread's record. The guided search relies on
that: it descends with many records, evaluates their leaves in one batch, and then backs each up.
"""

import math
from typing import Any

from plyforge import jit
from plyforge.core import contract, rollouts, state_kernels
from plyforge.core.chance import chance_kernel, is_chance
from plyforge.core.contract import CHANCE, DRAW, FIRST, ONGOING
from plyforge.core.rng import below
from plyforge.core.rollouts import EVEN
from plyforge.jit import Array, atomic_load, clone, hook, kernel, offers, words_at, words_of
from plyforge.search.mcts.nodes import EXPANDING, LEAF, NO_CHILD, REWARD_SCALE, ROOT, MctsNode
from plyforge.search.mcts.outcomes import select_outcome, set_probabilities
from plyforge.search.mcts.proofs import UNPROVEN, are_lines_proven, prove, result_in
from plyforge.search.mcts.thread import (
    MAX_DEPTH,
    NODES_USED,
    SHARED_WORDS,
    SIMULATIONS_STARTED,
    STOP,
    MctsThread,
)

_MAX_RAVE_VISITS = 1 << 22  # the counts are 32-bit floats, which lose precision beyond this


def _word_of(name: str) -> int:
    assert MctsNode._dtype.fields is not None
    return MctsNode._dtype.fields[name][1] // 8


# The fields that threads race for, as indices into `words_of(node)`.
_VISITS, _REWARD, _FIRST_CHILD = map(_word_of, ("visits", "reward", "first_child"))


@kernel(release_gil=True)
def run_simulations(thread: MctsThread, nodes: Array[MctsNode], root: Any) -> bool:
    """Returns True when the search is finished, and False if it is stopped or the tree is full."""
    shared = words_at(thread.shared_address, SHARED_WORDS)
    while not atomic_load(shared, STOP) and atomic_load(shared, NODES_USED) <= thread.tree_limit:
        if thread.max_depth > thread.depth_limit:
            return True
        if are_lines_proven(nodes, contract.to_move(root), thread.multipv):
            return True
        if jit.atomic_add(shared, SIMULATIONS_STARTED, 1) >= thread.node_limit:
            return True
        _simulate(thread, nodes, clone(root))
    return False


@kernel(inline=True)
def _simulate(thread: MctsThread, nodes: Array[MctsNode], pos: Any) -> None:
    # Steps 1 and 2: selection and expansion. A leaf whose result is proven needs no rollout.
    result = descend(thread, nodes, pos)
    if result != ONGOING:
        back_up(thread, nodes, rollouts.reward_of(result))
        return

    # Step 3: rollout. Step 4: backup.
    reward = rollouts.roll_out(thread.rollout_policy, pos, thread.playout, thread.move_list.moves)
    back_up(thread, nodes, reward)
    if rollouts.COUNTS_POINTS(thread.rollout_policy):
        first_move = thread.path[1] - nodes[ROOT].first_child
        thread.lead_sums[first_move] += thread.playout.lead
        thread.lead_counts[first_move] += 1


@kernel
def descend(thread: MctsThread, nodes: Array[Any], pos: Any) -> int:
    """Play `pos` from the root down to a leaf, expanding at most one node on the way.

    Returns the leaf's result if that is proven, and else ONGOING.
    """
    past = words_at(thread.past_address, thread.past_length + MAX_DEPTH)
    index, depth, may_expand = ROOT, 0, True
    while True:
        node, is_roll = nodes[index], is_chance(pos)
        thread.path[depth] = index
        thread.movers[depth] = CHANCE if is_roll else contract.to_move(pos)
        visits = _add_to(node, _VISITS, 1, thread.is_shared)  # a virtual loss until the backup
        if (node.proof != UNPROVEN and index != ROOT) or depth == MAX_DEPTH:
            break
        if atomic_load(words_of(node), _FIRST_CHILD) <= LEAF:
            # The first visit finds out whether the game is over, and a later one expands.
            is_due = (may_expand and visits >= thread.uct.expand) or _must_expand(pos, thread)
            if (visits > 0 and not is_due) or not _visit(thread, nodes, node, pos, depth, is_due):
                break
            may_expand = False
        if is_roll:
            child = select_outcome(pos, thread.playout.chance, nodes, index)
            thread.takes_draw[depth] = False
        else:
            child, thread.takes_draw[depth] = select_child(thread, nodes, index)
        if child == NO_CHILD:  # every outcome is proven, or another thread has proven the last move
            prove(nodes, index, thread.movers[depth])
            break
        if contract.REPETITIONS(pos) > 0 or offers(pos, contract.drop_repeats):
            past[thread.past_length + depth] = contract.trace(pos)
        contract.play(pos, nodes[child].move)
        index, depth = child, depth + 1
    thread.depth, thread.playout.move_count = depth, 0
    return result_in(nodes[index].proof)


@chance_kernel
def _must_expand(pos: Any, thread: MctsThread) -> bool:
    has_room = words_at(thread.shared_address, SHARED_WORDS)[NODES_USED] <= thread.tree_limit
    return thread.expands_rolls and has_room and is_chance(pos)


@hook
def select_child(thread: MctsThread, nodes: Array[MctsNode], index: int) -> tuple[int, bool]:
    """The tree policy: the child to visit, and whether a proven draw beside it promises more.

    This is UCT, and the guided search binds PUCT in its place. A proven child is never chosen,
    because more visits cannot change its value.
    """
    parent = nodes[index]
    exploration = thread.uct.exploration**2 * math.log(parent.visits)  # c^2 * ln N
    is_plain = thread.uct.rave == 0 and thread.uct.priors == 0
    best, best_score, has_draw = NO_CHILD, -1.0, False
    for number in range(parent.first_child, parent.first_child + parent.child_count):
        child = nodes[number]
        if child.proof != UNPROVEN:
            has_draw |= result_in(child.proof) == DRAW
            continue
        if not is_plain:
            score = _ucb_with_rave(thread, child, exploration)
        elif child.visits == 0:
            return number, False  # children are in random order, so this favours no move
        else:
            score = _ucb1(child, exploration)
        best, best_score = (number, score) if score > best_score else (best, best_score)
    return best, has_draw and best_score < EVEN


@kernel(inline=True)
def _ucb1(child: MctsNode, exploration: float) -> float:
    """Q + c * sqrt(ln N / n), as in UCT (Kocsis and Szepesvari, 2006)."""
    per_visit = 1.0 / child.visits
    return child.reward * (1.0 / REWARD_SCALE) * per_visit + math.sqrt(exploration * per_visit)


@kernel(inline=True)
def _ucb_with_rave(thread: MctsThread, child: MctsNode, exploration: float) -> float:
    """UCB1 with the prior as virtual visits, and Q blended with RAVE (Gelly and Silver, 2011).

    RAVE's mean has the weight m / (m + n + m * n / rave), for its m visits and the move's own n.
    That weight goes to zero as n grows, so RAVE's bias does too.
    """
    prior_visits = max(thread.uct.priors, 1)
    visits = float(child.visits + prior_visits)
    per_visit = 1.0 / visits
    q = (child.reward * (1.0 / REWARD_SCALE) + child.prior * prior_visits) * per_visit
    rave_visits = float(child.rave_visits)
    blend = rave_visits + visits + rave_visits * visits * (1.0 / max(thread.uct.rave, 1))
    return q + (child.rave_wins - rave_visits * q) / blend + math.sqrt(exploration * per_visit)


@kernel
def _visit(
    thread: MctsThread, nodes: Array[MctsNode], leaf: MctsNode, pos: Any, depth: int, expands: bool
) -> bool:
    """Prove a leaf at which the game ends, or else expand it if asked. Says whether it expanded."""
    count, result, _ = state_kernels.generate_moves(
        pos, thread.past_address, thread.past_length + depth, thread.move_list, False
    )
    if result != ONGOING:
        leaf.proof = result
        return False
    # Only the thread that wins this race expands the leaf. The others roll out from it.
    if not (expands and jit.compare_and_swap(words_of(leaf), _FIRST_CHILD, LEAF, EXPANDING)):
        return False
    _expand(thread, nodes, leaf, pos, count)
    return True


@kernel(inline=True)
def _add_to(node: MctsNode, word: int, amount: int, is_shared: bool) -> int:
    """Add to one of a node's counters, and return its previous value."""
    words = words_of(node)
    if is_shared:
        return jit.atomic_add(words, word, amount)
    words[word] += amount
    return words[word] - amount


@kernel(inline=True)
def clear_node(node: MctsNode) -> None:
    words = words_of(node)
    for index in range(len(words)):
        words[index] = 0


@kernel
def clear_tree(thread: MctsThread, nodes: Array[Any]) -> None:
    """Leave only a root that has no children."""
    clear_node(nodes[ROOT])
    words_at(thread.shared_address, SHARED_WORDS)[NODES_USED] = ROOT + 1


@kernel
def init_root(thread: MctsThread, nodes: Array[MctsNode], root: Any, count: int) -> None:
    """Start a new tree, whose root has the first `count` moves of `thread.move_list`."""
    clear_tree(thread, nodes)
    _expand(thread, nodes, nodes[ROOT], root, count)


@kernel
def _expand(
    thread: MctsThread, nodes: Array[MctsNode], leaf: MctsNode, pos: Any, count: int
) -> None:
    """Give a leaf a child for each listed move, in random order."""
    first = jit.atomic_add(words_at(thread.shared_address, SHARED_WORDS), NODES_USED, count)
    moves, uct = thread.move_list.moves, thread.uct
    for left in range(count, 0, -1):
        drawn = below(thread.playout.chance, left)
        move, moves[drawn] = moves[drawn], moves[left - 1]
        child = nodes[first + count - left]
        clear_node(child)
        child.move = move
        child.prior = rollouts.prior(thread.rollout_policy, pos, move) if uct.priors else EVEN
        if uct.rave and not is_chance(pos):
            child.slot = contract.move_slot(pos, move)
    if is_chance(pos):
        set_probabilities(pos, nodes[first : first + count])
    leaf.child_count = count
    # This comes last, so that other threads see only whole children.
    jit.atomic_store(words_of(leaf), _FIRST_CHILD, first)


@kernel
def back_up(thread: MctsThread, nodes: Array[Any], reward: float) -> None:
    """Add the first side's reward to the path of the last descent, and pass any proof up it."""
    scaled = int(reward * REWARD_SCALE)
    is_proven = nodes[thread.path[thread.depth]].proof != UNPROVEN and not thread.uses_score
    for depth in range(thread.depth - 1, -1, -1):
        mover = thread.movers[depth]
        gain = scaled if mover == FIRST else REWARD_SCALE - scaled
        _add_to(nodes[thread.path[depth + 1]], _REWARD, gain, thread.is_shared)
        scaled = REWARD_SCALE // 2 if thread.takes_draw[depth] else scaled
        is_proven = is_proven and mover != CHANCE and prove(nodes, thread.path[depth], mover)
    if thread.uct.rave:
        _update_amaf(thread, nodes, reward)
    thread.simulations += 1
    thread.max_depth = max(thread.max_depth, thread.depth)


@kernel
def _update_amaf(thread: MctsThread, nodes: Array[MctsNode], reward: float) -> None:
    """RAVE: at each node of the path, credit every move that its side was the first to play later.

    Going backwards leaves the earliest player of each move in `amaf_moves`. The updates are not
    atomic: threads may lose a few of each other's, which only adds a little noise to an estimate.
    """
    thread.amaf_stamp += 2
    playout, stamp = thread.playout, thread.amaf_stamp
    for index in range(playout.move_count - 1, -1, -1):
        thread.amaf_moves[playout.moves[index] >> 1] = stamp + (playout.moves[index] & 1)
    for depth in range(thread.depth - 1, -1, -1):
        parent, mover = nodes[thread.path[depth]], thread.movers[depth]
        if mover == CHANCE:
            continue
        thread.amaf_moves[nodes[thread.path[depth + 1]].slot] = stamp + mover
        gain = reward if mover == FIRST else 1.0 - reward
        for index in range(parent.first_child, parent.first_child + parent.child_count):
            child = nodes[index]
            is_played = thread.amaf_moves[child.slot] == stamp + mover
            counts = is_played & (child.rave_visits < _MAX_RAVE_VISITS)
            child.rave_visits += counts
            child.rave_wins += gain * counts
