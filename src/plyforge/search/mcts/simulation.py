"""Growing the tree, one simulation at a time: select, expand, roll out, back up.

`descend` and `back_up` keep all that they need in the worker. So a batch of workers can each
descend, have their leaves judged together by something other than a rollout, and then back up.
"""

from typing import Any

from plyforge.core import contract, rollouts, state_kernels
from plyforge.core.contract import FIRST, ONGOING
from plyforge.core.rng import below
from plyforge.jit import (
    Array,
    atomic_add,
    atomic_load,
    atomic_store,
    clone,
    compare_and_swap,
    kernel,
    offers,
    words_at,
    words_of,
)
from plyforge.search.mcts.nodes import (
    CHILDREN,
    EXPANDING,
    LEAF,
    REWARD,
    ROOT,
    VISITS,
    WIN,
    MctsNode,
    add_to,
    clear,
)
from plyforge.search.mcts.proofs import UNPROVEN, is_settled, prove, result_in
from plyforge.search.mcts.selection import NO_CHILD, select
from plyforge.search.mcts.thread import HALT, MAX_DEPTH, SHARED_WORDS, STARTED, USED, MctsThread

# Beyond this a 32-bit float can no longer count in ones.
_MOST_RAVE_VISITS = 1 << 22


@kernel(release_gil=True)
def grow(worker: MctsThread, nodes: Array[MctsNode], root: Any) -> bool:
    """Simulate until halted, out of room, or finished; say whether it was the last."""
    shared = words_at(worker.shared_address, SHARED_WORDS)
    while not atomic_load(shared, HALT) and atomic_load(shared, USED) <= worker.full:
        if worker.deepest > worker.depth_limit:
            return True
        if is_settled(nodes, contract.to_move(root), worker.lines):
            return True
        if atomic_add(shared, STARTED, 1) >= worker.node_limit:
            return True
        _simulate(worker, nodes, clone(root))
    return False


@kernel(inline=True)
def _simulate(worker: MctsThread, nodes: Array[MctsNode], pos: Any) -> None:
    result = descend(worker, nodes, pos)
    if result != ONGOING:
        back_up(worker, nodes, rollouts.reward_of(result))
        return
    back_up(worker, nodes, rollouts.roll_out(worker.policy, pos, worker.playout, worker.out.moves))
    if rollouts.COUNTS_POINTS(worker.policy):
        first_move = worker.path[1] - nodes[ROOT].children
        worker.leads[first_move] += worker.playout.lead
        worker.leads_counted[first_move] += 1


@kernel
def descend(worker: MctsThread, nodes: Array[Any], pos: Any) -> int:
    """Play `pos` from the root down to a leaf. Returns the leaf's result, if that is certain."""
    past = words_at(worker.past_address, worker.known + MAX_DEPTH)
    index, depth, may_expand = ROOT, 0, True
    while True:
        node = nodes[index]
        worker.path[depth], worker.movers[depth] = index, contract.to_move(pos)
        visits = add_to(node, VISITS, 1, worker.is_shared)
        if (node.proof != UNPROVEN and index != ROOT) or depth == MAX_DEPTH:
            break
        if atomic_load(words_of(node), CHILDREN) <= LEAF:
            is_due = may_expand and visits >= worker.expand
            if (visits > 0 and not is_due) or not _visit(worker, nodes, node, pos, depth, is_due):
                break
            may_expand = False
        child, worker.takes_draw[depth] = select(worker, nodes, index)
        if child == NO_CHILD:  # another thread has just proven the last of them
            prove(nodes, index, worker.movers[depth])
            break
        if contract.REPETITIONS(pos) > 0 or offers(pos, contract.drop_repeats):
            past[worker.known + depth] = contract.trace(pos)
        contract.play(pos, nodes[child].move)
        index, depth = child, depth + 1
    worker.depth, worker.playout.noted = depth, 0
    return result_in(nodes[index].proof)


@kernel
def _visit(
    worker: MctsThread, nodes: Array[MctsNode], leaf: MctsNode, pos: Any, depth: int, expands: bool
) -> bool:
    """See whether the game ends at a leaf, and if not expand it when asked. Says whether it did."""
    known = worker.known + depth
    count, result, _ = state_kernels.generate_moves(
        pos, worker.past_address, known, worker.out, False
    )
    if result != ONGOING:
        leaf.proof = result
        return False
    if not (expands and compare_and_swap(words_of(leaf), CHILDREN, LEAF, EXPANDING)):
        return False
    _expand(worker, nodes, leaf, pos, count)
    return True


@kernel
def plant(worker: MctsThread, nodes: Array[MctsNode], root: Any, count: int) -> None:
    """Start a tree whose root has the first `count` of `worker.out` for its moves."""
    clear(nodes[ROOT])
    words_at(worker.shared_address, SHARED_WORDS)[USED] = ROOT + 1
    _expand(worker, nodes, nodes[ROOT], root, count)


@kernel
def _expand(
    worker: MctsThread, nodes: Array[MctsNode], leaf: MctsNode, pos: Any, count: int
) -> None:
    """Give a leaf a child for each listed move, in random order."""
    first = atomic_add(words_at(worker.shared_address, SHARED_WORDS), USED, count)
    moves = worker.out.moves
    for left in range(count, 0, -1):
        drawn = below(worker.playout.chance, left)
        move, moves[drawn] = moves[drawn], moves[left - 1]
        child = nodes[first + count - left]
        clear(child)
        child.move = move
        child.prior = rollouts.prior(worker.policy, pos, move) if worker.priors else rollouts.EVEN
        if worker.rave:
            child.slot = contract.move_slot(pos, move)
    leaf.count = count
    atomic_store(words_of(leaf), CHILDREN, first)


@kernel
def back_up(worker: MctsThread, nodes: Array[Any], reward: float) -> None:
    """Credit the first side's reward to the path of the last descent, and pass any proof up it."""
    won = int(reward * WIN)
    is_proven = nodes[worker.path[worker.depth]].proof != UNPROVEN and not worker.by_margin
    for depth in range(worker.depth - 1, -1, -1):
        mover = worker.movers[depth]
        gain = won if mover == FIRST else WIN - won
        add_to(nodes[worker.path[depth + 1]], REWARD, gain, worker.is_shared)
        won = WIN // 2 if worker.takes_draw[depth] else won
        is_proven = is_proven and prove(nodes, worker.path[depth], mover)
    if worker.rave:
        _share_credit(worker, nodes, reward)
    worker.simulations += 1
    worker.deepest = max(worker.deepest, worker.depth)


@kernel
def _share_credit(worker: MctsThread, nodes: Array[MctsNode], reward: float) -> None:
    """RAVE: at each node of the path, credit every move that its side was the first to play later.

    Going backwards leaves the earliest player in `played`. Threads may lose each other's updates.
    """
    worker.serial += 2
    playout, serial = worker.playout, worker.serial
    for index in range(playout.noted - 1, -1, -1):
        worker.played[playout.moves[index] >> 1] = serial + (playout.moves[index] & 1)
    for depth in range(worker.depth - 1, -1, -1):
        parent, mover = nodes[worker.path[depth]], worker.movers[depth]
        worker.played[nodes[worker.path[depth + 1]].slot] = serial + mover
        gain = reward if mover == FIRST else 1.0 - reward
        for index in range(parent.children, parent.children + parent.count):
            child = nodes[index]
            is_played = worker.played[child.slot] == serial + mover
            counts = is_played & (child.rave_visits < _MOST_RAVE_VISITS)
            child.rave_visits += counts
            child.rave_wins += gain * counts
