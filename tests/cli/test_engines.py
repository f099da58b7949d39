"""The engines as programs, driven by other people's clients and by our own."""

import os
import shlex
import subprocess
import sys

import pytest
from support import run

import plyforge as pf
from plyforge.core.specs import Spec

PATIENCE = 600  # long enough to compile


def script(name):
    return [sys.executable, "-c", f"from plyforge.cli.engines import {name}; {name}()"]


def test_python_chess_plays_ponders_and_analyses():
    chess = pytest.importorskip("chess")
    uci = pytest.importorskip("chess.engine")
    with uci.SimpleEngine.popen_uci(script("uci"), timeout=PATIENCE) as engine:
        engine.configure({"Hash": 8, "Player": "alphabeta"})
        board = chess.Board()
        clocks = uci.Limit(white_clock=0.5, black_clock=0.5, white_inc=0.01, black_inc=0.01)
        for _ in range(4):
            played = engine.play(board, clocks, ponder=True)
            board.push(played.move)
            board.push(played.ponder or next(iter(board.legal_moves)))
        assert len(engine.analyse(board, uci.Limit(depth=4), multipv=3)) == 3
        problem = chess.Board("k7/8/2K5/8/8/8/8/7R w - - 0 1")
        with engine.analysis(problem) as analysis:
            assert any(info["score"].white() == uci.Mate(2) for info in analysis)
        only = chess.Move.from_uci("h1h2")
        assert engine.play(problem, uci.Limit(nodes=99), root_moves=[only]).move == only
        engine.quit()
        assert engine.returncode.result() == 0


@pytest.mark.skipif(os.name == "nt", reason="cshogi runs a bare path")
def test_cshogi_plays_and_asks_for_a_mate(tmp_path):
    cshogi = pytest.importorskip("cshogi")
    usi = pytest.importorskip("cshogi.usi")
    path = tmp_path / "plyforge-usi"
    path.write_text(f"#!/bin/sh\nexec {shlex.join(script('usi'))}\n")
    path.chmod(0o755)
    engine, board, moves = usi.Engine(str(path)), cshogi.Board(), []
    try:
        engine.setoption("USI_Hash", 8)
        engine.isready()
        engine.usinewgame()
        for limits in ({"byoyomi": 100}, {"binc": 50, "winc": 50}, {"nodes": 500}):
            engine.position(moves)
            listener = usi.InfoListener()
            moves.append(engine.go(btime=0, wtime=0, **limits, listener=listener.listen())[0])
            assert moves[-1] in map(cshogi.move_to_usi, board.legal_moves)
            assert listener.pv[0] == moves[-1]
            board.push_usi(moves[-1])
        engine.gameover("draw")
        engine.position(sfen="sfen 4k4/9/4P4/9/9/9/9/9/4K4 b G 1")
        assert engine.go_mate(60_000) == "G*5b"
    finally:
        engine.quit()


def test_our_gtp_client_plays_our_engine():
    game = pf.game("connect4")
    command = shlex.join([sys.executable, "-m", "plyforge", "engine", "connect4"])
    with pf.player(str(Spec("gtp", command, {})), game) as player:
        assert player.analyze(game.position("121212"), time=0.5).move == "1"
        diagram = game.position("......./" * 3 + "..O..../X.O..../X.O.X.X")
        assert player.analyze(diagram, clock=pf.Clock(5, 0.1)).move == "3"


@pytest.mark.parametrize(("name", "greeting"), [("uci", "uci"), ("usi", "usi"), ("gtp", "name")])
def test_the_greeting_needs_no_numba(name, greeting):
    *python, code = script(name)
    without = "import sys; sys.modules['numba'] = sys.modules['numpy'] = None; "
    done = subprocess.run(
        [*python, without + code], input=f"\ufeff{greeting}\r\n".encode(), capture_output=True
    )
    assert b"plyforge" in done.stdout


@pytest.mark.parametrize(
    ("name", "getting_ready", "playing"),
    [
        (
            "uci",
            "isready",
            "setoption name Threads value 2|position startpos moves e2e4|go depth 6",
        ),
        ("usi", "isready", "position startpos moves 7g7f|go byoyomi 100|go mate 100"),
        (
            "gtp",
            "boardsize 7|time_settings 0 0.1 1",
            "komi 3|fixed_handicap 2|genmove b|genmove w|play b pass|genmove w"
            "|play b E5|final_score|final_status_list seki|kgs-genmove_cleanup b",
        ),
    ],
)
def test_nothing_is_compiled_once_the_engine_is_ready(name, getting_ready, playing):
    *python, code = script(name)
    watching = (
        "from plyforge.jit import entry_points; load = entry_points._load; "
        "entry_points._load = lambda *a, **k: print('loading', *a[:2]) or load(*a, **k); "
    )

    def loaded(commands):
        done = subprocess.run(
            [*python, watching + code],
            input=commands.replace("|", "\n") + "\n",
            capture_output=True,
            text=True,
            check=True,
        )
        assert "loading" not in done.stdout  # stray prints stay out of the protocol
        return {line for line in done.stderr.splitlines() if line.startswith("loading")}

    ready = loaded(getting_ready)
    assert ready >= loaded(f"{getting_ready}|{playing}") != set()


def test_a_piped_script_with_stray_bytes():
    commands = "\udcff\udcfe\nposition startpos moves e2e4\ngo depth 2\n"
    done = run("engine", "chess", input=commands, errors="surrogateescape")
    assert done.stdout.splitlines()[-1].startswith("bestmove ")


@pytest.mark.parametrize("commands", ["", "isready\nclear_board\n"])
@pytest.mark.parametrize("arguments", [["chequers"], ["chess", "--player", "nobody"]])
def test_an_unknown_game_or_player(arguments, commands):
    assert "unknown" in run("engine", *arguments, status=2, input=commands).stderr


def test_a_script_takes_the_options_of_engine_and_declares_the_players_own():
    command = [*script("uci"), "--player", "best:memory=16", "--threads", "2"]
    said = subprocess.run(command, input="uci\nquit\n", capture_output=True, text=True).stdout
    assert "name Hash type spin default 16 " in said
    assert "name Threads type spin default 2 " in said
