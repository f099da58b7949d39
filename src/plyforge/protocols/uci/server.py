"""plyforge as a UCI or USI engine.

`uci`, `stop`, `ponderhit` and `quit` are handled as they are read. The other commands are queued
for the worker, behind compiling and searching. So is `isready`, unless a search is running.
"""

import functools
import re
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import TYPE_CHECKING

import plyforge
from plyforge.core.game import State
from plyforge.errors import InputError, PositionError
from plyforge.protocols.console import Console, error_line
from plyforge.protocols.server import LOCAL_LAG_SECONDS, EngineServer
from plyforge.protocols.session import EngineSession
from plyforge.protocols.uci.engine_options import EngineOptions
from plyforge.protocols.uci.messages import UCI, USI, GoCommand
from plyforge.protocols.uci.search import SearchJob

if TYPE_CHECKING:
    from plyforge.solve.proof.search import ProofSearch

_HEARTBEAT_SECONDS = 2.0
_SETOPTION = re.compile(r"setoption\s*(?:name\b)?(.*?)(?:\svalue\b(.*))?$", re.DOTALL)

Words = Sequence[str]


class UciServer(EngineServer):
    _dialect = UCI

    def __init__(self, console: Console, session: EngineSession, lag: float | None) -> None:
        dialect = self._dialect
        self._options = EngineOptions(session, dialect, LOCAL_LAG_SECONDS if lag is None else lag)
        self._searches: list[SearchJob] = []
        self._is_debugging = False
        self._has_searched = False
        self._announced = ""  # what the player was last said to use
        self._setup: Words = ()  # the words of the last `position`, which led to `_state`
        self._state: State | None = None
        self._solver: ProofSearch | None = None
        self._commands: dict[str, Callable[[Words], None]] = {
            dialect.name: self._handshake,
            "debug": self._debug,
            "isready": self._isready,
            "setoption": self._queued(self._setoption),
            "register": lambda words: None,
            f"{dialect.name}newgame": self._queued(self._new_game),
            "position": self._queued(self._position),
            "go": self._go,
            "stop": self._stop,
            "ponderhit": self._ponderhit,
            "quit": self.quit,
        }
        super().__init__(console, session, lag)

    def on_loaded(self) -> None:
        self._position(["startpos"])

    def handle(self, line: str) -> None:
        """Unknown words before a command are ignored, as the protocol asks."""
        words = line.split()
        self._searches = [search for search in self._searches if not search.is_answered]
        if self._is_debugging and words:
            self._info_string(f"received {' '.join(words)}")
        for index, word in enumerate(words):
            if word in self._commands:
                # The spaces in an option's value may be part of a path.
                return self._commands[word]([line] if word == "setoption" else words[index + 1 :])
        return self._info_string(f"unknown command {words[0][:40]!r}") if words else None

    def on_end(self, may_finish: bool) -> None:
        """Searches with a limit are finished, so that a script may be piped in."""
        for search in self._searches:
            if search.is_open_ended or not may_finish:
                search.halt()
        finished = self.worker.submit(lambda: None)
        while may_finish and not self.console.is_disconnected:
            if wait([finished], _HEARTBEAT_SECONDS).done:
                return
            self._info_string("still working")  # only a write reveals that the GUI has died

    def _info_string(self, text: str) -> None:
        self.console.send(f"info string {text.encode('ascii', 'backslashreplace').decode()}")

    def _queued(self, job: Callable[[Words], None]) -> Callable[[Words], None]:
        """Wrap a handler so that it runs on the worker, and reports its errors as `info string`."""

        def guarded(words: Words) -> None:
            self.await_warm_up()
            try:
                job(words)
            except Exception as error:
                self._info_string(f"error: {error_line(error)}")

        def submit(words: Words) -> None:
            self.worker.submit(functools.partial(guarded, words))

        return submit

    # Handled at once

    def _handshake(self, words: Words) -> None:
        ids = f"id name plyforge {plyforge.__version__}", "id author the plyforge project"
        options = map(str, self._options.declared.values())
        self.console.send(*ids, *options, f"{self._dialect.name}ok")

    def _debug(self, words: Words) -> None:
        self._is_debugging = "on" in words

    def _isready(self, words: Words) -> None:
        if any(not search.stop.is_set() for search in self._searches):
            self.console.send("readyok")
        else:
            self._queued(lambda words: self.console.send("readyok"))(words)

    def _go(self, words: Words) -> None:
        for search in self._searches:
            if search.is_open_ended:
                search.halt()
        search = SearchJob(GoCommand.read(words), self._dialect, self.console.send)
        self._searches.append(search)
        self._queued(lambda words: self._run(search))(words)

    def _stop(self, words: Words) -> None:
        for search in self._searches:
            search.halt()

    def _ponderhit(self, words: Words) -> None:
        for search in self._searches:
            if "ponder" in search.go.flags:
                search.ponderhit(GoCommand.read(words))

    # Handled on the worker

    def _setoption(self, lines: Words) -> None:
        found = _SETOPTION.search(lines[0])
        assert found is not None
        self._options.set(found[1].strip(), (found[2] or "").strip())
        if self._state is not None and self._state.game != self.session.game:
            self._state = None
            self._position(self._setup)

    def _new_game(self, words: Words) -> None:
        if self._has_searched:
            self.session.player.new_game()
        self._has_searched = False

    def _position(self, words: Words) -> None:
        """A GUI repeats the whole game at each move, so only what is new is played."""
        words = words if "moves" in words else [*words, "moves"]
        state, known, self._state = self._state, len(self._setup), None
        if state is None or words[:known] != self._setup:
            known = words.index("moves") + 1
            state = self._root(words[: known - 1]).play_on()
        for move in words[known:]:
            state = state.play(move)
        self._setup, self._state = words, state

    def _root(self, words: Words) -> State:
        if self._dialect.fen in words:
            return self.session.game.position(" ".join(words[words.index(self._dialect.fen) + 1 :]))
        if "startpos" in words:
            return self.session.game.start()
        raise PositionError(f"a position is startpos, or {self._dialect.fen} and its text")

    def _mate_solver(self, megabytes: int) -> "ProofSearch":
        """Only a `go mate` asks for the full size, so a game never pays for a second table."""
        from plyforge.solve.proof.search import ProofSearch

        if self._solver is None or self._solver.memory != megabytes:
            self._solver = ProofSearch(self.session.game, megabytes)
        return self._solver

    def _announce_player(self) -> None:
        player = self.session.player
        news = player.about and f"{player.name} uses {player.about}"
        if news and news != self._announced:
            self._info_string(news)
        self._announced = news

    def _run(self, search: SearchJob) -> None:
        """Whatever goes wrong, a `go` gets its answer."""
        no_move = f"bestmove {self._dialect.no_move}"
        answer = "checkmate timeout" if search.is_mate_search else no_move
        self._has_searched = True
        self._announce_player()
        try:
            if self._state is None:
                raise InputError("the last position could not be read, so there is none to search")
            if search.is_mate_search:
                solver = self._mate_solver(int(self._options["hash"]))
                answer = search.checkmate(solver, self._state)
            else:
                answer = search.best_move(self.session.player, self._state, self._options)
        except Exception as error:
            self._info_string(f"error: {error_line(error)}")
        search.answer(answer)


class UsiServer(UciServer):
    _dialect = USI

    def __init__(self, console: Console, session: EngineSession, lag: float | None) -> None:
        super().__init__(console, session, lag)
        self._commands["gameover"] = self._gameover

    def on_loaded(self) -> None:
        super().on_loaded()
        self._mate_solver(1).prepare()

    def _gameover(self, words: Words) -> None:
        """Tables are cleared now, because a clock starts straight after `usinewgame`."""
        self._stop(words)
        self._queued(self._new_game)(words)
