import subprocess

import pytest
from support import program

from plyforge import Clock
from plyforge.protocols.gtp.clock import GtpClock, TimeSettings

GO = "go:size=9"
DEAD_STONE = "plyforge-position (;SZ[9]KM[0]AB[ba:bi][ea:ei][ce:de]AW[fa:fi][ha:hi][ae][af])"


def stones(engine):
    rows = engine.ask("showboard").splitlines()
    return "".join(mark for row in rows if row.strip()[0].isdigit() for mark in row if mark in "XO")


def budget(engine, *commands):
    engine.ask(*commands)
    return engine.last_request.limits.budget()[0]


def test_ids_comments_and_control_characters(session):
    engine = session("tictactoe")
    engine.send("", "  # only a comment")
    assert engine.ask("12\tprotocol_\x01version\r # why") == "=12 2"
    assert engine.ask("7 fly") == "?7 unknown command"
    assert engine.ask("8") == "?8 unknown command"
    assert engine.ask("known_command genmove") == "= true"
    assert engine.ask("known_command loadsgf") == "= false"
    assert engine.ask("9 quit") == "=9"


@pytest.mark.parametrize(
    ("command", "error"),
    [
        *[(bad, "syntax error") for bad in ("play b", "play red A1", "play b I3", "genmove")],
        *[(bad, "syntax error") for bad in ("boardsize x", "boardsize -9", "komi nan", "undo 1")],
        *[(bad, "syntax error") for bad in ("time_settings 1 2", "time_left b 1 x")],
        ("final_status_list ill", "syntax error"),
        ("kata-time_settings fischer-capped 30 5 20 -1", "syntax error"),
        ("kata-time_settings fischer -30 5", "syntax error"),
        ("set_position b A1 w", "syntax error"),
        ("set_position b A1 b a1", "a point is given twice"),
        ("set_position b A1 w A2 w B1", "the chain at A1 has no liberty"),
        ("play w c3", "illegal move"),
        ("play w T19", "illegal move"),
        ("boardsize 26", "unacceptable size"),
        ("fixed_handicap 2", "board not empty"),
        ("set_free_handicap A1 A2", "board not empty"),
        ("loadsgf no-such.sgf", "cannot load file"),
        ("loadsgf .", "cannot load file"),
    ],
)
def test_a_failed_command_changes_nothing(session, command, error):
    engine = session(GO)
    before = engine.ask("play black C3", "showboard")
    assert engine.ask(command) == f"? {error}"
    assert engine.ask("showboard") == before


def test_a_resignation_is_not_a_move(session):
    engine = session(GO)
    engine.ask("play b C3")
    engine.session.player.resigns = True
    assert engine.ask("genmove w") == "= resign"
    assert engine.ask("undo") == "="
    assert stones(engine) == ""
    assert engine.ask("undo") == "? cannot undo"


def test_moves_out_of_turn_and_after_two_passes(session):
    engine = session(GO)
    engine.ask("boardsize 5", "play w A1", "play w B1", "play b pass", "play w PASS")
    assert engine.ask("reg_genmove w") == engine.ask("genmove w") == "= E5"
    assert stones(engine) == "OOO"


def test_ko_and_undoing_a_capture(session):
    engine = session(GO)
    engine.ask("plyforge-position (;SZ[5]AB[ab][ba]AW[ca][bb])", "play w A5")
    assert engine.ask("play b B5") == "? illegal move"
    engine.ask("undo")
    assert stones(engine) == "XOXO"


def test_handicaps(session):
    engine = session(GO)
    for bad in ("A1", "A1 a1", "A1 pass", "A1 T19"):
        assert engine.ask(f"set_free_handicap {bad}") == "? bad vertex list"
    assert engine.ask("fixed_handicap 10") == "? invalid number of stones"
    assert len(set(engine.ask("place_free_handicap 12").split()[1:])) == 12
    assert engine.ask("undo") == "? cannot undo"
    assert engine.ask("clear_board", "set_free_handicap A1 b2") == "="
    assert stones(engine) == "XX"


def test_set_position_begins_again(session):
    engine = session(GO)
    engine.ask("play b C3", "set_position W A9 B B9 white J1")
    assert (stones(engine), engine.ask("undo")) == ("OXO", "? cannot undo")
    assert "Black to move" in engine.ask("showboard")
    engine.ask("set_position")
    assert stones(engine) == ""


def test_a_handicap_that_is_stated_or_waived_is_not_presumed(session):
    engine = session(GO)
    assert "handicap" not in engine.ask("plyforge-position (;SZ[9]AB[cc][gg])", "showboard")
    assert "handicap 2" in engine.ask("clear_board", "play b C3", "play b G7", "showboard")
    rules = engine.ask("kata-set-rule whiteHandicapBonus 0", "kata-get-rules")
    assert '"scoring":"AREA","suicide":false,"tax":"NONE","whiteHandicapBonus":"0"' in rules
    assert "handicap" not in engine.ask("showboard")
    assert "handicap 2" in engine.ask("kata-set-rules chinese", "showboard")


