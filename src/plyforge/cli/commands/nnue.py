from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Device, GameSpec
from plyforge.cli.evaluation import EvaluationArguments


def command(
    game: GameSpec,
    arguments: EvaluationArguments,
    teacher: Annotated[
        str | None, Option(metavar="PLAYER", help="Labels the positions of the new games.")
    ] = None,
    teacher_moves: Annotated[
        int | None, Option(metavar="N", help="Moves that it labels in a position; 12 by default.")
    ] = None,
    width: Annotated[
        int | None, Option(metavar="N", help="Hidden units for each side; 64 by default.")
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="Passes over the positions; 4 by default.")
    ] = None,
    alone: Annotated[
        bool, Option("--alone", help="Replace the hand-written evaluation, and do not add to it.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Train a neural evaluation for alpha-beta, on its own games or from a teacher."""
    network = {"width": width, "epochs": epochs, "alone": alone, "device": device}
    arguments.run(pf.train_nnue, game, teacher=teacher, teacher_moves=teacher_moves, **network)
