"""Whether a review's verdicts stand, beside Stockfish at a million nodes and KataGo at 200 visits.

Every review has its default settings. A mistake or blunder is confirmed if the reference says that
the move lost 10% of the winning chances (0.8 of a pawn in an even game), or 2 points. Recall needs
the reference at every move: in chess a short search screens them, and in Go it takes few games.

With --tuning it takes other games, and prints how far each judge overstates the moves that it takes
for mistakes, from which its noise is set. The references take most of the time, and their answers
are kept in --cache.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import review_references as references
from harness import G170, data, report, wilson

import plyforge as pf
from plyforge.review.moves import LEAST_COSTS

CONFIRMED = {"chances": 0.10, "points": 2.0}
GRAVE = {"chances": LEAST_COSTS["chances"]["blunder"], "points": 6.0}
PRECISION = {"chances": 0.90, "points": 0.85}
RECALL = {"chances": 0.90, "points": 0.60}
SERIOUS = ("mistake", "blunder")


class Trial(NamedTuple):
    judge: str
    games: str
    most_games: int | None = None
    with_recall: bool = False


TRIALS = {
    "chess": Trial("best", "chess", with_recall=True),
    "chess-rules": Trial("alphabeta:evaluation=rules", "chess", 6),
    "amateur": Trial("best", "amateur"),
    "professional": Trial("best", "pro-19x19/part-8"),
    "g170-amateur": Trial("g170", "amateur", 1, with_recall=True),
    "g170-professional": Trial("g170", "pro-19x19/part-8", 1),
    "9x9": Trial("best", "pro-9x9"),
}


def games_of(trial: Trial, use: str) -> list:
    if trial.games == "chess":
        return references.chess_games(use)[: trial.most_games]
    if trial.games == "amateur":
        return references.amateur_games(use)[: trial.most_games]
    return references.professional_games(trial.games, use)[: trial.most_games]


def reviewed(trial: Trial, game: str | bytes) -> pf.Review:
    record = next(pf.parse_records(game if isinstance(game, str) else game.decode("latin-1")))
    return pf.review_record(record, f"zero:{data(G170)}" if trial.judge == "g170" else trial.judge)


def share(outcomes: list[bool]) -> str:
    if not outcomes:
        return "0 of 0"
    low, high = wilson(sum(outcomes), len(outcomes))
    count = f"{sum(outcomes)} of {len(outcomes)}"
    return f"{count}, {statistics.fmean(outcomes):.0%} ({low:.0%} to {high:.0%})"


def hold(work: str, outcomes: list[bool], target: float, aside: str) -> None:
    is_met = sum(outcomes) >= target * len(outcomes)
    report(work, f"{share(outcomes)}; {aside}", f"{target:.0%}", is_met)


def measure(name: str, trial: Trial, reference, use: str) -> None:
    reviews = [(game, reviewed(trial, game)) for game in games_of(trial, use)]
    moves = [(game, move) for game, review in reviews for move in review.moves]
    unit = reviews[0][1].unit
    work = f"{name}, {len(reviews)} games and {len(moves)} moves"
    if use == "tuning":
        suspects = [(g, move) for g, move in moves if move.cost >= LEAST_COSTS[unit]["mistake"]]
        errors = sorted(round(move.cost - reference.cost(g, move.ply), 3) for g, move in suspects)
        print(f"{work} | overstated by {errors}", flush=True)
        return

    marks = [(move.verdict, reference.cost(g, move.ply)) for g, move in moves if move.verdict]
    serious = [cost >= CONFIRMED[unit] for verdict, cost in marks if verdict in SERIOUS]
    least = LEAST_COSTS[unit]["inaccuracy"]
    slight = [cost >= least for verdict, cost in marks if verdict not in SERIOUS]
    aside = f"inaccuracies {share(slight)}"
    hold(f"{work}: mistakes and blunders confirmed", serious, PRECISION[unit], aside)
    if trial.with_recall:
        grave = [
            review.moves[ply - 1].verdict
            for game, review in reviews
            for ply, cost in reference.costs(game).items()
            if cost >= GRAVE[unit]
        ]
        aside = f"as mistakes or blunders {share([verdict in SERIOUS for verdict in grave])}"
        hold(f"{work}: grave losses marked", [*map(bool, grave)], RECALL[unit], aside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "references"))
    options = parser.parse_args()
    for name in options.only:
        trial = TRIALS[name]
        kind = references.Stockfish if trial.games == "chess" else references.KataGo
        with kind(options.cache) as reference:
            measure(name, trial, reference, "tuning" if options.tuning else "reporting")


if __name__ == "__main__":
    main()
