"""A UCI or USI engine as a player."""

import math
import re
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.options import Option, unknown
from plyforge.core.player import SearchRequest
from plyforge.errors import InputError, MoveError
from plyforge.protocols.client import EngineConfig, ExternalEngine, seconds_allowed
from plyforge.protocols.uci.messages import (
    Dialect,
    GoCommand,
    Info,
    UciOption,
    read_info,
    read_move_value,
)
from plyforge.protocols.uci.workarounds import depth_by_depth, move_by_move

_UPDATE_SECONDS = 0.05
_POLL_SECONDS = 0.02
_NEVER = threading.Event()
LATE_SECONDS = 0.1  # after its time, an engine is told to stop


class UciPlayer(ExternalEngine):
    """It is an error if the engine lacks one of `options`. `defaults` are set if it has them."""

    review_nodes = 50_000

    def __init__(
        self,
        game: Game,
        config: EngineConfig,
        dialect: Dialect,
        options: Mapping[str, str],
        defaults: Mapping[str, str],
    ) -> None:
        super().__init__(game, config)
        self._dialect = dialect
        self._options = dict(options)
        self._unsent: list[str] = []  # the commands that change options before the next game
        self._defaults = defaults
        self._declared: dict[str, UciOption] = {}
        self._multipv = 1
        self._is_chess960: bool | None = False  # None if the user's own option has set it
        self._is_in_game = False
        self._ignored: set[str] = set()  # the words of `go` that it has been seen to ignore

    def _handshake(self) -> None:
        name = self._dialect.name
        self._declared, self._multipv, self._is_in_game = {}, 1, False
        for line in self._exchange(name, f"{name}ok", self._handshake_timeout):
            if line.startswith("id name "):
                self.identity = line.removeprefix("id name ")
                if self.identity.startswith("Lc0"):  # it runs a network for each node
                    self.review_nodes = 20
            elif option := UciOption.read(line):
                self._declared[option.key] = option
        if self._dialect.is_usi:  # every USI engine has these two, whether it says so or not
            for standard in (UciOption("USI_Hash", "spin"), UciOption("USI_Ponder", "check")):
                self._declared.setdefault(standard.key, standard)
        self._set_options()

    def _wanted_options(self) -> dict[str, str]:
        """The values that it is given, by `UciOption.key`."""
        wanted = {UciOption.key_of(name): value for name, value in self._defaults.items()}
        for name, value in self._options.items():
            if UciOption.key_of(name) not in self._declared:
                names = [option.name for option in self._declared.values()]
                raise unknown(f"{self.identity or self.name} option", name, names)
            wanted[UciOption.key_of(name)] = value
        return wanted

    def _set_options(self) -> None:
        wanted = self._wanted_options()
        known = [key for key in wanted if key in self._declared]
        self._process.send(*(self._declared[key].command(wanted[key]) for key in known))
        self._is_chess960 = None if "ucichess960" in wanted else False

    def _numeric_options(self) -> dict[str, Option]:
        """One that the spec names keeps the spelling that it has there."""
        wanted, found = self._wanted_options(), {}
        spellings = {UciOption.key_of(name): name for name in self._options}
        for key, declared in self._declared.items():
            if option := declared.as_number(wanted.get(key, declared.default)):
                name = spellings.get(key, declared.name)
                found[name] = replace(option, name=name)
        return found | super()._numeric_options()

    def _change_options(self, values: Mapping[str, float]) -> bool:
        keys = {name: UciOption.key_of(name) for name in values}
        general = super()._numeric_options()
        if any(name in general or key not in self._declared for name, key in keys.items()):
            return False
        for name, value in values.items():
            self._options[name] = str(value)
            self._unsent.append(self._declared[keys[name]].command(str(value)))
        return True

    def _begin_game(self) -> None:
        if self._dialect.is_usi and self._is_in_game:
            # Some engines answer `isready` only between games. A player is not told who won.
            self._process.send("gameover draw")
        if self._unsent:
            self._process.send(*self._unsent)
            self._unsent = []
        if self._dialect.is_usi:
            self._await_readiness()
            self._process.send("usinewgame")
        else:
            if not self._is_in_game:
                self._await_readiness()
            self._process.send("ucinewgame")
            self._await_readiness()
        self._is_in_game = True

    def _await_readiness(self) -> None:
        for line in self._exchange("isready", "readyok", self._untimed_timeout):
            if line == "registration error":
                self._process.send("register later")
            elif line == "copyprotection error":
                raise self._process.fault("protocol", "failed its copy protection check")

    def _exchange(self, command: str, answer: str, seconds: float) -> Iterator[str]:
        """Send a command, and yield the lines that come before its answer."""
        self._process.send(command)
        deadline = time.perf_counter() + seconds
        while (line := " ".join(self._process.receive(deadline, answer).split())) != answer:
            yield line

    def search(self, request: SearchRequest) -> Analysis:
        if request.state.is_variant() and "ucichess960" not in self._declared:
            raise InputError(f"{self.name} cannot play Chess960: it has no option UCI_Chess960")
        return super().search(request)

    def _search(self, request: SearchRequest) -> Analysis:
        """If the engine turns out to ignore `searchmoves` or `nodes`, a workaround takes over."""
        if _is_restricted(request) and "searchmoves" in self._ignored:
            return move_by_move(self._search, request)
        if request.limits.nodes and "nodes" in self._ignored:
            return depth_by_depth(self._search, request)
        self._set_multipv(request.multipv)
        self._set_variant(request.state)
        self._process.send(self._position_command(request.state), str(self._go_command(request)))
        infos = _InfoCollector(request, self._dialect)
        move = self._await_move(request, infos)
        if self._dialect.is_usi and move == "resign":
            return replace(infos.analysis(request.moves[0]), resign=True)
        analysis = infos.analysis(self._read_move(request.state, move))
        if infos.ignores_searchmoves or analysis.move not in request.moves:
            self._ignored.add("searchmoves")
        elif _has_quit_early(analysis, request):
            self._ignored.add("nodes")
        else:
            return analysis
        return self._search(request)

    def _values_after(self, state: State, moves: list[str]) -> dict[str, float]:
        """At depth 1, a single search with a line for each move gives all their evaluations.

        A deeper search may prune just below its root, so then each move gets a search of its own.
        """
        self.prepare()
        is_able = "multipv" in self._declared and not (self._ignored or state.is_variant())
        if is_able and self.caps == Limits(depth=1):
            with self._killing_on_error():
                values = self._search_each(state, moves)
            if values.keys() <= set(moves):
                return values
            self._ignored.add("searchmoves")
        return super()._values_after(state, moves)

    def _search_each(self, state: State, moves: list[str]) -> dict[str, float]:
        self._set_multipv(max(len(moves), self._multipv))
        self._set_variant(state)
        request = SearchRequest(state, self.caps, moves, len(moves), _NEVER)
        position = f"position {self._dialect.fen} {state.position}"
        self._process.send(position, str(self._go_command(request)))
        values, deadline = {}, time.perf_counter() + self._untimed_timeout
        while "bestmove" not in (line := self._process.receive(deadline, "move")):
            if found := read_move_value(line):
                values[found[0]] = found[1]
        return values

    def _set_multipv(self, count: int) -> None:
        option = self._declared.get("multipv")
        if option is not None and count != self._multipv:
            self._process.send(option.command(str(min(count, option.high or count))))
            self._multipv = count

    def _set_variant(self, state: State) -> None:
        wanted = state.is_variant()
        if wanted != self._is_chess960 and "ucichess960" in self._declared:
            self._process.send(self._declared["ucichess960"].command(str(wanted)))
            self._is_chess960 = wanted

    def _position_command(self, state: State) -> str:
        """Engines stop reading at a null move, so they are told the game from after the last."""
        history = state.history()
        nulls = [n for n, move in enumerate(state.moves, 1) if self.game.is_null_move(move)]
        root, moves = history[max(nulls, default=0)], state.moves[max(nulls, default=0) :]
        is_start = root.position == self.game.start().position and not self._is_chess960
        setup = "startpos" if is_start else f"{self._dialect.fen} {root.position}"
        return f"position {setup} moves {' '.join(moves)}" if moves else f"position {setup}"

    def _go_command(self, request: SearchRequest) -> GoCommand:
        limits, state = request.limits, request.state
        is_fairy = self._dialect.is_usi and self.identity.startswith("Fairy-Stockfish")
        if is_fairy and limits.clock is not None:
            # Some versions swap btime and wtime, so its own time is sent as both.
            limits = replace(limits, clock=replace(limits.clock, opponent=None))
        has_movetime = is_fairy or not self._dialect.is_usi
        go = GoCommand.for_limits(limits, self._dialect, state.to_move, has_movetime)
        if _is_restricted(request):
            go.searchmoves = request.moves
        return go

    def _await_move(self, request: SearchRequest, infos: "_InfoCollector") -> str:
        """Read until `bestmove`. A late engine is sent `stop`, and is killed if it ignores that."""
        allowed = seconds_allowed(request.limits)
        max_nodes = 2 * (request.limits.nodes or math.inf)
        stop_at = time.perf_counter() + allowed + LATE_SECONDS
        max_silence = self._untimed_timeout if allowed == math.inf else math.inf
        if request.limits.time == math.inf:
            max_silence = math.inf
        last_line_at, give_up_at = time.perf_counter(), math.inf
        while True:
            line = self._process.poll(_POLL_SECONDS)
            now = time.perf_counter()
            if line is not None:
                if found := re.match(r"\s*bestmove\b\s*(\S*)", line):
                    return found[1]
                last_line_at = now
                infos.add(line)
            infos.report()
            ignores_limits = infos.ignores_searchmoves or infos.counts.get("nodes", 0) > max_nodes
            must_stop = now > stop_at or ignores_limits or request.stop.is_set()
            if must_stop and give_up_at == math.inf:
                self._process.send("stop")
                give_up_at = now + self._grace
            if now > min(give_up_at, last_line_at + max_silence):
                raise self._process.fault("time", "gave no move in time")


