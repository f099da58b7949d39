"""A run's training games. They are kept as moves and values, so the features may change later."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plyforge.arrays import ArrayFormat, Arrays, damaged
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import DRAW
from plyforge.errors import InputError
from plyforge.learn.evaluation.datagen import MAX_PLIES, SearchedGame, TeacherLabels

Card = dict[str, Any]
"""Says who played and labelled a file's games, and how."""

_FORMAT = ArrayFormat("games", version=2)
# A file has its games' arrays end to end. The first array of each group has their lengths.
_PLAYED = {"lengths": np.int32, "moves": np.int64, "values": np.int16}
_TAUGHT = {
    "taught_lengths": np.int32,
    "taught_plies": np.int16,
    "taught_moves": np.int64,
    "taught_values": np.int16,
}
_SOURCE_KEYS = ("player", "nodes", "seed", "records", "teacher", "teacher_name", "teacher_moves")


class StoredFile(NamedTuple):
    """What is remembered of a file. `positions` counts its plies, or else its teacher's labels."""

    card: Card
    games: int
    positions: int


class GameStore:
    """The files `games/NUMBER.games`. Their games are read only when they are wanted."""

    def __init__(self, game: CompiledGame, folder: Path) -> None:
        self.game, self._folder = game, folder / "games"
        self._identity = {"game": game.name, "options": dict(game.options)}
        numbers = [int(path.stem) for path in self._folder.glob("*.games") if path.stem.isdecimal()]
        self.files = {number: _summary(*self._read(number)) for number in sorted(numbers)}

    def __len__(self) -> int:
        return sum(file.games for file in self.files.values())

    @property
    def positions(self) -> int:
        return sum(file.positions for file in self.files.values())

    def free_numbers(self) -> Iterator[int]:
        return itertools.filterfalse(set(self.files).__contains__, itertools.count())

    def sources(self) -> list[Card]:
        """How many games were made in each way."""
        counts: Counter[tuple[Any, ...]] = Counter()
        for _, (card, games, _) in sorted(self.files.items()):
            counts[tuple((key, card[key]) for key in _SOURCE_KEYS if key in card)] += games
        return [dict(source, games=count) for source, count in counts.items()]

    def add(self, number: int, card: Card, games: Sequence[SearchedGame]) -> None:
        arrays = _joined(_PLAYED, [(game.moves, game.values) for game in games])
        arrays["results"] = np.array([game.result for game in games], np.int8)
        if taught := [game.taught for game in games if game.taught is not None]:
            arrays |= _joined(_TAUGHT, taught)
        if any(game.start for game in games):
            arrays["starts"] = np.array([game.start for game in games], np.str_)
        self._folder.mkdir(exist_ok=True)
        _FORMAT.write(self.path(number), self._identity | card, arrays)
        self.files[number] = _summary(card, arrays)

    def games(self, number: int) -> list[SearchedGame]:
        _, arrays = self._read(number)
        count = len(arrays["results"])
        starts = arrays["starts"].tolist() if "starts" in arrays else [""] * count
        taught: list[Any] = [None] * count
        if "taught_lengths" in arrays:
            taught = list(itertools.starmap(TeacherLabels, _split(_TAUGHT, arrays)))
        rest = zip(arrays["results"].tolist(), starts, taught, strict=True)
        return [SearchedGame(*a + b) for a, b in zip(_split(_PLAYED, arrays), rest, strict=True)]

    def path(self, number: int) -> Path:
        return self._folder / f"{number:06}.games"

    def _read(self, number: int) -> tuple[Card, Arrays]:
        path = self.path(number)
        try:
            card, arrays = _FORMAT.read(path)
        except InputError as error:
            raise InputError(f"{error}. Delete it to have its games played again") from None
        # An option that the card lacks was added later, and its default keeps the earlier rules.
        declared = self.game.origin.declared
        defaults = {each.name: each.default for each in declared if each.name in self.game.options}
        stated = card.get("options")
        options = defaults | stated if isinstance(stated, dict) else None
        if {"game": card.get("game"), "options": options} != self._identity:
            raise InputError(
                f"{path} holds games of {card.get('game')} with the options {card.get('options')}, "
                f"not of {self.game.spec}; use another folder"
            )
        if not _is_consistent(arrays):
            raise damaged(path, "its games do not add up")
        return card, arrays


def _summary(card: Card, arrays: Arrays) -> StoredFile:
    positions = len(arrays.get("taught_plies", arrays["moves"]))
    return StoredFile(card, len(arrays["results"]), positions)


def _joined(group: dict[str, Any], games: Sequence[tuple[Any, ...]]) -> Arrays:
    columns = [[len(game[0]) for game in games], *map(np.concatenate, zip(*games, strict=True))]
    named = zip(group.items(), columns, strict=True)
    return {name: np.asarray(column, kind) for (name, kind), column in named}


def _split(group: dict[str, Any], arrays: Arrays) -> Iterator[tuple[Any, ...]]:
    lengths, *columns = (arrays[name] for name in group)
    for first, end in itertools.pairwise([0, *np.cumsum(lengths).tolist()]):
        yield tuple(column[first:end] for column in columns)


def _is_consistent(arrays: Arrays) -> bool:
    results = arrays.get("results", np.zeros(()))
    if results.dtype != np.int8 or results.ndim != 1 or not np.isin(results, range(DRAW + 1)).all():
        return False
    starts = arrays.get("starts", np.full(len(results), ""))
    if (starts.dtype.kind, starts.shape) != ("U", results.shape):
        return False
    groups = [_PLAYED, _TAUGHT] if "taught_lengths" in arrays else [_PLAYED]
    is_whole = all(_adds_up(group, arrays, len(results)) for group in groups)
    return is_whole and bool((arrays["lengths"] <= MAX_PLIES).all())


def _adds_up(group: dict[str, Any], arrays: Arrays, games: int) -> bool:
    lengths, *columns = found = [arrays.get(name, np.zeros(())) for name in group]
    if [(array.dtype, array.ndim) for array in found] != [(kind, 1) for kind in group.values()]:
        return False
    fits = len(lengths) == games and bool((lengths >= 0).all())
    return fits and {len(column) for column in columns} == {lengths.sum()}
