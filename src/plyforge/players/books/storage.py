"""The `.book` file: JSON that lists a book's lines, so that it outlives any change of hash keys."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plyforge.core.game import Game
from plyforge.core.text import printable
from plyforge.errors import InputError
from plyforge.files import os_errors_as, replacing
from plyforge.games import catalog
from plyforge.players.books.book import BookLine, LineBook

SUFFIX = ".book"
_FORMAT, _VERSION = "plyforge opening book", 1
# In any game, options with these names are not stored: an opening is the same whatever they are.
_IGNORED_OPTIONS = ("komi", "rules", "handicap")


def save(book: LineBook, path: Path, sources: Sequence[str]) -> None:
    """A line of the book takes a line of the file."""
    about = {"game": book.game.name, "options": _options(book.game), "sources": sources}
    head = json.dumps({"format": _FORMAT, "version": _VERSION} | about).removesuffix("}")
    rows = (json.dumps([start, " ".join(moves), *rest]) for start, moves, *rest in book._lines)
    with os_errors_as(f"cannot write {path}"), replacing(path) as stream:
        stream.write((head + ', "lines": [\n' + ",\n".join(rows) + "\n]}\n").encode())


def load(path: Path, game: Game) -> LineBook:
    content = _content(path)
    stored, start_options = content.get("options"), game.description.start_options
    if start_options and content.get("game") == game.name and isinstance(stored, dict):
        # The lines are replayed from the book's own start, whichever start the game has.
        own_start = {name: stored[name] for name in start_options if name in stored}
        game = catalog.game(game.origin.source, **own_start)
        stored = _options(game) | stored
    if (content.get("game"), stored) != (game.name, _options(game)):
        its = f"{content.get('game')} {json.dumps(content.get('options'))}".removesuffix(" {}")
        raise InputError(f"{path} is a book of {its}, not of {game.spec}")
    try:
        if not isinstance(content.get("lines"), list):
            raise InputError("it has no lines")
        return LineBook(game, map(_line, content["lines"]))
    except InputError as error:
        raise InputError(f"the book {path} is damaged: {error}") from None


def _options(game: Game) -> dict[str, object]:
    return {name: value for name, value in game.options.items() if name not in _IGNORED_OPTIONS}


def _content(path: Path) -> dict[str, Any]:
    with os_errors_as(f"cannot read {path}"):
        raw = path.read_bytes()
    try:
        content = json.loads(raw)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise InputError(f"{path} is damaged, or is not a book that `plyforge book` wrote")
    if content.get("version") != _VERSION:
        raise InputError(
            f"{path} is a book of version {content.get('version')}, "
            f"and this plyforge reads version {_VERSION}"
        )
    return content


def _line(row: object) -> BookLine:
    match row:
        case [str(position), str(moves), int(weight), str(name)] if 0 <= weight < 2**63:
            return BookLine(position, tuple(moves.split()), weight, printable(name))
    raise InputError(f"{json.dumps(row)[:80]} is not a position, moves, a weight and a name")
