from typing import Annotated

from typer import Option

from plyforge.cli.arguments import Seed
from plyforge.errors import OptionError


def command(
    player: Annotated[
        str, Option("--player", metavar="PLAYER", help="best, or a network: zero:FILE.")
    ] = "best",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting for every query: maxVisits=100."),
    ] = None,
    size: Annotated[
        int, Option(metavar="N", min=2, max=19, help="The board to make ready at the start.")
    ] = 19,
    threads: Annotated[
        int | None, Option(metavar="N", min=1, max=256, help="For the network.  [default: all]")
    ] = None,
    seed: Seed = None,
) -> None:
    """Analyse Go for KaTrain and other clients of KataGo's JSON protocol."""
    from plyforge.players.analysis_engine import run_analysis_engine

    pairs = [setting.partition("=") for setting in settings or ()]
    if lone := [key for key, sign, _ in pairs if not sign]:
        raise OptionError(f"--set takes KEY=VALUE, not {lone[0]!r}")
    given = {key.strip(): value.strip() for key, _, value in pairs}
    run_analysis_engine(player, given, size=size, threads=threads, seed=seed)
