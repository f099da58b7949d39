"""Reading Syzygy files, beside python-chess."""

import functools
import os
import random
import shutil
import struct

import chess.syzygy
import pytest
from chess_endings import MATERIALS, en_passant_board, random_board
from support import data

import plyforge as pf
from plyforge.games.chess.board import Position
from plyforge.games.chess.syzygy import layout
from plyforge.games.chess.syzygy.files import SHIPPED, SyzygyFile
from plyforge.games.chess.syzygy.indexing import file_of, groups_of, index_of
from plyforge.games.chess.syzygy.layout import DTZ, WDL, ChessMaterial, section_of
from plyforge.solve.tablebase.chess.tables import ChessEndgames

CHESS = pf.game("chess")
BISHOPS = "8/8/8/3k4/8/8/n7/3BBK2 {} - - {} 1"  # against a knight, with nothing to take


def write_constant(folder, name, kind, sections, chance=None, maps=b""):
    """A file whose sections have one value each: `sections` is their headers, White's first."""
    material, chance = ChessMaterial(*name.split("v")), chance or random.Random(0)
    sides = 1 if kind == DTZ or material == material.mirror else 2
    leader = min((p for p in material.pieces if p % 8 == 1), key=material.pieces.count, default=0)

    def arrangement():
        while True:
            kinds = chance.sample(sorted(set(material.pieces)), len(set(material.pieces)))
            pieces = [piece for piece in kinds for _ in range(material.pieces.count(piece))]
            if (groups := groups_of(pieces)) and leader in (0, pieces[0]):
                return chance.sample(range(len(groups)), 1 + material.both_have_pawns) + pieces

    files = 4 if material.pawns else 1
    head = layout.MAGIC[kind] + bytes([(material != material.mirror) | 2 * bool(material.pawns)])
    for _ in range(files):
        head += bytes(a | b << 4 for a, b in zip(arrangement(), arrangement(), strict=True))
    head += bytes(len(head) % 2) + b"".join(sections[:sides]) * files + maps
    path = folder / (name + layout.SUFFIXES[kind])
    path.write_bytes(head + bytes(-len(head) % 64 + 16))
    return path


def write_bishops(folder, wdl, stored=None, flags=0):
    """Made-up tables in which two bishops always have this result, and this stored distance."""
    write_constant(folder, "KBBvKN", WDL, [bytes([128, 2 + wdl]), bytes([128, 2 - wdl])])
    if stored is not None:
        header = bytes([128 | layout.MAPPED | layout.WIDE_MAP | flags, 0])
        write_constant(folder, "KBBvKN", DTZ, [header], maps=struct.pack("<2H", 1, stored) * 4)
    return pf.open_endgames(CHESS, folder)


@functools.cache
def boards():
    chance = random.Random(0)
    found = [random_board(material, chance) for material in MATERIALS for _ in range(30)]
    return found + [en_passant_board(chance) for _ in range(20)]


@pytest.mark.parametrize("whose", ["de Man's", "ours"])
def test_wdl_and_dtz_are_those_of_python_chess(whose):
    folder = str(SHIPPED if whose == "ours" else data("chess/syzygy"))
    tables = ChessEndgames(folder, with_shipped=False)
    with chess.syzygy.open_tablebase(folder) as reference:
        for board in boards():
            state = CHESS.position(board.fen())
            expected = reference.probe_wdl(board), reference.probe_dtz(board)
            assert (tables.wdl(state), tables.dtz(state)) == expected, board.fen()


@pytest.mark.parametrize(
    "name",
    [
        "KRRRvK",
        "KBBvKN",
        "KRPvKR",
        "KPPvKP",
        "KPPPvK",
        "KQQvKRR",
        "KRNvKRN",
        "KPPvKPP",
        "KNNvKPP",
        "KQRBvKRN",
        "KPPPvKPP",
        "KPPPPPvK",
        "KNNNvKBB",
        "KRBPvKNP",
    ],
)
def test_the_indices_of_more_pieces_are_those_of_python_chess(tmp_path, monkeypatch, name):
    chance, asked = random.Random(name), []
    path = write_constant(tmp_path, name, WDL, [bytes([128, 2])] * 2, chance)
    table, reference = SyzygyFile(path).table, chess.syzygy._WdlTable(str(path))
    monkeypatch.setattr(reference, "decompress_pairs", lambda _, index: asked.append(index) or 0)
    for _ in range(100):
        board = random_board(name, chance)
        reference.probe_wdl_table(board)
        pos = Position(CHESS.position(board.fen()).record._memory)
        flip = pos.side if table.is_symmetric else int(chess.syzygy.calc_key(board) != name)
        section = section_of(table, file_of(table, pos, flip), pos.side ^ flip)
        assert index_of(section, pos, flip) == asked[-1], board.fen()
    reference.close()


