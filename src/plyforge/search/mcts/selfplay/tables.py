"""Each game sits at a table with a scout and a tree, and is played on until it needs the network.

A move's random numbers depend only on the game's seed and the ply, so a game can be put down and
taken up again from its moves alone.
"""

import math
from dataclasses import fields
from typing import Any

import numpy as np

from plyforge.core import contract, state_kernels
from plyforge.core.contract import ONGOING
from plyforge.core.encoding import move_index
from plyforge.core.rng import below, mix
from plyforge.jit import Array, Record, copy_record, field, kernel, words_at
from plyforge.search.mcts.guided import gumbel
from plyforge.search.mcts.guided.root import (
    find_target,
    forget_ownership,
    is_solved,
    open_root,
    uniform,
    uproot,
)
from plyforge.search.mcts.guided.simulation import WAITING, absorb, seek
from plyforge.search.mcts.guided.structs import WHOLLY_OWNED, CacheEntry, GuidedNode, GuidedThread
from plyforge.search.mcts.guided.worth import is_certain, is_known, worth
from plyforge.search.mcts.nodes import LEAF, ROOT, compact, prune
from plyforge.search.mcts.selfplay.episodes import NOBODY, Ending, SelfPlayConfig
from plyforge.search.mcts.thread import SHARED_WORDS, USED

# A table's stages
VACANT, SEATED, AT_NEW_ROOT, SEARCHING, OVER = range(5)
ENDINGS: tuple[Ending, ...] = ("rules", "resignation", "length")
_BY_RULES, _BY_RESIGNATION, _BY_LENGTH = range(3)
_TIE_BREAK = 1e-9  # the least temperature

REGIME_NUMBERS = [f for f in fields(SelfPlayConfig) if f.name != "search"]
_Regime = Record._with_fields(**{f.name: field(np.dtype(f.type)) for f in REGIME_NUMBERS})


class GameSlot(Record):
    regime: SelfPlayConfig = field(_Regime)
    seed: int
    eras: Array[int] = field(int, 2)  # of each side's network
    stage: int
    is_waiting: bool
    ply: int
    shares: int  # how many its targets have used
    moves_played: int  # at this table, in all its games
    result: int
    ending: int
    would_resign: int

    # Drawn by chance
    opening_plies: int
    plays_out: bool
    is_full: bool

    is_settled: bool
    goal: int  # the root's visits at which the search ends


class Ply(Record):
    code: int
    value: float = field(np.float32)
    shares: int = field(np.int32)  # where its target ends
    mover: int = field(np.int8)
    is_full: bool


class TargetEntry(Record):
    """One move's part of a policy target."""

    index: int = field(np.int32)
    weight: float = field(np.float32)


@kernel(release_gil=True)
def advance(
    tables: Array[GameSlot],
    scouts: Array[GuidedThread],
    trees: Array[Array[GuidedNode]],
    cache: Array[CacheEntry],
    plies: Array[Array[Ply]],
    shares: Array[Array[TargetEntry]],
    waiting: Array[int],
) -> tuple[int, int]:
    """Take in the verdicts, and play each game on until it is over or needs another.

    Lists the tables that wait. Returns their number, and that of the games that are over.
    """
    count = over = 0
    for seat in range(len(tables)):
        table, scout, nodes = tables[seat], scouts[seat], trees[seat]
        if table.is_waiting:
            absorb(scout, nodes, cache)
        table.is_waiting = False
        if table.stage == SEATED:
            _begin_game(table, scout, nodes)
        while table.stage != OVER and table.stage != VACANT and not table.is_waiting:
            if _search(table, scout, nodes, cache):
                _move(table, scout, nodes, plies[seat][table.ply], shares[seat])
        waiting[count] = seat
        count += table.is_waiting
        over += table.stage == OVER
    return count, over


@kernel
def _begin_game(table: GameSlot, scout: GuidedThread, nodes: Array[GuidedNode]) -> None:
    chance = scout.playout.chance
    chance.seed = table.seed
    table.opening_plies = below(chance, table.regime.opening_plies + 1)
    table.plays_out = uniform(chance) < table.regime.play_out_share
    table.is_settled = False
    uproot(scout, nodes)
    _begin_turn(table, scout)


@kernel(inline=False)
def _begin_turn(table: GameSlot, scout: GuidedThread) -> None:
    pos, chance = scout.earlier[scout.earlier_count - 1], scout.playout.chance
    _, result, _ = state_kernels.generate_moves(
        pos, scout.past_address, scout.known, scout.out, False
    )
    if result != ONGOING:
        _end(table, result, _BY_RULES)
    elif table.ply >= table.regime.max_plies:
        _end(table, contract.unfinished(pos), _BY_LENGTH)
    else:
        chance.seed = mix(table.seed + 1 + table.ply)
        is_drawn = uniform(chance) < table.regime.full_share
        table.is_full = is_drawn and table.ply >= table.opening_plies and not table.is_settled
        forget_ownership(scout)
        table.stage, scout.era = AT_NEW_ROOT, table.eras[contract.to_move(pos)]


@kernel
def _end(table: GameSlot, result: int, ending: int) -> None:
    table.stage, table.result, table.ending = OVER, result, ending


