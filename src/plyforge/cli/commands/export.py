from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyforge.cli.arguments import Force
from plyforge.core.text import counted


def command(
    run: Annotated[Path, Argument(metavar="DIR", help="The folder of a self-play run.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Such as games.pgn, or samples.npz.")],
    last: Annotated[int | None, Option(metavar="N", help="Only the newest.")] = None,
    force: Force = False,
) -> None:
    """Write a training run's games as records, or its samples as NumPy arrays."""
    from plyforge.learn.selfplay.game_log import export_games
    from plyforge.learn.selfplay.sample_export import export_samples

    is_arrays = file.suffix.lower() == ".npz"
    export, unit = (export_samples, "sample") if is_arrays else (export_games, "game")
    print(f"Wrote {counted(export(run, file, last, force=force), unit)} to {file}")
