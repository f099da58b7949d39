"""Records, a tournament and the web app's database, as each version of them was written."""

import base64
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from inner_site import inner_visitor

import plyforge as pf
from plyforge.arena.store import read_store
from plyforge.web.store import DocumentStore

V1, V2 = (Path(__file__).parent / version for version in ("v1", "v2"))
LINES = {
    "chess": ("e2e4 e7e5 g1f3", "c7c5"),
    "checkers": ("11-15 22-18 15x22", "23-19"),
    "go": ("E5 C3 pass", "G7"),
    "shogi": ("7g7f 3c3d 8h2b+", "8c8d"),
    "connect4": ("4 4 3", "5"),
}
RECORDS = [
    *("chess.pgn", "checkers.pdn", "go.sgf", "connect4.pgn"),
    *(f"shogi.{format}" for format in ("kif", "kifu", "ki2", "ki2u", "csa")),
]


def unpacked(name, path, version=V1):
    path.write_bytes(lzma.decompress((version / name).read_bytes()))
    return path


@pytest.mark.parametrize("name", RECORDS)
def test_a_record(name):
    (record,) = pf.read_records(V1 / "records" / name)
    moves, other = LINES[name.partition(".")[0]]
    assert (record.moves, record.players, record.warnings) == (moves.split(), ("Ann", "藤井"), [])
    assert record.outcome == pf.Outcome("first", "resignation")
    assert (record.tags["Event"], record.tags["Board"]) == ("Club night", "2")
    assert [(n.comment, n.marks, n.clock, n.spent) for n in record.root.main_line()] == [
        ("a {good} start", (), 59.5, 0.5),
        ("", (2, 146), 58, 2),
        ("", (), 57.25, 2.25),
    ]
    variations = [(node.move, node.preface) for node in record.root.children[0].children[1:]]
    assert variations == ([] if name.endswith(".csa") else [(other, "or")])


@pytest.mark.parametrize("name", ["connect4.pgn", "shogi.kifu", "shogi.ki2u", "shogi.csa"])
def test_a_record_of_a_later_version_is_refused(name):
    text = (V1 / "records" / name).read_text("utf-8")
    later = text.replace("plyforge/1", "plyforge/2").replace('Record "1"', 'Record "2"')
    with pytest.raises(pf.RecordError, match="version '2' of the format; update plyforge"):
        list(pf.parse_records(later))


def test_a_tournament_resumes(tmp_path):
    unpacked("tournament.sqlite.xz", tmp_path / "results.sqlite")
    counts = []
    results = pf.tournament(
        "tictactoe",
        ["tactician", "random", "first"],
        games=4,
        tc="600+1",
        out=tmp_path,
        on_update=lambda so_far: counts.append(len(so_far.games)),
    )
    assert (counts, results.seed) == (list(range(7, 13)), 1)
    opener, last_saved, its_pair = (results.games[index] for index in (0, 6, 7))
    assert (opener.first, opener.second, opener.winner) == ("tactician", "random", "first")
    assert opener.moves == ["b1", "c1", "b2", "a2", "b3"]
    assert (its_pair.first, its_pair.moves[:2]) == (last_saved.second, last_saved.moves[:2])


def test_a_tournament_of_version_1_grows(tmp_path):
    unpacked("tournament.sqlite.xz", tmp_path / "results.sqlite")
    saved = read_store(tmp_path)[1]
    players = ["tactician", "random,name=late", "random", "first"]
    results = pf.tournament("tictactoe", players, games=6, tc="600+1", out=tmp_path)
    assert results.games[:7] == saved
    assert {games for _, games in results.cross_table().values()} == {6}
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_tournament_that_has_grown_resumes(tmp_path):
    unpacked("tournament.sqlite.xz", tmp_path / "results.sqlite", V2)
    saved = read_store(tmp_path)[1]
    results = pf.tournament("tictactoe", ["tactician", "random", "first"], games=4, out=tmp_path)
    assert (len(saved), results.games[:8], len(results.games)) == (8, saved, 12)
    assert results.to_json()["grown_from"] == [{"players": 2, "games": 3, "rounds": 1}]
    assert [game.pair for game in results.games] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
    assert results.games[8].moves[:2] == results.games[9].moves[:2]


