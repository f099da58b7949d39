from dataclasses import dataclass
from typing import Annotated

from typer import Option

from plyforge.cli import arguments
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit


@dataclass(frozen=True)
class AlphaGoArguments:
    """The keywords of `alphago`."""

    minutes: arguments.Minutes = None
    nodes: Annotated[
        int | None, Option(metavar="N", help="Simulations a move in the matches.  [default: 100]")
    ] = None
    mix: Annotated[
        float | None, Option(metavar="X", help="The rollouts' share of a leaf.  [default: 0.5]")
    ] = None
    threads: arguments.TrainingThreads = None
    seed: arguments.Seed = None


def command(
    game: arguments.GameSpec,
    files: arguments.Records,
    out: arguments.RunFolder,
    options: AlphaGoArguments,
    as_json: arguments.Json = False,
) -> None:
    """Follow the first AlphaGo's recipe on records of Go, and report what each stage adds."""
    from plyforge.learn.alphago.pipeline import alphago

    with stopping_on_interrupt() as stop:
        result = alphago(game, files, out, **vars(options), stop=stop)
    emit(as_json, result.to_json(), str(result))
