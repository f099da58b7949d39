"""A game on a random graph with dice and cycles. A position's text is a seed for the whole graph.

So one compile serves any number of games. A side's functions raise if they are asked about a roll.
"""

import random

from plyforge.rules import CHANCE, DRAW, FIRST_WINS, ONGOING, SECOND_WINS, Record, field

NODES = 12
RESULTS = (FIRST_WINS, SECOND_WINS, DRAW)  # of the last three nodes
INNER = NODES - len(RESULTS)
MAX_MOVES = 3


def random_graph(seed):
    """Each inner node's turn, successors, weights and evaluation. Rolls alone make no cycle."""
    rng, rows = random.Random(seed), []
    for node in range(INNER):
        turn = rng.choice([0, 1, CHANCE] if node else [0, 1])
        if turn == CHANCE:
            targets = [n for n in range(node) if rows[n][0] != CHANCE] + [*range(node + 1, NODES)]
            weights = [rng.randint(1, 4), rng.randint(1, 9), rng.randint(0, 3)]
        else:
            targets, weights = [*range(INNER), *range(NODES)], [1, 1, 0]
        rows.append((turn, rng.choices(targets, k=3), weights, rng.randint(-600, 600)))
    return rows


class Position(Record):
    turns = field(int, NODES)
    successors = field(int, NODES, 3)
    weights = field(int, NODES, 3)
    evaluations = field(int, NODES)
    seed: int
    node: int


def start(pos):
    read_position(pos, "0 0")


def read_position(pos, text):
    pos.seed, pos.node = map(int, text.split())
    assert 0 <= pos.node < NODES
    pos.turns[:] = CHANCE
    for node, row in enumerate(random_graph(pos.seed)):
        pos.turns[node], pos.successors[node], pos.weights[node], pos.evaluations[node] = row


def position_text(pos):
    return f"{pos.seed} {pos.node}"


def to_move(pos):
    return pos.turns[pos.node]


def moves(pos, out):
    out[0], out[1], out[2] = 0, 1, 2
    return 3 if to_move(pos) == CHANCE else 2


def weight(pos, move):
    assert to_move(pos) == CHANCE
    return pos.weights[pos.node, move]


def play(pos, move):
    pos.node = pos.successors[pos.node, move]


def outcome(pos):
    return RESULTS[pos.node - INNER] if pos.node >= INNER else ONGOING


def evaluate(pos):
    assert to_move(pos) != CHANCE
    return pos.evaluations[pos.node]


PLANE_SHAPE = (1, 1, NODES)
MOVE_INDICES = 2


def features(pos, planes):
    assert to_move(pos) != CHANCE
    planes[0, 0, pos.node] = 1


def move_index(pos, move):
    return move
