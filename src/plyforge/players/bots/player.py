"""The player `py:FILE`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.description import Classroom
from plyforge.core.game import Game, State
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import InputError, MoveError, OptionError
from plyforge.files import user_path
from plyforge.players.base import PlayerConfig
from plyforge.players.bots.process import BotProcess
from plyforge.protocols.client import seconds_allowed

# Other players get a second by default, and stop when it is up. A bot forfeits, so it gets longer.
DEFAULT_SECONDS = 5.0
DEFAULT_MEGABYTES = 1024
_MARKS = {"first": "X", "second": "O"}

# Asks a bot for its move in a state, within so many seconds.
AskMove = Callable[[BotProcess, State, float], str]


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
        self._running: tuple[BotProcess, AskMove] | None = None

    def _started(self) -> tuple[BotProcess, AskMove]:
        if self._running is None or not self._running[0].child.alive:
            self.close()
            process = BotProcess(self.path, self.name, self.megabytes, self.log, self.seed)
            self._running = process, _calling_convention(process, self.game)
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
        process, ask_move = self._started()
        started = time.perf_counter()
        move = ask_move(process, request.state, seconds_allowed(request.limits))
        if move not in request.moves:
            raise OptionError(f"{self.name} chose {move}: a bot cannot be held to certain moves")
        return Analysis.of_move(move, time.perf_counter() - started)

    def close(self) -> None:
        if self._running is not None:
            self._running[0].close()
            self._running = None


def _calling_convention(process: BotProcess, game: Game) -> AskMove:
    """How to call the function that a loaded bot defines. Raises a fault if it has none."""
    choose = process.functions.get("choose")
    takes_board = choose is not None and (len(choose) > 1 or choose == ["board"])
    if choose is not None and not takes_board:
        process.open_game(game)
        return _ask_with_state
    wanted = "choose(state)"
    if (classroom := game.description.classroom) is not None:
        if classroom.function in process.functions:
            return partial(_ask_with_board, classroom)
        wanted = f"{classroom.function}({classroom.parameters}) or {wanted}"
    hint = "; `check tree` grades its solve(tree)" if "solve" in process.functions else ""
    raise process.child.fault("protocol", f"defines no function {wanted}{hint}")


def _ask_with_state(process: BotProcess, state: State, seconds: float) -> str:
    """`choose(state)` returns a move."""
    result = process.choose(seconds, state)
    if not isinstance(result.value, str):
        raise process.illegal(result, f"a legal move is text, such as {state.legal_moves()[0]!r}")
    try:
        return state.read_move(result.value)
    except MoveError as error:
        raise process.illegal(result, f"that is illegal: {error}") from None


def _ask_with_board(classroom: Classroom, process: BotProcess, state: State, seconds: float) -> str:
    """A classroom function gets the board and its own mark, and returns the index of a move."""
    board, moves = classroom.board(state), classroom.moves
    result = process.call(seconds, classroom.function, board, _MARKS[state.to_move])
    if not isinstance(result.value, int) or not 0 <= result.value < len(moves):
        raise process.illegal(result, f"a legal move is an integer from 0 to {len(moves) - 1}")
    if moves[result.value] not in state.legal_moves():
        raise process.illegal(result, f"that is illegal: there is no room in {state.position}")
    return moves[result.value]


def take_megabytes(options: Options) -> int:
    return options.take("memory", DEFAULT_MEGABYTES, "megabytes it may use", low=16, high=2**24)


def bot_file(text: str) -> Path:
    path = user_path(text)
    if path.is_dir():
        raise InputError(f"{text} is a folder; only `tournament` and `check` take a folder of bots")
    if not path.is_file():
        raise InputError(f"there is no bot file {text}")
    return path.absolute()
