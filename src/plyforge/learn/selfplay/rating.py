"""A run's Elo curve: the raw policy, with no search, against opponents that never change.

The recipe lists its opponents from weak to strong, and a model plays only those near its level. It
also plays the last model that was rated, so the curve goes on beyond the strongest opponent. One
fit to all of a run's matches gives the rating, with the first opponent at 0.

That fit takes the matches to be independent. Successive models play much alike, so each rating
draws its own openings and dice. Within a match, repeats are discounted as in a tournament.
"""

import functools
import itertools
import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import cast

import numpy as np

from plyforge.arena.effective_pairs import EffectivePairs
from plyforge.arena.games import PlayedGame
from plyforge.arena.openings import OpeningSuite, random_openings
from plyforge.arena.ratings import PairResult, rate
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES
from plyforge.core.inference import encode_states, move_indices
from plyforge.core.specs import parse_spec
from plyforge.learn.budget import TimeBudget
from plyforge.learn.runs import Metrics, Run
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.players.catalog import player
from plyforge.players.revisions import revisions_of

BatchPlayer = Callable[[Sequence[CompiledState]], list[str]]

# The scores at which an opponent is no longer played, and at which the next one is played too
_SCORE_TO_SKIP, _SCORE_TO_ADVANCE = 0.9, 0.7


