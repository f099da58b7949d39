"""Stand-ins for networks, and PUCT in plain Python as the twin of the compiled search."""

import functools
import math
from dataclasses import dataclass, field

import numpy as np

from plyforge.core.inference import NetworkOutput, empty_inputs, encode_states, move_indices
from plyforge.core.options import Options
from plyforge.core.search_hooks import SearchHooks
from plyforge.games.encodings import encoding_of
from plyforge.players.zero import Zero
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.guided.context import GuidedParams


class Arbitrary:
    """A fixed random function of every input. With a `scale` of 0 it has no opinions."""

    heads = ("policy", "value")

    def __init__(self, game, encoding=None, seed=0, scale=1.0):
        self.encoding = e = encoding_of(game, encoding)
        shape = (e.planes * e.cells + e.extras, e.policy_size + 1)
        self.weights = scale * np.random.default_rng(seed).normal(size=shape) / math.sqrt(e.cells)
        self.batches = []

    def evaluate(self, planes, extras):
        self.batches.append(np.hstack([planes.reshape(len(planes), -1), extras]))
        outputs = self.batches[-1] @ self.weights
        win = (1 + 0.5 * np.tanh(outputs[:, -1])) / 2
        value = np.stack([win, 0 * win, 1 - win], axis=1)
        return NetworkOutput(outputs[:, :-1].astype(np.float32), value.astype(np.float32))


class Answering:
    """A network that is a function from planes to NetworkOutput."""

    def __init__(self, game, answer, encoding=None):
        self.encoding = encoding_of(game, encoding)
        self.evaluate = lambda planes, extras: answer(planes)

    @functools.cached_property
    def heads(self):
        output = self.evaluate(*empty_inputs(self.encoding, 1))
        return [head for head, values in vars(output).items() if values is not None]


def guided(game, network, batch=1, threads=1, megabytes=32, **puct):
    params = GuidedParams(PuctConfig(**puct), batch, threads, megabytes)
    hooks = SearchHooks(game, Options("zero", {}))
    player = Zero(game, None, "float", params, hooks, seed=1)
    player._networks[game] = network
    return player


@dataclass
class Branch:
    """`total` sums values for the side that moves from here."""

    state: object
    prior: float = 1.0
    visits: int = 0
    total: float = 0.0
    own: float = 0.0
    children: dict = field(default_factory=dict)


def plain_puct(state, network, simulations, exploration, first_play):
    """For games in which the sides alternate, as long as the tree reaches no end."""

    def simulate(node, reduction):
        if node.children:
            child = most_urgent(node, reduction)
            value = -simulate(child, first_play)
        else:
            value = node.own = expand(node)
        node.visits, node.total = node.visits + 1, node.total + value
        return value

    def most_urgent(node, reduction):
        tried = sum(child.prior for child in node.children.values() if child.visits)
        untried = node.own + tried**2 * (node.total / node.visits - node.own)
        untried -= reduction * math.sqrt(tried)
        weight = exploration * math.sqrt(max(node.visits - 1, 1))
        return max(
            node.children.values(),
            key=lambda c: (
                (-c.total / c.visits if c.visits else untried) + weight * c.prior / (1 + c.visits)
            ),
        )

    def expand(node):
        assert node.state.outcome is None
        said = network.evaluate(*encode_states(network.encoding, [node.state]))
        priors = np.exp(said.policy[0, move_indices(network.encoding, node.state)].astype(float))
        for move, prior in zip(node.state.legal_moves(), priors / priors.sum(), strict=True):
            node.children[move] = Branch(node.state.play(move), prior)
        return float(said.value[0, 0] - said.value[0, 2])

    root = Branch(state)
    for _ in range(simulations):
        simulate(root, 0.0)
    return root
