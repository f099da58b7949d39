from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from plyforge.cli.arguments import GameSpec, Json
from plyforge.cli.events import EventOptions
from plyforge.cli.output import emit


@dataclass(frozen=True)
class SpsaOptions:
    """The keywords of `spsa` that a tournament lacks. None stands for the default."""

    games: Annotated[int | None, Option(metavar="N", help="Games in all.  [default: 1000]")] = None
    rate: Annotated[
        float | None,
        Option(metavar="R", help="The learning rate, as a share of each range.  [default: 0.2]"),
    ] = None
    perturbation: Annotated[
        float | None,
        Option(metavar="C", help="How far values are tried, as such a share.  [default: 0.2]"),
    ] = None


def command(
    game: GameSpec,
    player: Annotated[
        str, Argument(metavar="PLAYER", help="A player or a bot's file, with the starting values.")
    ],
    ranges: Annotated[
        list[str],
        Argument(metavar="NAME=LOW..HIGH...", help="The options to tune, and their ranges."),
    ],
    tuning: SpsaOptions,
    settings: EventOptions,
    as_json: Json = False,
) -> None:
    """Tune a player's numeric options by SPSA, in games against itself."""
    from plyforge.arena.spsa.tuning import spsa
    from plyforge.cli.spsa_progress import live_values, summary

    given = {name: value for name, value in vars(tuning).items() if value is not None}
    with live_values(settings.out) as on_update:
        results = spsa(game, player, ranges, **given, **vars(settings), on_update=on_update)
    emit(as_json, results.to_json(), summary(results, settings.out))
