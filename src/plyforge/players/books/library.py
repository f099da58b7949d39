"""Building books, opening them, and naming an opening."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from plyforge.core.game import Game, State
from plyforge.core.text import ProgressLog
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, os_errors_as, user_path
from plyforge.games.catalog import as_game
from plyforge.outputs import check_output
from plyforge.players.books import storage
from plyforge.players.books.book import Book, BookLine, LineBook, merged
from plyforge.records.openings import (
    TABLE_SUFFIXES,
    Opening,
    OpeningEntry,
    parse_opening_entries,
    read_opening_entries,
)

GAME_PLIES = 20
_POLYGLOT_SUFFIX = ".bin"


def build_book(
    game: Game | str,
    sources: StrPath | Iterable[StrPath] = (),
    *,
    lines: Iterable[str] = (),
    plies: int | None = None,
    min_weight: int = 0,
    out: StrPath | None = None,
    force: bool = False,
) -> LineBook:
    """Make a book from files of records, lists, tables or books, and from `lines` of moves.

    It keeps `plies` moves of each; by default 20 of a game and the whole of a line. Moves that
    weigh less than `min_weight` are left out. `out` names a `.book` file to write, and one that
    exists is replaced only with `force`.
    """
    game = as_game(game)
    game.require_no_chance("an opening book")
    if plies is not None and plies < 1:
        raise OptionError(f"plies must be at least 1, not {plies}")
    if min_weight < 0:
        raise OptionError(f"the least weight cannot be negative, as {min_weight} is")
    if out is not None:
        check_output(user_path(out), [storage.SUFFIX], force=force)
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    paths = [user_path(source) for source in given]
    listed = parse_opening_entries(lines.splitlines() if isinstance(lines, str) else lines, game)
    entries = itertools.chain(*(_entries(path, game) for path in paths), listed)
    book = LineBook(game, merged(_lines(entries, game, plies)))
    book = book._trimmed(min_weight) if min_weight else book
    if not book.position_count:
        where = ", ".join(map(str, paths)) or "the lines given"
        often = f" that weigh {min_weight} or more" if min_weight else ""
        raise InputError(f"there are no moves of {game.name}{often} in {where}")
    if out is not None:
        storage.save(book, user_path(out), [path.name for path in paths])
    return book


def _entries(path: Path, game: Game) -> Iterator[OpeningEntry]:
    suffix = path.suffix.lower()
    if suffix == _POLYGLOT_SUFFIX:
        raise InputError(f"{path} cannot go into another book: a Polyglot book keeps no lines")
    if suffix == storage.SUFFIX:
        for position, moves, weight, name in storage.load(path, game)._lines:
            yield OpeningEntry(str(path), Opening(position or None, moves), name, weight)
    else:
        tables = [file for file in path.glob("*") if file.suffix.lower() in TABLE_SUFFIXES]
        for file in sorted(tables) or [path]:
            yield from read_opening_entries(file, game)


def _lines(entries: Iterable[OpeningEntry], game: Game, plies: int | None) -> Iterator[BookLine]:
    progress = ProgressLog()
    for count, entry in enumerate(entries, 1):
        yield _book_line(entry, game, plies)
        progress.update("Read %s games and lines, up to %s", f"{count:,}", entry.place)


def _book_line(entry: OpeningEntry, game: Game, plies: int | None) -> BookLine:
    """An entry as a legal line. The moves in a position such as Connect Four's `4453` count."""
    position, moves = entry.opening
    plies = plies or (GAME_PLIES if entry.is_game else None)
    try:
        start = Opening(position).state(game)
        played = start.play_on().play_all(moves[:plies]).moves
    except InputError as error:
        raise InputError(f"{entry.place}: {error}") from None
    legal = itertools.takewhile(lambda move: not game.is_null_move(move), played[:plies])
    root, kept = start.history()[0], tuple(legal)
    name = entry.name if len(kept) == len(start.moves) + len(moves) else ""
    return BookLine("" if root == game.start() else root.position, kept, entry.weight, name)


def open_book(game: Game | str, path: StrPath | None = None) -> Book:
    """The book that ships for a game, or a `.book` file, a Polyglot `.bin` or a book's source."""
    game = as_game(game)
    game.require_no_chance("an opening book")
    if path is None:
        if game.description.book is None:
            raise OptionError(f"no book ships for {game.name}; build one, and name its file")
        return _opened(as_game(game.origin.source), game.description.book, ())
    path = user_path(path)
    with os_errors_as(f"cannot read {path}"):
        files = [path.stat(), *(file.stat() for file in sorted(path.glob("*")))]
    return _opened(game, path, tuple((f.st_ino, f.st_mtime_ns, f.st_size) for f in files))


@functools.lru_cache(maxsize=8)
def _opened(game: Game, path: Path, revision: object) -> Book:
    """Players share a book, which is read again only if its file has changed."""
    if path.suffix.lower() == _POLYGLOT_SUFFIX:
        from plyforge.players.books.polyglot import PolyglotBook

        return PolyglotBook(path, game)
    if path.suffix.lower() == storage.SUFFIX:
        return storage.load(path, game)
    return build_book(game, path)


def opening_name(state: State, table: Book | StrPath | None = None) -> str | None:
    """The opening that is being played, such as "C60 Ruy Lopez", or None if it has no name.

    The names are those of the game's own book, or of `table`: an ECO table, a folder of them, or a
    book that was built from one, open or not.
    """
    description = state.game.description
    if table is None and description.book is None:
        return None
    # A table's lines begin at the usual start, whatever start this game's options choose.
    game = state.game.origin.source if description.start_options else state.game
    book = table if isinstance(table, Book) else open_book(game, table)
    if not book._names:
        raise InputError(f"{table} names no openings")
    return book.name(state)
