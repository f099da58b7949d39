"""Damaged records, archives, openings and batches give legal games or a clear refusal."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from fuzzing import fuzz, fuzz_file
from support import ROOT

import plyforge as pf
from plyforge.arena.openings import read_openings
from plyforge.cli.positions import PositionOptions
from plyforge.records.formats import formats_of
from plyforge.records.numbering import move_numbers

WRITTEN = ROOT / "tests" / "formats" / "v1" / "records"
CASES = ROOT / "tests" / "cases" / "records"
DRAWN_BOARD = """後手の持駒：残り全部
  ９ ８ ７ ６ ５ ４ ３ ２ １
+---------------------------+
| ・ ・ ・ ・v玉 ・ ・ ・ ・|一
| ・ ・ ・ ・ ・ ・ ・ ・ ・|二
| ・ ・ ・ ・ 歩 ・ ・ ・ ・|三
{}+---------------------------+
先手の持駒：金二　歩3
手数＝10
11 ５二金打 ( 0:03/00:00:03)
&mate
12 詰み
まで11手で詰み
""".format("".join(f"|{' ・' * 9}|{rank}\n" for rank in "四五六七八九"))
# What other programs write, and we do not.
FOREIGN = {
    "pgn": [
        '[Date "19 Mar 2024"]\n[FEN "4k3/P7/8/8/8/8/8/R3K2R w KQ - 0 30"]\n'
        "30. O-O!? Kd7 (30... Ke7 31. a8=N ±) 31. a8Q ; why not\n½-½\n\n1. d4 d5 *\n"
    ],
    "pdn": ['[GameType "21"]\n[FEN "B:W6,7,14,15,K30:B2,K29."]\n1. 2x9x18 30-26 {a} 2. 1823 1-1\n'],
    "sgf": [
        "(;CA[GBK]SZ[9]HA[2]KM[3又3/4子]RE[白胜2目半]DT[2024年3月1日];B[cc];B[gg];W[ee]LB[aa:1]"
        "(;AB[aa:bb]AE[cc]PL[W];W[tt];W[hh])(;B[];W[];B[dd]))(;SZ[5]RU[AGA]AW[bb];B[cc])"
    ],
    "kif": [DRAWN_BOARD, "手合割：香落ち\n上手：A\n1 ３四歩(33)\n2 ７六歩(77)\n3 中断\n"],
    "ki2": [
        "▲７六歩 △３四歩 ▲２二角不成 △同　銀 ▲５八金右\n変化：4手\n△同飛\nまで4手で後手の勝ち\n"
    ],
    "csa": [
        "V2.2\nN+A\nPI82HI22KA\n-\n-3334FU,T3\n+7776FU\n%+ILLEGAL_ACTION\n/\n"
        "$MOVE_NUMBER:5\nP-51OU\nP+53FU00KI\nP-00AL\n+\n+0052KI\n%TSUMI\n",
        (CASES / "floodgate-abnormal.csa").read_text(),
    ],
    "gib": [(CASES / "tygem.gib").read_text()],
    "ngf": [(CASES / "wbaduk.ngf").read_text()],
    "jkf": [(CASES / "game.jkf").read_text("utf-8"), (CASES / "forks.jkf").read_text("utf-8")],
}


def use(path):
    """Whatever is read can be played through, and written in each format of its game."""
    for record in list(pf.read_records(path, on_error=str))[:2]:
        assert len(move_numbers(record)) == len(record.moves)
        record.state_at().legal_moves()
        for format in sorted({*formats_of(record.game)} - {"kifu", "ki2u"}):
            (again,) = pf.parse_records(pf.record_text(record, format))
            assert again.moves == record.moves, format


@pytest.mark.parametrize("format", FOREIGN)
def test_records(format, tmp_path):
    path = tmp_path / f"games.{format}"
    samples = [file.read_bytes() for file in sorted(WRITTEN.glob(f"*.{format}*"))]

    def parse(contents):
        path.write_bytes(contents)
        use(path)

    fuzz(parse, samples + [text.encode() for text in FOREIGN[format]], 100)


def zipped(contents, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in ("a.pgn", "é/b.pgn"):
            archive.writestr(zipfile.ZipInfo(name), contents, method)
    return stream.getvalue()


def tarred(contents):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name in ("a.pgn", "é" * 80):  # a long name has an extended header, with no checksum
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return stream.getvalue().rstrip(b"\0") + bytes(1024)


def test_archives_and_what_is_inside_them(tmp_path):
    path, game = tmp_path / "games", b"1. e4 e5 *\n"
    packers = [zipped, tarred, bz2.compress, lzma.compress, lambda raw: gzip.compress(raw, mtime=0)]
    samples = [pack(game) for pack in packers] + [zipped(game, zipfile.ZIP_LZMA)]

    def parse(contents):
        for wrapped in (contents, gzip.compress(contents)):
            path.write_bytes(wrapped)
            list(pf.read_records(path, on_error=str))

    fuzz(parse, samples, 200)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.epd", '# lines\n1. e4 e5 2. Nf3 *\n4k3/8/8/8/8/8/4P3/4K3 w - - bm e4; id "1";\n'),
        ("a.csv", 'ECO;Name;Weight;Moves\nC20;"King\'s; pawn";3,0;1. e4 e5\nA40;;1;d4\n'),
        ("a.pgn", '[ECO "C20"] [Opening "Open"]\n1. e4 e5 *\n1. d4 1-0\n'),
    ],
)
def test_openings(name, text, tmp_path):
    game, path = pf.game("chess"), tmp_path / name
    path.write_text(text, "utf-8")
    fuzz_file(
        lambda p: [line.state(game).legal_moves() for line in read_openings(p, game, 4)], path, 60
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_batch_refuses_lines_but_never_the_file(encoding, tmp_path):
    game, path = pf.game("connect4"), tmp_path / "batch"
    path.write_text("# positions\n4453\n\n1212121\n", encoding)
    fuzz_file(lambda p: PositionOptions().for_each_state(game, p, True, str), path, 60, refusals=())
