"""SQLite files on a network drive, which a table of mounts stands in for, and by Windows' paths."""

import lzma
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from support import ROOT

import plyforge as pf
from plyforge import databases
from plyforge.arena.store import read_store
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.web.store import DocumentStore

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="makes a table of mounts")


@pytest.fixture
def drive(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "class share"
    folder.mkdir()
    place = str(folder).replace(" ", r"\040")
    (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nserver:/home {place} nfs4 rw 0 0\n")
    monkeypatch.setattr(databases, "_MOUNTS", tmp_path / "mounts")
    return folder


def has_log(path):
    return path.read_bytes()[18] == 2


def hold(folder, **settings):
    return pf.tournament("tictactoe", ["random", "first"], games=4, seed=1, out=folder, **settings)


def test_only_a_local_disk_gets_a_log_and_either_is_read_while_it_is_written(drive, tmp_path):
    (tmp_path / "link").symlink_to(drive)
    for folder, is_local in (tmp_path / "here", True), (tmp_path / "link" / "there", False):
        seen = []

        def look(_, folder=folder, seen=seen):
            seen.append((len(read_store(folder)[1]), (folder / "results.sqlite-shm").exists()))

        hold(folder, on_update=look)
        assert seen == [(count, is_local) for count in range(5)]
        assert has_log(folder / "results.sqlite") == is_local


def test_an_event_that_was_killed_with_its_games_in_the_log_goes_on_there(drive, tmp_path):
    def move_away(results):
        if len(results.games) == 3:
            for name in "results.sqlite", "results.sqlite-wal":
                shutil.copy(tmp_path / "here" / name, drive)

    whole = hold(tmp_path / "here", on_update=move_away)
    assert read_store(drive)[1] == whole.games[:3]
    assert not (drive / "results.sqlite-shm").exists()
    assert hold(drive).games[:3] == whole.games[:3]
    assert not has_log(drive / "results.sqlite")


def test_the_web_apps_first_database_opens_there_for_one_server(drive):
    path = drive / "web.sqlite"
    path.write_bytes(lzma.decompress((ROOT / "tests/formats/v1/web.sqlite.xz").read_bytes()))
    with closing(DocumentStore(path)) as store:
        with pytest.raises(pf.InputError, match="another server"):
            DocumentStore(path)
        store.create("ann", "game", {}, {})
    assert not has_log(path)


def test_another_programs_database_is_left_as_it_was(drive):
    path = drive / "theirs.sqlite"
    with closing(sqlite3.connect(path)) as theirs:
        theirs.executescript("PRAGMA journal_mode = WAL; CREATE TABLE marks (mark)")
    before = path.read_bytes()
    for opener in DocumentStore, lambda path: GameDataset(path, pf.game("tictactoe")):
        with pytest.raises(pf.InputError, match="another program's database"):
            opener(path)
    assert path.read_bytes() == before
    path.rename(drive / "results.sqlite")
    with pytest.raises(pf.InputError, match="is not a plyforge tournament"):
        hold(drive)


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (r"\\server\share\a b\r.sqlite", "file:////server/share/a%20b/r.sqlite"),
        (r"C:\cups\#1?\é.sqlite", "file:///C:/cups/%231%3F/%C3%A9.sqlite"),
    ],
)
def test_a_windows_path_makes_a_uri_with_no_host(path, address):
    assert databases.uri(PureWindowsPath(path)) == address


def test_sqlite_opens_a_path_that_begins_with_two_slashes(tmp_path):
    hold(tmp_path / "100% #1?")
    address = databases.uri(PurePosixPath(f"/{tmp_path}/100% #1?/results.sqlite"))
    with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
        assert database.execute("SELECT count(*) FROM games").fetchone() == (4,)
