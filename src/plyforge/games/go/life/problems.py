"""Life-and-death problems as `solve --target` poses them: a state, a target chain and limits."""

import itertools
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple

from plyforge.core.compiled import CompiledState
from plyforge.core.limits import Limits
from plyforge.core.memory import free_memory
from plyforge.errors import MoveError, OptionError
from plyforge.games.go import states
from plyforge.games.go.life import enclosures, reading, status
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.enclosures import Enclosure
from plyforge.games.go.life.tsumego import EndlessCycle, Goal, ReadingLimitReached, Status, Tsumego
from plyforge.games.go.points import POINT_NAMED, name_of

_MEGABYTES = 512
# Without a limit, a chain whose wall has holes gets so many nodes. All the tries together get so
# many, or so many times what the answer took.
_OPEN_NODES = 500_000
_TRIES_NODES, _TRIES_FACTOR = 3_000_000, 15
_FIRST_TRY_NODES, _TRY_GROWTH = 10_000, 3

_OPEN = "the position is open"
_GAP = "it depends on what happens outside the enclosure"
_CYCLE = "it turns on an endless cycle of captures"
_LIMIT = "a limit was reached"


@dataclass(frozen=True)
class LifeTry:
    """A first move, and the `status` that it leads to, which is None if that was not proven.

    It `works` if it is as good as the vital move. Otherwise `reply` refutes it, and `line` goes on
    from that reply.
    """

    move: str
    status: Status | None = None
    works: bool | None = None
    reply: str | None = None
    line: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LifeAndDeath:
    """The `status` of the chain on `target`. It is None if not proven, and `why` gives the reason.

    `move` achieves the status: it is "pass" if no move is needed, and None if the side to move
    fails whatever it plays. `line` is a main line, and `tries` are all the other first moves. They
    lie in the `enclosure`, which is the points that were read.
    """

    target: str
    status: Status | None = None
    move: str | None = None
    line: list[str] = field(default_factory=list)
    tries: list[LifeTry] = field(default_factory=list)
    enclosure: list[str] = field(default_factory=list)
    why: str | None = None
    nodes: int = 0
    seconds: float = 0.0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def solve_life(
    state: CompiledState,
    target: str,
    *,
    time: float | None = None,
    nodes: int | None = None,
    memory: int | None = None,
    stop: threading.Event | None = None,
    on_update: Callable[[LifeAndDeath], object] = lambda _: None,
) -> LifeAndDeath:
    """The status of the chain on a point, with the side to move playing first.

    The tries get what the answer leaves of the limits. `on_update` hears of what is known so far,
    many times a second.
    """
    seconds = Limits(time=time, nodes=nodes).budget()[1]
    if memory is not None and memory < 1:
        raise OptionError(f"memory is at least 1 MB, not {memory}")
    state = state.ready_for_move()
    [stone] = states.read_points([target], state.record.size)
    states.chains_at(state.record, [target])  # refuses an empty point
    status.prepare(state.game)
    reading.prepare()

    reader = reading.Reader(min(memory or _MEGABYTES, 0.8 * free_memory() / 2**20))
    progress = _LifeProgress(name_of(stone), reader, seconds, nodes or math.inf, stop, on_update)
    problem = _LifeProblem(state, stone, progress)
    is_unlimited = time is None and nodes is None
    progress.allow(_OPEN_NODES if is_unlimited and problem.is_open else math.inf)
    try:
        answer = problem.answer()
    except ReadingLimitReached as known:
        why = _OPEN if problem.is_open else _LIMIT
        answer = _LifeAnswer(None, why=f"{_LIMIT}: {known}" if known.args else why)
    if is_unlimited:
        progress.max_nodes = reader.nodes + max(_TRIES_NODES, _TRIES_FACTOR * reader.nodes)
    _read_tries(problem, answer, progress)
    return progress.so_far()


