"""Opening books: building, storing, Polyglot, playing from them, and naming openings."""

import json
import math
import struct
from collections import Counter

import chess
import chess.polyglot
import pytest
from support import ROOT, data, random_game, run, run_json

import plyforge as pf
from plyforge.players.books.polyglot import polyglot_key

CHESS = pf.game("chess")
GAMES = """[Result "1-0"]
[Opening "Not a row of a table"]

1. e4 e5 2. Nf3 1-0

[Result "0-1"]

1. e4 c5 2. Nf3 0-1

[Result "0-1"]

1. d4 0-1
"""


def after(moves):
    return CHESS.start().play_all(moves)


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    return tmp_path / "games.pgn"


def test_a_move_weighs_as_much_as_the_games_that_played_it(games, tmp_path):
    pf.build_book(CHESS, games, out=tmp_path / "a.book")
    book = pf.open_book(CHESS, tmp_path / "a.book")
    assert book.moves(after("")) == {"e2e4": 2, "d2d4": 1}
    assert book.moves(after("e4 c5")) == {"g1f3": 1}
    assert book.name(after("e4 e5 Nf3")) is None
    assert pf.build_book(CHESS, games, plies=2).moves(after("e4 c5")) == {}
    common = pf.build_book(CHESS, games, min_weight=2)
    assert (common.moves(after("")), common.moves(after("e4"))) == ({"e2e4": 2}, {})
    joined = pf.build_book(CHESS, [games, tmp_path / "a.book"], lines=["1.c4 e5 *"])
    assert joined.moves(after("")) == {"e2e4": 4, "d2d4": 2, "c2c4": 1}


def test_lines_that_transpose_share_their_moves():
    book = pf.build_book(CHESS, lines=["d4 Nf6 c4 e6 Nc3", "c4 e6 d4 Nf6 Nf3"])
    assert book.moves(after("c4 Nf6 d4 e6")) == {"b1c3": 1, "g1f3": 1}


@pytest.mark.parametrize("spec", ["connect4", "go:size=5", str(ROOT / "examples/chomp.py")])
def test_any_game_can_have_a_book(spec, tmp_path):
    game = pf.game(spec)
    line = list(random_game(game.start(), 3, plies=2))[-1].moves
    pf.build_book(game, lines=[" ".join(line)], out=tmp_path / "a.book")
    state, player = game.start(), pf.player("first", game, book=tmp_path / "a.book")
    for move in line:
        assert player.analyze(state).move == move
        state = state.play(move)


def test_a_book_of_go_suits_any_komi_but_only_its_board(tmp_path):
    (tmp_path / "a.sgf").write_text("(;SZ[9]KM[0.5];B[ee];W[cc])(;SZ[9]AB[cc][gg]PL[W];W[ec])")
    pf.build_book(pf.game("go:size=9"), tmp_path / "a.sgf", out=tmp_path / "a.book")
    game = pf.game("go:size=9,komi=6")
    book = pf.open_book(game, tmp_path / "a.book")
    assert book.moves(game.start().play("E5")) == {"C7": 1}
    assert book.moves(game.position("(;SZ[9]AB[cc][gg]PL[W])")) == {"E7": 1}
    with pytest.raises(pf.InputError, match=r"is a book of go .*9.*, not of go"):
        pf.open_book(pf.game("go"), tmp_path / "a.book")


def test_a_player_chooses_by_weight_and_then_searches(tmp_path):
    (tmp_path / "a.csv").write_text("Weight;Moves\n3;e4\n1;d4\n0;a4\n")
    player = pf.player("first", CHESS, book=tmp_path / "a.csv", seed=1)
    counts = Counter(player.analyze(after("")).move for _ in range(400))
    assert counts.keys() == {"e2e4", "d2d4"}
    assert 270 < counts["e2e4"] < 330
    assert player.analyze(after(""), moves="d4 h4").to_json().items() >= {
        ("move", "d2d4"),
        ("book", True),
    }
    for analysis in [
        player.analyze(after("e4")),
        player.analyze(after(""), moves="h4"),
        player.analyze(after(""), multipv=2),
        player.analyze(after(""), time=math.inf),
    ]:
        assert not analysis.from_book


