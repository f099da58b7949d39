from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyforge.cli.arguments import Force, GameSpec


def command(
    game: GameSpec,
    file: Annotated[
        Path, Argument(metavar="FILE", help="ONNX, from observations to a policy and a value.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The model to write, such as model.onnx.")],
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The observations, if not the game's usual ones.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a network of yours, as an ONNX file, into a model."""
    from plyforge.nets.user.importing import import_onnx

    model = import_onnx(game, file, out, encoding=encoding, force=force)
    print(f"Wrote {model}. Play it as zero:{model}")
