from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyforge.cli import arguments
from plyforge.cli.output import emit, print_status


def command(
    game: arguments.GameSpec,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="EPD or problem records: files, folders or archives."),
    ],
    player: arguments.PlayerSpec = "best",
    time: arguments.Seconds = None,
    depth: arguments.Depth = None,
    nodes: arguments.Nodes = None,
    seed: Annotated[int, Option(metavar="N", help="The player's random choices.")] = 0,
    as_json: arguments.Json = False,
) -> None:
    """Score a player on a test suite.

    The limits are for each problem. With none, the player keeps to its own, or takes a second.
    """
    from plyforge.arena.suite import SuiteResults, suite
    from plyforge.cli.suites import answer_line, summary

    so_far: SuiteResults | None = None

    def show(results: SuiteResults) -> None:
        nonlocal so_far
        so_far = results
        emit(as_json, results.answers[-1].to_json(), answer_line(results))

    try:
        results = suite(
            game, files, player, time=time, depth=depth, nodes=nodes, seed=seed, on_update=show
        )
    except KeyboardInterrupt:
        if so_far is not None:
            print_status(f"{summary(so_far)}\nThe suite was interrupted.")
        raise
    emit(as_json, results.to_json(), summary(results))
