"""Adjudication: ending a game at the move limit, or when both players' scores agree."""

from dataclasses import dataclass
from typing import Self

from plyforge.core.analysis import Analysis
from plyforge.core.game import Outcome, Side
from plyforge.core.options import Options
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError

DEFAULT_MAX_PLIES = 2000


@dataclass(frozen=True)
class Adjudication:
    """Thresholds on `Score.value`, which both players must meet for `plies` plies in a row.

    No draw is adjudicated in the first `after` plies.
    """

    max_plies: int = DEFAULT_MAX_PLIES
    win: float | None = None
    draw: float | None = None
    plies: int = 8
    after: int = 60

    @classmethod
    def read(cls, text: str | None, max_plies: int) -> Self:
        if max_plies < 1:
            raise OptionError(f"max-plies must be at least 1, not {max_plies}")
        if text is None:
            return cls(max_plies)
        spec = parse_spec(f"adjudicate:{text}")
        options = Options("adjudicate", spec.options)
        win = options.take_if_given("win", float, low=0.01, high=1)
        draw = options.take_if_given("draw", float, low=0, high=1)
        plies = options.take("plies", cls.plies, low=2)
        after = options.take("after", cls.after, low=0)
        options.refuse_rest()
        if spec.value or (win is None and draw is None):
            raise OptionError(f"adjudicate is written like win=0.9,draw=0.05, not {text!r}")
        return cls(max_plies, win, draw, plies, after)


class Adjudicator:
    """Follows the players' scores through one game."""

    def __init__(self, rules: Adjudication) -> None:
        self._rules = rules
        self._plies = 0
        self._indicated: Outcome | None = None
        self._streak: list[Side] = []  # who made each of the moves in a row that indicated it

    def update(self, mover: Side, analysis: Analysis) -> Outcome | None:
        """Count a move. Returns the result if the game should end after it."""
        self._plies += 1
        indicated = self._indicated_by(mover, analysis)
        if indicated != self._indicated:
            self._indicated, self._streak = indicated, []
        if indicated is not None:
            self._streak.append(mover)
            if len(self._streak) >= self._rules.plies and len(set(self._streak)) == 2:
                return indicated
        return Outcome(None, "move-limit") if self._plies >= self._rules.max_plies else None

    def _indicated_by(self, mover: Side, analysis: Analysis) -> Outcome | None:
        rules, value = self._rules, analysis.score.value
        if rules.win is not None and abs(value) >= rules.win:
            first_leads = (value > 0) == (mover == "first")
            return Outcome("first" if first_leads else "second", "adjudication")
        # A player that does not search always reports zero, which must not count towards a draw.
        has_searched = analysis.depth or analysis.nodes or analysis.score.proven
        is_level = rules.draw is not None and abs(value) <= rules.draw
        if has_searched and is_level and self._plies > rules.after:
            return Outcome(None, "adjudication")
        return None
