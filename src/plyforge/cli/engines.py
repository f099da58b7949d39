"""`plyforge-uci`, `plyforge-usi` and `plyforge-gtp`, for GUIs that cannot pass arguments."""

import os
import sys
from functools import partial
from typing import Any, NoReturn

from plyforge.cli.output import EXPECTED_ERRORS, report_error, show_log
from plyforge.players.engine import run_engine


def _start(game: str) -> NoReturn:
    """Any arguments are those of `plyforge engine GAME`, whose parser is slow to import."""
    if sys.argv[1:]:
        from plyforge.cli.app import main

        sys.argv[1:1] = ["engine", game]
        main()
    serve_and_exit(game)


def serve_and_exit(game: str, player: str = "best", **options: Any) -> NoReturn:
    """Run the engine, then exit without cleaning up, since a thread may still be compiling."""
    show_log()
    status = 0
    try:
        run_engine(game, player, **options)
    except KeyboardInterrupt:
        status = 1
    except EXPECTED_ERRORS as error:
        status = report_error(error)
    os._exit(status)


uci, usi, gtp = partial(_start, "chess"), partial(_start, "shogi"), partial(_start, "go")