class EloEvaluator:
    """`seconds` is how long the last rating took, apart from compiling."""

    def __init__(self, game: CompiledGame, recipe: Recipe, seed: int, closing: ExitStack) -> None:
        self._game, self._recipe, self._seed = game, recipe, seed
        self._opponents = {
            spec: closing.enter_context(player(spec, game, seed=seed)) for spec in recipe.opponents
        }
        self._revisions = {spec: revisions_of(parse_spec(spec), game) for spec in recipe.opponents}
        self.seconds = 0.0

    def _draw_openings(self, seed: int) -> list[CompiledState]:
        if self._game.has_chance:  # the dice make the games differ
            return [self._game.start()] * self._recipe.rating_games
        book = OpeningSuite(random_openings(self._game, seed))
        states = [book[n // 2].state(self._game) for n in range(self._recipe.rating_games)]
        return cast("list[CompiledState]", states)

    def rate(self, model: Model, iteration: int, run: Run, budget: TimeBudget) -> Metrics:
        """A model's matches and its rating. Raises Stopped."""
        rated = [
            line for line in run.metrics if "matches" in line and line["iteration"] < iteration
        ]
        ours, matches = self._raw_policy(model), []
        seed = random.Random(f"rating {self._seed} {iteration}").getrandbits(62)
        play = functools.partial(self._match, self._draw_openings(seed), seed, budget, ours)
        self.seconds = 0.0
        for spec in itertools.dropwhile(lambda s: self._is_skipped(s, rated), self._opponents):
            self._opponents[spec].prepare()
            matches.append(play(spec, functools.partial(self._opponent_moves, spec)))
            if revisions := self._revisions[spec]:
                matches[-1]["revisions"] = revisions
            if matches[-1]["points"] < _SCORE_TO_ADVANCE * matches[-1]["games"]:
                break
        if rated and (path := run.model_path(rated[-1]["iteration"])).exists():
            name, earlier = _name(rated[-1]["iteration"]), read_model(path)
            # If a user's network has been mended since, the earlier model still has the fault.
            if earlier.card.made.get("graph") == model.card.made.get("graph"):
                matches.append(play(name, self._raw_policy(earlier)))
        line = {"iteration": iteration, "matches": matches}
        anchor = self._rated_name(self._recipe.opponents[0])
        return {"matches": matches, **_fit_elo([*rated, line], anchor)}

    def _is_skipped(self, spec: str, rated: list[Metrics]) -> bool:
        """The strongest opponent is never skipped, so every rating has a fixed reference."""
        name = self._rated_name(spec)
        played = [match for line in rated for match in line["matches"] if _opponent(match) == name]
        is_beaten = bool(played) and played[-1]["points"] >= _SCORE_TO_SKIP * played[-1]["games"]
        return is_beaten and spec != self._recipe.opponents[-1]

    def _rated_name(self, spec: str) -> str:
        return _opponent({"opponent": spec, "revisions": self._revisions[spec]})

    def _raw_policy(self, model: Model) -> BatchPlayer:
        return functools.partial(greedy_moves, Network(model, self._game))

    def _opponent_moves(self, spec: str, states: Sequence[CompiledState]) -> list[str]:
        return [self._opponents[spec].analyze(state).move for state in states]

    def _match(
        self,
        openings: list[CompiledState],
        seed: int,
        budget: TimeBudget,
        ours: BatchPlayer,
        name: str,
        theirs: BatchPlayer,
    ) -> Metrics:
        """The games advance together, to batch the network. We are first in the even ones.

        Both games of a pair get the same dice.
        """
        states = list(openings)
        dice = [random.Random(f"{seed} {number // 2}") for number in range(len(states))]
        began = time.perf_counter()
        for _, turn in itertools.product(range(self._recipe.max_plies), (0, 1)):
            budget.check()
            states = [state.after_rolls(rng) for state, rng in zip(states, dice, strict=True)]
            to_move = [
                number
                for number, state in enumerate(states)
                if state.outcome is None and state.to_move == SIDES[(number + turn) % 2]
            ]
            moves = (ours, theirs)[turn]([states[number] for number in to_move]) if to_move else []
            for number, move in zip(to_move, moves, strict=True):
                states[number] = states[number].play(move)
        self.seconds += time.perf_counter() - began
        winners = [state.outcome and state.outcome.winner for state in states]
        wins = sum(winner == SIDES[number % 2] for number, winner in enumerate(winners))
        draws = winners.count(None)
        score = {"games": len(states), "points": wins + draws / 2, "draws": draws}
        return {"opponent": name, **score, "effective_games": _effective_games(openings, states)}


def _effective_games(openings: list[CompiledState], endings: list[CompiledState]) -> float:
    """How many independent games those of a match are worth."""
    names, games = ("ours", "theirs"), []
    for number, (opening, end) in enumerate(zip(openings, endings, strict=True)):
        games.append(
            PlayedGame(
                number + 1,
                round=1,
                pair=number // 2,
                first=names[number % 2],
                second=names[1 - number % 2],
                winner=end.outcome.winner if end.outcome else None,
                reason="",
                margin=None,
                forfeit=None,
                position=opening.history()[0].position,
                moves=end.moves,
                opening_plies=len(opening.moves),
                seconds=[],
            )
        )
    pairs = EffectivePairs(names[0])
    for first in range(0, len(games), 2):
        pairs.add(games[first : first + 2])
    return round(pairs.weight * len(games), 1)


def greedy_moves(network: Network, states: Sequence[CompiledState]) -> list[str]:
    """The legal move with the highest policy, in each state."""
    policies = network.evaluate(*encode_states(network.encoding, states)).policy
    return [
        state.legal_moves()[int(np.argmax(policy[move_indices(network.encoding, state)]))]
        for state, policy in zip(states, policies, strict=True)
    ]


def _name(iteration: int) -> str:
    return f"iteration {iteration}"


def _opponent(match: Metrics) -> str:
    """Each revision of a built-in opponent is a player of its own in the fit."""
    return " ".join([match["opponent"], *map(str, sorted(match.get("revisions", {}).items()))])


def _fit_elo(lines: list[Metrics], anchor: str) -> Metrics:
    """The rating of the last line's model."""
    numbers, samples = {anchor: 0}, []
    for line in lines:
        ours = numbers.setdefault(_name(line["iteration"]), len(numbers))
        for match in line["matches"]:
            theirs = numbers.setdefault(_opponent(match), len(numbers))
            wins = round(match["points"] - match["draws"] / 2)
            counts = {1: wins, 0.5: match["draws"], 0: match["games"] - wins - match["draws"]}
            weight = match.get("effective_games", match["games"]) / match["games"]
            for points, count in counts.items():
                samples += [PairResult(ours, theirs, 1, points, weight)] * count
    elo, low, high = rate(len(numbers), samples, anchor=0)[ours]
    return {"elo": round(elo, 1), "elo_low": round(low, 1), "elo_high": round(high, 1)}
