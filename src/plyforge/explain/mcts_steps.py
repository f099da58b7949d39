"""UCT, told one simulation at a time, with the terms of UCB1 that chose each branch."""

import math
import random
from collections.abc import Iterator
from typing import cast

from plyforge.core.game import State
from plyforge.core.text import counted
from plyforge.explain.animation import Animation, Json
from plyforge.explain.mcts import win_rate_text
from plyforge.textbook import Meter
from plyforge.textbook.mcts import EXPLORATION, Branch, simulate

_MOVES_COMPARED = 3
_INTRODUCTION = (
    "A simulation goes down the tree. Where every move has been tried, the side to move picks the "
    "one with the highest sum of its own win rate and an exploration term, √(2 ln N / n), for a "
    "move with n of the position's N visits. Elsewhere it adds an untried move."
)


def animate_uct(root: State, simulations: int, meter: Meter, seed: int | None = None) -> Animation:
    """So many simulations, or as many as the meter allows."""
    animation, rng, top = Animation(root), random.Random(seed), Branch(root, root.legal_moves())
    numbers = {id(top): animation.add_node(None, root)}
    animation.add_step(0, _INTRODUCTION, {0: {"kind": "open"}})
    while top.visits == 0 or (top.visits < simulations and not meter.is_spent):
        wins, selections = top.wins, list(_selections(animation, top, numbers))
        path = simulate(top, rng)
        parent, leaf = path[-2:]
        reached = cast("State", leaf.node)
        sentences = list(map(_selection_text, selections))
        if id(leaf) not in numbers:
            numbers[id(leaf)] = animation.add_node(numbers[id(parent)], reached)
            mover, label = animation.name(parent.node.to_move), animation.nodes[-1]["label"]
            place = animation.place(numbers[id(parent)])
            sentences.append(f"{mover} has not tried {label} {place}, so it is added.")
        ending = "A random game from there counts as" if reached.outcome is None else "That is"
        sentences.append(f"{ending} {animation.result(top.wins - wins - 0.5)}.")
        changes = {
            numbers[id(branch)]: _statistics(root, above, branch)
            for above, branch in zip([top, *path], path, strict=False)
        }
        animation.add_step(numbers[id(leaf)], " ".join(sentences), changes, selections=selections)
    animation.work = counted(top.visits, "simulation")
    short = " More are beyond the limits." if top.visits < simulations else ""
    rates = f"The tree's win rates are for {animation.name(root.to_move)}, with a draw as half."
    animation.title = f"{animation.work}. {rates}{short}"
    line = " ".join(root.labels(top.line()))
    animation.mark_line(top.line(), f"Taking the most visited move each time gives {line}.")
    return animation


def _selections(animation: Animation, branch: Branch, numbers: dict[int, int]) -> Iterator[Json]:
    """The choices that the next simulation will make, each with the leading moves, best first."""
    while branch.children and not branch.untried:
        terms = [(child, _exploration(branch, child)) for child in branch.children.values()]
        terms.sort(key=lambda each: -(each[0].win_rate + each[1]))
        moves = [
            {
                "label": animation.nodes[numbers[id(child)]]["label"],
                "visits": child.visits,
                "winRate": f"{child.win_rate:.2f}",
                "exploration": f"{term:.2f}",
                "sum": f"{child.win_rate + term:.2f}",
            }
            for child, term in terms[:_MOVES_COMPARED]
        ]
        side, place = animation.name(branch.node.to_move), animation.place(numbers[id(branch)])
        yield {"side": side, "place": place, "visits": branch.visits, "moves": moves}
        branch = terms[0][0]


def _exploration(parent: Branch, child: Branch) -> float:
    return EXPLORATION * math.sqrt(math.log(parent.visits) / child.visits)


def _selection_text(selection: Json) -> str:
    move = selection["moves"][0]
    terms = f"win rate {move['winRate']} + exploration {move['exploration']} ≈ {move['sum']}"
    return f"{selection['side']} picks {move['label']} ({terms})."


def _statistics(root: State, parent: Branch, branch: Branch) -> Json:
    rate, visits = win_rate_text(root, parent, branch), branch.visits
    return {"kind": "forecast", "value": rate, "note": counted(visits, "visit"), "visits": visits}
