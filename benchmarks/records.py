"""How fast records are read and replayed, beside sgfmill and python-chess, and in how much memory.

python benchmarks/records.py [go] [pgn] [memory] [zst] [--megabytes N] [--games N] [--refusals FILE]
"""

import argparse
import gzip
import itertools
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import chess.pgn
from harness import data, race, report, seconds_of
from sgfmill import sgf, sgf_moves

from plyforge.records import RecordError, read_records
from plyforge.records.archives import zstd

_PEAK_MEMORY = """
import resource, sys
from plyforge.records import read_records
games = sum(1 for _ in read_records(sys.argv[1]))
print(games, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def go(limit: int | None, refusals: Path | None) -> None:
    """Both sides unpack the archives as they go. sgfmill's replay does not enforce ko."""
    parts = sorted(data("go/games/pro-19x19").glob("*.tar.xz"))
    share = limit and -(-limit // len(parts))
    next(read_records(parts[0]))  # compiles
    ours = theirs = 0.0
    counts: Counter[str] = Counter()
    cut: list[str] = []

    def refuse(error: RecordError) -> None:
        cut.append(str(error))

    def read_ours(part: Path) -> None:
        for record in itertools.islice(read_records(part, on_error=refuse), share):
            counts.update(games=1, moves=len(record.moves), warnings=len(record.warnings))
            cut.extend(warning for warning in record.warnings if "left out" in warning)

    for part in parts:
        ours += seconds_of(lambda part=part: read_ours(part))
        theirs += seconds_of(lambda part=part: _replay_with_sgfmill(part, share))
        print(f"{part.name}: {counts['games']:,} games, {ours:.1f} s against {theirs:.1f} s")
    for cause, count in Counter(map(_cause, cut)).most_common():
        print(f"{count:>5} refused or cut: {cause}")
    if refusals is not None:
        refusals.write_text("".join(f"{line}\n" for line in cut), "utf-8")
    report(
        f"Read and replay {counts['games']:,} games of Go, {counts['moves']:,} moves",
        f"{ours:.1f} s; sgfmill {theirs:.1f} s ({theirs / ours:.1f}x)",
        "no slower than sgfmill",
        ours <= theirs,
    )


def _cause(warning: str) -> str:
    return re.sub(r"^.*?line \d+: (move .*? illegal: )?|; .*", "", warning)


def _members(archive: Path) -> Iterator[bytes]:
    with tarfile.open(archive, "r|xz") as members:
        yield from (members.extractfile(member).read() for member in members if member.isfile())


def _replay_with_sgfmill(archive: Path, limit: int | None) -> None:
    for contents in itertools.islice(_members(archive), limit):
        try:
            board, plays = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(contents))
            for colour, point in plays:
                if point is not None:
                    board.play(*point, colour)
        except ValueError:
            continue


def pgn(limit: int | None) -> None:
    def read_theirs(path: Path) -> None:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for _ in itertools.islice(iter(lambda: chess.pgn.read_game(lines), None), limit):
                pass

    for name, kind in [
        ("pgn/european-club-cup-2018.pgn", "a clock on every move"),
        ("pgn/morphy-bom-crlf.pgn", "bare moves"),
        ("pgn/linares_2002.pgn", "comments and variations"),
        ("openings/balanced-8moves.pgn", "short games"),
    ]:
        path = data(f"chess/{name}")
        ours, theirs = race(
            lambda path=path: sum(1 for _ in itertools.islice(read_records(path), limit)),
            lambda path=path: read_theirs(path),
        )
        measured = f"{ours:.3f} s; python-chess {theirs:.3f} s ({theirs / ours:.1f}x)"
        report(f"Read PGN with {kind}", measured, "2x python-chess", theirs >= 2 * ours)


def memory(limit: int | None) -> None:
    """The peak of a new process that reads one file, and then one of ten times the size."""
    games = list(
        itertools.islice(_members(data("go/games/pro-19x19/part-1.tar.xz")), limit or 2000)
    )
    samples = {
        "sgf": b"\n".join(games),
        "pgn": data("chess/pgn/european-club-cup-2018.pgn").read_bytes(),
    }
    with tempfile.TemporaryDirectory() as folder:
        for suffix, contents in samples.items():
            path = Path(folder, f"games.{suffix}.gz")
            peaks = []
            for copies in (1, 1, 10):  # the first run compiles
                path.write_bytes(gzip.compress(contents + b"\n", 1) * copies)
                peaks.append(_games_and_peak(path))
            _report_peaks(suffix, *peaks[1:])


def zst(megabytes: int) -> None:
    """The same for 20 MB of PGN and then for far more, packed in frames as Lichess packs it.

    Each game is given a comment of 20 kB, so that a gigabyte takes a minute or two to read.
    """
    games = data("chess/pgn/european-club-cup-2018.pgn").read_bytes() + b"\n"
    contents = re.sub(rb"(?m)^1\. ", b"{" + b"word " * 4000 + b"} 1. ", games)
    packed = zstd.compress(contents)
    frame = b"\x50\x2a\x4d\x18" + struct.pack("<II", 4, len(packed)) + packed
    with tempfile.TemporaryDirectory() as folder:
        path, peaks = Path(folder, "games.pgn.zst"), []
        for size in (1, 20, megabytes):  # the first run compiles
            with path.open("wb") as file:
                file.writelines(itertools.repeat(frame, -(-size * 10**6 // len(contents))))
            peaks.append(_games_and_peak(path))
    _report_peaks(f"{megabytes:,} MB of PGN in Zstandard", *peaks[1:])


def _games_and_peak(path: Path) -> list[int]:
    command = [sys.executable, "-c", _PEAK_MEMORY, str(path)]
    return [int(n) for n in subprocess.check_output(command).split()]


def _report_peaks(kind: str, lesser: list[int], greater: list[int]) -> None:
    (few, small), (many, large) = lesser, greater
    unit = 2**20 if sys.platform == "darwin" else 2**10
    measured = f"{small / unit:.0f} MB for {few:,} games, {large / unit:.0f} for {many:,}"
    report(f"Peak memory, {kind}", measured, "within 10%", large <= 1.1 * small)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="go, pgn, memory or zst; all of them by default")
    parser.add_argument("--games", type=int, help="read only this many games of each collection")
    parser.add_argument("--refusals", type=Path, help="list each refused move of Go in this file")
    parser.add_argument("--megabytes", type=int, default=1000, help="of PGN, for zst")
    given = parser.parse_args()
    # Memory goes first: a new process inherits the peak of the one that starts it.
    parts = {
        "memory": lambda: memory(given.games),
        "zst": lambda: zst(given.megabytes),
        "go": lambda: go(given.games, given.refusals),
        "pgn": lambda: pgn(given.games),
    }
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    for name, part in parts.items():
        if name in (given.parts or parts):
            part()


if __name__ == "__main__":
    main()
