"""Conversations as Sabaki, Lizzie and gtp2ogs hold them, with answers read as each reads them."""

import re

import pytest
from katago_reference import G170, katago
from support import ROOT, data, program

WALLS = [f"play {colour} {x}{y}" for y in range(1, 10) for colour, x in ("wF", "bE")]


def moves_in(line):
    """The figures of each move in a line of commentary."""
    entries = [entry.split(" pv ")[0].split() for entry in line.split("info ")[1:]]
    return [dict(zip(words[::2], words[1::2], strict=True)) for words in entries]


def last_commentary(engine, command, interruption):
    """What an analysis has said by its end, and the answer to the command that ended it."""
    said = engine.until("info", command)
    engine.send(interruption)
    said += iter(lambda: engine.until("")[0], "")
    return said[0], moves_in(said[-1]), engine.ask("")


def test_sabaki_sets_up_a_position_that_is_no_handicap(session):
    commands = (ROOT / "tests/cases/protocols/setup-position.gtp").read_text().splitlines()
    assert session("go").ask(*commands) == "= B+1.5"


def test_sabaki_analyses_and_plays(session):
    engine = session("go:size=9", "mcts:rollouts=game,rave=3000,nodes=3000,seed=1")
    listed = engine.ask("name", "version", "protocol_version", "list_commands").split()
    assert {"kata-analyze", "kata-genmove_analyze", "set_free_handicap", "undo"} <= set(listed)
    engine.ask("komi 7.5", "boardsize 9", "clear_board", "play B E5", "play W C3", "undo")
    _, moves, answer = last_commentary(engine, "kata-analyze W 50", "protocol_version")
    assert answer == "= 2"
    assert min(int(move["visits"]) for move in moves) > 0
    assert not any("prior" in move for move in moves), "this player has no policy"
    played = engine.ask("kata-genmove_analyze W 50").splitlines()
    assert played[-1] == f"play {moves_in(played[-2])[0]['move']}"


def test_sabaki_and_lizzie_draw_the_right_conclusions_from_visits(session):
    engine = session("go:size=9", "best:nodes=3000,seed=1")
    moves = moves_in(engine.until("info", "kata-analyze B")[-1])
    visits, rates = ([float(move[key]) for move in moves] for key in ("visits", "winrate"))
    assert 2500 < sum(visits) <= 3000
    assert all(float(move["lcb"]) < float(move["winrate"]) for move in moves)
    heat = [count * rate for count, rate in zip(visits, rates, strict=True)]
    assert max(heat) == heat[0], "the move that Sabaki highlights"
    assert max(rates) == pytest.approx(rates[0], abs=0.05), "Sabaki's win rate"
    assert sum(heat) / sum(visits) == pytest.approx(rates[0], abs=0.05), "Lizzie's"


def test_lizzie_numbers_its_commands_and_interrupts_with_name(session):
    engine = session("go:size=9", "best:nodes=300,name=KataGo")
    assert engine.ask("1 name") == "=1 KataGo"
    assert re.fullmatch(r"=2 \d+\.\d+\S*", engine.ask("2 version"))
    engine.ask("3 boardsize 9", "4 komi 7.5", "5 play B E5")
    head, moves, answer = last_commentary(engine, "6 kata-analyze 10 ownership true", "7 name")
    assert (head, answer) == ("=6", "=7 KataGo")
    assert {"visits", "winrate", "scoreMean"} <= moves[0].keys()
    _, moves, _ = last_commentary(engine, "8 lz-analyze 10 allow w C3,G7 1", "9 undo")
    assert {move["move"] for move in moves} <= {"C3", "G7"}
    _, moves, _ = last_commentary(engine, "10 lz-analyze 10 avoid b E5 30 avoid w E5 30", "11 name")
    assert "E5" not in {move["move"] for move in moves}
    assert len(engine.ask("12 clear_board", "13 fixed_handicap 3").split()) == 4
    assert re.fullmatch(r"=15 [A-J]\d", engine.ask("14 time_settings 0 2 1", "15 genmove W"))


def test_gtp2ogs_plays_white_against_a_fixed_handicap(session):
    engine = session("go")
    assert "kata-list_time_settings" in engine.ask("list_commands\r").split()
    assert "fischer-capped" in engine.ask("kata-list_time_settings\r")
    engine.ask("boardsize 9", "clear_board", "komi 0.5", "play black c3", "play black g7")
    clocks = "time_left black 30 0", "time_left white 28 0"
    engine.ask("kata-time_settings fischer-capped 30 5 300 -1", *clocks, "genmove white")
    request = engine.last_request
    assert (request.state.record.handicap, request.state.record.compensation) == (2, 2)
    assert (request.limits.clock.remaining, request.limits.clock.increment) == (27, 4)
    assert (request.limits.time, request.playing) == (None, True)
    assert engine.ask("undo", *WALLS, "final_score") == "= B+6.5"
    assert engine.ask("kata-set-rules aga", "final_score") == "= B+7.5"


@pytest.mark.parametrize(
    ("settings", "left", "seconds"),
    [
        ("kgs-time_settings byoyomi 60 10 5", "9 5", 9),
        ("kgs-time_settings canadian 60 100 10", "3 1", 3),
        ("time_settings 0 5 1", "4 1", 4),
        ("time_settings 600 0 0", "2 0", 2),
        ("kata-time_settings fischer-capped 600 10 600 3", "600 0", 3),
    ],
)
def test_gtp2ogs_gets_its_move_with_a_second_to_spare(session, settings, left, seconds):
    engine = session("go:size=9")
    engine.ask("place_free_handicap 3", settings, f"time_left white {left}", "genmove white")
    assert 0 < engine.last_request.limits.budget()[1] <= seconds - 1


def test_a_handicap_is_presumed_as_katago_presumes_it(session):
    openings = [
        "play b C3|play b G7|play b C7",
        "play b C3|play b G7|play w E5|play b C7",
        "play b C3|play b G7|play w E5|play w C7",
        "play b C3|play b G7|play w E5|play w C7|undo",
        "play b C3|play w pass|play b G7|play w E5",
        "play b C3|play w E5|play b G7|play b C7",
        "set_free_handicap C3 G7|play b C7|play w E5",
        "fixed_handicap 4|play w E5|play w D5",
        "set_position b C3 b G7",
        "set_position b C3 b G7 w E5|play b C7",
    ]
    engine = session("go:size=9")
    presumes = {"assumeMultipleStartingBlackMovesAreHandicap": "true"}
    with katago(program("katago"), data(G170), defaultBoardSize=9, **presumes) as ask:
        for opening in openings:
            commands = ["clear_board", *opening.split("|")]
            theirs = re.search(r"HA\[(\d+)", [*map(ask, [*commands, "printsgf"])][-1])
            engine.ask(*commands, "reg_genmove w")
            assert engine.last_request.state.record.handicap == int(theirs[1]), opening
