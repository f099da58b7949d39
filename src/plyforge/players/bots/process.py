"""The parent's end of a bot's process. Every request has a deadline, and failures are faults."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import plyforge
from plyforge.core.game import Game, State
from plyforge.errors import PlayerFault
from plyforge.players.bots import host
from plyforge.protocols.process.child import ChildProcess

GRACE_SECONDS = 0.1
LOAD_SECONDS = 20.0
_COMPILE_SECONDS = 600.0
_MAX_MOVES_TO_SEND = 4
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


class BotProcess:
    """A bot's file, loaded. `functions` has the required parameters of each one it defines."""

    def __init__(self, path: Path, name: str, megabytes: int, log: Path | None, seed: int) -> None:
        home = Path(plyforge.__file__).parent.parent
        command = [sys.executable, "-P", "-B", host.__file__, str(path), str(megabytes), str(home)]
        self.child = ChildProcess(command, name, log=log, env=os.environ | _ENVIRONMENT)
        self._known: State | None = None
        self._pid: int | None = None
        self._pid = self._ask(LOAD_SECONDS, "process_id")
        self.seed(seed)
        wanted = ["choose", "best_move", "solve"]
        self.functions: dict[str, list[str]] = self._ask(LOAD_SECONDS, "load", wanted)

    def open_game(self, game: Game) -> None:
        self._ask(_COMPILE_SECONDS, "open_game", host.pickled(game.start()))

    def seed(self, number: int) -> None:
        self._ask(LOAD_SECONDS, "seed", number)

    def call(self, seconds: float, function: str, *arguments: object) -> BotResult:
        return BotResult(*self._ask(seconds, "call", function, arguments))

    def choose(self, seconds: float, state: State) -> BotResult:
        """Call `choose(state)`. While a game goes on, only its new moves are sent."""
        moves = _moves_between(self._known, state)
        whole = host.pickled(state) if moves is None else None
        self._known = state
        return BotResult(*self._ask(seconds, "choose", whole, moves or []))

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
            task = "answer" if method in ("call", "choose", "leaves_used") else "start"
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
        self.child.close()


def _moves_between(earlier: State | None, state: State) -> list[str] | None:
    """The few moves that lead from `earlier` to `state`, if there are such."""
    moves: list[str] = []
    while state is not earlier:
        if state.previous is None or state.last_move is None or len(moves) > _MAX_MOVES_TO_SEND:
            return None
        moves.insert(0, state.last_move)
        state = state.previous
    return moves