class _LifeProgress:
    """One call of `solve_life`: what it knows, and how much more its reader may search."""

    def __init__(
        self,
        target: str,
        reader: reading.Reader,
        seconds: float,
        max_nodes: float,
        stop: threading.Event | None,
        on_update: Callable[[LifeAndDeath], object],
    ) -> None:
        self.known, self.reader = LifeAndDeath(target), reader
        self._started, self._seconds = perf_counter(), seconds
        self.max_nodes = self._limit = max_nodes
        self._stop, self._on_update = stop or threading.Event(), on_update

    def so_far(self) -> LifeAndDeath:
        return replace(self.known, nodes=self.reader.nodes, seconds=perf_counter() - self._started)

    def allow(self, nodes: float) -> None:
        """Limit the next question."""
        self._limit = min(self.reader.nodes + nodes, self.max_nodes)

    def allowance(self, wanted: int) -> int:
        self._on_update(known := self.so_far())
        if known.nodes >= self._limit or known.seconds >= self._seconds or self._stop.is_set():
            raise ReadingLimitReached
        return int(min(wanted, self._limit - known.nodes))


class _LifeAnswer(NamedTuple):
    """`line` starts with the move that achieves the status if the mover `succeeds`."""

    status: Status | None
    succeeds: bool = False
    line: Sequence[str] = ()
    enclosure: Enclosure | None = None
    goal: Goal | None = None
    why: str | None = None

    @property
    def move(self) -> str | None:
        return self.line[0] if self.succeeds and self.line else None


def _read_tries(problem: "_LifeProblem", answer: _LifeAnswer, progress: _LifeProgress) -> None:
    """Make the answer known, and then each other first move in its enclosure as it is read."""
    inside = list(map(name_of, sorted(answer.enclosure.inside))) if answer.enclosure else []
    legal = set(problem.state.legal_moves()) if inside else set()
    tries = {move: LifeTry(move) for move in ("pass", *inside) if move in legal}
    if answer.move is not None:
        tries[answer.move] = LifeTry(answer.move, answer.status, works=True)

    # If a pass works no move is vital, but a capture or the start of a ko still says more.
    preferred = [answer.move] if answer.status == "ko" else [problem.capture, "pass", answer.move]

    def publish() -> None:
        working = {move for move, each in tries.items() if each.works}
        best = next((move for move in (*preferred, *tries) if move in working), None)
        progress.known = LifeAndDeath(
            progress.known.target,
            answer.status,
            best,
            line=[best] if best and best != answer.move else list(answer.line),
            tries=[each for move, each in tries.items() if move != best],
            enclosure=inside,
            why=answer.why,
        )

    publish()
    # The rounds grow longer, so that a hard try cannot use up the time of the easy ones.
    unread, nodes, spent = [move for move in tries if move != answer.move], _FIRST_TRY_NODES, -1
    while unread and progress.reader.nodes > spent:
        spent = progress.reader.nodes
        for move in list(unread):
            progress.allow(nodes)
            with suppress(ReadingLimitReached):
                tries[move] = problem.attempt(move, answer)
                unread.remove(move)
                publish()
        nodes *= _TRY_GROWTH


