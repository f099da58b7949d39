from __future__ import annotations

import time
from typing import Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Batch, GameSpec, Json
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions


def command(
    game: GameSpec,
    depth: Annotated[int, Argument(metavar="DEPTH", help="The length of the paths, in plies.")],
    setup: PositionOptions,
    divide: Annotated[bool, Option("--divide", help="Also count by first move.")] = False,
    batch: Batch = None,
    as_json: Json = False,
) -> None:
    """Count the move paths of a given length."""

    def respond(state: pf.State) -> None:
        pf.perft(state, 1)  # compiles, before the timing starts
        started = time.perf_counter()
        state = state.play_on()
        first_moves = state.legal_moves() if divide and depth > 0 else []
        by_move = {move: pf.perft(state.play(move), depth - 1) for move in first_moves}
        nodes = sum(by_move.values()) if by_move else pf.perft(state, depth)
        seconds = time.perf_counter() - started
        lines = [f"{move}: {count}" for move, count in by_move.items()]
        lines.append(f"{nodes:,} paths in {seconds:.3f} s ({nodes / seconds / 1e6:.1f} M/s)")
        data = {"nodes": nodes, "seconds": seconds} | ({"moves": by_move} if divide else {})
        emit(as_json, data, "\n".join(lines))

    setup.for_each_state(pf.game(game), batch, as_json, respond)
