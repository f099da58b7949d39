"""The parts of UCI that know about chess: `UCI_Elo`'s range, Chess960, and the WDL model.

The WDL model gives the chances of a win, a draw and a loss from a score, by ordered logistic
regression. A win has probability one half at a lead of `margin` pawns, and `spread` pawns more
multiply its odds by e. Both depend on the material that is left.
"""

import math
from typing import NamedTuple

from plyforge.core.analysis import Score

# The ratings of the lowest level and the highest. The handshake cannot wait for chess to load.
LOWEST_ELO, HIGHEST_ELO = 914, 2461
_PIECE_VALUES = {"p": 1, "n": 3, "b": 3, "r": 5, "q": 9}
_FULL_MATERIAL = 78


class WdlModel(NamedTuple):
    """Each parameter is in pawns, with all the material on the board and with none."""

    opening_margin: float
    ending_margin: float
    opening_spread: float
    ending_spread: float

    def chances(self, pawns: float, phase: float) -> tuple[float, float, float]:
        margin = phase * self.opening_margin + (1 - phase) * self.ending_margin
        spread = phase * self.opening_spread + (1 - phase) * self.ending_spread
        win, loss = ((1 + math.tanh((lead - margin) / spread / 2)) / 2 for lead in (pawns, -pawns))
        return win, 1 - win - loss, loss


# Fitted to masters' games by benchmarks/win_draw_loss.py.
MODEL = WdlModel(opening_margin=0.8, ending_margin=1.53, opening_spread=1.09, ending_spread=0.63)


def phase_of(fen: str) -> float:
    """The share of the starting material that is on the board."""
    material = sum(_PIECE_VALUES.get(letter, 0) for letter in fen.split()[0].lower())
    return min(material / _FULL_MATERIAL, 1.0)


def per_mille(score: Score, phase: float) -> tuple[int, int, int]:
    """The chances of a win, a draw and a loss in thousandths. Only a proof is given 1000."""
    if score.result is not None:
        win, loss = 1000 * (score.result == "win"), 1000 * (score.result == "loss")
    else:
        chances = MODEL.chances(score.points or 0.0, phase)
        win, loss = (min(round(1000 * chance), 999) for chance in chances[::2])
    return win, 1000 - win - loss, loss
