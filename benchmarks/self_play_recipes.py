"""Strength for each core-minute: changes to Connect Four's recipe, each against `plain`.

`plain` has none of the techniques. Each run has the same time on one thread, and is kept in DIR.
Its network then plays the `plain` one of the same seed, from random openings at 24 simulations.
"""

import argparse
import threading
import time
from dataclasses import replace
from pathlib import Path

from harness import interval

import plyforge as pf
from plyforge.learn.selfplay.actors import ActorJob
from plyforge.learn.selfplay.recipes import recipe_for
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network
from plyforge.search.mcts.selfplay import SelfPlay, match_score

GAME = pf.game("connect4")
DEFAULT = recipe_for(GAME, "default")
PLAIN = {"growth_steps": 0, "restart_share": 0, "simulations": 32, "reuse": 2}
PLAIN |= {"halving_steps": 4000, "least_rate": 0.0015}
RECIPES = {
    "plain": PLAIN,
    "growth": PLAIN | {"growth_steps": 700},
    "restarts": PLAIN | {"restart_share": 0.6},
    "reuse": PLAIN | {"reuse": 4},
    "few-simulations": PLAIN | {"simulations": 14, "reuse": 1.5},
    "many-simulations": PLAIN | {"simulations": 64, "reuse": 1.2},
    "reply": PLAIN | {"reply": True},
    "resignation": PLAIN | {"resign": 0.05},
    "default": {},
    "eight-workers": {"reuse": 0.5},  # what a trainer on two cores has time for, with eight workers
}


def trained(name: str, seed: int, given: argparse.Namespace) -> Path:
    folder = given.out / f"{name}-{seed}"
    if not (folder / "best.onnx").exists():
        stop, end = threading.Event(), time.process_time() + 60 * given.core_minutes
        settings = {"config": RECIPES[name] | {"rating_games": 0}, "seed": seed, "threads": 1}
        pf.train(
            GAME,
            folder,
            stop=stop,
            on_update=lambda _: time.process_time() > end and stop.set(),
            **settings,
        )
    return folder / "best.onnx"


def points_of(ours: Path, theirs: Path, games: int) -> float:
    networks = [Network(read_model(path), GAME, precision="auto") for path in (ours, theirs)]
    recipe = replace(DEFAULT, temperature_plies=0, random_plies=10, gumbel=0, simulations=24)
    job = ActorJob(GAME, replace(recipe, resign=0.03), 77, networks[0].model)
    config, encoding = job.recipe.selfplay_config(), networks[0].encoding
    engine = SelfPlay(GAME, encoding, config, 64, 5, lambda n: job.start(0, n // 2), games)
    return match_score(list(engine.play(*networks)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=["default"])
    parser.add_argument("--core-minutes", type=float, default=2)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--games", type=int, default=600)
    given = parser.parse_args()
    for name in given.only:
        for seed in given.seeds:
            models = trained(name, seed, given), trained("plain", seed, given)
            score = interval(points_of(*models, given.games), given.games)
            print(f"{name} against plain, seed {seed}: {score}", flush=True)


if __name__ == "__main__":
    main()
