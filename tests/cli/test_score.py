"""`score go` and `solve go --target`."""

import io

from support import ROOT, run, run_json

import plyforge as pf
from plyforge.cli.go import ask_about_unclear
from plyforge.games.go.counting.final_score import count

CASES = ROOT / "tests/cases/verdicts"
UNSETTLED = "(;SZ[7]KM[0.5]RU[Japanese]AB[ab:gb][af:df][dg]AW[ac:gc][ae:ge][ef][eg][bd][dd])"


def test_score_a_record():
    [counted] = run_json("score", "go", "--record", CASES / "nakade.sgf")
    facts = [counted[key] for key in ("winner", "margin", "sure", "rules", "komi")]
    assert facts == ["second", 29.5, True, "japanese", 6.5]
    assert "A1" in counted["dead"]


def test_an_unclear_status_is_said_and_can_be_ruled():
    shown = run("score", "go", "--position", UNSETTLED).stdout
    assert all(part in shown for part in ("Estimate", "Japanese rules, komi 0.5", "D1", "--dead"))
    [ruled] = run_json("score", "go", "--position", UNSETTLED, "--dead", "D1")
    assert (ruled["sure"], len(ruled["dead"])) == (True, 5)


def test_a_person_is_asked(monkeypatch):
    state = pf.game("go").position(UNSETTLED)
    monkeypatch.setattr("sys.stdin", io.StringIO("what?\nYes\n"))
    ruled = ask_about_unclear(state, count(state))
    assert (ruled.sure, len(ruled.dead)) == (True, 5)


def test_only_go_is_counted():
    assert "is for go" in run("score", "chess", "--moves", "e4", status=2).stderr


def test_the_straight_three_is_killed():
    [life] = run_json("solve", "go", "--record", CASES / "straight-three.sgf", "--target", "A2")
    assert (life["move"], life["status"]) == ("B1", "dead")


def test_a_problem_starts_at_its_mark_and_not_at_its_answer():
    problem = (CASES / "straight-three.sgf").read_text().replace(")", "MA[ar];B[bs];W[as])")
    assert (
        "A2 with Black to move: dead\nMove: B1" in run("solve", "go", "--position", problem).stdout
    )


def test_a_mark_on_an_empty_point_is_said_to_be_no_target():
    ended = "(;SZ[2]AB[aa]MA[bb];W[];B[])"
    assert "No MA mark is on a stone" in run("solve", "go", "--position", ended).stderr


def test_each_try_is_shown_with_its_refutation():
    arguments = "solve", "go", "--record", CASES / "straight-three.sgf", "--target", "a2"
    assert "Other tries:\n  pass  alive by B1\n    A1  alive by B1" in run(*arguments).stdout
    [life] = run_json(*arguments)
    refuted = {"move": "C1", "status": "alive", "works": False, "reply": "B1", "line": ["B1"]}
    assert refuted in life["tries"]


def test_an_open_position_is_not_proven():
    arguments = "solve", "go:size=9", "--moves", "E5", "--target", "E5"
    assert "not proven, as the position is open" in run(*arguments).stdout
