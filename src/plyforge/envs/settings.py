"""What all the environments agree on: the move limit, rewards, and how a number is checked."""

from typing import Any

from plyforge.core.game import SIDES, Outcome
from plyforge.core.options import Options

MAX_PLIES = 2000
"""A game this long is drawn, as in a tournament. Rolls of dice count."""
MAX_RESTARTS = 1000
NO_TURN = "every new game ends, or reaches max_plies, before there is a move to choose"


def checked_number(owner: str, name: str, value: object, **bounds: Any) -> int:
    """A whole number between `low` and `high`, or else an OptionError that names it."""
    return Options(owner, {name: value}).take(name, 0, **bounds)


def rewards_of(outcome: Outcome | None) -> list[float]:
    """Each side's reward: 1 for a win, -1 for a loss, and otherwise 0."""
    if outcome is None or outcome.winner is None:
        return [0.0, 0.0]
    return [1.0 if side == outcome.winner else -1.0 for side in SIDES]