class _LifeProblem:
    """A chain in a position, with its enclosures as far as they have been needed."""

    def __init__(self, state: CompiledState, stone: int, progress: _LifeProgress) -> None:
        self.state, self.stone, self._progress = state, stone, progress
        self._chains = chains = Chains(state.record)
        self._defender = chains.colours[stone]
        self.is_open = enclosures.is_open(chains, stone)
        self._enclosures = enclosures.widening(chains, chains.heads[stone])

    @property
    def capture(self) -> str | None:
        """The move that takes the chain at once, if the side to move has one."""
        liberties = self._chains.liberties(self._chains.heads[self.stone])
        is_attacked = self._chains.pos.mover != self._defender
        return name_of(min(liberties)) if is_attacked and len(liberties) == 1 else None

    def answer(self, after: Sequence[str] = ()) -> _LifeAnswer:
        """The status, with the side to move `after` these moves playing first."""
        if self.stone in self._chains.pass_alive and not after:
            is_mover = self._chains.pos.mover == self._defender
            return _LifeAnswer("alive", is_mover, ["pass"] if is_mover else [])
        answer = self._read(after)
        if answer.status == "dead" and answer.enclosure and answer.enclosure.outer is not None:
            return self._inside_eye(self.state.play_all(after), answer, answer.enclosure.outer)
        return answer

    def attempt(self, move: str, best: _LifeAnswer) -> LifeTry:
        """What becomes of a first move."""
        answer = self.answer([move])
        if answer.status is None:
            return LifeTry(move)
        works = best.succeeds and answer.status == best.status
        if works and best.status == "ko" and best.enclosure and best.goal:
            works = not self._tsumego(best.enclosure, [move]).is_won(best.goal)
        if works:
            return LifeTry(move, answer.status, works=True)
        return LifeTry(move, answer.status, False, answer.move, list(answer.line))

    def _tsumego(self, enclosure: Enclosure, after: Sequence[str]) -> Tsumego:
        progress, points = self._progress, [POINT_NAMED[move] for move in after]
        pos = self._chains.pos
        return Tsumego(progress.reader, progress.allowance, pos, self._defender, enclosure, points)

    def _read(self, after: Sequence[str]) -> _LifeAnswer:
        """The status in the smallest enclosure in which no gap matters."""
        state, why = self.state.play_all(after), _OPEN
        self._enclosures, widening = itertools.tee(self._enclosures)
        for enclosure in widening:
            if any(POINT_NAMED[move] not in enclosure.points for move in after if move != "pass"):
                continue
            tsumego = self._tsumego(enclosure, after)
            try:
                verdict = tsumego.verdict()
            except EndlessCycle:
                return _LifeAnswer(None, why=_CYCLE)
            if verdict is None:
                why = _OPEN if self.is_open else _GAP
                continue
            succeeds = verdict.status in ("ko", "seki") or tsumego.is_won(verdict.goal)
            line = [name_of(move) for move in tsumego.line(verdict.goal)]
            legal = _legal_part(state, line)
            # In a ko, a move that is forbidden now follows a ko threat.
            if succeeds and line and not legal and verdict.status != "ko":
                return _LifeAnswer(None, why=f"{line[0]} would repeat an earlier position")
            return _LifeAnswer(verdict.status, succeeds, legal, enclosure, verdict.goal)
        return _LifeAnswer(None, why=why)

    def _inside_eye(self, state: CompiledState, capture: _LifeAnswer, outer: int) -> _LifeAnswer:
        """Stones inside an eye can always be taken. They are dead only if the taker then lives."""
        after = state.ready_for_move().play(capture.move) if capture.move else state
        taker = self._taker(after, outer)
        if taker.status == "alive":
            return capture
        taker = self._taker(state, outer) if capture.move else taker
        if taker.status == "seki" and _is_largest_inside(self._chains, self.stone, outer):
            return taker._replace(enclosure=capture.enclosure)
        return _LifeAnswer(None, why=f"it depends on the chain at {name_of(outer)}")

    def _taker(self, state: CompiledState, outer: int) -> _LifeAnswer:
        state = state.ready_for_move()
        if state.record.colour[outer] != self._chains.colours[outer]:
            return _LifeAnswer(None)
        return _LifeProblem(state, outer, self._progress)._read([])


def _legal_part(state: CompiledState, line: Sequence[str]) -> list[str]:
    """A line as far as it needs no ko threat."""
    for count, move in enumerate(line):
        try:
            state = state.ready_for_move().play(move)
        except MoveError:
            return list(line[:count])
    return list(line)


def _is_largest_inside(chains: Chains, stone: int, outer: int) -> bool:
    """Whether a chain is the partner of a group in seki: the largest inside the group's region."""
    region = enclosures.region_of(chains, outer)
    inner = [h for h in chains.on(chains.beside(region) - region) if chains.liberties(h) <= region]
    return chains.heads[stone] == max(inner, key=lambda h: len(chains.stones(h)), default=None)
