"""SPSA from a value that was spoiled on purpose: how much of the lost Elo it wins back.

MCTS in Connect Four gets twenty times its usual exploration constant, and SPSA tunes that with its
default gains. The spoiled and the tuned player then each meet the default one, from openings that
the tuning never saw. Every search has a node limit, so a seed repeats the figures.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from harness import report
from pairs import PairedScore, elo_of

import plyforge as pf
from plyforge.arena.openings import random_openings

GAME = pf.game("connect4")
DEFAULT = "mcts:nodes=2000"
SPOILED = f"{DEFAULT},exploration=20"
RANGES = {"exploration": (0.1, 40)}
OPENING_PLIES = 5


def write_openings(folder: Path, pairs: dict[str, int], seed: int) -> list[Path]:
    """A file for each name, with so many openings. No position is in two of them."""
    openings = random_openings(GAME, seed, OPENING_PLIES)
    for name, count in pairs.items():
        lines = [" ".join(opening.moves) for opening in itertools.islice(openings, count)]
        assert len(lines) == count, "there are too few openings for so many games"
        (folder / name).write_text("\n".join(lines))
    return [folder / name for name in pairs]


def against_default(player: str, games: int, openings: Path, seed: int) -> PairedScore:
    players = {"tested": player, "default": DEFAULT}
    results = pf.tournament(GAME, players, games=games, openings=openings, seed=seed)
    score = PairedScore("tested", results)
    print(f"  {player} against the default: {score}, {score.elo}", flush=True)
    return score


def recovered(spoiled: float, tuned: float) -> float:
    """The share of the lost Elo that is won back, given each player's score."""
    return 1 - elo_of(tuned) / elo_of(spoiled)


def bootstrap(spoiled: PairedScore, tuned: PairedScore) -> list[float]:
    """A 95% interval of `recovered`. The openings are resampled, as both matches share them."""
    pairs, rng = np.array([spoiled.pairs, tuned.pairs]).T, np.random.default_rng(0)
    shares = [recovered(*rng.choice(pairs, len(pairs)).mean(axis=0)) for _ in range(4000)]
    return list(np.quantile(shares, [0.025, 0.975]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000, help="of the tuning")
    parser.add_argument("--match-games", type=int, default=1500, help="of each measuring match")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="keep the tuning and its plot here")
    given = parser.parse_args()
    games, seed = given.match_games, given.seed
    with tempfile.TemporaryDirectory() as scratch:
        pairs = {"tuning.txt": given.games // 2, "fresh.txt": games // 2}
        tuning, fresh = write_openings(Path(scratch), pairs, seed)
        run = pf.spsa(
            GAME, SPOILED, RANGES, games=given.games, openings=tuning, seed=seed, out=given.out
        )
        print(f"  SPSA went from {run.start} to {run.values} in {run.games:,} games", flush=True)
        spoiled = against_default(SPOILED, games, fresh, seed + 1)
        tuned = against_default(run.player, games, fresh, seed + 2)
    share, (low, high) = recovered(spoiled.share, tuned.share), bootstrap(spoiled, tuned)
    measured = f"{share:.0%} of the lost Elo is recovered (95%: {low:.0%} to {high:.0%})"
    report("SPSA from a spoiled exploration constant", measured, "80%", share >= 0.8)


if __name__ == "__main__":
    main()
