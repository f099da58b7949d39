"""Nobody's work is lost or made false by a flag, a deletion, a full disk or damage."""

import asyncio
import base64
import contextvars
import sqlite3
from contextlib import closing

import pytest
from club_files import CLUB
from inner_site import inner_visitor
from serving import RefusedError
from sitting import WALLS, Game, linked

import plyforge as pf
from plyforge.arena.time_control import TimeControl
from plyforge.errors import PlyforgeError
from plyforge.web import limits
from plyforge.web.casual_game import CasualGame, Participant
from plyforge.web.library import Library
from plyforge.web.quotas import Asker, asker
from plyforge.web.store import DocumentStore

SEATS = {"first": Participant("Ann", None), "second": Participant("Bo", None)}


def timed_game(moves):
    start = pf.game("tictactoe").start()
    game = CasualGame(start, start, SEATS, TimeControl.read("60+5", None, None))
    for move in moves.split():
        game = game.played(move, 1)
    return game


def test_a_flag_that_falls_after_an_undo_does_not_take_the_redo_away():
    won = timed_game("a1 b1 a2 b2 a3")
    assert won.undone("first").flagged().redone().to_json() == won.to_json()


def test_a_game_from_version_1_keeps_its_clocks():
    saved = timed_game("a1 b1 a2").to_json()
    for later in "paused", "invitation", "offer", "taken_back", "rematch", "free_moves":
        del saved[later]
    for _ in "converted", "saved again":
        game = CasualGame.from_json(saved, Library([], {}))
        assert [game.clocks.of(side).remaining for side in SEATS] == [64, 64]
        saved = game.to_json()
    assert timed_game("a1 b1 a2").clocks.of("second").remaining == 60


def test_a_game_with_an_impossible_move_is_called_damaged():
    saved = timed_game("a1").to_json() | {"moves": [["a1", 0], ["a1", 0]]}
    with pytest.raises(pf.InputError, match=r"this game is damaged.*'a1'"):
        CasualGame.from_json(saved, Library([], {}))


def test_a_score_that_is_only_proposed_is_in_no_download(visitor):
    game = Game(visitor, "go", position=WALLS)
    assert game.play("pass pass")["phase"] == "counting"
    record = game.call("record")
    assert record == visitor.call("study.record", id=game.id)
    assert b"RE[" not in base64.b64decode(record["base64"])


@pytest.mark.parametrize(("op", "args"), [("saved.delete", {}), ("game.act", {"action": "resign"})])
def test_a_flag_that_fell_unseen_comes_before_a_resignation(visit, op, args):
    host, friend = linked(visit, clock="0.001")
    host.play("b2")
    for player in host, friend:
        player.visitor.cancel(player.following)
        player.visitor.call("catalog")
    friend.call("move", ply=1, move="a1")
    friend.visitor.call("catalog")  # which takes longer than the clock has
    friend.visitor.ask(op, id=host.id, **args)
    friend.visitor.call("catalog")
    outcome = Game(host.visitor, id=host.id).until(lambda view: view["outcome"])["outcome"]
    assert outcome["reason"] == "X ran out of time"


def test_a_tab_is_told_that_its_game_was_deleted(visitor):
    game = Game(visitor)
    visitor.call("saved.delete", id=game.id)
    with pytest.raises(RefusedError, match="this game has been deleted"):
        game.until(lambda view: False)


def test_a_name_is_one_line_of_text(visitor):
    game = Game(visitor, names={"first": "Ann\x1b[2J\u202e\nLee"})
    assert game.view["seats"]["first"]["name"] == "Ann [2J Lee"


def test_writes_that_fail_use_up_nobodys_share(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_BYTES", 4_000_000)
    large = {"record": "x" * 100_000}

    def scenario(store):
        asker.set(Asker("ann", "here"))
        id = store.create("ann", "study", {}, {})
        store._db.execute("PRAGMA max_page_count = 1")  # which is taken for the present size
        for _ in range(20):
            with pytest.raises(PlyforgeError, match="disk is full"):
                store.create("ann", "study", {}, large)
            with pytest.raises(PlyforgeError, match="disk is full"):
                store.save_part("ann", id, "tree", large)
        store._db.execute("PRAGMA max_page_count = 1000")
        store.save_part("ann", id, "tree", large)

    with closing(DocumentStore(tmp_path / "web.sqlite")) as store:
        contextvars.Context().run(scenario, store)


def test_a_study_can_be_downloaded_with_no_room_to_save_it(tmp_path):
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = ann.call("game.new", game="tictactoe", first=None, second=None)
        ann.call("study.comment", id=id, node=0, text="Keep this.")
        ann.call("game.move", id=id, ply=0, move="b2")
        ann.site.store._db.execute("PRAGMA query_only = ON")
        record = base64.b64decode(ann.call("study.record", id=id)["base64"]).decode()
        assert "{Keep this.} 1. b2" in record


@pytest.mark.parametrize("summary", ["torn", '{"game": {}, "names": ["", ""], "plies": 0}'])
def test_a_game_whose_row_is_damaged_is_still_listed(tmp_path, summary):
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = ann.call("game.new", game="tictactoe", first=None, second=None)
        ann.site.store._db.execute("UPDATE items SET summary = ?", summary)
        [row] = ann.call("saved.list", kind="game")
        assert (row["id"], row["game"]["title"]) == (id, "Damaged entry")
        ann.call("game.move", id=id, ply=0, move="b2")
        assert ann.call("saved.list", kind="game")[0]["names"] == ["X", "O"]


def test_an_index_that_is_found_damaged_in_use_is_made_again(server, visitor):
    def wait_until_indexed():
        following = visitor.ask("files.follow", id=id)
        visitor.next(following, until=lambda file: file["stage"] == "ready")

    id = visitor.upload("club.pgn", CLUB.encode())
    wait_until_indexed()
    with closing(
        sqlite3.connect(server.folder / "web.sqlite.files" / id / "index.sqlite")
    ) as index:
        index.execute("DROP TABLE positions")
    with pytest.raises(RefusedError, match="is being made again"):
        visitor.call("files.search", id=id, position="d4")
    wait_until_indexed()
    assert visitor.call("files.search", id=id, position="d4")["count"] == 2


def test_one_clients_reviews_leave_a_place_for_anothers(tmp_path):
    async def scenario(site):
        async def never_ending(session):
            begun.append(session.visitor)
            await asyncio.Event().wait()

        begun, site.reviews._review = [], never_ending
        for who in *(Asker(f"{n}", "greedy") for n in range(5)), Asker("bo", "elsewhere"):
            asker.set(who)
            id = site.store.create(who.visitor, "study", {}, {})
            site.reviews._launch(site.studies.session(who.visitor, id))
        await asyncio.sleep(0)
        site.reviews.suspend()
        return begun

    with inner_visitor(tmp_path / "web.sqlite") as ann:
        assert asyncio.run(scenario(ann.site)) == ["0", "bo"]
