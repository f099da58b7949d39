from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from plyforge.cli import arguments
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit


@dataclass(frozen=True)
class ImitateArguments:
    """The keywords of `imitate`."""

    minutes: arguments.Minutes = None
    positions: Annotated[
        int | None, Option(metavar="N", help="Stop after learning from this many positions.")
    ] = None
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="An encoding, such as 48-planes; or in Go, patterns."),
    ] = None
    teacher: Annotated[
        Path | None, Option(metavar="FILE", help="A network to label value, score and ownership.")
    ] = None
    distil: Annotated[
        bool, Option("--distil", help="Learn the teacher's policy too, not the recorded moves.")
    ] = False
    start_from: arguments.StartFrom = None
    blocks: Annotated[
        int | None, Option(metavar="N", help="Residual blocks.  [default: by the budget]")
    ] = None
    channels: Annotated[int | None, Option(metavar="N", help="Channels in each block.")] = None
    threads: arguments.TrainingThreads = None
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or mps.")] = "auto"
    seed: arguments.Seed = None


def command(
    game: arguments.GameSpec,
    files: arguments.Records,
    out: arguments.RunFolder,
    options: ImitateArguments,
    as_json: arguments.Json = False,
) -> None:
    """Learn from game records to play as their players did."""
    from plyforge.learn.imitation.imitate import imitate

    with stopping_on_interrupt() as stop:
        run = imitate(game, files, out, **vars(options), stop=stop)
    training_games = run.games - run.held_out_games
    lines = [f"Learnt from {run.positions:,} positions of {training_games:,} games."]
    if run.top1 is not None:
        lines.append(f"Top-1 on {run.held_out_games:,} held-out games: {run.top1:.1%}")
    lines.append(f"Play it as zero:{run.model}")
    if not run.complete:
        lines.append("The run was stopped early: the same command resumes it.")
    emit(as_json, run.to_json(), "\n".join(lines))