def test_a_table_may_come_from_a_spreadsheet(tmp_path):
    text = 'My openings\r\n\r\nECO,Name,Moves\r\nA09,"Réti,\nmain\a",1.Nf3 d5 2.c4\r\n'
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert pf.opening_name(after("c4 d5 Nf3"), tmp_path / "a.csv") == "A09 Réti, main"


def test_a_changed_file_is_read_again(tmp_path):
    for move in "e2e4", "g1f3 g8f6":
        (tmp_path / "a.txt").write_text(move)
        assert list(pf.open_book(CHESS, tmp_path / "a.txt").moves(after(""))) == [move[:4]]


def test_connect_fours_solver_keeps_its_own_switch(tmp_path):
    game = pf.game("connect4")
    (tmp_path / "a.txt").write_text("12")
    for word in "on", "off":
        assert type(pf.player("best", game, book=word)) is type(pf.player("best", game))
    assert type(pf.player("best", game, book=tmp_path / "a.txt")).__name__ == "BookPlayer"
    with pytest.raises(pf.OptionError, match="no book ships for connect4"):
        pf.player("random:book=on", game)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-9], "is damaged"),
        (lambda text: "[]", "not a book"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"chess"', '"shogi"'), "a book of shogi"),
        (lambda text: text.replace("e2e4", "e2e5"), "damaged: cannot play 'e2e5'"),
        (lambda text: text.replace(', 1, ""', ', -1, ""'), "is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"lines": 5}), "no lines"),
    ],
)
def test_a_damaged_or_newer_book_is_refused(tmp_path, change, cause):
    file = tmp_path / "a.book"
    pf.build_book(CHESS, lines=["e4 e5"], out=file)
    file.write_text(change(file.read_text()))
    with pytest.raises(pf.InputError, match=cause) as caught:
        pf.open_book(CHESS, file)
    assert "a.book" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"e4\n1. d4 d5 2. Nf4", "line 2: move 3: cannot play 'Nf4'"),
        ("a.txt", b"# nothing", "no moves of chess"),
        ("a.tsv", b"weight\tmoves\nmany\te4", "line 2: a weight is a whole number"),
        ("a.bin", b"", "not a Polyglot book"),
        ("a.bin", bytes(17), "17 bytes"),
        ("a.bin", b"b" * 16 + b"a" * 16, "out of order"),
    ],
)
def test_a_bad_source_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(pf.InputError, match=cause):
        pf.player("random", CHESS, book=tmp_path / name)


@pytest.mark.parametrize(
    ("moves", "key"),
    [
        ("", 0x463B96181691FC9C),
        ("e4 d5", 0x0756B94461C50FB0),
        ("e4 d5 e5 f5", 0x22A48B5A8E47FF78),
        ("e4 d5 e5 f5 Ke2 Kf7", 0x00FDD303C946BDD9),
        ("a4 b5 h4 b4 c4 bxc3 Ra3", 0x5C3F9B829B279560),
    ],
)
def test_polyglot_keys_are_the_specifications(moves, key):
    assert polyglot_key(after(moves)) == key


def test_polyglot_keys_agree_with_python_chess():
    for seed in range(8):
        board = chess.Board()
        for state in list(random_game(CHESS.start(), seed, 150))[1:]:
            board.push_uci(state.last_move)
            assert polyglot_key(state) == chess.polyglot.zobrist_hash(board)
    pinned = "k3r3/3p4/8/4P3/8/8/8/4K2N b - - 0 1"
    board = chess.Board(pinned)
    board.push_uci("d7d5")
    assert polyglot_key(CHESS.position(pinned).play("d5")) == chess.polyglot.zobrist_hash(board)


@pytest.mark.parametrize("name", ["performance.bin", "lasker-trap.bin"])
def test_a_polyglot_book_gives_what_python_chess_reads(name):
    path = data(f"chess/polyglot/{name}")
    book, compared = pf.open_book(CHESS, path), 0
    start = after("" if name == "performance.bin" else "d4")
    waiting = [start]
    with chess.polyglot.open_reader(path) as reader:
        while waiting and compared < 400:
            state = waiting.pop()
            entries = reader.find_all(chess.Board(state.position))
            assert book.moves(state) == {entry.move.uci(): entry.weight for entry in entries}
            compared += 1
            waiting += [state.play(move) for move in book.moves(state) if len(state.moves) < 24]
    assert compared >= (400 if name == "performance.bin" else 2)


