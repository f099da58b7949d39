from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import plyforge as pf
from plyforge.cli.arguments import Force, GameSpec, Json, Seed
from plyforge.cli.output import emit

_SPEED_SECONDS = 0.3


def command(
    game: GameSpec,
    positions: Annotated[
        int | None, Option(metavar="N", help="Positions to test the rules in.  [default: 5000]")
    ] = None,
    player: Annotated[
        str | None,
        Option("--player", metavar="PLAYER", help="Test this bot, or a folder of them, instead."),
    ] = None,
    time: Annotated[float | None, Option(metavar="S", help="A bot's seconds a move.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep bots' marks and logs.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Bots to test at once.")] = None,
    seed: Seed = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Test a game's rules or, with --player, a bot. Exit with 1 if it fails."""
    if player is None:
        if (time, out, jobs) != (None, None, None):
            raise pf.OptionError("--time, --out and --jobs are for testing a bot with --player")
        passed = _check_rules(pf.game(game), positions, seed or 0, as_json)
    elif positions is not None:
        raise pf.OptionError("--positions is for testing rules, so it cannot go with --player")
    else:
        from plyforge.cli.grading import grade_bots

        jobs = 1 if jobs is None else jobs
        passed = grade_bots(
            game, player, out, as_json, time=time, jobs=jobs, seed=seed or 0, force=force
        )
    if not passed:
        raise Exit(1)


def _check_rules(game: pf.Game, positions: int | None, seed: int, as_json: bool) -> bool:
    from plyforge.games.conformance import DEFAULT_POSITIONS, check
    from plyforge.players.profiling import search_speed

    report = check(game, positions=DEFAULT_POSITIONS if positions is None else positions, seed=seed)
    speed = search_speed(game, "mcts", seconds=_SPEED_SECONDS, seed=seed) if report.passed else None
    text = str(report)
    if speed is not None:
        text += f"\nSpeed: {speed:,} MCTS simulations a second, on one thread."
    emit(as_json, report.to_json() | {"simulations_per_second": speed}, text)
    return report.passed
