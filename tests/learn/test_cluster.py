import json
import os
import signal
import subprocess
import sys
import time

import pytest
from local_ray import SETTINGS, head, node

import plyforge as pf
from plyforge.learn.runs import CHECKPOINT_FORMAT, read_lines

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters are for Linux")


def test_a_node_joins_and_is_killed_and_the_run_goes_on(tmp_path):
    folder, config = tmp_path / "run", tmp_path / "quick.toml"
    config.write_text("rating_games = 0\nmoves = 256\nreuse = 1\nprecision = 'float'")

    def games_begun(lane):
        checkpoint = folder / "checkpoint.arrays"
        lanes = CHECKPOINT_FORMAT.read(checkpoint)[0]["lanes"] if checkpoint.exists() else []
        return sum(each["started"] for each in lanes if each["number"] == lane)

    def await_more_games(lane):
        before, deadline = games_begun(lane), time.monotonic() + 300
        while games_begun(lane) == before:
            assert trainer.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)

    with head(cores=1) as address:
        options = ["--out", folder, "--config", config, "--cluster", address, "--json"]
        command = [sys.executable, "-m", "plyforge", "train", "tictactoe", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | SETTINGS, **pipes) as trainer:
            try:
                await_more_games(lane=0)
                assert games_begun(lane=1) == 0
                with node(address, cores=1):
                    await_more_games(lane=1)
                for _ in range(3):
                    await_more_games(lane=0)
                trainer.send_signal(signal.SIGINT)
                answer, log = trainer.communicate(timeout=300)
            finally:
                trainer.kill()
    assert trainer.returncode == 0, log
    assert "Cores in the cluster: 2" in log
    last = json.loads(answer)
    assert last["steps"] > 0
    assert last["games"] == len(list(read_lines(folder / "games.jsonl")))


def test_an_address_without_a_port_is_refused(tmp_path):
    with pytest.raises(pf.InputError, match="cannot reach a Ray cluster at 'local'"):
        pf.train("tictactoe", tmp_path, cluster="local")
