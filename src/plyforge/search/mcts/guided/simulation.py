"""One guided simulation: `seek` takes it down to a leaf, and `absorb` brings the verdict back up.

These kernels use no atomics. Threads that share a tree take turns, and overlap only in the network.
"""

from typing import Any

from plyforge.core import contract, rollouts, state_kernels
from plyforge.core.contract import ONGOING
from plyforge.core.encoding import final_ownership
from plyforge.core.rng import below, mix
from plyforge.jit import Array, clone, copy_record, kernel, multiply_high, words_at
from plyforge.search.mcts.guided.structs import CacheEntry, GuidedNode, GuidedThread
from plyforge.search.mcts.guided.utility import bonus_for
from plyforge.search.mcts.guided.worth import sign_of, value_of
from plyforge.search.mcts.nodes import EXPANDING, LEAF, ROOT, clear
from plyforge.search.mcts.proofs import RESULT_BITS, UNPROVEN, result_in
from plyforge.search.mcts.simulation import back_up, descend
from plyforge.search.mcts.thread import MAX_DEPTH, SHARED_WORDS, USED

# How `seek` ends: the simulation is complete; it needs the network; its leaf is already waiting,
# and the caller must take back a visit and a pending one from each node of the path.
DONE, WAITING, COLLIDED = range(3)
_NEAR_A_DRAW = 16  # plies; positions farther from a claimable draw share their verdicts


@kernel(inline=False)
def seek(scout: GuidedThread, nodes: Array[GuidedNode], cache: Array[CacheEntry]) -> int:
    pos = scout.line[len(scout.line) - 1]
    copy_record(scout.earlier[scout.earlier_count - 1], pos)
    if nodes[ROOT].children == LEAF:
        scout.depth, scout.path[0] = 0, ROOT
        nodes[ROOT].visits += 1
    else:
        descend(scout, nodes, pos)
    leaf = nodes[scout.path[scout.depth]]
    if leaf.children == EXPANDING:
        _hold(scout, nodes)
        return COLLIDED
    if scout.depth == MAX_DEPTH or not _is_open(scout, leaf, pos):
        _end_at(scout, nodes, leaf, pos)
        return DONE
    scout.verdict.key, scout.verdict.era = _key(scout, pos), scout.era
    cached = cache[multiply_high(scout.verdict.key, len(cache))]
    if scout.uses_cache and cached.key == scout.verdict.key and cached.era == scout.era:
        _accept(scout, nodes, cached)
        return DONE
    leaf.children = EXPANDING
    _hold(scout, nodes)
    _recall_history(scout, nodes)
    scout.turn = below(scout.playout.chance, scout.turn_count)
    return WAITING


@kernel
def _hold(scout: GuidedThread, nodes: Array[GuidedNode]) -> None:
    for index in scout.path[: scout.depth + 1]:
        nodes[index].pending += 1


@kernel(inline=False)
def absorb(scout: GuidedThread, nodes: Array[GuidedNode], cache: Array[CacheEntry]) -> None:
    """Finish a waiting simulation, whose scout now has the verdict."""
    for index in scout.path[: scout.depth + 1]:
        nodes[index].pending -= 1
    copy_record(scout.verdict, cache[multiply_high(scout.verdict.key, len(cache))])
    _accept(scout, nodes, scout.verdict)


@kernel
def _is_open(scout: GuidedThread, leaf: GuidedNode, pos: Any) -> bool:
    """Whether a leaf's result is in doubt. If so its moves are listed, and if not it is proven."""
    if leaf.proof != UNPROVEN:
        return False
    is_root, known = scout.depth == 0, scout.known + scout.depth
    scout.count, leaf.proof, _ = state_kernels.generate_moves(
        pos, scout.past_address, known, scout.out, is_root
    )
    if scout.glances and not is_root:
        for move in scout.out.moves[: scout.count]:
            if wins_at_once(pos, move):
                leaf.proof = 1 << RESULT_BITS | contract.win_for(contract.to_move(pos))
    return leaf.proof == UNPROVEN


@kernel(inline=False)
def wins_at_once(pos: Any, move: int) -> bool:
    after = clone(pos)
    contract.play(after, move)
    return contract.outcome(after) == contract.win_for(contract.to_move(pos))


