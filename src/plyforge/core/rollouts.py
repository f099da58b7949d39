"""Rollout policies: records that say how MCTS plays a game out, and which moves it tries first.

MCTS is compiled for a game and a policy together. A policy is a record to which `bind` has attached
answers to the hooks here, and each search thread has its own copy. A game's module offers one by
defining `rollout_policy()`.

A reward is the first side's: 1 for its win, 0 for its loss, and a half for a draw.
"""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.chance import is_chance, roll
from plyforge.core.contract import DRAW, FIRST_WINS, NO_MOVE, ONGOING
from plyforge.core.rng import Chance
from plyforge.jit import Array, Record, field, hook, kernel

EVEN = 0.5
MAX_RECORDED_MOVES = 2048


class UniformPolicy(Record):
    """The default policy: every legal move is as likely as any other."""


class Playout(Record):
    """One rollout's random numbers, and the moves that it played if RAVE wants them."""

    chance: Chance = field(Chance)
    records_moves: bool
    move_count: int
    moves: Array[int] = field(np.int16, MAX_RECORDED_MOVES)  # 2 * the move's slot + its side
    lead: float  # by how many points the first side won, if the policy COUNTS_POINTS


@kernel
def record_move(playout: Playout, pos: Any, move: int) -> None:
    """Record a move that is about to be played, for RAVE's all-moves-as-first statistics."""
    if playout.records_moves and playout.move_count < MAX_RECORDED_MOVES:
        slot = contract.move_slot(pos, move)
        playout.moves[playout.move_count] = 2 * slot + contract.to_move(pos)
        playout.move_count += 1


@kernel
def reward_of(result: int) -> float:
    return EVEN if result == DRAW else 1.0 if result == FIRST_WINS else 0.0


@hook
def choose(policy: Any, pos: Any, chance: Chance, out: Array[int]) -> int:
    """A rollout's next move, or NO_MOVE if there is none. `out` is scratch space."""
    return contract.random_move(pos, chance, out)


@hook
def roll_out(policy: Any, pos: Any, playout: Playout, out: Array[int]) -> float:
    """Play `pos` to its end, and return the reward. Rollouts do not look at history."""
    for _ in range(contract.rollout_limit(pos)):
        result = contract.outcome(pos)
        if result != ONGOING:
            return reward_of(result)
        is_roll = is_chance(pos)
        rng = playout.chance
        move = roll(pos, rng, out) if is_roll else choose(policy, pos, rng, out)
        if move == NO_MOVE:
            return reward_of(contract.no_moves(pos))
        if contract.claimable(pos):
            return EVEN
        if not is_roll:
            record_move(playout, pos, move)
        contract.play(pos, move)
    result = contract.outcome(pos)
    return reward_of(contract.unfinished(pos) if result == ONGOING else result)


@hook
def prior(policy: Any, pos: Any, move: int) -> float:
    """A first guess, from 0 to 1, at how often a move wins for the side that makes it."""
    return EVEN


@hook
def COUNTS_POINTS(policy: Any) -> int:
    """1 if `roll_out` sets `playout.lead`."""
    return 0
