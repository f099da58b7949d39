"""KataGo's transformers: their raw output beside the recorded references, and their speed.

The largest of the three comes with KaTrain, in the folder that PLYFORGE_TEST_KATRAIN names. Given
an Eigen build of KataGo 1.17 or later, this also compares raw output on each size of board, and
races that network on 19x19 as `katago_speed.py` does. Without one, our speed is given alone.
"""

import argparse
import functools
import os
import random
import sys
from pathlib import Path

from harness import data
from katago_raw import TARGETS, report_gap
from katago_speed import PRECISIONS, measure, our_speed, report_speed

import plyforge as pf
from plyforge.nets.loading import read_model
from plyforge.nets.network import Network

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from katago_reference import TRANSFORMERS, differences, katago, ours, recorded, theirs

SPEED_TARGETS = {"float": None, "int8": 2.5}  # `auto` is `int8` wherever there is AVX2


def path_of(name):
    if name != TRANSFORMERS[-1]:
        return data(f"go/networks/{name}.bin.gz")
    path = Path(os.environ.get("PLYFORGE_TEST_KATRAIN", "")) / f"katrain/models/{name}.bin.gz"
    if not path.exists():
        sys.exit("This benchmark needs KaTrain in PLYFORGE_TEST_KATRAIN; see docs/test-data.md")
    return path


def compare(name, work, references):
    """`references` are pairs of a state and KataGo's output. Only float has targets."""
    model = read_model(path_of(name))
    for precision in PRECISIONS:

        @functools.lru_cache(maxsize=1)
        def network(size, precision=precision):
            return Network(model, pf.game("go", size=size), precision=precision)

        gaps = [
            differences(ours(network(state.record.size), state), expected)
            for state, expected in sorted(references, key=lambda pair: pair[0].record.size)
        ]
        for key, target in TARGETS.items():
            title = f"{name}, {work}: {key} in {precision}"
            report_gap(title, [gap[key] for gap in gaps], target if precision == "float" else None)


def on_each_board(katago_path, name):
    """A position from a random game on each size of board, and KataGo's output for it."""
    chance = random.Random(0)
    with katago(katago_path, path_of(name)) as ask:
        for size in range(2, 20):
            state = pf.game("go", size=size, rules="japanese").start()
            for _ in range(size * size // 3):
                state = state.play(chance.choice([m for m in state.legal_moves() if m != "pass"]))
            yield state, theirs(ask, state)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--katago", type=Path, help="the program")
    parser.add_argument("--part", choices=("references", "boards", "speed"), action="append")
    parser.add_argument("--visits", type=int, default=24)
    parser.add_argument("--positions", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    parts = options.part or ["references", "speed"]
    if "boards" in parts and not options.katago:
        parser.error("--part boards needs --katago")

    for name in TRANSFORMERS:
        if "references" in parts:
            references = recorded(data("go/networks/reference/transformers.jsonl"), name)
            compare(name, "references", list(references))
        if "boards" in parts:
            compare(name, "2x2 to 19x19", list(on_each_board(options.katago.absolute(), name)))

    largest = path_of(TRANSFORMERS[-1])
    if "speed" in parts and options.katago:
        katagos, *speeds = measure(options.katago.absolute(), largest, 19, options)
        for (precision, target), speed in zip(SPEED_TARGETS.items(), speeds, strict=True):
            report_speed(f"{TRANSFORMERS[-1]} on 19x19 in {precision}", speed, katagos, target)
    elif "speed" in parts:
        player = pf.player(f"zero:{largest}", game := pf.game("go"), seed=1)
        player.analyze(game.start(), nodes=2)
        speed = our_speed(player, game.start().play("Q16"), options.visits)
        print(f"       | {TRANSFORMERS[-1]} on 19x19 | {speed:.3g} visits/s, with no peer to race")


if __name__ == "__main__":
    main()
