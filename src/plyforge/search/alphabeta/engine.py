"""Alpha-beta as a player: its memory, its threads, its clock, and what it reports."""

import functools
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import NO_MOVE
from plyforge.core.player import Player, Request
from plyforge.core.threads import MAX_THREADS, run_threads
from plyforge.errors import OptionError
from plyforge.jit import Record, announcing, signed
from plyforge.nets.nnue.evaluation import Evaluation
from plyforge.search.alphabeta.deepening import MAX_DEPTH, Deepening, Variation
from plyforge.search.alphabeta.table import Table
from plyforge.search.alphabeta.techniques import Techniques
from plyforge.search.alphabeta.tree import search_root_move
from plyforge.search.alphabeta.values import INFINITY
from plyforge.search.alphabeta.worker import MAX_PAST, Worker, worker_class

DEFAULT_MEGABYTES = 64
_UNLIMITED = 1 << 62
# Checking that a proven win is the quickest may cost this many nodes, or as many as the proof did.
_NODES_TO_SHORTEN = 1_000_000


class AlphaBeta(Player):
    """Threads search the same root and help each other only through the table (Lazy SMP)."""

    game: CompiledGame

    def __init__(
        self,
        game: CompiledGame,
        *,
        threads: int = 1,
        megabytes: int = DEFAULT_MEGABYTES,
        techniques: Techniques | None = None,
        evaluator: Record | None = None,
    ) -> None:
        super().__init__(game)
        if not 1 <= threads <= MAX_THREADS:
            raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        self.threads, self.megabytes = threads, megabytes
        self.techniques = techniques or Techniques()
        self.evaluator = evaluator or Evaluation(game).evaluator()
        self.scale: int = getattr(game.rules, "EVALUATION_SCALE", 400)
        self._resources: _Resources | None = None

    def prepare(self) -> None:
        if self._resources is None:
            worker = worker_class(type(self.evaluator), self.game.max_moves)
            with announcing(f"alpha-beta for {self.game.name}"):
                self.game.start()
                entry = search_root_move.entry(worker, self.game.Position, *[int] * 5)
            workers = [worker() for _ in range(self.threads)]
            self._resources = _Resources(entry, Table(self.megabytes), workers)

    def new_game(self) -> None:
        if self._resources is not None:
            self._resources.table.clear()
            for worker in self._resources.workers:
                worker.history[:] = worker.replies[:] = worker.corrections[:] = 0

    def close(self) -> None:
        self._resources = None

    def search(self, request: Request) -> Analysis:
        assert self._resources is not None
        return _Search(self, self._resources, request).run()

    def score(self, line: Variation) -> Score:
        if line.is_proven:
            result = "draw" if line.value == 0 else "win" if line.value > 0 else "loss"
            return Score.proof(result, line.plies_to_end)  # type: ignore[arg-type]
        point = getattr(self.game.rules, "POINT", None)
        return Score(math.tanh(line.value / self.scale), line.value / point if point else None)


@dataclass(frozen=True)
class _Resources:
    entry: Callable[..., int]
    table: Table
    workers: list[Worker]


