import pytest
from support import ROOT, run, run_json

import plyforge as pf
from plyforge.cli.positions import PositionOptions
from plyforge.records import GameRecord, read_record, write_records

GAMES = '[White "Ann"]\n[Black "Bo"]\n1. e4 e5 2. Nf3 1-0\n\n[Event "b"]\n1. d4 d5 2. Kd3 *\n'


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    return tmp_path / "games.pgn"


def test_listing(games):
    done = run("read", games)
    assert f"{games} #1: Ann - Bo, 1-0, 3 plies" in done.stdout
    assert f"{games}, game 2, line 6: cannot play 'Kd3'" in done.stderr
    assert "#1" not in run("read", games, "--check", status=2).stdout


def test_json_from_standard_input():
    first, second, third = run_json("read", "-", input=GAMES + '[FEN "x"] 1. e4 *')
    assert (third["number"], third["position"]) == (3, None)
    assert "bad chess position" in third["error"]
    assert (first["game"], first["moves"], first["warnings"]) == (
        "chess",
        ["e2e4", "e7e5", "g1f3"],
        [],
    )
    assert (first["tags"]["White"], first["position"]) == ("Ann", pf.game("chess").start().position)
    assert len(second["warnings"]) == 1


def test_a_missing_file_fails_and_the_others_are_read(games):
    done = run("read", games.with_name("absent.pgn"), games, status=2)
    assert "absent.pgn: cannot be read: No such file" in done.stderr
    assert "#2" in done.stdout


def test_converting(tmp_path):
    (tmp_path / "a.kif").write_text("1 ７六歩(77)", "cp932")
    assert "+7776FU" in run("read", tmp_path / "a.kif", "--to", "csa").stdout
    run("read", tmp_path / "a.kif", "--out", tmp_path / "a.ki2")
    assert "▲７六歩" in (tmp_path / "a.ki2").read_text("cp932")
    assert "use csa" in run("read", tmp_path / "a.kif", "--to", "sgf", status=2).stderr


def test_a_file_is_not_replaced_by_less_than_it_held(games):
    assert "not replaced" in run("read", games, "--out", games, "--force", status=2).stderr
    with games.open() as piped:
        done = run("read", "-", "--out", games, "--force", stdin=piped, status=2)
    assert "not replaced" in done.stderr
    assert games.read_text() == GAMES


def test_a_file_is_replaced_only_when_forced(games, tmp_path):
    (one := tmp_path / "one.pgn").write_text("1. c4 *")
    assert "--force" in run("read", one, "--out", games, status=2).stderr
    assert "must end in" in run("read", one, "--out", tmp_path / "a.txt", status=2).stderr
    assert games.read_text() == GAMES
    run("read", one, "--out", games, "--force")
    assert read_record(games).moves == ["c2c4"]


def test_a_folder_is_not_read_into_itself_twice(games):
    command = "read", games.parent, "--out", games.with_name("all.pgn"), "--force"
    run(*command)
    assert "written twice" in run(*command, status=2).stderr


def test_review_and_a_position_take_an_encoding(tmp_path):
    (file := tmp_path / "a.sgf").write_bytes("(;FF[4]SZ[5]PB[Şahin];B[cc])".encode("cp1254"))
    named = "--encoding", "cp1254"
    heading = run("review", file, "--nodes", 10, *named).stdout.splitlines()[0]
    assert heading.endswith("Şahin - ?, Japanese rules, komi 0")
    refused = run("show", "go", "--record", file, "--encoding", "rot13", status=2)
    assert "unknown encoding" in refused.stderr


def test_remarks_are_listed_when_left_out_and_never_lost(tmp_path):
    notes = ROOT / "tests" / "cases" / "records" / "notes.sgf"
    (copy := tmp_path / "notes.sgf").write_bytes(notes.read_bytes())
    assert "remarks would be lost" in run("read", copy, "--out", copy, "--force", status=2).stderr
    assert copy.read_bytes() == notes.read_bytes()
    assert "line 5: 'trailing notes'" in run("read", copy, "--out", tmp_path / "a.sgf").stderr


@pytest.mark.parametrize(
    ("name", "cause"), [("a.kif", "its name says kif"), ("a.csa", "variations")]
)
def test_variations_are_not_lost_by_converting_in_place(tmp_path, name, cause):
    record = GameRecord.of(pf.game("shogi").start().play("7g7f"))
    record.root.add("2g2f")
    (file := tmp_path / name).write_text(pf.record_text(record, "kifu"), "utf-8")
    before = file.read_bytes()
    assert cause in run("read", file, "--to", "csa", "--out", file, "--force", status=2).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize(("command", "option"), [("solve", "--proof"), ("explain", "--svg")])
def test_a_record_is_not_replaced_by_what_is_made_from_it(games, command, option):
    done = run(command, "chess", "--record", games, "--nodes", 10, option, games, status=2)
    assert "name must end in" in done.stderr
    assert games.read_text() == GAMES


@pytest.mark.parametrize("command", ["read --out", "review --out", "review --html"])
def test_a_file_of_another_kind_is_not_replaced(games, tmp_path, command):
    (model := tmp_path / "best.onnx").write_text("precious")
    assert "name must end in" in run(*command.split(), model, games, status=2).stderr
    assert model.read_text() == "precious"


def test_a_users_game_is_read_only_when_given(tmp_path):
    nim = ROOT / "examples" / "nim.py"
    start = pf.game(nim).start()
    write_records(tmp_path / "a.pgn", GameRecord.of(start.play(start.legal_moves()[0])))
    assert "not built in" in run("read", tmp_path / "a.pgn", status=2).stderr
    (game,) = run_json("read", tmp_path / "a.pgn", "--game", nim)
    assert game["moves"] == start.legal_moves()[:1]


def test_a_command_takes_its_position_from_a_record(games):
    (shown,) = run_json(
        "show", "chess", "--record", games, "--number", 2, "--move", 1, "--moves", "e5"
    )
    assert shown["position"] == pf.game("chess").start().play_all("d4 e5").position


@pytest.mark.parametrize(
    ("choice", "plies"),
    [({}, 3), ({"record_move": "1..."}, 2), ({"record_move": "0"}, 0), ({"record_ply": 1}, 1)],
)
def test_choosing_a_move(games, choice, plies):
    state = PositionOptions(record=games, **choice).state(pf.game("chess"))
    assert state.moves == read_record(games).moves[:plies]


def test_go_numbers_every_move_and_brings_its_own_board(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[5];B[aa];W[bb];B[cc])")
    state = PositionOptions(record=tmp_path / "a.sgf", record_move="2").state(pf.game("go"))
    assert (state.moves, len(state.legal_moves())) == (["A5", "B4"], 24)


@pytest.mark.parametrize(
    ("choice", "complaint"),
    [
        ({"number": 3}, "the last is game 2"),
        ({"number": 0}, "numbered from 1"),
        ({"record_move": "2..."}, "no move 2..."),
        ({"record_move": "x"}, "written like"),
        ({"record_ply": 4}, "the game has 3"),
        ({"record_ply": 1, "record_move": "1"}, "not both"),
        ({"position": "startpos"}, "not both"),
        ({"record": None, "number": 1}, "add --record"),
    ],
)
def test_bad_choices(games, choice, complaint):
    with pytest.raises(pf.InputError, match=complaint):
        PositionOptions(**{"record": games} | choice).state(pf.game("chess"))


def test_a_record_of_another_game_is_refused(games):
    with pytest.raises(pf.InputError, match="it is a game of chess, not go"):
        PositionOptions(record=games).state(pf.game("go"))
