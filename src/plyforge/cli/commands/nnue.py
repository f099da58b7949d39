from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import GameSpec
from plyforge.cli.evaluation import EvaluationArguments


def command(
    game: GameSpec,
    arguments: EvaluationArguments,
    width: Annotated[
        int | None, Option(metavar="N", help="Hidden units for each side; 64 by default.")
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="Passes over the positions; 4 by default.")
    ] = None,
    alone: Annotated[
        bool, Option("--alone", help="Replace the hand-written evaluation, and do not add to it.")
    ] = False,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
) -> None:
    """Train a neural evaluation for alpha-beta, on its own games or from a teacher."""
    arguments.run(pf.train_nnue, game, width=width, epochs=epochs, alone=alone, device=device)
