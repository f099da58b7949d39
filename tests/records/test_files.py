import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile
from importlib.util import find_spec

import pytest

import plyforge as pf
from plyforge.records import (
    RecordError,
    parse_records,
    read_record,
    read_records,
    record_text,
    write_records,
)
from plyforge.records.archives import zstd
from plyforge.records.errors import MAX_CHARACTERS, MAX_DEPTH, MAX_NODES

PGN = '[White "{0}"]\n[Black "{1}"]\n\n1. e4 {{one\ntwo}} e5 *\n'
SGF = "(;{2}PB[{0}]PW[{1}]\n;B[aa]C[one\ntwo];W[bb])\n"
GAME = PGN.format("A", "B").encode()
NAMES = {
    "latin-1": ("Réti, Richard", "Hübner"),
    "cp1252": ("O’Kelly", "Šmit"),
    "cp1250": ("Dvořák, Jiří", "Łukasz Wałęsa"),
    "cp1251": ("Ботвинник", "Таль, Михаил"),
    "cp932": ("藤沢秀行 表", "ソフト能"),
    "euc_jp": ("井山裕太", "山下敬吾"),
    "iso2022_jp": ("井山裕太", "山下敬吾"),
    "gb2312": ("常昊", "马晓春"),
    "gb18030": ("聂卫平", "芈昱廷"),
    "big5": ("周俊勳", "林至涵"),
    "euc_kr": ("이창호", "조훈현"),
    "cp1254": ("Şahin", "Yılmaz"),
    "koi8_r": ("Ботвинник", "Таль, Михаил"),
    **dict.fromkeys(("utf-8", "utf-8-sig", "utf-16", "utf-32"), ("Réti", "柯洁 ♞")),
}


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="games.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(contents)
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", NAMES)
def test_encodings_declared_named_and_detected(encoding, saved):
    names = NAMES[encoding]
    declared = saved(SGF.format(*names, f"CA[{encoding}]").encode(encoding), "a.sgf")
    plain = saved(PGN.format(*names).encode(encoding), "a.pgn")
    records = [read_record(declared), read_record(plain, encoding=encoding)]
    # Where chardetng has no build, the other library is less sure of two names.
    records += [read_record(plain)] if find_spec("chardetng_py") else []
    assert {(record.players, *record.warnings) for record in records} == {(names,)}


def test_joined_files_keep_their_declared_encodings(saved):
    encodings = ["cp932", "gb2312", "utf-8-sig", "euc_kr", "latin-1"]
    joined = b"".join(SGF.format(*NAMES[e], f"CA[{e}]").encode(e) for e in encodings)
    assert [r.players for r in read_records(saved(joined))] == [NAMES[e] for e in encodings]


@pytest.mark.parametrize("encodings", [("latin-1", "utf-8"), ("utf-8", "cp932")])
def test_a_declaration_holds_for_its_own_game_alone(encodings, saved):
    games = zip(encodings, [f"CA[{encodings[0]}]", ""], strict=True)
    joined = b"".join(SGF.format(*NAMES[e], declared).encode(e) for e, declared in games)
    assert [r.players for r in read_records(saved(joined))] == [NAMES[e] for e in encodings]


JOINABLE = {
    "pgn": PGN,
    "pgn with no last line end": PGN.rstrip(),
    "pgn after a remark": "% {0}\n" + PGN,
    "sgf": SGF.replace("{2}", "").rstrip(),
    "csa": "V2.2\nN+{0}\nN-{1}\nPI\n+\n+7776FU\n%TORYO\n/\n",
}


