"""The parent's end of a bot's process. Every request has a deadline, and failures are faults."""

import base64
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import plyforge
from plyforge.core.game import Game, State
from plyforge.core.options import Value
from plyforge.errors import PlayerFault
from plyforge.players.bots import host
from plyforge.protocols.process.child import ChildProcess

if TYPE_CHECKING:
    from plyforge.players.bots.packing import PackedCode

GRACE_SECONDS = 0.1
LOAD_SECONDS = 20.0
_COMPILE_SECONDS = 600.0
_MAX_MOVES_TO_SEND = 4
_QUESTIONS = ("call", "choose", "analyze", "leaves_used")
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # so that a bot which walks a set repeats under --seed
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class BotResult(NamedTuple):
    """A bot's return value, which is None unless it is text, a number or a pair, and its repr."""

    value: Any
    shown: str


class BotFile(NamedTuple):
    """A script or a notebook, and the memory that it may use."""

    path: Path
    megabytes: int


class BotFunction(NamedTuple):
    """The parameters of a bot's function: those that it needs, and its options' defaults."""

    required: list[str]
    options: dict[str, Value]


class BotProcess:
    """A bot's code, loaded. `functions` has each of the bot's functions that it defines."""

    def __init__(
        self, code: "BotFile | PackedCode", name: str, log: Path | None, seed: int
    ) -> None:
        home = Path(plyforge.__file__).parent.parent
        command = [sys.executable, "-P", "-B", host.__file__, str(home)]
        self.child = ChildProcess(command, name, log=log, env=os.environ | _ENVIRONMENT)
        self._known: State | None = None
        self._pid: int | None = None
        self._quit_command: str | None = None
        self._pid = self._ask(LOAD_SECONDS, "process_id")
        self._ask(LOAD_SECONDS, "seed", seed)
        self.functions = {name: BotFunction(*found) for name, found in self._load(code).items()}

    def _load(self, code: "BotFile | PackedCode") -> Any:
        if isinstance(code, BotFile):
            return self._ask(LOAD_SECONDS, "load", str(code.path), code.megabytes)
        text, is_player = base64.b64encode(code.pickle).decode(), code.caps is not None
        self._quit_command = json.dumps(["close_player"]) if is_player else None
        path = list(map(os.fspath, sys.path))
        return self._ask(_COMPILE_SECONDS, "unpack", text, list(code.files), path, is_player)

    def open_game(self, game: Game) -> None:
        self._ask(_COMPILE_SECONDS, "open_game", host.pickled(game.start()))

    def new_game(self, seed: int, options: dict[str, Value]) -> None:
        self._ask(LOAD_SECONDS, "new_game", seed, options)

    def call(self, seconds: float, function: str, *arguments: object) -> BotResult:
        return BotResult(*self._ask(seconds, "call", function, arguments))

    def choose(self, seconds: float, state: State) -> BotResult:
        return BotResult(*self._ask(seconds, "choose", *self._way_to(state)))

    def analyze(self, seconds: float, state: State, **limits: object) -> Any:
        """What a `Player` object's `analyze` returns."""
        answer = self._ask(seconds, "analyze", *self._way_to(state), host.pickled(limits))
        return host.unpickled(answer)

    def _way_to(self, state: State) -> tuple[str | None, list[str]]:
        """While a game goes on, only its new moves are sent."""
        moves = _moves_between(self._known, state)
        whole = host.pickled(state) if moves is None else None
        self._known = state
        return whole, moves or []

    def leaves_used(self, seconds: float, tree: object) -> int:
        """How many of the leaves that are given as text `solve` makes use of."""
        return int(self._ask(seconds, "leaves_used", tree))

    def _ask(self, seconds: float, method: str, *arguments: object) -> Any:
        self.child.send(json.dumps([method, *arguments]))
        line = self.child.poll(seconds)
        if line is None:
            self._log_traceback()
            line = self.child.poll(GRACE_SECONDS)
        if line is None:
            task = "answer" if method in _QUESTIONS else "start"
            raise self.child.fault("time", f"did not {task} within the time of {seconds:.3g} s")
        try:
            reply = json.loads(line)
            if "answer" in reply:
                return reply["answer"]
            raise self.child.fault(reply["reason"], reply["what"])
        except (ValueError, TypeError, KeyError):
            raise self.child.fault("protocol", "wrote to a file that it did not open") from None

    def _log_traceback(self) -> None:
        if host.TRACEBACK_SIGNAL and self._pid and self.child.alive:
            with contextlib.suppress(OSError):
                os.kill(self._pid, host.TRACEBACK_SIGNAL)

    def illegal(self, returned: BotResult, cause: str) -> PlayerFault:
        return self.child.fault("illegal-move", f"returned {returned.shown}, but {cause}")

    def close(self) -> None:
        self.child.close(self._quit_command)


def _moves_between(earlier: State | None, state: State) -> list[str] | None:
    """The few moves that lead from `earlier` to `state`, if there are such."""
    moves: list[str] = []
    while state is not earlier:
        if state.previous is None or state.last_move is None or len(moves) > _MAX_MOVES_TO_SEND:
            return None
        moves.insert(0, state.last_move)
        state = state.previous
    return moves