class _Search:
    """One request. The first thread decides when to stop, and its answer is the one given."""

    def __init__(self, player: AlphaBeta, resources: _Resources, request: Request) -> None:
        assert isinstance(request.state, CompiledState)
        self.started = time.perf_counter()
        self.player, self.resources, self.request = player, resources, request
        self.state = request.state
        self.moves = [self.state.code_of(move) for move in request.moves]
        self.typical_seconds, self.most_seconds = request.limits.budget()
        self.halt = np.zeros(1, np.int64)
        self.updates: deque[Analysis] = deque()
        resources.table.next_search()
        self.main, *self.helpers = map(self._deepening, resources.workers)

    def run(self) -> Analysis:
        jobs: list[Callable[[], None]] = [self._lead]
        jobs += [functools.partial(self._help, *numbered) for numbered in enumerate(self.helpers)]
        run_threads(
            jobs,
            self.halt,
            deadline=self.started + self.most_seconds,
            stop=self.request.stop,
            on_poll=self._report,
        )
        self._report()
        return self._analysis()

    def _deepening(self, worker: Worker) -> Deepening:
        past = self.state.past[-MAX_PAST:]
        worker.past[: len(past)] = past
        worker.known = len(past)
        worker.table = self.resources.table.view
        worker.evaluator = self.player.evaluator
        worker.halt_address = self.halt.ctypes.data
        worker.stopped, worker.nodes = False, 0
        worker.node_limit = min(self.request.limits.nodes or _UNLIMITED, _UNLIMITED)
        worker.node_limit //= self.player.threads
        frames = np.asarray(worker.frames)
        frames["killer"] = frames["old_killer"] = NO_MOVE
        frames["path"][0] = signed(sum(past))
        self._switch(worker, self.player.techniques)
        window = max(self.player.scale // 25, 1)
        root, entry, lines = self.state.record, self.resources.entry, self.request.multipv
        reduces = worker.use.reductions and bool(getattr(self.player.game.rules, "REDUCTIONS", 0))
        return Deepening(worker, root, entry, self.moves[:], lines, window, reduces)

    def _switch(self, worker: Worker, techniques: Techniques) -> None:
        """Set the techniques. Entries made under others, or in another danger, go unseen.

        A position is a danger if one more visit ends the game: a proof may have led through it.
        So may one made below a null move, where the dangers are out of sight.
        """
        switches = techniques.switches()
        for name, is_on in switches.items():
            setattr(worker.use, name, is_on)
        visits = Counter([*self.state.past, self.state.key])
        last_visit = getattr(self.player.game.rules, "REPETITIONS", math.inf) - 1
        dangers = sorted(trace for trace, count in visits.items() if count >= last_visit)
        worker.salt = hash((*switches.values(), *dangers))
        worker.pass_salt = hash(tuple(dangers)) if dangers else 0

    def _depths(self) -> range:
        return range(1, min(self.request.limits.depth or MAX_DEPTH, MAX_DEPTH) + 1)

    def _help(self, number: int, helper: Deepening) -> None:
        """Every other helper skips the odd depths, so that the threads drift apart."""
        for _ in helper.iterations(self._depths()[1 :: 2 - number % 2]):
            pass

    def _lead(self) -> None:
        previous, doubt = None, 1.0
        for _ in self.main.iterations(self._depths()):
            self.updates.append(self._analysis())
            best = self.main.lines[0]
            if previous is not None:
                has_changed = best.moves[0] != previous.moves[0]
                has_fallen = best.value < previous.value - self.main.window
                doubt = 0.7 * doubt + 0.2 + 0.5 * has_changed + 0.3 * has_fallen
            previous = best
            if self._should_move(doubt * (2.1 - 1.4 * self.main.focus)):
                return
        if not self.main.worker.stopped and self.player.techniques != Techniques.exact():
            self._shorten_win()

    def _should_move(self, doubt: float) -> bool:
        """On a clock, spend more time when the best move changes, falls in value or has rivals."""
        clock = self.request.limits.clock
        if clock is not None and len(self.moves) == 1:
            return True
        saves_time = self.typical_seconds < self.most_seconds
        return (
            saves_time and time.perf_counter() - self.started > 0.7 * doubt * self.typical_seconds
        )

    def _shorten_win(self) -> None:
        """A selective search may prove a win and miss a quicker end. Look with nothing pruned."""
        main, worker = self.main, self.main.worker
        best = main.lines[0]
        if best.plies_to_end is None or len(main.lines) > 1:
            return
        worker.node_limit = min(
            worker.node_limit, worker.nodes + max(worker.nodes, _NODES_TO_SHORTEN)
        )
        self._switch(worker, Techniques.exact())
        floor = -INFINITY if best.value < 0 else best.value
        for depth in range(1, min(best.plies_to_end - 1, main.depth) + 1):
            line = main.search_window(depth, 0, floor, INFINITY if best.value > 0 else best.value)
            if worker.stopped:
                return
            if line.plies_to_end is not None and line.plies_to_end < best.plies_to_end:
                main.lines = [line]
                return

    def _report(self) -> None:
        while self.updates:
            self.request.on_update(self.updates.popleft())

    def _analysis(self) -> Analysis:
        text = self.player.game.move_text
        variations = self.main.lines or [Variation(self.moves[:1], 0)]
        lines = [Line(list(map(text, v.moves)), self.player.score(v)) for v in variations]
        nodes = sum(worker.nodes for worker in self.resources.workers)
        return Analysis(lines, self.main.depth, nodes, time.perf_counter() - self.started)
