"""Simulated events: do the 95% intervals cover the true ratings, and does SPRT keep its errors?

Each pair of games shares a random opening that favours one colour, and a game may be drawn.
A player's true rating is the one that gives its expected score.
"""

import argparse
import math
import random
from collections.abc import Iterator

from harness import report
from pairs import share_of

from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.openings import OpeningSuite
from plyforge.arena.results import Anchor, Results
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.arena.time_control import TimeControl
from plyforge.games.catalog import game
from plyforge.records.openings import Opening

# Format, players, games a pairing, spread of ratings, share of draws, bias of openings, anchored
EVENTS = [
    ("round-robin", 2, 40, 100, 0.0, 0.0, False),
    ("round-robin", 2, 100, 100, 0.6, 0.0, False),
    ("round-robin", 2, 200, 50, 0.3, 0.8, True),
    ("round-robin", 6, 10, 150, 0.3, 0.5, False),
    ("round-robin", 30, 2, 200, 0.1, 0.3, False),
    ("gauntlet", 6, 40, 100, 0.4, 0.5, True),
    ("swiss", 16, 10, 150, 0.3, 0.5, False),
]
# ELO0, ELO1, share of draws, bias of openings
TESTS = [(0, 20, 0.0, 0.0), (0, 10, 0.6, 0.5), (-10, 10, 0.3, 0.9)]


def pair_points(lead: float, draws: float, bias: float, chance: random.Random) -> list[float]:
    """One player's points with each colour. Neither draws nor the bias change their mean."""
    mean = share_of(lead)
    shift = chance.uniform(-bias, bias) * min(mean, 1 - mean)
    points = []
    for expected in (mean + shift, mean - shift):
        drawn, luck = draws * 2 * min(expected, 1 - expected), chance.random()
        points.append(0.5 if luck < drawn else float(luck < expected + drawn / 2))
    return points


def simulated(
    fixtures: list[ScheduledGame],
    elos: dict[str, float],
    draws: float,
    bias: float,
    chance: random.Random,
) -> Iterator[PlayedGame]:
    for pair in zip(fixtures[::2], fixtures[1::2], strict=True):
        lead = elos[pair[0].first] - elos[pair[0].second]
        as_first, as_second = pair_points(lead, draws, bias, chance)
        for f, points in zip(pair, (as_first, 1 - as_second), strict=True):
            winner = {1.0: "first", 0.5: None, 0.0: "second"}[points]
            players = (f.number, f.round, f.pair, f.first, f.second)
            yield PlayedGame(*players, winner, "", None, None, None, [str(f.pair)], 1, [])


def coverage(setting: tuple, ratings: int, chance: random.Random) -> None:
    format, players, games, spread, draws, bias, anchored = setting
    names = [str(number) for number in range(players)]
    schedule = Schedule.of(format, names, games, None)
    covered = []
    for seed in range(math.ceil(ratings / (players - 1))):
        elos = {name: chance.gauss(0, spread) for name in names}
        zero = elos["0"] if anchored else sum(elos.values()) / players
        anchor = Anchor("0", 0) if anchored else None
        results = Results(game("tictactoe"), schedule, TimeControl(), seed, anchor)
        for batch in schedule.batches(results.games, OpeningSuite(iter([Opening()])), seed):
            for played in simulated(list(batch), elos, draws, bias, chance):
                results._add(played)
        rated = [row for row in results.standings if row.name != "0"]
        covered += [row.elo_low <= elos[row.name] - zero <= row.elo_high for row in rated]
    share = sum(covered) / len(covered)
    work = f"{format}, {players} players, {games} games a pairing, draws {draws}, bias {bias}"
    report(work, f"{share:.1%} of {len(covered)} intervals cover", "93-97%", 0.93 <= share <= 0.97)


def error_rates(setting: tuple, tests: int, chance: random.Random) -> None:
    elo0, elo1, draws, bias = setting
    for truth, wrong in ((elo0, "H1"), (elo1, "H0")):
        errors = pairs = 0
        for _ in range(tests):
            test = Sprt(elo0, elo1)
            while test.accepted is None:
                test.add(sum(pair_points(truth, draws, bias, chance)))
            errors += test.accepted == wrong
            pairs += sum(test.pairs)
        noise = 1.96 * math.sqrt(0.05 * 0.95 / tests)
        work = f"SPRT [{elo0}, {elo1}], true lead {truth}, draws {draws}, bias {bias}"
        measured = f"{errors / tests:.1%} of {tests} wrong, after {pairs // tests} pairs on average"
        report(work, measured, f"5%, give or take {noise:.1%}", errors / tests <= 0.05 + noise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=10_000, help="for each kind of event")
    parser.add_argument("--tests", type=int, default=1000, help="for each SPRT and truth")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    for event in EVENTS if arguments.ratings else []:
        coverage(event, arguments.ratings, chance)
    for test in TESTS if arguments.tests else []:
        error_rates(test, arguments.tests, chance)


if __name__ == "__main__":
    main()
