"""Life and death of an enclosed chain."""

import random
import threading

import pytest
from go_diagrams import GO, diagram
from support import data

import plyforge as pf
from plyforge.games.go import states
from plyforge.games.go.life import enclosures
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.fights import NO_BIT
from plyforge.games.go.life.problems import solve_life
from plyforge.games.go.life.reading import ReadingQuery, read
from plyforge.games.go.life.zones import ATTACKER, DEFENDER
from plyforge.games.go.points import POINT_NAMED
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


def corner(rows, to_move="first", rules="chinese", size=11):
    """A position from the rows of its lower left corner, and a stone of White's largest chain."""
    lines = [row.ljust(size, ".") for row in ["."] * size + rows.split()][-size:]
    state = diagram(" ".join(lines), to_move, rules)
    return state, max(states.stones(state, "second"), key=lambda at: len(chain(state, at)))


def chain(state, point):
    return states.chains_at(state.record, [point])


TEXTBOOK = {  # the status if the attacker starts, and if the defender does
    "one eye": ("XXX OOX .OX", "dead A1", "dead"),
    "straight two": ("XXXX OOOX ..OX", "dead pass", "dead"),
    "bent three": ("XXX OOXX .OOX ..OX", "dead A1", "alive A1"),
    "pyramid four": ("XXXXXXX XOOOOOX XOO.OOX XO...OX", "dead D1", "alive D1"),
    "bent four on the side": ("XXXXXXX XOOOOOX XO.OOOX XO...OX", "alive", "alive pass"),
    "bulky five": ("XXXXXXX XOOOOOX XO..OOX XO...OX", "dead D1", "alive"),
    "crossed five": ("XXXXXXX XOOOOOX XOO.OOX XO...OX XOO.OOX", "dead D2", "alive D2"),
    "rabbity six": ("XXXXXXX XOOOOOX XO..OOX XO...OX XOO.OOX", "dead D2", "alive"),
    "six on the side": ("XXXXXXX XOOOOOX XO...OX XO...OX", "alive", "alive pass"),
    "corner six, no outside liberty": ("XXXXX OOOOX ...OX ...OX", "dead B2", "alive"),
    "corner six, one": ("XXXXXX OOOO.X ...OXX ...OX", "ko B1", "alive"),
    "corner six, two": ("XXXXXX OOOO.X ...O.X ...OXX", "alive", "alive pass"),
    "bent four in the corner, one outside liberty": ("XXX OOXXXX .OOO.X ...OXX", "ko B1", "alive"),
    "bent four in the corner, two": ("XXX OOXXXX .OOO.X ...O.X", "alive", "alive pass"),
    "L group": ("XXXXX .OOOX ...OX ....X", "dead", "dead"),
    "six die": ("XXXXXXXXXX X.OOOOOO.X X........X", "dead", "dead"),
    "seven are unsettled": ("XXXXXXXXXXX X.OOOOOOO.X X.........X", "dead", "alive"),
    "a false eye": ("XXXXXX OOOXXX .O.OXX", "dead", "dead"),
    "life by double ko": ("XXXXXXXXXX OOOOOOOOOX OOXXXOO.OX OX.XO.OOOX", "alive", "alive pass"),
    "seki by double ko": (
        "XXXXX OOOOXXXXXXX O.OOOOOOOOX OOXXXXXOOOX OX.X.XO.OOX",
        "seki pass",
        "seki pass",
    ),
    "seki around three stones": ("XXXXXXX OOOOOOX .XXX.OX", "seki", "seki pass"),
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_shapes(name):
    rows, *answers = TEXTBOOK[name]
    for to_move, answer in zip(("first", "second"), answers, strict=True):
        life = pf.life_and_death(*corner(rows, to_move))
        assert [life.status, life.move][: len(answer.split())] == answer.split(), to_move


def test_every_other_try_is_refuted():
    state, target = corner("XXXXX OOOOX ...OX ...OX")
    life = pf.life_and_death(state, target)
    assert (life.move, life.line[0]) == ("B2", "B2")
    tries = {each.move: each for each in life.tries}
    assert tries.keys() == {"pass", "A1", "A2", "B1", "C1", "C2"}
    assert (tries["B1"].status, tries["B1"].reply) == ("ko", "B2")
    for move, each in tries.items():
        assert not each.works
        assert each.line[0] == each.reply
        assert pf.life_and_death(state.play(move), target).status == each.status
        if each.status == "alive":
            assert pf.life_and_death(state.play_all([move, *each.line]), target).status == "alive"


def test_a_move_that_is_as_good_is_said_to_be():
    life = pf.life_and_death(*corner("XXXXXXX XOOOOOX XO..OOX XO...OX", "second"))
    assert {life.move, *(each.move for each in life.tries if each.works)} == {"C1", "D1", "D2"}


def test_a_ko_that_was_just_taken_needs_a_threat():
    life = pf.life_and_death(diagram(KO).play_all("B1 A1 A2"), "B2")
    assert (life.status, life.move) == ("ko", None)


@pytest.mark.parametrize("rules", ["japanese", "chinese"])
def test_a_ten_thousand_year_ko_is_a_ko_and_a_seki_once_it_is_filled(rules):
    state, target = corner("XXXXXX OOOOOX OXX.OX .OX.OX", rules=rules)
    assert pf.life_and_death(state, target).status == "ko"
    assert pf.life_and_death(state.play_all("A1 pass B1"), target).status == "seki"


def test_the_best_ko_is_the_one_that_needs_the_fewest_threats():
    """White could start this ko, but Black would then take it first. So White waits."""
    life = pf.life_and_death(*corner("XXXXXX OOOOOX OXX.OX .OX.OX", "second"))
    assert (life.status, life.move) == ("ko", "pass")
    tries = {each.move: (each.status, each.works) for each in life.tries}
    assert tries == {"A1": ("dead", False), "D1": ("ko", False), "D2": ("ko", False)}


def test_a_wall_with_holes_is_read_as_far_as_they_matter():
    """White can crawl out along the first line, but not far."""
    life = pf.life_and_death(*corner("XXXXXXXXX OOOOXXXXX .X.O", "second"))
    assert life.status == "dead"
    assert "E1" in life.enclosure


def test_a_weak_stone_of_the_wall_is_read_with_the_space_behind_it():
    state, target = corner("XXXXXXXX OOOOXXXX .X.OX..X", "second")
    assert pf.life_and_death(state, target).status == "dead"


@pytest.mark.parametrize("rows", ["OOOO ...O", "....O . . . .", "XXXX OOOOO ....."])
def test_an_open_position_is_not_proven(rows):
    life = pf.life_and_death(*corner(rows))
    assert (life.status, life.move, life.why) == (None, None, "the position is open")


def test_limits_and_a_stop_are_obeyed():
    state, target = corner("XXXXXXXX .OOOOOOX ......OX ......OX .......X")
    assert pf.life_and_death(state, target, nodes=3000).nodes == 3000
    (stop := threading.Event()).set()
    life = pf.life_and_death(state, target, stop=stop)
    assert (life.status, life.why, life.nodes) == (None, "a limit was reached", 0)


@pytest.mark.parametrize(
    ("arguments", "limits", "message"),
    [
        ((GO.start(), "D4"), {}, "no stone on D4"),
        ((GO.start(), "Z99"), {}, "not a point"),
        ((GO.start(),), {}, "name a stone"),
        ((pf.game("tictactoe").start(), "a1"), {}, "is for go"),
        ((GO.start().play("D4"), "D4"), {"time": -1}, "time"),
        ((GO.start().play("D4"), "D4"), {"memory": 0}, "memory"),
    ],
)
def test_bad_input_is_refused(arguments, limits, message):
    with pytest.raises(pf.InputError, match=message):
        pf.life_and_death(*arguments, **limits)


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


def test_a_wall_is_not_safe_just_because_it_touches_what_is_unread():
    """Black's two stones have one liberty, behind which is open space."""
    life = pf.life_and_death(*corner("XXXXOOO OOOOXO .X.OX", "second"), nodes=100_000)
    assert life.status in ("alive", None)


def test_a_wall_that_is_shut_in_is_not_safe_whatever_its_liberties():
    """Black's wall has three liberties and a way out, but White blocks that and wins the race."""
    rows = "XXXXXXXXX XOOOOOOOX OOOOOOO XXXXXXO OOOOOX O..OOX.O O.X.OX.O"
    life = pf.life_and_death(corner(rows, "second", size=13)[0], "A3", nodes=20_000)
    assert (life.status, life.move) in [("alive", "G3"), (None, None)]


def test_stones_in_the_eye_of_a_doomed_group_are_not_dead():
    """White can take the two, but gets one eye. Black's wall is in a fight of its own."""
    rows = "OOOOOOOOO XXXXX...O OOXXX...O .O.XX...O XOOXX...O X.O.X...O"
    life = pf.life_and_death(corner(rows)[0], "A2", nodes=20_000)
    assert (life.status, life.why) == (None, "it depends on the chain at B2")


def test_capturing_nine_stones_need_not_make_two_eyes():
    life = pf.life_and_death(corner("XXXXXX OOOOOX XXXOOX XXXOOX XXX.OX", "second")[0], "A4")
    assert (life.status, life.move) == ("seki", "D1")


def test_an_approach_ko_of_many_moves_is_a_ko():
    rows = "XXXXXXXXXXXXXXX .X.X.X.X.X.X.XX OOOOOOOOOOOOOXX XXXXXOOXXXXXXXX .XXX.XOX"
    assert pf.life_and_death(*corner(rows, size=19), nodes=90_000).status == "ko"


def test_eternal_life_is_no_seki():
    life = pf.life_and_death(*corner("XXXXX OOOOXX .OOOOX XXXOOXXX X.O.XO.X", "second"))
    assert (life.status, life.why) == (None, "it turns on an endless cycle of captures")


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
        enclosure = enclosures.enclose(chains, POINT_NAMED["A3"], 20)
        mover = ATTACKER if position[1] == "first" else DEFENDER
        ko = enclosure.points.index(position[2]) if position[2] else NO_BIT
        winner = read(enclosure.pessimistic, ReadingQuery(mover, ATTACKER, ko=ko), 100_000)
        assert (winner == ATTACKER) == (position in captured), found[position]


@pytest.mark.parametrize("name", ["cc1-893", "cc1-900", "gop-10948", "gop-8755", "gop-17281"])
def test_problems(name):
    record = read_record(data(f"go/problems/{name}.sgf"))
    life = pf.life_and_death(record, nodes=100_000)
    assert life.move in [node.move for node in record.root.children]
