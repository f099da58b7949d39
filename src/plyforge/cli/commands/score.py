import sys
from functools import partial
from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Batch, GameSpec, Json
from plyforge.cli.go import print_score, require_go
from plyforge.cli.positions import PositionOptions


def command(
    game: GameSpec,
    setup: PositionOptions,
    dead: Annotated[
        str | None,
        Option(metavar='"A B"', help="A stone of every dead chain, if you would rather say."),
    ] = None,
    batch: Batch = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Changes nothing: a count always repeats.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count a finished game of Go as its players would.

    It takes off the dead stones, fills the dame, and makes the connections that this forces. Where
    a status is unclear it says so, and at a terminal it asks.
    """
    rules = pf.game(game)
    require_go(rules, "score")
    if setup == PositionOptions() and batch is None:
        raise pf.InputError("give the game to count, with --record FILE or --position TEXT")
    may_ask = batch is None and not as_json and sys.stdin.isatty() and sys.stdout.isatty()
    respond = partial(print_score, dead=dead, may_ask=may_ask, as_json=as_json)
    setup.for_each_state(rules, batch, as_json, respond)
