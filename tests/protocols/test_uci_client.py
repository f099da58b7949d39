import math
import threading

import pytest
from support import program

import plyforge as pf
from plyforge.errors import PlayerFault

MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


def move_of(player, **limits):
    return player.analyze(player.game.start(), **limits)


def test_the_whole_conversation(mock):
    reply = (
        "go:info depth 2 multipv 1 score cp 9 pv h1h7 a8b8|info string hello"
        "|info depth 2 multipv 2 score cp 1 nodes 77 pv c6c7 a8a1|bestmove h1h7 ponder a8b8"
    )
    player = mock("uci", "chess", reply, **{"play style": "very risky", "Clear Hash": ""})
    state = player.game.position(MATE_IN_TWO).play_all("h1h2 a8b8 h2h1 b8a8")
    analysis = player.analyze(state, depth=2, multipv=5, moves=["Rh7", "Kc7"])
    player.close()
    assert mock.heard() == [
        "uci",
        "setoption name Threads value 1",
        "setoption name OwnBook value false",
        "setoption name Play Style value Very Risky",
        "setoption name Clear Hash",
        *("isready", "ucinewgame", "isready"),
        "setoption name MultiPV value 3",
        f"position fen {MATE_IN_TWO} moves h1h2 a8b8 h2h1 b8a8",
        "go depth 2 searchmoves h1h7 c6c7",
        "quit",
    ]
    assert [line.pv for line in analysis.lines] == [["h1h7", "a8b8"], ["c6c7"]]
    assert (analysis.score.points, analysis.depth, analysis.nodes) == (0.09, 2, 77)


def test_a_teacher_at_depth_one_values_several_moves_in_one_search(mock):
    reply = (
        "go:info depth 1 multipv 1 score cp 400 nodes 2 pv h1h7 a8b8"
        "|info depth 1 multipv 2 score cp 50 lowerbound pv c6c7|bestmove h1h7"
        "/info depth 1 multipv 1 score cp 1 pv h1h2|bestmove h1h2"
        "/info depth 1 score cp -400 pv a8b8|bestmove a8b8"
    )
    player = mock("uci", "chess", reply, depth=1)
    state = player.game.position(MATE_IN_TWO)
    assert player._values_after(state, ["h1h7", "c6c7"]) == {"h1h7": math.tanh(1)}
    # It ignores `searchmoves` this time, so it is asked about the position after the move.
    assert player._values_after(state, ["h1h7"]) == {"h1h7": math.tanh(1)}
    player.close()
    assert mock.heard()[-3:-1] == [f"position fen {MATE_IN_TWO} moves h1h7", "go depth 1"]


@pytest.mark.parametrize(
    ("script", "reason", "words"),
    [
        ("uci:HANG", "time", "no uciok"),
        ("isready:HANG", "time", "no readyok"),
        ("go:HANG", "time", "no move"),
        ("go:EXIT", "crash", "status 3"),
        ("go:FLOOD", "flood", "bytes"),
        ("go:bestmove e2e5", "illegal-move", "e2e5"),
        ("go:bestmove (none)", "illegal-move", "none"),
        ("go:bestmove", "illegal-move", "not legal"),
        ("isready:copyprotection error|readyok", "protocol", "copy protection"),
    ],
)
def test_a_fault_has_a_reason(mock, script, reason, words):
    player = mock("uci", "chess", script, timeout=2 if reason == "time" else 60)
    with pytest.raises(PlayerFault, match=f"mock .*{words}") as caught:
        move_of(player, depth=1)
    assert caught.value.reason == reason


def test_an_engine_that_exits_at_move_three_is_started_again(mock):
    player = mock("uci", "chess", "go:bestmove e2e4/bestmove d2d4/EXIT")
    assert [move_of(player).move, move_of(player).move] == ["e2e4", "d2d4"]
    with pytest.raises(PlayerFault):
        move_of(player)
    player.new_game()
    assert move_of(player).move == "e2e4"


def test_an_engine_is_stopped_when_late_or_when_asked(mock):
    player = mock("uci", "chess", "stop:bestmove e2e4")
    assert move_of(player, time=0.01).move == "e2e4"
    (stop := threading.Event()).set()
    assert move_of(player, time=math.inf, stop=stop).move == "e2e4"
    assert mock.heard()[-2:] == ["go infinite", "stop"]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"Hsh": 1}, "unknown Mock option 'Hsh'"), ({"Threads": 9}, "from 1 to 8")],
)
def test_an_option_that_the_engine_does_not_take(mock, options, words):
    with pytest.raises(pf.OptionError, match=words):
        mock("uci", "chess", **options).prepare()


@pytest.mark.parametrize("score", ["-0", "-"])
def test_a_usi_engine_is_mated_and_resigns(mock, score):
    analysis = move_of(
        mock("usi", "shogi", f"go:info score mate {score}|bestmove resign", memory=8)
    )
    assert (analysis.resign, analysis.score.result) == (True, "loss")
    assert "setoption name USI_Hash value 8" in mock.heard()


def test_a_usi_game_is_ended_before_the_next(mock):
    player = mock("usi", "shogi", "go:bestmove 7g7f")
    move_of(player)
    assert mock.heard()[-4:-1] == ["isready", "usinewgame", "position startpos"]
    player.new_game()
    assert mock.heard() == ["gameover draw", "isready", "usinewgame"]


