"""One guided simulation: `select_leaf`, then the network, then `expand_and_back_up`.

These kernels use no atomics. They hold the interpreter lock, so threads that share a tree take
turns in it, and overlap only while the network runs.
"""

from typing import Any

from plyforge.core import contract, rollouts, state_kernels
from plyforge.core.chance import chance_kernel, is_chance
from plyforge.core.contract import CHANCE, ONGOING
from plyforge.core.encoding import final_ownership, move_index
from plyforge.core.rng import below, mix
from plyforge.jit import clone, copy_record, kernel, multiply_high, offers, words_at
from plyforge.search.mcts.guided import gumbel, puct, structs
from plyforge.search.mcts.guided.puct import score_utility, sign_of, value_of
from plyforge.search.mcts.guided.structs import Cache, CacheEntry, GuidedNode, GuidedThread, Nodes
from plyforge.search.mcts.nodes import EXPANDING, LEAF, ROOT
from plyforge.search.mcts.proofs import ONE_PLY, UNPROVEN, result_in
from plyforge.search.mcts.simulation import back_up, clear_node, descend
from plyforge.search.mcts.thread import MAX_DEPTH, NODES_USED, SHARED_WORDS

DONE, NEEDS_NETWORK, COLLISION = range(3)
_DRAW_HORIZON = 16  # plies; positions farther than this from a claimable draw share a cache entry


@kernel(inline=False)
def select_leaf(thread: GuidedThread, nodes: Nodes, cache: Cache) -> int:
    """Start a simulation, and finish it too (DONE) unless its leaf NEEDS_NETWORK.

    After a COLLISION, the caller must take 1 from `visits` and `in_flight` all along the path.
    """
    # Step 1: selection, from the root down to a leaf. It goes on past chance nodes, since the
    # network judges only positions in which a side is to move.
    pos = structs.leaf_position(thread)
    copy_record(structs.root_position(thread), pos)
    if nodes[ROOT].first_child == LEAF:
        thread.depth, thread.path[0] = 0, ROOT
        nodes[ROOT].visits += 1
    else:
        descend(thread, nodes, pos)
    leaf = nodes[thread.path[thread.depth]]
    if is_chance(pos) and leaf.proof == UNPROVEN:
        _back_up_unexpanded_roll(pos, thread, nodes)
        return DONE

    # Step 2: collision. The leaf is in flight already, and a second evaluation would add nothing.
    if leaf.first_child == EXPANDING:
        _add_in_flight(thread, nodes, 1)
        return COLLISION

    # Step 3: terminal node. The rules give its value exactly. A void game is even, with no lead.
    if offers(pos, contract.drop_repeats):  # noqa: SIM102 (other games compile none of this)
        if thread.voids_cycles and thread.depth and _closes_cycle(thread, pos):
            _back_up(thread, nodes, 0.0, 0.0, score_utility(thread, 0.0, 0.0))
            return DONE
    if thread.depth == MAX_DEPTH or _is_terminal(thread, leaf, pos):
        _back_up_terminal(thread, nodes, leaf, pos)
        return DONE

    # Step 4: network cache. The key covers the legal moves, so cached priors fit this leaf.
    thread.entry.key, thread.entry.generation = _cache_key(thread, pos), thread.generation
    cached = cache[multiply_high(thread.entry.key, len(cache))]
    is_hit = cached.key == thread.entry.key and cached.generation == thread.generation
    if thread.uses_cache and is_hit:
        _apply_evaluation(thread, nodes, cached)
        return DONE

    # Step 5: virtual loss while the leaf waits for the network, which sees a random symmetry of it.
    leaf.first_child = EXPANDING
    _add_in_flight(thread, nodes, 1)
    _fill_leaf_history(thread, nodes)
    thread.symmetry = below(thread.playout.chance, thread.symmetry_count)
    return NEEDS_NETWORK


@kernel(inline=False)
def expand_and_back_up(thread: GuidedThread, nodes: Nodes, cache: Cache) -> None:
    """Finish a simulation once the network's output for its leaf is in `thread.entry`."""
    _add_in_flight(thread, nodes, -1)
    copy_record(thread.entry, cache[multiply_high(thread.entry.key, len(cache))])
    _apply_evaluation(thread, nodes, thread.entry)


