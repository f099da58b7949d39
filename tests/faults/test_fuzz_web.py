"""No message from a tab, and no damage to the database, makes the server itself fail."""

import base64
import json
import lzma
from contextlib import closing

import pytest
from club_files import index_steps, stored_file
from fuzzing import fuzz, fuzz_file
from inner_site import inner_visitor
from support import ROOT

from plyforge.web import limits, watched
from plyforge.web.calls import OPERATIONS
from plyforge.web.store import DocumentStore

V1 = ROOT / "tests" / "formats" / "v1"
# These do not apply to the games in the database.
WRONG_TIME = ("game.toggle", "game.join", "game.rematch", "study.roll", "study.life")
PUZZLE = b'[FEN "7k/8/6K1/8/8/8/8/R7 w - - 0 1"] 1. Ra8# (1. Ra7? Kg8) *'
PUZZLES = {"name": "mates.pgn", "game": "chess", "file": base64.b64encode(PUZZLE).decode()}
ODD_VALUES = [None, True, -1, 0, 10**30, 0.5, 1e308, "", "\0", "\ud800", "²", [], [""], {"a": {}}]


def unpacked(name, path):
    path.write_bytes(lzma.decompress((V1 / name).read_bytes()))
    return path


@pytest.fixture
def ann(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "KEPT", dict.fromkeys(limits.KEPT, 10**6))
    unpacked("tournament.sqlite.xz", tmp_path / "results.sqlite")
    with inner_visitor(unpacked("web.sqlite.xz", tmp_path / "web.sqlite"), [tmp_path]) as visitor:
        visitor.go, visitor.game = (row["id"] for row in visitor.call("saved.list", kind="game"))
        visitor.study = visitor.call("saved.list", kind="study")[0]["id"]
        visitor.puzzles = visitor.call("puzzles.open", **PUZZLES)
        visitor.file = stored_file(visitor.site.collections)
        *_, visitor.file.progress = index_steps(visitor.file)
        yield visitor


def good_calls(ann):
    game, study = {"id": ann.game}, {"id": ann.study}
    node = {**study, "node": 4}
    key = watched.find_all(ann.site.folders)[0].key
    seats = {"first": None, "second": "level-1", "names": {"first": "Ann"}, "invite": None}
    rules, file = {"game": "chess", "options": {"chess960": False}}, {"id": ann.file.id}
    placement = {"pieces": {"e1": "white king"}, "hands": {}, "side": "first", "rights": ["h1"]}
    return {
        "catalog.game": {"game": "go", "options": {"komi": 6.5, "rules": "aga"}},
        "saved.list": {"kind": "game", "query": "a"},
        "game.new": {"game": "tictactoe", "clock": "60+1", "position": "X...O....", **seats},
        "game.follow": {**game, "key": None},
        "game.hint": game,
        "game.move": {**game, "ply": 4, "move": "a3"},
        "game.scene": {**game, "ply": 2},
        "game.pause": {**game, "paused": True},
        "game.toggle": {"id": ann.go, "cell": "A3"},
        "game.act": {**game, "action": "undo", "stamp": None},
        "game.record": {**game, "key": None},
        "game.premoves": {**game, "ply": 2},
        "game.join": {**game, "key": "0", "name": "Bo"},
        "game.rematch": game,
        "study.open": {"game": "chess", "text": "1. e4 e5 *", "file": None},
        "editor.open": {**rules, "position": "4k3/8/8/8/8/8/8/4K2R w K"},
        "editor.read": {**rules, "position": None, **placement},
        "files.list": {"query": "club"},
        "files.follow": file,
        "files.faults": file,
        "files.rename": {**file, "title": "Ours"},
        "files.search": {**file, **rules, "player": "a", "event": "", "position": "e4", "page": 1},
        "files.position": {**file, **rules, "position": "e4"},
        "files.moves": {**file, **rules, "position": "startpos"},
        "files.open": {**file, "number": 1},
        "files.send": {**file, "offset": ann.file.received, "part": ""},
        "files.upload": {**rules, "name": "club.pgn", "size": 9},
        "files.delete": {"id": stored_file(ann.site.collections).id},
        "saved.rename": {**study, "title": "Mine"},
        "study.follow": study,
        "study.notes": study,
        "study.get": study,
        "study.position": {**node, "moves": ["a3"]},
        "study.record": {**study, "format": "pgn"},
        "study.analyse": {**node, "analyst": "alphabeta", "lines": 2},
        "study.life": {**node, "target": "e4"},
        "explore.alphabeta": {**node, "depth": 2, "pruning": True},
        "explore.mcts": {**node, "simulations": 5, "seed": 1},
        "puzzles.open": PUZZLES | {"options": None},
        "puzzles.get": {"id": ann.puzzles},
        "puzzles.answer": {"id": ann.puzzles, "turn": 1, "move": "a1a7"},
        "puzzles.scene": {"id": ann.puzzles, "number": 0, "moves": ["a1a7"]},
        "puzzles.study": {"id": ann.puzzles, "number": 0},
        "puzzles.next": {"id": ann.puzzles, "turn": 1},
        "puzzles.restart": {"id": ann.puzzles},
        "review.follow": study,
        "review.report": study,
        "review.retry": {**study, "ply": 2, "move": "c1"},
        "review.start": {**study, "analyst": "alphabeta", "seconds": 0.01},
        "review.cancel": study,
        "study.play": {**node, "moves": ["a3"]},
        "study.roll": node,
        "study.comment": {**node, "text": "Or?", "was": "", "place": "preface"},
        "study.glyph": {**node, "glyph": 5},
        "study.draw": {
            **node,
            "shape": "arrow",
            "cells": ["a1", "b2"],
            "colour": "red",
            "text": "",
        },
        "study.edit": {**node, "action": "promote"},
        "study.undo": study,
        "study.redo": study,
        "study.dismiss": study,
        "watch.follow": {"key": key, "player": "a", "result": "win", "number": 1, "page": 1},
        "watch.replay": {"key": key, "number": 1},
        "saved.delete": {"id": "none"},
    }


