"""Each level against the one below, and the chess levels against Stockfish's `UCI_Elo`.

Levels are limited by work, so a busy machine gives the same results. The top levels cost far more,
and so play fewer games. `elo` checks ratings between the levels, and `maia` rates Maia by them.
With --revision, each level meets the same level of another revision, which it should equal.
With --out, a run resumes where it stopped.
"""

import argparse
import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import data, program, report
from pairs import PairedScore, elo_of, share_of
from scipy.optimize import brentq
from strength import engine_of

from plyforge.arena.results import Results
from plyforge.arena.tournament import tournament
from plyforge.nets.installing import install

# The games that each level plays.
GAMES = {
    "tictactoe": (100, 100, 100, 100, 100, 100, 100, 100, 100, 100),
    "connect4": (100, 100, 100, 100, 100, 100, 100, 60, 160, 20),
    "mnk": (40, 60, 100, 100, 100, 60, 200, 40, 30, 80),
    "checkers": (60, 60, 60, 60, 60, 60, 60, 30, 30, 60),
    "chess": (60, 60, 60, 60, 60, 60, 60, 30, 12, 12),
    "shogi": (40, 40, 40, 40, 40, 40, 40, 16, 10, 16),
    "go:size=9": (40, 40, 40, 40, 40, 40, 30, 24, 60, 40),
    "stockfish": (60, 60, 60, 60, 60, 60, 40, 24, 12, 8),
}
# By level, the settings of `UCI_Elo` that it meets. The scale starts at 1350, and rises in steps.
OPPONENTS = {
    1: (1350,),
    2: (1350,),
    3: (1350, 1500),
    4: (1600, 1700, 1800),
    5: (1700, 1800, 1850),
    6: (1850, 1900),
    7: (1950, 2000),
    8: (2000, 2150),
    9: (2400,),
    10: (2550,),
}
# Ratings for `level:elo=N` that lie midway between levels, and the games that each plays.
BETWEEN, GAMES_BETWEEN = (1300, 1620), 60
MAIAS, MAIA_GAMES, MAIAS_OPPONENT = (1100, 1500, 1900), 60, 1465  # which is level 3
LEVELS = range(1, 11)
FIRST_ADJUDICATED = 7  # lower levels may fail to win a won game, and that is part of their strength
ADJUDICATION = {"chess": "win=0.8,draw=0.03", "shogi": "win=0.8", "checkers": "win=0.95,draw=0.1"}


def play(game: str, level: int, opponent: str, title: str, given: argparse.Namespace) -> Results:
    settings: dict[str, object] = {"max_plies": 400, "seed": given.seed + level}
    if level >= FIRST_ADJUDICATED:
        settings["adjudicate"] = ADJUDICATION.get(game)
    if game == "checkers":
        settings |= {"openings": data("checkers/three-move-ballots.tsv"), "shuffle": True}
    if game == "chess":
        settings["openings"] = data("chess/openings/balanced-8moves.epd")
    games = given.games or GAMES.get(title.partition("-")[0], GAMES["chess"])[level - 1]
    out = given.out and given.out / f"{title.replace(':', '-')}-{level}"
    results = tournament(game, [f"level:{level}", opponent], games=games, out=out, **settings)
    assert not any(played.forfeit for played in results.games)
    return results


def climb(game: str, level: int, given: argparse.Namespace) -> None:
    below, started = f"level:{level - 1}" if level > 1 else "random", time.process_time()
    score = PairedScore(f"level:{level}", play(game, level, below, game, given))
    work = f"{game}, level {level} against {below} ({time.process_time() - started:.0f} s)"
    is_met = score.low > 0.5 or (game == "tictactoe" and set(score.points) == {0.5})
    report(work, str(score), "clearly over 50%, unless both are perfect", is_met)


def compare(game: str, level: int, given: argparse.Namespace) -> None:
    theirs = engine_of(given.revision, game, f"level:{level}") + ",name=revision"
    score = PairedScore(f"level:{level}", play(game, level, theirs, f"{game}-revision", given))
    work = f"{game}, level {level} against the revision's"
    report(work, str(score), "50% within the interval", score.low <= 0.5 <= score.high)