@pytest.mark.parametrize("form", JOINABLE)
@pytest.mark.parametrize("utf_8", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("is_utf_8_first", [True, False])
def test_utf_8_and_latin_1_files_that_are_joined_read_as_they_did(
    form, utf_8, is_utf_8_first, saved
):
    encodings = ([utf_8, "latin-1"] if is_utf_8_first else ["latin-1", utf_8]) * 2
    joined = b"".join(JOINABLE[form].format(*NAMES[e]).encode(e) for e in encodings)
    found = [(r.players, r.warnings) for r in read_records(saved(joined))]
    assert found == [(NAMES[e], []) for e in encodings]


@pytest.mark.skipif(not find_spec("chardetng_py"), reason="chardet is less sure of a few names")
@pytest.mark.parametrize("other", ["cp1250", "cp1251", "cp932", "iso2022_jp", "gb18030", "euc_kr"])
def test_utf_8_may_be_joined_to_any_encoding(other, saved):
    encodings = ["utf-8", other, other, "utf-8"]
    joined = b"".join(PGN.format(*NAMES[e]).encode(e) for e in encodings)
    assert [r.players for r in read_records(saved(joined))] == [NAMES[e] for e in encodings]


def test_kif_files_in_two_encodings_may_be_joined(saved):
    kif = "先手：羽生善治\n後手：藤井聡太\n"
    kif += "手数----指手--\n1 ７六歩(77)\n2 投了\nまで1手で先手の勝ち\n"
    joined = b"".join(kif.encode(e) for e in ("utf-8", "cp932", "utf-8"))
    found = [(r.players, r.moves) for r in read_records(saved(joined, "a.kif"))]
    assert found == [(("羽生善治", "藤井聡太"), ["7g7f"])] * 3


def test_a_name_that_is_utf_8_by_chance_is_read_with_its_game(saved):
    names = ("陆元", "聂卫平")
    assert names[0].encode("gbk").decode("utf-8")
    joined = "".join(SGF.format(*each, "") for each in (NAMES["gb2312"], names)).encode("gbk")
    assert [r.players for r in read_records(saved(joined))] == [NAMES["gb2312"], names]


def test_damage_after_a_byte_order_mark_is_not_taken_for_another_encoding(saved):
    whole = PGN.format("Réti", "Hübner").encode()
    path = saved(codecs.BOM_UTF8 + whole + whole.replace(b"\xbc", b""))
    _, damaged = read_records(path)
    assert damaged.players == ("Réti", "H\ufffdbner")
    assert "not text" in damaged.warnings[0]


@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", " "])
def test_characters_survive_the_edges_of_blocks(encoding, line_end, saved):
    comment = "表ソ能の勝ち" * 50
    text = f"(;PB[藤沢];B[aa]C[{comment}]){line_end}" * 400
    records = list(read_records(saved(text.encode(encoding))))
    assert {record.root.children[0].comment for record in records} == {comment}
    assert records[-1].place[1:] == (400, 400 if line_end != " " else 1)


def test_a_false_declaration_is_reported_and_can_be_overruled(saved):
    path = saved(SGF.format("常昊", "B", "CA[UTF-8]").encode("gbk"))
    assert "game 1, line 1: bytes that are not text" in read_record(path).warnings[0]
    assert read_record(path, encoding="GBK").players == ("常昊", "B")
    with pytest.raises(pf.OptionError, match="unknown encoding"):
        read_record(path, encoding="rot13")


def test_utf_16_with_no_mark_must_be_named(saved):
    path = saved(PGN.format("Réti", "B").encode("utf-16-le"))
    with pytest.raises(RecordError, match="If it is UTF-16"):
        read_record(path)
    assert read_record(path, encoding="UTF-16").players == ("Réti", "B")


def test_a_name_cut_in_mid_character(saved):
    record = read_record(saved("(;CA[UTF-8]PB[井山裕太]PW[注号用".encode() + b"\xe5\x90];B[aa])"))
    assert record.players == ("井山裕太", "注号用\ufffd")
    assert "not text" in record.warnings[0]


@pytest.mark.parametrize("game", ["chess", "checkers", "go:size=9", "shogi"])
@pytest.mark.parametrize("name", ["A\0n", "A" + "\0" * 90 + "n", "\0".join("Annabel Lee")])
def test_a_nul_in_a_name_reads_back(game, name, saved, tmp_path):
    record = pf.GameRecord.of(pf.game(game).start(), players=(name, "Bo"))
    write_records(tmp_path / "a", record)
    assert read_record(tmp_path / "a") == record
    padded = read_record(saved((tmp_path / "a").read_bytes() + bytes(500)))
    assert (padded, padded.warnings, padded.passed_over) == (record, [], [])


@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("template", [PGN, SGF, "先手：{0}\n1 ７六歩(77)\n*one\n*two\n"])
def test_line_ends_a_title_and_a_wrong_suffix(line_end, template, saved):
    clean = template.format("A", "B", "")
    untidy = f"Our club (2024)\n\n{clean}\n\n\x1a".replace("\n", line_end)
    record = read_record(saved(untidy.encode(), "GAMES.CSA"))
    assert (record, record.warnings) == (next(parse_records(clean)), [])


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return stream.getvalue()


def tarred(**members):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return stream.getvalue()


ARCHIVES = {
    "gz": gzip.compress(GAME * 2),
    "bz2": bz2.compress(GAME * 2),
    "zip": zipped(a=GAME, b=gzip.compress(GAME), **{"README": b"Hello", "__MACOSX/._a": GAME}),
    "tar.xz": lzma.compress(tarred(a=GAME, b=zipped(c=GAME))),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_archives(kind, saved):
    assert [len(record.moves) for record in read_records(saved(ARCHIVES[kind]))] == [2, 2]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_damaged_archive_is_an_error_or_is_read_whole(kind, saved):
    whole = ARCHIVES[kind]
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            errors, records = [], []
            try:
                records += read_records(saved(damaged), on_error=errors.append)
            except RecordError as error:
                errors.append(error)
            assert errors or len(records) == 2 or kind == "zip"  # a zip's index has no checksum


def test_zstandard_in_frames_as_lichess_packs_it(saved):
    frame = b"\x50\x2a\x4d\x18" + bytes(4) + zstd.compress(GAME)
    assert [len(record.moves) for record in read_records(saved(frame * 2))] == [2, 2]
    with pytest.raises(RecordError, match="damaged"):
        list(read_records(saved(frame + frame[:-5])))


def test_a_folder_is_read_in_order_past_its_bad_files(saved, tmp_path):
    saved(GAME, "b/2.pgn")
    saved(b"(;SZ[9];B[aa])", "a.SGF")
    saved(b"nothing", "b/1.pgn")
    saved(bytes(range(256)), "photo.png")
    errors = []
    records = list(read_records(tmp_path, on_error=errors.append))
    assert [record.game.name for record in records] == ["go", "chess"]
    assert [error.place.file for error in errors] == [str(tmp_path / "b" / "1.pgn")]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "the file is empty"),
        (b"Dear Ann,\nthank you.\n", "not a game record; .* PGN, .* JKF"),
        (b"\x89PNG" + bytes(range(256)) * 9 + b"(;B[aa])", "not a game record"),
        (b"\x28\xb5\x2f\xfd...", "cannot be read: the archive is damaged"),
    ],
    ids=range(4),
)
def test_a_file_with_no_game_is_an_error(contents, cause, saved):
    with pytest.raises(RecordError, match=rf"games\.txt: {cause}"):
        list(read_records(saved(contents)))


