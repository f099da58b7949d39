"""Validation of a stored tournament or SPSA run, since SQLite has no checksums of its own.

Bad values raise ValueError. This is apart from `store` because pydantic is slow to import, and a
new tournament does not need it.
"""

import itertools
import json
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from plyforge.arena.games import PlayedGame
from plyforge.arena.spsa.optimiser import SpsaStep
from plyforge.arena.time_control import TimeControl
from plyforge.core.options import Value

_Count = Annotated[int, Field(ge=1)]
_GAME = TypeAdapter(PlayedGame)
_VALUES = TypeAdapter(dict[str, int | FiniteFloat])


class _StoredSize(BaseModel, strict=True, extra="forbid"):
    players: Annotated[int, Field(ge=2)]
    games: _Count
    rounds: _Count


class _StoredSettings(BaseModel, strict=True):
    """The settings that a reader uses. The others are only compared when a tournament resumes."""

    game: str
    options: dict[str, Value]
    player: Annotated[dict[str, str], Field(min_length=2)]
    format: str
    games: _Count
    rounds: _Count
    time: TimeControl
    sprt: tuple[float, float, float, float] | None
    seed: int
    earlier: list[_StoredSize] = Field(alias="grown from")
    revisions: dict[str, dict[str, int]]


class _StoredSpsaSettings(BaseModel, strict=True):
    player: tuple[str, dict[str, str]]
    code: str
    start: dict[str, FiniteFloat]
    revisions: dict[str, int]
    seed: int


def read_settings(rows: Iterable[tuple[object, Any]]) -> dict[str, Any]:
    settings = {str(setting): json.loads(str(value)) for setting, value in rows}
    settings.setdefault("grown from", [])  # which version 1 lacks
    settings.setdefault("revisions", {})
    stored = _StoredSettings.model_validate_json(json.dumps(settings))
    sizes = [(size.players, size.games, size.rounds) for size in stored.earlier]
    sizes.append((len(stored.player), stored.games, stored.rounds))
    for before, after in itertools.pairwise(sizes):
        if any(map(operator.gt, before, after)):
            raise ValueError("the event has shrunk")
    return settings


def read_games(rows: Iterable[dict[str, Any]], players: Collection[str]) -> list[PlayedGame]:
    games: list[PlayedGame] = []
    pairs: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        moves, seconds = str(row.get("moves")).split(), json.loads(str(row.get("seconds")))
        game = _GAME.validate_python(row | {"moves": moves, "seconds": seconds})
        sides, others = (game.first, game.second), pairs[game.pair]
        are_entrants = len({name for name in sides if name in players}) == 2
        if not are_entrants or others not in ([], [sides[::-1]]):
            raise ValueError(f"game {game.number} is not one of the event's")
        others.append(sides)
        games.append(game)
    return games


def read_spsa(
    setting_rows: Iterable[tuple[object, Any]], step_rows: Iterable[Sequence[Any]]
) -> tuple[dict[str, Any], list[SpsaStep]]:
    settings = {str(setting): json.loads(str(value)) for setting, value in setting_rows}
    settings.setdefault("revisions", {})
    names = _StoredSpsaSettings.model_validate_json(json.dumps(settings)).start.keys()
    steps = []
    for pair, plus, minus, points, time_losses, after in step_rows:
        plus, minus, after = (_VALUES.validate_json(str(text)) for text in (plus, minus, after))
        is_pair = (
            isinstance(pair, int) and points in (0, 0.5, 1, 1.5, 2) and time_losses in (0, 1, 2)
        )
        if not is_pair or after.keys() != names:
            raise ValueError(f"pair {pair} is not one of the run's")
        steps.append(SpsaStep(pair, plus, minus, points, time_losses, after))
    return settings, steps
