from pathlib import Path
from random import Random
from typing import Annotated

from typer import Option

import plyforge as pf
from plyforge.cli.arguments import Depth, Eco, Force, GameSpec, Nodes, Seconds, Seed, Threads
from plyforge.cli.positions import PositionOptions
from plyforge.outputs import check_output


def command(
    game: GameSpec,
    setup: PositionOptions,
    vs: Annotated[
        str, Option(metavar="PLAYER", help="Such as level:3, or `human` for a friend.")
    ] = "best",
    side: Annotated[
        str | None,
        Option(
            "--side", metavar="SIDE", help="first, second or a colour; by default the one to move."
        ),
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the game in this file, as a record.")
    ] = None,
    time: Seconds = None,
    depth: Depth = None,
    nodes: Nodes = None,
    threads: Threads = None,
    seed: Seed = None,
    eco: Eco = None,
    force: Force = False,
) -> None:
    """Play a game in the terminal."""
    from plyforge.cli.terminal_game import TerminalGame
    from plyforge.core.dice import Dice
    from plyforge.core.limits import Limits
    from plyforge.records.writing import SUFFIXES

    if save is not None:
        check_output(save, SUFFIXES, force=force)
    rules = pf.game(game)
    state = rules.random_start(Random(seed)) if setup == PositionOptions() else setup.state(rules)
    own_side = None if side is None else rules.side_named(side)
    opponent = None if vs == "human" else pf.player(vs, rules, threads=threads, seed=seed)
    limits = Limits(time, depth, nodes)
    TerminalGame(state, own_side, Dice(seed), opponent, limits, save, eco).run()
