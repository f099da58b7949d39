"""Compiling ahead of use."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.perft import perft
from plyforge.games.catalog import BY_POPULARITY, as_game
from plyforge.players.catalog import player
from plyforge.solve.proof.search import ProofSearch

_LOWEST_PRIORITY = 19


def warmup(game: Game | str) -> None:
    """Compile a game's rules and searches, so that later runs start at once."""
    game = as_game(game)
    start = game.start()
    first = start.legal_moves()[:1]
    start.labels(first)
    game.position(start.play_all(first).position)
    perft(start, 1)
    # The levels use no installed network, and the low ones may not search as the best player does.
    specs = ["best", game.best, "alphabeta", "mcts", "level:1"]
    specs += ["amateur"] if "amateur" in game.description.players else []
    for spec in specs:
        with player(spec, game) as searcher:
            searcher.prepare()
    if "usi" in game.description.players and isinstance(game, CompiledGame):
        ProofSearch(game, 1).prepare()  # for USI's `go mate`


@contextmanager
def warming_while_idle(games: Sequence[str] = BY_POPULARITY) -> Iterator[subprocess.Popen[bytes]]:
    """Fill the compile cache during this block, with whatever processor time is spare.

    The work is done by a process of the lowest priority, so that nothing here ever waits for it.
    If it fails, the error comes again, and is reported, when the game is really used.
    """
    command = [sys.executable, "-P", "-m", __name__, *games]
    quiet, flags = subprocess.DEVNULL, 0
    if sys.platform == "win32":
        flags = subprocess.IDLE_PRIORITY_CLASS
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, creationflags=flags
    ) as process:
        try:
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
            yield process
        finally:
            process.kill()


def _exit_with_parent() -> None:
    """The pipe closes even if the parent is killed. A cached file is never left half written."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for name in sys.argv[1:]:
        warmup(name)
