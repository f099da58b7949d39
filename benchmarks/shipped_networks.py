"""Train the networks that ship further, one resumable piece at a time, on a GPU if there is one.

    python benchmarks/shipped_networks.py DIR                 # test the device, then train a piece
    python benchmarks/shipped_networks.py DIR --only go-9
    python benchmarks/shipped_networks.py DIR --only go-9 --ship

A call ends within ten minutes. It first checks that training, inference and self-play on the device
agree with the processor's. It then trains whichever network has had the least time, starting from
the one that ships. DIR holds all the state, so it may move between machines. Play a match before
--ship, which copies the result into the package.
"""

import argparse
import logging
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import G170, data

import plyforge as pf
from plyforge.learn.network.devices import choose_device
from plyforge.learn.network.export import from_model
from plyforge.learn.network.trainer import Trainer
from plyforge.learn.selfplay.actors import Actor, ActorJob, run_actor
from plyforge.learn.selfplay.recipes import recipe_for
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.nets import runtime
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import write_model
from plyforge.nets.network import Network
from plyforge.players.zero import SHIPPED

GAMES = {"connect4": "connect4", "go-9": "go:size=9", "go-19": "go"}
# A network that is already trained wants a lower rate, and a longer memory.
FURTHER = {"rate": 0.006, "halving_steps": 5500, "least_rate": 0.0007, "averaging": 400}
FURTHER |= {"first_window": 50_000, "window": 400_000, "rating_games": 0}
OWN_SETTINGS = {"connect4": {}, "go-9": {"komi_spread": 3.5}}
ON_A_GPU = {"width": 256, "moves": 32_768, "batch": 1024, "simulations": 32}
DISTILLED_POSITIONS = {"cpu": 500_000, "gpu": 10_000_000}


def check_device(device: str) -> None:
    """Exits if the device's answers differ from the processor's."""
    game = pf.game(GAMES["go-9"])
    model, recipe = read_model(SHIPPED / "go-9.onnx"), replace(recipe_for(game, "default"), width=4)
    network = Network(model, game)
    played = run_actor(ActorJob(game, recipe, 1, model), network, Actor(0), 600)
    providers = ", ".join(runtime.gpu_providers()) or "the processor, since ONNX Runtime has no GPU"
    print(f"Self-play finished {len(played.games)} games on {providers}")
    batch = SampleCodec(network.encoding, recipe).batch(played.samples[:64])

    ours = network.evaluate(batch.planes, batch.extras).value
    plain = runtime.start(model.graph, 1, gpu=False)
    (theirs,) = plain.run(["value"], {"planes": batch.planes, "extras": batch.extras})
    require("Inference", np.abs(ours - theirs).max(), 0.02)

    losses = []
    for name in device, "cpu":
        trainer = Trainer(from_model(model), device=name)
        losses.append([sum(trainer.step(batch, 0.001).values()) for _ in range(5)])
    require(f"Training on {choose_device(device)}", np.abs(np.divide(*losses) - 1).max(), 0.05)


def require(work: str, difference: float, limit: float) -> None:
    print(f"{work} differs from the processor's by {difference:.4f}", flush=True)
    if not difference <= limit:
        sys.exit(f"That is more than {limit}")


def train(name: str, folder: Path, device: str, stop: threading.Event) -> None:
    is_new, has_gpu = not (folder / "run.json").exists(), choose_device(device).type != "cpu"
    common = {
        "device": device,
        "stop": stop,
        "start_from": SHIPPED / f"{name}.onnx" if is_new else None,
    }
    if name == "go-19":
        records = [data(f"go/games/pro-19x19/part-{part}.tar.xz") for part in range(1, 8)]
        positions = DISTILLED_POSITIONS["gpu" if has_gpu else "cpu"]
        pf.imitate(
            "go", records, folder, teacher=data(G170), distil=True, positions=positions, **common
        )
    else:
        config = FURTHER | OWN_SETTINGS[name] | (ON_A_GPU if runtime.gpu_providers() else {})
        pf.train(GAMES[name], folder, config=config, **common)
    print(name, pf.read_run(folder).metrics[-1:])


def ship(name: str, folder: Path) -> None:
    """The card then says how the parent was made, in place of where it was."""
    model, path = read_model(pf.read_run(folder).model), SHIPPED / f"{name}.onnx"
    made = dict(model.card.made)
    if "settings" in made:
        parent = read_model(path).card.made
        made |= {"settings": made["settings"] | {"from": path.name}, "from": parent}
    write_model(replace(model, card=replace(model.card, made=made)), path)


def seconds_had(folder: Path) -> float:
    lines = pf.read_run(folder).metrics if (folder / "run.json").exists() else []
    return lines[-1]["seconds"] if lines else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--only", nargs="+", choices=GAMES, default=list(GAMES))
    parser.add_argument("--minutes", type=float, default=9, help="until training stops")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--ship", action="store_true")
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    if given.ship:
        for name in given.only:
            ship(name, given.out / name)
        return
    stop = threading.Event()
    timer = threading.Timer(60 * given.minutes, stop.set)
    timer.daemon = True
    timer.start()
    check_device(given.device)
    name = min(given.only, key=lambda name: seconds_had(given.out / name))
    train(name, given.out / name, given.device, stop)


if __name__ == "__main__":
    main()
