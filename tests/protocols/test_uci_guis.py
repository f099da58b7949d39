"""Conversations as lichess-bot and En Croissant hold them, with answers read as each reads them."""

import re

import pytest
from support import ROOT, data

from plyforge.nets.installing import install

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
CHESS960 = "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w KQkq - 0 1"


def options(**values):
    return [f"setoption name {name} value {value}" for name, value in values.items()]


def reports(lines):
    return [line for line in lines if line.startswith("info depth")]


def test_lichess_bot_starts_with_its_stock_configuration_and_plays(session):
    engine = session("chess", "best")
    stock = {"Move Overhead": 100, "Threads": 4, "Hash": 512}
    stock |= {"SyzygyPath": "./syzygy/", "UCI_ShowWDL": "true"}
    declared = re.findall(r"option name (.+?) type", "\n".join(engine.until("uciok", "uci")))
    assert set(stock) <= set(declared)
    notice, _ = engine.until("readyok", *options(**stock, Ponder="true"), "ucinewgame", "isready")
    assert re.match("info string .*SyzygyPath has no effect: .*syzygy", notice)
    first = engine.until("bestmove", "position startpos", "go movetime 100")
    _, move, *ponder = first[-1].split()
    expected = ponder[1] if ponder else "e7e5"  # a search may be stopped before it has a reply
    clocks = "wtime 1000 btime 1000 winc 0 binc 0"
    position = f"position startpos moves {move} {expected}"
    engine.until("info depth 2 ", position, f"go ponder {clocks}")
    second = engine.until("bestmove", "ponderhit")
    for line in reports(first + second):
        assert sum(map(int, re.search(r" wdl (\d+) (\d+) (\d+) ", line).groups())) == 1000
        assert re.search(r" seldepth \d+ .* hashfull \d+ ", line)


def test_en_croissant_analyses_and_changes_between_chess_and_chess960(session):
    chess = pytest.importorskip("chess")
    engine = session("chess", "best")
    engine.until("readyok", "uci", "isready")
    for fen, is_960, castling in ((START, False, ""), (CHESS960, True, "b1a1"), (START, False, "")):
        asked = options(UCI_Chess960=str(is_960).lower(), MultiPV=3, Threads=1, Hash=16)
        position = f"position fen {fen} moves {castling}".removesuffix(" moves ")
        lines = engine.until("info depth 3 multipv 3", *asked, position, "go infinite")
        lines += engine.until("bestmove", "stop")
        assert reports(lines) == lines[:-1]
        for number, line in enumerate(lines[:-1]):
            assert f" multipv {number % 3 + 1} " in line
            board = chess.Board(fen, chess960=is_960)
            for move in [*castling.split(), *line.split(" pv ")[1].split()]:
                assert board.push_uci(move).uci() == move


@pytest.mark.parametrize(("is_960", "castling"), [("true", "e1h1"), ("false", "e1g1")])
def test_castling_is_written_as_uci_chess960_asks(session, is_960, castling):
    engine = session("chess:chess960=on" if is_960 == "false" else "chess")
    position = "position fen 4k3/8/8/8/8/8/8/4K2R w K - 0 1"
    engine.until("bestmove", position, *options(UCI_Chess960=is_960), "go")
    assert {"e1h1", "e1g1"} & set(engine.last_request.moves) == {castling}


def test_a_null_move_in_a_position(session):
    engine = session("chess")
    engine.until("bestmove", "position startpos moves e2e4 0000", "go")
    assert "e4e5" in engine.last_request.moves


def test_a_low_clock_still_sees_a_hanging_queen(session):
    commands = (ROOT / "tests/cases/protocols/low-clock.uci").read_text().splitlines()
    lines = session("chess", "best").until("bestmove", *commands)
    assert lines[-1].split()[1] == "f3h4"
    assert int(lines[-2].split()[2]) >= 1


def test_go_mate_is_exact(session):
    engine, problem = session("chess", "best"), "position fen 5Kbk/6pp/6P1/8/8/8/7R/8 w - - 0 1"
    assert not any(" mate " in line for line in engine.until("bestmove", problem, "go mate 1"))
    for moves in (2, 3):
        *_, report, answer = engine.until("bestmove", f"go mate {moves}")
        assert re.search(" score mate 2 (?!lowerbound)", report)
        assert answer.split()[1] == "h2h6"


