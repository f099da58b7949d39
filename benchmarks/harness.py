"""What the benchmarks share: finding data and peers, timing, and printing a result."""

import math
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PLYFORGE_TEST_DATA") or ROOT.parent / "shared" / "data").absolute()
G170 = "go/networks/g170-b6c96-s175395328-d26788732.bin.gz"

# `best` must be the player that ships, whatever networks are installed on this machine.
os.environ["PLYFORGE_DATA"] = str(ROOT / "benchmarks" / "no-networks")


def data(relative: str) -> Path:
    if not (DATA / relative).exists():
        sys.exit(f"This benchmark needs {DATA / relative}; see docs/test-data.md")
    return DATA / relative


def program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/games")
    return found or sys.exit(f"This benchmark needs the program {name}")


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """The best time of each, taken in turns so that all meet the same machine."""
    times = [[seconds_of(work) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def wilson(points: float, games: float) -> tuple[float, float]:
    """The 95% Wilson interval of a match score, which draws make cautious."""
    share, z2 = points / games, 1.96**2
    centre = (share + z2 / (2 * games)) / (1 + z2 / games)
    half = math.sqrt(z2 * (share * (1 - share) / games + z2 / (4 * games**2))) / (1 + z2 / games)
    return centre - half, centre + half


def interval(points: float, games: int) -> str:
    low, high = wilson(points, games)
    return f"{points / games:.1%} ({low:.1%} to {high:.1%}) in {games} games"


def report(work: str, measured: str, target: str, met: bool) -> None:
    print(f"{'met   ' if met else 'MISSED'} | {work} | {measured} | target: {target}", flush=True)
