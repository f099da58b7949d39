"""Adjusting the resignation threshold to keep false resignations rare, as AlphaGo Zero does.

Some games are played out regardless. If the side that would have resigned goes on to draw or win
more than 5% of them, the threshold is halved. It rises again when that has become rare.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from plyforge.learn.runs import Metrics

_MAX_FALSE_RATE = 0.05
_GAMES_PER_UPDATE = 40
_MIN_TRUST = 1 / 64


@dataclass
class ResignationCheck:
    """`trust` multiplies the recipe's threshold. Checkpoints store the fields by these names."""

    trust: float = 1.0
    checked: int = 0
    wrong: int = 0

    def update(self, games: Iterable[Metrics]) -> Metrics:
        """Count entries of the game log. Once there are enough, gives `false_resignations`."""
        for game in games:
            if "would_resign" in game:
                self.checked += 1
                self.wrong += game["winner"] in (None, game["would_resign"])
        if self.checked < _GAMES_PER_UPDATE:
            return {}
        rate, self.checked, self.wrong = self.wrong / self.checked, 0, 0
        if rate > _MAX_FALSE_RATE:
            self.trust = max(self.trust / 2, _MIN_TRUST)
        elif rate < _MAX_FALSE_RATE / 2:
            self.trust = min(self.trust * 1.5, 1.0)
        return {"false_resignations": rate}
