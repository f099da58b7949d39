"""The kernels of self-play. Each game has a slot, a search thread and a tree of its own.

A move's random numbers depend only on the game's seed and the ply, so a game can be paused and
later resumed from its moves alone.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from plyforge.core import contract, state_kernels
from plyforge.core.chance import chance_kernel, draw_outcome, is_chance
from plyforge.core.contract import CHANCE, ONGOING
from plyforge.core.encoding import move_index
from plyforge.core.rng import below, mix
from plyforge.jit import Array, Record, copy_record, field, kernel, words_at
from plyforge.search.mcts.guided import gumbel, structs
from plyforge.search.mcts.guided.gumbel import gumbel_variate, uniform
from plyforge.search.mcts.guided.puct import has_q_value, is_exact, q_value
from plyforge.search.mcts.guided.root import is_solved, policy_target, prepare_root
from plyforge.search.mcts.guided.simulation import NEEDS_NETWORK, expand_and_back_up, select_leaf
from plyforge.search.mcts.guided.structs import Cache, GuidedThread, Nodes, root_position
from plyforge.search.mcts.nodes import LEAF, NO_CHILD, ROOT, compact, prune
from plyforge.search.mcts.simulation import clear_tree
from plyforge.search.mcts.thread import NODES_USED, SHARED_WORDS
from plyforge.search.records import record_class

EMPTY, NEW_GAME, NEW_ROOT, SEARCHING, GAME_OVER = range(5)  # the stages of a slot
Termination = Literal["rules", "resignation", "length"]
TERMINATIONS: tuple[Termination, ...] = ("rules", "resignation", "length")
_BY_RULES, _BY_RESIGNATION, _BY_LENGTH = range(3)
NOBODY = -1
_MIN_TEMPERATURE = 1e-9  # only breaks ties


@dataclass(frozen=True)
class SelfPlayConfig:
    search: structs.PuctConfig = structs.PuctConfig()  # noqa: RUF009
    simulations: int = 100
    """The new simulations of a full search, on top of those reused from the move before."""
    fast_simulations: int = 0
    """The visits of a fast search, reused ones included. It has no noise and no policy target."""
    full_share: float = 1.0
    """Playout cap randomisation: the probability that a move gets a full search."""
    temperature_plies: int = 30
    """For this many plies, moves are sampled from the policy target. Later the best is played."""
    opening_plies: int = 0
    """A game opens with from none to this many moves sampled from the policy, without a search."""
    resign: float = 0.0
    """A side resigns when its expected result, from 0 to 1, is below this."""
    play_out_share: float = 0.1
    """The share of games in which nobody resigns, so that false resignations can be counted."""
    settled: float = 0.0
    """Searches are fast once the mean absolute ownership reaches this, unless the game is one of
    those that are played out. Zero turns this off."""
    max_plies: int = 1000


class GameSlot(Record):
    config: SelfPlayConfig = field(record_class(SelfPlayConfig))
    seed: int
    generations: Array[int] = field(int, 2)  # of each side's network
    stage: int
    needs_network: bool
    ply: int
    target_count: int  # how many TargetEntry records this game has written
    moves_played: int  # in all the games of this slot
    result: int
    termination: int
    would_resign: int

    # Drawn at random
    opening_plies: int
    plays_out: bool
    is_full: bool

    is_settled: bool
    visit_goal: int  # the root's visits at which the search ends


class PlyEntry(Record):
    code: int
    value: float = field(np.float32)
    target_end: int = field(np.int32)  # where its policy target ends among the game's entries
    mover: int = field(np.int8)  # a side, or CHANCE
    is_full: bool


class TargetEntry(Record):
    """One move's probability in a policy target."""

    index: int = field(np.int32)
    weight: float = field(np.float32)


@kernel(release_gil=True)
def advance(
    slots: Array[GameSlot],
    threads: Array[GuidedThread],
    trees: Array[Nodes],
    cache: Cache,
    plies: Array[Array[PlyEntry]],
    targets: Array[Array[TargetEntry]],
    waiting: Array[int],
) -> tuple[int, int]:
    """Back up the last batch, and play each game on until it is over or needs the network again.

    Lists the slots that need it in `waiting`. Returns their number, and that of the finished games.
    """
    count = finished = 0
    for number in range(len(slots)):
        slot, thread, nodes = slots[number], threads[number], trees[number]
        if slot.needs_network:
            expand_and_back_up(thread, nodes, cache)
        slot.needs_network = False
        if slot.stage == NEW_GAME:
            _begin_game(slot, thread, nodes)
        while slot.stage != GAME_OVER and slot.stage != EMPTY and not slot.needs_network:
            if is_chance(root_position(thread)):
                _roll(root_position(thread), slot, thread, nodes, plies[number][slot.ply])
            elif _search(slot, thread, nodes, cache):
                _finish_turn(slot, thread, nodes, plies[number][slot.ply], targets[number])
        waiting[count] = number
        count += slot.needs_network
        finished += slot.stage == GAME_OVER
    return count, finished


