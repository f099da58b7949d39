import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("fuzzing", "inner_site", "support")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests must not see any endgame tables that their user has built.
os.environ["PLYFORGE_ENDGAMES"] = str(Path(__file__).parent / "no-endgames")
# Nor any installed networks. The mirror is no address, so only a test's own can be downloaded from.
_DATA = tempfile.TemporaryDirectory(prefix="plyforge-data-")
os.environ["PLYFORGE_DATA"], os.environ["PLYFORGE_MIRROR"] = _DATA.name, "none://"

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # `nohup` does the same to this one
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The web app, with two games of a user's. It watches `server.folder / "watched"`."""
    from serving import Server
    from support import ROOT

    folder = tmp_path_factory.mktemp("server")
    (folder / "watched").mkdir()
    games = [ROOT / "examples" / name for name in ("nim.py", "othello.py")]
    with Server(folder, *games, "--watch", folder / "watched", "--searches", 2) as running:
        yield running
