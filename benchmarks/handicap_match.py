"""`zero` with the g170 network gives GNU Go level 10 three stones on 9x9, with komi 0.5.

Games with and without virtual komi alternate. Either side may resign. A game takes about 25 s;
with --out the match resumes where it stopped.
"""

import argparse
import json
import sys
from pathlib import Path

from harness import G170, data, interval, program, report

import plyforge as pf
from plyforge.games.go import states

GAME = pf.game("go:size=9,handicap=3")
GNU_GO = "--mode gtp --level 10 --min-level 10 --max-level 10 --chinese-rules"
MOST_PLIES = 300
SETTINGS = ("on", "off")


def play(setting: str, seed: int, seconds: float) -> dict[str, object]:
    ours = f"zero:{data(G170)},virtual_komi={setting},time={seconds},seed={seed}"
    theirs = f"gtp:{program('gnugo')} {GNU_GO} --seed {seed},time=60"
    state = GAME.start()
    with pf.player(theirs, GAME) as black, pf.player(ours, GAME) as white:
        while state.outcome is None and len(state.moves) < MOST_PLIES:
            mover = black if state.to_move == "first" else white
            if (analysis := mover.analyze(state, playing=True)).resign:
                return {"setting": setting, "won": mover is black, "game": state.position}
            state = state.play(analysis.move)
    return {"setting": setting, "won": states.score(state.settle()) < 0, "game": state.position}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=50, help="with each setting")
    parser.add_argument("--time", type=float, default=0.1, help="our seconds a move")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a file for the games, to resume from")
    arguments = parser.parse_args()
    out = arguments.out
    games = list(map(json.loads, out.read_text().splitlines())) if out and out.exists() else []
    for number in range(len(games), 2 * arguments.games):
        games.append(play(SETTINGS[number % 2], arguments.seed + number // 2, arguments.time))
        print(number + 1, games[-1]["setting"], games[-1]["won"], file=sys.stderr)
        if out:
            with out.open("a") as stream:
                print(json.dumps(games[-1]), file=stream)

    wins, results = {}, []
    for setting in SETTINGS:
        won = [game["won"] for game in games if game["setting"] == setting]
        wins[setting] = sum(won)
        results.append(f"{setting} {interval(sum(won), len(won))}")
    with pf.player(f"zero:{data(G170)}", GAME) as usual:
        default = "on" if usual.hooks.uses_virtual_komi else "off"
    report(
        "Go 9x9, zero giving GNU Go three stones, by virtual_komi",
        "; ".join(results),
        f"the default, {default}, is the better",
        wins[default] == max(wins.values()),
    )


if __name__ == "__main__":
    main()