def test_fixed_handicaps_are_gnu_gos(session):
    commands = [
        command
        for size in (5, 7, 8, 9, 13, 19)
        for count in range(1, 11)
        for command in (f"boardsize {size}", f"fixed_handicap {count}")
    ]
    gnugo = [program("gnugo"), "--mode", "gtp"]
    theirs = subprocess.check_output(gnugo, input="\n".join(commands) + "\n", text=True)
    engine = session(GO)
    for command, answer in zip(commands, theirs.strip().split("\n\n"), strict=True):
        ours = engine.ask(command)
        assert ours[0] == answer[0] == "?" or set(ours.split()) == set(answer.split()), command


def test_scoring_takes_dead_stones_off(session):
    engine = session(GO)
    assert engine.ask(DEAD_STONE, "play b pass", "play w pass", "final_score") == "= B+9"
    assert engine.ask("final_status_list dead") == "= A4 A5"
    assert len(engine.ask("final_status_list alive").splitlines()) == 3
    assert engine.ask("komi 9", "undo", "final_score") == "= 0"
    assert engine.ask("komi 5000.5", "final_score") == "= W+4991.5"
    engine.ask("kgs-genmove_cleanup b")
    assert "pass" not in engine.last_request.moves


def test_seki(session):
    engine = session(GO)
    engine.ask("plyforge-position (;SZ[5]KM[0]AB[ba][ab:ce]AW[da][db:ee])")
    assert len(engine.ask("final_status_list seki").split()[1:]) == 22
    assert engine.ask("final_score") == "= B+4"


def test_loadsgf(session, tmp_path):
    path = tmp_path / "game.sgf"
    path.write_text("(;GM[1]SZ[5]KM[2]AB[ee];W[aa];B[bb];W[cc])")
    engine = session(GO)
    for number, expected in (("1", "X"), ("3", "OXX"), ("99", "OXOX"), ("", "OXOX")):
        assert engine.ask(f"loadsgf {path} {number}") == "="
        assert stones(engine) == expected
    assert "komi 2" in engine.ask("undo", "showboard")
    assert engine.ask("genmove w") == "= E5"
    many_warnings = "".join(f";B[{x}{y}]" for x in "abcdefghijk" for y in "abcdefghijk")
    for broken in ("no game", f"(;SZ[19]{many_warnings};W[aa])", "(;SZ[9];B[aa];W[aa];B[bb])"):
        path.write_text(broken)
        assert engine.ask(f"loadsgf {path}") == "? cannot load file"
    assert "Rules aga, komi 2" in engine.ask("kgs-rules aga", f"loadsgf {path} 2", "showboard")


def test_new_time_settings_take_effect(session):
    engine = session(GO)
    short = budget(engine, "time_settings 0 2 1", "genmove b")
    assert 1 < short < 2 < budget(engine, "time_settings 0 20 1", "genmove w") < 20
    assert budget(engine, "time_settings 0 1 0", "time_left b 0 0", "genmove b") == 1
    assert budget(engine, "time_settings 600 30 5", "time_left w 4 2", "genmove w") < 2
    assert 25 < budget(engine, "kgs-time_settings byoyomi 0 30 5", "time_left b 30 5", "genmove b")
    assert budget(engine, "kata-time_settings fischer 0.5 0.1", "genmove w") < 0.2


@pytest.mark.parametrize(("lag", "period", "left"), [(None, 30, 29), (None, 1, 0.8), (3, 30, 27)])
def test_the_lag_suits_the_time_control_unless_it_is_given(session, lag, period, left):
    engine = session(GO, lag=lag)
    engine.ask(f"time_settings 0 {period} 1", "genmove b")
    assert engine.last_request.limits.clock == Clock(0, byoyomi=left)


def test_every_move_of_a_canadian_period_may_lag(session):
    engine = session(GO)
    engine.ask("time_settings 0 100 25", "genmove b")
    assert engine.last_request.limits.clock == Clock(75, moves_to_go=25)


def test_an_increment_stops_at_the_cap():
    timer = GtpClock(TimeSettings.named("fischer-capped", [10, 5, 12, -1]))
    timer.spend(1)
    assert timer.clock() == Clock(12, 5)


def test_a_timer_runs_from_main_time_through_periods():
    timer = GtpClock(TimeSettings(10, period=6, stones=3))
    assert timer.clock() == Clock(10, byoyomi=2)
    timer.spend(11)
    assert timer.clock() == Clock(5, moves_to_go=2)
    timer.spend(1)
    assert timer.clock() == Clock(0, byoyomi=4)
    timer.spend(3)
    assert timer.clock() == Clock(6, moves_to_go=3)


def test_another_game(session):
    engine = session("tictactoe", "first")
    assert engine.ask("boardsize 19") == "? unacceptable size"
    assert engine.ask("boardsize 3", "komi 6.5", "play w b2") == "? illegal move"
    assert engine.ask("final_score") == "? cannot score"
    engine.ask(*["genmove b", "genmove o"] * 3, "genmove x")
    assert engine.ask("genmove w") == "= pass"
    assert engine.ask("final_score") == "= B+1"
    assert engine.ask("plyforge-player tactician") == "= tactician"
    assert "unknown player" in engine.ask("plyforge-player nobody")
