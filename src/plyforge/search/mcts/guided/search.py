"""One request to a guided search: the root's moves, the batch sizes, and the move to play."""

import functools
import math
import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.inference import encode_states, move_indices
from plyforge.core.player import SearchRequest
from plyforge.core.search_hooks import SearchView
from plyforge.search.mcts.driver import MctsSearch
from plyforge.search.mcts.guided.batch import LeafBatch
from plyforge.search.mcts.guided.context import GuidedContext, GuidedTree
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.thread import SIMULATIONS_STARTED, STOP, UNLIMITED
from plyforge.search.mcts.tree import MoveStats

# A batch's leaves are selected without each other's values, so it must be small beside the tree.
# Each pair is the smallest size, and the root's visits for each further leaf. Against the clock,
# larger batches are worth that loss, because the network runs them faster.
_BATCH_GROWTH_BY_NODES, _BATCH_GROWTH_BY_TIME = (1, 12), (4, 8)
_MAX_BATCH_SECONDS = 0.05
_COLLISION_SLEEP_SECONDS = 1e-4
_MIN_VISITS_TO_RESIGN = 16
_MIN_PRIOR = 1e-30  # the priors of all the wanted moves may have underflowed to zero


class GuidedSearch(MctsSearch):
    tree: GuidedTree

    def __init__(
        self,
        context: GuidedContext,
        request: SearchRequest,
        view: SearchView,
        started: float,
        update_seconds: float | None,
    ) -> None:
        super().__init__(context.tree, replace(request, state=view.state), started, update_seconds)
        self.context, self.view, self.params = context, view, context.params

    def run(self) -> Analysis:
        context, request = self.context, self.request
        # Otherwise one slow batch could prevent all those that would show it was a fluke.
        context.seconds_per_leaf /= 2
        context.start_search(
            self.state,
            node_limit=self.node_limit,
            depth_limit=self.depth_limit,
            multipv=self.multipv,
        )
        searches = self.node_limit > 1
        if searches:
            remaining = self.node_limit - int(self.tree.shared[SIMULATIONS_STARTED])
            context.prepare_root(remaining if request.limits.nodes else 0)
        if len(request.moves) < len(self.tree.children(ROOT)):
            self._restrict_root(request.moves)
        elif self.view.excluded_moves and self.multipv == 1:
            self._restrict_root(set(request.moves).difference(self.view.excluded_moves))
            self.is_root_pruned = True
        elif searches and self.multipv == 1:
            self._prune_symmetric_moves()
        if searches:
            self.run_jobs([functools.partial(self._run_batches, each) for each in context.batches])
        self.tree.state = self.state
        analysis = self._with_closing_move(self._analysis(self._sample_move(self._ranked_moves())))
        request.on_update(analysis)
        return analysis

    def _restrict_root(self, moves: Iterable[str]) -> None:
        children = self.tree.child_nodes()
        is_wanted = np.isin(children["move"], list(map(self.state.code_of, moves)))
        children["is_excluded"] = ~is_wanted
        children["prior"] = np.maximum(children["prior"], _MIN_PRIOR)
        children["prior"] *= is_wanted / children["prior"][is_wanted].sum()

    def _prune_symmetric_moves(self) -> None:
        """Root symmetry pruning: of equivalent moves, search one, with all their priors."""
        encoding, children = self.context.network.encoding, self.tree.child_nodes()
        planes = encode_states(encoding, [self.state])[0]
        symmetries = [s for s in encoding.symmetries if np.array_equal(s.apply(planes), planes)]
        if len(symmetries) == 1:
            return
        indices = move_indices(encoding, self.state)
        if len(set(indices.tolist())) < len(indices):
            return
        self.is_root_pruned = len(self.state.past) > 0  # the history need not be symmetrical
        orbits = np.min([symmetry.moves[indices] for symmetry in symmetries], axis=0)
        order = np.argsort(-children["visits"], kind="stable")
        kept = order[np.unique(orbits[order], return_index=True)[1]]
        priors = np.bincount(orbits, children["prior"])
        children["is_excluded"], children["prior"] = True, 0
        children["is_excluded"][kept], children["prior"][kept] = False, priors[orbits[kept]]

    def _run_batches(self, batch: LeafBatch) -> bool:
        """The job of one real thread."""
        context = self.context
        while not self.tree.shared[STOP] and self.tree.used <= self.tree.limit:
            began = self.seconds
            if not (size := self._batch_size(self.max_seconds - began, context.seconds_per_leaf)):
                return True
            try:
                count, is_finished = context.run_batch(batch, size)
            except BaseException:
                self.tree.shared[STOP] = 1  # or other threads would wait for this one's leaves
                raise
            if is_finished:
                return True
            if count:
                taken = (self.seconds - began) / count
                context.seconds_per_leaf = min(taken, 2 * context.seconds_per_leaf or math.inf)
            else:  # yield to the thread whose leaf is in the way, or to the one that keeps time
                time.sleep(_COLLISION_SLEEP_SECONDS if len(context.batches) > 1 else 0)
        return False

    def _batch_size(self, seconds_left: float, seconds_per_leaf: float) -> int:
        """Under a node limit alone the size ignores timing, so that the search is repeatable."""
        params, has_node_limit = self.params, self.node_limit < UNLIMITED
        visits = int(self.tree.root["visits"]) // params.threads
        min_size, per_leaf = _BATCH_GROWTH_BY_NODES if has_node_limit else _BATCH_GROWTH_BY_TIME
        size = min(min_size + visits // per_leaf, params.batch)
        if not seconds_per_leaf or (has_node_limit and seconds_left == math.inf):
            return size
        longest = max(_MAX_BATCH_SECONDS, seconds_per_leaf)
        return max(min(size, int(min(seconds_left, longest) / seconds_per_leaf)), 0)

    def simulations(self) -> int:
        return int(self.context.total("simulations"))

    def analysis(self) -> Analysis:
        return self._analysis(self._ranked_moves())

    def _ranked_moves(self) -> list[MoveStats]:
        """The root's moves. The first is a proven one, the Gumbel winner, or the best by LCB."""
        moves = self.tree.ranked_moves(ROOT, self.state)
        if moves[0].result is not None:
            return moves
        # A proven draw competes for visits like any move, so no less visited move is better.
        if (most_visited := max(moves, key=lambda move: move.visits)).result == "draw":
            return _to_front(most_visited, moves)
        winner = self.context.gumbel_winner()
        best = next((move for move in moves if move.node == winner), None)
        return _to_front(best or self.tree.best_by_lcb(moves), moves)

    def _sample_move(self, moves: list[MoveStats]) -> list[MoveStats]:
        """With a temperature T, draw the move by visits^(1/T), or by priors if none has visits."""
        params = self.params
        is_early = len(self.state.moves) < params.temperature_plies
        if not (params.temperature and is_early) or moves[0].result is not None:
            return moves
        self.tree.multipv = len(self.request.moves)
        moves = self.tree.ranked_moves(ROOT, self.state)
        unproven = [move for move in moves if move.result is None]
        weights = np.array([move.visits for move in unproven], float)
        if not weights.any():
            weights = self.tree.nodes["prior"][[move.node for move in unproven]].astype(float)
        weights = (weights / weights.max()) ** (1 / params.temperature)
        return _to_front(self.context.rng.choices(unproven, weights.tolist())[0], moves)

    def _analysis(self, moves: list[MoveStats]) -> Analysis:
        children = self.tree.child_nodes()
        names = map(self.state.game.move_text, children["move"].tolist())
        max_depth = max(int(batch.array["max_depth"].max()) for batch in self.context.batches)
        analysis = Analysis(
            _with_losses([self._line(move, moves) for move in self.reported_moves(moves)]),
            min(max_depth, self.depth_limit),
            self.simulations(),
            resign=self.should_resign(moves[0], self.params.resign, _MIN_VISITS_TO_RESIGN),
            policy=dict(
                zip(names, children["policy"].astype(float).round(6).tolist(), strict=True)
            ),
            ownership=self.context.ownership(self.state),
        )
        return replace(self.view.to_true_state(analysis), seconds=self.seconds)

    def _line(self, move: MoveStats, moves: list[MoveStats]) -> Line:
        node, root = self.tree.nodes[move.node], self.tree.root
        prior = round(float(node["policy"]), 6)
        if proven := self.proven_line(move, moves):
            return replace(proven, prior=prior)
        points = stdev = None
        if "score" in self.context.network.heads:
            evaluated = node if move.visits else root
            points = round(float(root["sign"] * evaluated["lead"]), 2)
            stdev = round(float(evaluated["lead_stdev"]), 2)
        score = Score.forecast(move.value, points)
        lcb = round(max(score.value - self.tree.lcb_radius(move.node, move.visits), -1.0), 4)
        pv = self.tree.pv(move, self.state)
        return Line(pv, score, move.visits, prior, floor=lcb, spread=stdev)

    def _with_closing_move(self, analysis: Analysis) -> Analysis:
        """If the search hooks would rather end the game, as by a pass in Go, that move leads."""
        closing = self.view.closing_move(analysis)
        if closing is None or closing.move not in self.request.moves:
            return analysis
        assert analysis.policy is not None
        offset = list(analysis.policy).index(closing.move)
        visits = int(self.tree.child_nodes()["visits"][offset])
        prior, spread = analysis.policy[closing.move], analysis.lines[0].spread
        closing = replace(closing, visits=visits, prior=prior, spread=spread)
        lines = _with_losses(self.led_by(closing, analysis.lines))
        return replace(analysis, lines=lines, resign=False, seconds=self.seconds)


def _to_front(best: MoveStats, moves: list[MoveStats]) -> list[MoveStats]:
    return [best, *(move for move in moves if move is not best)]


def _with_losses(lines: list[Line]) -> list[Line]:
    """Give each searched line the points that it loses against the first."""
    best = lines[0].score.points
    return [
        line
        if best is None or line.score.points is None or not (line.visits or line is lines[0])
        else replace(line, loss=round(best - line.score.points, 2))
        for line in lines
    ]
