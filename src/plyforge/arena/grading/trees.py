"""Grading `solve(tree)`: the right value, from no more leaves than the textbook's alpha-beta."""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from plyforge import textbook
from plyforge.arena.grading.findings import LOADS, CheckFailed, Finding, run_checks
from plyforge.errors import PlayerFault
from plyforge.players.bots.process import BotProcess

Tree = Any  # an integer, or a list of trees

# Depth, fewest and most branches, and the largest leaf. Small leaves tie often, which tests the
# cutoff on equality. Large ones test that a student's "infinity" is large enough.
_SHAPES = [(1, 1, 4, 9), (2, 2, 3, 3), (3, 2, 3, 9), (4, 2, 3, 2), (4, 1, 4, 10**6), (6, 2, 4, 99)]
_TREES_PER_SHAPE = 12
_EARLY_LEAF_CHANCE = 0.1
_MAX_SHOWN = 300


class _TreeCase(NamedTuple):
    tree: Tree
    value: int
    leaves: int

    def __str__(self) -> str:
        text = str(self.tree)
        return f"solve({text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + '...'})"


class TreeGrader:
    """The same trees for every student, smallest first so that the simplest failure is shown."""

    def __init__(self, seconds: float, seed: int) -> None:
        rng = random.Random(seed)
        trees = [_tree(rng, *shape) for shape in _SHAPES for _ in range(_TREES_PER_SHAPE)]
        trees.sort(key=lambda tree: len(str(tree)))
        self._cases = [_TreeCase(tree, *textbook.solve(tree)) for tree in trees]
        self._seconds = seconds

    def findings(self, start: Callable[[], BotProcess]) -> list[Finding]:
        """`start` runs the student's file afresh."""

        def load() -> None:
            with closing(start()) as process:
                if "solve" not in process.functions:
                    raise CheckFailed("defines no function solve(tree)")

        def check_values() -> None:
            with closing(start()) as process:
                for case, value, _ in self._answers(process):
                    if value != case.value:
                        raise CheckFailed(f"{case} gave the value {value}, not {case.value}")

        def check_leaves() -> None:
            with closing(start()) as process:
                for case, _, leaves in self._answers(process):
                    _check_count(case, leaves)
                    self._check_cutoffs(process, case, leaves)

        return run_checks({LOADS: load, "right value": check_values, "few leaves": check_leaves})

    def _check_cutoffs(self, process: BotProcess, case: _TreeCase, leaves: float) -> None:
        """A student reports their own count, so also watch the leaves that should be cut off."""
        with _failing_on_fault(case):
            used = process.leaves_used(self._seconds, _with_cut_leaves_as_text(case.tree))
        if used:
            raise CheckFailed(
                f"{case} counted {leaves} leaves, but used {used} that alpha-beta cuts off"
            )

    def _answers(self, process: BotProcess) -> Iterator[tuple[_TreeCase, float, float]]:
        for case in self._cases:
            with _failing_on_fault(case):
                returned = process.call(self._seconds, "solve", case.tree)
            match returned.value:
                case [int() | float() as value, int() as leaves]:
                    yield case, value, leaves
                case _:
                    raise CheckFailed(f"{case} returned {returned.shown}, not (value, leaves)")


@contextmanager
def _failing_on_fault(case: _TreeCase) -> Iterator[None]:
    try:
        yield
    except PlayerFault as fault:
        raise CheckFailed(f"{fault}, in {case}") from fault


def _check_count(case: _TreeCase, leaves: float) -> None:
    if leaves > case.leaves:
        raise CheckFailed(f"{case} read {leaves} leaves, where alpha-beta reads {case.leaves}")
    # The proofs of "at least" and of "at most" the value share exactly one leaf.
    fewest = sum(_proof_size(case.tree, case.value, sign, sign > 0) for sign in (1, -1)) - 1
    if leaves < fewest:
        raise CheckFailed(
            f"{case} counted {leaves} leaves, but no search can do with under {fewest:g}"
        )


def _proof_size(tree: Tree, value: int, sign: int, provers_turn: bool) -> float:
    """The fewest leaves that show the maximiser (sign 1) or minimiser (-1) can get `value`."""
    if isinstance(tree, int):
        return 1 if sign * tree >= sign * value else math.inf
    sizes = [_proof_size(branch, value, sign, not provers_turn) for branch in tree]
    return min(sizes) if provers_turn else sum(sizes)


def _with_cut_leaves_as_text(tree: Tree) -> Tree:
    """The tree with the leaves that alpha-beta never reads as strings, which the host watches."""

    def search(node: Tree, alpha: float, beta: float, sign: int) -> tuple[float, Tree]:
        if isinstance(node, int):
            return sign * node, node
        searched = []
        for branch in node:
            if alpha >= beta:
                searched.append(_as_text(branch))
            else:
                value, marked = search(branch, -beta, -alpha, -sign)
                alpha = max(alpha, -value)
                searched.append(marked)
        return alpha, searched

    return search(tree, -math.inf, math.inf, 1)[1]


def _as_text(tree: Tree) -> Tree:
    return str(tree) if isinstance(tree, int) else [_as_text(branch) for branch in tree]


def _tree(rng: random.Random, depth: int, fewest: int, most: int, largest: int) -> Tree:
    def branch() -> Tree:
        if depth == 1 or rng.random() < _EARLY_LEAF_CHANCE:
            return rng.randint(-largest, largest)
        return _tree(rng, depth - 1, fewest, most, largest)

    return [branch() for _ in range(rng.randint(fewest, most))]
