"""The playouts and priors, bound to the rollout hooks of MCTS."""

from typing import Any

from plyforge.core import rollouts
from plyforge.core.rollouts import EVEN, Playout
from plyforge.games.go.board import BLACK, WHITE, Position
from plyforge.games.go.playouts.heuristics import play_out
from plyforge.games.go.playouts.priors import prior_win_rate
from plyforge.games.go.points import POINTS
from plyforge.games.go.scoring import find_owners, result_of
from plyforge.jit import Array, Record, bind, kernel, scratch

# The weight of the score margin in a reward. It keeps play sensible when the result is clear.
_MARGIN_SHARE = 0.04


@kernel
def roll_out(policy: Any, pos: Position, playout: Playout, out: Array[int]) -> float:
    playout.lead = playout_lead(pos, playout, scratch(POINTS))
    return reward_for(pos, playout.lead)


@kernel
def reward_for(pos: Position, lead: float) -> float:
    won = rollouts.reward_of(result_of(lead))
    margin = EVEN + EVEN * lead / (abs(lead) + 2 * pos.size)
    return won + _MARGIN_SHARE * (margin - won)


@kernel
def playout_lead(pos: Position, playout: Playout, owners: Array[int]) -> float:
    """Run a playout and return Black's lead. It counts area, so its extra moves cost nothing."""
    lead = area_offset(pos)
    play_out(pos, playout)
    return lead + area_lead(pos, owners)


@kernel
def area_offset(pos: Position) -> float:
    """What to add to Black's lead in area at the end of a playout from here, to get the score.

    Territory is area minus the stones played. So under territory scoring the offset corrects for
    the stones played so far, and for the half stone that the side to move will add on average.
    """
    lead = -pos.komi - pos.compensation
    if pos.counts_territory:
        lead += pos.prisoners[BLACK] - pos.prisoners[WHITE] + (-0.5 if pos.mover == BLACK else 0.5)
        lead -= _black_minus_white(pos.colour)
    return lead


@kernel
def area_lead(pos: Position, owners: Array[int]) -> int:
    find_owners(pos, owners)
    return _black_minus_white(owners)


@kernel
def _black_minus_white(colours: Array[int]) -> int:
    """How many more points are BLACK than WHITE."""
    surplus = 0
    for point in range(POINTS):
        surplus += int(colours[point] == BLACK) - int(colours[point] == WHITE)
    return surplus


Policy = bind(
    Record, {rollouts.roll_out: roll_out, rollouts.prior: prior_win_rate, rollouts.COUNTS_POINTS: 1}
)
