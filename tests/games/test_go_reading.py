"""The search of a zone, with its static analysis and its pruning, against a plain twin."""

import os
import random

import pytest
from go_diagrams import diagram
from go_twin import Twin

from plyforge.errors import PositionError
from plyforge.games.go.board import BLACK, WHITE
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.fights import NO_BIT
from plyforge.games.go.life.reading import Reader, ReadingQuery
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, NEUTRAL, cut_out
from plyforge.games.go.points import point_at

FIGHTS = 12 * int(os.environ.get("PLYFORGE_FUZZ", "1"))
SIZE = 9


def random_fight(rng, free_points=7):
    """A white chain in a box on the edge. Some are lone stones, and some have a way out."""
    while True:
        left, width, height = rng.choice([1, 1, 2]), rng.randint(3, 6), rng.randint(2, 3)
        box = [(row, left + column) for row in range(1, height + 1) for column in range(width)]
        marks = {}
        for row, column in box:
            is_rim = row == height or (row > 1 and column == left + width - 1)
            marks[row, column] = rng.choices("OX.", (16, 1, 3) if is_rim else (2, 1, 6))[0]
        rows = (
            "".join(marks.get((row, column), ".") for column in range(1, SIZE + 1))
            for row in range(SIZE, 0, -1)
        )
        try:
            state = diagram(" ".join(rows), rules=rng.choice(["japanese"] * 3 + ["tromp-taylor"]))
        except PositionError:
            continue
        chains, inside = Chains(state.record), {point_at(*each) for each in box}
        whites = [head for head in chains.all() if chains.colours[head] == WHITE]
        if not whites or any(chains.liberties(head).isdisjoint(inside) for head in chains.all()):
            continue
        target = rng.choice(whites)
        if free_points - 1 <= len(inside - chains.stones(target)) <= free_points:
            owners = [BLACK] * len(chains.colours)
            if rng.random() < 0.2:
                owners[point_at(1, left + width)] = rng.choice([WHITE, NEUTRAL])
            return chains, owners, inside, target


@pytest.mark.parametrize("seed", range(FIGHTS))
def test_every_position_of_a_small_fight_has_the_winner_that_the_twin_finds(seed):
    """One table serves them all in a random order, so results from other paths are met in it."""
    rng = random.Random(seed)
    chains, owners, inside, target = random_fight(rng)
    twin, (zone, points) = (
        Twin(chains, owners, inside, target),
        cut_out(chains, owners, inside, [target]),
    )
    reader = Reader(rng.choice([0.1, 8]))
    for prover in (DEFENDER, ATTACKER):
        turns = list(twin.winners(prover, threats=rng.choice([-2, -1, 0, 1, 2])).items())
        for turn, winner in rng.sample(turns, len(turns)):
            master = DEFENDER if turn.threats > 0 else ATTACKER
            ko = NO_BIT if turn.ko is None else points.index(turn.ko)
            fight = reader.fight(
                zone, ReadingQuery(turn.mover, prover, master, abs(turn.threats), ko)
            )
            fight.defenders, fight.attackers = (
                sum(1 << bit for bit, point in enumerate(points) if point in stones)
                for stones in turn.stones
            )
            assert reader.winner(fight, 1_000_000) == winner, (prover, turn)
