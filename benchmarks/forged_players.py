"""`forge` on games with only the required rules, and then its champion against plain MCTS.

The games are first drafts from `drafts/`. Each is forged on one thread in a subfolder of DIR,
unless that has been done. --levels also plays some of the levels against the next but one.
"""

import argparse
import logging
from pathlib import Path

from harness import interval, report

import plyforge as pf

DRAFTS = Path(__file__).parent / "drafts"
GAMES = {"breakthrough": {}, "pentago": {}, "y": {"size": 9}, "lines_of_action": {}, "mancala": {}}


def score(game: pf.Game, ours: str, theirs: str, games: int) -> float:
    results = pf.tournament(game, {"ours": ours, "theirs": theirs}, games=games, seed=2)
    return sum(played.points("ours") for played in results.games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=GAMES, default=list(GAMES)[:3])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=0.02, help="a move, for both players")
    parser.add_argument("--levels", action="store_true")
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    for name in given.only:
        game, folder = pf.game(DRAFTS / f"{name}.py", **GAMES[name]), given.out / name
        if not (folder / "report.html").exists():
            print(pf.forge(game, folder, minutes=given.minutes, threads=1, seed=1).summary)
        best, limit, games = f'best:"{folder}"', f"time={given.seconds}", given.games
        points = score(game, f"{best},{limit}", f"mcts:{limit}", games)
        work = f"{name}, against plain MCTS at {given.seconds} s a move"
        report(work, interval(points, games), "90%", points >= 0.9 * games)
        for level in range(1, 9, 2) if given.levels else ():
            points = score(game, f"{best},level={level + 2}", f"{best},level={level}", 40)
            print(f"{name}, level {level + 2} against level {level}: {interval(points, 40)}")


if __name__ == "__main__":
    main()
