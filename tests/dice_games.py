"""The games that the tests of chance share, and their values by brute force."""

import functools
import itertools

import numpy as np
from support import ROOT

import plyforge as pf

GRAPH, PLAIN_GRAPH = (ROOT / "tests" / "chance" / name for name in ("graph.py", "plain_graph.py"))
PIG, EINSTEIN = (ROOT / "examples" / name for name in ("pig.py", "einstein.py"))
_INNER, _PAYOFFS = 9, [1, -1, 0]


@functools.cache
def graph_state(seed, node=0):
    return pf.game(GRAPH).position(f"{seed} {node}")


def choosers(seed):
    """The inner nodes of a graph at which each side moves."""
    states = [graph_state(seed, node) for node in range(_INNER)]
    return [
        [node for node, state in enumerate(states) if not state.is_chance and state.to_move == side]
        for side in ("first", "second")
    ]


@functools.cache
def payoffs(seed):
    """The first side's expected payoff from each node, as [its strategy][the other's][node].

    A strategy is one move for each of a side's nodes. Endless play is worth nothing.
    """
    nodes = _INNER + len(_PAYOFFS)
    successors = graph_state(seed).record.successors
    steps = np.zeros((nodes, nodes))
    steps[_INNER:, _INNER:] = np.eye(len(_PAYOFFS))
    for node in range(_INNER):
        for move, probability in graph_state(seed, node).probabilities().items():
            steps[node, successors[node, int(move)]] += probability
    firsts, seconds = choosers(seed)
    chains = []
    for choices in itertools.product(range(2), repeat=len(firsts + seconds)):
        chains.append(steps.copy())
        chains[-1][firsts + seconds, successors[firsts + seconds, choices]] = 1
    endings = np.linalg.matrix_power(np.array(chains), 2**20)[:, :, _INNER:]
    return (endings @ _PAYOFFS).reshape(2 ** len(firsts), 2 ** len(seconds), nodes)


def true_value(state):
    """The value of a state of `graph`, for its `to_move`."""
    seed, node = map(int, state.position.split())
    value = payoffs(seed)[:, :, node].min(axis=1).max()
    return value if state.to_move == "first" else -value


def move_value(state, move):
    after = state.play(move)
    return true_value(after) * (1 if after.to_move == state.to_move else -1)


def results_by_any_dice(state, plies):
    """The least and the most that the mover gets with best play, if the dice take sides."""

    @functools.cache
    def value(node, plies, luck):
        if node.outcome is not None:
            return 0 if node.outcome.winner is None else 1 if node.outcome.winner == mover else -1
        if plies == 0:
            return luck
        maximises = luck > 0 if node.is_chance else node.to_move == mover
        values = (value(node.play(move), plies - 1, luck) for move in node.legal_moves())
        return max(values) if maximises else min(values)

    mover = state.to_move
    return value(state, plies, -1), value(state, plies, 1)