@kernel
def _begin_game(slot: GameSlot, thread: GuidedThread, nodes: Nodes) -> None:
    chance = thread.playout.chance
    chance.seed = slot.seed
    slot.opening_plies = below(chance, slot.config.opening_plies + 1)
    slot.plays_out = uniform(chance) < slot.config.play_out_share
    slot.is_settled = False
    clear_tree(thread, nodes)
    _begin_turn(slot, thread)


@kernel(inline=False)
def _begin_turn(slot: GameSlot, thread: GuidedThread) -> None:
    pos, chance = root_position(thread), thread.playout.chance
    thread.move_count, result, _ = state_kernels.generate_moves(
        pos, thread.past_address, thread.past_length, thread.move_list, False
    )
    if result != ONGOING:
        _end_game(slot, result, _BY_RULES)
    elif slot.ply >= slot.config.max_plies:
        _end_game(slot, result_if_cut_short(pos), _BY_LENGTH)
    else:
        # Playout cap randomisation (Wu, 2019). Fast searches finish more games for the value head,
        # and cannot blur the policy, because only full searches are trained on.
        chance.seed = mix(slot.seed + 1 + slot.ply)
        wants_full = uniform(chance) < slot.config.full_share
        slot.is_full = wants_full and slot.ply >= slot.opening_plies and not slot.is_settled
        thread.ownership_count = 0
        for cell in range(thread.ownership_cells):
            thread.ownership_sum[cell] = 0
        slot.stage, thread.generation = NEW_ROOT, slot.generations[contract.to_move(pos)]


@kernel
def result_if_cut_short(pos: Any) -> int:
    return contract.unfinished(pos)


@kernel
def _end_game(slot: GameSlot, result: int, termination: int) -> None:
    slot.stage, slot.result, slot.termination = GAME_OVER, result, termination


