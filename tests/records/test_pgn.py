import io

import chess.pgn
import pytest
from support import data

import plyforge as pf
from plyforge.records import GameRecord, RecordError, parse_records, read_records, record_text
from plyforge.records.pgn import chess_replay

SAMPLES = [
    *("chessbase-empty-line", "kasparov-deep-blue-1997", "lichess-study-utf8", "linares_2002"),
    *("mate-in-2-latin1", "molinari-bordais-1979", "morphy-bom-crlf", "nikolic_arsovic_1989"),
    *("stockfish-learning", "utf8-bom", "european-club-cup-2018"),
]


def one(text, game=None):
    (record,) = parse_records(text, game)
    return record


def our_tree(record):
    return [(n.move, len(n.children), set(n.marks), n.clock) for n in record.root.walk()]


def their_tree(game):
    rows, waiting = [], [game]
    while waiting:
        node = waiting.pop()
        move = node.move and node.move.uci()
        rows.append((move, len(node.variations), node.nags, node.clock()))
        waiting += reversed(node.variations)
    return rows


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_read_as_in_python_chess_and_open_there_when_written(name):
    path = data(f"chess/pgn/{name}.pgn")
    records = list(read_records(path))
    lines = io.StringIO(path.read_text("latin-1" if "latin1" in name else "utf-8-sig"))
    assert not [record.warnings for record in records if record.warnings]
    for record in records[:45]:
        theirs = chess.pgn.read_game(lines)
        assert our_tree(record) == their_tree(theirs)
        assert record.players == (theirs.headers["White"].strip(), theirs.headers["Black"].strip())
    assert len(records[45:]) == sum(iter(lambda: chess.pgn.skip_game(lines), False))
    for record in records[:6]:
        written = record_text(record)
        assert one(written) == record
        assert their_tree(chess.pgn.read_game(io.StringIO(written))) == our_tree(record)


def test_the_compiled_replay_agrees_with_the_plain_one(monkeypatch):
    path = data("chess/pgn/linares_2002.pgn")
    compiled = list(read_records(path))
    monkeypatch.setattr(chess_replay, "printed", lambda *_: None)
    assert list(read_records(path)) == compiled


def test_blank_lines_do_not_divide_games():
    first, second = parse_records(' [Event "a"]\n\n[Result "*"]\n\n\n1. e4 *\n[Event "b"]\n1. d4 *')
    assert (first.moves, second.moves) == (["e2e4"], ["d2d4"])
    assert (first.tags["Event"], second.tags["Event"]) == ("a", "b")


@pytest.mark.parametrize(
    "text",
    [
        '[Event "a"] 1. e4 1-0[Event "b"] 1. d4 0-1',
        '[Event "a"]\n1. e4\n[Event "b"]\n1. d4',
        "1. e4 1-0 1. d4 0-1",
        "Two openings (see {notes; below\n\n1. e4 *\n\n1. d4 *",
        '% a remark\n[Event "a"]\n1. e4 * {over}\n---\n[Event "b"]\n1. d4 *',
    ],
)
def test_games_are_told_apart(text):
    records = list(parse_records(text))
    assert [(record.moves, record.warnings) for record in records] == [
        (["e2e4"], []),
        (["d2d4"], []),
    ]


@pytest.mark.parametrize(
    "moves",
    [
        "1.e4 Nf6 2.e5 d5 3.exd6 e.p. e6 4.Nf3 Bxd6 5.Bb5+ c6 6.O-O",
        "1 e4 Nf6 2 e5 d5 3 exd6ep e6 4 Nf3 Bd6 5 Bb5 c6 6 0-0",
        "1. e2-e4 1. ... Ng8-f6 2. e4-e5 2… d7-d5 3. e5xd6 e7-e6 Ng1-f3 Bf8:d6 Bf1-b5 + c7-c6 O-O",
        "1. e2e4 g8f6 2. e4e5 d7d5 3. e5d6 e7e6 4. g1f3 f8d6 5. f1b5 c7c6 6. e1g1",
        "1. e4, ♞f6 2. e5, d5 3. exd6e.p. e6 4. ♘f3 ♝×d6 5. ♗b5+ c6 6. o-o",
    ],
)
def test_loose_moves(moves):
    record = one(f'[Event "?"]\n{moves} *')
    assert " ".join(record.moves) == "e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 g1f3 f8d6 f1b5 c7c6 e1g1"
    assert record.warnings == []


