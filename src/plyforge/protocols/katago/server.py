"""The queue of positions, and how each batch of the network is shared among them.

One thread does everything in turn. It reads the queries that have come, runs one batch, and sends
the responses that are due. A batch is kept short, so that a new query is soon heard.
"""

import bisect
import json
import math
import random
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

import plyforge
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES
from plyforge.core.limits import Limits
from plyforge.core.player import SearchRequest
from plyforge.core.search_hooks import SearchHooks
from plyforge.errors import InputError
from plyforge.games.go.features import katago
from plyforge.protocols.console import Console, error_line
from plyforge.protocols.katago.queries import (
    QueriedGame,
    Query,
    QueryError,
    SearchSettings,
    Termination,
)
from plyforge.protocols.katago.responses import Json, Response
from plyforge.search.mcts.guided.pool import PooledSearch, SearchPool

PROTOCOL_VERSION = "1.16.4"  # clients ask for KataGo's version to learn which keys they may send
_MAX_SEARCHES = 64
_BATCH_SECONDS = 0.1
_MIN_SECONDS = 1e-9


@dataclass(frozen=True)
class Judge:
    """The network that analyses one size of board, with its searches."""

    name: str
    pool: SearchPool
    hooks: SearchHooks


class Judges(Protocol):
    """The networks of an analysis engine. Either method may raise InputError."""

    def judge_of(self, state: CompiledState) -> Judge: ...

    def human_policy(self, state: CompiledState, profile: str) -> dict[str, float]:
        """The chance that a person who fits a `humanSLProfile` makes each legal move."""


@dataclass(eq=False)
class _Turn:
    """A position that waits for its final response. It has a search from its first batch on."""

    game: QueriedGame
    number: int
    priority: int
    settings: SearchSettings
    next_report: float
    stop: threading.Event = field(default_factory=threading.Event)
    human_policy: dict[str, float] | None = None

    def heading(self, is_during_search: bool = False) -> Json:
        query = self.game.query
        return {"id": query.id, "turnNumber": self.number, "isDuringSearch": is_during_search}


