"""Our engine, speaking GTP. Commands are answered in order, one at a time.

Those that only ask who we are get their answer at once. All others wait for compiling, so it is
over before a controller starts a clock. An analysis goes on until the next line comes.
"""

import inspect
import json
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
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import plyforge
from plyforge.core.game import SIDES, Side
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError, MoveError, UnreadableMoveError
from plyforge.protocols.console import Console, error_line
from plyforge.protocols.gtp.board import GtpBoard, GtpError, whole
from plyforge.protocols.gtp.clock import SYSTEMS, GtpClock, TimeSettings
from plyforge.protocols.gtp.go.analysis import Query, commentary
from plyforge.protocols.server import EngineServer, usable
from plyforge.protocols.session import EngineSession

if TYPE_CHECKING:
    from plyforge.protocols.gtp.go.board import GoBoard

_IGNORED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]|#.*", re.DOTALL)

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class Stream:
    """An answer that `speak` gives line by line. The next command sets `stop`, if it has one."""

    speak: Callable[[], None]
    stop: threading.Event | None = None


# A command's words are its parameters. It returns its answer, if any, or raises a Refusal.
Command = Callable[..., str | Stream | None]


class GtpServer(EngineServer):
    _board: GtpBoard

    def __init__(
        self, console: Console, session: EngineSession, is_go: bool, lag: float | None
    ) -> None:
        """With no `lag`, it suits the time control."""
        self._is_go, self._lag = is_go, lag
        self._streaming: tuple[threading.Event, Future[None]] | None = None
        self._set_time_control(TimeSettings(0))
        self._greetings: dict[str, Command] = {
            "protocol_version": lambda: "2",
            "name": lambda: str(parse_spec(session.player_spec).options.get("name", "plyforge")),
            "version": lambda: plyforge.__version__,
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": self._quit,
        }
        self._commands = self._greetings | self._game_commands()
        self._commands |= self._go_commands() if is_go else {}
        super().__init__(console, session)

    def _game_commands(self) -> dict[str, Command]:
        return {
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": lambda komi: self._board.set_komi(_number(komi)),
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": lambda colour: self._choose(self._board.side_named(colour)),
            "undo": lambda: self._board.undo(),
            "time_settings": partial(self._named_time_settings, "canadian"),
            "kgs-time_settings": self._named_time_settings,
            "kata-time_settings": self._named_time_settings,
            "kata-list_time_settings": lambda: " ".join(SYSTEMS),
            "time_left": self._time_left,
            "final_score": self._final_score,
            "showboard": lambda: "\n" + str(self._board.state).replace("·", "."),
            "plyforge-player": self._player,
            "plyforge-position": self._position,
        }

    def _go_commands(self) -> dict[str, Command]:
        return {
            "fixed_handicap": partial(self._choose_handicap, True),
            "place_free_handicap": partial(self._choose_handicap, False),
            "set_free_handicap": lambda *points: self._go_board.place_handicap(points),
            "set_position": self._set_position,
            "final_status_list": self._final_status_list,
            "loadsgf": self._loadsgf,
            "kgs-rules": lambda rules: self._go_board.set_rules(rules),
            "kgs-genmove_cleanup": self._genmove_cleanup,
            "lz-analyze": partial(self._analyze, False),
            "kata-analyze": partial(self._analyze, True),
            "lz-genmove_analyze": partial(self._genmove_analyze, False),
            "kata-genmove_analyze": partial(self._genmove_analyze, True),
            "stop": lambda: None,
            "kata-raw-nn": self._raw_output,
            "kata-get-rules": lambda: json.dumps(self._go_board.rules, separators=(",", ":")),
            "kata-set-rules": lambda first, *rest: self._go_board.set_rules(first + "".join(rest)),
            "kata-set-rule": lambda key, value: self._go_board.set_rules(json.dumps({key: value})),
            "get_komi": lambda: f"{self._go_board.komi:g}",
            "rectangular_boardsize": self._boardsize,
            "clear_cache": lambda: self.session.player.new_game(),
        }

    def begin(self) -> None:
        if self._is_go:
            from plyforge.protocols.gtp.go.board import GoBoard

            self._board = GoBoard(self.session)
        else:
            self._board = GtpBoard(self.session)

    def end(self, is_patient: bool) -> None:
        self._end_stream()

    def obey(self, line: str) -> None:
        self._end_stream()
        words = _IGNORED.sub("", line).split()
        if not words:
            return
        number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
        name, *arguments = words or [""]
        answer: str | Stream
        if name not in self._commands:
            mark, answer = "?", "unknown command"
        elif name in self._greetings:
            mark, answer = self._run(name, arguments)
        else:
            self.await_warm_up()
            mark, answer = self.worker.submit(partial(self._run, name, arguments)).result()
        if isinstance(answer, Stream):
            self._begin_stream(number, answer)
        else:
            head, *rest = answer.split("\n")
            self.console.say(f"{mark}{number} {head}", *filter(str.strip, rest), "")

    def _begin_stream(self, number: str, stream: Stream) -> None:
        def speak() -> None:
            try:
                stream.speak()
            except Exception as error:  # too late to answer with `?`
                _log.error(error_line(error))

        self.console.say(f"={number}")
        self._streaming = stream.stop or threading.Event(), self.worker.submit(speak)
        if stream.stop is None:
            self._end_stream()

    def _end_stream(self) -> None:
        if self._streaming is not None:
            (stop, spoken), self._streaming = self._streaming, None
            stop.set()
            spoken.result()
            self.console.say("")

    def _run(self, name: str, arguments: list[str]) -> tuple[str, str | Stream]:
        try:
            return "=", _called(self._commands[name], arguments) or ""
        except Exception as error:
            return "?", error_line(error)

    @property
    def _go_board(self) -> "GoBoard":
        return cast("GoBoard", self._board)

    def _quit(self, *ignored: str) -> None:
        self.has_quit = True

    # Setting up

    def _boardsize(self, width: str, height: str | None = None) -> None:
        size = whole(width), None if height is None else whole(height)
        try:
            self._board.resize(*size)
        except InputError:
            raise GtpError("unacceptable size") from None

    def _clear_board(self) -> None:
        self._board.clear()
        self.session.player.new_game()
        self._set_time_control(self._time_control)

    def _choose_handicap(self, is_fixed: bool, count: str) -> str:
        return " ".join(self._go_board.choose_handicap(whole(count), is_fixed))

    def _set_position(self, *words: str) -> None:
        if len(words) % 2:
            raise GtpError("syntax error")
        stones: dict[Side, list[str]] = {side: [] for side in SIDES}
        for colour, point in zip(words[::2], words[1::2], strict=True):
            stones[self._board.side_named(colour)].append(point)
        self._go_board.set_stones(*stones.values())

    def _loadsgf(self, name: str, move_number: str | None = None) -> None:
        self._go_board.load(Path(name), None if move_number is None else whole(move_number))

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
        return self._move(self._board.side_named(colour))

    def _move(self, side: Side, **request: Any) -> str:
        started = time.perf_counter()
        move = self._choose(side, **request)
        if move != "resign":
            self._board.play(side, move)
        self._timers[side].spend(time.perf_counter() - started)
        return move

    def _genmove_cleanup(self, colour: str) -> str:
        side = self._board.side_named(colour)
        return self._move(side, moves=self._go_board.cleanup_moves(side))

    def _choose(self, side: Side, **request: Any) -> str:
        """`request` has keywords of `Player.analyze`. Its `on_update` hears the last answer too."""
        state = self._board.facing(side)
        if state.outcome is not None:
            return "pass"
        analysis = self.session.player.analyze(
            state, playing=True, **self._time_for(side), **request
        )
        if "on_update" in request:
            request["on_update"](analysis)
        return "resign" if analysis.resign else analysis.move

    # Analysing

    def _analyze(self, is_katas: bool, *words: str) -> Stream:
        query, stop = Query.read(self._board, is_katas, words), threading.Event()

        def speak() -> None:
            search = partial(self.session.player.analyze, moves=query.moves, multipv=query.most)
            with commentary(query, self.session.player, self.console.say) as tell:
                tell(search(query.state, time=math.inf, stop=stop, on_update=tell))

        return Stream(speak, stop)

    def _genmove_analyze(self, is_katas: bool, *words: str) -> Stream:
        """Only a network's search can show all its lines and still play as it would in silence."""
        query = Query.read(self._board, is_katas, words)
        lines = query.most if self._go_board.has_network else max(query.fewest, 1)

        def speak() -> None:
            with commentary(query, self.session.player, self.console.say) as tell:
                move = self._move(query.side, moves=query.moves, multipv=lines, on_update=tell)
            self.console.say(f"play {move}")

        return Stream(speak)

    def _raw_output(self, symmetry: str) -> str:
        if symmetry != "all" and whole(symmetry) > 7:
            raise GtpError("syntax error")
        return self._go_board.raw_output(range(8) if symmetry == "all" else [whole(symmetry)])

    # Time

    def _set_time_control(self, control: TimeSettings) -> None:
        self._time_control = control
        self._timers = {side: GtpClock(control) for side in SIDES}

    def _named_time_settings(self, system: str, *words: str) -> None:
        self._set_time_control(TimeSettings.named(system.lower(), list(map(_number, words))))

    def _time_for(self, side: Side) -> dict[str, Any]:
        """The keywords of `Player.analyze` that keep a move in time."""
        clock, longest = self._timers[side].clock(), self._time_control.longest_move
        lag = self._time_control.usual_lag if self._lag is None else self._lag
        most = max(longest - lag, longest / 4) if longest < math.inf else None
        return {"clock": clock and usable(clock, lag), "time": most}

    def _time_left(self, colour: str, seconds: str, stones: str) -> None:
        side = self._board.side_named(colour)
        self._timers[side].set(max(_number(seconds), 0.0), whole(stones))

    # Scoring

    def _final_score(self) -> str:
        lead = self._board.lead()
        return f"{'B' if lead > 0 else 'W'}+{abs(lead):.10g}" if lead else "0"

    def _final_status_list(self, status: str) -> str:
        if status not in ("alive", "seki", "dead"):
            raise GtpError("syntax error")
        return "\n".join(map(" ".join, self._go_board.chains(status)))


def _called(command: Command, arguments: list[str]) -> str | Stream | None:
    try:
        inspect.signature(command).bind(*arguments)
    except TypeError:
        raise GtpError("syntax error") from None
    return command(*arguments)


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise GtpError("syntax error")
    return number
