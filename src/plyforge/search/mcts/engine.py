"""Plain MCTS as a player: its threads, and the analysis that it reports."""

import functools
import math
import time
from dataclasses import replace

import numpy as np

from plyforge.core import rollouts
from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.player import Player, SearchRequest
from plyforge.jit import ArrayOf, Record
from plyforge.search.mcts.driver import MctsSearch
from plyforge.search.mcts.nodes import ROOT, MctsNode
from plyforge.search.mcts.simulation import init_root, run_simulations
from plyforge.search.mcts.thread import (
    MAX_DEPTH,
    SIMULATIONS_STARTED,
    MctsThread,
    UctConfig,
    seed_threads,
    thread_class,
)
from plyforge.search.mcts.tree import MctsTree, MoveStats
from plyforge.search.records import as_record

DEFAULT_MEGABYTES = 256
_MIN_VISITS_TO_RESIGN = 500


class Mcts(Player):
    """Tree-parallel MCTS: all threads grow one tree.

    With the game's own `rollout_policy`, the player also uses a state's `closing_move`. It resigns
    when its expected result, from 0 to 1, is below `resign`.
    """

    game: CompiledGame
    review_nodes = 1_000

    def __init__(
        self,
        game: CompiledGame,
        *,
        threads: int = 1,
        megabytes: int = DEFAULT_MEGABYTES,
        seed: int = 0,
        config: UctConfig | None = None,
        rollout_policy: Record | None = None,
        resign: float = 0.0,
    ) -> None:
        super().__init__(game)
        self.threads, self.megabytes, self.seed, self.resign = threads, megabytes, seed, resign
        self.config = config or UctConfig()
        self.rollout_policy = rollout_policy or rollouts.UniformPolicy()
        self._has_own_rollouts = rollout_policy is not None
        self._context: _UctContext | None = None

    def prepare(self) -> None:
        if self._context is not None:
            return
        with self.game.compiling("MCTS"):
            self._context = _UctContext(self)
            if self._has_own_rollouts:
                self.game.start().prepare_closing()
        self.new_game()

    def new_game(self) -> None:
        if self._context is not None:
            self._context.tree.state = None
            seed_threads(self._context.threads, self.seed)
            for thread in self._context.threads:
                thread.rollout_policy = self.rollout_policy  # a policy may keep state as it plays

    def close(self) -> None:
        self._context = None

    def last_tree(self) -> tuple[MctsTree, CompiledState] | None:
        tree = self._context and self._context.tree
        return (tree, tree.state) if tree and tree.state else None

    def search(self, request: SearchRequest) -> Analysis:
        assert self._context is not None
        started = time.perf_counter()
        closing = request.state.closing_move() if self._has_own_rollouts else None
        closing = closing if closing and closing.move in request.moves else None
        if closing and request.multipv == 1:
            return Analysis([replace(closing, visits=0)], seconds=time.perf_counter() - started)
        return _UctSearch(self, self._context, request, started, closing).run()


class _UctContext:
    """The compiled code and the memory that last from one search to the next."""

    def __init__(self, player: Mcts) -> None:
        game, nodes = player.game, ArrayOf(MctsNode._dtype)
        cls = thread_class(type(player.rollout_policy), game.max_moves, MctsThread)
        self.run_simulations = run_simulations.entry(cls, nodes, game.Position)
        self.init_root = init_root.entry(cls, nodes, game.Position, int)
        self.tree = MctsTree(player.megabytes, player.threads * game.max_moves)
        self.threads = [cls() for _ in range(player.threads)]
        for thread in self.threads:
            thread.uct, thread.is_shared = as_record(player.config), player.threads > 1
            thread.playout.records_moves = player.config.rave > 0
            thread.shared_address, thread.tree_limit = self.tree.shared.ctypes.data, self.tree.limit


class _UctSearch(MctsSearch):
    """One request. A `closing` line comes first in its analyses, whatever the tree says."""

    def __init__(
        self,
        player: Mcts,
        context: _UctContext,
        request: SearchRequest,
        started: float,
        closing: Line | None,
    ) -> None:
        super().__init__(context.tree, request, started, player.update_seconds)
        self.player, self.context, self.closing = player, context, closing
        self.threads = context.threads
        self.pasts = [
            np.array([*self.state.past, *[0] * MAX_DEPTH], np.int64) for _ in self.threads
        ]
        for thread, past in zip(self.threads, self.pasts, strict=True):
            thread.past_address, thread.past_length = past.ctypes.data, len(self.state.past)
            thread.node_limit, thread.depth_limit = self.node_limit, self.depth_limit
            thread.multipv = self.multipv
            thread.simulations = thread.max_depth = thread.lead_sums[:] = thread.lead_counts[:] = 0

    def run(self) -> Analysis:
        nodes, root = self.tree.nodes, self.state.record._memory
        self._set_root()
        self.tree.shared[SIMULATIONS_STARTED] = 0
        run = self.context.run_simulations
        self.run_jobs([functools.partial(run, each._memory, nodes, root) for each in self.threads])
        analysis = self.analysis()
        self.request.on_update(analysis)
        return analysis

    def _set_root(self) -> None:
        state, first = self.state, self.threads[0]
        codes = state.legal_codes()
        if len(self.request.moves) < len(codes):
            codes = list(map(state.code_of, self.request.moves))
        if not self.tree.move_root(state, codes):
            first.move_list.moves[: len(codes)] = codes
            self.context.init_root(first._memory, self.tree.nodes, state.record._memory, len(codes))
            self.tree.state = state

    def simulations(self) -> int:
        return sum(thread.simulations for thread in self.threads)

    def analysis(self) -> Analysis:
        moves = self.tree.ranked_moves(ROOT, self.state)
        lines = [self._line(move, moves) for move in self.reported_moves(moves)]
        depth = min(max(thread.max_depth for thread in self.threads), self.depth_limit)
        if closing := self.closing:
            visits = next(m.visits for m in moves if m.code == self.state.code_of(closing.move))
            lines = self.led_by(replace(closing, visits=visits), lines)
        resigns = not closing and self._resigns(moves[0])
        return Analysis(lines, depth, self.simulations(), self.seconds, resigns)

    def _line(self, move: MoveStats, moves: list[MoveStats]) -> Line:
        if proven := self.proven_line(move, moves):
            return proven
        score = Score.forecast(move.value, self._mean_lead(move))
        return Line(self.tree.pv(move, self.state), score, move.visits)

    def _mean_lead(self, move: MoveStats) -> float | None:
        """The mover's mean lead in this search's rollouts after a move, if they count points."""
        offset = self.tree.children(ROOT).index(move.node)
        count = sum(thread.lead_counts[offset] for thread in self.threads)
        total = math.fsum(thread.lead_sums[offset] for thread in self.threads)
        sign = 1 if self.state.to_move == "first" else -1
        return round(float(sign * total / count), 2) if count else None

    def _resigns(self, best: MoveStats) -> bool:
        is_hopeless = self.should_resign(best, self.player.resign, _MIN_VISITS_TO_RESIGN)
        return is_hopeless and bool(self.player.game.description.may_resign(self.state))
