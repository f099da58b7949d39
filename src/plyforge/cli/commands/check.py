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
    suite: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Mark bots on your positions and answers. May be repeated."),
    ] = None,
    opponent: Annotated[
        list[str] | None,
        Option(metavar="PLAYER", help="Mark bots on games against it. May be repeated."),
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help="Games against each opponent.  [default: 10]")
    ] = None,
    pass_mark: Annotated[
        float | None,
        Option(metavar="PERCENT", help="What passes a suite or a match.  [default: 50]"),
    ] = None,
    seed: Seed = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Test a game's rules or, with --player, a bot. Exit with 1 if it fails."""
    assignment = {"suite": suite, "opponents": opponent, "games": games, "pass_mark": pass_mark}
    if player is None:
        if any(given is not None for given in assignment.values()):
            raise pf.OptionError(
                "--suite, --opponent, --games and --pass-mark are for grading bots with --player"
            )
        if (time, out, jobs) != (None, None, None):
            raise pf.OptionError("--time, --out and --jobs are for testing a bot with --player")
        passed = _check_rules(pf.game(game), positions, seed or 0, as_json)
    elif positions is not None:
        raise pf.OptionError(
            "--positions is for testing rules, so it cannot go with --player; "
            "give a bot's positions with --suite FILE"
        )
    else:
        from plyforge.cli.grading import grade_bots

        jobs = 1 if jobs is None else jobs
        settings = {"time": time, "jobs": jobs, "seed": seed or 0, "force": force}
        passed = grade_bots(game, player, out, as_json, **settings, **assignment)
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
