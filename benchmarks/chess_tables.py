"""Chess endings with no files given, and reading Syzygy tables, both beside python-chess.

A probe is one call from Python about a position that is already set up, on either side.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import chess.syzygy
from harness import data, report

import plyforge as pf
from plyforge.solve.tablebase.chess.tables import ChessEndgames

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from chess_endings import (
    MATERIALS,
    PLAYABLE,
    en_passant_board,
    ongoing_board,
    random_board,
    true_results,
)

GAME = pf.game("chess")
NODES = 1_000
SPEED_UP = 20


def results(syzygy: chess.syzygy.Tablebase, count: int, chance: random.Random) -> None:
    """Every third position has its fifty-move counter running, and one in 100 en passant."""
    player, right = pf.player("best", GAME, memory=1), 0
    for number in range(count):
        board = ongoing_board(chance.choice(PLAYABLE), chance)
        board.halfmove_clock = chance.randrange(99) if number % 3 == 0 else 0
        board = en_passant_board(chance) if number % 100 == 1 else board
        found = player.analyze(GAME.position(board.fen()), nodes=NODES)
        is_right = found.score.result in true_results(syzygy, board)
        board.push_uci(found.move)
        reply = {"win": "loss", "draw": "draw", "loss": "win"}.get(found.score.result)
        right += is_right and reply in true_results(syzygy, board)
    measured = f"{right:,} of {count:,}"
    report(
        "3 and 4 pieces: the right result, and a move that keeps it",
        measured,
        "all",
        right == count,
    )


def conversions(syzygy: chess.syzygy.Tablebase, count: int, chance: random.Random) -> None:
    """Against the slowest defence by DTZ. Every other game starts with one ply to spare."""
    player, mates = pf.player("best", GAME, memory=1), 0

    def resistance(board: chess.Board, move: chess.Move) -> tuple[int, int]:
        after = board.copy(stack=False)
        after.push(move)
        return -syzygy.probe_wdl(after), syzygy.probe_dtz(after) if after.halfmove_clock else 0

    for number in range(count):
        while syzygy.probe_wdl(board := ongoing_board(chance.choice(PLAYABLE), chance)) < 2:
            pass
        board.halfmove_clock = 99 - syzygy.probe_dtz(board) if number % 2 else 0
        state = start = GAME.position(board.fen())
        while state.outcome is None:
            if state.to_move == start.to_move:
                move = player.analyze(state, nodes=NODES, playing=True).move
            else:
                move = max(board.legal_moves, key=lambda move: resistance(board, move)).uci()
            board.push_uci(move)
            state = state.play(move)
        mates += state.outcome.winner == start.to_move
    report("won endings that end in mate", f"{mates:,} of {count:,}", "all", mates == count)


def timed(probe: Callable[[Any], int | None], positions: Sequence[Any]) -> tuple[list[Any], float]:
    started = time.process_time()
    return list(map(probe, positions)), len(positions) / (time.process_time() - started)


def probes(syzygy: chess.syzygy.Tablebase, folder: Path, count: int, chance: random.Random) -> None:
    tables = ChessEndgames(str(folder), with_shipped=False)
    tables.prepare()
    boards = [random_board(chance.choice(MATERIALS), chance) for _ in range(count)]
    boards[::500] = [en_passant_board(chance) for _ in boards[::500]]
    states = [GAME.position(board.fen()) for board in boards]
    for name, ours, theirs in (
        ("WDL", tables.wdl, syzygy.probe_wdl),
        ("DTZ", tables.dtz, syzygy.probe_dtz),
    ):
        (found, speed), (expected, their_speed) = timed(ours, states), timed(theirs, boards)
        equal = sum(a == b for a, b in zip(found, expected, strict=True))
        report(f"{name} equal to python-chess's", f"{equal:,} of {count:,}", "all", equal == count)
        ratio = speed / their_speed
        measured = f"{speed:,.0f} against {their_speed:,.0f}: {ratio:.0f}x"
        report(f"{name} probes a second", measured, f"{SPEED_UP}x", ratio >= SPEED_UP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=3_000, help="positions for the player")
    parser.add_argument("--games", type=int, default=100, help="won endings to play out")
    parser.add_argument("--probes", type=int, default=100_000, help="positions for the decoder")
    given, folder = parser.parse_args(), data("chess/syzygy")
    with chess.syzygy.open_tablebase(str(folder)) as syzygy:
        if given.results:
            results(syzygy, given.results, random.Random(1))
        if given.games:
            conversions(syzygy, given.games, random.Random(2))
        if given.probes:
            probes(syzygy, folder, given.probes, random.Random(3))


if __name__ == "__main__":
    main()