def test_syzygy_path_reaches_the_search(session):
    engine = session("chess", "best:endgames=off")
    asked = options(SyzygyPath=data("chess/syzygy"), UCI_ShowWDL="true")
    assert engine.until("readyok", *asked, "isready") == ["readyok"]
    problem = "position fen 8/8/8/4k3/8/8/1r6/3KQ3 b - - 0 1"
    lines = engine.until("bestmove", problem, "go depth 3")
    assert re.search(" score cp -20000 wdl 0 0 1000 .* tbhits ", lines[-2])
    assert not any(" mate " in line for line in lines)
    lines = engine.until("bestmove", *options(SyzygyPath="<empty>"), "go depth 3")
    assert "tbhits" not in lines[-2]


def test_strength_is_limited_and_restored(session):
    engine = session("chess", "best:seed=3")
    [declared] = [line for line in engine.until("uciok", "uci") if "UCI_Elo" in line]
    engine.until("readyok", *options(UCI_Elo=1135), "isready")
    assert engine.session.player.name == "best:seed=3"
    lines = engine.until("bestmove", *options(UCI_LimitStrength="true"), "go depth 9")
    assert engine.session.player.name == "level:elo=1135,seed=3"
    assert lines[0] == "info string level:elo=1135,seed=3 uses level 2"
    assert lines[-2].startswith("info depth 2 ")
    ratings = engine.session.game.description.level_ratings
    assert declared.endswith(f"min {ratings[0]} max {ratings[-1]}")
    engine.until("readyok", *options(Player="first", UCI_Elo=2000), "isready")
    assert engine.session.player.name == "level:elo=2000"
    engine.until("readyok", *options(UCI_LimitStrength="false"), "isready")
    assert engine.session.player.name == "first"


def test_limited_strength_uses_maia_and_says_so_once(session, tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path))
    install(data("chess/networks/maia-1500.pb.gz"))
    engine = session("chess", "best")
    engine.send(*options(UCI_LimitStrength="true", UCI_ShowWDL="true"))
    first, second = (engine.until("bestmove", "go wtime 9000 btime 9000") for _ in range(2))
    assert first[0] == "info string level:elo=1500 uses the human-style network maia-1500"
    report = second[0]
    assert " score cp " in report
    assert " wdl " not in report, "its score is not in the pawns that those chances were fitted to"
    lines = engine.until("bestmove", *options(Player="best:network=shipped"), "go")
    assert lines[0].endswith("uses a blend of levels 3 and 4")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("UCI_Opponent", "none none human Ada", "unknown option 'UCI_Opponent'"),
        ("UCI_AnalyseMode", "true", "unknown option"),
        ("Skill Level", "3", "unknown option"),
        ("Hash", "16", "Hash has no effect"),
        ("UCI_ShowWDL", "true", "UCI_ShowWDL has no effect"),
        ("UCI_Elo", "100", "from 914 to"),
    ],
)
def test_an_option_that_does_nothing_gets_an_info_string(session, name, value, words):
    notice, _ = session("chess", "first").until("readyok", *options(**{name: value}), "isready")
    assert notice.startswith("info string ")
    assert words in notice


def test_a_move_that_was_not_searched_has_no_score(session):
    engine = session("chess", "best")
    [answer] = engine.until("bestmove", *options(OwnBook="true"), "go movetime 100")
    assert answer.startswith("bestmove ")


def test_seed_and_clear_hash_make_a_search_repeat(session):
    engine = session("chess", "level:2")

    def moves(*commands):
        engine.send(*commands)
        return [engine.until("bestmove", "go")[-1] for _ in range(6)]

    assert moves(*options(Seed=5)) != moves(*options(Seed=6)) != (again := moves(*options(Seed=5)))
    assert again == moves(*options(Seed=0), *options(Seed=5))
    engine.send(*options(Player="best"))
    cold, warm, cleared = (
        re.search(r" nodes (\d+)", engine.until("bestmove", command, "go depth 5")[-2])[1]
        for command in ("", "", "setoption name Clear Hash")
    )
    assert cold == cleared != warm


def test_the_lag_is_kept_back_from_the_clock(session):
    engine = session("chess", lag=0.5)
    assert any("Move Overhead type spin default 500 " in o for o in engine.until("uciok", "uci"))
    for commands, increment in (([], 1.5), (options(**{"Move Overhead": 1000}), 1)):
        engine.until("bestmove", *commands, "go wtime 60000 winc 2000")
        assert engine.last_request.limits.clock.increment == increment


def test_a_path_keeps_its_spaces(session):
    engine = session("chess")
    engine.until("readyok", "setoption name SyzygyPath value C:\\my  value tables \r\n", "isready")
    assert engine.session.options["syzygy"] == "C:\\my  value tables"