@pytest.mark.parametrize("move", ["a8=N", "a8N", "a8(N)", "a8/N", "a7a8n"])
def test_promotions(move):
    assert one(f'[FEN "8/P6k/8/8/8/8/8/K7 w - - 0 1"] 1. {move} *').moves == ["a7a8n"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("½-½", "1/2-1/2"),
        ("1/2", "1/2-1/2"),
        ("0.5-0.5", "1/2-1/2"),
        ("1 - 0", "1-0"),
        ("0:1", "0-1"),
    ],
)
def test_loose_results(written, meant):
    for text in (f'[Result "{written}"] 1. e4 {written}', f"1. e4 {written}"):
        record = one(text)
        assert (record.tags["Result"], record.moves, record.warnings) == (meant, ["e2e4"], [])


@pytest.mark.parametrize(
    ("tag", "meant"),
    [
        (r'[Event "The \"Big\" One \\ [2]"]', r'The "Big" One \ [2]'),
        ('[Event "The "Big" One"]', 'The "Big" One'),
        ("[Event “Curly”]", "Curly"),
        ('[ Event   "Roomy" ]', "Roomy"),
        ('[Event "Unclosed"', "Unclosed"),
        (r'[Event "C:\games\"]', "C:\\games\\"),
    ],
)
def test_loose_tags(tag, meant):
    record = one(f"{tag}\n1. e4 *")
    assert (record.tags["Event"], record.moves, record.warnings) == (meant, ["e2e4"], [])


def test_annotations():
    record = one(
        "{Intro} 1. e4!? $14 { [%clk 1:02:03.5] good\n[%emt 0:00:07] [%eval 0.3] } "
        "({Or} 1. d4?? +- ; poor\n) 1... e5 = *"
    )
    e4, d4 = record.root.children
    assert record.root.comment == "Intro"
    assert (e4.marks, e4.clock, e4.spent, e4.comment) == ((5, 14), 3723.5, 7, "good\n[%eval 0.3]")
    assert (d4.preface, d4.marks, d4.comment) == ("Or", (4, 18), "poor")
    assert e4.children[0].marks == (10,)


def test_an_illegal_move_cuts_its_game_only():
    first, second = parse_records('[Event "a"]\n\n1. e4 e5\n2. Ke3 (2. Nf3) Nc6 1-0\n\n1. d4 *')
    assert (first.moves, first.tags["Result"], second.moves) == (["e2e4", "e7e5"], "1-0", ["d2d4"])
    (warning,) = first.warnings
    assert warning.startswith("game 1, line 4: cannot play 'Ke3'")
    assert "3 moves are left out" in warning


def test_an_illegal_variation_leaves_the_main_line():
    record = one("1. e4 (1. d4 d4 2. c4) (1. e5) (1. c4) e5 *")
    assert [node.move for node in record.root.walk()] == [None, "e2e4", "e7e5", "d2d4", "c2c4"]
    assert len(record.warnings) == 2


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[Result "1-0"] 1. e4 0-1', "Result tag"),
        ('[Result "1-0"] 1. e4 e5', "cut short"),
        ('[Result "maybe"] 1. e4 *', "not understood"),
        ('[Date "01/02/2024"] 1. e4 *', "day first"),
        ('[Site "a"][Site "b"] 1. e4 *', "twice"),
        ("1. e4 1-0 e5", "follows the result"),
        ("1. e4 (1. d4 d5 *", "never closed"),
        ("1. e4 ) e5 *", "stray"),
        ("1. e4 e5 2. Nc3 a6 3. Ne2 *", "ambiguous"),
    ],
)
def test_doubts_are_stated(text, complaint):
    (warning,) = one(text).warnings
    assert warning.startswith("game 1, line 1: ")
    assert complaint in warning


@pytest.mark.parametrize("rest", ["", "{fine}"])
def test_an_unclosed_comment_swallows_no_game(rest):
    first, second = parse_records(f'[Event "a"]\n1. e4 {{oops e5 *\n\n[Event "b"]\n1. d4 {rest} *')
    assert "never closed" in first.warnings[0]
    assert (second.tags["Event"], second.moves, second.warnings) == ("b", ["d2d4"], [])


