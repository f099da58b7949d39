"""The options that `tournament` and `spsa` share: how games are played, and where."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from plyforge.arena.adjudication import DEFAULT_MAX_PLIES
from plyforge.cli.arguments import Cluster, Force, Seed


@dataclass(frozen=True)
class EventOptions:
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
    seed: Seed = None
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save results and reports here, and resume from it."),
    ] = None
    force: Force = False
    jobs: Annotated[int | None, Option(metavar="N", help="Games to play at once.")] = None
    cluster: Cluster = None
