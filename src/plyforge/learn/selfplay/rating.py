"""The rating curve: the bare network, with no search, against opponents that never change.

The recipe's opponents are a ladder, of which a model meets only the rungs near its level. It also
meets the last model that was rated, so the curve goes on above the ladder. One fit to all of a
run's matches gives the rating, with the first opponent at 0.
"""

import functools
import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import cast

import numpy as np

from plyforge.arena.openings import OpeningSuite, random_openings
from plyforge.arena.ratings import PairResult, rate
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES
from plyforge.core.inference import encode_states, move_indices
from plyforge.learn.budget import TimeBudget
from plyforge.learn.runs import Metrics, Run
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.players.catalog import player

Chooser = Callable[[Sequence[CompiledState]], list[str]]

_MASTERED, _READY_FOR_THE_NEXT = 0.9, 0.7


class EloEvaluator:
    """`seconds` is how long the last rating took, apart from compiling."""

    def __init__(self, game: CompiledGame, recipe: Recipe, seed: int, closing: ExitStack) -> None:
        self._game, self._recipe, self._seed = game, recipe, seed
        self._opponents = {
            spec: closing.enter_context(player(spec, game, seed=seed)) for spec in recipe.opponents
        }
        self.seconds = 0.0

    @functools.cached_property
    def _openings(self) -> list[CompiledState]:
        book = OpeningSuite(random_openings(self._game, self._seed))
        states = [book[n // 2].state(self._game) for n in range(self._recipe.rating_games)]
        return cast("list[CompiledState]", states)

    def rate(self, model: Model, iteration: int, run: Run, budget: TimeBudget) -> Metrics:
        """A model's matches and its rating. Raises Stopped."""
        rated = [
            line for line in run.metrics if "matches" in line and line["iteration"] < iteration
        ]
        ours, matches = self._bare(model), []
        self.seconds = 0.0
        for spec in itertools.dropwhile(lambda s: self._is_outgrown(s, rated), self._opponents):
            self._opponents[spec].prepare()
            matches.append(self._match(ours, spec, functools.partial(self._ask, spec), budget))
            if matches[-1]["points"] < _READY_FOR_THE_NEXT * matches[-1]["games"]:
                break
        if rated and (path := run.model_path(rated[-1]["iteration"])).exists():
            name = _name(rated[-1]["iteration"])
            matches.append(self._match(ours, name, self._bare(read_model(path)), budget))
        line = {"iteration": iteration, "matches": matches}
        return {"matches": matches, **_fitted([*rated, line], self._recipe.opponents[0])}

    def _is_outgrown(self, spec: str, rated: list[Metrics]) -> bool:
        """The top rung is never left, so that every rating has a match against a fixed player."""
        met = [match for line in rated for match in line["matches"] if match["opponent"] == spec]
        is_mastered = bool(met) and met[-1]["points"] >= _MASTERED * met[-1]["games"]
        return is_mastered and spec != self._recipe.opponents[-1]

    def _bare(self, model: Model) -> Chooser:
        return functools.partial(greedy_moves, Network(model, self._game))

    def _ask(self, spec: str, states: Sequence[CompiledState]) -> list[str]:
        return [self._opponents[spec].analyze(state).move for state in states]

    def _match(self, ours: Chooser, name: str, theirs: Chooser, budget: TimeBudget) -> Metrics:
        """All its games go in step, to batch the network. We are first in the even-numbered."""
        states = list(self._openings)
        began = time.perf_counter()
        for _, turn in itertools.product(range(self._recipe.max_plies), (0, 1)):
            budget.check()
            due = [
                number
                for number, state in enumerate(states)
                if state.outcome is None and state.to_move == SIDES[(number + turn) % 2]
            ]
            moves = (ours, theirs)[turn]([states[number] for number in due]) if due else []
            for number, move in zip(due, moves, strict=True):
                states[number] = states[number].play(move)
        self.seconds += time.perf_counter() - began
        winners = [state.outcome and state.outcome.winner for state in states]
        wins = sum(winner == SIDES[number % 2] for number, winner in enumerate(winners))
        draws = winners.count(None)
        return {"opponent": name, "games": len(states), "points": wins + draws / 2, "draws": draws}


def greedy_moves(network: Network, states: Sequence[CompiledState]) -> list[str]:
    """The legal move that the policy likes most, in each state."""
    policies = network.evaluate(*encode_states(network.encoding, states)).policy
    return [
        state.legal_moves()[int(np.argmax(policy[move_indices(network.encoding, state)]))]
        for state, policy in zip(states, policies, strict=True)
    ]


def _name(iteration: int) -> str:
    return f"iteration {iteration}"


def _fitted(lines: list[Metrics], anchor: str) -> Metrics:
    """The rating of the last line's model."""
    numbers, samples = {anchor: 0}, []
    for line in lines:
        ours = numbers.setdefault(_name(line["iteration"]), len(numbers))
        for match in line["matches"]:
            theirs = numbers.setdefault(match["opponent"], len(numbers))
            wins = round(match["points"] - match["draws"] / 2)
            counts = {1: wins, 0.5: match["draws"], 0: match["games"] - wins - match["draws"]}
            for points, count in counts.items():
                samples += [PairResult(ours, theirs, 1, points)] * count
    elo, low, high = rate(len(numbers), samples, anchor=0)[ours]
    return {"elo": round(elo, 1), "elo_low": round(low, 1), "elo_high": round(high, 1)}
