"""Damaged player specs, books, proofs and endgame tables are taken or refused cleanly."""

import json
import shutil
import struct
import zlib

import pytest
from fuzzing import fuzz, fuzz_file
from support import ROOT

import plyforge as pf
from plyforge.players.books.polyglot import polyglot_key
from plyforge.solve.connect4 import book as solver_book
from plyforge.solve.tablebase.checkers import storage

SAMPLES = ROOT / "tests" / "formats" / "v1"
CHESS, CHECKERS = pf.game("chess"), pf.game("checkers")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy_of(name, folder):
    shutil.copy(SAMPLES / name, folder)
    return folder / name


def test_player_specs(tmp_path):
    """The players are only made, so nothing that a damaged spec names is run."""
    (tmp_path / "bot.py").touch()
    (tmp_path / "engine").touch(0o755)
    (tmp_path / "lines.txt").write_text("4 4\n")
    game = pf.game("connect4")
    specs = [
        'best:time=0.5,nodes=1e4,name="a, b",seed=7',
        "alphabeta:depth=4,memory=16,killers=off,evaluation=rules,threads=2",
        "mcts:exploration=1.4,rave=300,expand=2,rollouts=uniform,resign=0.1",
        "level:3,book=lines.txt",
        "py:bot.py,log=~/bot.log,memory=256",
        "gtp:\"./engine --mode 'a b'\",timeout=2.5",
    ]
    fuzz(lambda spec: pf.player(spec, game).close(), specs, 600)


@pytest.mark.parametrize("path", ["~no-such-user/x", "a\0b", "x" * 5000], ids=["~", "null", "long"])
@pytest.mark.parametrize(
    "spec", ["py:{}", "gtp:{}", "zero:{}", "random:book={}", "alphabeta:evaluation={}"]
)
def test_a_path_that_cannot_exist(spec, path):
    with pytest.raises(pf.InputError):
        pf.player(spec.format(path), pf.game("connect4"))


def follow(path):
    """Play down a book's main line. Its names must be fit to print."""
    book, state = pf.open_book(CHESS, path), CHESS.start()
    while (moves := book.moves(state)) and len(state.moves) < 20:
        state = state.play(pf.player("random", CHESS, book=path).analyze(state).move)
        assert state.last_move in moves
    assert (book.name(state) or "").isprintable()


def test_a_book(tmp_path):
    fuzz_file(follow, copy_of("chess.book", tmp_path))


def test_a_name_in_a_book_cannot_steer_a_terminal(tmp_path):
    path = copy_of("chess.book", tmp_path)
    lines = [["", "e2e4", 1, "a\x1b\ud800"]]
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"lines": lines}))
    assert pf.opening_name(CHESS.start().play("e4"), path).strip() == "a"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("eco.tsv", "eco\tname\tpgn\tweight\nC20\tOpen\t1. e4 e5\t3\nA40\tQueen's\t1. d4 *\t0\n"),
        ("eco.csv", 'name;moves;weight\n"Open; old";e4 e5 Nf3;2,0\nSicilian;e2e4 c7c5;1\n'),
        ("lines.txt", "# mine\n1. e4 e5 2. Nf3\nk7/8/2K5/8/8/8/8/7R w - - 0 1\n"),
        ("eco.pgn", '[ECO "C20"]\n[Opening "Open"]\n\n1. e4 e5 *\n\n1. d4 d5 1-0\n'),
    ],
    ids=["tsv", "csv", "txt", "pgn"],
)
def test_a_source_of_openings(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    fuzz_file(follow, tmp_path / name, 100)


def test_a_polyglot_book(tmp_path):
    start, path = CHESS.start(), tmp_path / "book.bin"
    moves = [(start, 12, 28), (start, 11, 27), (start.play("e4"), 52, 36)]
    entries = [struct.pack(">QHHI", polyglot_key(s), a << 6 | b, 5, 0) for s, a, b in moves]
    path.write_bytes(b"".join(sorted(entries)))
    fuzz_file(follow, path)


def test_a_solvers_book():
    fuzz(solver_book.read, [(SAMPLES / "connect4-solver.book").read_text("utf-8")])


def test_a_proof(tmp_path):
    solver = pf.Solver(CHESS)

    def verify(path):
        found = solver.verify(path)
        assert found.proof.state.play_all(found.pv).outcome.winner == found.proof.attacker

    fuzz_file(verify, copy_of("proof.json", tmp_path), 600)


@pytest.mark.parametrize("is_resealed", [False, True])
def test_an_endgame_table(tmp_path, monkeypatch, is_resealed):
    """With its checksum put right a table may be wrong, but asking it is safe, and ends."""
    folder = shutil.copytree(SAMPLES / "endgames", tmp_path / "endgames")
    monkeypatch.setattr(storage, "_checked", storage._checked.__wrapped__)  # or all stay mapped
    positions = ["B:WK32:BK1", "W:WK1:BK10", "B:WK4:BK3", "W:WK2:BK10"]

    def ask(path):
        if is_resealed:
            whole = path.read_bytes()
            path.write_bytes(whole[:20] + struct.pack("<I", zlib.crc32(whole[24:])) + whole[24:])
        tables = pf.open_endgames(CHECKERS, folder)
        assert tables.summary()[-1].pieces == 2
        for state in map(CHECKERS.position, positions):
            if verdict := tables.verdict(state):
                state.play_all(verdict.pv)

    fuzz_file(ask, folder / "checkers-0m1k-0m1k.table")
