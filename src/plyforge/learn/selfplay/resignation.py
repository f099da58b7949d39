"""The check on resignation, after AlphaGo Zero's.

Some games are played out regardless. If the side that would have resigned goes on to save more than
one in twenty of them, the threshold is lowered; it creeps back when that is rare again.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from plyforge.learn.runs import Metrics

_TOLERATED = 0.05
_GAMES_A_VERDICT = 40
_LEAST_TRUST = 1 / 64


@dataclass
class ResignationCheck:
    """`trust` is the share of the recipe's threshold that is in force."""

    trust: float = 1.0
    checked: int = 0
    wrong: int = 0

    def update(self, games: Iterable[Metrics]) -> Metrics:
        """Take note of some journal entries. Gives `false_resignations` when it has a verdict."""
        for game in games:
            if "would_resign" in game:
                self.checked += 1
                self.wrong += game["winner"] in (None, game["would_resign"])
        if self.checked < _GAMES_A_VERDICT:
            return {}
        share, self.checked, self.wrong = self.wrong / self.checked, 0, 0
        if share > _TOLERATED:
            self.trust = max(self.trust / 2, _LEAST_TRUST)
        elif share < _TOLERATED / 2:
            self.trust = min(self.trust * 1.5, 1.0)
        return {"false_resignations": share}