def stockfish(elo: int) -> str:
    """Held to a rating, Stockfish 15.1 picks its move at a fixed depth, so it may stop there."""
    depth = 1 + int(((elo - 1346.6) / 143.4) ** (1 / 0.806))
    options = f"UCI_LimitStrength=true,UCI_Elo={elo},depth={depth}"
    return f"uci:{program('stockfish')},{options},name=Stockfish"


def rate(level: int, given: argparse.Namespace) -> None:
    """A level's rating is the one that would be expected to score as it did."""

    def rating(share: float) -> str:
        def excess(elo: float) -> float:
            return statistics.mean(share_of(elo - each) for each in matches) - share

        return f"{brentq(excess, 0, 5000):.0f}" if excess(0) < 0 < excess(5000) else "unbounded"

    name, matches = f"level:{level}", {}
    for elo in OPPONENTS[level]:
        matches[elo] = play("chess", level, stockfish(elo), f"stockfish-{elo}", given)
        print(f"  level {level} against UCI_Elo {elo} | {PairedScore(name, matches[elo])}")
    score = PairedScore(name, *matches.values())
    share, low, high = map(rating, (score.share, score.low, score.high))
    print(f"level {level} | {share} ({low} to {high})", flush=True)


def check(elo: int, given: argparse.Namespace) -> None:
    """Stockfish is set to the same rating, or as near as it goes."""
    name, theirs = f"level:elo={elo}", max(elo, 1350)
    openings = data("chess/openings/balanced-8moves.epd")
    settings = {"openings": openings, "max_plies": 400, "seed": given.seed + elo}
    games, out = given.games or GAMES_BETWEEN, given.out and given.out / f"elo-{elo}"
    results = tournament("chess", [name, stockfish(theirs)], games=games, out=out, **settings)
    score = PairedScore(name, results)
    rating, low, high = (theirs + elo_of(share) for share in (score.share, score.low, score.high))
    measured = f"{rating:.0f} ({low:.0f} to {high:.0f}); {score}"
    report(f"{name} against UCI_Elo {theirs}", measured, f"{elo} within it", low <= elo <= high)


def rate_maia(elo: int, given: argparse.Namespace) -> None:
    """Against a common opponent, and against the levels that it replaces.

    Games begin at the start position, since its openings are part of its strength.
    """
    network = install(data(f"chess/networks/maia-{elo}.pb.gz"))
    name, games = f"level:elo={elo},network={network.name}", given.games or MAIA_GAMES
    settings = {"opening_plies": 0, "max_plies": 400, "seed": given.seed + 2 * elo}
    for theirs in MAIAS_OPPONENT, elo:
        out = given.out and given.out / f"{network.name}-{theirs}"
        players = name, f"level:elo={theirs},network=shipped"
        score = PairedScore(name, tournament("chess", players, games=games, out=out, **settings))
        ours, low, high = (theirs + elo_of(share) for share in (score.share, score.low, score.high))
        rating = f"{ours:.0f} ({low:.0f} to {high:.0f})"
        print(f"{network.name} against {theirs} | {rating} | {score}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="GAME", help="a game, stockfish, elo or maia")
    parser.add_argument("--games", type=int, help="at every level: an even number, from 4")
    parser.add_argument("--levels", type=int, nargs="+", choices=LEVELS, default=LEVELS)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--revision", type=Path, help="the src folder of another revision")
    parser.add_argument("--out", type=Path, help="a folder to keep the games in")
    given = parser.parse_args()
    for game in given.only or GAMES:
        if game == "elo":
            for elo in BETWEEN:
                check(elo, given)
        elif game == "maia":
            with TemporaryDirectory() as folder, patch.dict(os.environ, PLYFORGE_DATA=folder):
                for elo in MAIAS:
                    rate_maia(elo, given)
        elif game == "stockfish":
            for level in given.levels:
                rate(level, given)
        else:
            for level in given.levels:
                (compare if given.revision else climb)(game, level, given)


if __name__ == "__main__":
    main()