def test_games_with_no_moves_and_a_comment_after_the_result():
    first, second = parse_records('[White "a"]\n\n[White "b"]\n1. e4 1-0\n{Black resigns}')
    assert (first.players[0], second.players[0], second.warnings) == ("a", "b", [])
    assert second.root.children[0].comment == "Black resigns"


def test_a_comment_may_quote_a_tag():
    record = one('1. e4 {as in\n[Event "b"]\nof old} e5 *')
    assert (len(record.moves), record.warnings) == (2, [])


def test_a_game_goes_on_past_a_claimable_draw():
    record = one("1. Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 e4 *")
    assert (len(record.moves), record.warnings) == (9, [])
    assert record.state_at(8).outcome is None
    assert one("1. Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 *").state_at().outcome.reason == "repetition"


@pytest.mark.parametrize("tag", ['[FEN "8/8/8/8/8/8/8/8 w - - 0 1"]', '[Variant "Atomic"]'])
def test_a_game_with_no_start_is_reported_and_the_next_is_read(tag):
    errors = []
    (record,) = parse_records(f'{tag}\n1. e4 *\n[Event "b"]\n1. d4 *', on_error=errors.append)
    assert (record.place.game, [error.place.game for error in errors]) == (2, [1])
    with pytest.raises(RecordError, match="game 1, line 1"):
        list(parse_records(f"{tag}\n1. e4 *"))


def test_export_format():
    start = pf.game("chess").position("4k3/8/8/8/8/8/4P3/4K3 b - - 0 12")
    record = GameRecord.of(
        start.play_all("Kd7 e4 Ke6"),
        players=("A", "B"),
        outcome=pf.Outcome("first", "time"),
        tags={"Date": "2024-3-9"},
        clocks=[None, 59.5],
    )
    assert record_text(record) == (
        '[Event "?"]\n[Site "?"]\n[Date "2024.03.09"]\n[Round "?"]\n[White "A"]\n[Black "B"]\n'
        '[Result "1-0"]\n[Termination "time"]\n[SetUp "1"]\n'
        '[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 0 12"]\n\n'
        "12... Kd7 13. e4 {[%clk 0:00:59.5]} 13... Ke6 1-0\n\n"
    )


def test_other_games_name_their_rules():
    record = GameRecord.of(pf.game("connect4").start().play_all("4 4 5"))
    text = record_text(record)
    assert '[Variant "connect4"]' in text
    assert "1. 4 4 2. 5 *" in text
    assert one(text) == one("1. 4 4 2. 5", pf.game("connect4")) == record
    with pytest.raises(RecordError, match="not tictactoe"):
        one(text, pf.game("tictactoe"))
    with pytest.raises(RecordError, match="version '2'"):
        one(text.replace('PlyforgeRecord "1"', 'PlyforgeRecord "2"'))


def test_a_record_never_runs_a_file_that_it_names(tmp_path):
    trace = tmp_path / "ran"
    (tmp_path / "mine.py").write_text(f"open({str(trace)!r}, 'w').close()")
    for variant in (
        f"{tmp_path}/mine.py",
        f"chess:{tmp_path}/mine.py",
        f"go:x=/..{tmp_path}/mine.py",
    ):
        for game in (None, pf.game("connect4")):
            with pytest.raises(RecordError):
                one(f'[Variant "{variant}"][PlyforgeRecord "1"] 1. 4 *', game)
    assert not trace.exists()


def test_games_with_neither_tags_nor_results_are_not_run_together():
    records = list(parse_records("1. e4 e5\n\n1. d4\n1... d5 (\n1. Nf6)\n1. c4"))
    assert [record.moves for record in records] == [["e2e4", "e7e5"], ["d2d4", "d7d5"], ["c2c4"]]
    assert "game 1, line 3: there is no result" in records[0].warnings[0]


def test_zero_width_spaces_from_a_web_page_are_spaces():
    (record,) = parse_records("1.\xa0e4\u200b e5 2.\u200bNf3 *")
    assert (record.moves, record.warnings) == (["e2e4", "e7e5", "g1f3"], [])
