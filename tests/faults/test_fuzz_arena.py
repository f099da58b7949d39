"""A damaged tournament is refused or resumed, and so are its damaged settings."""

import lzma
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
from fuzzing import fuzz, fuzz_file
from support import ROOT

import plyforge as pf
from plyforge.arena.adjudication import Adjudication
from plyforge.arena.results import read_anchor
from plyforge.arena.sprt import Sprt
from plyforge.arena.store import read_store
from plyforge.arena.suite import read_suite
from plyforge.arena.time_control import Clocks, TimeControl

SAVED = lzma.decompress((ROOT / "tests/formats/v1/tournament.sqlite.xz").read_bytes())
EVENT = {"players": ["tactician", "random", "first"], "games": 4, "tc": "600+1"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def lay_out(out, contents=SAVED):
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    (out / "results.sqlite").write_bytes(contents)


def resume(out):
    with suppress(pf.InputError):
        read_store(out)
    pf.tournament("tictactoe", **EVENT, out=out).to_json()


@pytest.mark.parametrize("page", range(len(SAVED) // 4096))
def test_a_page_of_the_database(out, page):
    """SQLite fills a page from both ends, and the damage goes where there is something to hit."""
    start, end = 4096 * page, 4096 * (page + 1)

    def parse(ends):
        head, tail = ends[:120], ends[120:]
        lay_out(
            out, SAVED[:start] + (head + bytes(4096 - 820) + tail).ljust(4096)[:4096] + SAVED[end:]
        )
        resume(out)

    fuzz(parse, [SAVED[start : start + 120] + SAVED[end - 700 : end]], 20)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE event SET value = '[1]' WHERE setting = 'seed'",
        "UPDATE event SET value = '{' WHERE setting = 'player'",
        "DELETE FROM event",
        "INSERT INTO event VALUES ('grown from', '[[3, 2, 1]]')",
        """INSERT INTO event VALUES ('grown from', '[{"players": 4, "games": 2, "rounds": 1}]')""",
        "UPDATE games SET first = 'nobody' WHERE number = 2",
        "UPDATE games SET winner = 'third' WHERE number = 2",
        "UPDATE games SET pair = 0",
        "UPDATE games SET round = 'x'",
        "UPDATE games SET seconds = x'ff'",
        "UPDATE games SET moves = 'a1 a1' WHERE number = 2",
    ],
)
def test_values_that_no_event_could_have(out, change):
    lay_out(out)
    with closing(sqlite3.connect(out / "results.sqlite", isolation_level=None)) as database:
        database.execute(change)
    with pytest.raises(pf.InputError, match=r"results.sqlite is damaged|game 2 cannot be replayed"):
        resume(out)


def test_a_damaged_lock_is_named(out):
    lay_out(out)
    (out / ".lock").write_text("not a database " * 100)
    with pytest.raises(pf.InputError, match=r"\.lock as a lock"):
        resume(out)


def test_settings():
    fuzz(lambda text: Clocks(TimeControl.read(text, None, None)).of("first"), ["40/5:00+3", "6+5b"])
    fuzz(lambda text: Adjudication.read(text, 10), ["win=0.9,draw=0.05,plies=8,after=60"])
    fuzz(lambda text: Sprt.read(text).add(1.5), ["[0,5,0.01,0.1]"])
    fuzz(lambda text: read_anchor(text, ["a=b"]), ["a=b=1500"])
    with pytest.raises(pf.OptionError, match="cannot read the time control"):
        TimeControl.read("9" * 400 + "/60", None, None)


def test_a_test_suite(tmp_path):
    game, path = pf.game("chess"), tmp_path / "suite.epd"
    path.write_text(
        '7k/P7/8/8/8/8/8/K7 w - - bm a8=Q; am Kb1; dm 9; id "a"; c0 "a8=Q=10, Kb2=1"; hmvc 3;\n'
        '7k/P7/8/8/8/8/8/K7 b - - acd 3; c8 "10 2"; c9 "h8g7 h8g8";\n'
    )
    fuzz_file(lambda damaged: read_suite(damaged, game), path, 100)
