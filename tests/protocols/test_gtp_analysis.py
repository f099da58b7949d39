"""What Sabaki and Lizzie send, and `kata-raw-nn` against KataGo's."""

import json
import re

import pytest
from katago_reference import G170, RULES, differences, katago, parse_raw
from support import data, program

import plyforge as pf
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network

LEELAS = (
    r"info move (\w+) visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv \1( [A-T]\d+| pass)*"
)


def candidates(line):
    """The fields of each move in a line of commentary."""
    found = []
    for part in re.split(" rootInfo | ownership ", line)[0].split("info ")[1:]:
        words, pv = part.split(" pv ")
        found.append(dict(zip(words.split()[::2], words.split()[1::2], strict=True)) | {"pv": pv})
    return found


@pytest.fixture
def engine(session):
    return session("go:size=9", f"zero:{data(G170)},precision=float,nodes=60,name=KataGo")


@pytest.mark.parametrize("interruption", ["", "7 protocol_version"])
def test_any_line_ends_an_analysis(session, interruption):
    engine = session("go:size=5", "mcts")
    assert engine.until("info", "3 lz-analyze b 1")[0] == "=3"
    engine.send(interruption)
    for line in iter(lambda: engine.until("")[0], ""):
        assert re.fullmatch(f"({LEELAS} ?)+".replace(r"\1", r"\w+"), line)
    if interruption:
        assert engine.until("=") + engine.until("") == ["=7 2", ""]
    assert engine.ask("play b C3", "undo", "stop") == "="


def test_the_end_of_input_ends_an_analysis(session):
    engine = session("go:size=5")
    engine.send("kata-analyze 10", None)
    assert engine.until("info")[0] == "="
    engine.thread.join(60)
    assert not engine.thread.is_alive()


def test_a_move_with_commentary_is_played(session):
    engine = session("go:size=5")
    first, info, last = engine.ask("lz-genmove_analyze w 10 avoid w E5,D5 1").split("\n")
    assert (first, last) == ("=", "play C5")
    assert re.fullmatch(LEELAS, info)
    assert engine.ask("play b C5") == "? illegal move"


def test_a_player_that_does_not_search_has_no_figures(session):
    info = session("go:size=5").ask("kata-genmove_analyze b rootInfo true").split("\n")[1]
    assert info == "info move E5 visits 0 order 0 pv E5"


def test_commentary_does_not_change_how_a_player_without_a_network_plays(session):
    """Sabaki asks for every move in this way, and MCTS ends a game only if one line is wanted."""
    engine = session("go:size=5")
    engine.ask("kata-genmove_analyze B 50")
    assert engine.last_request.multipv == 1


def test_a_new_board_or_player_is_made_ready_before_a_clock_starts(session, tmp_path):
    engine, path = session("go:size=5"), tmp_path / "game.sgf"
    path.write_text("(;SZ[4];B[bb])")
    network = f"zero:{data(G170)},precision=float"
    engine.ask("boardsize 3", f"plyforge-player {network}")
    engine.ask(f"loadsgf {path}", "plyforge-position (;SZ[6])")
    assert {game.options["size"] for game in engine.session.player._networks} >= {3, 4, 6}


@pytest.mark.parametrize(
    "command",
    [
        "lz-analyze b fast",
        "lz-analyze 10 ownership true",
        "kata-analyze interval -1",
        "kata-analyze ownership",
        "kata-genmove_analyze b avoid b A1;A2 1",
        "kata-raw-nn 8",
        "kata-set-rules {oops",
    ],
)
def test_bad_arguments(session, command):
    assert session("go:size=5").ask(command) == "? syntax error"


def test_raw_output_needs_a_network(session):
    assert "has no network" in session("go:size=5").ask("kata-raw-nn 0")


def test_rules_are_described_and_set_as_in_katago(session):
    engine = session("go:size=5")
    with katago(program("katago"), data(G170)) as ask:
        for name in RULES.values():
            ask(f"kata-set-rules {name}")
            fields = ask("kata-get-rules")
            assert engine.ask(f"kata-set-rules {name}", "kata-get-rules") == f"= {fields}"
            spaced = json.dumps(json.loads(fields))
            engine.ask("kata-set-rules korean", f"kata-set-rules {spaced}")
            assert engine.ask("kata-get-rules") == f"= {fields}"
    assert "TERRITORY" in engine.ask("kata-set-rule scoring TERRITORY", "kata-get-rules")
    assert "none of chinese" in engine.ask('kata-set-rules {"hasButton":true}')
    assert engine.ask("kata-set-rules stone-scoring").startswith("?")


def test_raw_output_matches_katagos_under_every_symmetry(engine):
    commands = ["boardsize 7", "komi 6", "kata-set-rules japanese", "play b C5", "play w D3"]
    with katago(program("katago"), data(G170)) as ask:
        for command in commands:
            ask(command)
        expected = [ask(f"kata-raw-nn {number}") for number in range(8)]
    found = engine.ask(*commands, "kata-raw-nn all").split("symmetry")[1:]
    assert len(found) == len(expected) == 8
    for one, other in zip(found, expected, strict=True):
        gaps = differences(parse_raw(f"symmetry{one}"), parse_raw(other))
        assert gaps.pop("whiteScoreSelfplaySq") < 0.1
        assert len(gaps) == 8
        assert max(gaps.values()) < 0.003


def test_analysis_has_the_movers_lead_and_ownership(engine):
    assert engine.ask("name") == "= KataGo"
    engine.ask("set_free_handicap C7 G7 E7 E5")
    info = engine.until("info", "kata-analyze w minmoves 30 ownership true rootInfo true")[-1]
    moves, owners = candidates(info), list(map(float, info.split("ownership")[1].split()))
    assert [int(move["order"]) for move in moves] == list(range(30))
    assert float(moves[0]["winrate"]) < 0.2
    assert float(moves[0]["scoreLead"]) < -10
    for move in moves:
        if move["visits"] == "0":
            assert move.keys() == {"move", "visits", "prior", "order", "pv"}
        else:
            assert 1 < float(move["scoreStdev"]) < 50
    assert len(owners) == 81
    assert sum(owners[:27]) < sum(owners[-27:]) < 27, "Black has the top, which comes first"
    assert re.search(r" rootInfo visits \d+ ", info)


def test_the_network_finds_the_dead_stones(engine):
    walls = [f"play {c} {x}{y}" for y in range(1, 10) for c, x in (("b", "E"), ("w", "F"))]
    extra = ["play b B3", "play b B7", "play w H3", "play w H7", "play w D5", "play b G5"]
    assert set(engine.ask(*walls, *extra, "final_status_list dead").split()) == {"=", "D5", "G5"}
    assert engine.ask("final_score") == "= B+1.5"


def test_a_board_that_the_network_does_not_fit_is_refused(session):
    engine, model = session("go"), read_model(data("go/networks/leela-zero-0k.txt.gz"))
    engine.ask("clear_board")
    engine.session.player.network_for = lambda at: Network(
        model, pf.game("go", size=at.record.size)
    )
    assert engine.ask("boardsize 9") == "? unacceptable size"
    assert len(parse_raw(engine.ask("kata-raw-nn 0")[1:])["policy"]) == 362
