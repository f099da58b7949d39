"""The player `py:FILE`."""

import time
from pathlib import Path
from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.game import State
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import InputError, OptionError
from plyforge.files import user_path
from plyforge.players.base import PlayerConfig
from plyforge.players.bots.forms import Form, form_of
from plyforge.players.bots.process import BotProcess
from plyforge.protocols.client import seconds_allowed

# Others stop when their time is up, but a bot forfeits, so it gets longer than their second.
DEFAULT_SECONDS = 5.0
DEFAULT_MEGABYTES = 1024


class BotPlayer(Player):
    """One process serves game after game; after a fault, `prepare` starts another."""

    def __init__(self, config: PlayerConfig) -> None:
        super().__init__(config.game)
        self.path = bot_file(config.value)
        self.megabytes = take_megabytes(config.options)
        log = config.options.take_if_given("log", str, "a file for what it prints")
        self.log = user_path(log) if log else None
        self.seed = config.seed
        """What the bot's `random` module is seeded with, at the start and by `new_game`."""
        self._running: tuple[BotProcess, Form] | None = None

    def _started(self) -> tuple[BotProcess, Form]:
        if self._running is None or not self._running[0].child.alive:
            self.close()
            process = BotProcess(self.path, self.name, self.megabytes, self.log, self.seed)
            self._running = process, form_of(process, self.game)
        return self._running

    def prepare(self) -> None:
        self._started()

    def new_game(self) -> None:
        self._started()[0].seed(self.seed)
        self.seed += 1

    def analyze(self, state: State, **limits: Any) -> Analysis:
        if limits.get("time") is None and limits.get("clock") is None:
            limits["time"] = self.caps.time or DEFAULT_SECONDS
        return super().analyze(state, **limits)

    def search(self, request: SearchRequest) -> Analysis:
        process, form = self._started()
        started = time.perf_counter()
        move = form(process, request.state, seconds_allowed(request.limits))
        if move not in request.moves:
            raise OptionError(f"{self.name} chose {move}: a bot cannot be held to certain moves")
        return Analysis.of_move(move, time.perf_counter() - started)

    def close(self) -> None:
        if self._running is not None:
            self._running[0].child.close()
            self._running = None


def take_megabytes(options: Options) -> int:
    return options.take("memory", DEFAULT_MEGABYTES, "megabytes it may use", low=16, high=2**24)


def bot_file(text: str) -> Path:
    path = user_path(text)
    if path.is_dir():
        raise InputError(f"{text} is a folder; only `tournament` and `check` take a folder of bots")
    if not path.is_file():
        raise InputError(f"there is no bot file {text}")
    return path.absolute()


def make(config: PlayerConfig) -> Player:
    return BotPlayer(config)