def test_a_failed_write_leaves_the_old_file(saved, tmp_path):
    path = saved(GAME, "games.pgn")
    with pytest.raises(RecordError, match="cannot be written as pgn"):
        write_records(path, [read_record(path), *parse_records("(;B[aa])")])
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (GAME, [path])
    with pytest.raises(RecordError, match="cannot be written"):
        write_records(tmp_path / "absent" / "games.pgn", read_record(path))


def test_writing_gzip(saved, tmp_path):
    record = read_record(saved(GAME))
    assert write_records(tmp_path / "a.pgn.gz", [record, record]) == 2
    assert gzip.decompress((tmp_path / "a.pgn.gz").read_bytes()).decode() == record_text(record) * 2


DEEP = {
    "pgn": lambda n: "1. Nf3 " + "(1. Nc3 " * n + ")" * n + " *",
    "pgn line": lambda n: "1. Nf3 " + "Nf6 (Nc6) Ng1 Ng8 Nf3 " * (n // 4) + "*",
    "sgf": lambda n: "(;SZ[9]" + "(;B[](;W[]" * (n // 2) + ")" * n + ")",
    "sgf forks": lambda n: "(;SZ[9]" + "(;B[](;W[]" * (n // 2) + ")(;W[aa]))" * (n // 2) + ")",
}


@pytest.mark.parametrize("kind", DEEP)
def test_deep_records_need_no_recursion_and_deeper_ones_are_refused(kind):
    (record,) = parse_records(DEEP[kind](3000))
    assert sum(1 for _ in record.root.walk()) > 3000
    assert list(parse_records(record_text(record))) == [record]
    with pytest.raises(RecordError, match=f"at most {MAX_DEPTH:,}"):
        list(parse_records(DEEP[kind](MAX_DEPTH + 8)))


@pytest.mark.parametrize("opening", [b"(;C[", b'[Event "a"] 1. e4 {', b"PI\n'"])
def test_an_endless_game_is_refused(opening, saved):
    bomb = gzip.compress(opening) + gzip.compress(b"a" * 1_000_000) * 2000
    with pytest.raises(RecordError, match=f"at most {MAX_CHARACTERS:,} characters"):
        list(read_records(saved(bomb)))


def test_too_many_moves_are_refused():
    with pytest.raises(RecordError, match=f"at most {MAX_NODES:,} moves"):
        list(parse_records("(" + ";B[]" * (MAX_NODES + 1) + ")"))


def test_endlessly_nested_archives_are_refused(saved):
    contents = GAME
    for _ in range(10):
        contents = gzip.compress(contents)
    with pytest.raises(RecordError, match="nested at most"):
        list(read_records(saved(contents)))


@pytest.mark.parametrize("game", ["1. e4 {%s} *\n", "(;B[aa]C[%s])", "PI\n+\n'*%s\n/\n"])
@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_memory_does_not_grow_with_the_file(game, pack, saved):
    def peak(games):
        path = saved(pack((game % ("word " * 2000)).encode() * games))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_records(path)) == games
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    read_record(saved((game % "").encode()))
    assert peak(400) < 1.5 * peak(40)