def test_odd_values_for_every_argument(ann):
    calls = good_calls(ann)
    assert "owner" in ann.ask("networks.get", name="g170")["error"]
    takes_none = {"catalog", "watch.list", "networks.list"}
    assert OPERATIONS.keys() - calls.keys() == takes_none | {"networks.get"}
    for op, args in calls.items():
        for name, good in args.items():
            inner = [{key: odd} for key in good for odd in ODD_VALUES] if type(good) is dict else []
            for odd in ODD_VALUES + inner:
                assert ann.ask(op, **args | {name: odd})
        assert "error" not in ann.ask(op, **args) or op in WRONG_TIME, op
        assert "error" in ann.ask(op, **args, call=1)


def test_damaged_messages(ann):
    calls = good_calls(ann).items()
    messages = [json.dumps({"id": 1, "op": op, "args": args}) for op, args in calls]
    fuzz(ann.send, messages, refusals=())


def test_uploads(ann):
    def upload(contents):
        opened = ann.ask("study.open", game="chess", file=base64.b64encode(contents).decode())
        if id := opened.get("result", {}).get("id"):
            last = ann.call("study.get", id=id)["nodes"][-1]["id"]
            ann.call("study.position", id=id, node=last)

    samples = [path.read_bytes() for path in sorted((V1 / "records").iterdir())]
    samples += [b"4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", b"B:W21,K22:B1,2", b"e4 e5 Nf3"]
    fuzz(upload, samples, 150, refusals=())


@pytest.mark.parametrize("kind", ["game", "study", "tree", "review", "puzzles", "drill"])
def test_damaged_documents(ann, kind):
    ann.call("study.play", id=ann.study, node=4, moves=["a3"])
    ann.call("study.edit", id=ann.study, node=5, action="delete")
    ann.call("puzzles.get", id=ann.puzzles)
    ann.call("puzzles.answer", id=ann.puzzles, turn=1, move="a1a7")
    database = ann.site.store._db.connection
    table, column = ("items", "kind") if kind in limits.KEPT else ("parts", "name")
    rows = database.execute(f"SELECT body FROM {table} WHERE {column} = ?", [kind]).fetchall()
    reads = {
        "game": [("game.follow", {}), ("game.record", {}), ("game.act", {"action": "undo"})],
        "study": [("study.get", {}), ("study.record", {})],
        "tree": [("study.get", {}), ("study.record", {}), ("study.undo", {})],
        "review": [("review.follow", {}), ("review.report", {})],
        **{
            name: [("puzzles.get", {}), ("puzzles.next", {"turn": 1})]
            for name in ("puzzles", "drill")
        },
    }
    id = {"game": ann.game, "puzzles": ann.puzzles, "drill": ann.puzzles}.get(kind, ann.study)

    def parse(body):
        database.execute(f"UPDATE {table} SET body = ? WHERE {column} = ?", [body, kind])
        ann.site.studies.forget("ann", ann.study)
        ann.site._sessions.clear()
        for op, args in reads[kind]:
            assert ann.ask(op, id=id, **args)

    fuzz(parse, [body for (body,) in rows], 200, refusals=())


def test_a_damaged_database(tmp_path):
    def read(path):
        with closing(DocumentStore(path)) as store:
            for kind in ("game", "study"):
                for row in store.summaries("ann", kind):
                    store.load(json.loads(json.dumps(row))["id"], kind)

    fuzz_file(read, unpacked("web.sqlite.xz", tmp_path / "web.sqlite"))
