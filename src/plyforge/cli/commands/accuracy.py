from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import GameSpec, Json, PlayerSpec, Records, Seed
from plyforge.cli.output import emit


def command(
    game: GameSpec,
    files: Records,
    player: PlayerSpec = "best",
    positions: Annotated[
        int | None, Option(metavar="N", help="Stop after this many positions.")
    ] = None,
    every: Annotated[int, Option(metavar="N", help="Test one position in this many.")] = 1,
    symmetries: Annotated[
        bool, Option("--symmetries", help="Average a network over the turns of the board.")
    ] = False,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Measure how often a player, without search, picks the recorded move."""
    rules = pf.game(game)
    with pf.player(player, rules, seed=seed) as predictor:
        result = pf.accuracy(
            rules, files, predictor, positions=positions, every=every, symmetries=symmetries
        )
    emit(as_json, result.to_json(), str(result))
