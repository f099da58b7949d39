from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli import arguments
from plyforge.cli.output import emit


def command(
    game: arguments.GameSpec,
    out: arguments.RunFolder,
    minutes: Annotated[float, Option(metavar="M", help="Time limit of this call.")] = 10.0,
    time: Annotated[
        float | None, Option(metavar="S", help="Seconds a move in its matches.  [default: 0.01]")
    ] = None,
    threads: arguments.TrainingThreads = None,
    seed: arguments.Seed = None,
    as_json: arguments.Json = False,
) -> None:
    """Make the strongest player that the time allows, from a game's rules alone."""
    from plyforge.cli.training import quoted

    forged = pf.forge(game, out, minutes=minutes, time=time, threads=threads, seed=seed)
    lines = [
        forged.summary,
        f"Report: {forged.report}",
        f"Play it: plyforge play {quoted(game)} --vs {quoted(forged.player)}",
        "Add ,level=N to that player for a level from 1 to 10.",
    ]
    emit(as_json, forged.to_json(), "\n".join(lines))
