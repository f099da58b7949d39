"""How long the program takes to start, and its peak memory (POSIX only).

edit     from an edit of a short game to its first search
cold     the first move from an empty cache, beside an earlier revision
cached   the first move once it is compiled, and --help
memory   what a search takes beyond the memory that was asked for
"""

import argparse
import compileall
import io
import os
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import DATA, ROOT, race, report

SOURCE = ROOT / "src"
EARLIER = "d6d543a"  # the last revision in which Numba lowered every kernel
DRAFTS = ("ultimate_first_draft.py", "hex_first_draft.py", "hex_union_find.py")
EDITS = 3


@contextmanager
def empty_cache() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PLYFORGE_CACHE"] = folder
        yield Path(folder)


def start(source: Path, *arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "plyforge", *arguments]
    settings = os.environ | {"PYTHONPATH": str(source)}
    return subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def first_move(game: str, source: Path = SOURCE) -> float:
    """The seconds from starting the program until it prints the result of a very short search."""
    started = time.perf_counter()
    with start(source, "analyze", game, "--nodes", "10", "--json") as process:
        answer = process.stdout.readline()
        seconds = time.perf_counter() - started
        _, complaints = process.communicate()
    if process.returncode or not answer:
        sys.exit(f"analyze {game} failed with {source}:\n{complaints.decode()}")
    return seconds


def edit() -> None:
    """Each edit adds a line to `play`, so the rules and the search must be compiled again."""
    with empty_cache() as folder:
        for draft in DRAFTS:
            text, file = (DATA.parent / "cases" / "games" / draft).read_text(), folder / draft
            times = []
            for number in range(1 + EDITS):
                line = f"    assert move != {-1 - number}\n"
                file.write_text(re.sub(r"(?m)(?<=^def play\(pos, move\):\n)", line, text))
                assert line in file.read_text()
                times.append(first_move(str(file)))
            median = statistics.median(times[1:])
            measured = f"{median:.2f} s, the median of {EDITS}; {times[0]:.2f} s before any edit"
            report(f"edit of {draft} to its first search", measured, "2 s", median <= 2)


def cold(revision: str) -> None:
    archive = subprocess.check_output(["git", "archive", revision, "src"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        compileall.compile_dir(folder, quiet=1)
        for game in "chess", "go":
            with empty_cache():
                ours = first_move(game)
            with empty_cache():
                theirs = first_move(game, Path(folder, "src"))
            measured = f"{ours / theirs:.2f}x ({ours:.1f} s against {theirs:.1f} s)"
            work = f"first move of {game} from an empty cache, against {revision}"
            report(work, measured, "0.4x", ours <= 0.4 * theirs)


def cached() -> None:
    with empty_cache():
        first_move("chess")
        seconds = min(first_move("chess") for _ in range(3))
        (helped,) = race(lambda: start(SOURCE, "--help").communicate())
    report("first move of chess, cached", f"{seconds:.2f} s", "1.5 s", seconds <= 1.5)
    report("--help", f"{helped:.2f} s", "0.3 s", helped <= 0.3)


def memory() -> None:
    with empty_cache():
        _memory("chess", "alphabeta", 3, "compiling")
        _memory("chess", "alphabeta", 3, "cached")
        _memory("connect4", "mcts", 10, "compiling")


def _memory(game: str, kind: str, seconds: int, when: str) -> None:
    asked = 128
    options = f"--player={kind}:memory={asked}", f"--time={seconds}", "--json"
    _, status, usage = os.wait4(start(SOURCE, "analyze", game, *options).pid, 0)
    if status:
        sys.exit(f"analyze {game} failed")
    beyond = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10) - asked
    work = f"memory of {game} {kind} beyond the {asked} MB asked for, {when}"
    report(work, f"{beyond:.0f} MB", "300 MB", beyond <= 300)


def main() -> None:
    parts = {"edit": edit, "cold": lambda: cold(given.against), "cached": cached, "memory": memory}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--against", default=EARLIER, metavar="REVISION")
    given = parser.parse_args()
    compileall.compile_dir(SOURCE, quiet=1)  # as an installer does
    for name in given.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