@kernel
def _end_at(scout: GuidedThread, nodes: Array[GuidedNode], leaf: GuidedNode, pos: Any) -> None:
    result = result_in(leaf.proof)
    lead = leaf.lead
    if leaf.visits == 1 and leaf.proof <= contract.DRAW:
        lead = final_ownership(scout.encoder, pos, scout.counted)
    value = value_of(contract.unfinished(pos) if result == ONGOING else result)
    _credit(scout, nodes, value, lead, bonus_for(scout, lead, 0.0))


@kernel
def _key(scout: GuidedThread, pos: Any) -> int:
    """What a verdict is filed under. Transpositions share it if the rules see no difference."""
    past = words_at(scout.past_address, scout.known + scout.depth)
    is_repeated = (
        contract.REPETITIONS(pos) > 0 and state_kernels.repetition_distance(pos, past, 1) > 0
    )
    key = mix(contract.key(pos) + 2 * min(contract.draw_distance(pos), _NEAR_A_DRAW) + is_repeated)
    for move in scout.out.moves[: scout.count]:
        key = key * 1_000_003 + move
    return mix(key)


@kernel
def _recall_history(scout: GuidedThread, nodes: Array[GuidedNode]) -> None:
    """Put the positions that led to the leaf before it in `line`: the game's, then the tree's."""
    length = len(scout.line)
    scout.line_length = min(scout.earlier_count + scout.depth, length)
    if length == 1:
        return
    root_slot = length - 1 - scout.depth
    for age in range(min(scout.earlier_count, root_slot + 1)):
        copy_record(scout.earlier[scout.earlier_count - 1 - age], scout.line[root_slot - age])
    pos = clone(scout.earlier[scout.earlier_count - 1])
    for depth in range(1, scout.depth):
        contract.play(pos, nodes[scout.path[depth]].move)
        if root_slot + depth >= 0:
            copy_record(pos, scout.line[root_slot + depth])


@kernel(inline=False)
def _accept(scout: GuidedThread, nodes: Array[GuidedNode], verdict: CacheEntry) -> None:
    leaf, pos = nodes[scout.path[scout.depth]], scout.line[len(scout.line) - 1]
    _expand(scout, nodes, leaf, verdict)
    leaf.sign = sign_of(contract.to_move(pos))
    value, lead = float(verdict.value), float(verdict.lead)
    if scout.method.mix:
        reward = rollouts.roll_out(scout.policy, pos, scout.playout, scout.out.moves)
        value += scout.method.mix * (2 * reward - 1 - value)
        if rollouts.COUNTS_POINTS(scout.policy):
            lead += scout.method.mix * (scout.playout.lead - lead)
    bonus = bonus_for(scout, lead, verdict.spread)
    leaf.own_value, leaf.own_bonus, leaf.spread = value, bonus, verdict.spread
    for cell in range(scout.owned_cells):
        scout.owned[cell] += verdict.owners[cell]
    scout.owned_count += 1
    _credit(scout, nodes, value, lead, bonus)


@kernel
def _expand(
    scout: GuidedThread, nodes: Array[GuidedNode], leaf: GuidedNode, verdict: CacheEntry
) -> None:
    shared = words_at(scout.shared_address, SHARED_WORDS)
    leaf.children, leaf.count = shared[USED], scout.count
    shared[USED] += scout.count
    for offset in range(scout.count):
        child = nodes[leaf.children + offset]
        clear(child)
        child.move = scout.out.moves[offset]
        child.prior = child.policy = verdict.priors[offset]


@kernel(inline=False)
def _credit(
    scout: GuidedThread, nodes: Array[GuidedNode], value: float, lead: float, bonus: float
) -> None:
    """Add one visit's findings to the means along its path (Welford, 1962)."""
    for index in scout.path[: scout.depth + 1]:
        node = nodes[index]
        share = 1.0 / (node.visits - node.pending)
        surprise = value + bonus - node.value - node.bonus
        node.scatter += surprise * surprise * (1 - share)
        node.value += share * (value - node.value)
        node.bonus += share * (bonus - node.bonus)
        node.lead += share * (lead - node.lead)
    back_up(scout, nodes, (1 + value) / 2)