@kernel
def select_child(thread: GuidedThread, nodes: Nodes, index: int) -> tuple[int, bool]:
    """The tree policy that `descend` calls in place of UCT."""
    if index == ROOT and thread.gumbel_budget:
        return gumbel.select_child(thread, nodes), False
    return puct.select_child(thread, nodes, index), False


@kernel
def _add_in_flight(thread: GuidedThread, nodes: Nodes, change: int) -> None:
    for index in thread.path[: thread.depth + 1]:
        nodes[index].in_flight += change


@kernel
def _is_terminal(thread: GuidedThread, leaf: GuidedNode, pos: Any) -> bool:
    """Whether a leaf's result is proven, or can be now. If not, its moves have been listed."""
    if leaf.proof != UNPROVEN:
        return True
    is_root = thread.depth == 0
    thread.move_count, leaf.proof, _ = state_kernels.generate_moves(
        pos, thread.past_address, thread.past_length + thread.depth, thread.move_list, is_root
    )
    if thread.checks_wins and not is_root:
        for move in thread.move_list.moves[: thread.move_count]:
            if wins_at_once(pos, move):
                leaf.proof = ONE_PLY | contract.win_for(contract.to_move(pos))
    return leaf.proof != UNPROVEN


@kernel(inline=False)
def _closes_cycle(thread: GuidedThread, pos: Any) -> bool:
    """Whether the leaf has arisen twice before with this side to move, and no pass since.

    The sides take turns, and a pass is a move that leaves the repetition key as it was.
    """
    past = words_at(thread.past_address, thread.past_length + thread.depth)
    key = later = contract.trace(pos)
    repeats = 0
    for span in range(1, len(past) + 1):
        earlier = past[len(past) - span]
        if earlier == later:
            break
        repeats += span % 2 == 0 and earlier == key
        later = earlier
    return repeats >= 2


@kernel(inline=False)
def wins_at_once(pos: Any, move: int) -> bool:
    after = clone(pos)
    contract.play(after, move)
    return contract.outcome(after) == contract.win_for(contract.to_move(pos))


@kernel
def _back_up_terminal(thread: GuidedThread, nodes: Nodes, leaf: GuidedNode, pos: Any) -> None:
    result, lead = result_in(leaf.proof), leaf.lead
    if leaf.visits == 1 and leaf.proof < ONE_PLY:  # the game ends here, so count the board once
        lead = final_ownership(thread.encoder, pos, thread.final_owners)
    value = value_of(contract.unfinished(pos) if result == ONGOING else result)
    _back_up(thread, nodes, value, lead, score_utility(thread, lead, 0.0))


@chance_kernel
def _back_up_unexpanded_roll(pos: Any, thread: GuidedThread, nodes: Nodes) -> None:
    """The tree has no room for a roll's outcomes, so the position before it stands in for them."""
    depth = thread.depth
    while thread.movers[depth] == CHANCE:
        depth -= 1
    before = nodes[thread.path[depth]]
    _back_up(thread, nodes, before.value, before.lead, before.score_utility)


@kernel
def _cache_key(thread: GuidedThread, pos: Any) -> int:
    """Transpositions share a key if the rules see no difference between them."""
    past = words_at(thread.past_address, thread.past_length + thread.depth)
    is_repeated = (
        contract.REPETITIONS(pos) > 0 and state_kernels.repetition_distance(pos, past, 1) > 0
    )
    key = mix(contract.key(pos) + 2 * min(contract.draw_distance(pos), _DRAW_HORIZON) + is_repeated)
    for move in thread.move_list.moves[: thread.move_count]:
        key = key * 1_000_003 + move
    return mix(key)


@kernel
def _fill_leaf_history(thread: GuidedThread, nodes: Nodes) -> None:
    """Gather the positions for the history planes: first the game's, and then the tree's."""
    history, before = thread.leaf_history, thread.root_history_length
    thread.leaf_history_length = min(before + thread.depth, len(history))
    if len(history) == 1:
        return
    root_index = len(history) - 1 - thread.depth
    for age in range(min(before, root_index + 1)):
        copy_record(thread.root_history[before - 1 - age], history[root_index - age])
    pos = clone(structs.root_position(thread))
    for depth in range(1, thread.depth):
        contract.play(pos, nodes[thread.path[depth]].move)
        if root_index + depth >= 0:
            copy_record(pos, history[root_index + depth])


