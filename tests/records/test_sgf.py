import itertools
import tarfile

import pytest
from sgfmill import sgf, sgf_moves
from sgfmill.common import format_vertex
from support import data

import plyforge as pf
from plyforge.games.go import states
from plyforge.records import RecordError, parse_records, read_records, record_text
from plyforge.records.go.parsed import ParsedSgf

SAMPLES = [
    *("collection-several-games", "commented-variations", "ff1-long-property-names", "fox-even"),
    *("fox-komi-650", "gb2312-declared", "gb2312-undeclared-problem", "igs-handicap2-tt-pass"),
    *("kgs-9x9", "kgs-handicap5", "kgs-old-export", "ogs-nested-moves", "ogs-review-variations"),
    *("shift-jis-declared", "tygem-converted", "utf8-bom"),
]


def one(text, game=None):
    (record,) = parse_records(text, game)
    return record


def assert_agrees_with_sgfmill(record, contents):
    board, plays = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(contents))
    assert record.moves == [format_vertex(point) for _, point in plays]
    for colour, point in plays:
        if point is not None:
            board.play(*point, colour)
    end = record.state_at()
    ours = {
        (c, p)
        for c, s in zip("bw", ("first", "second"), strict=True)
        for p in states.stones(end, s)
    }
    assert ours == {(c, format_vertex(point)) for c, point in board.list_occupied_points()}


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_read_as_in_sgfmill_and_open_there_when_written(name):
    path = data(f"go/sgf-samples/{name}.sgf")
    record = next(read_records(path))
    assert not [warning for warning in record.warnings if "left out" in warning]
    assert_agrees_with_sgfmill(record, path.read_bytes())
    written = record_text(record)
    assert one(written) == record
    assert_agrees_with_sgfmill(record, written.encode())


def test_professional_games_agree_with_sgfmill():
    path = data("go/games/pro-19x19/part-1.tar.xz")
    with tarfile.open(path, "r|xz") as archive:
        files = (archive.extractfile(member).read() for member in archive if member.isfile())
        for record, contents in itertools.islice(zip(read_records(path), files, strict=True), 40):
            assert_agrees_with_sgfmill(record, contents)


def test_the_compiled_replay_agrees_with_the_plain_one(monkeypatch):
    path = data("go/games/unusual-rules.tar.xz")
    compiled = list(read_records(path))
    monkeypatch.setattr(ParsedSgf, "_resolve_quickly", lambda *_: False)
    assert list(read_records(path)) == compiled
    assert len(compiled) == 89
    assert any("retakes the ko" in warning for record in compiled for warning in record.warnings)


@pytest.mark.parametrize(
    ("written", "komi"),
    [
        *(("AP[foxwq]KM[375]", 7.5), ("AP[foxwq]KM[650]", 6.5), ("KM[50]AP[a][foxwq]", 0.5)),
        *(("KM[6,5]", 6.5), ("KM[6½]", 6.5), ("KM[6目半]", 6.5), ("KM[黑贴3又3/4子]", 7.5)),
        *(("KM[ 5.5 points]", 5.5), ("KM[-1.500000]", -1.5), ("KM[50]", 50), ("FF[4]", 0)),
    ],
)
def test_komi(written, komi):
    record = one(f"(;{written};B[aa])")
    assert (states.settings_of(record.start).komi, record.warnings) == (komi, [])
    assert one(record_text(record)) == record


@pytest.mark.parametrize(("written", "komi"), [("650", "6.5"), ("3.75", "7.5"), ("lots", "?")])
def test_a_doubtful_komi_is_stated(written, komi):
    record = one(f"(;KM[{written}];B[aa])")
    assert record.tags["Komi"] == komi
    assert written in record.warnings[0]


def test_no_semicolon_an_empty_komi_and_a_long_name():
    record = one("(SZ[9]KM[]MYOWNLONGTAG[1];B[ee])")
    assert (record.moves, record.tags["Komi"], record.tags["MYOWNLONGTAG"]) == (["E5"], "?", "1")
    assert any("komi is unknown" in warning for warning in record.warnings)
    assert "KM" not in record_text(record)


def test_the_callers_options_fill_in_for_a_silent_file():
    settings = states.settings_of(one("(;SZ[9];B[ee])", pf.game("go:komi=7,rules=aga")).start)
    assert (settings.size, settings.komi, settings.rules) == (9, 7, "aga")


