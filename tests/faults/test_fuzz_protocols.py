"""Damaged UCI, USI and GTP, as our engine hears it and as an outside engine may answer."""

import gc
import io

import pytest
from fuzzing import fuzz

import plyforge as pf
from plyforge.players.engine import server_class
from plyforge.protocols import client
from plyforge.protocols.console import Console
from plyforge.protocols.session import EngineSession

OPTIONS = """setoption name MultiPV value 3
setoption name Move Overhead value 10
setoption name Clear Hash
debug on
isready
"""
UCI = [
    OPTIONS + "ucinewgame\nposition startpos moves e2e4 e7e5\ngo depth 2 searchmoves g1f3 d2d4",
    "position fen r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 9 moves e5d6 e8g8\ngo mate 1 nodes 50",
    "go ponder wtime 900 btime 800 winc 10 binc 10 movestogo 4\nponderhit\ngo movetime 20\nstop",
]
USI = [
    OPTIONS + "usinewgame\nposition startpos moves 7g7f 3c3d 8h2b+\ngo nodes 50\ngameover win",
    "position sfen 4k4/9/4P4/9/9/9/9/9/9 b G2p 1 moves G*4c 5a6a\ngo btime 0 wtime 0 byoyomi 90",
    "go ponder\nponderhit btime 900 wtime 900 binc 10 winc 10\ngo infinite\nstop",
]
GTP = """1 boardsize 7
clear_board
komi 6.5 # a comment
kgs-time_settings byoyomi 10 5 3
time_left b 4.5 2
genmove b
undo
known_command play
showboard"""
GO = [
    GTP,
    "fixed_handicap 3\nplay w D4\ntime_settings 9 5 2\nkgs-genmove_cleanup b\nfinal_score",
    'kata-set-rules {"ko": "SIMPLE"}\nset_free_handicap C3 E5\nfinal_status_list dead\nget_komi',
    "kata-analyze B 10 minmoves 2 avoid b C3,pass 1 rootInfo true\nlz-genmove_analyze w 5",
    "plyforge-position (;SZ[5]AB[bb];W[cc])\nloadsgf game.sgf 2\nkgs-rules aga\ngenmove w",
]
OTHER_GTP = [GTP.replace("boardsize 7", "play b 4\nplyforge-position 4453")]


class Brief(pf.Player):
    """Works out its time as any player does, and then takes none."""

    def search(self, request):
        typical, most = request.limits.budget()
        assert 0 <= typical <= most
        return pf.Analysis.of_move(request.moves[0])


@pytest.fixture
def bugs(monkeypatch):
    """A server answers any error with its message, so those that are not refusals are noted."""
    noted = []

    def error_line(error):
        if not isinstance(error, pf.PlyforgeError):
            noted.append(error)
        return "refused"

    for protocol in ("uci", "gtp"):
        monkeypatch.setattr(f"plyforge.protocols.{protocol}.server.error_line", error_line)
    monkeypatch.setattr(gc, "freeze", lambda: None)  # or no server would ever be collected
    return noted


@pytest.mark.parametrize(
    ("spec", "scripts", "farewell"),
    [
        ("chess", UCI, "bestmove"),
        ("shogi", USI, "bestmove"),
        ("go:size=7", GO, "=77 2"),
        ("connect4", OTHER_GTP, "=77 2"),
    ],
    ids=["uci", "usi", "go", "gtp"],
)
def test_our_engine_answers_whatever_came_before(
    tmp_path, monkeypatch, bugs, spec, scripts, farewell
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.sgf").write_text("(;SZ[5];B[cc];W[bb];B[dd])")
    game = pf.game(spec)
    monkeypatch.setattr(pf, "game", lambda *_, **options: game)
    last = ["stop", "go depth 1"] if farewell == "bestmove" else ["77 protocol_version"]

    def converse(script):
        answers = io.StringIO()
        console = Console([*script.split("\n"), *last], answers)
        session = EngineSession(lambda _, game, **options: Brief(game), spec, "brief", {})
        server_class(spec)(console, session, None).serve()
        if bugs:
            raise bugs[0]
        assert answers.getvalue().strip().split("\n")[-1].startswith(farewell)

    monkeypatch.setattr("plyforge.protocols.server._HEAD_START_SECONDS", 0)
    fuzz(converse, scripts, 100, refusals=())


class Recital:
    """Stands in for an engine's process. It says its `lines` whatever it is told, and exits."""

    lines = iter(())
    alive = True

    def __init__(self, *command, **settings):
        pass

    def send(self, *lines):
        assert not any("\n" in line for line in lines)

    def receive(self, *deadline):
        if (line := next(self.lines, None)) is None:
            raise self.fault("crash", "exited")
        return line

    poll = receive

    def fault(self, reason, what):
        return pf.PlayerFault(reason, what)

    def close(self, *farewell):
        pass


UCI_ANSWERS = """id name Mock 1.0
option name Threads type spin default 1 min 1 max 8
option name MultiPV type spin default 1 min 1 max 5
option name Style type combo default Solid var Solid var Risky
uciok
readyok
readyok
info depth 3 multipv 1 score cp -25 nodes 900 pv e2e4 e7e5 g1f3
info depth 3 multipv 2 score mate 4 lowerbound pv d2d4 d7d5 string hello
bestmove e2e4 ponder e7e5"""
USI_ANSWERS = """id name Mock
option name USI_Hash type spin default 16 min 1 max 64
usiok
readyok
info depth 2 score mate + pv 7g7f 3c3d
info multipv 2 score mate -12 nodes 5 pv 2g2f
bestmove 7g7f"""
GTP_ANSWERS = "= Mock\n\n= time_left\nplay\n\n" + "=\n\n" * 4 + "=12 D4\n\n"


@pytest.mark.parametrize(
    ("kind", "spec", "answers"),
    [("uci", "chess", UCI_ANSWERS), ("usi", "shogi", USI_ANSWERS), ("gtp", "go", GTP_ANSWERS)],
    ids=["uci", "usi", "gtp"],
)
def test_an_outside_engine_gives_legal_lines_or_a_fault(monkeypatch, kind, spec, answers):
    monkeypatch.setattr(client, "ChildProcess", Recital)
    monkeypatch.setattr("plyforge.players.external.find_command", str.split)
    game = pf.game(spec)

    def listen(text):
        monkeypatch.setattr(Recital, "lines", iter(text.split("\n")))
        with pf.player(f"{kind}:recital", game) as player:
            analysis = player.analyze(game.start(), depth=3, multipv=2)
        for line in analysis.lines:
            assert game.start().play_on().play_all(line.pv).moves[0] == line.move
            assert -1 <= line.score.value <= 1

    fuzz(listen, [answers], 500)
