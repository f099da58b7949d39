"""What the UCI, USI and GTP clients share: starting, restarting and stopping the engine process."""

import math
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

    handshake: float = 30.0
    untimed: float = 300.0  # for getting ready, and for silence in a search that has no clock
    grace: float = 5.0  # after its time has run out

    @classmethod
    def of(cls, timeout: float | None) -> "EngineTimeouts":
        return cls() if timeout is None else cls(timeout, timeout, min(timeout, cls.grace))


class ExternalEngine(Player):
    """An engine process as a player. It starts in `prepare`, and restarts after a `PlayerFault`."""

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
    def _handshake(self) -> None:
        """Bring a new process to where it is ready to search."""

    @abstractmethod
    def _begin_game(self) -> None: ...

    @abstractmethod
    def _search(self, request: SearchRequest) -> Analysis: ...

    def prepare(self) -> None:
        if self._child is None:
            self.game.start().legal_moves()  # compiles the rules before a clock runs
            self._child = ChildProcess(self.command, self.name, log=self.log, transcript=True)
            with self._killing_on_error():
                self._handshake()
                self._begin_game()

    def new_game(self) -> None:
        if self._child is not None and self._child.alive:
            with self._killing_on_error():
                self._begin_game()
        else:
            self.close()
            self.prepare()

    def search(self, request: SearchRequest) -> Analysis:
        with self._killing_on_error():
            return self._search(request)

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close("quit")

    @contextmanager
    def _killing_on_error(self) -> Iterator[None]:
        """Kill the engine if the block raises, since its answers would then be out of step."""
        assert self._child is not None
        self._process = self._child
        try:
            yield
        except BaseException:
            self._process.close()
            self._child = None
            raise

    def _read_move(self, state: State, move: str) -> str:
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