@kernel
def _search(slot: GameSlot, thread: GuidedThread, nodes: Nodes, cache: Cache) -> bool:
    """Simulate until it is time to move (True) or a leaf needs the network (False)."""
    root, shared = nodes[ROOT], words_at(thread.shared_address, SHARED_WORDS)
    while not slot.needs_network:
        if slot.stage == NEW_ROOT and root.first_child > LEAF:
            simulations = _playout_cap(slot, root)
            slot.stage, slot.visit_goal = SEARCHING, root.visits + simulations
            prepare_root(thread, nodes, simulations, slot.is_full)
        if slot.stage == SEARCHING and (root.visits >= slot.visit_goal or is_solved(thread, nodes)):
            return True
        if shared[NODES_USED] > thread.tree_limit:
            shared[NODES_USED] = prune(nodes, shared[NODES_USED], thread.tree_limit // 2)
        slot.needs_network = select_leaf(thread, nodes, cache) == NEEDS_NETWORK
    return False


@kernel
def _playout_cap(slot: GameSlot, root: structs.GuidedNode) -> int:
    if slot.ply < slot.opening_plies or root.child_count == 1:
        return 0
    if slot.is_full:
        return slot.config.simulations
    return max(slot.config.fast_simulations + 1 - root.visits, 0)


@kernel
def _finish_turn(
    slot: GameSlot, thread: GuidedThread, nodes: Nodes, ply: PlyEntry, targets: Array[TargetEntry]
) -> None:
    """Resign, or record the search's policy target and value and play a move."""
    root, pos = nodes[ROOT], root_position(thread)
    policy_target(thread, nodes)
    ply.mover, ply.is_full = contract.to_move(pos), slot.is_full
    ply.value = _search_value(thread, nodes)
    if _resigns(slot, thread, nodes, ply):
        _end_game(slot, contract.win_for(1 - ply.mover), _BY_RESIGNATION)
        return
    for offset in range(root.child_count if slot.is_full else 0):
        target = targets[slot.target_count]
        target.index = move_index(thread.encoder, pos, nodes[root.first_child + offset].move)
        target.weight = thread.move_weights[offset]
        slot.target_count += 1
    chosen = _choose_child(slot, thread, nodes)
    ply.code, ply.target_end = nodes[chosen].move, slot.target_count
    _next_turn(slot, thread, nodes, ply.code, chosen)


@chance_kernel
def _roll(pos: Any, slot: GameSlot, thread: GuidedThread, nodes: Nodes, ply: PlyEntry) -> None:
    """Play one of the outcomes that `_begin_turn` listed. A roll has no value and no target."""
    outcomes = thread.move_list.moves[: thread.move_count]
    ply.code, ply.target_end = draw_outcome(pos, thread.playout.chance, outcomes), slot.target_count
    ply.mover, ply.is_full, ply.value = CHANCE, False, 0.0
    root, chosen = nodes[ROOT], NO_CHILD
    for index in range(root.first_child, root.first_child + root.child_count):
        chosen = index if nodes[index].move == ply.code else chosen
    _next_turn(slot, thread, nodes, ply.code, chosen)


@kernel
def _next_turn(slot: GameSlot, thread: GuidedThread, nodes: Nodes, move: int, chosen: int) -> None:
    """Play a move, whose node is `chosen`, or NO_CHILD if the tree has none for it."""
    _play_at_root(thread, move)

    # Tree reuse, unless the other side plays with another network.
    has_subtree = chosen != NO_CHILD and nodes[chosen].first_child > LEAF
    if has_subtree and slot.generations[0] == slot.generations[1]:
        shared = words_at(thread.shared_address, SHARED_WORDS)
        shared[NODES_USED] = compact(nodes, shared[NODES_USED], chosen, 0)
    else:
        clear_tree(thread, nodes)
    if thread.ownership_cells and thread.ownership_count and not slot.plays_out:
        slot.is_settled = _mean_absolute_ownership(thread) >= slot.config.settled
    slot.ply += 1
    slot.moves_played += 1
    _begin_turn(slot, thread)


@kernel
def _search_value(thread: GuidedThread, nodes: Nodes) -> float:
    """The mover's mean value under the policy target, which leaves out the cost of exploring."""
    root, total, weights = nodes[ROOT], 0.0, 0.0
    for offset in range(root.child_count):
        child, weight = nodes[root.first_child + offset], thread.move_weights[offset]
        if has_q_value(child):
            is_proven = is_exact(thread, child)
            value = q_value(thread, child, root.sign) if is_proven else root.sign * child.value
            total += weight * value
            weights += weight
    return total / weights if weights > 0 else root.sign * root.value


@kernel
def _mean_absolute_ownership(thread: GuidedThread) -> float:
    total = 0
    for cell in range(thread.ownership_cells):
        total += abs(thread.ownership_sum[cell])
    return total / (structs.OWNERSHIP_SCALE * thread.ownership_cells * thread.ownership_count)


@kernel
def _resigns(slot: GameSlot, thread: GuidedThread, nodes: Nodes, ply: PlyEntry) -> bool:
    """A proven loss is played out: that costs next to nothing, and teaches how games end."""
    is_hopeless = (1 + ply.value) / 2 < slot.config.resign and slot.ply >= slot.opening_plies
    if not is_hopeless or is_solved(thread, nodes):
        return False
    if slot.plays_out and slot.would_resign == NOBODY:
        slot.would_resign = ply.mover
    return not slot.plays_out


@kernel
def _choose_child(slot: GameSlot, thread: GuidedThread, nodes: Nodes) -> int:
    """The child to play. This may overwrite the policy target in `thread.move_weights`."""
    root, weights = nodes[ROOT], thread.move_weights
    temperature = 1.0 if slot.ply < slot.config.temperature_plies else 0.0
    if slot.ply < slot.opening_plies:
        temperature = 1.0
        for offset in range(root.child_count):
            weights[offset] = nodes[root.first_child + offset].policy
    elif thread.gumbel_budget and slot.is_full and not is_solved(thread, nodes):
        return gumbel.winner(thread, nodes, temperature)
    return root.first_child + _sample(thread, weights[: root.child_count], temperature)


@kernel
def _sample(thread: GuidedThread, weights: Array[float], temperature: float) -> int:
    """Draw an index in proportion to weight^(1 / temperature), by the Gumbel-max trick."""
    best, best_score = 0, -math.inf
    for index in range(len(weights)):
        if weights[index] > 0:
            noise = gumbel_variate(thread.playout.chance)
            score = math.log(weights[index]) + max(temperature, _MIN_TEMPERATURE) * noise
            best, best_score = (index, score) if score > best_score else (best, best_score)
    return best


@kernel
def _play_at_root(thread: GuidedThread, move: int) -> None:
    history: Any = thread.root_history
    last = thread.root_history_length - 1
    past = words_at(thread.past_address, thread.past_length + 1)
    past[thread.past_length] = contract.trace(history[last])
    thread.past_length += 1
    if thread.root_history_length < len(history):
        copy_record(history[last], history[last + 1])
        thread.root_history_length += 1
    else:
        for index in range(last):
            copy_record(history[index + 1], history[index])
    contract.play(root_position(thread), move)
