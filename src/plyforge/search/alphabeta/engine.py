"""Alpha-beta as a player: its memory, its threads, its clock, and what it reports."""

import functools
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from plyforge.core.analysis import Analysis, Line, Result, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import NO_MOVE
from plyforge.core.player import Player, SearchRequest
from plyforge.core.threads import MAX_THREADS, run_threads
from plyforge.errors import OptionError
from plyforge.jit import Record, announcing
from plyforge.nets.nnue.evaluation import Evaluation
from plyforge.search.alphabeta.deepening import MAX_DEPTH, Deepening
from plyforge.search.alphabeta.mates import MateSearch
from plyforge.search.alphabeta.proofs import Question, Variation
from plyforge.search.alphabeta.table import Table
from plyforge.search.alphabeta.techniques import Techniques
from plyforge.search.alphabeta.tree import search_root_move
from plyforge.search.alphabeta.values import TABLE_WIN, WIN
from plyforge.search.alphabeta.worker import MAX_PAST, Worker, set_history, worker_class

DEFAULT_MEGABYTES = 64
_UNLIMITED = 1 << 62
_FIRST_DEPTH_NODES = 50_000
# An analysis looks for every mate in three, but only once it has shown itself to be no quick one.
_SHORT_MATE_PLIES, _NODES_BEFORE_MATES = 5, 50_000
# The mate search's head start when an end is in sight, and what it may have after a last depth.
_FIRST_MATE_NODES, _LAST_MATE_NODES = 2_000, 1_000_000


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
                mates = MateSearch(self.game)
            workers = [worker() for _ in range(self.threads)]
            self._resources = _Resources(entry, Table(self.megabytes), workers, mates)

    def new_game(self) -> None:
        if self._resources is not None:
            self._resources.table.clear()
            self._resources.won_in = 0
            for worker in (*self._resources.workers, self._resources.mates.worker):
                worker.history[:] = worker.replies[:] = worker.corrections[:] = 0

    def close(self) -> None:
        self._resources = None

    def search(self, request: SearchRequest) -> Analysis:
        assert self._resources is not None
        return _Search(self, self._resources, request).run()


@dataclass
class _Resources:
    entry: Callable[..., int]
    table: Table
    workers: list[Worker]
    mates: MateSearch
    won_in: int = 0  # the plies of the win that the last search proved, if it did