def test_polyglot_castling_promotion_and_nonsense(tmp_path):
    state = CHESS.position("4k3/P7/8/8/8/8/8/R3K2R w KQ - 0 1")
    moves = {4 << 6 | 7: 5, 4 << 6: 4, 1 << 12 | 48 << 6 | 56: 3, 0: 2, 7 << 12 | 1: 2, 8: 0}
    entries = [struct.pack(">QHHI", polyglot_key(state), *entry, 0) for entry in moves.items()]
    (tmp_path / "a.bin").write_bytes(b"".join(entries))
    assert pf.open_book(CHESS, tmp_path / "a.bin").moves(state) == {
        "e1g1": 5,
        "e1c1": 4,
        "a7a8n": 3,
    }


def test_the_chess_book_plays_at_least_fifteen_openings():
    lines = [line for line in pf.open_book(CHESS)._lines if line.weight]
    assert len({pf.opening_name(after(line.moves))[4:].split(":")[0] for line in lines}) >= 15


@pytest.mark.parametrize(
    ("moves", "name"),
    [
        ("", None),
        ("h4", None),
        ("e4 e5 Nf3 Nc6 Bb5", "C60 Ruy Lopez"),
        ("e4 e5 Nf3 Nc6 Bb5 h5 h4", "C60 Ruy Lopez"),
        ("c4 e6 Nc3 Bb4 a3 Bf8 Nb1 Nf6 a4", "A10 English Opening"),
        ("c4 e6 Nc3 Nf6 d4 Bb4", "E20 Nimzo-Indian Defence"),
    ],
)
def test_an_opening_is_named_by_the_last_known_position(moves, name):
    assert pf.opening_name(after(moves)) == name


def test_a_users_eco_table_names_openings(tmp_path, games):
    table = data("chess/openings/eco")
    assert pf.opening_name(after("Nf3 d5 d4 Nf6 c4 e6 Nc3 c6"), table) == "D43 Semi-Slav Defense"
    assert pf.opening_name(after("e4 e6"), table / "c.tsv") == "C00 French Defense"
    (tmp_path / "eco.pgn").write_text(
        '[ECO "A00"]\n[Opening "Mine"]\n[Variation "Bold"]\n\n1. h4 *'
    )
    assert pf.opening_name(after("h4 e5"), tmp_path / "eco.pgn") == "A00 Mine: Bold"
    with pytest.raises(pf.InputError, match="names no openings"):
        pf.opening_name(after(""), games)
    assert pf.opening_name(pf.game("connect4").start()) is None


def test_the_commands(games, tmp_path):
    file = tmp_path / "a.book"
    assert run_json("book", "chess", games, "--out", file)[0]["positions"] == 4
    assert run_json("book", "chess", file)[0]["moves"] == {"e2e4": 2, "d2d4": 1}
    assert ".book" in run("book", "chess", games, "--out", games, status=2).stderr
    assert games.read_text() == GAMES
    assert run_json("show", "chess", "--moves", "e4 c5")[0]["opening"] == "B20 Sicilian Defence"
    played = run("play", "chess", "--vs", f"first:book={file}", input="e4\nquit\n").stdout
    assert "from its book" in played
    assert "Opening: B00 King's Pawn Opening" in played


def test_the_engine_takes_a_book(tmp_path):
    (tmp_path / "a.txt").write_text("h4")
    settings = [
        f"BookFile value {tmp_path / 'a.txt'}",
        "OwnBook value true",
        "BookFile value missing.bin",
        "OwnBook value false",
    ]
    script = "".join(f"setoption name {setting}\ngo depth 1\n" for setting in settings)
    said = run("engine", "chess", "--player", "first", input=f"uci\n{script}").stdout
    answers = [line.split()[1] for line in said.splitlines() if line.startswith("bestmove")]
    first = CHESS.start().legal_moves()[0]
    assert answers == [first, "h2h4", "h2h4", first]
    assert "error: cannot read missing.bin" in said
