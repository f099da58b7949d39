"""A guided tree as Python sees it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from plyforge.search.mcts.guided.structs import GuidedNode
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.proofs import UNPROVEN
from plyforge.search.mcts.tree import MctsTree, MoveStats

_DEVIATIONS = 5.0  # a move's visits are not independent, so this is less certain than it sounds
_WORST_SCATTER = 1.0  # imagined beside that of a move's first few visits
_CONTENDER = 0.15  # the share of the leader's visits that another move needs in order to be chosen


class GuidedTree(MctsTree):
    """Its `choices` leave out barred moves, and all untried ones but the few of highest prior."""

    def __init__(self, megabytes: int, spare: int, by_margin: bool) -> None:
        super().__init__(megabytes, spare, GuidedNode)
        self.by_margin, self.lines = by_margin, 1

    @property
    def root(self) -> Any:
        return self.nodes[ROOT]

    def family(self, index: int = ROOT) -> Any:
        """A node's children, as a view of the tree."""
        children = self.children(index)
        return self.nodes[children.start : children.stop]

    def _candidates(self, index: int) -> Iterator[tuple[int, int, int, float, int]]:
        family, parent = self.family(index), self.nodes[index]
        visits = family["visits"] - family["pending"]
        proofs = np.full(len(family), UNPROVEN) if self.by_margin else family["proof"]
        is_allowed, is_tried = ~family["is_barred"], (visits > 0) | (proofs != UNPROVEN)
        untried = np.flatnonzero(is_allowed & ~is_tried)
        likeliest = untried[np.argsort(-family["prior"][untried], kind="stable")]
        wanted = max(self.lines, 2) if index == ROOT else 1
        shown = np.concatenate((np.flatnonzero(is_allowed & is_tried), likeliest[:wanted]))
        values = np.where(visits > 0, family["value"], parent["value"])
        columns = (family["move"], visits, (1 + parent["sign"] * values) / 2, proofs)
        numbers = (shown + parent["children"]).tolist()
        return zip(numbers, *(column[shown].tolist() for column in columns), strict=True)

    def doubt(self, choice: MoveStats) -> float:
        """How far a move's value may well be too high."""
        visits = max(choice.visits, 1)
        scatter = float(self.nodes["scatter"][choice.node]) + _WORST_SCATTER / visits**2
        return _DEVIATIONS * math.sqrt(scatter) / visits

    def safest(self, choices: list[MoveStats]) -> MoveStats:
        """Of the root's well-tried moves, the one whose utility has the best lower bound.

        Visits lag behind values, so this prefers a better move that was found late.
        """

        def bound(choice: MoveStats) -> float:
            node = self.nodes[choice.node]
            return float(self.root["sign"] * (node["value"] + node["bonus"])) - self.doubt(choice)

        least = max(_CONTENDER * choices[0].visits, 2)
        contenders = [c for c in choices if c.result is None and c.visits >= least]
        return max(contenders, key=bound, default=choices[0])
