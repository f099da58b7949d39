"""The tree of the compiled MCTS, to walk and to draw."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from plyforge.core.analysis import Line, Result, Score
from plyforge.core.compiled import WINNERS, CompiledState
from plyforge.core.game import Side, State
from plyforge.core.text import counted
from plyforge.errors import InputError, OptionError
from plyforge.explain.diagram import Box, TreeDiagram, readable
from plyforge.explain.svg import as_svg
from plyforge.search.mcts.nodes import LEAF, REWARD_SCALE, ROOT
from plyforge.search.mcts.proofs import RESULT_BITS, RESULT_MASK, UNPROVEN
from plyforge.search.mcts.tree import MctsTree

_MOVES_SHOWN, _REPLIES_SHOWN = 10, 3
_LINE_PLIES = 6
_OPPOSITES: dict[Result | None, Result] = {"win": "loss", "loss": "win", "draw": "draw"}


@dataclass(frozen=True)
class _TreeCopy:
    tree: MctsTree
    root: CompiledState
    has_proofs: bool


def copied_root(tree: MctsTree, state: CompiledState) -> "TreeNode":
    """The root of a copy of a tree, which later searches leave alone.

    The tree may have been grown from a virtual form of `state`, whose proofs hold for that alone.
    """
    copied = copy.copy(tree)
    copied.nodes = nodes = tree.nodes[: tree.used].copy()
    nodes["first_child"][nodes["first_child"] + nodes["child_count"] > len(nodes)] = LEAF
    is_true = tree.state is not None and tree.state.key == state.key
    has_proofs = is_true and not getattr(tree, "uses_score", False)
    return TreeNode(_TreeCopy(copied, state, has_proofs), ROOT, None)


class TreeNode:
    """A position in the tree of a search. Get the root from `plyforge.search_tree`.

    `node["e4"]` is a child. Print a node, or save its `svg()`; a notebook draws it.
    """

    def __init__(self, whole: _TreeCopy, index: int, parent: "TreeNode | None") -> None:
        self._whole, self._index = whole, index
        self._row: Any = whole.tree.nodes[index]
        self.parent = parent

    @property
    def move(self) -> str | None:
        """The move, or the outcome of a roll, that leads here. The root has none."""
        return self._whole.root.game.move_text(int(self._row["move"])) if self.parent else None

    @cached_property
    def state(self) -> State:
        if self.parent is None:
            return self._whole.root
        return cast(CompiledState, self.parent.state).play_code(int(self._row["move"]))

    @property
    def visits(self) -> int:
        return int(self._row["visits"])

    @property
    def prior(self) -> float | None:
        """The probability that a network's policy, or the dice, give the move."""
        if self.parent is None:
            return None
        if self.parent.state.is_chance:
            return float(self._row["prior"])
        return float(self._row["policy"]) if "policy" in self._row.dtype.names else None

    @cached_property
    def score(self) -> Score | None:
        """For the side to move at the root. It is None if the search knows nothing of the move."""
        if self.parent is None:
            return self._root_score()
        before = self.parent.state
        mover: Side = "second" if before.is_chance else before.to_move  # whose rewards these are
        if self._row["proof"] != UNPROVEN and self._whole.has_proofs:
            score = self._proof_for(mover)
        elif self.visits:
            score = Score(2 * int(self._row["reward"]) / (REWARD_SCALE * self.visits) - 1)
        else:
            return None
        return score if mover == self._whole.root.to_move else _opposite(score)

    def _proof_for(self, mover: Side) -> Score:
        """The game may overrule a proof that rests on a count which could be disputed."""
        assert self.parent is not None
        proof, before = int(self._row["proof"]), cast(CompiledState, self.parent.state)
        winner, plies = WINNERS.get(proof & RESULT_MASK), proof >> RESULT_BITS
        score = Score.proof("draw")
        if winner is not None:
            score = Score.proof("win" if winner == mover else "loss", plies or None, within=True)
        return before.recount(Line([str(self.move), *self.pv], score)).score

    def _root_score(self) -> Score | None:
        """That of its best move. Unless that wins, it is a proof only if every move has one."""
        scores = [child.score for child in self.children.values()]
        best = scores[0] if scores else None
        if best is None or best.result is None:
            return best
        is_whole = len(scores) == len(self.state.legal_moves())
        if best.result != "win" and not (is_whole and all(s and s.proven for s in scores)):
            return Score(best.value)
        if best.result == "draw":
            return best
        return Score.proof(best.result, (best.plies or 0) + 1, within=True)

    @cached_property
    def children(self) -> dict[str, "TreeNode"]:
        """By move: proven wins first, proven losses last, and the rest by visits."""
        tree, state = self._whole.tree, cast(CompiledState, self.state)
        indices = tree.children(self._index)
        if not indices or state.outcome is not None:
            return {}
        ranked = [] if state.is_chance else tree.ranked_moves(self._index, state)
        losses = [move.node for move in ranked if move.result == "loss"]
        leading = [move.node for move in ranked if move.result != "loss"]
        rest = sorted(
            set(indices).difference(leading, losses),
            key=lambda index: (-tree.nodes["visits"][index], -tree.nodes["prior"][index], index),
        )
        nodes = (TreeNode(self._whole, index, self) for index in (*leading, *rest, *losses))
        return {str(node.move): node for node in nodes if not node._is_forbidden()}

    def _is_forbidden(self) -> bool:
        """Whether a network's search was held to other moves, or found a symmetrical twin."""
        is_excluded = "is_excluded" in self._row.dtype.names and self._row["is_excluded"]
        return bool(is_excluded and self.parent and self.parent.parent is None)

    def __getitem__(self, move: str) -> "TreeNode":
        """The child after a move in any accepted spelling."""
        if (child := self.children.get(self.state.read_move(move))) is None:
            raise InputError(f"the search has not reached {move} here")
        return child

    def __iter__(self) -> Iterator[str]:
        return iter(self.children)

    @property
    def pv(self) -> list[str]:
        """The first child's move at each step from here, as far as the search went or to a roll."""
        node, moves = self, []
        while (searched := node._searched()) and not node.state.is_chance:
            node = searched[0]
            moves.append(str(node.move))
        return moves

    def _searched(self) -> list["TreeNode"]:
        return [n for n in self.children.values() if n.visits or n._row["proof"] != UNPROVEN]

    def walk(self, min_visits: int = 1) -> Iterator["TreeNode"]:
        """This node and all those below it that have so many visits, each before its children."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += [n for n in reversed(node.children.values()) if n.visits >= min_visits]

    def draw(self, levels: int | None = None) -> str:
        """The most visited moves to so many plies, and the best line. By default, all that fit."""
        return str(self._diagram(levels))

    def svg(self, levels: int | None = None) -> str:
        """The same drawing as a picture."""
        return as_svg(self._diagram(levels))

    def _diagram(self, levels: int | None) -> TreeDiagram:
        if levels is not None and levels < 1:
            raise OptionError(f"levels must be at least 1, not {levels}")
        root = self._whole.root
        side = root.game.side_name(root.to_move)
        title = f"MCTS after {counted(self.visits, 'visit')}. Win rates are for {side}."
        legend = "▲ maximises, ▼ minimises, * the best line. A draw is half a win."
        return readable(lambda plies: TreeDiagram(self._box(0, plies, True), title, legend), levels)

    def _box(self, level: int, levels: int, is_best: bool) -> Box:
        state, score, searched = self.state, self.score, self._searched()
        name = self.parent.state.label(str(self.move)) if self.parent else "root"
        value = (score.result or f"{score.win_rate:.0%}") if score else ""
        note = counted(self.visits, "visit")
        if self.parent and self.prior is not None:
            note += f", {'chance' if self.parent.state.is_chance else 'prior'} {self.prior:.0%}"
        chooses = bool(searched) and not state.is_chance
        maximises = state.to_move == self._whole.root.to_move if chooses else None
        is_proven = score is not None and score.proven
        box = Box(name, value, "proof" if is_proven else "forecast", note, maximises, is_best)
        if level < levels or (is_best and level < _LINE_PLIES):
            shown = searched[: _REPLIES_SHOWN if level else _MOVES_SHOWN]
            for child in shown:
                leads = is_best and chooses and child is shown[0]
                box.children.append(child._box(level + 1, levels, leads))
            if rest := [child.visits for child in searched[len(shown) :]]:
                others = counted(len(rest), "other")
                box.children.append(Box(others, "", "cut", counted(sum(rest), "visit")))
        return box

    def __str__(self) -> str:
        return self.draw()

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<TreeNode {self.move or 'root'}: {counted(self.visits, 'visit')}, {self.score}>"


def _opposite(score: Score) -> Score:
    result = score.result and _OPPOSITES[score.result]
    return replace(score, value=0.0 - score.value, points=None, result=result)
