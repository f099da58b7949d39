import os
import textwrap
import time
from pathlib import Path

import pytest


class Classroom:
    """A folder of bots. Each process that runs one leaves its id in `pids`."""

    def __init__(self, root):
        self.folder, self.pids = root / "bots", root / "pids"
        self.folder.mkdir()
        self.pids.mkdir()

    def add(self, name, code):
        path = self.folder / f"{name}.py"
        sign_in = (
            f"import os; open(os.path.join({str(self.pids)!r}, str(os.getpid())), 'w').close()"
        )
        path.write_text(f"{sign_in}\n{textwrap.dedent(code)}", encoding="utf-8")
        return path

    def add_player(self, name, before="pass"):
        """A Connect Four bot that plays at random, after running `before`."""
        move = "return random.choice([c for c in range(7) if len(board[c]) < 6])"
        return self.add(name, f"import random, time\ndef choose(board, me):\n {before}\n {move}")

    def add_staller(self, name, games):
        """A bot that hangs once, in the game after so many of its own, and says it has."""
        self.stalled = self.folder.with_name("stalled")
        code = f"""
            import pathlib, random, time
            stalled, games = pathlib.Path({str(self.stalled)!r}), 0
            def choose(board, me):
                global games
                discs = sum(map(len, board))
                games += discs in (4, 5)
                if games > {games} and not stalled.exists():
                    stalled.with_suffix(".new").write_text(str(os.getppid()))
                    stalled.with_suffix(".new").replace(stalled)
                    time.sleep(600)
                return random.choice([c for c in range(7) if len(board[c]) < 6])
        """
        return self.add(name, code)

    def await_stall(self):
        """The id of the process whose game has stalled: the parent of the bot's supervisor."""
        self.eventually(self.stalled.exists)
        status = Path("/proc", self.stalled.read_text(), "stat").read_text()
        return int(status.rpartition(")")[2].split()[1])

    def assert_all_have_left(self):
        assert any(self.pids.iterdir())
        if os.name == "posix":
            self.eventually(lambda: not any(_is_alive(int(p.name)) for p in self.pids.iterdir()))

    @staticmethod
    def eventually(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def _is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def classroom(tmp_path):
    return Classroom(tmp_path)