class AnalysisServer:
    """`defaults` are settings for every query, as KataGo's configuration file would give them."""

    def __init__(
        self,
        console: Console,
        game: CompiledGame,
        judges: Judges,
        defaults: Mapping[str, object],
        *,
        threads: int = 1,
        seed: int | None = None,
    ) -> None:
        self._console, self._game, self._judges, self._defaults = console, game, judges, defaults
        self._threads, self._rng = threads, random.Random(seed)
        self._queue: list[_Turn] = []  # by priority, and then in the order of arrival
        self._running: dict[_Turn, tuple[Judge, PooledSearch]] = {}
        self._in_use = [judges.judge_of(game.start())]
        self._seconds_per_leaf = _BATCH_SECONDS

    def serve(self) -> None:
        """Answer until the input ends, and then finish the queries that are left."""
        console = self._console
        for line in console:
            if line.strip():
                self._take(line)
            while self._queue and not console.has_input:
                self._run_batch()
        while self._queue and not console.is_disconnected:
            self._run_batch()

    def _send(self, response: Json) -> None:
        self._console.send(json.dumps(response, separators=(",", ":")))

    # Queries

    def _take(self, line: str) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            return self._send({"error": f"a line is not JSON: {error_line(error)}"})
        if not isinstance(message, dict) or not isinstance(message.get("id"), str):
            return self._send({"error": 'a query must be an object with a string as its "id"'})
        try:
            if "action" in message:
                self._act(message)
            else:
                self._enqueue(Query.read(message))
        except QueryError as error:
            self._send({"error": error_line(error), "field": error.field, "id": message["id"]})

    def _enqueue(self, query: Query) -> None:
        game, settings = QueriedGame(self._game, query), query.settings(self._defaults)
        turns = query.turns()
        ignored = {key: key for key in query.model_extra or ()}
        ignored |= dict.fromkeys(settings.model_extra or (), "overrideSettings")
        for key, where in ignored.items():
            warning = f"{key} is not supported, and is ignored"
            self._send({"warning": warning, "field": where, "id": query.id})
        first = query.first_report_during_search_after or query.report_during_search_every
        for number, priority in turns.items():
            turn = _Turn(game, number, priority, settings, first or math.inf)
            bisect.insort(self._queue, turn, key=lambda each: -each.priority)

    def _act(self, message: Json) -> None:
        match action := message["action"]:
            case "query_version":
                name = f"plyforge-{plyforge.__version__}"
                self._send(message | {"version": PROTOCOL_VERSION, "git_hash": name})
            case "query_models":
                self._send(message | {"models": list(map(self._model_info, self._in_use))})
            case "clear_cache":
                for judge in self._in_use:
                    judge.pool.clear_cache()
                self._send(message)
            case "terminate" | "terminate_all":
                wanted = Termination.read(message)
                if action == "terminate" and wanted.terminate_id is None:
                    raise QueryError("terminateId", "it must give the id of the query to end")
                self._send(message)
                self._terminate(wanted.terminate_id if action == "terminate" else None, wanted)
            case _:
                raise QueryError("action", f"there is no action {action!r}")

    def _model_info(self, judge: Judge) -> Json:
        names = {"name": judge.name, "internalName": judge.name}
        return names | {"maxBatchSize": self._max_batch(judge), "usesHumanSLProfile": False}

    def _terminate(self, query_id: str | None, wanted: Termination) -> None:
        """A search reports what it has found, and a position without one has no results."""
        numbers = None if wanted.turn_numbers is None else set(wanted.turn_numbers)
        for turn in self._queue:
            if query_id in (None, turn.game.query.id) and (
                numbers is None or turn.number in numbers
            ):
                turn.stop.set()
                if turn not in self._running:
                    self._send(turn.heading() | {"noResults": True})
        self._queue = [t for t in self._queue if t in self._running or not t.stop.is_set()]
        self._report()

    # Searches

    def _run_batch(self) -> None:
        """Fill one batch in the order of priority.

        Each search but the last gets at most half of the room that is left. So the most urgent one
        is the quickest, but one that never ends does not hold up all the others.
        """
        began = time.perf_counter()
        most = max(map(self._max_batch, self._in_use))
        size = room = min(
            max(int(_BATCH_SECONDS / self._seconds_per_leaf), 2 * self._threads), most
        )
        turns = self._queue[:_MAX_SEARCHES]
        if len(self._running) >= _MAX_SEARCHES:
            turns = sorted(self._running, key=lambda each: -each.priority)
        left_out = {search for _, search in self._running.values()}
        for turn in turns:
            if room and (turn in self._running or self._start(turn)):
                _, search = self._running[turn]
                left_out.discard(search)
                room -= search.gather(room if turn is turns[-1] else math.ceil(room / 2))
        for judge in self._in_use:
            judge.pool.evaluate()
        seconds = time.perf_counter() - began
        if leaves := size - room:
            self._seconds_per_leaf = max(seconds / leaves, _MIN_SECONDS)
        for search in left_out:  # or its `maxTime` could run out before it has a move to report
            search.started += seconds
        self._report()

    def _max_batch(self, judge: Judge) -> int:
        return max(judge.pool.params.batch, 2) * self._threads

    def _start(self, turn: _Turn) -> bool:
        """Give a turn its search, or else answer it with the error that prevents one."""
        state, settings = turn.game.state_at(turn.number), turn.settings
        try:
            judge = self._judges.judge_of(state)
            if settings.human_profile:
                turn.human_policy = self._judges.human_policy(state, settings.human_profile)
        except InputError as error:
            self._send({"error": error_line(error), "id": turn.game.query.id})
            self._queue.remove(turn)
            return False
        if judge not in self._in_use:
            self._in_use.append(judge)
        network, puct = judge.pool.network, settings.applied_to(judge.pool.params.puct)
        view = judge.hooks.view(state, network, playing=False, mix=puct.mix)
        # Only KataGo's networks were trained to do without the last few moves.
        if settings.ignore_pre_root_history and network.encoding.name == katago.NAME:
            view.state.previous = None
        legal = state.legal_moves()
        moves = [move for move in legal if move not in turn.game.avoided[state.to_move]]
        seconds = None if settings.max_time is None else max(settings.max_time, _MIN_SECONDS)
        limits = Limits(time=seconds, nodes=settings.visits if moves else 1)
        request = SearchRequest(state, limits, moves or legal, len(legal), turn.stop)
        avoided = _avoided_depths(turn.game, network.encoding.cell_names)
        seed, cycle_keys = self._rng.getrandbits(62), turn.game.cycle_keys(turn.number)
        search = judge.pool.start(request, view, puct, seed, avoided, cycle_keys)
        self._running[turn] = judge, search
        return True

    def _report(self) -> None:
        for turn, (judge, search) in list(self._running.items()):
            is_final, query = search.is_finished, turn.game.query
            if is_final or search.seconds >= turn.next_report:
                response = Response(search, query, turn.settings, turn.human_policy)
                self._send(turn.heading(not is_final) | response.fields(is_final))
                turn.next_report = search.seconds + (query.report_during_search_every or math.inf)
            if is_final:
                judge.pool.release(search)
                del self._running[turn]
                self._queue.remove(turn)


def _avoided_depths(game: QueriedGame, points: tuple[str, ...]) -> NDArray[np.int64] | None:
    """A query's restrictions in the order of the policy, if any of them reaches below the root."""
    if all(depth == 1 for moves in game.avoided.values() for depth in moves.values()):
        return None
    depths = [[game.avoided[side].get(move, 0) for side in SIDES] for move in (*points, "pass")]
    return np.array(depths, np.int64)
