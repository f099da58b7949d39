"""plyforge as a GTP engine, for any game. Commands are answered in order, one at a time.

Administrative commands are answered at once. All others wait for compiling, so that it is over
before a controller starts a clock.
"""

import inspect
import logging
import math
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import plyforge
from plyforge.core.game import SIDES, Side
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError, MoveError, UnreadableMoveError
from plyforge.protocols.console import Console, error_line
from plyforge.protocols.gtp.board import GtpBoard, GtpError, parse_float, parse_int
from plyforge.protocols.gtp.clock import TIME_SYSTEMS, GtpClock, TimeSettings
from plyforge.protocols.server import EngineServer, clock_after_lag
from plyforge.protocols.session import EngineSession

_IGNORED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]|#.*", re.DOTALL)

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class StreamedResponse:
    """A response that `run` sends line by line. The next input sets `stop`, if there is one."""

    run: Callable[[], None]
    stop: threading.Event | None = None


# A handler's parameters are the command's arguments. It returns its response or raises a GtpError.
Handler = Callable[..., str | StreamedResponse | None]


class GtpServer(EngineServer):
    newline = "\n"  # GTP drops a carriage return, where UCI ends the line at it
    _board: GtpBoard

    def __init__(self, console: Console, session: EngineSession, lag: float | None) -> None:
        self._streaming: tuple[threading.Event, Future[None]] | None = None
        self._reset_clocks(TimeSettings(0))
        self._administrative: dict[str, Handler] = {
            "protocol_version": lambda: "2",
            "name": lambda: str(parse_spec(session.player_spec).options.get("name", "plyforge")),
            "version": lambda: plyforge.__version__,
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": self.quit,
        }
        self._commands = self._administrative | self._game_commands()
        super().__init__(console, session, lag)

    def _game_commands(self) -> dict[str, Handler]:
        return {
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": lambda komi: self._board.set_komi(parse_float(komi)),
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": lambda colour: self._choose_move(self._board.side_named(colour)),
            "undo": lambda: self._board.undo(),
            "time_settings": partial(self._named_time_settings, "canadian"),
            "kgs-time_settings": self._named_time_settings,
            "kata-time_settings": self._named_time_settings,
            "kata-list_time_settings": lambda: " ".join(TIME_SYSTEMS),
            "time_left": self._time_left,
            "final_score": self._final_score,
            "showboard": lambda: "\n" + str(self._board.state).replace("·", "."),
            "plyforge-player": self._player,
            "plyforge-position": self._position,
        }

    def on_loaded(self) -> None:
        self._board = GtpBoard(self.session)

    def on_end(self, may_finish: bool) -> None:
        self._end_stream()

    def handle(self, line: str) -> None:
        self._end_stream()
        words = _IGNORED.sub("", line).split()
        if not words:
            return
        number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
        name, *arguments = words or [""]
        answer: str | StreamedResponse
        if name not in self._commands:
            mark, answer = "?", "unknown command"
        elif name in self._administrative:
            mark, answer = self._run(name, arguments)
        else:
            self.await_warm_up()
            mark, answer = self.worker.submit(partial(self._run, name, arguments)).result()
        if isinstance(answer, StreamedResponse):
            self._begin_stream(number, answer)
        else:
            head, *rest = answer.split("\n")
            self.console.send(f"{mark}{number} {head}", *filter(str.strip, rest), "")

    def _begin_stream(self, number: str, stream: StreamedResponse) -> None:
        def run() -> None:
            try:
                stream.run()
            except Exception as error:  # too late to answer with `?`
                _log.error(error_line(error))

        self.console.send(f"={number}")
        self._streaming = stream.stop or threading.Event(), self.worker.submit(run)
        if stream.stop is None:
            self._end_stream()

    def _end_stream(self) -> None:
        if self._streaming is not None:
            (stop, finished), self._streaming = self._streaming, None
            stop.set()
            finished.result()
            self.console.send("")

    def _run(self, name: str, arguments: list[str]) -> tuple[str, str | StreamedResponse]:
        try:
            return "=", _call(self._commands[name], arguments) or ""
        except Exception as error:
            return "?", error_line(error)

    # Setting up

    def _boardsize(self, width: str, height: str | None = None) -> None:
        size = parse_int(width), None if height is None else parse_int(height)
        try:
            self._board.resize(*size)
        except InputError:
            raise GtpError("unacceptable size") from None

    def _clear_board(self) -> None:
        self._board.clear()
        self.session.player.new_game()
        self._reset_clocks(self._time_settings)

    def _position(self, *words: str) -> None:
        self._board.set_up(self.session.game.position(" ".join(words)))

    def _player(self, *words: str) -> str:
        self.session.change(spec=" ".join(words))
        with suppress(InputError):  # a `boardsize` that suits the new player may follow
            self._board.prepare_for(self._board.state)
        return self.session.player_spec

    # Playing

    def _play(self, colour: str, move: str) -> None:
        side = self._board.side_named(colour)
        try:
            self._board.play(side, move)
        except UnreadableMoveError:
            raise GtpError("syntax error") from None
        except MoveError:
            raise GtpError("illegal move") from None

    def _genmove(self, colour: str) -> str:
        return self._choose_and_play(self._board.side_named(colour))

    def _choose_and_play(self, side: Side, **request: Any) -> str:
        started = time.perf_counter()
        move = self._choose_move(side, **request)
        if move != "resign":
            self._board.play(side, move)
        self._clocks[side].spend(time.perf_counter() - started)
        return move

    def _choose_move(self, side: Side, **request: Any) -> str:
        """Search with these keywords of `Player.analyze`. `on_update` gets the final result too."""
        state = self._board.with_turn(side)
        if state.outcome is not None:
            return "pass"
        analysis = self.session.player.analyze(
            state, playing=True, **self._time_for(side), **request
        )
        if "on_update" in request:
            request["on_update"](analysis)
        return "resign" if analysis.resign else analysis.move

    # Time

    def _reset_clocks(self, settings: TimeSettings) -> None:
        self._time_settings = settings
        self._clocks = {side: GtpClock(settings) for side in SIDES}

    def _named_time_settings(self, system: str, *words: str) -> None:
        self._reset_clocks(TimeSettings.named(system.lower(), list(map(parse_float, words))))

    def _time_for(self, side: Side) -> dict[str, Any]:
        """The keywords of `Player.analyze` that keep a move in time."""
        clock, longest = self._clocks[side].clock(), self._time_settings.longest_move
        lag = self._time_settings.default_lag if self.lag is None else self.lag
        most = max(longest - lag, longest / 4) if longest < math.inf else None
        return {"clock": clock and clock_after_lag(clock, lag), "time": most}

    def _time_left(self, colour: str, seconds: str, stones: str) -> None:
        side = self._board.side_named(colour)
        self._clocks[side].set(max(parse_float(seconds), 0.0), parse_int(stones))

    # Scoring

    def _final_score(self) -> str:
        lead = self._board.lead()
        return f"{'B' if lead > 0 else 'W'}+{abs(lead):.10g}" if lead else "0"


def _call(command: Handler, arguments: list[str]) -> str | StreamedResponse | None:
    try:
        inspect.signature(command).bind(*arguments)
    except TypeError:
        raise GtpError("syntax error") from None
    return command(*arguments)
