"""One player's score in a match where each opening is played from both sides."""

import math
import statistics
from collections import Counter
from operator import attrgetter

from harness import wilson
from scipy import stats

from plyforge.arena.results import Results


def share_of(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def elo_of(share: float) -> float:
    is_finite = 1e-9 < share < 1 - 1e-9
    return 400 * math.log10(share / (1 - share)) if is_finite else (share - 0.5) * math.inf


class PairedScore:
    """`share` of the points, with a 95% interval from `low` to `high`."""

    def __init__(self, name: str, *matches: Results) -> None:
        games = [
            game for match in matches for game in sorted(match.games, key=attrgetter("number"))
        ]
        self.points = [game.points(name) for game in games]
        self.pairs = [sum(self.points[at : at + 2]) / 2 for at in range(0, len(games) - 1, 2)]
        self.share = statistics.mean(self.pairs)
        worth = self._worth_in_coin_tosses()
        self.low, self.high = wilson(self.share * worth, worth)

    def _worth_in_coin_tosses(self) -> float:
        """How many independent games without draws would be as sure as these pairs are.

        Few pairs say little of their own spread, which Student's t allows for.
        """
        count = len(self.pairs)
        if len(set(self.pairs)) == 1:
            return count
        variance = statistics.variance(self.pairs) / count
        return (
            self.share * (1 - self.share) / variance * (1.96 / stats.t.ppf(0.975, count - 1)) ** 2
        )

    @property
    def elo(self) -> str:
        share, low, high = map(elo_of, (self.share, self.low, self.high))
        return f"{share:+.0f} Elo ({low:+.0f} to {high:+.0f})"

    def __str__(self) -> str:
        counts = Counter(self.points)
        record = f"+{counts[1]} ={counts[0.5]} -{counts[0]}"
        return f"{record}, {self.share:.1%} ({self.low:.1%} to {self.high:.1%})"
