"""Building checkers' endgame tables from nothing, and checking them against forward search.

The times include writing the files and leave out compiling. The memory is the process's peak.
"""

import argparse
import functools
import resource
import sys
import tempfile
from pathlib import Path

from harness import report, seconds_of

import plyforge as pf
from plyforge.search.alphabeta import AlphaBeta, Techniques
from plyforge.solve.tablebase import Endgames, build_endgames

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from checkers_references import fen_of, random_board

GAME = pf.game("checkers")
PLACEMENTS = [120, 6_972, 261_224, 7_092_774, 148_688_232]
SECONDS_ALLOWED = {4: 60, 5: 20 * 60}
GIGABYTES_ALLOWED = 4


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def time_build(pieces: int, folder: Path, threads: int) -> Endgames:
    build = functools.partial(build_endgames, GAME, pieces, folder, threads=threads)
    seconds, gigabytes, tables = seconds_of(build), peak_gigabytes(), build()
    assert [summary.placements for summary in tables.summary()] == PLACEMENTS[:pieces]
    report(
        f"Checkers tables, {pieces} pieces, {threads} threads",
        f"{seconds:.1f} s, {gigabytes:.2f} GB",
        f"{SECONDS_ALLOWED[pieces]} s, {GIGABYTES_ALLOWED} GB",
        seconds <= SECONDS_ALLOWED[pieces] and gigabytes <= GIGABYTES_ALLOWED,
    )
    return tables


def compare_with_search(tables: Endgames, positions: int) -> None:
    player, agreed = AlphaBeta(GAME, techniques=Techniques.exact(cycles=True)), []
    for seed in range(positions):
        state = GAME.position(fen_of(*random_board(seed, tables.pieces, tables.pieces)))
        if state.outcome is None and (score := player.analyze(state, nodes=200_000).score).proven:
            agreed.append(score.result == tables.result(state))
    measured = f"{sum(agreed)} of the {len(agreed)} that it proves, of {positions} positions"
    report("Tables against alpha-beta without them", measured, "all agree", all(agreed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pieces", type=int, choices=SECONDS_ALLOWED, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--positions", type=int, default=500)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build_endgames(GAME, 2, Path(scratch, "2"))
        for pieces in range(4, given.pieces + 1):
            tables = time_build(pieces, Path(scratch, str(pieces)), given.threads)
        compare_with_search(tables, given.positions)


if __name__ == "__main__":
    main()
