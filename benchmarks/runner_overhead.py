"""What the tournament runner adds to a move, and how long a class of thirty bots takes.

The players answer at once, and all of an event's time is put down to the runner: the rules, clocks,
openings, pipes, starting processes, saving each game and writing the reports.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import report

from plyforge.arena.tournament import tournament

BOTS = {
    "classroom": "import random\n"
    "def choose(board, me): return random.choice([c for c in range(7) if len(board[c]) < 6])",
    "state": "import random\ndef choose(state): return random.choice(state.legal_moves())",
}


def measure(work: str, game: str, players: list, games: int, jobs: int = 1) -> None:
    tournament(game, ["random", "random"], games=1)  # compiles
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        results = tournament(game, players, games=games, tc="60+1", out=out, jobs=jobs, seed=1)
        seconds = time.perf_counter() - started
    assert not any(played.forfeit for played in results.games)
    moves = sum(len(played.moves) - played.opening_plies for played in results.games)
    each = 1000 * seconds * jobs / moves
    measured = f"{each:.3f} ms a move ({len(results.games):,} games in {seconds:.1f} s)"
    report(work, measured, "under 1 ms", each < 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=200, help="in each chess or Go match")
    games = parser.parse_args().games
    with tempfile.TemporaryDirectory() as scratch:
        for form, count in (("classroom", 30), ("state", 2)):
            Path(scratch, form).mkdir()
            for number in range(count):
                Path(scratch, form, f"bot{number}.py").write_text(BOTS[form])
        pair = ["random", "random"]
        measure("Connect Four, built-in players", "connect4", pair, 10 * games)
        measure("chess, built-in players", "chess", pair, games)
        measure("chess, built-in players, two jobs", "chess", pair, games, jobs=2)
        measure("Go 9x9, built-in players", "go:size=9", pair, games)
        measure("chess, two choose(state) bots", "chess", [Path(scratch, "state")], games)
        class_games = max(games // 20, 2)
        measure("Connect Four, 30 bots", "connect4", [Path(scratch, "classroom")], class_games)


if __name__ == "__main__":
    main()