def test_a_cursed_win_and_a_blessed_loss_are_draws(tmp_path):
    tables = write_bishops(tmp_path, layout.CURSED_WIN, 300)
    with chess.syzygy.open_tablebase(str(tmp_path)) as reference:
        reference.add_directory(str(SHIPPED))
        for side, wdl in ("w", 1), ("b", -1):
            state = CHESS.position(BISHOPS.format(side, 0))
            assert (tables.wdl(state), tables.result(state)) == (wdl, "draw")
            assert tables.dtz(state) == reference.probe_dtz(chess.Board(state.position))
            assert abs(tables.dtz(state)) > 700


@pytest.mark.parametrize(
    ("stored", "flags", "results"),
    [
        (20, layout.WIN_IN_PLIES, ["win", "win", "win", "draw"]),
        (10, 0, ["win", "win", None, "draw"]),  # 21 plies, or 22
        (None, 0, ["win", None, None, None]),
    ],
)
def test_the_counter_is_judged_only_as_finely_as_the_table_allows(tmp_path, stored, flags, results):
    tables = write_bishops(tmp_path, layout.WIN, stored, flags)
    states = [CHESS.position(BISHOPS.format("w", clock)) for clock in (0, 78, 79, 80)]
    assert list(map(tables.result, states)) == results


@pytest.mark.parametrize(("wdl", "result"), [(layout.WIN, "win"), (layout.CURSED_WIN, "draw")])
def test_the_search_ends_in_a_users_tables(tmp_path, wdl, result):
    write_bishops(tmp_path, wdl)
    folders = os.pathsep.join(map(str, [SHIPPED, tmp_path]))
    player = pf.player(f'alphabeta:syzygy="{folders}",memory=1', CHESS)
    found = player.analyze(CHESS.position("8/8/8/3k4/7r/8/n7/3BBK2 w"), depth=4, moves=["Bxh4"])
    assert (found.score, found.table_hits > 0) == (pf.Score.proof(result), True)


def test_with_no_dtz_the_player_still_keeps_to_winning_moves(tmp_path):
    for path in SHIPPED.glob("*.rtbw"):
        shutil.copy(path, tmp_path)
    player = pf.player("alphabeta:endgames=off,memory=1", CHESS, syzygy=tmp_path)
    state = CHESS.position("4k3/8/8/8/8/8/4P3/4K3 w - - 5 1")
    found = player.analyze(state, depth=2)
    assert not found.score.proven
    assert pf.open_endgames(CHESS).result(state.play(found.move)) == "loss"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: b"", "does not begin"),
        (lambda whole: b"<html>Not found</html>", "does not begin"),
        (lambda whole: whole[:20], "ends after 20 bytes"),
        (lambda whole: whole[:-64], "ends after"),
        (lambda whole: whole + bytes(64), "bytes instead of"),
        (lambda whole: (SHIPPED / "KQvK.rtbz").read_bytes(), "other pieces than its name"),
        (lambda whole: whole[:5] + b"\x77" + whole[6:], "makes no sense"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, spoil, cause):
    (tmp_path / "KRvK.rtbz").write_bytes(spoil((SHIPPED / "KRvK.rtbz").read_bytes()))
    with pytest.raises(pf.InputError, match=f"KRvK.rtbz is damaged.*{cause}"):
        pf.player("alphabeta", CHESS, syzygy=tmp_path)


def test_no_damage_crashes_the_decoder(tmp_path):
    chance, faults = random.Random(0), set()
    states = [CHESS.position(random_board("KPvK", chance).fen()) for _ in range(60)]
    for path in SHIPPED.glob("K?vK.*"):
        shutil.copy(path, tmp_path)
    for _ in range(40 * int(os.environ.get("PLYFORGE_FUZZ", 1))):
        name = "KPvK" + chance.choice(layout.SUFFIXES)
        whole = bytearray((SHIPPED / name).read_bytes())
        start = chance.randrange(chance.choice([60, len(whole)]))
        for at in range(start, min(start + chance.choice([1, 400]), len(whole))):
            whole[at] = chance.randrange(256)
        (tmp_path / name).write_bytes(whole)
        try:
            list(map(ChessEndgames(str(tmp_path), with_shipped=False).dtz, states))
        except pf.InputError as error:
            assert name in str(error)
            faults.add("decoded" in str(error))
        shutil.copy(SHIPPED / name, tmp_path)
    assert faults == {False, True}


@pytest.mark.parametrize(("name", "cause"), [("absent", "cannot read"), ("", "no Syzygy tables")])
def test_a_folder_without_tables_is_refused(tmp_path, name, cause):
    with pytest.raises(pf.InputError, match=cause) as refusal:
        pf.player("alphabeta", CHESS, syzygy=tmp_path / name)
    assert str(tmp_path / name) in str(refusal.value)
