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
    altered(path, "PRAGMA user_version = 3")


def damaged(path):
    with closing(DocumentStore(path)) as store:
        store.create("ann", "game", {}, {"moves": "x" * 50_000})
    path.write_bytes(path.read_bytes()[:20_000])


def garbled(path):
    DocumentStore(path).close()
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (newer, "has format 3"),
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
    rules = {"key": "go", "title": "Go"}
    summary = {"game": rules, "names": ["Ann", "Bo"], "plies": 0, "outcome": None}
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        good = store.create("ann", "study", summary, {"game": "go", "options": {}, "record": "(;)"})
        bad = store.create("ann", "study", {"names": 3}, {"game": "go"})
        titles = {row["id"]: row["game"]["title"] for row in store.summaries("ann", "study")}
        assert titles == {good: "Go", bad: "Damaged entry"}
        assert store.load(good, "study")["record"] == "(;)"
        with pytest.raises(InputError, match="this analysis is damaged"):
            store.load(bad, "study")


def test_a_game_that_nobody_follows_leaves_memory(tmp_path):
    with inner_visitor(tmp_path / "games.sqlite") as ann:
        id = ann.call("game.new", game="tictactoe", first=None, second=None, clock="600")
        ann.call("game.move", id=id, ply=0, move="b2")
        ann.call("game.move", id=id, ply=1, move="a1")  # each side's first move is free
        assert ann.call("game.follow", id=id)["clocks"]["running"]
        assert len(ann.call("saved.list", kind="game")) == 1
        gc.collect()
        assert not ann.site._sessions


def test_the_limit_is_for_each_visitor_and_deleting_makes_room(tmp_path):
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        ids = [store.create("ann", "game", {}, {"n": n}) for n in range(limits.KEPT["game"])]
        store.require_room("bo", "game")
        store.delete("bo", ids[7])
        with pytest.raises(InputError, match="the limit is 200"):
            store.require_room("ann", "game")
        store.delete("ann", ids[7])
        store.require_room("ann", "game")


def test_only_the_latest_drafts_are_kept_and_none_is_listed(tmp_path):
    summary = {"game": {}, "names": ["Ann", "Bo"], "plies": 0, "outcome": None}
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        kept = store.create("ann", "study", summary, {}, is_draft=True)
        store.keep("ann", kept)
        ids = [store.create("ann", "study", summary, {}, is_draft=True) for _ in range(101)]
        assert sum(store.is_member("ann", id) for id in ids) == limits.DRAFTS
        assert store.is_member("ann", ids[-1])
        assert [row["id"] for row in store.summaries("ann", "study")] == [kept]


def test_an_item_goes_with_its_last_member(tmp_path):
    with closing(DocumentStore(tmp_path / "games.sqlite")) as store:
        id = store.create("ann", "game", {}, {})
        store.add_member("bo", id)
        store.rename("bo", id, "Our game")
        assert (store.title_of("ann", id), store.title_of("bo", id)) == (None, "Our game")
        assert not store.delete("ann", id)
        with pytest.raises(InputError, match="no such game"):
            store.kind_of("ann", id)
        assert store.delete("bo", id)
        with pytest.raises(InputError, match="may have been deleted"):
            store.load(id, "game")
