"""`zero` against KataGo on 9x9 at equal time, both with the g170 network on one thread.

The rules are Chinese with komi 7, which is fair. Each opening is played with both colours. It is
four moves drawn from the network's policy, and is kept only if the network thinks it about even.
KataGo has its own defaults for searching. Either side may resign, and neither ponders. 200 games
take about 15 minutes; with --out the match resumes where it stopped. With --nodes both sides make
the same number of new simulations a move instead, which compares the searches apart from speed.
"""

import argparse
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import G170, data, interval, program, report

import plyforge as pf
from plyforge.arena.games import PlayedGame
from plyforge.arena.results import Results

TARGET, TOLERANCE = 0.55, 1.1
GAME = "go:size=9,komi=7"
OPENING_PLIES, MOST_IMBALANCE = 4, 0.3
KATAGO = {
    "rules": "chinese",
    "numSearchThreads": 1,
    "numEigenThreadsPerModel": 1,
    "allowResignation": "true",
    "resignThreshold": -0.96,
    "resignConsecTurns": 2,
    "ponderingEnabled": "false",
    "logAllGTPCommunication": "false",
    "logSearchInfo": "false",
    "lagBuffer": 0,
}


def openings(count: int, seed: int) -> list[str]:
    game = pf.game(GAME)
    found: dict[int, str] = {}
    with pf.player(f"zero:{data(G170)},precision=float,temperature=1.6", game, seed=seed) as player:
        while len(found) < count:
            state = game.start()
            for _ in range(OPENING_PLIES):
                state = state.play(player.analyze(state, nodes=1).move)
            if abs(player.analyze(state, nodes=1).score.value) < MOST_IMBALANCE:
                found[state.key] = " ".join(state.moves)
    return list(found.values())


def moves_by(games: list[PlayedGame], name: str) -> int:
    """A resignation counts as one."""
    resigned = sum(game.reason == "resignation" and game.loser_name == name for game in games)
    sides = (game.moves[game.opening_plies :][game.second == name :: 2] for game in games)
    return resigned + sum(map(len, sides))


def seconds_a_move(games: list[PlayedGame], name: str) -> float:
    return sum(game.seconds[game.second == name] for game in games) / moves_by(games, name)


class Meter:
    """Each side's CPU time in this run's games. On a busy machine it differs from the clock's."""

    def __init__(self) -> None:
        self.start: tuple[int, os.times_result] | None = None

    def watch(self, results: Results) -> None:
        self.start = self.start or (len(results.games), os.times())
        print(*(f"{row.name} {row.points:g}" for row in results.standings), file=sys.stderr)

    def seconds_a_move(self, games: list[PlayedGame]) -> tuple[float, float]:
        """Ours, with the referee's, and KataGo's, which is known once it has ended."""
        assert self.start is not None
        games, spent = games[self.start[0] :], np.subtract(os.times(), self.start[1])
        if not games:
            return math.nan, math.nan
        ours, theirs = spent[:2].sum(), spent[2:4].sum()
        return ours / moves_by(games, "plyforge"), theirs / moves_by(games, "katago")


def play(arguments: argparse.Namespace, folder: Path, meter: Meter) -> list[PlayedGame]:
    book, config = folder / "openings.txt", folder / "katago.cfg"
    if not book.exists():
        book.write_text("\n".join(openings(arguments.games // 2, arguments.seed)) + "\n")
    nodes, seconds = arguments.nodes, arguments.time
    settings = KATAGO | ({"maxPlayouts": nodes} if nodes else {"maxTime": seconds})
    limit = f"nodes={nodes}" if nodes else f"time={seconds}"
    config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    ours = f"zero:{data(G170)},{limit},{arguments.options},name=plyforge"
    theirs = f"gtp:{program('katago')} gtp -model {data(G170)} -config {config},name=katago"
    return pf.tournament(
        GAME,
        [ours, theirs],
        games=arguments.games,
        tc="3600",  # never the limit: each side keeps to its own time a move
        openings=book,
        jobs=1,
        seed=arguments.seed,
        out=folder / "games",
        on_update=meter.watch,
    ).games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--time", type=float, default=0.1, help="seconds a move")
    parser.add_argument("--nodes", type=int, help="simulations a move, in place of a time")
    parser.add_argument("--options", default="precision=auto", help="of the zero player")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a folder for the games, to resume from")
    arguments = parser.parse_args()
    meter = Meter()
    with tempfile.TemporaryDirectory() as spare:
        folder = (arguments.out or Path(spare)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        games = play(arguments, folder, meter)
    points = sum(game.points("plyforge") for game in games)
    draws = sum(game.winner is None for game in games)
    forfeits = sum(game.forfeit is not None for game in games)
    ours, theirs = (seconds_a_move(games, name) for name in ("plyforge", "katago"))
    our_cpu, their_cpu = meter.seconds_a_move(games)
    measured = (
        f"{interval(points, len(games))}, {draws} drawn, {forfeits} forfeited; "
        f"{ours:.3f} s a move against {theirs:.3f}, {our_cpu:.3f} s of CPU against {their_cpu:.3f}"
    )
    if arguments.nodes:
        print(f"Go 9x9, zero against KataGo at {arguments.nodes} simulations a move | {measured}")
        return
    is_fair = ours <= TOLERANCE * theirs and not our_cpu > TOLERANCE * their_cpu
    report(
        f"Go 9x9, zero against KataGo at {arguments.time} s a move",
        measured,
        f"at least {TARGET:.0%}, using equal time",
        points / len(games) >= TARGET and is_fair and not forfeits,
    )


if __name__ == "__main__":
    main()
