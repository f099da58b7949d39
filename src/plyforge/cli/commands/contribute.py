from typing import Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Json
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit
from plyforge.core.text import counted


def command(
    address: Annotated[str, Argument(metavar="ADDRESS", help="As the run's owner gave it to you.")],
    token: Annotated[
        str, Option(metavar="TEXT", envvar="PLYFORGE_TOKEN", help="Your token for that run.")
    ],
    game: Annotated[
        str | None,
        Option("--game", metavar="GAME", help="Your copy of its game, if that is not built in."),
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="Time limit.  [default: until Ctrl-C]")
    ] = None,
    games: Annotated[int | None, Option(metavar="N", help="Stop after this many games.")] = None,
    threads: Annotated[
        int | None, Option(metavar="N", help="Cores to play with.  [default: all]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Play games for someone else's training run."""
    with stopping_on_interrupt() as stop:
        given = pf.contribute(
            address, token, game=game, minutes=minutes, games=games, threads=threads, stop=stop
        )
    late = f" Another {given.late:,} came too late." if given.late else ""
    emit(as_json, given.to_json(), f"The run accepted {counted(given.games, 'game')}.{late}")
