"""What a position is worth before its dice are rolled: the mean of what they can lead to.

A move is judged by that mean, so the roll that followed it makes no difference. How far the roll
then took the game from the mean is its luck, which averages zero however weak the judge is.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from random import Random

from plyforge.core.analysis import Score
from plyforge.core.game import State

_MOST_OUTCOMES = 64


def expected_score(state: State, score_of: Callable[[State], Score]) -> Score:
    """The first side's score at a chance node. `score_of` gives it where no roll is due.

    It is proven only if every outcome was looked at, and all have the same proven result.
    """
    listed = _all_outcomes(state)
    scores = [(score_of(end), share) for end, share in (listed or _some_outcomes(state)).items()]
    result, *others = {score.result for score, _ in scores}
    if listed and result and not others:
        return Score.proof(result)
    value = math.fsum(share * score.value for score, share in scores)
    leads = [share * score.points for score, share in scores if score.points is not None]
    return Score.forecast(value, math.fsum(leads) if len(leads) == len(scores) else None)


def _all_outcomes(state: State) -> Mapping[State, float] | None:
    """Where the rolls that are due can lead, and how likely each is. None if they are too many."""
    reached = {state: 1.0}
    for _ in range(_MOST_OUTCOMES):  # a roll that may have to be made again never ends
        following = defaultdict[State, float](float)
        for each, share in reached.items():
            if not each.is_chance:
                following[each] += share
            for outcome, probability in each.probabilities().items():
                following[each.play(outcome)] += share * probability
        reached = following
        if len(reached) > _MOST_OUTCOMES:
            return None
        if not any(each.is_chance for each in reached):
            return reached
    return None


def _some_outcomes(state: State) -> Mapping[State, float]:
    """A sample. Every position gets the same dice, so that two moves are compared fairly."""
    counts = Counter(state.after_rolls(Random(seed)) for seed in range(_MOST_OUTCOMES))
    return {end: count / _MOST_OUTCOMES for end, count in counts.items()}