def test_a_usi_engine_declares_a_win(mock):
    player = mock("usi", "shogi", "go:bestmove win")
    state = player.game.position("+R+BGG1SS2/+P+P+P+P5/4K4/9/9/9/9/9/4k4 b 10P 1")
    assert player.analyze(state).move == "win"
    with pytest.raises(PlayerFault, match="not legal"):
        move_of(player)


@pytest.mark.parametrize("name", ["stockfish", "glaurung", "toga2", "ethereal-chess"])
def test_real_chess_engines(name):
    program(name)
    game = pf.game("chess")
    with pf.player(f"uci:{name},Hash=16", game) as player:
        mating = player.analyze(game.position(MATE_IN_TWO).play_all("Kc7 Ka7"), depth=4)
        assert (mating.move, mating.score) == ("h1a1", pf.Score.proof("win", 1))
        assert move_of(player, clock=pf.Clock(0.5, 0.01)).move in game.start().legal_moves()


def test_an_engine_that_ignores_searchmoves_is_asked_about_each_move(mock):
    replies = (
        "go:info depth 3 score cp 30 pv e2e4|bestmove e2e4"
        "/info depth 2 score cp 20 nodes 5 pv e7e5|bestmove e7e5"
        "/info depth 2 score cp -10 nodes 6 pv d7d5|bestmove d7d5"
    )
    player, updates = mock("uci", "chess", replies), []
    analysis = move_of(player, depth=3, moves=["a3", "d4"], multipv=2, on_update=updates.append)
    lines = [(line.pv, line.score.points) for line in analysis.lines]
    assert lines == [(["d2d4", "d7d5"], 0.1), (["a2a3", "e7e5"], -0.2)]
    assert (analysis.depth, analysis.nodes, updates) == (3, 11, [])
    mock.heard()
    move_of(player, nodes=50, moves=["d4"])
    assert mock.heard() == ["position startpos moves d2d4", "go nodes 50"]


def test_ethereal_knows_neither_searchmoves_nor_nodes():
    program("ethereal-chess")
    game = pf.game("chess")
    state = game.start().play_all("e4 e5 Nf3 Qh4")
    with pf.player("uci:ethereal-chess", game) as player:
        best = player.analyze(state, nodes=20_000)
        assert (best.move, best.depth > 4, 10_000 <= best.nodes < 60_000) == ("f3h4", True, True)
        others = player.analyze(state, nodes=20_000, moves=["Nc3", "Ke2"])
        assert others.move == "b1c3"
        assert others.score.points < best.score.points - 5
        stop = threading.Event()
        endless = {"time": math.inf, "stop": stop, "on_update": lambda _: stop.set()}
        assert player.analyze(state, moves=["Nc3", "Nxh4"], **endless).move == "f3h4"
        problem = game.position("k7/8/1K6/8/8/8/8/7R w - - 0 1")
        mates = player.analyze(problem, depth=8, moves=["Rh7", "Rh8"], multipv=2).lines
        assert [(line.move, line.score.plies) for line in mates] == [("h1h8", 1), ("h1h7", 3)]


def test_a_review_by_ethereal():
    program("ethereal-chess")
    [record] = pf.parse_records("1. e4 e5 2. Nf3 Qh4 3. Nxh4 *")
    review = pf.review_record(record, "uci:ethereal-chess", nodes=20_000)
    assert [move.move for move in review.moves if move.verdict == "blunder"] == ["d8h4"]


def test_chess960_is_switched_on_and_off(mock):
    greeting = "uci:option name UCI_Chess960 type check default false|uciok"
    player = mock("uci", "chess", greeting, "go:bestmove b1a1/bestmove e2e4")
    fen = "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w KQkq - 0 1"
    assert player.analyze(player.game.position(fen), depth=1).move == "b1a1"
    move_of(player, depth=1)
    assert mock.heard()[-6:] == [
        *("setoption name UCI_Chess960 value true", f"position fen {fen}", "go depth 1"),
        *("setoption name UCI_Chess960 value false", "position startpos", "go depth 1"),
    ]
    with pytest.raises(pf.InputError, match="cannot play Chess960"):
        move_of(mock("uci", "chess:start=0"))


@pytest.mark.parametrize("name", ["stockfish", "ethereal-chess"])
def test_real_engines_castle_in_chess960(name):
    program(name)
    game = pf.game("chess:chess960=on")
    with pf.player(f"uci:{name}", game) as player:
        mating = player.analyze(game.position("2rkr3/2p1p3/8/8/8/8/8/RK6 w A - 0 1"), depth=4)
        assert (mating.move, mating.score) == ("b1a1", pf.Score.proof("win", 1))


def test_an_engine_hears_the_game_from_after_its_last_null_move(mock):
    player = mock("uci", "chess", "go:bestmove e7e5")
    player.analyze(player.game.start().play_all("e4 0000 d4"), depth=1)
    fen = player.game.start().play_all("e4 0000").position
    assert mock.heard()[-2] == f"position fen {fen} moves d2d4"


def test_fairy_stockfish_is_given_its_own_time_twice(tmp_path):
    program("fairy-stockfish")
    game = pf.game("shogi")
    with pf.player("usi:fairy-stockfish", game, log=tmp_path / "log") as player:
        problem = game.position("4k4/9/4P4/9/9/9/9/9/4K4 b G 1")
        analysis = player.analyze(problem, clock=pf.Clock(10, opponent=pf.Clock(600)))
    assert (analysis.move, analysis.score) == ("G*5b", pf.Score.proof("win", 1))
    assert "go btime 10000 wtime 10000" in (tmp_path / "log").read_text()
