"""Files of many games: their lists, searches and explorer, their limits, and restarts."""

import base64
import gzip
import io
import json
import zipfile
from collections import Counter
from contextlib import closing

import chess.pgn
import pytest
from club_files import CLUB, index_steps, stored_file
from inner_site import inner_visitor
from serving import RefusedError, Server, Visitor
from support import ROOT, data

import plyforge as pf
from plyforge.web import limits
from plyforge.web.collections import indexing
from plyforge.web.collections.index import GameIndex
from plyforge.web.collections.store import CollectionStore


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name.replace("_", "."), contents)
    return packed.getvalue()


def indexed(visitor, contents, name="club.pgn", **rules):
    id = visitor.upload(name, contents, **rules)
    progress_of(visitor, id)
    return id


def progress_of(visitor, id):
    following = visitor.ask("files.follow", id=id)
    done = visitor.next(following, until=lambda file: file["stage"] == "ready" or file["trouble"])
    visitor.cancel(following)
    return done


def found(visitor, id, **query):
    return [game["number"] for game in visitor.call("files.search", id=id, **query)["games"]]


def moves(visitor, id, state):
    rules = {"game": state.game.name, "options": dict(state.game.options)}
    answer = visitor.call("files.moves", id=id, **rules, position=state.position)
    return answer["games"], {
        row["label"]: (row["games"], *row["results"]) for row in answer["moves"]
    }


@pytest.fixture(scope="module")
def club(server):
    with closing(Visitor(server)) as visitor:
        yield visitor, indexed(visitor, CLUB.encode())


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ({}, [1, 2, 4, 5]),
        ({"player": "reti"}, [1, 2]),
        ({"player": "richard RÉTI"}, [1]),
        ({"player": "ostby, reti"}, [1]),
        ({"player": "羽"}, [4]),
        ({"player": "%"}, [2]),
        ({"player": "o’neil"}, [2]),
        ({"player": "' OR 1=1 --"}, []),
        ({"player": "r_ti"}, []),
        ({"event": "revnice"}, [1]),
        ({"event": "_", "player": "reti"}, [2]),
        ({"position": "d4 e6 c4"}, [1, 2]),  # by transposition
        ({"position": "rnbqkbnr/pppp1ppp/4p3/8/3P4/8/PPP1PPPP/RNBQKBNR w KQkq - 7 9"}, [1, 4]),
        ({"position": "1. d4 e6", "player": "cut"}, [4]),
        ({"position": "d4 e6 e4"}, []),  # a variation was not played
        ({"page": 2}, []),
    ],
)
def test_games_are_found_by_player_event_and_position(club, query, numbers):
    assert found(*club, **query) == numbers


def test_a_bad_game_is_named_and_the_rest_are_listed(club):
    visitor, id = club
    unread, cut = visitor.call("files.faults", id=id)
    assert unread.startswith("club.pgn, game 3, line 8: ") and "White has no king" in unread
    assert cut.startswith("club.pgn, game 4, line 10: ") and "cut at White's move 2" in cut
    [row] = visitor.call("files.search", id=id, player="cut")["games"]
    assert (row["isCut"], row["moves"], row["result"]) == (True, 1, "0-1")


def test_the_explorer_counts_each_game_once_with_its_result(club):
    start = pf.game("chess").start()
    expected = {"d4": (2, 1, 0, 1), "c4": (1, 0, 1, 0), "Nf3": (1, 0, 0, 0)}
    assert moves(*club, start) == (4, expected)
    assert moves(*club, start.play_all("c4 e6 d4")) == (
        2,
        {"Nf6": (1, 1, 0, 0), "d5": (1, 0, 1, 0)},
    )


def test_a_game_opens_whole_and_is_not_saved_by_a_look(club):
    visitor, id = club
    study = visitor.call("files.open", id=id, number=1)
    text = base64.b64decode(visitor.call("study.record", id=study)["base64"]).decode()
    assert list(pf.parse_records(text)) == [next(pf.parse_records(CLUB))]
    assert visitor.call("saved.list", kind="study") == []


