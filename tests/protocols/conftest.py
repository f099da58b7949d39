import queue
import shlex
import sys
import threading
from pathlib import Path

import pytest

import plyforge as pf
from plyforge.core.specs import Spec
from plyforge.players.engine import server_class
from plyforge.protocols.console import Console
from plyforge.protocols.session import EngineSession

PATIENCE = 600  # long enough to compile


class Spy(pf.Player):
    """Keeps each request, and plays the last legal move that is not a pass."""

    def __init__(self, game):
        super().__init__(game)
        self.requests = []
        self.resigns = False

    def search(self, request):
        self.requests.append(request)
        if request.limits.time == float("inf"):
            request.stop.wait(PATIENCE)
        move = [move for move in request.moves if move != "pass"][-1]
        return pf.Analysis([pf.Line([move], pf.Score(0.0))], resign=self.resigns)


class Session:
    """A server on a thread of this process. The player `spy` is a Spy."""

    def __init__(self, game, player, make_player=None, lag=None):
        self._in, self._out = queue.SimpleQueue(), queue.SimpleQueue()
        self.session = EngineSession(make_player or self._player, game, player, {})
        server = server_class(game)(Console(iter(self._in.get, None), self), self.session, lag)
        self.thread = threading.Thread(target=server.serve, daemon=True)
        self.thread.start()

    def _player(self, spec, game, **options):
        return Spy(game) if spec == "spy" else pf.player(spec, game, **options)

    def write(self, text):
        for line in text.splitlines():
            self._out.put(line)

    def flush(self):
        pass

    def send(self, *lines):
        for line in lines:
            self._in.put(line)

    def until(self, start, *commands):
        """Send commands, then read up to and including the first line that begins so."""
        self.send(*commands)
        lines = [self._out.get(timeout=PATIENCE)]
        while not lines[-1].startswith(start):
            lines.append(self._out.get(timeout=PATIENCE))
        return lines

    def ask(self, *commands):
        """The GTP response to the last command. Those before it must succeed."""
        response = "="
        for command in commands:
            assert response.startswith("="), response
            self.send(command)
            response = "\n".join(iter(lambda: self._out.get(timeout=PATIENCE), "")).strip()
        return response

    @property
    def last_request(self):
        return self.session.player.requests[-1]


@pytest.fixture
def session():
    opened = []

    def start(game, player="spy", **settings):
        opened.append(Session(game, player, **settings))
        return opened[-1]

    yield start
    for each in opened:
        each.send("quit", None)
        each.thread.join(PATIENCE)


class Mock:
    def __init__(self, log):
        self.log = log
        self.players = []

    def __call__(self, kind, game, *script, **options):
        words = [sys.executable, "-S", str(Path(__file__).with_name("mock_engine.py")), *script]
        spec = str(Spec(kind, shlex.join(words), {}))
        self.players.append(pf.player(spec, pf.game(game), name="mock", log=self.log, **options))
        return self.players[-1]

    def heard(self):
        """The commands sent since the last call."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return [line[2:] for line in lines if line.startswith("> ")]


@pytest.fixture
def mock(tmp_path):
    """Makes a player of a `mock_engine` with the given script."""
    made = Mock(tmp_path / "engine.log")
    yield made
    for player in made.players:
        player.close()
