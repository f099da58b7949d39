"""Telling which game a record is of, when it may not say."""

from collections.abc import Callable, Iterable

from plyforge.core.game import Game
from plyforge.errors import InputError
from plyforge.records import GameRecord

MOST_VARIANTS = 4
"""The sets of rules that one file may name, since each may have to be compiled."""


def candidates(likely: Game | None, own_games: Iterable[Game]) -> list[Game | None]:
    """The games to read a record as, in order. None lets the record say."""
    games = [likely, None] if likely and likely.display else [None, likely]
    return list(dict.fromkeys([*games, *own_games]))


def best_reading(
    read: Callable[[Game | None], GameRecord], games: Iterable[Game | None]
) -> tuple[Game | None, GameRecord]:
    """Read as the wrong game, a record is refused, or cut short with a warning."""
    readings, errors = [], []
    for game in games:
        try:
            readings.append((game, record := read(game)))
        except InputError as error:
            errors.append(error)
        else:
            if not record.warnings:
                break
    if not readings:
        raise errors[0]
    return max(readings, key=lambda reading: len(reading[1].moves))
