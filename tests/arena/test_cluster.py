import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from local_ray import SETTINGS, head
from support import ROOT, run, run_json

from plyforge.arena.tournament import tournament
from plyforge.caches import cache_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


@pytest.fixture
def address(tmp_path, monkeypatch):
    """The token is made by the manual's command, in a home of the test's own."""
    for name in "RAY_AUTH_MODE", "RAY_AUTH_TOKEN":
        monkeypatch.delitem(SETTINGS, name)
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setitem(SETTINGS, "HOME", str(tmp_path))
    monkeypatch.setitem(SETTINGS, "PLYFORGE_CACHE", str(cache_folder()))
    command = ["ray", "get-auth-token", "--generate"]
    assert " ".join(command) in (ROOT / "docs" / "training.md").read_text("utf-8")
    program = Path(sys.executable).with_name(command[0])
    subprocess.run([program, *command[1:]], env=os.environ | SETTINGS, check=True)
    with head(cores=2) as found:
        yield found


def test_ray_plays_the_same_event_though_a_worker_is_killed_and_runs_spsa_and_tune(
    address, classroom
):
    bot = classroom.add_staller("bot", games=1)
    arguments = ["connect4", bot, "random", "--time", "600", "--seed", "1", "--cluster", address]
    command = [sys.executable, "-m", "plyforge", "tournament", *arguments, "--json"]
    with subprocess.Popen(command, env=os.environ | SETTINGS, stdout=subprocess.PIPE) as event:
        try:
            os.kill(classroom.await_stall(), signal.SIGKILL)
            answer = json.loads(event.communicate(timeout=300)[0])
        finally:
            event.kill()
    assert answer["games"] == 10
    assert answer == tournament("connect4", [bot, "random"], time=600, seed=1).to_json()
    classroom.assert_all_have_left()

    tuning = ["spsa", "connect4", "mcts:nodes=8", "exploration=0.1..4", "--games", 12, "--seed", 1]
    (tuned,) = run_json(*tuning, "--cluster", address, env=os.environ | SETTINGS)
    assert tuned["games"] == 12
    assert tuned["values"] != tuned["start"]

    learning = ["tune", "checkers", "--games", 300, "--rounds", 1, "--nodes", 5, "--out"]
    here, there = classroom.folder / "here", classroom.folder / "there"
    run(*learning, here)
    run(*learning, there, "--cluster", address, env=os.environ | SETTINGS)
    assert (there / "tuned.evaluation").read_bytes() == (here / "tuned.evaluation").read_bytes()
    slow = ["--games", 550, "--nodes", 20_000, "--minutes", 0.15, "--cluster", address]
    (cut_short,) = run_json(*learning, there, *slow, env=os.environ | SETTINGS)
    assert 300 < cut_short["games"] < 550

    for token in {"HOME": str(classroom.folder)}, {"RAY_AUTH_TOKEN": "another"}:
        refused = run("tournament", *arguments, env=os.environ | SETTINGS | token, status=2)
        assert "token" in refused.stderr.splitlines()[-1], refused.stderr
