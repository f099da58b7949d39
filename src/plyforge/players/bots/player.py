"""The players that stand for a bot in its process: `py:FILE`, a function, and a `Player` object."""

import reprlib
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plyforge.core.analysis import Analysis
from plyforge.core.description import Classroom
from plyforge.core.game import Game, State
from plyforge.core.options import Option, Options, Value
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import InputError, MoveError, OptionError, PlayerFault
from plyforge.files import user_path
from plyforge.players.base import PlayerConfig
from plyforge.players.bots.process import BotFile, BotProcess, BotResult
from plyforge.protocols.client import seconds_allowed

if TYPE_CHECKING:
    from plyforge.players.bots.packing import PackedCode

# Other players get a second by default, and stop when it is up. A bot forfeits, so it gets longer.
DEFAULT_SECONDS = 5.0
DEFAULT_MEGABYTES = 1024
GENERAL_OPTIONS = ("name", "time", "seed", "threads", "book", "memory", "log")
"""What a bot's file is never given, whatever its parameters are called."""
_MARKS = {"first": "X", "second": "O"}

# Asks a bot for its move in a state, within so many seconds.
AskMove = Callable[[BotProcess, State, float], str]


class BotPlayer(Player):
    """One process serves game after game; after a fault, `prepare` starts another."""

    def __init__(self, game: Game, code: "BotFile | PackedCode", seed: int) -> None:
        super().__init__(game)
        self.code = code
        self.log: Path | None = None
        self.seed = seed
        """What the bot's `random` module is seeded with, at the start and by `new_game`."""
        self.options: dict[str, Value] = {}
        """The values of those of the bot's own options that were given, from the next game on."""
        self._process: BotProcess | None = None

    def _started(self) -> BotProcess:
        if self._process is None or not self._process.child.alive:
            self.close()
            process = BotProcess(self.code, self.name, self.log, self.seed)
            self._open(process)
            if self.options:
                process.new_game(self.seed, self.options)
            self._process = process
        return self._process

    def _open(self, process: BotProcess) -> None:
        self._ask_move = _calling_convention(process, self.game)

    @cached_property
    def defaults(self) -> dict[str, Value]:
        """The bot's own options. A file is run to find them, which may raise a PlayerFault."""
        if not isinstance(self.code, BotFile):
            return self.code.options
        with closing(BotProcess(self.code, self.name, None, self.seed)) as process:
            functions = process.functions
        classroom = self.game.description.classroom
        found = functions.get("choose") or functions.get(classroom.function if classroom else "")
        return found.options if found else {}

    @property
    def _own_defaults(self) -> dict[str, Any]:
        """In a file's spec, a name such as `time` means what it does for any player."""
        general = GENERAL_OPTIONS if isinstance(self.code, BotFile) else ()
        return {name: default for name, default in self.defaults.items() if name not in general}

    def take_options(self, given: Options) -> None:
        """Declare the bot's own options, and take those that were given."""
        values = {name: given.take(name, default) for name, default in self._own_defaults.items()}
        self.options = {name: value for name, value in values.items() if name in given.given}

    def _numeric_options(self) -> dict[str, Option]:
        values = self._own_defaults | self.options
        own = {name: Option(name, v) for name, v in values.items() if type(v) in (int, float)}
        return super()._numeric_options() | own

    def _change_options(self, values: Mapping[str, float]) -> bool:
        if not values.keys() <= self._own_defaults.keys():
            return False
        self.options |= values
        return True

    def prepare(self) -> None:
        self._started()

    def new_game(self) -> None:
        self._started().new_game(self.seed, self.options)
        self.seed += 1

    def analyze(self, state: State, **limits: Any) -> Analysis:
        if limits.get("time") is None and limits.get("clock") is None:
            limits["time"] = self.caps.time or DEFAULT_SECONDS
        return super().analyze(state, **limits)

    def search(self, request: SearchRequest) -> Analysis:
        process, started = self._started(), time.perf_counter()
        move = self._ask_move(process, request.state, seconds_allowed(request.limits))
        if move not in request.moves:
            raise OptionError(f"{self.name} chose {move}: a bot cannot be held to certain moves")
        return Analysis.of_move(move, time.perf_counter() - started)

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
            self._process = None


class ObjectPlayer(BotPlayer):
    """A copy of a user's `Player`. It is given the limits of each search, and keeps to them."""

    patience = DEFAULT_SECONDS
    """How late it may be before it is stopped. Short of that, the caller's clock judges it."""

    def _open(self, process: BotProcess) -> None:
        process.open_game(self.game)

    def analyze(self, state: State, **limits: Any) -> Analysis:
        return Player.analyze(self, state, **limits)

    def search(self, request: SearchRequest) -> Analysis:
        process, limits = self._started(), request.limits
        found: Analysis = process.analyze(
            seconds_allowed(limits) + self.patience,
            request.state,
            time=limits.time,
            depth=limits.depth,
            nodes=limits.nodes,
            clock=limits.clock,
            mate=limits.mate,
            multipv=request.multipv,
            moves=request.moves,
            playing=request.playing,
        )
        move = BotResult(found.move, reprlib.repr(found.move))
        _legal_move(process, request.state, move)
        return found


def make(config: PlayerConfig) -> BotPlayer:
    """The player `py:FILE`."""
    options = config.options
    made = BotPlayer(config.game, take_bot_file(config.value, options), config.seed)
    log = options.take_if_given("log", str, "a file for what it prints")
    made.log = user_path(log) if log else None
    if options.given.keys() - set(GENERAL_OPTIONS):
        try:
            made.take_options(options)
        except PlayerFault:  # `prepare` raises it again, and so one broken bot stops no event
            options.take_rest()
    return made


def _calling_convention(process: BotProcess, game: Game) -> AskMove:
    """How to call the function that a loaded bot defines. Raises a fault if it has none."""
    choose = process.functions["choose"].required if "choose" in process.functions else None
    classroom = game.description.classroom
    if choose is not None and len(choose) <= 1 and not (classroom and choose == ["board"]):
        process.open_game(game)
        return _ask_with_state
    wanted, hint = "choose(state)", ""
    if classroom is not None:
        if classroom.function in process.functions:
            return partial(_ask_with_board, classroom)
        wanted = f"{classroom.function}({classroom.parameters}) or {wanted}"
    if choose is not None:
        hint = f"; the one that it has takes ({', '.join(choose)})"
    elif "solve" in process.functions:
        hint = "; `check tree` grades its solve(tree)"
    raise process.child.fault("protocol", f"defines no function {wanted}{hint}")


def _ask_with_state(process: BotProcess, state: State, seconds: float) -> str:
    """`choose(state)` returns a move."""
    return _legal_move(process, state, process.choose(seconds, state))


def _legal_move(process: BotProcess, state: State, result: BotResult) -> str:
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


def take_bot_file(text: str, options: Options) -> BotFile:
    path, about = bot_file(text), "megabytes it may use"
    return BotFile(path, options.take("memory", DEFAULT_MEGABYTES, about, low=16, high=2**24))


def bot_file(text: str) -> Path:
    path = user_path(text)
    if path.is_dir():
        raise InputError(f"{text} is a folder; only `tournament` and `check` take a folder of bots")
    if not path.is_file():
        raise InputError(f"there is no bot file {text}")
    return path.absolute()
