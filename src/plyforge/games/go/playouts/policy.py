"""The playouts and priors, bound to the rollout hooks of MCTS."""

from typing import Any

from plyforge.core import rollouts
from plyforge.core.rollouts import EVEN, Playout
from plyforge.games.go.board import BLACK, Position
from plyforge.games.go.playouts.heuristics import playout_move
from plyforge.games.go.playouts.priors import prior_win_rate
from plyforge.games.go.points import PASS, POINTS
from plyforge.games.go.rules import play
from plyforge.games.go.scoring import area_komi, black_minus_white, find_owners, result_of
from plyforge.jit import Array, Record, bind, hook, kernel, scratch
from plyforge.rules import Chance

# The weight of the score margin in a reward. It keeps play sensible when the result is clear.
_MARGIN_SHARE = 0.04


@hook
def choose_move(policy: Any, pos: Position, chance: Chance) -> int:
    """The next move of a playout. The pattern model binds its own choice."""
    return playout_move(pos, chance)


@kernel
def roll_out(policy: Any, pos: Position, playout: Playout, out: Array[int]) -> float:
    lead = playout.lead = playout_lead(policy, pos, playout, scratch(POINTS))
    won = rollouts.reward_of(result_of(lead))
    margin = EVEN + EVEN * lead / (abs(lead) + 2 * pos.size)
    return won + _MARGIN_SHARE * (margin - won)


@kernel
def playout_lead(policy: Any, pos: Position, playout: Playout, owners: Array[int]) -> float:
    """Play until both sides pass, whatever passes came before, and return Black's lead.

    It counts area, so the playout's extra moves cost nothing. Under territory scoring it also
    corrects for the half stone that the side to move will add on average.
    """
    lead = -area_komi(pos)
    if pos.counts_territory:
        lead += -0.5 if pos.mover == BLACK else 0.5
    pos.passes = 0
    for _ in range(3 * pos.size * pos.size):  # several kos can be fought for ever
        move = choose_move(policy, pos, playout.chance)
        if move != PASS:
            rollouts.record_move(playout, pos, move)
        play(pos, move)
        if pos.passes == 2:
            break
    find_owners(pos, owners)
    return lead + black_minus_white(owners)


Policy = bind(
    Record, {rollouts.roll_out: roll_out, rollouts.prior: prior_win_rate, rollouts.COUNTS_POINTS: 1}
)
