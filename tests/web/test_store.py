"""The database: whose documents are whose, and files that it must refuse."""

import gc
import sqlite3
from contextlib import closing

import pytest
from inner_site import inner_visitor

from plyforge.errors import InputError
from plyforge.web import limits
from plyforge.web.store import DocumentStore


def altered(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)


def newer(path):
    DocumentStore(path).close()
    altered(path, "PRAGMA user_version = 2")


def damaged(path):
    with closing(DocumentStore(path)) as store:
        store.save("ann", "game", "1", {}, {"moves": "x" * 50_000})
    path.write_bytes(path.read_bytes()[:20_000])


def garbled(path):
    DocumentStore(path).close()
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (newer, "has format 2"),
        (garbled, "is damaged"),
        (damaged, "malformed|damaged"),
        (lambda path: altered(path, "CREATE TABLE accounts (name)"), "another program's"),
        (lambda path: path.write_text("Dear diary. " * 100), "not a database"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(tmp_path, spoil, complaint):
    path = tmp_path / "games.sqlite"
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=complaint) as refusal:
        DocumentStore(path)
    assert "games.sqlite" in str(refusal.value)
    assert path.read_bytes() == before


def test_a_second_server_is_refused_until_the_first_has_gone(tmp_path):
    path = tmp_path / "games.sqlite"
    for _ in ("new", "reopened"):
        with (
            closing(DocumentStore(path)),
            pytest.raises(InputError, match="another server is using it"),
        ):
            DocumentStore(path)


def test_a_damaged_document_costs_no_other(tmp_path):
    summary = {"game": {}, "names": ["Ann", "Bo"], "plies": 0, "outcome": None}
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        store.save("ann", "study", "good", summary, {"game": "go", "options": {}, "record": "(;)"})
        store.save("ann", "study", "bad", {"names": 3}, {"game": "go"})
        assert [row["id"] for row in store.summaries("ann", "study")] == ["good"]
        assert store.load("ann", "study", "good")["record"] == "(;)"
        with pytest.raises(InputError, match="this analysis is damaged"):
            store.load("ann", "study", "bad")


def test_a_game_that_nobody_follows_leaves_memory(tmp_path):
    with inner_visitor(tmp_path / "games.sqlite") as ann:
        id = ann.call("game.new", game="tictactoe", first=None, second=None, clock="600")
        ann.call("game.move", id=id, ply=0, move="b2")
        assert ann.call("game.follow", id=id)["clocks"]["running"]
        assert len(ann.call("saved.list", kind="game")) == 1
        gc.collect()
        assert not ann.site._sessions


def test_the_limit_is_for_each_visitor_and_deleting_makes_room(tmp_path):
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        for number in range(limits.KEPT["game"]):
            store.save("ann", "game", str(number), {}, {"n": number})
        store.require_room("bo", "game")
        store.delete("bo", "7")
        with pytest.raises(InputError, match="the limit is 200"):
            store.require_room("ann", "game")
        store.delete("ann", "7")
        store.require_room("ann", "game")
