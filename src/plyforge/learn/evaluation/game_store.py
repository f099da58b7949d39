"""A run's training games. They are kept as moves and values, so the features may change later."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.arrays import ArrayFormat, damaged
from plyforge.core.compiled import CompiledGame
from plyforge.core.contract import DRAW
from plyforge.core.threads import run_threads
from plyforge.errors import InputError
from plyforge.jit import Record
from plyforge.learn.evaluation.datagen import MAX_PLIES, PackedGames, play_games

_FORMAT = ArrayFormat("games", version=1)
_GAMES_PER_FILE = 250
_TYPES = PackedGames(np.int32, np.int8, np.int64, np.int16)


class GameStore:
    """The files `games/NUMBER.games`. Each one's card says who played its games, and how."""

    def __init__(self, game: CompiledGame, folder: Path) -> None:
        self._game, self._folder = game, folder / "games"
        self._identity = {"game": game.name, "options": dict(game.options)}
        paths = [path for path in self._folder.glob("*.games") if path.stem.isdecimal()]
        self._files = {int(path.stem): self._read(path) for path in paths}

    def __len__(self) -> int:
        return sum(len(games.lengths) for _, games in list(self._files.values()))

    @property
    def positions(self) -> int:
        return sum(len(games.moves) for _, games in self._files.values())

    def games(self) -> PackedGames:
        parts = [self._files[number][1] for number in sorted(self._files)]
        return PackedGames(*map(np.concatenate, zip(*parts, strict=True)))

    def sources(self) -> list[dict[str, Any]]:
        """How many games each evaluation played, with its nodes per move and its seed."""
        counts: Counter[tuple[Any, ...]] = Counter()
        for number in sorted(self._files):
            card, games = self._files[number]
            counts[card.get("player"), card.get("nodes"), card.get("seed")] += len(games.lengths)
        keys = ("player", "nodes", "seed", "games")
        return [dict(zip(keys, (*source, count), strict=True)) for source, count in counts.items()]

    def play(
        self,
        total: int,
        evaluator: Record,
        card: dict[str, Any],
        threads: int,
        deadline: float,
        on_poll: Callable[[], None],
    ) -> None:
        """Play until there are `total` games, with the card's `nodes` and `seed`.

        A partly filled file is saved only at the deadline, so an interrupted run that resumes
        ends with the same games.
        """
        halt, finished = np.zeros(1, np.int64), threading.Semaphore(0)
        plan = iter(list(self._plan(total)))

        def work() -> None:
            try:
                for number, count in plan:
                    seed = int(np.random.default_rng([card["seed"], number]).integers(1 << 62))
                    games = play_games(self._game, evaluator, count, card["nodes"], seed, halt)
                    is_late = time.perf_counter() >= deadline
                    if len(games.lengths) == count or (is_late and len(games.lengths)):
                        self.add(number, card, games)
                    if halt[0]:
                        return
            finally:
                finished.release()

        def wait_for_all() -> None:
            for _ in range(threads):
                finished.acquire()

        run_threads([wait_for_all, *[work] * threads], halt, deadline=deadline, on_poll=on_poll)

    def add(self, number: int, card: dict[str, Any], games: PackedGames) -> None:
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{number:06}.games"
        _FORMAT.write(path, self._identity | card, games._asdict())
        self._files[number] = card, games

    def _plan(self, total: int) -> Iterator[tuple[int, int]]:
        """The number of each file that is still to be played, and its count of games."""
        free = (number for number in itertools.count() if number not in self._files)
        for missing in range(total - len(self), 0, -_GAMES_PER_FILE):
            yield next(free), min(missing, _GAMES_PER_FILE)

    def _read(self, path: Path) -> tuple[dict[str, Any], PackedGames]:
        try:
            card, arrays = _FORMAT.read(path)
        except InputError as error:
            raise InputError(f"{error}. Delete it to have its games played again") from None
        # An option that the card lacks was added later, and its default keeps the earlier rules.
        defaults = {option.name: option.default for option in self._game.origin.declared}
        stated = card.get("options")
        options = defaults | stated if isinstance(stated, dict) else None
        if {"game": card.get("game"), "options": options} != self._identity:
            raise InputError(
                f"{path} holds games of {card.get('game')} with the options {card.get('options')}, "
                f"not of {self._game.spec}; use another folder"
            )
        games = PackedGames(*(arrays.get(name, np.zeros(())) for name in PackedGames._fields))
        if not _is_consistent(games):
            raise damaged(path, "its games do not add up")
        return card, games


def _is_consistent(games: PackedGames) -> bool:
    if [(part.dtype, part.ndim) for part in games] != [(kind, 1) for kind in _TYPES]:
        return False
    in_range = np.isin(games.lengths, range(MAX_PLIES + 1)).all()
    in_range &= np.isin(games.results, range(DRAW + 1)).all()
    plies = {int(games.lengths.sum()), len(games.moves), len(games.values)}
    return bool(in_range) and len(plies) == 1 and len(games.lengths) == len(games.results)
