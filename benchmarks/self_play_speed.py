"""Self-play's speed beside the bare network's, the trainer's speed, and memory in a long run.

    python benchmarks/self_play_speed.py rates DIR...   # with each run's model and settings
    python benchmarks/self_play_speed.py rates          # with the models that ship
    python benchmarks/self_play_speed.py threads        # whole runs, on two cores against one
    python benchmarks/self_play_speed.py memory

Rates of play are for one thread, by CPU time. Self-play includes making the training samples.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace

import numpy as np
from harness import report, seconds_of

import plyforge as pf
from plyforge.learn.network.devices import using_threads
from plyforge.learn.network.export import from_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.selfplay.actors import Actor, ActorJob, run_actor
from plyforge.learn.selfplay.recipes import recipe_for, stored_recipe
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.nets.loading import read_model
from plyforge.players.zero import model_path

ROUNDS = 3


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def rates(folder):
    run = pf.read_run(folder)
    game = pf.game(run.game)
    recipe, rng = stored_recipe(run), np.random.default_rng(0)
    job = ActorJob(game, recipe, 1, read_model(run.model))
    network = job.network()
    codec, result = SampleCodec(network.encoding, recipe), run_actor(job, network, Actor(0), 1)
    while len(result.samples) < recipe.batch:
        result = run_actor(job, network, result.actor, recipe.moves)
    samples = [result.samples[n] for n in rng.integers(len(result.samples), size=recipe.batch)]
    batch = codec.batch(samples)
    network = replace(job, calibration_inputs=(batch.planes, batch.extras)).network()
    inputs = batch.planes[: recipe.width], batch.extras[: recipe.width]

    playing = bare = evaluations = positions = 0
    for _ in range(ROUNDS):  # in turns, so that both meet the same machine
        result, seconds = timed(run_actor, job, network, result.actor, recipe.moves)
        playing, evaluations = playing + seconds, evaluations + result.evaluations
        positions += len(result.samples)
        bare += timed(lambda: [network.evaluate(*inputs) for _ in range(200)])[1]
    ours, alone = evaluations / playing, ROUNDS * 200 * recipe.width / bare
    measured = f"{ours:,.0f} evaluations/s, {ours / alone:.0%} of the bare network's {alone:,.0f}"
    report(f"Self-play, {game.name}, {network.precision}", measured, "75%", ours >= 0.75 * alone)

    trainer = Trainer(from_model(job.model), recipe.optimiser, averaging=recipe.averaging)

    def learn(steps):
        for _ in range(steps):
            trainer.step(codec.batch(samples).augmented(network.encoding.symmetries, rng), 1e-4)

    print(f"A core plays {(played := positions / playing):,.0f} positions/s")
    for cores in 1, 2:
        with using_threads(cores):
            learn(2)
            learned = 15 * recipe.batch / seconds_of(lambda: learn(15))
        print(
            f"On {cores} cores the trainer takes {learned:,.0f} samples/s: the full reuse for "
            f"{learned / recipe.reuse / played:.1f} workers, and {learned / 8 / played:.2f} for 8"
        )


def shipped_rates():
    for game in map(pf.game, ("connect4", "go:size=9")):
        with tempfile.TemporaryDirectory() as folder:
            start = {"start_from": model_path("", game), "config": {"rating_games": 0}}
            pf.train(game, folder, iterations=1, threads=1, seed=1, **start)
            rates(folder)


def threads():
    """By wall time, from the fifth iteration of a run that starts from the shipped network."""
    for game in map(pf.game, ("connect4", "go:size=9")):
        speeds = []
        for count in 1, 2:
            with tempfile.TemporaryDirectory() as folder:
                start = {"start_from": model_path("", game), "config": {"rating_games": 0}}
                lines = pf.train(
                    game, folder, iterations=11, threads=count, seed=1, **start
                ).metrics
            steps, seconds = (lines[-1][key] - lines[4][key] for key in ("steps", "seconds"))
            recipe = recipe_for(game, "default")
            speeds.append(steps * recipe.batch / recipe.reuse / seconds)
        measured = (
            f"{speeds[1]:,.0f} positions/s against {speeds[0]:,.0f}: {speeds[1] / speeds[0]:.2f}x"
        )
        report(
            f"{game.name}, two cores against one", measured, "1.7x", speeds[1] >= 1.7 * speeds[0]
        )


def memory():
    peaks = []

    def note(line):
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        peaks.append((line.get("window"), megabytes))

    quick = {"blocks": 1, "channels": 16, "simulations": 4, "reuse": 0.1, "rating_games": 0}
    with tempfile.TemporaryDirectory() as folder:
        config = quick | {"first_window": 20_000, "window": 20_000}
        pf.train("connect4", folder, iterations=110, config=config, threads=1, on_update=note)
    full = [peak for window, peak in peaks if window == 20_000]
    measured = f"{full[0]:.0f} MB when full, {full[-1]:.0f} MB {len(full) - 1} iterations later"
    report("Peak memory, a window of 10 iterations", measured, "flat", full[-1] < 1.05 * full[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=("rates", "threads", "memory"))
    parser.add_argument("runs", nargs="*", metavar="DIR")
    given = parser.parse_args()
    if given.work == "memory":
        memory()
    elif given.work == "threads":
        threads()
    elif not given.runs:
        shipped_rates()
    for folder in given.runs:
        rates(folder)
