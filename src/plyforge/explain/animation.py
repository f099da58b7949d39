"""A textbook search as an animation: the nodes of its tree, and what each step changed.

Every value is for the side to move at the root.
"""

import math
import random
from dataclasses import dataclass, field
from typing import Any, cast

from plyforge.core.game import State
from plyforge.core.text import counted
from plyforge.errors import InputError
from plyforge.explain.alphabeta import RecordedSearch, Visit, bound_for, box_for, value_text
from plyforge.explain.diagram import mover
from plyforge.explain.mcts import win_rate_text
from plyforge.textbook import Meter, OutOfBudgetError
from plyforge.textbook.mcts import Branch, simulate
from plyforge.textbook.nodes import sign

Json = dict[str, Any]

_CUT_MOVES_NAMED = 3


@dataclass
class Animation:
    """A node is numbered by its place in `nodes`, and is first seen when a step changes it."""

    root: State
    title: str = ""
    nodes: list[Json] = field(default_factory=list)
    steps: list[Json] = field(default_factory=list)

    def add_node(self, parent: int | None, state: State) -> int:
        before, move = (None, None) if parent is None else (state.previous, state.last_move)
        label = before.label(move) if before and move else "Start"
        maximises = sign(self.root, state) > 0
        self.nodes.append({"parent": parent, "move": move, "label": label, "maximises": maximises})
        return len(self.nodes) - 1

    def add_cut(self, parent: int, label: str) -> int:
        self.nodes.append({"parent": parent, "move": None, "label": label, "maximises": None})
        return len(self.nodes) - 1

    def add_step(self, at: int, words: str, changes: dict[int, Json]) -> None:
        self.steps.append({"at": at, "words": words, "changes": changes})

    def to_json(self) -> Json:
        return {"title": self.title, "nodes": self.nodes, "steps": self.steps}


def animate_alphabeta(root: State, depth: int, meter: Meter, **switches: Any) -> Animation:
    """One search to `depth`, or to the greatest depth that the meter allows."""
    deepest = None
    for iteration in range(1, depth + 1):
        search = RecordedSearch(**switches, meter=meter)
        try:
            deepest = search.run(root, iteration), search.last
        except OutOfBudgetError:
            break
    if deepest is None:
        raise InputError("the limits are too small to search even one ply")
    answer, top = deepest
    short = f" Depth {answer.depth + 1} is beyond the limits." if answer.depth < depth else ""
    counts = f"{counted(top.nodes, 'node')}, {counted(top.cuts, 'cut')}"
    anim = Animation(root, f"Depth {answer.depth}: {counts}. Values are for {mover(root)}.{short}")
    _replay(anim, None, root, top)
    _mark_pv(anim, answer.pv)
    return anim


def _replay(anim: Animation, parent: int | None, state: State, visit: Visit) -> None:
    node = anim.add_node(parent, state)
    label, box = anim.nodes[node]["label"], box_for("", anim.root, state, visit)
    if visit.children:
        aim = "highest" if anim.nodes[node]["maximises"] else "lowest"
        words = f"{mover(state)} tries each move, and wants the {aim} value."
        anim.add_step(node, words, {node: {"kind": "open", "value": "…", "note": box.note}})
        _replay_moves(anim, node, state, visit)
        words = f"{label} is worth {box.value}."
    elif visit.is_hit:
        words = f"{label} reaches a position that is already in the table: {box.value}."
    elif state.outcome is not None:
        words = f"{label} ends the game: {state.game.describe(state.outcome)}."
    else:
        words = f"{label} is at the depth limit, so it is evaluated: {box.value}."
    anim.add_step(node, words, {node: {"kind": box.kind, "value": box.value, "note": box.note}})


def _replay_moves(anim: Animation, node: int, state: State, visit: Visit) -> None:
    """After each move, the node shows the least that its side is now sure of.

    A move that was cut short as no better than an earlier choice may be worse than its value.
    """
    side, best, is_guess = sign(anim.root, state), -math.inf, False
    for move, child in visit.children.items():
        after = state.play(move)
        _replay(anim, node, after, child)
        value = sign(state, after) * child.value
        if value > best and bound_for(state, after, child) != "upper":
            best, is_guess = value, child.is_guess
            shown = f"{'≥' if side > 0 else '≤'} {value_text(anim.root, side * best, is_guess)}"
            anim.steps[-1]["changes"][node] = {"value": shown}
    if visit.is_cut:
        moves = [move for move in state.legal_moves() if move not in visit.children]
        named = " ".join(map(state.label, moves[:_CUT_MOVES_NAMED]))
        cut = anim.add_cut(node, named + " …" * (len(moves) > _CUT_MOVES_NAMED))
        words = (
            f"{mover(state)} {_guarantee(anim.root, state, best, is_guess)} here, and the other "
            f"side already has a choice that suits it at least as well. "
            f"That cuts {counted(len(moves), 'move')}."
        )
        anim.add_step(cut, words, {cut: {"kind": "cut", "note": f"{len(moves)} cut"}})


def _guarantee(root: State, state: State, value: float, is_guess: bool) -> str:
    """What the side to move is sure of. A result is its own, and a number is the root side's."""
    if is_guess:
        side = sign(root, state)
        return f"can get {value_text(root, side * value, True)} or {'more' if side > 0 else 'less'}"
    if value < 0:
        return "can do no worse than lose"
    return "is sure of a win" if value > 0 else "is sure of at least a draw"


def animate_uct(root: State, simulations: int, meter: Meter, seed: int | None = None) -> Animation:
    """So many simulations, or as many as the meter allows."""
    anim, rng, top = Animation(root), random.Random(seed), Branch(root, root.legal_moves())
    numbers = {id(top): anim.add_node(None, root)}
    anim.add_step(0, "Each simulation adds one node to the tree.", {0: {"kind": "open"}})
    while top.visits == 0 or (top.visits < simulations and not meter.is_spent):
        wins = top.wins
        path = simulate(top, rng)
        parent, leaf = path[-2:]
        reached = cast("State", leaf.node)
        if id(leaf) not in numbers:
            numbers[id(leaf)] = anim.add_node(numbers[id(parent)], reached)
        changes = {
            numbers[id(branch)]: _visit_stats(root, above, branch)
            for above, branch in zip([top, *path], path, strict=False)
        }
        line = " ".join(anim.nodes[node]["label"] for node in list(changes)[1:])
        how = "A random game from there is" if reached.outcome is None else "That ends the game,"
        result = {1.0: "a win", 0.5: "a draw", 0.0: "a loss"}[top.wins - wins]
        anim.add_step(numbers[id(leaf)], f"{line}. {how} {result} for {mover(root)}.", changes)
    short = " More are beyond the limits." if top.visits < simulations else ""
    anim.title = f"{counted(top.visits, 'simulation')}. Win rates are for {mover(root)}.{short}"
    _mark_pv(anim, top.line())
    return anim


def _visit_stats(root: State, parent: Branch, branch: Branch) -> Json:
    rate, visits = win_rate_text(root, parent, branch), branch.visits
    return {"kind": "forecast", "value": rate, "note": counted(visits, "visit"), "visits": visits}


def _mark_pv(anim: Animation, line: list[str]) -> None:
    """Mark the best line, as far as the tree has it."""
    children = {(node["parent"], node["move"]): number for number, node in enumerate(anim.nodes)}
    path = [0]
    for move in line:
        if (path[-1], move) not in children:
            break
        path.append(children[path[-1], move])
    words = f"The best line is {' '.join(anim.root.labels(line))}."
    anim.add_step(path[-1], words, {node: {"best": True} for node in path})
