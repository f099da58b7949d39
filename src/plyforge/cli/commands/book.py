from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import plyforge as pf
from plyforge.cli.arguments import Force, GameSpec, Json
from plyforge.cli.output import emit
from plyforge.cli.positions import PositionOptions


def command(
    game: GameSpec,
    setup: PositionOptions,
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Records, lists of lines, tables or books. By default, the book that ships.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Build a book, and write it to this .book file.")
    ] = None,
    plies: Annotated[
        int | None,
        Option(metavar="N", help="Moves to keep of each. Default: 20 of a game, all of a line."),
    ] = None,
    min_weight: Annotated[
        int, Option(metavar="N", help="Leave out moves that were played fewer times than this.")
    ] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Build an opening book with --out, or show a book's moves in a position."""
    rules, files = pf.game(game), files or []
    is_changed = out is not None or plies is not None or min_weight != 0
    if is_changed and not files:
        raise pf.OptionError("name the files to build the book from")
    if out is not None and setup != PositionOptions():
        raise pf.OptionError("--out builds the whole book, so it cannot go with a position")
    state = setup.state(rules)
    if not is_changed and len(files) < 2:
        _show(pf.open_book(rules, *files), state, as_json)
        return
    book = pf.build_book(rules, files, plies=plies, min_weight=min_weight, out=out, force=force)
    if out is None:
        _show(book, state, as_json)
    else:
        data = {"file": str(out), "lines": book.line_count, "positions": book.position_count}
        emit(as_json, data, "Wrote {file}: {lines:,} lines, {positions:,} positions".format(**data))


def _show(book: pf.Book, state: pf.State, as_json: bool) -> None:
    moves, name = book.moves(state), book.name(state)
    rows = [f"Opening: {name}"] if name else []
    for move, weight in moves.items():
        leads_to = book.name(state.play(move))
        row = f"{state.label(move):<8}{weight / sum(moves.values()):>6.1%} {weight:>7,}"
        rows.append(row if leads_to == name else f"{row}  {leads_to}")
    rows += [] if moves else ["The book has no move here."]
    emit(as_json, {"opening": name, "moves": moves}, "\n".join(rows))
