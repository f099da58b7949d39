"""Top-1 on professional 19x19 games. Parts 1 to 7 are for learning, and part 8 only for testing.

patterns   the shipped pattern model; with --out, one that is trained as it was
planes     the same network and budget on 3, 12 and 48 planes, and on pattern-planes
network    the best network for two hours, with the g170 network's labels for its other heads

Training resumes from --out.
"""

import argparse
import logging
from pathlib import Path

from harness import data, report

import plyforge as pf

PUBLISHED = {"3-planes": "44%", "12-planes": "53%", "pattern-planes": None, "48-planes": "55%"}
TEACHER = "go/networks/g170-b6c96-s175395328-d26788732.bin.gz"


def parts(*numbers: int) -> list[Path]:
    return [data(f"go/games/pro-19x19/part-{number}.tar.xz") for number in numbers]


def tested(player: str, positions: int, symmetries: bool = False):
    """One position in 23, so that they come from many games."""
    return pf.accuracy("go", parts(8), player, positions=positions, every=23, symmetries=symmetries)


def patterns(arguments: argparse.Namespace) -> None:
    player = "mcts:patterns=shipped"
    if arguments.out:
        options = {"model": "patterns", "positions": arguments.positions or 7_000_000, "seed": 1}
        player = f"zero:{pf.imitate('go', parts(*range(1, 8)), arguments.out, **options).model}"
    result = tested(player, 50_000)
    report("Maximum entropy", str(result), "at least 35%", result.top1 >= 0.35)


def planes(arguments: argparse.Namespace) -> None:
    positions = arguments.positions or 80_000
    options = {"positions": positions, "blocks": 3, "channels": 32, "seed": 1}
    options["threads"] = arguments.threads
    for model, published in PUBLISHED.items():
        run = pf.imitate("go", parts(1), arguments.out / model, model=model, **options)
        result = tested(f"zero:{run.model},precision=float", arguments.tests)
        print(f"{model} after {run.positions:,} positions | {result} | published: {published}")
    result = tested(f"zero:{run.model},precision=float", arguments.tests, symmetries=True)
    print(f"{model}, averaged over symmetries | {result} | published: 57%")


def network(arguments: argparse.Namespace) -> None:
    is_timed = not (arguments.positions or (arguments.out / "run.json").exists())
    options = {name: getattr(arguments, name) for name in ("positions", "threads")}
    options |= {"minutes": arguments.minutes if is_timed else None, "teacher": data(TEACHER)}
    options |= {"blocks": 6, "channels": 48, "seed": arguments.seed, "start_from": arguments.start}
    run = pf.imitate("go", parts(*range(1, 8)), arguments.out, model=arguments.model, **options)
    for symmetries in (False, True):
        result = tested(f"zero:{run.model}", arguments.tests, symmetries)
        work = f"The network, {run.positions:,} positions in {run.seconds / 60:.0f} minutes"
        work += ", averaged over symmetries" * symmetries
        report(work, str(result), "at least 44% in about 2 hours", result.top1 >= 0.44)


def main() -> None:
    works = {work.__name__: work for work in (patterns, planes, network)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=works)
    parser.add_argument("--out", type=Path, help="a folder for the training")
    parser.add_argument("--positions", type=int, help="a budget that holds under any load")
    parser.add_argument("--minutes", type=float, default=120, help="the budget of network")
    parser.add_argument("--tests", type=int, default=4_000, help="positions to test a network on")
    parser.add_argument("--from", dest="start", type=Path, help="a network to train further")
    parser.add_argument("--model", default="pattern-planes", help="the inputs of network")
    parser.add_argument("--seed", type=int, default=1, help="another shows it other positions")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    if arguments.out is None and arguments.work != "patterns":
        parser.error(f"{arguments.work} needs --out")
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    works[arguments.work](arguments)


if __name__ == "__main__":
    main()
