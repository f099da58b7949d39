"""What it costs to bring your own network.

    python benchmarks/own_networks.py           # both
    python benchmarks/own_networks.py module    # self-play, with our network as a module of yours
    python benchmarks/own_networks.py function  # a search through a Python function

All times are CPU times of one thread.
"""

import argparse
import tempfile
import time

import numpy as np
from harness import report
from torch import nn

import plyforge as pf
from plyforge.games.encodings import encoding_of
from plyforge.learn.network.devices import using_threads
from plyforge.learn.network.export import to_model
from plyforge.learn.network.resnet import NetworkShape, new_network
from plyforge.learn.selfplay.actors import Actor, ActorJob, run_actor
from plyforge.learn.selfplay.planning import SelfPlayOptions, plan_run
from plyforge.learn.selfplay.samples import SampleCodec

SEED, ROUNDS = 1, 4
# The default recipes, and a network that is wide enough for the Winograd kernels
SELF_PLAY = [
    ("connect4", {}, 256),
    ("chess", {}, 128),
    ("go:size=9", {}, 512),
    ("go:size=9", {"blocks": 6, "channels": 64}, 128),
]
SEARCHES = [("connect4", "4"), ("chess", "e4 e5 Nf3"), ("go:size=9", "E5 C4"), ("go", "Q16 D3")]
BATCH, NODES = 64, 30_000


class AsUsers(nn.Module):
    """Our network, behind the interface that a user's has."""

    def __init__(self, resnet):
        super().__init__()
        self.resnet = resnet

    def forward(self, observations):
        planes = self.resnet.shape.planes
        return self.resnet(observations[:, :planes], observations[:, planes:, 0, 0])


def self_play(spec, config, moves):
    """Both have the same weights. Each pays, as in every iteration, to export and to quantise."""
    game = pf.game(spec)
    encoding = encoding_of(game)
    with tempfile.TemporaryDirectory() as folder:
        recipe = plan_run(game, folder, SelfPlayOptions(seed=SEED, config=config), None).recipe
        sizes = recipe.blocks, recipe.channels, recipe.pooling, recipe.heads
        resnet = new_network(NetworkShape.of(encoding, *sizes), SEED).eval()
        options = SelfPlayOptions(seed=SEED, network=AsUsers(resnet))
        traced = plan_run(game, folder, options, None).traced
    exports = {
        "built-in": lambda: to_model(resnet, game, encoding, {}),
        "module": lambda: traced.to_model(traced.network, {}),
    }

    job = ActorJob(game, recipe, SEED, exports["built-in"]())
    quick = ActorJob(game, recipe.changed({"simulations": 2, "width": 4}, ""), SEED, job.model)
    result, samples, network = None, [], job.network()
    while len(samples) < 128:
        result = run_actor(quick, network, result.actor if result else Actor(0), 64)
        samples += result.samples
    batch = SampleCodec(encoding, recipe).batch(samples[:128])

    seconds, evaluations = dict.fromkeys(exports, 0.0), dict.fromkeys(exports, 0)
    actors, precisions = dict.fromkeys(exports, Actor(0)), {}
    for lap in range(ROUNDS + 1):  # in turns, so that both meet the same machine
        for name, export in exports.items():
            began = time.process_time()
            network = ActorJob(game, recipe, SEED, export(), (batch.planes, batch.extras)).network()
            ready = time.process_time()
            result = run_actor(job, network, actors[name], moves if lap else 1)
            actors[name], precisions[name] = result.actor, network.precision
            if lap:  # the first may compile. A lap is only part of an iteration.
                preparing = (ready - began) * moves / recipe.moves
                seconds[name] += time.process_time() - ready + preparing
                evaluations[name] += result.evaluations
    ours, theirs = (evaluations[name] / seconds[name] for name in exports)
    report(
        f"Self-play as a user's module, {spec}, {recipe.blocks}x{recipe.channels}",
        f"{theirs:,.0f} evaluations/s in {precisions['module']}, "
        f"{theirs / ours:.0%} of the built-in {ours:,.0f} in {precisions['built-in']}",
        "80%",
        theirs >= 0.8 * ours,
    )


def timed(function, seconds):
    """The function, adding the time of each call to a list."""

    def call(*arguments):
        began = time.thread_time()
        answer = function(*arguments)
        seconds.append(time.thread_time() - began)
        return answer

    return call


def search(spec, moves):
    """Everything but the function is counted: the search itself, the encoding and the checks."""
    game, rng = pf.game(spec), np.random.default_rng(SEED)
    policies = rng.normal(size=(1024 + BATCH, game.action_count)).astype(np.float32)
    values = rng.uniform(-0.2, 0.2, len(policies)).astype(np.float32)
    sizes, inside, around = [], [], []

    def network(observations):
        first = rng.integers(1024)
        sizes.append(len(observations))
        rows = slice(first, first + len(observations))
        return policies[rows].copy(), values[rows].copy()

    state = game.start().play_all(moves)
    with pf.player("zero", game, network=timed(network, inside), batch=BATCH, seed=SEED) as player:
        player.analyze(state, nodes=NODES)  # compiles, and touches the tree's memory
        sizes.clear()
        bridge = player.network_for(state)
        bridge.evaluate_observations = timed(bridge.evaluate_observations, around)
        inside.clear()
        began = time.process_time()
        for _ in range(3):
            player.new_game()
            player.analyze(state, nodes=NODES)
        seconds = time.process_time() - began
    whole, calling = (1e6 * (each - sum(inside)) / sum(sizes) for each in (seconds, sum(around)))
    report(
        f"Search through a Python function, {spec}",
        f"{whole:.1f} µs a leaf, in batches of {np.mean(sizes):.0f} on average: {calling:.1f} to "
        f"call and check the function, and {whole - calling:.1f} that any network's search takes",
        "under 10 µs",
        whole < 10,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", nargs="?", choices=("module", "function"))
    work = parser.parse_args().work
    if work != "module":
        for case in SEARCHES:
            search(*case)
    if work != "function":
        with using_threads(1):
            for case in SELF_PLAY:
                self_play(*case)
