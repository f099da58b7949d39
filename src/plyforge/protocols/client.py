"""What the clients of all three protocols share: the life of the engine's process."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.analysis import Analysis
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.player import Player, SearchRequest
from plyforge.errors import MoveError
from plyforge.protocols.process.child import ChildProcess


@dataclass(frozen=True)
class EngineTimeouts:
    """The seconds after which an engine counts as hung."""

    greeting: float = 30.0
    untimed: float = 300.0  # for getting ready, and for silence in a search that has no clock
    overtime: float = 5.0  # after its time has run out

    @classmethod
    def of(cls, timeout: float | None) -> "EngineTimeouts":
        return cls() if timeout is None else cls(timeout, timeout, min(timeout, cls.overtime))


class ExternalEngine(Player):
    """A program that plays. It starts in `prepare`, and starts afresh after a `PlayerFault`."""

    def __init__(self, game: Game, command: Sequence[str], timeouts: EngineTimeouts) -> None:
        super().__init__(game)
        self.command = command
        self.timeouts = timeouts
        self.log: Path | None = None
        """The file that the conversation and the engine's standard error are added to."""
        self.identity = ""
        """What the engine calls itself."""
        self._child: ChildProcess | None = None

    @abstractmethod
    def _greet(self) -> None:
        """Bring a new process to where it is ready to search."""

    @abstractmethod
    def _begin_game(self) -> None: ...

    @abstractmethod
    def _search(self, request: SearchRequest) -> Analysis: ...

    def prepare(self) -> None:
        if self._child is None:
            self.game.start().legal_moves()
            self._child = ChildProcess(self.command, self.name, log=self.log, transcript=True)
            with self._conversation():
                self._greet()
                self._begin_game()

    def new_game(self) -> None:
        if self._child is not None and self._child.alive:
            with self._conversation():
                self._begin_game()
        else:
            self.close()
            self.prepare()

    def search(self, request: SearchRequest) -> Analysis:
        with self._conversation():
            return self._search(request)

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close("quit")

    @contextmanager
    def _conversation(self) -> Iterator[None]:
        """An exchange that is broken off leaves the engine out of step, so that ends it."""
        assert self._child is not None
        self._process = self._child
        try:
            yield
        except BaseException:
            self._process.close()
            self._child = None
            raise

    def _legal(self, state: State, move: str) -> str:
        try:
            return state.read_move(move)
        except MoveError:
            what = f"played {move[:40]!r}, which is not legal"
            raise self._process.fault("illegal-move", what) from None


def seconds_allowed(limits: Limits) -> float:
    """The longest that a move may take. It is infinite if time is not among the limits."""
    clock = limits.clock
    on_clock = math.inf if clock is None else max(clock.remaining, 0.0) + clock.byoyomi
    return min(on_clock, limits.time or math.inf)


def seconds_from_now(seconds: float) -> float:
    return time.perf_counter() + seconds
