"""What tests share: the public data, outside programs, the command line and random games."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PLYFORGE_TEST_DATA") or ROOT.parent / "shared" / "data").absolute()


def _missing(what):
    """Skip for a user; under `.ci/run`, which has everything, fail."""
    (pytest.fail if os.environ.get("PLYFORGE_TEST_ALL") else pytest.skip)(f"needs {what}")


def data(relative):
    """The path of a file or folder of public test data."""
    if not (DATA / relative).exists():
        _missing(f"{relative} in the folder PLYFORGE_TEST_DATA names; see docs/test-data.md")
    return DATA / relative


def program(name):
    """The path of an outside program."""
    found = shutil.which(name) or shutil.which(name, path="/usr/games")
    if found is None:
        _missing(f"the program {name}")
    return found


def node_module(relative):
    """The path of a file in one of the packages of `package.json`."""
    path = ROOT / "node_modules" / relative
    if not path.exists():
        _missing(f"node_modules/{relative}; run npm ci")
    return path


def katrain():
    """The folder of KaTrain's package, which is installed apart, with what it imports beside it."""
    folder = Path(os.environ.get("PLYFORGE_TEST_KATRAIN", "")) / "katrain"
    if not (folder / "models").is_dir():
        _missing("KaTrain in the folder PLYFORGE_TEST_KATRAIN names; see docs/test-data.md")
    return folder.absolute()


def run(*arguments, status=0, **settings):
    """Run `plyforge` in a new process, and check its exit status."""
    command = [sys.executable, "-m", "plyforge", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **settings)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **settings):
    """The objects that a command prints with `--json`."""
    return [json.loads(line) for line in run(*arguments, "--json", **settings).stdout.splitlines()]


def random_game(state, seed, plies=10_000):
    """Yield `state` and each one after it in a seeded random game."""
    chance = random.Random(seed)
    yield state
    for _ in range(plies):
        if state.outcome is not None:
            return
        state = state.play(chance.choice(state.legal_moves()))
        yield state
