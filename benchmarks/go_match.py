"""Go's `best` against GNU Go level 10 on 9x9 or 19x19, under Chinese rules with komi 7.5.

Each pair of games starts from two random moves, with the colours swapped. A game takes about 40 s
on 9x9 and some minutes on 19x19; with --out the match resumes where it stopped.
"""

import argparse
import sys
from pathlib import Path

from harness import interval, program, report

import plyforge as pf
from plyforge.arena.tournament import tournament

TARGETS = {9: (0.6, 1), 19: (0.8, 0.5)}  # by size: the score, and our seconds a move
# GNU Go lowers its level under a time limit unless the level is pinned.
GNU_GO = "--mode gtp --level 10 --min-level 10 --max-level 10 --chinese-rules --capture-all-dead"
GNU_GO += ",time=120"  # it needs far less, but a hard fight can take it over the usual limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--size", type=int, default=9, choices=TARGETS)
    parser.add_argument("--player", default="best", help="ours: a spec, or rollouts")
    parser.add_argument("--limit", help="ours: time=S or nodes=N a move")
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a folder for the games, to resume from")
    arguments = parser.parse_args()
    target, seconds = TARGETS[arguments.size]
    limit = arguments.limit or f"time={seconds}"
    rollouts = pf.game("go").description.best_by_rollouts
    ours = rollouts if arguments.player == "rollouts" else arguments.player
    results = tournament(
        f"go:size={arguments.size}",
        [f"{ours},{limit},name=plyforge", f"gtp:{program('gnugo')} {GNU_GO},name=gnugo"],
        games=arguments.games,
        jobs=arguments.jobs,
        seed=arguments.seed,
        out=arguments.out,
        on_update=lambda so_far: print(
            *(f"{row.name} {row.points:g}" for row in so_far.standings), file=sys.stderr
        ),
    )
    points, games = sum(game.points("plyforge") for game in results.games), len(results.games)
    forfeits = sum(game.forfeit is not None for game in results.games)
    report(
        f"Go {arguments.size}x{arguments.size}, {arguments.player} ({limit}) against GNU Go",
        f"{interval(points, games)}, {forfeits} forfeited",
        f"at least {target:.0%} at {seconds} s a move",
        points / games >= target and not forfeits,
    )


if __name__ == "__main__":
    main()
