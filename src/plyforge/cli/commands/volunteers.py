from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Json
from plyforge.cli.output import emit, table_text


def command(
    run: Annotated[Path, Argument(metavar="DIR", help="The folder of a run of train.")],
    invite: Annotated[
        str | None, Option(metavar="NAME", help="Print a new token for this volunteer.")
    ] = None,
    withdraw: Annotated[
        str | None, Option(metavar="NAME", help="Stop learning from their games, and bar them.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List a training run's volunteers, invite one, or withdraw one's games."""
    from plyforge.learn.volunteers.roll import volunteers_table

    if invite is not None and withdraw is not None:
        raise pf.OptionError("give either --invite or --withdraw, and not both")
    if invite is not None:
        token = pf.invite_volunteer(run, invite)
        emit(as_json, {"name": invite, "token": token}, token)
    elif withdraw is not None:
        model = pf.withdraw_volunteer(run, withdraw)
        text = f"The games of {withdraw} are withdrawn."
        text += f" The last model that had not learnt from them is {model}." if model else ""
        emit(as_json, {"name": withdraw, "model": model and str(model)}, text)
    else:
        found = pf.read_volunteers(run)
        text = table_text(volunteers_table(found)) if found else "Nobody has been invited yet."
        emit(as_json, {"volunteers": [each.to_json() for each in found]}, text)
