"""The formats and the conventions of servers and programs."""

import json

import pytest
from support import ROOT

import plyforge as pf
from plyforge.games.go import states
from plyforge.games.go.settings import GoSettings
from plyforge.games.shogi.sfen import HANDICAPS
from plyforge.records import RecordError, parse_records, read_record, read_records, record_text

CASES = ROOT / "tests" / "cases" / "records"


def text_of(name):
    return (CASES / name).read_text("utf-8")


def clean(text, game=None):
    """A game that reads with no warning, and is written and read again as itself."""
    (record,) = parse_records(text, game)
    assert record.warnings == []
    is_shogi = record.game.name == "shogi"
    assert list(parse_records(record_text(record, "kifu" if is_shogi else None))) == [record]
    return record


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (text_of("fox-komi0.sgf"), GoSettings(19, "japanese", 0, 6.5)),
        ("(;AP[foxwq]KM[0]HA[0]RU[Chinese])", GoSettings(19, "chinese", 0, 7.5)),
        ("(;AP[foxwq]KM[0]HA[1]RU[Chinese])", GoSettings(19, "chinese", 0, 0.5)),
        ("(;AP[foxwq]KM[0]HA[2]AB[pd][dp])", GoSettings(19, "japanese", 2, 0.5)),
        ("(;AP[foxwq]KM[0]HA[0];B[pd];B[dp];W[dd])", GoSettings(19, "japanese", 2, 0.5)),
        (text_of("katago-rules.sgf"), GoSettings(5, "tromp-taylor", 0, 0.5)),
        ("(;KM[7]RU[koSIMPLEscoreAREAtaxNONEsui0whbN])", GoSettings(19, "chinese", 0, 7)),
        ("(;KM[7]RU[koSITUATIONALscoreAREAtaxNONEsui0whbN-1])", GoSettings(19, "aga", 0, 7)),
        ("(;KM[6]RU[koSIMPLEscoreTERRITORYtaxSEKIsui0])", GoSettings(19, "japanese", 0, 6)),
        ('(;KM[7]RU[{"scoring":"AREA","suicide":true}])', GoSettings(19, "tromp-taylor", 0, 7)),
        ("(;KM[6目半]RU[日本])", GoSettings(19, "japanese", 0, 6.5)),
        ("(;GM[1]SZ[9];B[ee])", GoSettings(9, "japanese", 0, 0)),
        ("(;PB[Ann]KM[5.5];B[ee])", GoSettings(19, "japanese", 0, 5.5)),
        ("(;SZ[9];B[ee])", GoSettings(9, "chinese", 0, 7.5)),
    ],
)
def test_a_record_and_a_position_have_one_reading(text, expected):
    assert states.settings_of(clean(text).start) == expected
    assert states.settings_of(pf.game("go").position(text)) == expected


def test_a_default_that_is_asked_for_fills_in_a_silent_record():
    game, text = pf.game("go:rules=chinese,komi=7.5"), "(;GM[1];B[ee])"
    starts = clean(text, game).start, game.position(text)
    assert {states.settings_of(start) for start in starts} == {GoSettings(19, "chinese", 0, 7.5)}


def test_rules_that_are_not_counted_are_stated():
    (record,) = parse_records("(;RU[koSIMPLEscoreAREAtaxALLsui0])")
    assert "group tax" in record.warnings[0]


def test_fox_counts_a_chinese_game_in_stones():
    assert clean("(;AP[foxwq]KM[375]RU[Chinese]RE[B+1.75])").outcome.margin == 3.5


def test_the_first_move_shows_whose_turn_it_is():
    text = text_of("pl-x.sgf")
    assert clean(text).moves == pf.game("go").position(text).moves == ["A2", "B1", "C1"]
    assert clean("(;SZ[9];B[aa];PL[?];W[bb])").moves == ["A9", "B8"]
    for text in (text_of("uwate.kif"), text_of("uwate.kif").replace("上手", "後手")):
        record = clean(text)
        assert (record.moves, record.outcome.winner) == (["5a4b", "7g7f"], "first")


def test_tygem():
    record = clean(text_of("tygem.gib"))
    assert (record.players, record.moves) == (("ann", "bo"), ["Q16", "D4", "Q4", "D16"])
    assert [record.tags[tag] for tag in ("BlackRank", "Komi", "Result")] == ["3D", "6.5", "B+R"]


def test_tygems_handicap_pass_and_count():
    record = clean(
        "\\HS\n\\[GAMETIME=one\ntwo\\]\n\\[GAMETAG=S1,R3,D0,G5,W1,Z115,C2024:03:05:12:00\\]\n\\HE\n"
        "\\GS\nINI 0 1 3 &4\nSTO 0 2 2 15 15\nSKI 0 3\nSTO 0 4 2 0 0\n\\GE\n"
    )
    assert sorted(states.stones(record.start, "first")) == ["D16", "D4", "Q16"]
    assert record.moves == ["Q4", "pass", "A19"]
    told = [record.tags[tag] for tag in ("Komi", "Result", "Date")]
    assert told == ["0.5", "W+11.5", "2024-03-05"]


