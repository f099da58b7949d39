"""What the UCI, USI and GTP servers share: answer the handshake at once, and load meanwhile."""

import gc
import time
from abc import ABC, abstractmethod
from concurrent.futures import wait
from dataclasses import replace
from typing import ClassVar

from plyforge.core.analysis import Analysis, Score
from plyforge.core.limits import USUAL_MOVES_LEFT, Clock
from plyforge.protocols.console import Console, JobQueue
from plyforge.protocols.session import EngineSession

# The move overhead for a GUI on the same machine: the time that a move takes to reach its clock.
LOCAL_LAG_SECONDS = 0.03
MAX_LAG_SECONDS = 10
# Importing Numba holds the GIL for a while, so a handshake that is waiting goes first.
_HEAD_START_SECONDS = 0.02
_EXIT_SECONDS = 2.0


class EngineServer(ABC):
    """The calling thread reads commands. Only the worker uses the session, in the order asked."""

    newline: ClassVar[str | None] = None
    """What ends a line of input, as in `open`."""

    def __init__(self, console: Console, session: EngineSession, lag: float | None) -> None:
        """`lag` is the move overhead in seconds, or None for the protocol's default."""
        self.console = console
        self.lag = lag
        self.session = session
        self.worker = JobQueue()
        self._has_quit = False
        self.opened = self.worker.submit(self._open)
        self._warmed = self.worker.submit(self._warm_up)

    @abstractmethod
    def handle(self, line: str) -> None:
        """Act on one line, whatever is in it."""

    def on_loaded(self) -> None:
        """On the worker, once the game is open: compile whatever else commands will need."""

    def on_end(self, may_finish: bool) -> None:
        """No more commands will come. If `may_finish`, work in progress is completed."""

    def serve(self) -> None:
        """Return at `quit` or the end of input. Raises if the game or the player is unusable."""
        try:
            for line in self.console:
                self.handle(line)
                if self._has_quit:
                    break
            else:
                wait([self.opened])
                self.on_end(may_finish=True)
        finally:
            self.on_end(may_finish=False)
            closed = self.worker.submit(self.session.close)
            self.worker.shut_down()
            wait([closed if self._warmed.done() else self.opened], _EXIT_SECONDS)
        for start in (self.opened, self._warmed):
            if start.done():
                start.result()

    def quit(self, *ignored: object) -> None:
        self._has_quit = True

    def await_warm_up(self) -> None:
        self._warmed.result()

    def _open(self) -> None:
        time.sleep(_HEAD_START_SECONDS)
        self.session.open()

    def _warm_up(self) -> None:
        try:
            self.opened.result()
            self.session.player.prepare()
            self.on_loaded()
        except Exception as error:
            self.console.raise_in_reader(error)
            raise
        # A full garbage collection of all that was just loaded would take longer than a fast move.
        gc.freeze()


def clock_after_lag(clock: Clock, lag: float, elapsed: float = 0.0) -> Clock:
    """The clock that a search may count on, after `elapsed` seconds and a `lag` for each move.

    The lag is a cautious guess, so it never takes all of an increment or of byoyomi, and the
    reserve for the moves to come is never more than half of the time.
    """
    moves = clock.moves_to_go or (1 if clock.increment or clock.byoyomi else USUAL_MOVES_LEFT)
    left = clock.remaining - elapsed - max(lag, min(moves * lag, clock.remaining / 2))
    return replace(
        clock,
        remaining=max(left, 0.0),
        increment=max(clock.increment - lag, clock.increment / 4),
        byoyomi=max(clock.byoyomi + min(left, 0.0), clock.byoyomi / 4),
    )


def has_score(analysis: Analysis) -> bool:
    """Whether its scores mean anything. Those of a book move or a random move do not."""
    return analysis.nodes > 0 or analysis.depth > 0 or analysis.score != Score(0.0)