class _Search:
    """One request. The first thread decides when to stop, and its answer is the one given."""

    def __init__(self, player: AlphaBeta, resources: _Resources, request: SearchRequest) -> None:
        assert isinstance(request.state, CompiledState)
        self.started = time.perf_counter()
        self.player, self.resources, self.request = player, resources, request
        self.state, self.limits = request.state, request.limits
        self.moves = [self.state.code_of(move) for move in request.moves]
        self.typical_seconds, self.most_seconds = (
            (math.inf, math.inf) if self.limits.is_mate_alone else self.limits.budget()
        )
        self.deepest = min(self.limits.depth or MAX_DEPTH, MAX_DEPTH)
        self.sought = self._plies_sought()
        self.halt = np.zeros(1, np.int64)
        self.updates: deque[Analysis] = deque()
        self.doubt = 1.0
        resources.table.next_search()
        self.main, *self.helpers = map(self._deepening, resources.workers)
        self.mates = resources.mates
        self._set_up(self.mates.worker, Techniques.exact(table=player.techniques.table))
        self.mates.worker.salt += 1

    def _plies_sought(self) -> int:
        """How far to look for a win that nothing hints at. In a game, only for one seen before."""
        if self.limits.mate is not None:
            return 2 * self.limits.mate - 1
        return max(self.resources.won_in - 2, 0) if self.request.playing else _SHORT_MATE_PLIES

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
        best = self.main.lines[0]
        self.resources.won_in = WIN - best.value if best.value > TABLE_WIN else 0
        return self._analysis()

    def _deepening(self, worker: Worker) -> Deepening:
        self._set_up(worker, self.player.techniques)
        worker.evaluator = self.player.evaluator
        rules, window = self.player.game.rules, max(self.player.scale // 25, 1)
        root, entry, lines = self.state.record, self.resources.entry, self.request.multipv
        reduces = worker.use.reductions and bool(getattr(rules, "REDUCTIONS", 0))
        mover_wins = getattr(rules, "MOVER_WINS", False)
        return Deepening(worker, root, entry, self.moves[:], lines, window, reduces, mover_wins)

    def _set_up(self, worker: Worker, techniques: Techniques) -> None:
        set_history(worker, self.state)
        worker.table = self.resources.table.view
        worker.halt_address = self.halt.ctypes.data
        worker.stopped, worker.nodes, worker.seldepth, worker.table_hits = False, 0, 0, 0
        worker.node_limit = min(self.limits.nodes or _UNLIMITED, _UNLIMITED) // self.player.threads
        frames = np.asarray(worker.frames)
        frames["killer"] = frames["old_killer"] = NO_MOVE
        self._switch(worker, techniques)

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

    def _finish_first_depth(self) -> None:
        """No limit stops depth 1. In a melee too large to play out, it goes without quiescence."""
        worker, techniques = self.main.worker, self.player.techniques
        limits, never = (worker.node_limit, worker.halt_address), np.zeros(1, np.int64)
        worker.node_limit, worker.halt_address = _FIRST_DEPTH_NODES, never.ctypes.data
        self.main.iterate(1)
        if worker.stopped:
            worker.stopped, worker.node_limit = False, _UNLIMITED
            self._switch(worker, replace(techniques, quiescence=False, extensions=False))
            self.main.iterate(1)
            self._switch(worker, techniques)
        worker.node_limit, worker.halt_address = limits

    def _help(self, number: int, helper: Deepening) -> None:
        """Every other helper skips the odd depths, so that the threads drift apart."""
        for depth in range(2, self.deepest + 1, 2 - number % 2):
            helper.iterate(depth)
            if helper.worker.stopped:
                return

    def _lead(self) -> None:
        main = self.main
        self._finish_first_depth()
        while not main.worker.stopped:
            self._seek_mates(self._mates_share())
            if main.depth == self.deepest:
                self._finish_mates()
            self.updates.append(self._analysis())
            if main.depth == self.deepest or self._is_answered() or self._should_move():
                return
            previous = main.lines[0]
            main.iterate(main.depth + 1)
            has_changed = main.lines[0].move != previous.move
            has_fallen = main.lines[0].value < previous.value - main.window
            self.doubt = 0.7 * self.doubt + 0.2 + 0.5 * has_changed + 0.3 * has_fallen

    def _is_answered(self) -> bool:
        """Whether nothing is left to learn, or the mate asked for is found or ruled out."""
        main = self.main
        is_proven = all(line.is_proven for line in main.lines)
        if self.limits.mate is None:
            return is_proven and all(map(main.proofs.is_exact, main.lines))
        return (is_proven or main.depth > self.sought) and not self._questions()

    def _should_move(self) -> bool:
        """On a clock, spend more time when the best move changes, falls in value or has rivals."""
        if self.limits.clock is not None and len(self.moves) == 1:
            return True
        due = 0.7 * self.doubt * (2.1 - 1.4 * self.main.focus) * self.typical_seconds
        return self.typical_seconds < self.most_seconds and time.perf_counter() - self.started > due

    def _mates_share(self) -> int:
        """The nodes that the mate search may have had by now, beside those of the main one."""
        others = self.main.worker.nodes - self.mates.worker.nodes
        if self.limits.mate is not None:
            return 4 * others + _FIRST_MATE_NODES
        if self.main.lines[0].plies_to_end is not None:
            return others + _FIRST_MATE_NODES
        return (others - _NODES_BEFORE_MATES) // 6

    def _finish_mates(self) -> None:
        """With the last depth done, a known end gets whatever is left of the other limits."""
        worker = self.main.worker
        if self.limits.mate is None and not any(v.plies_to_end for v in self.main.lines):
            return
        if self.limits.depth is not None and self.limits.mate is None:
            self._seek_mates(max(worker.nodes, _LAST_MATE_NODES))
            return
        while self._questions() and not (worker.stopped or self._should_move()):
            self._seek_mates(2 * self.mates.worker.nodes + _FIRST_MATE_NODES)

    def _questions(self) -> list[Question]:
        deepest = min(self.deepest, self.sought) if self.limits.mate else self.deepest
        return self.main.proofs.questions(self.main.lines, self.sought, deepest)

    def _seek_mates(self, share: int) -> None:
        """Run the mate search until it has had `share` nodes. They count as the first thread's."""
        main, worker = self.main, self.mates.worker
        before = worker.nodes
        worker.node_limit = min(share, before + main.worker.node_limit - main.worker.nodes)
        worker.stopped = before >= worker.node_limit
        while not worker.stopped and (questions := self._questions()):
            for question in questions:
                if (rest := self.mates.answer(self.state, question)) is not None:
                    main.proofs.confirm(question, rest)
                    main.lines = main.proofs.ranked(main.lines)
                    break
                if worker.stopped:
                    break
                main.proofs.rule_out(question)
        main.worker.nodes += worker.nodes - before
        main.worker.stopped = bool(self.halt[0]) or main.worker.nodes >= main.worker.node_limit

    def _report(self) -> None:
        while self.updates:
            self.request.on_update(self.updates.popleft())

    def _analysis(self) -> Analysis:
        text, workers = self.player.game.move_text, self.resources.workers
        return Analysis(
            [Line(list(map(text, line.moves)), self._score(line)) for line in self.main.lines],
            self.main.depth,
            sum(worker.nodes for worker in workers),
            time.perf_counter() - self.started,
            seldepth=max(worker.seldepth for worker in workers),
            hashfull=self.resources.table.fullness(),
            table_hits=sum(worker.table_hits for worker in workers),
        )

    def _score(self, line: Variation) -> Score:
        """Nothing is proven if some of the history is out of the workers' sight."""
        if line.is_proven and len(self.state.past) <= MAX_PAST:
            result: Result = "win" if line.wins else "loss" if line.loses else "draw"
            if abs(line.value) <= TABLE_WIN:
                return Score.proof(result)
            is_exact = self.main.proofs.is_exact(line)
            return Score.proof(result, line.plies_to_end, within=not is_exact)
        point = getattr(self.player.game.rules, "POINT", None)
        return Score(
            math.tanh(line.value / self.player.scale), line.value / point if point else None
        )
