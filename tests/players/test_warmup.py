"""Compiling the built-in games in the background, as `plyforge serve` does."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

import plyforge as pf
from plyforge.cli.commands import serve
from plyforge.players.warmup import warming_while_idle

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="priorities are set as on POSIX")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_game_that_was_warmed_compiles_nothing(cache, tmp_path, monkeypatch):
    monkeypatch.setattr("plyforge.players.warmup._LOWEST_PRIORITY", os.nice(0))  # CI is never idle
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user')")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        with warming_while_idle(["tictactoe"]) as process:
            assert process.wait(timeout=300) == 0
    command = [sys.executable, "-m", "plyforge", "analyze", "tictactoe", "--nodes", "9"]
    warmed = set(cache.rglob("*.kernel"))
    for position in [], ["--position", "X...O...X"]:
        done = subprocess.run(command + position, capture_output=True, text=True, check=True)
        assert "Compiling" not in done.stderr
    assert warmed and set(cache.rglob("*.kernel")) == warmed


def test_the_warming_has_the_lowest_priority_and_ends_with_the_block(cache):
    with warming_while_idle() as process:
        assert os.getpriority(os.PRIO_PROCESS, process.pid) == 19
        assert process.poll() is None
    assert process.poll() is not None


def test_the_warming_ends_if_its_parent_dies(cache, monkeypatch):
    monkeypatch.setattr("plyforge.players.warmup._LOWEST_PRIORITY", os.nice(0))
    with warming_while_idle(["chess", "no such game"]) as process:
        process.stdin.close()
        assert process.wait(timeout=300) == 0  # so it never got as far as the second


@pytest.mark.parametrize("warm", [True, False])
def test_serve_warms_unless_it_is_told_not_to(warm, monkeypatch):
    events = []

    @contextmanager
    def warming():
        events.append("warm")
        yield
        events.append("stop")

    monkeypatch.setattr("plyforge.players.warmup.warming_while_idle", warming)
    monkeypatch.setattr(pf, "serve", lambda *_, **__: events.append("serve"))
    serve.command(warm=warm)
    assert events == (["warm", "serve", "stop"] if warm else ["serve"])