@kernel
def _search(
    table: GameSlot, scout: GuidedThread, nodes: Array[GuidedNode], cache: Array[CacheEntry]
) -> bool:
    """Simulate until the network is needed or it is time to move. Says whether it is time."""
    root, shared = nodes[ROOT], words_at(scout.shared_address, SHARED_WORDS)
    while not table.is_waiting:
        if table.stage == AT_NEW_ROOT and root.children > LEAF:
            simulations = _simulations_due(table, root)
            table.stage, table.goal = SEARCHING, root.visits + simulations
            open_root(scout, nodes, simulations, table.is_full)
        if table.stage == SEARCHING and (root.visits >= table.goal or is_solved(scout, nodes)):
            return True
        if shared[USED] > scout.full:
            shared[USED] = prune(nodes, shared[USED], scout.full // 2)
        table.is_waiting = seek(scout, nodes, cache) == WAITING
    return False


@kernel
def _simulations_due(table: GameSlot, root: GuidedNode) -> int:
    if table.ply < table.opening_plies or root.count == 1:
        return 0
    if table.is_full:
        return table.regime.simulations
    return max(table.regime.fast_simulations + 1 - root.visits, 0)


@kernel
def _move(
    table: GameSlot,
    scout: GuidedThread,
    nodes: Array[GuidedNode],
    ply: Ply,
    shares: Array[TargetEntry],
) -> None:
    """Resign, or note the search's findings and play a move."""
    root, pos = nodes[ROOT], scout.earlier[scout.earlier_count - 1]
    find_target(scout, nodes, scout.weights)
    ply.mover, ply.is_full, ply.value = contract.to_move(pos), table.is_full, _value(scout, nodes)
    if _resigns(table, scout, nodes, ply):
        _end(table, contract.win_for(1 - ply.mover), _BY_RESIGNATION)
        return
    for offset in range(root.count if table.is_full else 0):
        share = shares[table.shares]
        share.index = move_index(scout.encoder, pos, nodes[root.children + offset].move)
        share.weight = scout.weights[offset]
        table.shares += 1
    chosen = _chosen(table, scout, nodes)
    ply.code, ply.shares = nodes[chosen].move, table.shares
    _play(scout, ply.code)
    if nodes[chosen].children > LEAF and table.eras[0] == table.eras[1]:
        shared = words_at(scout.shared_address, SHARED_WORDS)
        shared[USED] = compact(nodes, shared[USED], chosen, 0)
    else:
        uproot(scout, nodes)
    if scout.owned_cells and scout.owned_count and not table.plays_out:
        table.is_settled = _firmness(scout) >= table.regime.settled
    table.ply += 1
    table.moves_played += 1
    _begin_turn(table, scout)


@kernel
def _value(scout: GuidedThread, nodes: Array[GuidedNode]) -> float:
    """The mover's mean value under the target, which leaves out what exploring has cost."""
    root, total, weights = nodes[ROOT], 0.0, 0.0
    for offset in range(root.count):
        child, weight = nodes[root.children + offset], scout.weights[offset]
        if is_known(child):
            is_proven = is_certain(scout, child)
            total += weight * (
                worth(scout, child, root.sign) if is_proven else root.sign * child.value
            )
            weights += weight
    return total / weights if weights > 0 else root.sign * root.value


@kernel
def _firmness(scout: GuidedThread) -> float:
    """How surely the average cell was owned in this search, from 0 to 1."""
    total = 0
    for cell in range(scout.owned_cells):
        total += abs(scout.owned[cell])
    return total / (WHOLLY_OWNED * scout.owned_cells * scout.owned_count)


@kernel
def _resigns(table: GameSlot, scout: GuidedThread, nodes: Array[GuidedNode], ply: Ply) -> bool:
    """A proven loss is played out: that costs next to nothing, and teaches how games end."""
    is_hopeless = (1 + ply.value) / 2 < table.regime.resign and table.ply >= table.opening_plies
    if not is_hopeless or is_solved(scout, nodes):
        return False
    if table.plays_out and table.would_resign == NOBODY:
        table.would_resign = ply.mover
    return not table.plays_out


@kernel
def _chosen(table: GameSlot, scout: GuidedThread, nodes: Array[GuidedNode]) -> int:
    """The child to play. The target is in `scout.weights`, and is lost."""
    root, regime, weights = nodes[ROOT], table.regime, scout.weights
    is_early = table.ply < regime.temperature_plies
    temperature = regime.temperature if is_early else regime.late_temperature
    if table.ply < table.opening_plies:
        temperature = 1.0
        for offset in range(root.count):
            weights[offset] = nodes[root.children + offset].policy
    elif scout.budget and table.is_full and not is_solved(scout, nodes):
        return gumbel.winner(scout, nodes, min(temperature, 1.0))
    return root.children + _drawn(scout, weights[: root.count], temperature)


@kernel
def _drawn(scout: GuidedThread, weights: Array[float], temperature: float) -> int:
    """An index, by its weight to the power 1 / temperature: the largest once noise is added."""
    best, most = 0, -math.inf
    for index in range(len(weights)):
        if weights[index] > 0:
            noise = -math.log(-math.log(uniform(scout.playout.chance)))
            merit = math.log(weights[index]) + max(temperature, _TIE_BREAK) * noise
            best, most = (index, merit) if merit > most else (best, most)
    return best


@kernel
def _play(scout: GuidedThread, move: int) -> None:
    earlier: Any = scout.earlier
    last = scout.earlier_count - 1
    words_at(scout.past_address, scout.known + 1)[scout.known] = contract.trace(earlier[last])
    scout.known += 1
    if scout.earlier_count < len(earlier):
        copy_record(earlier[last], earlier[last + 1])
        scout.earlier_count += 1
    else:
        for index in range(last):
            copy_record(earlier[index + 1], earlier[index])
    contract.play(earlier[scout.earlier_count - 1], move)
