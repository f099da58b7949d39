from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyforge.arena.adjudication import DEFAULT_MAX_PLIES
from plyforge.cli.arguments import Cluster, Force, GameSpec, Json, Seed
from plyforge.cli.output import emit


@dataclass(frozen=True)
class TournamentOptions:
    """The keywords of `tournament`."""

    games: Annotated[
        int | None, Option(metavar="N", help="Games for each pairing.  [default: 10]")
    ] = None
    format: Annotated[
        str, Option(metavar="NAME", help="round-robin, gauntlet (the first player's) or swiss.")
    ] = "round-robin"
    rounds: Annotated[int | None, Option(metavar="N", help="Rounds of a Swiss event.")] = None
    tc: Annotated[
        str | None, Option(metavar="CLOCK", help="In seconds: 10+0.1, 40/60, or 60+5b for byoyomi.")
    ] = None
    time: Annotated[float | None, Option(metavar="S", help="Seconds a move.")] = None
    margin: Annotated[
        float | None, Option(metavar="S", help="Seconds by which an engine may overstep.")
    ] = None
    openings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Game records, EPD or ballots.  [default: random openings]"),
    ] = None
    opening_plies: Annotated[
        int | None, Option(metavar="N", help="The length of the openings; 0 for none.")
    ] = None
    shuffle: Annotated[bool, Option("--shuffle", help="Shuffle the file's openings.")] = False
    adjudicate: Annotated[
        str | None,
        Option(metavar="RULES", help="End games that both players agree on: win=0.9,draw=0.05"),
    ] = None
    max_plies: Annotated[int, Option(metavar="N", help="A game this long is drawn.")] = (
        DEFAULT_MAX_PLIES
    )
    sprt: Annotated[
        str | None,
        Option(
            metavar="ELO0,ELO1", help="Play until it is clear which is the first player's lead."
        ),
    ] = None
    anchor: Annotated[
        str | None, Option(metavar="NAME[=ELO]", help="Fix this player's rating.")
    ] = None
    seed: Seed = None
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save games and reports here, and resume from it.")
    ] = None
    force: Force = False
    jobs: Annotated[int | None, Option(metavar="N", help="Games to play at once.")] = None
    cluster: Cluster = None


def command(
    game: GameSpec,
    players: Annotated[
        list[str],
        Argument(metavar="PLAYER...", help="Players, bot files, folders of bots, or human."),
    ],
    settings: TournamentOptions,
    as_json: Json = False,
) -> None:
    """Play a match or a tournament, and rate the players."""
    from plyforge.arena.tournament import tournament
    from plyforge.cli.standings import live_standings, summary

    with live_standings(players, settings.out) as on_update:
        results = tournament(game, players, **vars(settings), on_update=on_update)
    emit(as_json, results.to_json(), "" if as_json else summary(results, settings.out))
