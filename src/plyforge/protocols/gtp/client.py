"""A GTP engine as a player."""

import itertools
import logging
import math
import re
import time
from dataclasses import replace

from plyforge.core.analysis import Analysis
from plyforge.core.game import Game, Side, State
from plyforge.core.limits import Limits
from plyforge.core.player import SearchRequest
from plyforge.errors import InputError
from plyforge.protocols.client import EngineConfig, ExternalEngine, seconds_allowed
from plyforge.protocols.gtp.clock import TimeSettings

_COLOURS: dict[Side, str] = {"first": "b", "second": "w"}
_RESPONSE = re.compile(r"([=?])\d*(?:\s+(.*))?")
# KataGo's extension, which plyforge's server has too. It allows increments and fractional seconds.
_KATA_TIME = "kata-time_settings"

_log = logging.getLogger(__name__)


class GtpPlayer(ExternalEngine):
    """The engine keeps a board of its own, so it is sent only the moves that it lacks."""

    def __init__(self, game: Game, config: EngineConfig) -> None:
        super().__init__(game, config)
        self._known: set[str] = set()
        self._sent: list[str] = []  # the commands that have built its board
        self._overtime: TimeSettings | None = None  # what it was told, apart from the main time
        self._is_untimed = False

    def _handshake(self) -> None:
        self.identity = self._ask("name", self._handshake_timeout)[1]
        self._known = set(self._ask("list_commands")[1].split())

    def _begin_game(self) -> None:
        self._sent, self._overtime = [], None
        self._sync_board(self.game.start())

    def search(self, request: SearchRequest) -> Analysis:
        if len(request.moves) < len(request.state.legal_moves()):
            raise InputError(f"{self.name} cannot be kept to some moves: GTP has no word for it")
        return super().search(request)

    def _search(self, request: SearchRequest) -> Analysis:
        state, limits = request.state, request.limits
        colour = _COLOURS[state.to_move]
        allowed = seconds_allowed(limits) + self._grace
        started = time.perf_counter()
        self._sync_board(state, min(allowed, self._untimed_timeout))
        self._set_clock(limits, colour)
        seconds = self._untimed_timeout if allowed == math.inf else allowed
        answer = self._require(f"genmove {colour}", seconds)
        spent = time.perf_counter() - started
        if answer.lower() == "resign":
            return replace(Analysis.of_move(request.moves[-1], spent), resign=True)
        move = self._read_move(state, answer)
        self._sent.append(f"play {colour} {move}")
        return Analysis.of_move(move, spent)

    def _sync_board(self, state: State, seconds: float | None = None) -> None:
        """Bring the engine's board to `state`."""
        wanted = self._commands_for(state)
        shared = len(self._sent) if wanted[: len(self._sent)] == self._sent else 0
        for command in wanted[shared:]:
            self._require(command, seconds)
        self._sent = wanted

    def _commands_for(self, state: State) -> list[str]:
        """The commands that bring the engine's board from any position to `state`."""
        history = state.history()
        if history[0] == self.game.start():
            setup = ["clear_board"]
        elif "plyforge-position" in self._known:
            setup = [f"plyforge-position {history[0].position}"]
        else:
            raise InputError(f"{self.name} can only play {self.game.name} from the start")
        return setup + play_commands(history)

    def _set_clock(self, limits: Limits, colour: str) -> None:
        settings, has_kata_time = _time_settings(limits), _KATA_TIME in self._known
        if self._overtime != replace(settings, main=0):
            self._overtime = replace(settings, main=0)
            self._send_time(_time_command(settings, has_kata_time))
        if settings.period < math.inf and "time_left" in self._known:
            is_overtime = settings.period and not settings.main
            left, stones = (settings.period, settings.stones) if is_overtime else (settings.main, 0)
            self._require(f"time_left {colour} {_seconds(left, has_kata_time)} {stones}")

    def _send_time(self, command: str) -> None:
        """Time is optional in GTP, so an engine that does not list the command may refuse it."""
        if command.split()[0] in self._known:
            self._require(command)
        elif not self._ask(command)[0] and not self._is_untimed:
            self._is_untimed = True
            _log.warning(f"{self.name} refused time_settings, so it does not know its time")

    def _require(self, command: str, seconds: float | None = None) -> str:
        succeeded, answer = self._ask(command, seconds)
        if not succeeded:
            raise self._process.fault("protocol", f"refused {command!r}: {answer[:200]}")
        return answer

    def _ask(self, command: str, seconds: float | None = None) -> tuple[bool, str]:
        """Whether a command succeeded, and its response. Other output before that is skipped."""
        deadline = time.perf_counter() + (seconds or self._untimed_timeout)
        self._process.send(command)

        def next_line() -> str:
            return self._process.receive(deadline, f"answer to {command.split()[0]}").strip()

        while (head := _RESPONSE.fullmatch(next_line())) is None:
            pass
        return head[1] == "=", "\n".join([head[2] or "", *iter(next_line, "")]).strip()


def play_commands(history: list[State]) -> list[str]:
    return [
        f"play {_COLOURS[before.to_move]} {after.last_move}"
        for before, after in itertools.pairwise(history)
    ]


def _time_settings(limits: Limits) -> TimeSettings:
    """The tighter of the clock and the time for a move. An endless period is no limit."""
    clock, fixed = limits.clock, limits.time or math.inf
    if clock is None or clock.budget()[1] > fixed:
        return TimeSettings(0, fixed, 1)
    if clock.moves_to_go:  # a Canadian period is so many moves in so much time
        return TimeSettings(0, max(clock.remaining, 0.001), clock.moves_to_go)
    return TimeSettings(max(clock.remaining, 0.0), clock.byoyomi, 1, clock.increment)


def _time_command(settings: TimeSettings, has_kata_time: bool) -> str:
    main, period, stones = settings.main, settings.period, settings.stones
    if period == math.inf:
        return "time_settings 0 1 0"
    if has_kata_time and settings.increment and not period:
        return f"{_KATA_TIME} fischer {main:.3f} {settings.increment:.3f}"
    if has_kata_time and period:
        return f"{_KATA_TIME} canadian {main:.3f} {period:.3f} {stones}"
    overtime = f"{_seconds(period, False)} {stones}" if period else "0 0"
    return f"time_settings {math.ceil(main)} {overtime}"


def _seconds(seconds: float, has_kata_time: bool) -> str:
    """Plain GTP has whole seconds, and many engines take 0 to mean no limit."""
    return f"{seconds:.3f}" if has_kata_time else str(max(int(seconds), 1))
