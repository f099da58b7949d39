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
class EngineConfig:
    """How to run an engine. The conversation and its standard error are added to `log`."""

    command: Sequence[str]
    timeout: float | None
    log: Path | None


class ExternalEngine(Player):
    """An engine process as a player. It starts in `prepare`, and restarts after a `PlayerFault`."""

    def __init__(self, game: Game, config: EngineConfig) -> None:
        super().__init__(game)
        self._config = config
        # The seconds after which it counts as hung: in the handshake, when no clock is running,
        # and once its time has run out.
        self._handshake_timeout = config.timeout or 30.0
        self._untimed_timeout = config.timeout or 300.0
        self._grace = min(config.timeout or math.inf, 5.0)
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
            command, log = self._config.command, self._config.log
            self._child = ChildProcess(command, self.name, log=log, transcript=True)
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
