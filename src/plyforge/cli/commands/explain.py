from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Depth, Force, Json, Nodes, Seconds, Seed
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions
from plyforge.outputs import check_output, write_report

if TYPE_CHECKING:
    from plyforge.textbook.nodes import Nested


def command(
    game: Annotated[
        str, Argument(metavar="GAME", help='A game, or a nested list such as "[[3,5],[2,9]]".')
    ],
    setup: PositionOptions,
    search: Annotated[
        str, Option("--search", "--player", metavar="NAME", help="alphabeta or mcts.")
    ] = "alphabeta",
    depth: Depth = None,
    nodes: Nodes = None,
    time: Seconds = None,
    pruning: Annotated[bool, Option(help="Leave out moves that cannot matter.")] = True,
    ordering: Annotated[bool, Option(help="Try promising moves first.")] = True,
    table: Annotated[bool, Option(help="Remember positions.")] = True,
    deepening: Annotated[bool, Option(help="Search each depth in turn.")] = True,
    quiescence: Annotated[bool, Option(help="Play out captures at the horizon.")] = False,
    levels: Annotated[int | None, Option(metavar="N", help="Draw N plies in full.")] = None,
    svg: Annotated[Path | None, Option(metavar="FILE", help="Also save the tree as SVG.")] = None,
    seed: Seed = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show how a search reaches its answer.

    It draws the tree, lists the answer at each depth, and counts the nodes with each refinement
    on and off. --nodes and --time limit each of those searches.
    """
    from plyforge.explain import explanation

    if svg is not None:
        check_output(svg, [".svg"], force=force)
    root = _tree(game, setup) if game.lstrip().startswith("[") else setup.state(pf.game(game))
    switches = {"pruning": pruning, "ordering": ordering, "table": table, "deepening": deepening}
    explained = explanation(
        root,
        search,
        depth=depth,
        nodes=nodes,
        time=time,
        levels=levels,
        seed=seed,
        quiescence=quiescence,
        **switches,
    )
    if svg is not None:
        write_report(svg, explained.svg().encode())
    board = f"{root}\n\n" if isinstance(root, pf.State) else ""
    emit(as_json, explained.to_json(), f"{board}{explained}")


def _tree(text: str, setup: PositionOptions) -> Nested:
    if setup != PositionOptions():
        raise pf.InputError("a nested list is searched from its root; it takes no position")
    try:
        tree: Nested = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise pf.InputError(f"cannot read the nested list {text[:60]!r}: {error}") from None
    return tree
