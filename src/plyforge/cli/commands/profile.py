from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import GameSpec, Json, Seed
from plyforge.cli.output import emit


def command(
    game: GameSpec,
    player: Annotated[
        str | None,
        Option(
            "--player",
            metavar="PLAYER",
            help="The search to run.  [default: alphabeta if there is an evaluation, or mcts]",
        ),
    ] = None,
    time: Annotated[float, Option(metavar="S", help="Seconds to sample for.")] = 2.0,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Show where a game's rules spend their time, by function and line."""
    found = pf.profile(pf.game(game), player=player, time=time, seed=seed or 0)
    emit(as_json, found.to_json(), str(found))
