"""What the learned evaluations are worth at equal nodes, whatever else the machine is doing.

`strength.py` has the timed matches, and `chess_speed.py` the speed.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from strength import ADJUDICATION, MATCHES, OURS, openings, summarise

import plyforge as pf


def play(name: str, games: int, nodes: int, out: Path | None) -> None:
    """An opponent with a depth of its own keeps to that."""
    match = MATCHES[name]()
    limit = "" if "depth=" in match.opponent else f",nodes={nodes}"
    ours = f"{match.ours},nodes={nodes},memory=2,name={OURS}"
    results = pf.tournament(
        match.game,
        [ours, f"{match.opponent}{limit},memory=2"],
        games=games,
        adjudicate=None if "depth=" in match.opponent else ADJUDICATION,
        max_plies=400,
        seed=1,
        jobs=1,
        out=out and out / name,
        **openings(match.game),
    )
    print(f"{name}, at {nodes:,} nodes a move:")
    summarise(replace(match, target=None), results)


def main() -> None:
    names = ["chess-nnue", "chess-tuned", "shogi-nnue", "checkers-nnue", "depth-8"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--nodes", type=int, default=3000)
    parser.add_argument("--out", type=Path, help="a folder to keep the games in")
    given = parser.parse_args()
    for name in given.only or names:
        play(name, given.games, given.nodes, given.out)


if __name__ == "__main__":
    main()