def test_an_spsa_run_resumes(tmp_path):
    unpacked("spsa.sqlite.xz", tmp_path / "spsa.sqlite", V2)
    seen = []
    results = pf.spsa(
        "connect4",
        "mcts:nodes=8",
        ["exploration=0.1..4", "rave=0..50"],
        games=10,
        out=tmp_path,
        on_update=lambda so_far: seen.append((so_far.games, so_far.values)),
    )
    assert [games for games, _ in seen] == [6, 8, 10]
    assert (seen[0][1], results.seed) == ({"exploration": 1.58, "rave": 6}, 1)


def test_the_web_apps_games_go_on_and_its_analyses_open(tmp_path):
    with inner_visitor(unpacked("web.sqlite.xz", tmp_path / "web.sqlite")) as ann:
        go, noughts = ann.call("saved.list", kind="game")
        counted = ann.call("game.follow", id=go["id"])
        assert (counted["phase"], counted["outcome"]["text"]) == ("over", "Black wins by 5")
        ann.call("game.move", id=noughts["id"], ply=4, move="a3")
        view = ann.call("game.follow", id=noughts["id"])
        assert [row["move"] for row in view["moves"]] == ["b2", "b1", "a1", "c3", "a3"]
        assert (view["seats"]["second"]["name"], view["control"]) == ("Bo", "600+1")

        (study,) = ann.call("saved.list", kind="study")
        study = {"id": study["id"]}
        nodes = ann.call("study.get", **study)["nodes"]
        assert (nodes[5]["parent"], nodes[5]["move"], nodes[2]["glyphs"]) == (1, "a1", [4])
        assert ann.call("review.follow", **study)["review"]["mistakes"] == [2]
        assert b"blunder" in base64.b64decode(ann.call("review.report", **study)["base64"])
        record = base64.b64decode(ann.call("study.record", **study)["base64"]).decode()
        assert (record.count("Blunder"), record.count("(1... a1)")) == (1, 1)
        assert ann.call("study.position", id=go["id"], node=2)["scene"]["dead"] == ["A3"]


def test_a_web_database_that_cannot_be_converted_is_left_as_it_was(tmp_path):
    path = unpacked("web.sqlite.xz", tmp_path / "web.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE parts (name)")  # which fails the conversion halfway
    before = path.read_bytes()
    with pytest.raises(pf.InputError, match="parts already exists"):
        DocumentStore(path)
    assert path.read_bytes() == before


def test_version_2_of_the_web_apps_database(tmp_path):
    with inner_visitor(unpacked("web.sqlite.xz", tmp_path / "web.sqlite", V2)) as ann:
        linked, paused = ({"id": row["id"]} for row in ann.call("saved.list", kind="game"))
        view = ann.call("game.follow", **linked)
        assert (view["mine"], view["offer"]["kind"]) == (["first"], "draw")
        assert ann.site.store.is_member("bo", linked["id"])
        assert ann.call("game.follow", **paused)["paused"]
        ann.call("game.act", **paused, action="redo")
        nodes = ann.call("study.get", **paused)["nodes"]
        assert (nodes[2]["comment"], nodes[3]["move"]) == ("A corner.", "c3")

        waiting, lesson = ann.call("saved.list", kind="study")
        assert ann.site.store.holders_of("request") == [("ann", waiting["id"])]
        assert ann.site.store.find_part("ann", waiting["id"], "request")["analyst"] == "alphabeta"
        study = {"id": lesson["id"]}
        assert ann.call("review.follow", **study)["review"]["mistakes"] == [2]
        assert b"blunder" in base64.b64decode(ann.call("review.report", **study)["base64"])
        ann.call("study.redo", **study)
        record = base64.b64decode(ann.call("study.record", **study)["base64"]).decode()
        assert "1. b2 $1 {[%cal Ra1c3]" in " ".join(record.split())
        assert " ".join(record.split()).endswith("(2... c3 3. a3) 1-0")
        assert lesson["title"] == "Lesson"

        (puzzles,) = ann.call("saved.list", kind="puzzles")
        assert ann.call("puzzles.get", id=puzzles["id"])["puzzle"]["isMissed"]
