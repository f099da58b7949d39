"""One request to a network-guided search: narrowing the root, batching, and choosing the move."""

import functools
import math
import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.inference import encode_states, move_indices
from plyforge.core.player import SearchRequest
from plyforge.core.search_hooks import SearchView
from plyforge.search.mcts.driver import UNLIMITED, MctsSearch
from plyforge.search.mcts.guided.batch import LeafBatch
from plyforge.search.mcts.guided.context import GuidedContext
from plyforge.search.mcts.guided.tree import GuidedTree
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.thread import HALT, MAX_DEPTH, STARTED, USED
from plyforge.search.mcts.tree import MoveStats

# A batch is sent down blind, so it must be small beside the tree: these give its least size, and
# the visits for each further leaf. Against the clock it pays to be bolder, as batches are quicker.
_CAREFUL, _HURRIED = (1, 12), (4, 8)
_LONGEST_BATCH_SECONDS = 0.05
_WAIT_SECONDS = 1e-4
_VISITS_TO_RESIGN = 16


@dataclass(frozen=True)
class MoveSelection:
    """What a player does with a search's findings."""

    chance: random.Random
    temperature: float = 0.0
    temperature_plies: int = UNLIMITED
    resign: float = 0.0


class GuidedSearch(MctsSearch):
    tree: GuidedTree

    def __init__(
        self,
        rig: GuidedContext,
        request: SearchRequest,
        view: SearchView,
        habits: MoveSelection,
        started: float,
        update_seconds: float | None,
    ) -> None:
        super().__init__(rig.tree, replace(request, state=view.state), started, update_seconds)
        self.rig, self.view, self.habits = rig, view, habits
        self.node_limit = min(request.limits.nodes or UNLIMITED, UNLIMITED)
        self.depth_limit = min(request.limits.depth or MAX_DEPTH, MAX_DEPTH)
        self.tree.lines = min(request.multipv, len(request.moves))
        rig.leaf_seconds /= 2  # or one slow batch could forbid all that would show it was a fluke
        rig.set("node_limit", self.node_limit)
        rig.set("depth_limit", self.depth_limit)
        rig.set("lines", self.tree.lines)

    def run(self) -> Analysis:
        rig, searches = self.rig, self.node_limit > 1
        rig.move_root(self.state, keeps=searches)
        if searches:
            to_come = self.node_limit - int(self.tree.shared[STARTED])
            rig.open_root(to_come if self.request.limits.nodes else 0)
        if len(self.request.moves) < len(self.tree.family()):
            self._keep_to(self.request.moves)
        elif self.view.excluded_moves and self.tree.lines == 1:
            self._keep_to(set(self.request.moves).difference(self.view.excluded_moves))
            self.is_narrowed = True
        elif searches and self.tree.lines == 1:
            self._bar_mirror_images()
        if searches:
            self.grow([functools.partial(self._simulate, batch) for batch in rig.batches])
        self.tree.state = self.state
        analysis = self._closed(self._analysis(self._drawn(self._ranked())))
        self.request.on_update(analysis)
        return analysis

    def _keep_to(self, moves: Iterable[str]) -> None:
        family = self.tree.family()
        is_wanted = np.isin(family["move"], list(map(self.state.code_of, moves)))
        family["is_barred"] = ~is_wanted
        family["prior"] *= is_wanted / family["prior"][is_wanted].sum()

    def _bar_mirror_images(self) -> None:
        """In a symmetrical position, search one of each set of equal moves, with their priors."""
        encoding, family = self.rig.encoding, self.tree.family()
        planes = encode_states(encoding, [self.state])[0]
        turns = [t for t in encoding.symmetries if np.array_equal(t.apply(planes), planes)]
        if len(turns) == 1:
            return
        indices = move_indices(encoding, self.state)
        if len(set(indices.tolist())) < len(indices):
            return
        self.is_narrowed = len(self.state.past) > 0  # the history need not be symmetrical
        sets = np.min([turn.moves[indices] for turn in turns], axis=0)
        order = np.argsort(-family["visits"], kind="stable")
        kept = order[np.unique(sets[order], return_index=True)[1]]
        priors = np.bincount(sets, family["prior"])
        family["is_barred"], family["prior"] = True, 0
        family["is_barred"][kept], family["prior"][kept] = False, priors[sets[kept]]

    def _simulate(self, batch: LeafBatch) -> bool:
        """One thread's work."""
        rig, shared = self.rig, self.tree.shared
        while not shared[HALT] and shared[USED] <= self.tree.full:
            began = self.seconds
            if not (size := self._batch_size(self.most_seconds - began, rig.leaf_seconds)):
                return True
            count, is_finished = rig.simulate(batch, size)
            if is_finished:
                return True
            if count:
                taken = (self.seconds - began) / count
                rig.leaf_seconds = min(taken, 2 * rig.leaf_seconds or math.inf)
            else:  # let the thread whose leaf is in the way finish, or the clock be read
                time.sleep(_WAIT_SECONDS if len(rig.batches) > 1 else 0)
        return False

    def _batch_size(self, seconds_left: float, leaf_seconds: float) -> int:
        """As many leaves as the tree and the time allow. A node limit alone keeps it repeatable."""
        equipment = self.rig.equipment
        visits = int(self.tree.root["visits"]) // equipment.threads
        least, visits_a_leaf = _CAREFUL if self.node_limit < UNLIMITED else _HURRIED
        size = min(least + visits // visits_a_leaf, equipment.batch)
        if not leaf_seconds or (self.node_limit < UNLIMITED and seconds_left == math.inf):
            return size
        longest = max(_LONGEST_BATCH_SECONDS, leaf_seconds)
        return max(min(size, int(min(seconds_left, longest) / leaf_seconds)), 0)

    def simulations(self) -> int:
        return int(self.rig.total("simulations"))

    def analysis(self) -> Analysis:
        return self._analysis(self._ranked())

    def _ranked(self) -> list[MoveStats]:
        """The root's moves, the one to play first."""
        choices = self.tree.choices(ROOT, self.state)
        if choices[0].result is not None:
            return choices
        # A proven draw is visited like any move, so one that was tried less is no better a bet.
        if (busiest := max(choices, key=lambda choice: choice.visits)).result == "draw":
            return _led_by(busiest, choices)
        winner = self.rig.halving_winner()
        best = next((c for c in choices if c.node == winner), None) or self.tree.safest(choices)
        return _led_by(best, choices)

    def _drawn(self, choices: list[MoveStats]) -> list[MoveStats]:
        """With a temperature, draw the move to play by its visits, or failing those its prior."""
        habits = self.habits
        if not habits.temperature or choices[0].result is not None:
            return choices
        if len(self.state.moves) >= habits.temperature_plies:
            return choices
        self.tree.lines = len(self.request.moves)
        choices = self.tree.choices(ROOT, self.state)
        unproven = [choice for choice in choices if choice.result is None]
        weights = np.array([choice.visits for choice in unproven], float)
        if not weights.any():
            weights = self.tree.nodes["prior"][[choice.node for choice in unproven]].astype(float)
        weights = (weights / weights.max()) ** (1 / habits.temperature)
        return _led_by(habits.chance.choices(unproven, weights.tolist())[0], choices)

    def _analysis(self, choices: list[MoveStats]) -> Analysis:
        tried = [choice for choice in choices if choice.visits or choice.result]
        shown = _led_by(choices[0], tried)[: self.request.multipv]
        family, best = self.tree.family(), shown[0]
        moves = map(self.state.game.move_text, family["move"].tolist())
        is_searched = self.tree.root["visits"] >= _VISITS_TO_RESIGN
        is_hopeless = best.result is None and is_searched and best.mean < self.habits.resign
        deepest = max(int(batch.scouts["deepest"].max()) for batch in self.rig.batches)
        analysis = Analysis(
            _with_losses([self._line(choice, choices) for choice in shown]),
            min(deepest, self.depth_limit),
            self.simulations(),
            resign=bool(is_hopeless or (best.result == "loss" and self.habits.resign > 0)),
            policy=dict(zip(moves, family["policy"].astype(float).round(6).tolist(), strict=True)),
            ownership=self.rig.ownership(self.state),
        )
        return replace(self.view.to_true_state(analysis), seconds=self.seconds)

    def _line(self, choice: MoveStats, choices: list[MoveStats]) -> Line:
        node, root = self.tree.nodes[choice.node], self.tree.root
        prior = round(float(node["policy"]), 6)
        if proven := self.proven_line(choice, choices):
            return replace(proven, prior=prior)
        points = spread = None
        if self.rig.sees_points:
            judged = node if choice.visits else root
            points = round(float(root["sign"] * judged["lead"]), 2)
            spread = round(float(judged["spread"]), 2)
        score = Score.forecast(choice.value, points)
        floor = round(max(score.value - self.tree.doubt(choice), -1.0), 4)
        pv = self.tree.line(choice, self.state)
        return Line(pv, score, choice.visits, prior, floor, spread=spread)

    def _closed(self, analysis: Analysis) -> Analysis:
        """The answer, with any move by which the game would rather be ended put first."""
        closing = self.view.closing_move(analysis)
        if closing is None or closing.move not in self.request.moves:
            return analysis
        assert analysis.policy is not None
        offset = list(analysis.policy).index(closing.move)
        visits = int(self.tree.family()["visits"][offset])
        prior, spread = analysis.policy[closing.move], analysis.lines[0].spread
        closing = replace(closing, visits=visits, prior=prior, spread=spread)
        lines = [
            closing,
            *(line for line in analysis.lines if line.move != closing.move and line.visits),
        ]
        lines = _with_losses(lines[: self.request.multipv])
        return replace(analysis, lines=lines, resign=False, seconds=self.seconds)


def _led_by(best: MoveStats, choices: list[MoveStats]) -> list[MoveStats]:
    return [best, *(choice for choice in choices if choice is not best)]


def _with_losses(lines: list[Line]) -> list[Line]:
    best = lines[0].score.points
    return [
        line
        if best is None or line.score.points is None or not (line.visits or line is lines[0])
        else replace(line, loss=round(best - line.score.points, 2))
        for line in lines
    ]
