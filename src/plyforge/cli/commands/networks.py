from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Json
from plyforge.files import user_path


class Action(StrEnum):
    LIST = "list"
    GET = "get"
    ADD = "add"
    REMOVE = "remove"


def command(
    action: Annotated[Action, Argument(metavar="ACTION", help="What to do.")] = Action.LIST,
    items: Annotated[
        list[str] | None,
        Argument(metavar="NAME|FILE", help="Names to get or remove, or files to add."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="With add: what to call the network.")
    ] = None,
    elo: Annotated[
        int | None,
        Option(
            metavar="N", min=0, max=10**5, help="With add: its rating, so that best can use it."
        ),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="With add: replace another network of that name.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List published networks, download one, or install one from a file.

    `networks get NAME` downloads, `networks add FILE` installs a file, and `networks remove NAME`
    removes one. Nothing is downloaded unasked. Once a Go network is installed, `best` uses it.
    """
    from plyforge.cli import networks as steps

    items = items or []
    if action == Action.LIST and items:
        raise pf.OptionError("the list of networks takes no name")
    if action != Action.LIST and not items:
        wanted = "FILE" if action == Action.ADD else "NAME"
        raise pf.OptionError(f"say which: plyforge networks {action} {wanted}")
    if (name, elo) != (None, None) and (action != Action.ADD or len(items) > 1):
        raise pf.OptionError("--name and --elo go with `add`, and one file")
    match action:
        case Action.LIST:
            steps.print_networks(as_json)
        case Action.GET:
            steps.get(items, as_json)
        case Action.ADD:
            steps.add(list(map(user_path, items)), name, elo, force, as_json)
        case Action.REMOVE:
            steps.remove(items, as_json)
