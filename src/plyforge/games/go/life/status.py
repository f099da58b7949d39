"""Quick estimates of the status of stones: ownership, dead stones, seki and ladders.

Pass-alive areas are certain. Elsewhere the status is estimated from who owns each point at the end
of playouts, which are seeded so that the estimate is repeatable. `counting.final_status` refines it
by reading.
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.rollouts import Playout
from plyforge.games.go import ladders, states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position, other
from plyforge.games.go.life.benson import pass_alive_area
from plyforge.games.go.playouts.policy import Policy, playout_lead
from plyforge.games.go.points import NOWHERE, POINTS
from plyforge.games.go.scoring import IN_SEKI
from plyforge.games.go.settings import GoSettings
from plyforge.jit import Array, announcing, clone, kernel, scratch

ROLLOUTS = 400


class OwnershipEstimate(NamedTuple):
    """The mean outcome of playouts from a position, with each side starting half of them."""

    ownership: Any  # by point, from -1 (always White's) to 1 (always Black's)
    black_wins: float


@kernel
def _sample(
    policy: Any, pos: Position, playout: Playout, rollouts: int, ownership: Array[int]
) -> int:
    owners, black_wins = scratch(POINTS), 0
    for number in range(rollouts):
        board = clone(pos)
        board.last = board.before_last = NOWHERE
        if number & 1:
            board.mover, board.ko = other(board.mover), NOWHERE
        black_wins += playout_lead(policy, board, playout, owners) > 0
        for point in range(POINTS):
            ownership[point] += int(owners[point] == BLACK) - int(owners[point] == WHITE)
    return black_wins


def prepare(game: CompiledGame) -> None:
    """Compile now what the estimates need."""
    pos = game.start().record
    estimate_ownership(pos, 1)
    pass_alive_area(pos, BLACK)
    states.count(pos)


def estimate_ownership(pos: Position, rollouts: int = ROLLOUTS) -> OwnershipEstimate:
    ownership: Any = np.zeros(POINTS, np.int64)
    with announcing("life and death in go"):
        black_wins = _sample(Policy(), pos, Playout(), rollouts, ownership)
    return OwnershipEstimate(ownership / rollouts, black_wins / rollouts)


def with_pass_alive(pos: Position, ownership: Any) -> Any:
    """An estimate of ownership, made exact in the pass-alive areas."""
    ownership = ownership.copy()
    ownership[list(pass_alive_area(pos, BLACK))] = 1
    ownership[list(pass_alive_area(pos, WHITE))] = -1
    return ownership


def dead_by_ownership(pos: Position, ownership: Any, threshold: float = 0.0) -> list[str]:
    """The stones of the chains whose mean ownership by the opponent is above `threshold`."""
    colours, heads = np.asarray(pos.colour), np.asarray(pos.head)
    ownership = with_pass_alive(pos, ownership)
    signs = np.where(colours == BLACK, 1, -1)
    own_share = np.bincount(heads, signs * ownership + threshold, POINTS)
    return states.names_where((own_share[heads] < 0) & (heads != NOWHERE))


def dead_stones(state: CompiledState) -> list[str]:
    """The stones that seem dead in rollouts."""
    pos = state.record
    return dead_by_ownership(pos, estimate_ownership(pos).ownership)


def seki_stones(state: CompiledState) -> list[str]:
    """The stones that live in seki, once those agreed to be dead are gone."""
    pos = state.record
    owners = states.count(pos)[1]
    return states.names_where((owners > IN_SEKI) & (pos.colour != EMPTY) & (pos.dead == 0))


def removes_dead_stones(pos: Position) -> bool:
    """Whether the rules let the players agree on dead stones before the count."""
    return GoSettings.of(pos).rules != "tromp-taylor"


def laddered_stones(pos: Position) -> list[str]:
    """The stones that die in a ladder. A chain in atari moves first, and any other second."""
    heads = np.asarray(pos.head)
    with announcing("the ladder reader"):
        caught = [
            head
            for head in set(heads.tolist()) - {NOWHERE}
            if pos.liberties[head] <= 2 and ladders.is_ladder_captured(pos, head)
        ]
    return states.names_where(np.isin(heads, caught))
