"""The NNUE trainer's speed, the size of its packed positions, and its memory as they multiply.

Give it the folder of a run of `plyforge nnue`. For the memory, that run's files of games are linked
to again and again until there are enough positions, and a narrow network is trained on them.
"""

import argparse
import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import report

import plyforge as pf
from plyforge.learn.evaluation.game_store import GameStore
from plyforge.learn.evaluation.labels import LabelledGames
from plyforge.learn.evaluation.network import FloatNetwork, NnueShape
from plyforge.learn.evaluation.packing import PackedPositions, pack_file
from plyforge.learn.evaluation.trainer import NnueTrainer, thread_pool
from plyforge.nets.nnue.evaluation import Evaluation

WIDTH, POSITIONS = 512, 3_000_000


def speed(store: GameStore, folder: Path) -> None:
    """One epoch, with the reading, shuffling and decoding that it takes."""
    data, game = LabelledGames(store), store.game
    with PackedPositions(game, folder) as positions:
        for number in itertools.takewhile(lambda _: len(positions) < POSITIONS, data.numbers):
            positions.extend(pack_file(data, Evaluation(game), number)[0])
        size = positions.bytes_used / len(positions)
        report(f"a packed position of {game.name}", f"{size:.1f} bytes", "40", size <= 40)
        for width, threads in (32, 1), (WIDTH, 1), (WIDTH, 2):  # the first also compiles
            with thread_pool(threads) as each:
                net = FloatNetwork(NnueShape.of(game, width), data.scale, 0, each)
                began = time.perf_counter()
                NnueTrainer(folder, width, 1, 0, threads, "cpu").fit(net, positions, {}, each)
                rate = len(positions) / (time.perf_counter() - began)
            if width == WIDTH:
                work, wanted = f"width {width} on {threads} threads", 300_000 * threads
                report(work, f"{rate:,.0f} positions a second", f"{wanted:,}", rate >= wanted)


def peak_megabytes(store: GameStore, run: Path, positions: float, folder: Path) -> float:
    (folder / "games").mkdir(parents=True)
    total = 0
    for copy, (number, file) in enumerate(itertools.cycle(store.files.items())):
        if total >= positions:
            break
        (folder / "games" / f"{copy:06}.games").symlink_to(run / "games" / f"{number:06}.games")
        total += file.positions
    command = [sys.executable, "-m", "plyforge", "nnue", store.game.spec, "--out", str(folder)]
    command += [
        "--games",
        "1",
        "--width",
        "32",
        "--epochs",
        "1",
        "--threads",
        "1",
        "--device",
        "cpu",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--game", default="chess")
    parser.add_argument("--only", choices=["speed", "memory"])
    parser.add_argument("--millions", type=float, nargs=2, default=[20, 200])
    given = parser.parse_args()
    run = given.run.resolve()
    store = GameStore(pf.game(given.game), run)
    with TemporaryDirectory(dir=run) as name:
        if given.only != "memory":
            speed(store, Path(name))
        if given.only != "speed":
            sizes = enumerate([0.01, *given.millions])  # the first only compiles
            _, few, many = (
                peak_megabytes(store, run, 1e6 * n, Path(name, str(k))) for k, n in sizes
            )
            work = "peak memory at {:g} and at {:g} million positions".format(*given.millions)
            report(work, f"{few:.0f} MB and {many:.0f} MB", "within 10%", many <= 1.1 * few)


if __name__ == "__main__":
    main()
