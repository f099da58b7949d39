"""Opening positions and records, editing them, and what the engines say."""

import base64
import gzip
import os
import sqlite3
from contextlib import closing

import pytest
from serving import RefusedError, Server

from plyforge.web import limits, uploads
from plyforge.web.library import Library
from plyforge.web.study import Study, opened_body, opened_source

MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


def opened(visitor, game="chess", **source):
    return visitor.call("study.get", id=visitor.call("study.open", game=game, **source)["id"])


def labels(study):
    return " ".join(node["label"] for node in study["nodes"] if "label" in node)


def file(contents):
    return base64.b64encode(contents).decode()


@pytest.mark.parametrize(
    ("chosen", "text", "game", "moves"),
    [
        ("tictactoe", MATE_IN_TWO, "chess", ""),
        ("chess", "e4 e7e5", "chess", "e4 e5"),
        ("tictactoe", "1. c3 e5 2. Nf3", "chess", "c3 e5 Nf3"),
        ("tictactoe", "1. b2 a1 2. c1", "tictactoe", "b2 a1 c1"),
        ("chess", "(;SZ[9];B[ee](;W[cc])(;AB[aa]PL[W];W[gg]))", "go", "E5 C7 G3"),
        ("chess", "(;SZ[9];B[];W[];B[ee])", "go", "pass pass E5"),
        ("nim.py", "", "nim.py", ""),
        ("shogi", "７六歩 ３四歩 Bx2b+ 同　銀", "shogi", "P-7f P-3d Bx2b+ Sx2b"),
        ("chess", "1 ７六歩(77)", "shogi", "▲７六歩"),
    ],
)
def test_what_is_pasted_is_known_by_its_contents(visitor, chosen, text, game, moves):
    study = opened(visitor, chosen, text=text)
    assert (study["game"]["key"], labels(study)) == (game, moves)
    assert study["options"].get("size", 9) == 9


def test_a_file_of_several_games_in_an_old_encoding(visitor):
    games = file('[White "Réti"] 1. Nf3 *\n\n[White "Grünfeld"] 1. d4 *'.encode("latin-1"))
    assert visitor.call("study.open", game="chess", file=games) == {"id": None}
    id = visitor.upload("two.pgn", base64.b64decode(games))
    listed = visitor.call("files.search", id=id)["games"]
    assert [game["names"][0] for game in listed] == ["Réti", "Grünfeld"]
    assert labels(visitor.call("study.get", id=visitor.call("files.open", id=id, number=2))) == "d4"
    with pytest.raises(RefusedError, match="game 3 of the file has not been read"):
        visitor.call("files.open", id=id, number=3)
    assert (
        visitor.call("study.open", game="chess", file=file(gzip.compress(b"1. e4")))["id"] is None
    )


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"text": "x" * (limits.UPLOAD_BYTES + 1)}, "the limit is 1,000,000"),
        ({"file": file(b"x" * (limits.UPLOAD_BYTES + 1))}, "the limit is 1,000,000"),
        ({"file": file(b"")}, "empty"),
        ({"file": file(b"\x89PNG" + bytes(range(256)) * 9)}, "not a game record; .* PGN"),
        ({"file": file(b"Dear Ann,\nthank you.")}, "not a game record; .* PGN"),
        ({"file": "?"}, "did not arrive whole"),
        ({"text": "8/8/8/8/8/8/8/8 w - - 0 1"}, "bad position .*White has no king"),
        ({"text": '[Variant "examples/chomp.py"] 1. a2 *'}, "not built in"),
        ({"text": '[Variant "mnk:width=99"] 1. a2 *'}, "from 1 to 19"),
        ({"text": "(;SZ[9]" + "(;B[aa])" * limits.STUDY_MOVES + ")"}, "5,000 moves"),
    ],
    ids=range(10),
)
def test_a_bad_upload_is_refused_with_its_cause(visitor, source, complaint):
    with pytest.raises(RefusedError, match=complaint):
        visitor.call("study.open", game="chess", **source)


def test_variations_are_added_promoted_and_deleted(visitor):
    id = opened(visitor, text="1. e4 {best by test} e5 *")["id"]
    assert opened(visitor, text="1. e4 {best by test} e5 *")["id"] == id

    def edit(op, **args):
        node = visitor.call(op, id=id, **args)
        return labels(visitor.call("study.get", id=id)), node

    assert edit("study.play", node=0, moves=["e4", "c5", "Nf3"]) == ("e4 e5 c5 Nf3", 4)
    assert edit("study.edit", node=3, action="promote") == ("e4 c5 Nf3 e5", 3)
    assert edit("study.edit", node=4, action="delete") == ("e4 c5 e5", 3)
    with pytest.raises(RefusedError, match="cannot play"):
        edit("study.play", node=3, moves=["d4", "d4"])
    record = base64.b64decode(visitor.call("study.record", id=id)["base64"]).decode()
    assert "1. e4 {best by test} 1... c5 (1... e5) *" in record
    assert opened(visitor, text="1. e4 {best by test} e5 *")["id"] != id


