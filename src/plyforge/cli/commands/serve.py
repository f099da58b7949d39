from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import plyforge as pf


def command(
    games: Annotated[
        list[str] | None, Argument(metavar="[GAME]...", help="Games of your own to offer too.")
    ] = None,
    player: Annotated[
        list[str] | None,
        Option(metavar="GAME=PLAYER", help="Offer a player too, such as go=zero:net.onnx."),
    ] = None,
    watch: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Show the tournaments and training runs in this folder."),
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="By default the first that is free from 8000.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here. Beyond loopback, a token is asked for.")
    ] = "127.0.0.1",
    name: Annotated[
        list[str] | None, Option(metavar="HOST", help="Answer to this host name too.")
    ] = None,
    token: Annotated[
        str | None,
        Option(metavar="TEXT", envvar="PLYFORGE_TOKEN", help="Ask visitors for this token."),
    ] = None,
    database: Annotated[
        Path | None, Option(metavar="FILE", help="Keep games here, not in your data folder.")
    ] = None,
    searches: Annotated[
        int | None, Option(metavar="N", help="Searches at once; by default one a core.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
    warm: Annotated[bool, Option(help="Compile the built-in games while idle.")] = True,
) -> None:
    """Play, analyse and review in a browser.

    --player, --watch and --name may each be given several times.
    """
    from plyforge.players.warmup import warming_while_idle

    players: dict[str, list[str]] = {}
    for given in player or []:
        game, _, spec = given.partition("=")
        if not spec or ":" in game:
            raise pf.OptionError(f"--player is GAME=PLAYER, such as go=best, not {given!r}")
        players.setdefault(game.strip(), []).append(spec)
    with warming_while_idle() if warm else nullcontext():
        pf.serve(
            *games or [],
            players=players,
            watch=watch or [],
            host=host,
            port=port,
            names=name or [],
            token=token,
            database=database,
            searches=searches,
            browser=browser,
        )
