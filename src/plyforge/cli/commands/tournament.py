from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from plyforge.cli.arguments import GameSpec, Json
from plyforge.cli.events import EventOptions
from plyforge.cli.output import emit


@dataclass(frozen=True)
class TournamentOptions:
    """The keywords of `tournament` that `spsa` lacks."""

    games: Annotated[
        int | None, Option(metavar="N", help="Games for each pairing.  [default: 10]")
    ] = None
    format: Annotated[
        str, Option(metavar="NAME", help="round-robin, gauntlet (the first player's) or swiss.")
    ] = "round-robin"
    rounds: Annotated[int | None, Option(metavar="N", help="Rounds of a Swiss event.")] = None
    sprt: Annotated[
        str | None,
        Option(
            metavar="ELO0,ELO1", help="Play until it is clear which is the first player's lead."
        ),
    ] = None
    anchor: Annotated[
        str | None, Option(metavar="NAME[=ELO]", help="Fix this player's rating.")
    ] = None


def command(
    game: GameSpec,
    players: Annotated[
        list[str],
        Argument(metavar="PLAYER...", help="Players, bot files, folders of bots, or human."),
    ],
    schedule: TournamentOptions,
    settings: EventOptions,
    as_json: Json = False,
) -> None:
    """Play a match or a tournament, and rate the players.

    To extend one, repeat its command with more games, rounds or players, and the same --out.
    """
    from plyforge.arena.tournament import tournament
    from plyforge.cli.standings import live_standings, summary

    with live_standings(players, settings.out) as on_update:
        results = tournament(game, players, **vars(schedule), **vars(settings), on_update=on_update)
    emit(as_json, results.to_json(), "" if as_json else summary(results, settings.out))