@pytest.mark.parametrize(("rules", "plies"), [("Chinese", 2), ("AGA", 3), ("Japanese", 3)])
def test_the_files_rules_decide_what_is_legal(rules, plies):
    record = one(f"(;SZ[5]RU[{rules}]AB[be][cd][de]AW[ad][bd]\n;B[ae]\n;W[ce]\n;B[be])")
    assert len(record.moves) == plies
    assert [w[:36] for w in record.warnings] == ["game 1, line 4: move 3, Black B1, is"][
        : 3 - plies
    ]


@pytest.mark.parametrize(
    "text",
    [
        "(;HA[2]AB[dp][pd];W[aa])",
        "(;HA[2];AB[dp][pd];W[aa])",
        "(;HA[2];B[dp];B[pd];W[aa])",
        "(;HA[2];W[aa])",
        "(;HA[2]AB[dp][pd]W[aa])",
    ],
)
def test_ways_to_write_a_handicap(text):
    record = one(text)
    assert sorted(states.stones(record.start, "first")) == ["D4", "Q16"]
    assert (record.start.to_move, record.moves, record.warnings) == ("second", ["A19"], [])


def test_a_move_out_of_turn_gets_a_pass_before_it():
    record = one("(;SZ[9];B[aa];B[bb]C[again];W[cc])")
    assert record.moves == ["A9", "pass", "B8", "C7"]
    assert record.root.main_line()[2].comment == "again"
    assert "out of turn" in record.warnings[0]


def test_a_game_resumes_after_two_passes():
    record = one("(;SZ[9];B[aa];W[];B[tt];W[cc])")
    assert (record.moves, record.warnings) == (["A9", "pass", "pass", "C7"], [])
    assert states.stones(record.state_at(), "second") == ["C7"]


def test_stones_set_up_in_a_variation():
    record = one("(;SZ[9];B[aa](;W[bb])(;AE[aa]AW[cc:dc]PL[B];B[aa]LB[cc:x\\]]))")
    edit = record.root.children[0].children[1]
    end = record.states([record.root.children[0], edit, *edit.main_line()])[-1]
    assert (states.stones(end, "second"), record.warnings) == (["C7", "D7"], [])
    assert edit.children[0].extras == {"LB": ["cc:x]"]}
    assert one(record_text(record)) == record


def test_either_side_may_start_each_problem_of_a_collection():
    record = one("(;SZ[9](;AB[aa];W[bb])(;AW[aa];B[cc]))")
    assert [node.move for node in record.root.walk() if node.move] == ["B8", "C7"]
    assert one(record_text(record)) == record


def test_many_unclosed_games():
    assert [record.moves for record in parse_records("(;SZ[9];B[aa]" * 300)] == [["A9"]] * 300


def test_notes():
    (node,) = one("(;PB[a\\]b];B[aa]BL[12.5]OB[3]TE[2]GB[1]C[one \\\ntwo\nthree])").root.children
    assert (node.clock, node.marks, node.comment) == (12.5, (3, 15), "one two\nthree")
    assert node.extras == {"OB": ["3"]}


@pytest.mark.parametrize(
    ("damaged", "complaint"),
    [
        ("(;SZ[9];B[aa];W[bb]", "closing parenthesis"),
        ("(;SZ[9];B[aa];W[bb] what? (;B[cc])(;B[dd]))", "left out"),
        ("(;SZ[9];B[aa];W[bb]);B[cc])", "the game has ended"),
        ("(;SZ[9];B[aa];W[bb];B[zz];W[cc])", "not a point"),
        ("(;SZ[9];B[aa];W[bb];B[aa])", "occupied"),
    ],
)
def test_damage_costs_no_other_game(damaged, complaint):
    first, second = parse_records(f"Some games\n{damaged}\n(;SZ[13];B[aa])")
    assert (first.moves, second.moves, second.warnings) == (["A9", "B8"], ["A13"], [])
    assert complaint in first.warnings[0]
    assert second.place.line == 3


def test_a_file_cut_in_a_value():
    record = one("(;SZ[9];B[aa];W[bb]C[the downl")
    assert record.moves == ["A9", "B8"]
    assert "no closing bracket" in record.warnings[0]


@pytest.mark.parametrize("root", ["GM[2]", "SZ[21]", "SZ[9:13]", "SZ[9]AB[zz]"])
def test_what_is_not_our_go_is_refused(root):
    with pytest.raises(RecordError, match="game 1, line 1"):
        one(f"(;{root};B[aa])")


def test_games_longer_than_a_block():
    game = "(;SZ[9];B[aa]C[" + "(;SZ[9\\] ) " * 20_000 + "];W[bb])"
    records = list(parse_records(game * 3))
    assert [(record.moves, record.warnings) for record in records] == [(["A9", "B8"], [])] * 3
