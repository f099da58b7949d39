import dataclasses

import plyforge as pf
from plyforge.cli.arguments import Depth, GameSpec, Json, Threads
from plyforge.cli.output import emit


def command(
    game: GameSpec = "chess", depth: Depth = None, threads: Threads = None, as_json: Json = False
) -> None:
    """Measure alpha-beta's speed and its node-count fingerprint."""
    given = {"depth": depth, "threads": threads}
    result = pf.bench(pf.game(game), **{k: v for k, v in given.items() if v is not None})
    speed = round(result.nodes_per_second)
    text = f"{result.nodes} nodes in {result.seconds:.2f} s ({speed:,} a second)"
    emit(as_json, dataclasses.asdict(result) | {"nodes_per_second": speed}, text)