def test_wbaduk():
    record = clean(text_of("wbaduk.ngf"))
    assert (record.players, record.moves) == (("ann", "bo"), ["Q16", "D4", "pass", "D16"])
    assert [record.tags[tag] for tag in ("WhiteRank", "Komi", "Result")] == ["3D*", "6.5", "B+T"]


def test_wbaduks_older_form():
    header = ["Cup", "Bo 初段", "Ann 五段", "", "", "2006-9-5", "19", "0", "0", "6", "1"]
    lines = [*(f"GI{line}" for line in header), "PMABBQEEQ", "GI1", "IDB[1] 黑中盘胜[EndTxt]", ""]
    record = clean("\n".join(lines))
    assert (record.players, record.moves, record.tags["Result"]) == (("Ann", "Bo"), ["Q16"], "B+R")


@pytest.mark.parametrize("name", ["tygem.gib", "wbaduk.ngf", "game.jkf"])
def test_joined_files_and_files_cut_short(name):
    text = text_of(name)
    assert list(parse_records(f"{text}\n{text}")) == [clean(text)] * 2
    complaints = []
    try:
        complaints += next(parse_records(text[:-11])).warnings
    except RecordError as error:
        complaints.append(error)
    assert complaints


def test_jkf():
    record = clean(text_of("game.jkf"))
    assert (record.players, record.moves) == (("Ann", "Bo"), ["7g7f"])
    assert record.outcome == pf.Outcome("first", "resignation")
    record = clean(text_of("forks.jkf"))
    first = record.root.children[0]
    assert (record.start.position, record.root.comment) == (HANDICAPS["lance"], "A lance game")
    assert record.moves == ["3c3d", "7g7f", "2b8h+", "7i8h", "B*6e"]
    assert (first.spent, [node.move for node in first.children]) == (65, ["7g7f", "2g2f"])
    assert record.outcome == pf.Outcome("first", "illegal-move")


def test_jkfs_own_board():
    board = [[{} for _ in range(9)] for _ in range(9)]
    board[4][0], board[4][2] = {"color": 1, "kind": "OU"}, {"color": 0, "kind": "TO"}
    data = {"color": 0, "board": board, "hands": [{"KI": 1, "FU": 0}, {"HI": 2}]}
    kifu = {"header": {}, "initial": {"preset": "OTHER", "data": data}, "moves": [{}]}
    assert clean(json.dumps(kifu)).start.position == "4k4/9/4+P4/9/9/9/9/9/9 b G2r 1"
    with pytest.raises(RecordError, match="'color' is missing"):
        clean(json.dumps(kifu).replace('"color": 1, ', ""))


@pytest.mark.parametrize(
    ("ending", "summary", "winner", "reason"),
    [
        ("%TORYO", "abnormal:ann lose:bo win", "second", "forfeit"),
        ("%TORYO", "abnormal:ann win:bo lose", "first", "forfeit"),
        ("%TORYO", "toryo:ann win:bo lose", "first", "resignation"),
        ("%TIME_UP", "time up:ann lose:bo win", "second", "time"),
        ("%KACHI", "kachi:ann lose:bo win", "second", "declaration"),
        ("%KACHI", "illegal kachi:ann win:bo lose", "first", "illegal-move"),
        ("", "uchifuzume:ann lose:bo win", "second", "illegal-move"),
        ("", "oute_sennichite:ann lose:bo win", "second", "perpetual-check"),
        ("%SENNICHITE", "sennichite:ann draw:bo draw", None, "repetition"),
        ("", "max_moves:ann draw:bo draw", None, "move-limit"),
    ],
)
def test_floodgates_summary_decides(ending, summary, winner, reason):
    text = text_of("floodgate-abnormal.csa").replace("%TORYO", ending)
    record = clean(text.replace("abnormal:ann lose:bo win", summary))
    assert (len(record.moves), record.outcome) == (3, pf.Outcome(winner, reason))
    assert list(parse_records(record_text(record, "csa"))) == [record]


def test_csa_is_written_in_the_version_that_has_its_fields():
    record = clean("V3.0\n$TIME+:900+0+5\n$MAX_MOVES:320\nPI\n+\n+7776FU\nT1.25\n%TORYO\n")
    lines = record_text(record).splitlines()
    assert {"V3.0", "$TIME+:900+0+5", "$MAX_MOVES:320", "T1.25"} <= set(lines)
    assert "\nV2.2\n" in record_text(read_record(CASES / "floodgate-abnormal.csa"))


def test_lichess():
    record = read_record(CASES / "lichess.pgn.zst")
    assert (len(record.moves), record.state_at().outcome.reason) == (7, "checkmate")


@pytest.mark.parametrize(
    ("suffix", "lines"), [("pgn", [1, 6]), ("sgf", [1, 3, 5]), ("kifu", [1, 7]), ("csa", [2])]
)
def test_remarks_that_no_record_holds_are_listed(suffix, lines, tmp_path):
    records = list(read_records(CASES / f"notes.{suffix}"))
    places = [remark.split(": ")[0] for record in records for remark in record.passed_over]
    assert [int(place.rpartition(" ")[2]) for place in places] == lines
    pf.write_records(again := tmp_path / f"notes.{suffix}", records)
    assert not any(record.passed_over for record in read_records(again))
