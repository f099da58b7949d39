import math
import threading

import pytest

import plyforge as pf

MATE_IN_ONE = "position fen k7/8/1K6/8/8/8/8/7R w - - 0 1"
MATE_IN_TWO = "position fen k7/8/2K5/8/8/8/8/7R w - - 0 1"


def answers(lines):
    return [line for line in lines if line.startswith(("bestmove", "checkmate"))]


@pytest.mark.parametrize(("go", "release"), [("infinite", "stop"), ("ponder", "ponderhit")])
def test_a_mate_in_one_is_held_back_until_released(session, go, release):
    engine = session("chess", "best")
    lines = engine.until("info depth 1 multipv 1 score mate 1", MATE_IN_ONE, f"go {go}")
    for _ in range(20):
        lines += engine.until("readyok", "isready")
    assert answers(lines) == []
    assert answers(engine.until("readyok", release, "stop", "isready")) == ["bestmove h1h8"]
    assert engine.until("readyok", "stop", "ponderhit", "isready") == ["readyok"]


def test_the_greeting_does_not_wait_for_the_player_but_isready_does(session):
    made = threading.Event()

    def slowly(spec, game, **options):
        made.wait()
        return pf.player(spec, game)

    engine = session("chess", "first", make_player=slowly)
    assert "readyok" not in engine.until("uciok", "isready", "uci")
    made.set()
    assert engine.until("readyok") == ["readyok"]


def test_the_clock_starts_at_ponderhit(session):
    engine = session("chess")
    engine.until("readyok", "position startpos moves e2e4", "isready")
    engine.until("readyok", "go ponder wtime 1000 btime 90000 binc 500 movestogo 3", "isready")
    engine.until("bestmove", "ponderhit")
    pondering, playing = (request.limits for request in engine.session.player.requests)
    assert (pondering.time, pondering.clock) == (math.inf, None)
    assert 80 < playing.clock.remaining < 90
    assert (playing.time, playing.clock.increment, playing.clock.moves_to_go) == (None, 0.47, 3)


def test_every_go_gets_one_answer(session):
    lines = session("chess").until("readyok", *["go infinite", "go ponder"] * 2, "stop", "isready")
    assert len(answers(lines)) == 4


def test_several_lines_among_some_moves(session):
    engine = session("chess", "best")
    options = "setoption name multipv value 3", "setoption name Threads value 2"
    lines = engine.until("bestmove", *options, "go searchmoves a2a3 e2e5 h2h4 depth 3")
    assert "e2e5" in lines[0]
    assert [line.split()[4] for line in lines[-3:-1]] == ["1", "2"]
    assert {line.split(" pv ")[1][:4] for line in lines[1:-1]} == {"a2a3", "h2h4"}


def test_go_mate(session):
    lines = session("chess", "best").until("bestmove", MATE_IN_TWO, "go mate 2")
    assert " score mate 2 " in lines[-2]


def test_options_reach_the_player(session):
    engine = session("chess", "best")
    engine.until("readyok", "setoption name Hash value 2", "setoption name Clear Hash", "isready")
    assert engine.session.player.megabytes == 2
    lines = engine.until("bestmove", "setoption name Player value alphabeta:depth=2", "go depth 9")
    assert lines[-2].startswith("info depth 2 ")
    assert engine.session.player.megabytes == 2
    assert engine.until("readyok", "setoption name Player value first", "isready") == ["readyok"]
    assert "unknown player" in engine.until("info", "setoption name Player value nobody")[0]
    assert engine.session.player.name == "first"


def test_a_position_plays_on_past_a_claimable_draw(session):
    engine = session("chess")
    for times in (1, 3, 2):
        engine.until("bestmove", "position startpos moves" + " g1f3 g8f6 f3g1 f6g8" * times, "go")
        assert len(engine.last_request.state.moves) == 4 * times
    assert answers(
        engine.until("bestmove", "position fen k7/8/K7/8/8/8/8/8 b - - 120 90", "go")
    ) == ["bestmove a8b8"]


@pytest.mark.parametrize(
    ("game", "position", "lines"),
    [
        ("chess", f"{MATE_IN_ONE} moves h1h8", ["info depth 0 score mate 0", "bestmove 0000"]),
        (
            "chess",
            "position fen k7/8/1Q6/8/8/8/8/K7 b - - 0 1",
            ["info depth 0 score cp 0", "bestmove 0000"],
        ),
        (
            "shogi",
            "position sfen 4k4/9/4P4/9/9/9/9/9/4K4 b G 1 moves G*5b",
            ["info depth 0 score mate -0", "bestmove resign"],
        ),
    ],
)
def test_a_finished_game_has_no_move(session, game, position, lines):
    assert session(game).until("bestmove", position, "go depth 1") == lines


@pytest.mark.parametrize(
    "line",
    [
        *("xyzzy", "\x00\ufffd", "position", "position fen", "position fen 8/8 w", "setoption"),
        *("position startpos moves e2e5", "setoption name Hash value lots", "setoption name é"),
        *("setoption name Threads value 0", "setoption name Player value uci:no-such-engine"),
    ],
)
def test_a_bad_line_is_reported_and_survived(session, line):
    engine = session("chess")
    complaint, _ = engine.until("readyok", line, "", "joho \t isready")
    assert complaint.startswith("info string ")
    assert complaint.isascii()
    assert engine.until("bestmove", "position startpos", "go")[-1] != "bestmove 0000"


def test_a_bad_position_is_not_mistaken_for_the_one_before(session):
    engine = session("chess")
    lines = engine.until("bestmove", "position startpos moves e2e4 e2e4", "go")
    assert lines[-1] == "bestmove 0000"


def test_the_end_of_input_lets_a_limited_search_finish(session):
    lines = session("chess", "best").until("bestmove", "go depth 7", None)
    assert lines[-2].startswith("info depth 7 ")


def test_usi_has_its_own_words(session):
    engine = session("shogi")
    names = [line.split(" type ")[0].split()[2:] for line in engine.until("usiok", "usi")[2:-1]]
    assert ["USI_Hash"] in names
    assert {len(name) for name in names} == {1}
    setup = "setoption name USI_Ponder value true", "usinewgame", "position startpos moves 7g7f"
    assert engine.until("readyok", *setup, "isready") == ["readyok"]
    engine.until("bestmove", "go btime 0 wtime 0 byoyomi 60000")
    assert 50 < engine.last_request.limits.clock.byoyomi < 60
    engine.session.player.resigns = True
    assert engine.until("bestmove", "go ponder", "gameover lose")[-1] == "bestmove resign"


@pytest.mark.parametrize(
    ("sfen", "go", "answer"),
    [
        ("4k4/9/4P4/9/9/9/9/9/9 b G 1", "go mate infinite", "checkmate G*5b"),
        ("4k4/9/9/9/9/9/9/9/9 b P 1", "go mate 60000", "checkmate nomate"),
    ],
)
def test_usi_solves_mating_problems(session, sfen, go, answer):
    assert session("shogi").until("checkmate", f"position sfen {sfen}", go)[-1] == answer
