"""Whether the AlphaGo recipe's reinforcement and learnt rollouts each earn their place.

On 9x9 the records are professionals' games. No such records exist for 7x7, so there they are games
of `level:4` against itself. The recipe runs on one thread, and resumes in DIR.
"""

import argparse
import logging
from pathlib import Path

from harness import data, interval, report

import plyforge as pf

RECORDED_GAMES = 400


def records_for(game: pf.Game, folder: Path) -> Path:
    if game.options["size"] == 9:
        return data("go/games/pro-9x9.tar.xz")
    if not (path := folder / "records.sgf").exists():
        folder.mkdir(parents=True, exist_ok=True)
        played = pf.tournament(game, ["level:4", "level:4"], games=RECORDED_GAMES, seed=1)
        pf.write_records(path, played.records())
    return path


def match(game: pf.Game, work: str, new: str, old: str, games: int, target: float) -> None:
    results = pf.tournament(game, {"new": new, "old": old}, games=games, seed=2)
    points = sum(played.points("new") for played in results.games)
    report(work, interval(points, games), f"{target:.0%}", points >= target * games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--size", type=int, default=7, choices=(7, 9))
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    game, run = pf.game("go", size=given.size, komi={7: 8.5, 9: 7.5}[given.size]), given.out / "run"
    records = records_for(game, given.out)
    print(
        pf.alphago(game, records, run, minutes=given.minutes, nodes=32, threads=1, seed=given.seed)
    )

    improved, supervised = (
        f'zero:"{run / stage}",nodes=1' for stage in ("reinforcement", "policy")
    )
    work = "The improved policy against the supervised one, each playing its first choice"
    match(game, work, improved, supervised, 400, 0.65)
    search = f'zero:"{run}",nodes=32,mix=1,rollouts='
    learnt = f'{search}"{run / "rollout-policy" / "best.patterns"}"'
    match(game, "Learnt rollouts against hand-written ones", learnt, f"{search}game", 200, 0.5)


if __name__ == "__main__":
    main()
