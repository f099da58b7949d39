"""Books, proofs and endgame tables of version 1 still open, and later versions are refused."""

import shutil
from pathlib import Path

import pytest

import plyforge as pf
from plyforge.solve.connect4 import book as solver_book

SAMPLES = Path(__file__).parent / "v1"
CHESS, CHECKERS = pf.game("chess"), pf.game("checkers")


def later(name, folder, now, then):
    """A copy of a sample with its version raised."""
    (folder / name).write_bytes((SAMPLES / name).read_bytes().replace(now, then, 1))
    return folder / name


def test_a_book(tmp_path):
    book, start = pf.open_book(CHESS, shutil.copy(SAMPLES / "chess.book", tmp_path)), CHESS.start()
    assert book.moves(start) == {"e2e4": 5, "d2d4": 1}
    assert book.moves(start.play("e4")) == {"e7e5": 3, "c7c5": 2}
    assert book.name(start.play_all("d4 Nf6 c4 g6 Nc3 d5")) == "D80 Grünfeld Defence"
    assert book.moves(CHESS.position("k7/8/2K5/8/8/8/8/7R w - - 0 1")) == {"c6c7": 1}
    grown = pf.build_book(CHESS, tmp_path / "chess.book", lines=["d4"])
    assert grown.moves(start) == {"e2e4": 5, "d2d4": 2}


def test_a_proof(tmp_path):
    found = pf.Solver(CHESS).verify(shutil.copy(SAMPLES / "proof.json", tmp_path))
    assert (found.score.result, found.pv) == ("win", ["c6c7", "a8a7", "h1a1"])
    assert found.proof.state.moves == ["b8a8"]


def test_endgame_tables_answer_and_are_built_upon(tmp_path):
    folder = shutil.copytree(SAMPLES / "endgames", tmp_path / "endgames")
    tables = pf.open_endgames(CHECKERS, folder)
    assert (tables.pieces, tables.summary()[-1].placements) == (2, 6_972)
    positions = map(CHECKERS.position, ("B:WK32:BK1", "W:WK2:BK10", "B:W14:B9"))
    assert list(map(tables.result, positions)) == ["draw", "loss", "win"]
    larger = pf.build_endgames(CHECKERS, 3, folder)
    assert larger.distance(CHECKERS.position("B:WK32:BK1,K5")) == 31


def test_a_solvers_book():
    entries = solver_book.read((SAMPLES / "connect4-solver.book").read_text("utf-8"))
    assert entries[0] == ("", "4", 1)


def test_later_versions_are_refused(tmp_path):
    with pytest.raises(pf.InputError, match=r"version 2.*reads version 1"):
        pf.open_book(CHESS, later("chess.book", tmp_path, b'"version": 1', b'"version": 2'))
    with pytest.raises(pf.InputError, match=r"version 2.*reads version 1"):
        pf.Solver(CHESS).verify(later("proof.json", tmp_path, b'"version":1', b'"version":2'))
    text = later("connect4-solver.book", tmp_path, b"book 1", b"book 2").read_text("utf-8")
    with pytest.raises(pf.InputError, match=r"book 1.*book 2"):
        solver_book.read(text)


def test_a_later_table_is_refused_and_not_built_over(tmp_path):
    folder = shutil.copytree(SAMPLES / "endgames", tmp_path / "endgames")
    later("endgames/checkers-0m1k-0m1k.table", tmp_path, b"endgame\1", b"endgame\2")
    with pytest.raises(pf.InputError, match=r"version 2.*reads version 1"):
        pf.open_endgames(CHECKERS, folder)
    with pytest.raises(pf.InputError, match=r"version 2.*reads version 1"):
        pf.build_endgames(CHECKERS, 2, folder)
