"""The count of a finished game: statuses, dame and teire, and saying when it is not sure."""

import json
import tarfile

import pytest
from go_diagrams import GO, diagram
from support import ROOT, data

import plyforge as pf
from plyforge.games.go import states
from plyforge.games.go.counting.final_score import count
from plyforge.games.go.points import name_of, point_at
from plyforge.records import parse_records

BENT_FOUR = """
    .O..O..O.
    OOOOOOOOO
    XXXXXXXXX
    .X..X..X.
    XXXXXXXXX
    XXXXXX.X.
    OOXXXXXXX
    .OOOOX...
    XXX.OX...
"""
# Black lives in the corner by moving first, and dies otherwise.
UNSETTLED = """
    .X.X.X.
    XXXXXXX
    OOOOOOO
    .O.O.O.
    OOOOOOO
    XXXXO.O
    ...XOO.
"""


def case(name):
    return GO.position((ROOT / "tests/cases/verdicts" / name).read_text())


def test_a_seki_with_open_dame_lives():
    counted = count(case("seki-dame.sgf"))
    assert (counted.lead, counted.dead, counted.sure) == (-11.5, [], True)
    assert {"D1", "D2"} <= set(counted.to_json()["seki"])


def test_a_bulky_five_dies():
    counted = count(case("nakade.sgf"))
    assert (counted.lead, len(counted.dead), counted.sure) == (-29.5, 10, True)


@pytest.mark.parametrize(
    ("rules", "is_dead", "sure"),
    [("japanese", True, True), ("chinese", True, False), ("tromp-taylor", False, True)],
)
def test_bent_four_follows_the_rules(rules, is_dead, sure):
    counted = count(diagram(BENT_FOUR, rules=rules))
    assert ("B2" in counted.dead, "A1" in counted.dead, counted.sure) == (is_dead, False, sure)


@pytest.mark.parametrize("to_move", ["first", "second"])
def test_a_connection_that_the_dame_force_costs_a_point(to_move):
    """Whoever fills the dame on E7, Black must then connect on C7."""
    picture = ".X.X.O. XXXOOOO .XXO.O. XXXOOOO .XXXO.O XXXXOOO .X.XO.O"
    state = diagram(picture, to_move, "japanese", 0)
    filled = count(state).to_json()["filled"]
    assert sorted(filled["first"] + filled["second"]) == ["C7", "E7"]
    assert count(state).lead == 5 - 5


@pytest.mark.parametrize("to_move", ["first", "second"])
def test_a_side_gets_only_one_of_two_connections_that_are_miai(to_move):
    """With both B7 and D7, Black would not have to connect on C8."""
    picture = "XX.XX.X. X.X.XXXX .OOOOOOO OOOOOOOO O.O.OOOO OOOOOOOO OOOOOOOO OOOOOOOO"
    counted = count(diagram(picture, to_move, "japanese", 0))
    assert "C8" in counted.to_json()["filled"]["first"]
    assert counted.lead == 2 - 2


def test_area_scoring_gives_the_last_dame_to_the_mover():
    picture = ".X.O. XXXOO .XOO. XXXOO .XXO."
    leads = [count(diagram(picture, side, komi=0)).lead for side in ("first", "second")]
    assert leads == [3, 1]


def test_a_group_whose_life_depends_on_the_move_is_unclear():
    state = diagram(UNSETTLED, rules="japanese").play_all("pass pass")
    counted = count(state)
    assert (counted.sure, counted.unclear) == (False, [["D1", "A2", "B2", "C2", "D2"]])
    assert "D1" in counted.question
    assert state.settle().outcome.reason == "unsure-count"
    ruled = count(state.agree(["A2"]))
    assert (ruled.sure, ruled.state.outcome.reason) == (True, "dead-stones-agreed")


@pytest.mark.parametrize("moves", ["", ";B[cc];W[gg]", ";B[pd];W[dp];B[pp];W[dd]"])
def test_an_open_board_is_never_sure(moves):
    assert not count(GO.position(f"(;SZ[19]{moves})")).sure


def test_a_close_count_is_sure_only_once_the_dame_are_filled():
    state = diagram(".X.O. XXXOO .XOO. XXXOO .XXO.", rules="japanese", komi=0.5)
    assert (count(state).lead, count(state).sure) == (-0.5, False)
    assert (count(state.play("C5")).lead, count(state.play("C5")).sure) == (-0.5, True)


def test_agreeing_gives_the_same_count_and_survives_sgf():
    for name in ("nakade.sgf", "seki-dame.sgf"):
        settled = case(name).settle()
        assert case(name).agree(count(case(name)).dead).outcome == settled.outcome
        assert GO.position(settled.position).outcome == settled.outcome


def test_a_move_after_the_count_forgets_it():
    state = case("seki-dame.sgf")
    assert states.score(state.settle().resume().play("A5")) == states.score(
        state.resume().play("A5")
    )


def test_other_games_do_not_resume():
    over = pf.game("tictactoe").start().play_all("a1 b1 a2 b2 a3")
    assert over.resume().outcome == over.outcome


def test_no_stone_of_real_endings_has_the_wrong_status():
    paths = sorted(data("go/endings").glob("*.json"))
    for path in paths:
        ending = json.loads(path.read_text())
        rows = [row.translate(str.maketrans(" bBW", ".XXO")) for row in ending["board"]]
        is_dead = {
            name_of(point_at(len(rows) - row, column + 1)): owner != {"X": "B", "O": "W"}[stone]
            for row, marks in enumerate(zip(rows, ending["correct_ownership"], strict=True))
            for column, (stone, owner) in enumerate(zip(*marks, strict=True))
            if stone != "." and owner != "*"
        }
        dead = count(diagram(" ".join(rows), rules="japanese")).dead
        assert {stone: stone in dead for stone in is_dead} == is_dead, path.name
    assert paths


def professional_leads(part, names):
    found = {}
    with tarfile.open(data(f"go/games/pro-19x19/part-{part}.tar.xz")) as archive:
        for member in archive:
            if (name := member.name.removeprefix("pro-19x19/").removesuffix(".sgf")) in names:
                record = next(parse_records(archive.extractfile(member).read().decode()))
                found[name] = count(record.state_at()).lead
    return found


def test_professional_games_get_their_recorded_results():
    """Each has dame left, and connections that they force."""
    wanted = {"Tengen43P12": 7.5, "HakataKamachi01P01": 2.5, "LG0724": -0.5, "FMeijin13W15": -6.5}
    assert professional_leads(1, wanted) == wanted


def test_no_chain_is_defended_by_invading_the_opponents_territory():
    wanted = {"Oza69S08": 3.5, "Oteai1968307": 3.0}
    assert professional_leads(3, wanted) == wanted


def test_a_large_group_is_not_surely_dead_by_the_points_near_it():
    """White won this game by a point and a half, so its group in the lower left is not dead."""
    with tarfile.open(data("go/games/pro-19x19/part-8.tar.xz")) as archive:
        member = next(each for each in archive if each.name.endswith("/Gosei20T13.sgf"))
        text = archive.extractfile(member).read().decode("latin-1")
    counted = count(next(parse_records(text)).state_at())
    assert counted.winner == "second" or not counted.sure
