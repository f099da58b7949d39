"""The 19x19 network that ships, beside the one that learnt from professionals' moves alone.

lead    the mean error of each one's lead, beside KataGo's with its g170 network at 200 visits
match   the two at equal time

The positions are one from each of the first games of part 8, on which neither was trained.
"""

import argparse
import itertools
import random
import statistics
import tempfile
from pathlib import Path

import review_references as references
from harness import data, interval, report

import plyforge as pf

OURS, EARLIER = "zero", "zero:shipped=professional"
REVIEW_NODES = 20


def positions(count: int):
    """Each with the question that asks KataGo about it."""
    rng = random.Random(1)
    records = pf.read_records(data("go/games/pro-19x19/part-8.tar.xz"), "go", on_error=print)
    even = (
        record for record in records if record.start.to_move == "first" and len(record.moves) > 50
    )
    for record in itertools.islice(even, count):
        setting, moves = references.go_game(pf.record_text(record).encode())
        ply = rng.randrange(len(record.moves))
        yield record.start.play_all(record.moves[:ply]), setting | {"moves": moves[:ply]}


def lead(given: argparse.Namespace) -> None:
    with references.KataGo(given.cache) as katago:
        truths = [(state, katago.search(asked)[1]) for state, asked in positions(given.positions)]
    for spec in EARLIER, OURS:
        with pf.player(spec, "go", seed=1) as player:
            errors = [
                abs(player.analyze(s, nodes=REVIEW_NODES).score.points - t) for s, t in truths
            ]
        mean, margin = (
            statistics.fmean(errors),
            1.96 * statistics.stdev(errors) / len(errors) ** 0.5,
        )
        measured = f"{mean:.2f} ± {margin:.2f} points, median {statistics.median(errors):.2f}"
        report(f"{spec}: the lead's error in {len(errors)} positions", measured, "2.5", mean <= 2.5)


def match(given: argparse.Namespace) -> None:
    players = {"ours": pf.player(OURS, "go", time=given.seconds)}
    players["earlier"] = pf.player(EARLIER, "go", time=given.seconds)
    results = pf.tournament("go", players, games=given.games, seed=1, jobs=given.jobs)
    points = sum(played.points("ours") for played in results.games)
    work = f"19x19 at {given.seconds} s a move"
    report(work, interval(points, given.games), "80%", points >= 0.8 * given.games)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=("lead", "match"))
    parser.add_argument("--positions", type=int, default=120)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=0.05, help="a move")
    parser.add_argument("--jobs", type=int, default=1, help="games at once")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "references"))
    arguments = parser.parse_args()
    {"lead": lead, "match": match}[arguments.work](arguments)
