import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from plyforge.cli.arguments import Cluster, Device, GameSpec, Json, Seed, StartFrom
from plyforge.cli.interrupts import stopping_on_interrupt
from plyforge.cli.output import emit


@dataclass(frozen=True)
class TrainArguments:
    """The keywords of `train`."""

    minutes: Annotated[
        float | None, Option(metavar="M", help="Time limit of this call.  [default: until Ctrl-C]")
    ] = None
    iterations: Annotated[int | None, Option(metavar="N", help="Stop after this many more.")] = None
    recipe: Annotated[
        str | None, Option(metavar="NAME", help="default, alphago-zero, alphazero or katago.")
    ] = None
    config: Annotated[
        Path | None, Option(metavar="FILE", help="TOML settings that override the recipe's.")
    ] = None
    start_from: StartFrom = None
    seed: Seed = None
    threads: Annotated[
        int | None, Option(metavar="N", help="Cores to play with.  [default: all, up to 8]")
    ] = None
    device: Device = "auto"
    cluster: Cluster = None
    volunteers: Annotated[
        bool, Option("--volunteers", help="Take games from `plyforge contribute` too.")
    ] = False
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Listen for them here.  [default: 127.0.0.1]")
    ] = None
    port: Annotated[int | None, Option(metavar="N", help="On this port.  [default: 8100]")] = None
    network: Annotated[
        str | None, Option(metavar="FILE:NAME", help="Train this PyTorch module of yours.")
    ] = None
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Log the metrics to DIR/tensorboard too.")
    ] = False


def command(
    game: GameSpec,
    out: Annotated[Path, Option(metavar="DIR", help="Keep the run here, and resume from it.")],
    options: TrainArguments,
    as_json: Json = False,
) -> None:
    """Learn a game by self-play, from its rules alone."""
    from plyforge.cli.training import TrainingTable, summary
    from plyforge.learn.selfplay.train import train

    with stopping_on_interrupt() as stop, redirect_stdout(sys.stderr):  # Ray prints to stdout
        run = train(game, out, **vars(options), stop=stop, on_update=TrainingTable().update)
    emit(as_json, {"model": str(run.model), **run.metrics[-1]}, summary(run))
