"""What our engine does in all three protocols: greet at once, and load in the background."""

import gc
import time
from abc import ABC, abstractmethod
from concurrent.futures import wait
from dataclasses import replace

from plyforge.core.analysis import Analysis, Score
from plyforge.core.limits import USUAL_MOVES_LEFT, Clock
from plyforge.protocols.console import Console, JobQueue
from plyforge.protocols.session import EngineSession

# Kept back from a clock, for a move's way to a GUI on the same machine.
LOCAL_LAG_SECONDS = 0.03
MAX_LAG_SECONDS = 10
# Importing Numba holds the interpreter for a while, so a greeting that is waiting goes first.
_HEAD_START_SECONDS = 0.02
_LEAVING_SECONDS = 2.0


class EngineServer(ABC):
    """The calling thread reads commands. Only the worker touches the session, in the order asked."""

    def __init__(self, console: Console, session: EngineSession) -> None:
        self.console = console
        self.session = session
        self.worker = JobQueue()
        self.has_quit = False
        self.opened = self.worker.submit(self._open)
        self._warmed = self.worker.submit(self._warm_up)

    @abstractmethod
    def obey(self, line: str) -> None:
        """Act on one line, whatever is in it."""

    def begin(self) -> None:
        """On the worker, once the game is open: compile whatever else commands will need."""

    def end(self, is_patient: bool) -> None:
        """No more commands will come. Work in hand may be finished if `is_patient`."""

    def serve(self) -> None:
        """Return at `quit` or the end of input. Raises if the game or the player is unusable."""
        try:
            for line in self.console:
                self.obey(line)
                if self.has_quit:
                    break
            else:
                wait([self.opened])
                self.end(is_patient=True)
        finally:
            self.end(is_patient=False)
            closed = self.worker.submit(self.session.close)
            self.worker.retire()
            wait([closed if self._warmed.done() else self.opened], _LEAVING_SECONDS)
        for start in (self.opened, self._warmed):
            if start.done():
                start.result()

    def await_warm_up(self) -> None:
        self._warmed.result()

    def _open(self) -> None:
        time.sleep(_HEAD_START_SECONDS)
        self.session.open()

    def _warm_up(self) -> None:
        try:
            self.opened.result()
            self.session.player.prepare()
            self.begin()
        except Exception as error:
            self.console.break_off(error)
            raise
        # A full collection of all that was just loaded would take longer than a fast move.
        gc.freeze()


def usable(clock: Clock, lag: float, elapsed: float = 0.0) -> Clock:
    """What a search may count on, when `elapsed` seconds are gone and each move loses `lag`.

    The lag is a cautious guess, so it never takes all of an increment or of byoyomi, and the
    moves still to come never take more than half of the time.
    """
    moves = clock.moves_to_go or (1 if clock.increment or clock.byoyomi else USUAL_MOVES_LEFT)
    left = clock.remaining - elapsed - max(lag, min(moves * lag, clock.remaining / 2))
    return replace(
        clock,
        remaining=max(left, 0.0),
        increment=max(clock.increment - lag, clock.increment / 4),
        byoyomi=max(clock.byoyomi + min(left, 0.0), clock.byoyomi / 4),
    )


def has_opinion(analysis: Analysis) -> bool:
    """Whether its scores say anything. Those of a book's move or a random one do not."""
    return analysis.nodes > 0 or analysis.depth > 0 or analysis.score != Score(0.0)
