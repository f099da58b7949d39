"""MCTS as a player: its workers, and what it reports."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from plyforge.core import rollouts
from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import Player, SearchRequest
from plyforge.jit import Record, announcing, signed
from plyforge.search.mcts.driver import UNLIMITED, MctsSearch
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.simulation import grow, plant
from plyforge.search.mcts.thread import MAX_DEPTH, STARTED, MctsThread, UctConfig, thread_class
from plyforge.search.mcts.tree import NODES, MctsTree, MoveStats

DEFAULT_MEGABYTES = 256
_VISITS_TO_RESIGN = 500
_THREAD_SEED_STEP = 0x2545F4914F6CDD1D


class Mcts(Player):
    """All threads grow one tree.

    With a `policy`, the game's module may also define `closing_move(state)`, a `Line` to play
    without searching or None; `prepare(game)`, which compiles what that needs; and
    `may_resign(state)`. The player resigns when it expects to score less than `resign`, of 1.
    """

    game: CompiledGame

    def __init__(
        self,
        game: CompiledGame,
        *,
        threads: int = 1,
        megabytes: int = DEFAULT_MEGABYTES,
        seed: int = 0,
        method: UctConfig | None = None,
        policy: Record | None = None,
        resign: float = 0.0,
    ) -> None:
        super().__init__(game)
        self.threads, self.megabytes, self.seed, self.resign = threads, megabytes, seed, resign
        self.method = method or UctConfig()
        self.policy = policy or rollouts.UniformPolicy()
        self._closing_move = game.description.closing_move if policy else None
        self._resources: _Resources | None = None

    def prepare(self) -> None:
        if self._resources is not None:
            return
        game = self.game
        worker = thread_class(type(self.policy), game.max_moves, MctsThread)
        with announcing(f"MCTS for {game.name}"):
            game.start().legal_moves()
            self._resources = _Resources(
                grow.entry(worker, NODES, game.Position),
                plant.entry(worker, NODES, game.Position, int),
                MctsTree(self.megabytes, self.threads * game.max_moves),
                [worker() for _ in range(self.threads)],
            )
            if self._closing_move and game.description.prepare_closing:
                game.description.prepare_closing(game)
        self.new_game()

    def new_game(self) -> None:
        if self._resources is None:
            return
        tree = self._resources.tree
        tree.state = None
        for number, worker in enumerate(self._resources.workers):
            for name, value in asdict(self.method).items():
                setattr(worker, name, value)
            worker.policy = self.policy
            worker.playout.chance.seed = signed(self.seed + number * _THREAD_SEED_STEP)
            worker.playout.wants_moves = self.method.rave > 0
            worker.shared_address, worker.full = tree.shared.ctypes.data, tree.full
            worker.is_shared = self.threads > 1

    def close(self) -> None:
        self._resources = None

    def search(self, request: SearchRequest) -> Analysis:
        assert self._resources is not None
        started = time.perf_counter()
        closing: Line | None = self._closing_move(request.state) if self._closing_move else None
        closing = closing if closing and closing.move in request.moves else None
        if closing and request.multipv == 1:
            return Analysis([replace(closing, visits=0)], seconds=time.perf_counter() - started)
        return _Search(self, self._resources, request, started, closing).run()


@dataclass(frozen=True)
class _Resources:
    grow: Callable[..., bool]
    plant: Callable[..., None]
    tree: MctsTree
    workers: list[MctsThread]


class _Search(MctsSearch):
    """One request. A `closing` line comes first in its answers, whatever the tree says."""

    def __init__(
        self,
        player: Mcts,
        resources: _Resources,
        request: SearchRequest,
        started: float,
        closing: Line | None,
    ) -> None:
        super().__init__(resources.tree, request, started, player.update_seconds)
        self.closing = closing
        self.player, self.resources, self.workers = player, resources, resources.workers
        self.pasts = [
            np.array([*self.state.past, *[0] * MAX_DEPTH], np.int64) for _ in self.workers
        ]
        for worker, past in zip(self.workers, self.pasts, strict=True):
            worker.past_address, worker.known = past.ctypes.data, len(self.state.past)
            worker.node_limit = min(request.limits.nodes or UNLIMITED, UNLIMITED)
            worker.depth_limit = min(request.limits.depth or MAX_DEPTH, MAX_DEPTH)
            worker.lines = min(request.multipv, len(request.moves))
            worker.simulations = worker.deepest = worker.leads[:] = worker.leads_counted[:] = 0

    def run(self) -> Analysis:
        tree, root = self.tree, self.state.record._memory
        self._find_root()
        tree.shared[STARTED] = 0
        grow = self.resources.grow
        jobs = [functools.partial(grow, w._memory, tree.nodes, root) for w in self.workers]
        self.grow(list(jobs))
        analysis = self.analysis()
        self.request.on_update(analysis)
        return analysis

    def _find_root(self) -> None:
        state, first = self.state, self.workers[0]
        codes = state.legal_codes()
        if len(self.request.moves) < len(codes):
            codes = list(map(state.code_of, self.request.moves))
        if not self.tree.move_root(state, codes):
            first.out.moves[: len(codes)] = codes
            self.resources.plant(first._memory, self.tree.nodes, state.record._memory, len(codes))
            self.tree.state = state

    def simulations(self) -> int:
        return sum(worker.simulations for worker in self.workers)

    def analysis(self) -> Analysis:
        choices = self.tree.choices(ROOT, self.state)
        searched = choices[:1] + [
            choice for choice in choices[1:] if choice.visits or choice.result
        ]
        lines = [self._line(choice, choices) for choice in searched[: self.request.multipv]]
        depth = max(min(worker.deepest, worker.depth_limit) for worker in self.workers)
        if closing := self.closing:
            visits = next(c.visits for c in choices if c.code == self.state.code_of(closing.move))
            others = [line for line in lines if line.move != closing.move and line.visits]
            lines = [replace(closing, visits=visits), *others][: self.request.multipv]
        resigns = not closing and self._resigns(choices[0])
        return Analysis(lines, depth, self.simulations(), self.seconds, resigns)

    def _line(self, choice: MoveStats, choices: list[MoveStats]) -> Line:
        if proven := self.proven_line(choice, choices):
            return proven
        score = Score.forecast(choice.value, self._points(choice))
        return Line(self.tree.line(choice, self.state), score, choice.visits)

    def _points(self, choice: MoveStats) -> float | None:
        """The mover's mean lead in this search's rollouts after a move, if the policy counts it."""
        offset = self.tree.children(ROOT).index(choice.node)
        counted = sum(worker.leads_counted[offset] for worker in self.workers)
        total = math.fsum(worker.leads[offset] for worker in self.workers)
        sign = 1 if self.state.to_move == "first" else -1
        return round(float(sign * total / counted), 2) if counted else None

    def _resigns(self, best: MoveStats) -> bool:
        is_searched = self.tree.nodes["visits"][ROOT] >= _VISITS_TO_RESIGN
        is_hopeless = best.result is None and is_searched and best.mean < self.player.resign
        if not (is_hopeless or (best.result == "loss" and self.player.resign > 0)):
            return False
        may_resign = self.player.game.description.may_resign
        return may_resign is None or bool(may_resign(self.state))