def test_a_file_is_its_visitors_alone_and_is_kept_once(club, visit):
    visitor, id = club
    assert visitor.upload("again.pgn", CLUB.encode()) == id
    stranger = visit()
    assert stranger.call("files.list") == []
    for op, args in ("search", {}), ("open", {"number": 1}), ("delete", {}), ("faults", {}):
        with pytest.raises(RefusedError, match="no such file"):
            stranger.call(f"files.{op}", id=id, **args)


def test_a_zip_of_every_format_and_a_users_game(visitor):
    samples = sorted((ROOT / "tests" / "formats" / "v1" / "records").iterdir())
    samples += [ROOT / "tests" / "cases" / "records" / n for n in ("tygem.gib", "game.jkf")]
    members = {path.name: path.read_bytes() for path in samples}
    members["tengen.sgf"] = "(;SZ[9]KM[7]RE[W+R];B[ee];W[cc])(;SZ[9]KM[5]RE[B+1];B[ee];W[gg])"
    id = indexed(visitor, zipped(**members, README_txt="Dear members"), "club.zip")
    expected = [record for path in samples for record in pf.read_records(path, on_error=print)]
    listed = visitor.call("files.search", id=id)["games"]
    assert [row["names"] for row in listed[:-2]] == [list(record.players) for record in expected]
    for row, record in zip(listed, expected, strict=False):
        study = visitor.call("files.open", id=id, number=row["number"])
        text = base64.b64decode(visitor.call("study.record", id=study)["base64"]).decode()
        assert next(pf.parse_records(text)).root == record.root
    after_tengen = pf.game("go:size=9").start().play("E5")  # whatever the komi
    assert moves(visitor, id, after_tengen)[1]["G7"] == (3, 2, 0, 1)  # with C7 and G3

    nim = pf.game(ROOT / "examples" / "nim.py").start()
    played = [pf.GameRecord.of(nim.play(move)) for move in nim.legal_moves()[:2]]
    id = indexed(visitor, "".join(map(pf.record_text, played)).encode())
    assert list(moves(visitor, id, nim)[1]) == nim.legal_moves()[:2]


def test_a_go_position_is_found_however_it_is_turned(visitor):
    lines = ["R16 D4 Q3", "C4 Q16 D17", "D17 Q4 R16", "R16 D4 C16", "R16 D16 Q3"]
    start = pf.game("go").start()
    text = "".join(pf.record_text(pf.GameRecord.of(start.play_all(line))) for line in lines)
    id = indexed(visitor, text.encode(), "corners.sgf")

    def counts(line):
        return {move: row[0] for move, row in moves(visitor, id, start.play_all(line))[1].items()}

    assert found(visitor, id, position="R4 D16") == [1, 2, 3, 4]
    assert counts("") == {"R16": 5}
    assert counts("R16 D4") == {"Q3": 3, "C16": 1}
    assert counts("R4 D16") == {"Q17": 3, "C4": 1}
    assert counts("R16 pass") == {}


def test_the_explorer_agrees_with_python_chess(visitor):
    path = data("chess/pgn/linares_2002.pgn")
    id = indexed(visitor, gzip.compress(path.read_bytes()), "linares.pgn.gz")
    played = {}
    with path.open(encoding="latin-1") as stream:
        while game := chess.pgn.read_game(stream):
            for node in list(game.mainline())[:6]:
                played.setdefault(node.parent.board().epd(), Counter())[node.san()] += 1
    for epd, counts in played.items():
        rows = moves(visitor, id, pf.game("chess").position(epd))[1]
        assert {label: row[0] for label, row in rows.items()} == counts


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [
        (lambda: b"", "^club.pgn: the file is empty"),
        (lambda: zipped(photo_png=b"\x89PNG" + bytes(range(256))), "^club.pgn: no game record"),
        (lambda: zipped(a_pgn=CLUB)[:200], "^club.pgn: cannot be read: the archive is damaged"),
        (lambda: b"Rar!\x1a\x07" + bytes(99), "RAR archives are not read"),
        (lambda: gzip.compress(b" " * 10**7) * 500, "^club.pgn unpacks to over 200 MB"),
    ],
    ids=["empty", "no games", "cut short", "rar", "5 GB unpacked"],
)
def test_a_file_with_no_games_is_refused_and_leaves_nothing(visitor, contents, complaint):
    with pytest.raises(RefusedError, match=complaint):
        visitor.upload("club.pgn", contents())
    assert visitor.call("files.list") == []