@kernel(inline=False)
def _apply_evaluation(thread: GuidedThread, nodes: Nodes, entry: CacheEntry) -> None:
    # Step 6: expansion, with the network's policy for the children's priors.
    leaf, pos = nodes[thread.path[thread.depth]], structs.leaf_position(thread)
    _expand(thread, nodes, leaf, entry)
    leaf.sign = sign_of(contract.to_move(pos))
    if thread.avoided_address and thread.depth:
        _exclude_avoided(thread, nodes[leaf.first_child : leaf.first_child + leaf.child_count])

    # Step 7: leaf evaluation. As in AlphaGo, the network's value may be mixed with a rollout's.
    value, lead = float(entry.value), float(entry.lead)
    if thread.puct.mix:
        policy = thread.rollout_policy
        reward = rollouts.roll_out(policy, pos, thread.playout, thread.move_list.moves)
        value += thread.puct.mix * (2 * reward - 1 - value)
        if rollouts.COUNTS_POINTS(policy):
            lead += thread.puct.mix * (thread.playout.lead - lead)
    utility = score_utility(thread, lead, entry.lead_stdev)
    leaf.own_value, leaf.own_score_utility, leaf.lead_stdev = value, utility, entry.lead_stdev
    for cell in range(thread.ownership_cells):
        thread.ownership_sum[cell] += entry.ownership[cell]
    thread.ownership_count += 1
    if thread.move_ownership_address:
        _add_move_ownership(thread, nodes, entry)

    # Step 8: backup.
    _back_up(thread, nodes, value, lead, utility)


@kernel
def _expand(thread: GuidedThread, nodes: Nodes, leaf: GuidedNode, entry: CacheEntry) -> None:
    shared = words_at(thread.shared_address, SHARED_WORDS)
    leaf.first_child, leaf.child_count = shared[NODES_USED], thread.move_count
    shared[NODES_USED] += thread.move_count
    for offset in range(thread.move_count):
        child = nodes[leaf.first_child + offset]
        clear_node(child)
        child.move = thread.move_list.moves[offset]
        child.prior = child.policy = entry.priors[offset]


@kernel(inline=False)
def _exclude_avoided(thread: GuidedThread, children: Nodes) -> None:
    """Leave out the moves that are avoided at this depth. If all are, the likeliest one stays."""
    pos, likeliest, total = structs.leaf_position(thread), 0, 0.0
    for offset, child in enumerate(children):
        index = 2 * move_index(thread.encoder, pos, child.move) + contract.to_move(pos)
        child.is_excluded = thread.depth < words_at(thread.avoided_address, index + 1)[index]
        total += 0.0 if child.is_excluded else child.policy
        likeliest = offset if child.policy > children[likeliest].policy else likeliest
    if total == 0:
        children[likeliest].is_excluded, total = False, float(children[likeliest].policy)
    for child in children:
        child.prior = 0.0 if child.is_excluded else child.policy / total


@kernel(inline=False)
def _add_move_ownership(thread: GuidedThread, nodes: Nodes, entry: CacheEntry) -> None:
    row = 1 + thread.path[1] - nodes[ROOT].first_child if thread.depth else 0
    sums = structs.ownership_row(thread, row)
    for cell in range(thread.ownership_cells):
        owner = int(entry.ownership[cell])
        sums[cell] += owner
        sums[thread.cells + cell] += owner * owner
    sums[2 * thread.cells] += 1


@kernel(inline=False)
def _back_up(thread: GuidedThread, nodes: Nodes, value: float, lead: float, utility: float) -> None:
    """Update the running means and variances on the path (Welford, 1962), and then its proofs.

    `utility` is the score utility. Visits that are still in flight are left out of the means.
    """
    for index in thread.path[: thread.depth + 1]:
        node = nodes[index]
        weight = 1.0 / (node.visits - node.in_flight)
        deviation = value + utility - node.value - node.score_utility
        node.variance_sum += deviation * deviation * (1 - weight)
        node.value += weight * (value - node.value)
        node.score_utility += weight * (utility - node.score_utility)
        node.lead += weight * (lead - node.lead)
    back_up(thread, nodes, (1 + value) / 2)
