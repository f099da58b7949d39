from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyforge.cli.arguments import Force
from plyforge.core.text import counted


def command(
    run: Annotated[Path, Argument(metavar="DIR", help="The folder of a self-play run.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Such as games.pgn or games.sgf.")],
    last: Annotated[int | None, Option(metavar="N", help="Only the newest games.")] = None,
    force: Force = False,
) -> None:
    """Write a training run's games as records."""
    from plyforge.learn.selfplay.game_log import export_games

    print(f"Wrote {counted(export_games(run, file, last, force=force), 'game')} to {file}")
