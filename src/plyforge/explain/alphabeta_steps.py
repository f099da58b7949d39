"""Alpha-beta, told step by step: each value and bound, each change of α and β, and each cut.

It is told as minimax. α is what the root's side is already sure of, and β what its opponent is.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from plyforge.core.game import State, other_side
from plyforge.core.text import counted
from plyforge.errors import InputError
from plyforge.explain.alphabeta import RecordedSearch, Visit, bound_for, box_for, value_text
from plyforge.explain.animation import Animation, Json
from plyforge.textbook import Meter, OutOfBudgetError
from plyforge.textbook.nodes import sign

_CUT_MOVES_NAMED = 3
_LETTERS = {1: "α", -1: "β"}
_BOUND_WORDS = {"exact": "", "lower": "at least ", "upper": "at most "}


def animate_alphabeta(root: State, depth: int, meter: Meter, **switches: Any) -> Animation:
    """One search to `depth`. If the meter stops it, it is shown as far as it went.

    The depth is never lowered, so that searches with different switches can be compared.
    """
    search, answer = RecordedSearch(**switches, meter=meter), None
    with suppress(OutOfBudgetError):
        answer = search.run(root, depth)
    if not any(child.is_finished or child.children for child in search.top.children.values()):
        raise InputError("the limits are too small to search even one move")
    animation = Animation(root)
    _Narrator(animation, search.pruning).visit(None, root, search.top, {})
    nodes, values = counted(meter.nodes, "node"), f"Values are for {animation.name(root.to_move)}."
    if answer is None:
        animation.work = f"over {nodes}"
        animation.title = f"Depth {depth} needs more than the {nodes} that are shown. {values}"
        words = (
            f"The search stops here, unfinished, after {nodes}. Choose less depth to see it end."
        )
        animation.add_step(animation.steps[-1]["at"], words, {})
    else:
        animation.work = nodes
        animation.title = f"Depth {depth}: {nodes}, {counted(search.top.cuts, 'cut')}. {values}"
        animation.mark_line(answer.pv, f"The best line is {' '.join(root.labels(answer.pv))}.")
    return animation


class _Choice(NamedTuple):
    """A move, by its node, and a value that it assures the side that makes it."""

    node: int
    value: float
    is_guess: bool


_Window = dict[int, _Choice]
"""The choices that set α, under the key 1, and β, under -1. An end that is missing is infinite."""


@dataclass(frozen=True)
class _Narrator:
    animation: Animation
    prunes: bool

    def visit(self, parent: int | None, state: State, visit: Visit, window: _Window) -> int:
        """Add the steps of one visit, and return its node."""
        animation = self.animation
        node = animation.add_node(parent, state)
        if visit.children:
            window = self._search_moves(node, state, visit, window)
        if visit.is_finished:
            box = box_for("", animation.root, state, visit)
            note = self._window_text(window) if visit.children else box.note
            change = {"kind": box.kind, "value": box.value, "note": note}
            animation.add_step(node, self._conclusion(node, state, visit), {node: change})
        return node

    def _search_moves(self, node: int, state: State, visit: Visit, window: _Window) -> _Window:
        """After each move, the node shows what its side is now sure of. Returns the last window."""
        animation, side = self.animation, sign(self.animation.root, state)
        aim = f"wants the {'highest' if side > 0 else 'lowest'} value"
        words = f"{animation.name(state.to_move)} moves {animation.place(node)}, and {aim}."
        opened = {"kind": "open", "value": "…", "note": self._window_text(window)}
        animation.add_step(node, words, {node: opened})
        best = -math.inf
        for move, child in visit.children.items():
            if not (child.is_finished or child.children):
                break
            after = state.play(move)
            below = self.visit(node, after, child, window)
            value = sign(state, after) * child.value
            # A move that was cut short as no better than an earlier one may be worse than `value`.
            if not child.is_finished or value <= best or bound_for(state, after, child) == "upper":
                continue
            best, choice = value, _Choice(below, side * value, child.is_guess)
            step = animation.steps[-1]
            if self.prunes and (side not in window or value > side * window[side].value):
                window = window | {side: choice}
                step["words"] += f" So {_LETTERS[side]} becomes {self._phrase(choice)}."
            shown = f"{'≥' if side > 0 else '≤'} {self._text(choice)}"
            step["changes"][node] = {"value": shown, "note": self._window_text(window)}
        if visit.is_cut:
            self._cut(node, state, visit, window)
        return window

    def _cut(self, node: int, state: State, visit: Visit, window: _Window) -> None:
        animation, side = self.animation, sign(self.animation.root, state)
        own, earlier = window[side], window[-side]
        mover, opponent = map(animation.name, (state.to_move, other_side(state.to_move)))
        moves = [move for move in state.legal_moves() if move not in visit.children]
        named = " ".join(map(state.label, moves[:_CUT_MOVES_NAMED]))
        cut = animation.add_cut(node, named + " …" * (len(moves) > _CUT_MOVES_NAMED))
        cause, source = animation.nodes[own.node], animation.nodes[earlier.node]
        words = (
            f"Cut: α ({self._phrase(window[1])}) is no less than β ({self._phrase(window[-1])}). "
            f"{mover}'s choice of {cause['label']} here set {_LETTERS[side]}. "
            f"{_LETTERS[-side]} comes from {opponent}'s choice of {source['label']} "
            f"{animation.place(source['parent'])}, which is at least as good for {opponent} as "
            f"coming here. So {mover}'s {counted(len(moves), 'other move')} cannot matter."
        )
        change: Json = {"kind": "cut", "note": f"{len(moves)} cut"}
        animation.add_step(cut, words, {cut: change}, causes=[own.node, earlier.node])

    def _conclusion(self, node: int, state: State, visit: Visit) -> str:
        animation = self.animation
        found = _Choice(node, sign(animation.root, state) * visit.value, visit.is_guess)
        worth = _BOUND_WORDS[bound_for(animation.root, state, visit)] + self._phrase(found)
        position = f"The position {animation.place(node)}"
        if visit.children:
            return f"{position} is worth {worth}."
        if visit.is_hit:
            return f"{position} was searched before, and the table says that it is worth {worth}."
        if state.outcome is not None:
            return f"The game ends {animation.place(node)}, in {worth}."
        return f"{position} is at the depth limit, so it is evaluated: {worth}."

    def _phrase(self, choice: _Choice) -> str:
        return self._text(choice) if choice.is_guess else self.animation.result(choice.value)

    def _text(self, choice: _Choice) -> str:
        return value_text(self.animation.root, choice.value, choice.is_guess)

    def _window_text(self, window: _Window) -> str:
        ends = (side for side in _LETTERS if side in window)
        return " ".join(f"{_LETTERS[side]} {self._text(window[side])}" for side in ends)