def test_limits_are_checked_before_a_byte_is_sent(tmp_path, monkeypatch):
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        upload = {"name": "big.pgn", "game": "chess"}
        assert "limit is 50 MB" in ann.ask("files.upload", **upload, size=2**26)["error"]
        assert "id" in ann.call("files.upload", **upload, size=9)  # and the tab goes away
        assert ann.call("files.list") == list((tmp_path / "web.sqlite.files").iterdir()) == []
        for limit, complaint in [
            ("ALL_FILES_BYTES", "the server has no more room"),
            ("FILES_BYTES", "your files and their indexes may take"),
            ("FILES", "which is the limit, so delete one"),
        ]:
            monkeypatch.setattr(limits, limit, 0)
            assert complaint in ann.ask("files.upload", **upload, size=9)["error"]


def test_new_cookies_bring_a_client_no_more_room(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALL_FILES_BYTES", 8 * 10**6)
    store = CollectionStore(tmp_path / "web", {})
    for visitor in "abcd":
        stored_file(store, visitor, client="greedy")
    store = CollectionStore(tmp_path / "web", {})  # nor does a restart
    with pytest.raises(pf.InputError, match="from your network address"):
        stored_file(store, "f", client="greedy")
    assert stored_file(store, "g", client="another").is_whole


def test_an_index_that_is_stopped_after_every_step_ends_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_STEP_SECONDS", 0)
    whole, stopped = (stored_file(CollectionStore(tmp_path / name, {})) for name in "ab")
    *_, finished = index_steps(whole)
    seen = []
    while finished not in seen:
        with closing(index_steps(stopped)) as steps:
            seen.append(next(now for now in steps if now.found and now not in seen))
    assert len(seen) > 4
    dumps = []
    for collection in whole, stopped:
        with GameIndex.open(collection.index) as index:
            dumps.append(list(index._db.connection.iterdump()))
    assert dumps[0] == dumps[1]


def test_files_outlive_a_kill_and_a_damaged_index_is_made_again(tmp_path):
    folder = tmp_path / "web.sqlite.files"
    with Server(tmp_path) as server:
        with closing(Visitor(server)) as before:
            busy = before.upload("many.pgn", CLUB.encode() * 400)
            damaged = before.upload("club.pgn", CLUB.encode())
            before.call("files.rename", id=busy, title="  Thursday  nights ")
            before.next(before.ask("files.upload", name="half.pgn", size=9, game="chess"))
            progress_of(before, damaged)
            server.kill()
        (folder / damaged / "index.sqlite").write_bytes(b"torn" * 999)
        server.start()
        with closing(Visitor(server, before.cookies)) as after:
            assert [progress_of(after, id)["listed"] for id in (busy, damaged)] == [1600, 4]
            last = after.call("files.search", id=busy, position="d4 e6 c4", page=16)
            assert (last["count"], last["pages"], last["games"][-1]["number"]) == (800, 16, 1997)
            assert [f["title"] for f in after.call("files.list", query="NIGHT")] == [
                "Thursday nights"
            ]
            after.call("files.delete", id=damaged)
    assert [each.name for each in folder.iterdir()] == [busy]


def test_version_1_of_a_files_card_is_read_and_a_later_one_left_alone(tmp_path):
    sample = (ROOT / "tests" / "formats" / "v2" / "about.json").read_text("utf-8")
    later = json.dumps(json.loads(sample) | {"version": 2})
    for id, card in ("a" * 12, sample), ("b" * 12, later):
        (tmp_path / "web.files" / id).mkdir(parents=True)
        (tmp_path / "web.files" / id / "about.json").write_text(card, "utf-8")
    [collection] = CollectionStore(tmp_path / "web", {}).of("ann")
    assert (collection.card.title, collection.source.name) == ("Thursday nights", "games.pgn")
    assert (tmp_path / "web.files" / ("b" * 12) / "about.json").read_text("utf-8") == later
