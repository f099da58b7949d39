"""`plyforge-uci`, `plyforge-usi` and `plyforge-gtp`, for GUIs that cannot pass arguments."""

import os
from typing import Any, NoReturn

from plyforge.cli.output import FORESEEN, complain, show_log
from plyforge.players.engine import run_engine


def uci() -> NoReturn:
    serve_and_exit("chess")


def usi() -> NoReturn:
    serve_and_exit("shogi")


def gtp() -> NoReturn:
    serve_and_exit("go")


def serve_and_exit(game: str, player: str = "best", **options: Any) -> NoReturn:
    """The exit is abrupt, because another thread may be in the middle of compiling."""
    show_log()
    status = 0
    try:
        run_engine(game, player, **options)
    except KeyboardInterrupt:
        status = 1
    except FORESEEN as error:
        status = complain(error)
    os._exit(status)
