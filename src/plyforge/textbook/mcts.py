"""UCT: Monte Carlo tree search with uniformly random rollouts (Kocsis and Szepesvari, 2006)."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from plyforge.core.game import State
from plyforge.errors import InputError
from plyforge.textbook.chance import expected_result
from plyforge.textbook.meter import Meter
from plyforge.textbook.nodes import Evaluate, Nested, Node, as_node, sign, static_value

EXPLORATION = math.sqrt(2)
ROLLOUT_PLIES = 1000  # a game that can go round in circles counts as drawn after this many


@dataclass
class Branch:
    """A node of the growing tree. `wins` are those of the side that moved here; a draw is half."""

    node: Node
    untried: list[str]
    visits: int = 0
    wins: float = 0.0
    children: dict[str, "Branch"] = field(default_factory=dict)

    @property
    def win_rate(self) -> float:
        return self.wins / self.visits

    def ranked(self) -> list[tuple[str, "Branch"]]:
        """The moves tried from here, the most visited first."""
        return sorted(self.children.items(), key=lambda item: (-item[1].visits, -item[1].wins))

    def line(self) -> list[str]:
        """The play that the search expects: the most visited move at each step, up to any roll."""
        branch, moves = self, []
        while branch.children and not _is_chance(branch.node):
            move, branch = branch.ranked()[0]
            moves.append(move)
        return moves


def uct(
    root: "Node | Nested",
    simulations: float = 1000,
    seed: int | None = None,
    meter: Meter | None = None,
    moves: Sequence[str] = (),
    *,
    evaluate: Evaluate = None,
) -> Branch:
    """Grow a tree by one node a simulation, and return its root; `line()[0]` is the move to play.

    It stops early when the meter, which counts simulations, is spent, but always makes one. If
    `moves` are given, only those are tried at the root. `evaluate` takes the rollouts' place.
    """
    node = root if isinstance(root, State) else as_node(root)
    if evaluate is not None and not isinstance(node, State):
        raise InputError("uct takes evaluate only for a game, whose scale makes it a win rate")
    meter, rng = meter or Meter(), random.Random(seed)
    top = Branch(node, list(moves or node.legal_moves()))
    while top.visits == 0 or (top.visits < simulations and not meter.is_spent):
        simulate(top, rng, evaluate)
        meter.nodes += 1
    return top


def simulate(top: Branch, rng: random.Random, evaluate: Evaluate = None) -> list[Branch]:
    """Make one simulation, and return the path that it took through the tree."""
    # 1. Select: go down while every move has been tried. Dice are simply rolled.
    path = [top]
    while _is_chance(path[-1].node) or (path[-1].children and not path[-1].untried):
        last = path[-1]
        path.append(_rolled(last, rng) if _is_chance(last.node) else _select_child(last))

    # 2. Expand: add one untried move.
    if untried := path[-1].untried:
        move = untried.pop(rng.randrange(len(untried)))
        node = path[-1].node.play(move)
        path[-1].children[move] = Branch(node, node.legal_moves())
        path.append(path[-1].children[move])

    # 3. Roll out: finish the game at random, or else evaluate it. The result is from -1 to 1.
    end = path[-1].node
    if evaluate is not None and isinstance(end, State):
        end = end.after_rolls(rng)
        result = expected_result(end, evaluate)
    else:
        end = _rollout(end, rng)
        value = 0 if end.legal_moves() else static_value(end)
        result = (value > 0) - (value < 0)

    # 4. Back up: credit each move on the path to the side that made it.
    for parent, branch in zip([top, *path], path, strict=False):
        branch.visits += 1
        branch.wins += (1 + sign(parent.node, end) * result) / 2
    return path


def _select_child(parent: Branch) -> Branch:
    """UCB1: a move's win rate, plus an exploration term that is large if it has few visits."""

    def ucb1(child: Branch) -> float:
        return child.win_rate + EXPLORATION * math.sqrt(math.log(parent.visits) / child.visits)

    return max(parent.children.values(), key=ucb1)


def _is_chance(node: Node) -> TypeGuard[State]:
    return isinstance(node, State) and node.is_chance


def _rolled(parent: Branch, rng: random.Random) -> Branch:
    """The branch of a random outcome. Each is visited as often as it comes up, so they average."""
    assert isinstance(parent.node, State)
    outcome = parent.node.roll(rng)
    if outcome not in parent.children:
        node = parent.node.play(outcome)
        parent.children[outcome] = Branch(node, node.legal_moves())
    return parent.children[outcome]


def _rollout(node: Node, rng: random.Random) -> Node:
    for _ in range(ROLLOUT_PLIES):
        if not (moves := node.legal_moves()):
            break
        node = node.play(node.roll(rng) if _is_chance(node) else rng.choice(moves))
    return node
