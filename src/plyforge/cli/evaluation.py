"""What `nnue` and `tune` share: their options and their result."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from plyforge.cli.arguments import Cluster, Json, Seed
from plyforge.cli.output import emit, print_status

if TYPE_CHECKING:
    from plyforge.learn.evaluation.rounds import Learned


@dataclass(frozen=True)
class EvaluationArguments:
    """An option that is left out takes the default of the Python call."""

    out: Annotated[Path, Option(metavar="DIR", help="The folder for the games and the result.")]
    games: Annotated[
        int | None, Option(metavar="N", help="Play until the folder has this many games.")
    ] = None
    rounds: Annotated[
        int | None, Option(metavar="N", help="Learn this many times along the way; 2 by default.")
    ] = None
    nodes: Annotated[
        int | None, Option(metavar="N", help="Search this many nodes a move; 120 by default.")
    ] = None
    start_from: Annotated[
        str | None,
        Option("--from", metavar="EVALUATION", help="Plays the first round; best by default."),
    ] = None
    records: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Learn from these games. It may be repeated.", readable=False),
    ] = None
    minutes: Annotated[
        float | None, Option(metavar="M", help="Time limit of this call.  [default: none]")
    ] = None
    threads: Annotated[
        int | None, Option(metavar="N", help="For playing and training; by default, one a core.")
    ] = None
    cluster: Cluster = None
    seed: Seed = None
    as_json: Json = False

    def run(self, learn: Callable[..., Learned], game: str, **more: object) -> None:
        given = {k: v for k, v in (dataclasses.asdict(self) | more).items() if v is not None}
        del given["as_json"]
        try:
            learned = learn(game, **given)
        except KeyboardInterrupt:
            print_status("\nThe saved games are kept: run the same command to go on.")
            raise
        lines = [f"Learned from {learned.games:,} games: {learned.path}"]
        if learned.error is not None:
            errors = f"{learned.error_before:.4f} before, {learned.error:.4f} after"
            lines.append(f"Mean squared error on held-out games: {errors}")
        lines.append(f"Play it as alphabeta:evaluation={learned.path}")
        data = dataclasses.asdict(learned) | {"path": str(learned.path)}
        emit(self.as_json, data, "\n".join(lines))
