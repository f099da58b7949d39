"""Life and death of an enclosed chain."""

import random

import pytest
from go_diagrams import GO, diagram
from support import data

from plyforge.games.go import states
from plyforge.games.go.life import tsumego
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.dfpn import NO_BIT, ReadingQuery, read
from plyforge.games.go.life.problems import solve_life
from plyforge.games.go.life.zones import ATTACKER, DEFENDER
from plyforge.games.go.points import POINT_NAMED, sgf_moves
from plyforge.records import read_record

OPEN = "......... " * 5
STRAIGHT_THREE = OPEN + "......... XXXXX.... OOOOX.... ...OX...."
STRAIGHT_FOUR = OPEN + "......... XXXXXX... OOOOOX... ....OX..."
SQUARE_FOUR = OPEN + "XXXX..... OOOX..... ..OX..... ..OX....."
CORNER_SIX = OPEN + "XXXXX.... OOOOX.... ...OX.... ...OX...."
SEKI = OPEN + "......... XXXXXXXXX XOOOOOOOX XO.XXX.OX"
KO = OPEN + "XXXX..... OOXXX.... .OOOX.... ...OX...."


@pytest.mark.parametrize(
    ("picture", "rules", "to_move", "target", "status", "move"),
    [
        (STRAIGHT_THREE, "chinese", "first", "A2", "dead", "B1"),
        (STRAIGHT_THREE, "chinese", "second", "A2", "alive", "B1"),
        (STRAIGHT_FOUR, "chinese", "first", "A2", "alive", None),
        (SQUARE_FOUR, "chinese", "second", "A3", "dead", None),
        (CORNER_SIX, "chinese", "first", "A3", "dead", "B2"),
        (KO, "japanese", "first", "B2", "ko", "B1"),
        (SEKI, "chinese", "second", "B2", "seki", "pass"),
        (SEKI, "chinese", "second", "E1", "seki", "pass"),
    ],
)
def test_shapes(picture, rules, to_move, target, status, move):
    life = solve_life(diagram(picture, to_move, rules), target)
    assert (life.status, life.move) == (status, move)


@pytest.mark.parametrize(("rules", "status"), [("japanese", "dead"), ("chinese", "ko")])
def test_bent_four(rules, status):
    state = diagram(OPEN + "XXX...... OOXXXX... .OOOOX... XXX.OX...", "second", rules)
    assert solve_life(state, "B2").status == status


def test_nothing_is_claimed_without_a_proof():
    assert solve_life(GO.position("(;SZ[9];B[ee])"), "E5").status is None
    for nodes in (1, 10, 100, 1000):
        assert solve_life(diagram(CORNER_SIX), "A3", nodes=nodes).status in (None, "dead")
    assert solve_life(diagram(CORNER_SIX), "A3", nodes=1).status is None


def test_a_wall_that_can_be_captured_kills_nothing():
    weak = diagram(OPEN + "......... XXXXO.... OOOOXO... .X.OX....", "second")
    assert solve_life(weak, "A2").status != "dead"


def test_reading_agrees_with_a_plain_fixed_point():
    """Every position of a corner's eye space, with its kos and cycles, by the real rules."""
    space, start = {"A1", "B1", "C1", "A2", "B2", "C2"}, diagram(CORNER_SIX, rules="japanese")

    def key(state):
        return bytes(state.record.colour), state.to_move, state.record.ko

    found, children, waiting = {key(start): start}, {}, [start]
    while waiting:
        state = waiting.pop()
        if "A3" in states.stones(state, "second"):
            after = [state.play(move) for move in space.intersection(state.legal_moves())]
            after.append(states.with_turn(state, {"first": "second"}.get(state.to_move, "first")))
            children[key(state)] = [key(child) for child in after]
            waiting += [child for child in after if found.setdefault(key(child), child) is child]
    captured, count = found.keys() - children.keys(), 0
    while count < (count := len(captured)):
        for parent, keys in children.items():
            if (any if parent[1] == "first" else all)(child in captured for child in keys):
                captured.add(parent)

    for position in random.Random(0).sample(sorted(children), 400):
        chains = Chains(found[position].record)
        enclosure = tsumego.enclose(chains, POINT_NAMED["A3"], 20)
        mover = ATTACKER if position[1] == "first" else DEFENDER
        ko = enclosure.points.index(position[2]) if position[2] else NO_BIT
        reading = read(enclosure.pessimistic, ReadingQuery(mover, ATTACKER, ko=ko), 100_000)
        assert (reading.winner == ATTACKER) == (position in captured), found[position]


@pytest.mark.parametrize("name", ["cc1-893", "cc1-900", "gop-10948", "gop-8755", "gop-17281"])
def test_problems(name):
    record = read_record(data(f"go/problems/{name}.sgf"))
    [marked] = record.root.extras["MA"]
    target = sgf_moves(record.start.record.size)[marked]
    assert solve_life(record.start, target).move in [node.move for node in record.root.children]
