"""Alpha-beta as a player: Lazy SMP, time management, the turns of the mate search, and reports."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from plyforge.core.analysis import Analysis, Line, Result, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import NO_MOVE
from plyforge.core.evaluator import RulesEvaluator
from plyforge.core.player import Player, SearchRequest
from plyforge.core.threads import MAX_THREADS, run_threads
from plyforge.errors import OptionError
from plyforge.jit import Record
from plyforge.nets.nnue.evaluation import Evaluation
from plyforge.search.alphabeta.chance import SURE_WIN, expected_result_evaluator, with_chance
from plyforge.search.alphabeta.deepening import MAX_DEPTH, IterativeDeepening
from plyforge.search.alphabeta.margins import PERCENT, Margins
from plyforge.search.alphabeta.mate_search import MateSearch
from plyforge.search.alphabeta.proofs import MateQuery, Variation
from plyforge.search.alphabeta.search import search_root_move
from plyforge.search.alphabeta.techniques import Techniques
from plyforge.search.alphabeta.transposition import TranspositionTable
from plyforge.search.alphabeta.values import TABLEBASE_WIN, WIN
from plyforge.search.alphabeta.worker import (
    MAX_PAST,
    Worker,
    clear_history,
    new_worker,
    set_root,
    worker_class,
)
from plyforge.search.records import as_record

DEFAULT_MEGABYTES = 64
_UNLIMITED = 1 << 62
_FIRST_DEPTH_NODES = 50_000
# An analysis looks for every mate in three, once the main search has had this many nodes.
_SHORT_MATE_PLIES, _NODES_BEFORE_MATES = 5, 50_000
# The mate search's extra nodes once a mate is proven, and its budget after the last depth.
_FIRST_MATE_NODES, _LAST_MATE_NODES = 2_000, 1_000_000


class AlphaBeta(Player):
    """Lazy SMP: all threads search the same root, and share only the transposition table."""

    game: CompiledGame
    review_nodes = 50_000

    def __init__(
        self,
        game: CompiledGame,
        *,
        threads: int = 1,
        megabytes: int = DEFAULT_MEGABYTES,
        techniques: Techniques | None = None,
        margins: Margins | None = None,
        evaluator: Record | None = None,
    ) -> None:
        super().__init__(game)
        if not 1 <= threads <= MAX_THREADS:
            raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        self.threads, self.megabytes = threads, megabytes
        self.techniques, self.margins = techniques or Techniques(), margins or Margins()
        self.evaluator = evaluator or Evaluation(game).evaluator()
        self.scale = game.constants.evaluation_scale
        if game.has_chance:
            self.techniques = with_chance(self.techniques)
            self.evaluator = expected_result_evaluator(evaluator or RulesEvaluator(), self.scale)
            self.scale = SURE_WIN
        self._resources: _AlphaBetaResources | None = None

    def prepare(self) -> None:
        if self._resources is None:
            self._resources = _AlphaBetaResources(self)

    def new_game(self) -> None:
        if self._resources is not None:
            self._resources.tt.clear()
            self._resources.proven_mate_plies = 0
            for worker in (*self._resources.workers, self._resources.mate_search.worker):
                clear_history(worker)

    def close(self) -> None:
        self._resources = None

    def search(self, request: SearchRequest) -> Analysis:
        assert self._resources is not None
        if request.limits.mate is not None:
            self.game.require_no_chance("the mate search")
        return _AlphaBetaSearch(self, self._resources, request).run()


class _AlphaBetaResources:
    """The compiled code and the memory that are kept from one search to the next."""

    def __init__(self, player: AlphaBeta) -> None:
        game = player.game
        worker = worker_class(type(player.evaluator), game.max_moves)
        with game.compiling("alpha-beta"):
            self.entry = search_root_move.entry(worker, game.Position, int, int, int, int, int)
            self.mate_search = MateSearch(game)
        self.workers = [new_worker(player.evaluator, game.max_moves) for _ in range(player.threads)]
        for each in (*self.workers, self.mate_search.worker):
            each.margins = as_record(player.margins)
        self.tt = TranspositionTable(player.megabytes)
        self.proven_mate_plies = 0  # of the win that the last search proved, if it did


class _AlphaBetaSearch:
    """One request. The main thread decides when to stop, and its answer is the one given."""

    def __init__(
        self, player: AlphaBeta, resources: _AlphaBetaResources, request: SearchRequest
    ) -> None:
        assert isinstance(request.state, CompiledState)
        self.started = time.perf_counter()
        self.player, self.resources, self.request = player, resources, request
        self.state, self.limits = request.state, request.limits
        self.moves = [self.state.code_of(move) for move in request.moves]
        self.optimum_seconds, self.maximum_seconds = (
            (math.inf, math.inf) if self.limits.is_mate_alone else self.limits.budget()
        )
        self.max_depth = min(self.limits.depth or MAX_DEPTH, MAX_DEPTH)
        self.mate_plies = self._mate_plies()
        self.halt = np.zeros(1, np.int64)
        self.updates: deque[Analysis] = deque()
        self.instability = 1.0
        resources.tt.new_search()
        self.main, *self.helpers = map(self._new_deepening, resources.workers)
        self.mate_search = resources.mate_search
        self._set_up(self.mate_search.worker, Techniques.exact(table=player.techniques.table))
        self.mate_search.worker.key_salt += 1

    def _mate_plies(self) -> int:
        """How far to look for a mate not yet found. In a game, only for the last one proven."""
        if self.limits.mate is not None:
            return 2 * self.limits.mate - 1
        if self.request.playing:
            return max(self.resources.proven_mate_plies - 2, 0)
        return _SHORT_MATE_PLIES

    def run(self) -> Analysis:
        jobs: list[Callable[[], None]] = [self._run_main_thread]
        jobs += [partial(self._run_helper_thread, number) for number in range(len(self.helpers))]
        run_threads(
            jobs,
            self.halt,
            deadline=self.started + self.maximum_seconds,
            stop=self.request.stop,
            on_poll=self._report,
        )
        self._report()
        best = self.main.lines[0]
        self.resources.proven_mate_plies = WIN - best.value if best.value > TABLEBASE_WIN else 0
        return self._analysis()

    def _new_deepening(self, worker: Worker) -> IterativeDeepening:
        self._set_up(worker, self.player.techniques)
        worker.evaluator = self.player.evaluator
        constants = self.player.game.constants
        return IterativeDeepening(
            worker=worker,
            root=self.state.record,
            search_root_move=self.resources.entry,
            moves=self.moves[:],
            multipv=self.request.multipv,
            aspiration_delta=max(self.player.scale // 25, 1),
            reduces_on_fail_high=worker.use.reductions and constants.reductions,
            mover_wins=constants.mover_wins,
        )

    def _set_up(self, worker: Worker, techniques: Techniques) -> None:
        set_root(worker, self.state)
        worker.tt = self.resources.tt.view
        worker.halt_address = self.halt.ctypes.data
        worker.stopped, worker.nodes, worker.seldepth, worker.tablebase_hits = False, 0, 0, 0
        worker.node_limit = min(self.limits.nodes or _UNLIMITED, _UNLIMITED) // self.player.threads
        stack = np.asarray(worker.stack)
        stack["killer"] = stack["second_killer"] = NO_MOVE
        self._set_techniques(worker, techniques)

    def _set_techniques(self, worker: Worker, techniques: Techniques) -> None:
        """Set the techniques, and salt the TT keys so that no unsound entry is found.

        An entry is unsound if it was made with other techniques. It also is if its proof may lead
        through a position that would now end the game by repetition. A search below a null move
        cannot see those positions, so it gets a further salt.
        """
        worker.use = as_record(techniques)
        visits = Counter([*self.state.past, self.state.key])
        last_visit = (self.player.game.constants.repetitions or math.inf) - 1
        near_repeats = sorted(trace for trace, count in visits.items() if count >= last_visit)
        worker.key_salt = hash((*vars(techniques).values(), *near_repeats))
        worker.null_move_salt = hash(tuple(near_repeats)) if near_repeats else 0

    def _finish_first_depth(self) -> None:
        """No limit stops depth 1. If its quiescence search explodes, it is done again without."""
        worker, techniques = self.main.worker, self.player.techniques
        limits, never = (worker.node_limit, worker.halt_address), np.zeros(1, np.int64)
        worker.node_limit, worker.halt_address = _FIRST_DEPTH_NODES, never.ctypes.data
        self.main.iterate(1)
        if worker.stopped:
            worker.stopped, worker.node_limit = False, _UNLIMITED
            self._set_techniques(worker, replace(techniques, quiescence=False, extensions=False))
            self.main.iterate(1)
            self._set_techniques(worker, techniques)
        worker.node_limit, worker.halt_address = limits

    def _run_helper_thread(self, number: int) -> None:
        """Every other helper skips the odd depths, so that the threads search different trees."""
        helper = self.helpers[number]
        for depth in range(2, self.max_depth + 1, 2 - number % 2):
            helper.iterate(depth)
            if helper.worker.stopped:
                return

    def _run_main_thread(self) -> None:
        main = self.main
        self._finish_first_depth()
        while not main.worker.stopped:
            self._search_mates(self._mate_node_budget())
            if main.depth == self.max_depth:
                self._finish_mate_search()
            self.updates.append(self._analysis())
            if main.depth == self.max_depth or self._is_answered() or self._is_time_up():
                return
            previous = main.lines[0]
            main.iterate(main.depth + 1)
            has_changed = main.lines[0].move != previous.move
            has_fallen = main.lines[0].value < previous.value - main.aspiration_delta
            self.instability = 0.7 * self.instability + 0.2 + 0.5 * has_changed + 0.3 * has_fallen

    def _is_answered(self) -> bool:
        """Whether nothing is left to learn, or the mate asked for is found or ruled out."""
        main = self.main
        is_proven = all(line.is_proven for line in main.lines)
        if self.state.game.has_chance:  # distances are left as bounds
            return is_proven
        if self.limits.mate is None:
            return is_proven and all(map(main.proofs.is_exact, main.lines))
        return (is_proven or main.depth > self.mate_plies) and not self._mate_queries()

    def _is_time_up(self) -> bool:
        """Time management: think longer if the best move changes, falls in value or has rivals."""
        if self.limits.clock is not None and len(self.moves) == 1:
            return True
        factor = self.instability * (2.1 - 1.4 * self.main.best_move_effort)
        factor *= self.player.margins.time_share / PERCENT
        is_flexible = self.optimum_seconds < self.maximum_seconds
        return is_flexible and time.perf_counter() - self.started > factor * self.optimum_seconds

    def _mate_node_budget(self) -> int:
        """How many nodes the mate search may have used by now, beside the main search's."""
        main_nodes = self.main.worker.nodes - self.mate_search.worker.nodes
        if self.limits.mate is not None:
            return 4 * main_nodes + _FIRST_MATE_NODES
        if self.main.lines[0].plies_to_end is not None:
            return main_nodes + _FIRST_MATE_NODES
        return (main_nodes - _NODES_BEFORE_MATES) // 6

    def _finish_mate_search(self) -> None:
        """After the last depth, spend what is left of the limits on making a mate exact."""
        worker = self.main.worker
        if self.limits.mate is None and not any(v.plies_to_end for v in self.main.lines):
            return
        if self.limits.depth is not None and self.limits.mate is None:
            self._search_mates(max(worker.nodes, _LAST_MATE_NODES))
            return
        while self._mate_queries() and not (worker.stopped or self._is_time_up()):
            self._search_mates(2 * self.mate_search.worker.nodes + _FIRST_MATE_NODES)

    def _mate_queries(self) -> list[MateQuery]:
        if self.state.game.has_chance:
            return []
        max_depth = min(self.max_depth, self.mate_plies) if self.limits.mate else self.max_depth
        return self.main.proofs.queries(self.main.lines, self.mate_plies, max_depth)

    def _search_mates(self, node_budget: int) -> None:
        """Run the mate search up to `node_budget` nodes, which count as the main thread's."""
        main, worker = self.main, self.mate_search.worker
        before = worker.nodes
        worker.node_limit = min(node_budget, before + main.worker.node_limit - main.worker.nodes)
        worker.stopped = before >= worker.node_limit
        while not worker.stopped and (queries := self._mate_queries()):
            for query in queries:
                if (rest := self.mate_search.answer(self.state, query)) is not None:
                    main.proofs.confirm(query, rest)
                    main.lines = main.proofs.ranked(main.lines)
                    break
                if worker.stopped:
                    break
                main.proofs.rule_out(query)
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
            hashfull=self.resources.tt.hashfull(),
            table_hits=sum(worker.tablebase_hits for worker in workers),
        )

    def _score(self, line: Variation) -> Score:
        """Nothing is proven if the game is too long for the workers to see all its repetitions."""
        if line.is_proven and len(self.state.past) <= MAX_PAST:
            result: Result = "win" if line.wins else "loss" if line.loses else "draw"
            if abs(line.value) <= TABLEBASE_WIN:
                return Score.proof(result)
            is_exact = self.main.proofs.is_exact(line)
            return Score.proof(result, line.plies_to_end, within=not is_exact)
        if self.state.game.has_chance:
            return Score(line.value / SURE_WIN)
        point = self.player.game.constants.point
        points = line.value / point if point else None
        return Score(math.tanh(line.value / self.player.scale), points)