def _is_restricted(request: SearchRequest) -> bool:
    return len(request.moves) < len(request.state.legal_moves())


def _has_quit_early(analysis: Analysis, request: SearchRequest) -> bool:
    """An engine that does not know `nodes` may take itself to have no time, and move at once."""
    limits = request.limits
    if limits != Limits(nodes=limits.nodes) or request.stop.is_set() or analysis.score.proven:
        return False
    has_choice = len(request.state.legal_moves()) > 1
    return has_choice and analysis.depth == 1 and 0 < 10 * analysis.nodes < (limits.nodes or 0)


class _InfoCollector:
    """The `info` lines that an engine has sent in one search, and the analysis that they make."""

    def __init__(self, request: SearchRequest, dialect: Dialect) -> None:
        self.counts: dict[str, int] = {}
        self.ignores_searchmoves = False
        """Whether it has searched a move that `searchmoves` left out."""
        self._request = request
        self._dialect = dialect
        self._excluded = set(request.state.legal_moves()) - set(request.moves)
        self._started = self._reported = time.perf_counter()
        self._has_update = False
        self._by_rank: dict[int, Info] = {}
        self._by_move: dict[str, Info] = {}

    def add(self, line: str) -> None:
        if not line.lstrip().startswith("info"):
            return
        info = read_info(line, self._dialect)
        self.counts |= info.counts
        if self._excluded and self._excluded.intersection(self._legal_prefix(info.pv[:1])):
            self.ignores_searchmoves = True
        elif info.score is not None and (info.pv or not self._by_move):
            self._by_rank[info.counts.get("multipv", 1)] = info
            self._by_move |= dict.fromkeys(info.pv[:1], info)
            self._has_update = True

    def report(self) -> None:
        """Pass on any new lines, but seldom enough that checking their moves costs nothing."""
        if self._has_update and time.perf_counter() > self._reported + _UPDATE_SECONDS:
            self._has_update, self._reported = False, time.perf_counter()
            if lines := self._lines():
                self._request.on_update(self._analysis_of(lines))

    def analysis(self, move: str) -> Analysis:
        """The engine's lines, with that of `move` first."""
        own = self._by_move.get(move) or self._by_rank.get(1) or Info({}, None, [])
        pv = self._legal_prefix(own.pv) if move in self._by_move else [move]
        others = self._lines() if self._request.multipv > 1 else []
        best = Line(pv, own.score or Score(0.0))
        return self._analysis_of([best, *(line for line in others if line.move != move)])

    def _lines(self) -> list[Line]:
        lines: dict[str, Line] = {}
        for _, info in sorted(self._by_rank.items()):
            if info.score is not None and (pv := self._legal_prefix(info.pv)):
                lines.setdefault(pv[0], Line(pv, info.score))
        return list(lines.values())

    def _legal_prefix(self, pv: list[str]) -> list[str]:
        state, legal = self._request.state.play_on(), []
        for move in pv:
            try:
                state = state.play(state.read_move(move))
            except MoveError:
                break
            legal.append(state.last_move or move)
        return legal

    def _analysis_of(self, lines: list[Line]) -> Analysis:
        return Analysis(
            lines[: self._request.multipv],
            self.counts.get("depth", 0),
            self.counts.get("nodes", 0),
            time.perf_counter() - self._started,
            seldepth=self.counts.get("seldepth"),
            hashfull=self.counts.get("hashfull"),
        )
