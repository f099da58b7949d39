"""Checking a stranger's games. The rules can check every move, but only a search checks a search.

No search repeats exactly on another processor. So a sample of the positions is searched twice more,
and the question is whether the volunteer's search is farther from the first of those than the
second is. The second is twice as long, since a search in a game also has the tree that it reuses.
So that *excess* is near zero for an honest volunteer, whatever the game and the network.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import WINNERS, CompiledState
from plyforge.core.game import SIDES
from plyforge.core.inference import Floats, move_indices
from plyforge.errors import InputError
from plyforge.learn.selfplay.actors import ActorJob
from plyforge.learn.volunteers.protocol import SentGame, SentMove
from plyforge.nets.network import Network
from plyforge.search.mcts.selfplay import Episode, SelfPlay
from plyforge.search.mcts.selfplay.slots import Termination, result_if_cut_short

_RESULTS = {None: contract.DRAW} | {side: result for result, side in WINNERS.items()}
_ROUNDING = 0.05  # of a policy target's sum


class FalseGame(InputError):
    """A game that the task's settings could not have led to."""


class Claim(NamedTuple):
    """What a search is said to have found. `move` is None where it may have been drawn by lot."""

    state: CompiledState
    value: float
    policy: Floats | None = None
    move: int | None = None
    is_upper_bound: bool = False


def replayed(sent: SentGame, job: ActorJob, network: Network) -> tuple[Episode, list[Claim]]:
    """The game as the rules say that it went, and all that it claims. Raises FalseGame."""
    recipe, encoding = job.recipe, network.encoding
    state = start = job.start(0, sent.number)
    movers, claims = [], []
    if len(sent.turns) > recipe.max_plies:
        raise FalseGame(f"game {sent.number} is longer than {recipe.max_plies} plies")
    for ply, turn in enumerate(sent.turns):
        where = f"ply {ply + 1} of game {sent.number}"
        if turn.move not in state.legal_codes():
            raise FalseGame(f"{where} is not a legal move")
        legal = (
            [] if state.is_chance or not turn.indices else move_indices(encoding, state).tolist()
        )
        is_whole = abs(sum(turn.weights) - bool(legal)) <= _ROUNDING
        if sorted(turn.indices) != sorted(legal) or len(turn.weights) != len(legal) or not is_whole:
            raise FalseGame(f"{where} has a policy that is not a distribution over the legal moves")
        is_always_full = recipe.full_share == 1 and not recipe.settled
        if is_always_full and ply >= recipe.opening_plies and not (legal or state.is_chance):
            raise FalseGame(f"{where} has no policy")
        movers.append(contract.CHANCE if state.is_chance else SIDES.index(state.to_move))
        if not state.is_chance:
            is_greedy = bool(legal) and ply >= max(recipe.temperature_plies, recipe.opening_plies)
            policy = _policy(turn.indices, turn.weights, encoding.policy_size) if legal else None
            claims.append(Claim(state, turn.value, policy, turn.move if is_greedy else None))
        state = state.play_code(turn.move)
    result, ending = _ending(sent, state, job)
    if ending == "resignation":
        claims.append(Claim(state, 2 * recipe.resign - 1, is_upper_bound=True))
    episode = _episode(Episode(sent.number, start), sent.turns, movers)
    return replace(episode, result=result, ending=ending), claims


def _ending(sent: SentGame, end: CompiledState, job: ActorJob) -> tuple[int, Termination]:
    if end.outcome is not None:
        return _RESULTS[end.outcome.winner], "rules"
    if len(sent.turns) == job.recipe.max_plies:
        return result_if_cut_short(end.record), "length"
    if not job.recipe.resign or end.is_chance:
        raise FalseGame(f"game {sent.number} stops before its end")
    return contract.SECOND_WINS - SIDES.index(end.to_move), "resignation"


def _episode(empty: Episode, turns: Sequence[SentMove], movers: list[int]) -> Episode:
    sizes = [len(turn.indices) for turn in turns]
    return replace(
        empty,
        codes=np.array([turn.move for turn in turns], np.int64),
        movers=np.array(movers, np.int8),
        values=np.array([turn.value for turn in turns], np.float32),
        full=np.array(sizes, np.bool_),
        offsets=np.cumsum([0, *sizes], dtype=np.int32),
        indices=np.array([index for turn in turns for index in turn.indices], np.int32),
        weights=np.array([weight for turn in turns for weight in turn.weights], np.float32),
    )


def _policy(indices: Any, weights: Any, size: int) -> Floats:
    return np.bincount(indices, weights, size).astype(np.float32)


def excesses(claims: Sequence[Claim], job: ActorJob, network: Network, seed: int) -> list[float]:
    """For each claim, the sum of its excesses in value, in policy and in the choice of move."""
    states, simulations = [claim.state for claim in claims], job.recipe.simulations
    firsts = _searched(states, job, network, simulations, seed)
    seconds = _searched(states, job, network, 2 * simulations, seed + 1)
    return [
        _distance(claim, first, claim, network) - _distance(second, first, claim, network)
        for claim, first, second in zip(claims, firsts, seconds, strict=True)
    ]


def _searched(
    states: list[CompiledState], job: ActorJob, network: Network, simulations: int, seed: int
) -> list[Claim]:
    """Each position as a game of one move."""
    recipe = replace(job.recipe, simulations=simulations, max_plies=1, full_share=1.0, resign=0.0)
    config = replace(recipe, temperature_plies=0, opening_plies=0).selfplay_config()
    count, encoding = len(states), network.encoding
    width = min(count, recipe.width)
    engine = SelfPlay(job.game, encoding, config, width, seed, states.__getitem__, count)
    return [
        Claim(
            each.start,
            each.values[0],
            _policy(each.indices, each.weights, encoding.policy_size),
            each.codes[0],
        )
        for each in sorted(engine.play(network), key=lambda each: each.number)
    ]


def _distance(found: Claim, reference: Claim, claim: Claim, network: Network) -> float:
    """How far one search is from another, in whichever respects the `claim` has."""
    gap = float(reference.value - found.value)
    distance = max(gap, 0.0) if claim.is_upper_bound else abs(gap)
    wanted: Any = reference.policy
    if claim.policy is not None:
        distance += float(np.abs(found.policy - wanted).sum()) / 2  # the total variation distance
    if claim.move is not None:
        place = claim.state.legal_codes().index(int(found.move or 0))
        distance += float(wanted.max() - wanted[move_indices(network.encoding, claim.state)[place]])
    return distance
