from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Batch, GameSpec, Json
from plyforge.cli.go import asked, described, require_go
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions

if TYPE_CHECKING:
    from plyforge.core.compiled import CompiledState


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
    from plyforge.games.go.counting import final_score

    rules = pf.game(game)
    require_go(rules, "score")
    if setup == PositionOptions() and batch is None:
        raise pf.InputError("give the game to count, with --record FILE or --position TEXT")
    may_ask = batch is None and not as_json and sys.stdin.isatty() and sys.stdout.isatty()

    def respond(given: pf.State) -> None:
        state = cast(
            "CompiledState", given if dead is None else given.agree(dead.replace(",", " "))
        )
        count = final_score.count(state)
        if may_ask and count.is_finished and count.unclear:
            count = asked(state, count)
        text = described(count)
        if count.is_finished and count.unclear:
            text += '\nPlay on, or name every dead chain with --dead "A B".'
        emit(as_json, count.to_json(), text)

    setup.for_each_state(rules, batch, as_json, respond)