def test_a_tab_that_missed_an_edit_cannot_delete_the_wrong_move(visitor):
    stale = opened(visitor, text="1. e4 (1. d4) e5 *")
    id, d4 = stale["id"], stale["nodes"][-1]["id"]
    visitor.call("study.play", id=id, node=2, moves=["Nf3"])
    visitor.call("study.edit", id=id, node=d4, action="delete")
    visitor.call("study.play", id=id, node=0, moves=["c4"])
    with pytest.raises(RefusedError, match="has been deleted"):
        visitor.call("study.edit", id=id, node=d4, action="delete")
    assert labels(visitor.call("study.get", id=id)) == "e4 e5 Nf3 c4"


def review_of(visitor, id):
    """Once any that is under way has finished."""
    following = visitor.ask("review.follow", id=id)
    status = visitor.next(following, until=lambda status: not status["progress"])
    visitor.cancel(following)
    assert status["failure"] is None
    return status["review"]


def test_a_review_is_kept_until_its_main_line_changes(visitor):
    id = opened(visitor, "tictactoe", text="b2 b1 a1 c3 a2 c2 a3")["id"]
    with pytest.raises(RefusedError, match="less than or equal to 3"):
        visitor.call("review.start", id=id, analyst="best", seconds=60)
    visitor.call("review.start", id=id, analyst="best", seconds=3)
    review = review_of(visitor, id)
    assert review["mistakes"] == [2]
    visitor.call("study.play", id=id, node=1, moves=["a1"])
    assert review_of(visitor, id) == review
    visitor.call("study.edit", id=id, node=7, action="delete")
    assert review_of(visitor, id) is None
    visitor.call("study.undo", id=id)
    assert review_of(visitor, id) == review


def test_a_review_outlives_its_tab_and_its_server(tmp_path, visit):
    with Server(tmp_path) as server:
        first = visit(server)
        id = opened(first, "connect4", text="4 4 4 4 3 1")["id"]
        first.call("review.start", id=id, analyst="alphabeta", seconds=0.1)
        server.kill()
        with closing(sqlite3.connect(tmp_path / "web.sqlite")) as database:
            assert database.execute("SELECT name FROM parts").fetchall() == [("request",)]
        server.start()
        assert len(review_of(visit(server, first.cookies), id)["moves"]) == 6


def test_endless_analyses_share_the_pool_with_each_other_and_with_a_game(visit):
    tabs = [visit() for _ in range(3)]  # one more than the server has places
    for tab in tabs:
        tab.next(tab.ask("study.analyse", id=opened(tab)["id"], node=0, analyst="alphabeta"))
    game = tabs[0].call("game.new", game="tictactoe", first="level-1", second=None)
    view = tabs[0].next(tabs[0].ask("game.follow", id=game), until=lambda view: view["moves"])
    assert view["scene"]["toMove"] == "second"


def test_go_has_territory_for_the_side_to_move(visitor):
    id = opened(visitor, text="(;SZ[5]KM[0]PL[W]AB[ba:be][ab][ad]AW[da:de][eb][ed])")["id"]
    analysis = visitor.next(visitor.ask("study.analyse", id=id, node=0, analyst="best"))
    assert analysis["ownership"]["A1"] < -0.5 < 0.5 < analysis["ownership"]["E1"]


def test_a_first_compile_is_announced(tmp_path, visit, monkeypatch):
    monkeypatch.setenv("PLYFORGE_CACHE", os.fspath(tmp_path / "cache"))
    with Server(tmp_path) as server:
        visitor = visit(server)
        making = visitor.ask("game.new", game="tictactoe", first=None, second=None)
        assert visitor.next(making, "compiling") == "Compiling the rules of tictactoe"
        visitor.next(making, "result")


@pytest.mark.parametrize(
    ("notation", "text", "label"),
    [
        ("western", "1 ７六歩(77)", "P-7f"),
        ("japanese", "7g7f", "▲７六歩"),
        ("auto", "7g7f", "P-7f"),
    ],
)
def test_a_saved_study_keeps_its_notation(visitor, notation, text, label):
    assert labels(opened(visitor, "shogi", text=text, options={"notation": notation})) == label
    library = Library([], {})
    record = uploads.record_in(text, library.game("shogi", {"notation": notation}), library)
    source = opened_source(opened_body(record), library)
    assert Study.load(source, None, None).rows[1]["label"] == label
