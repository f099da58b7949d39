"""Reading records from files, folders, archives and text."""

import functools
import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from plyforge.core.game import Game
from plyforge.errors import InputError, OptionError, RulesError
from plyforge.games import catalog
from plyforge.records import decoding, formats, tags
from plyforge.records.archives import InputFile, OnError, input_files
from plyforge.records.errors import Place, RecordError
from plyforge.records.model import GameRecord
from plyforge.records.parsed import ParsedGame
from plyforge.records.text import TextStream

_log = logging.getLogger("plyforge")
_COMPRESSED = (".gz", ".xz", ".bz2", ".zst")
# A hint for the guess at an encoding.
_COUNTRIES = {"kif": b"jp", "ki2": b"jp"}

# A game that has been found. Calling it does the slower work of checking its moves.
LazyRecord = Callable[[], GameRecord]


def read_records(
    path: str | os.PathLike[str],
    game: Game | str | None = None,
    *,
    encoding: str | None = None,
    on_error: OnError | None = None,
) -> Iterator[GameRecord]:
    """The games in a file, folder or archive, one at a time. The path `-` is standard input.

    With `game`, only records of that game are read; a user's game cannot be read without it.
    `encoding` overrides what a file declares, or what is guessed if it declares nothing.

    A game that cannot be read at all, or such a file in a folder or archive, is handed to
    `on_error` or else logged, and the rest follow. RecordError is raised if `path` itself cannot be
    read, or if it yields no game and there is no `on_error`.
    """
    find = functools.partial(lazy_records, Path(path), _wanted_game(game), encoding)
    return _records(find, on_error)


def parse_records(
    text: str, game: Game | str | None = None, *, on_error: OnError | None = None
) -> Iterator[GameRecord]:
    """The games in a string, as `read_records` would read them from a file."""
    blocks = (text[start : start + 65536] for start in range(0, len(text), 65536))
    games = games_in_text(TextStream(blocks), "", _wanted_game(game), is_expected=True)
    return _records(lambda _: games, on_error)


def read_record(
    path: str | os.PathLike[str],
    game: Game | str | None = None,
    *,
    number: int = 1,
    encoding: str | None = None,
) -> GameRecord:
    """One game of a file, folder or archive, counting from 1. Raises RecordError."""
    if number < 1:
        raise OptionError(f"games are numbered from 1, so there is no game {number}")
    count, games = 0, lazy_records(Path(path), _wanted_game(game), encoding, _log.warning)
    for count, resolve in enumerate(games, 1):
        if count == number:
            return resolve()
    raise RecordError(f"there is no game {number}: the last is game {count}", Place(str(path)))


def on_own_board(record: GameRecord) -> GameRecord:
    """The record, with the options of its game changed to those of the board that it is on.

    SGF is read as one game whatever its size, but a player or a network is made for one size.
    """
    game = record.game
    options = record.start.board_options()
    if options.items() <= game.options.items():
        return record
    own_game = catalog.game(game.origin.source, **options)
    return replace(record, start=own_game.position(record.start.position))


def _wanted_game(game: Game | str | None) -> Game | None:
    return None if game is None else catalog.as_game(game)


def _records(
    find: Callable[[OnError], Iterator[LazyRecord]], on_error: OnError | None
) -> Iterator[GameRecord]:
    # Without a handler, the first error is held back: if no game follows, it is the one to raise.
    held: list[RecordError] = []
    has_yielded = False

    def log(error: RecordError) -> None:
        (_log.warning if held or has_yielded else held.append)(error)

    for resolve in find(on_error or log):
        try:
            record = resolve()
        except RecordError as error:
            (on_error or log)(error)
            continue
        if held:
            _log.warning(held.pop())
        has_yielded = True
        yield record
    if held:
        raise held[0]


def lazy_records(
    path: Path, game: Game | None, encoding: str | None, on_error: OnError
) -> Iterator[LazyRecord]:
    """Each game in a path, before its moves are checked. One that is skipped costs little."""
    codec = encoding and decoding.codec_named(encoding)
    if encoding and not codec:
        raise OptionError(f"unknown encoding {encoding!r}; try utf-8, cp1252, shift_jis or gbk")
    is_empty = True
    for file in input_files(path, on_error):
        is_expected = not file.is_member or suffix_of(file.name) in formats.READABLE
        try:
            for resolve in games_in_text(text_of(file, codec), file.name, game, is_expected):
                is_empty = False
                yield resolve
        except RecordError as error:
            if not file.is_member:
                raise
            on_error(error)
    if is_empty:
        cause = f"no game record was found in it; {formats.READABLE_IN_WORDS}"
        raise RecordError(cause, Place(str(path)))


def text_of(file: InputFile, codec: str | None = None) -> TextStream:
    blocks = decoding.decoded(file.read, codec, _COUNTRIES.get(suffix_of(file.name)))
    return TextStream(blocks, is_decoded=True)


def suffix_of(name: str) -> str:
    stem, _, suffix = name.lower().rpartition(".")
    return stem.rpartition(".")[2] if f".{suffix}" in _COMPRESSED else suffix


def games_in_text(
    text: TextStream, name: str, game: Game | None, is_expected: bool
) -> Iterator[LazyRecord]:
    """A file that is not `is_expected` to be a record, such as a README, may hold none."""
    number = 0
    try:
        parse = formats.parser_for(text.head)
        for number, parsed in enumerate(parse(text, game, suffix_of(name)) if parse else (), 1):
            while text.warnings and text.warnings[0][0] <= parsed.last_line:
                parsed.warn(*text.warnings.popleft())
            remarks = [Place(name, 0, line).say(words) for line, words in text.passed_over]
            text.passed_over.clear()
            text.next_game()
            yield functools.partial(
                _record_of, parsed, game, Place(name, number, parsed.line), remarks
            )
    except RecordError as error:
        raise RecordError(error.cause, Place(name, number + 1, error.place.line)) from None
    if number == 0 and is_expected:
        raise RecordError(_why_no_record(text.head), Place(name))
    if number == 0:
        _log.info("%s is passed over: it is not a game record.", name)


def _why_no_record(head: str) -> str:
    if "\0" in head and not formats.is_binary(head):
        return f"{formats.NOT_A_RECORD}. If it is UTF-16 with no byte-order mark, name the encoding"
    return formats.NOT_A_RECORD if head.strip() else "the file is empty"


def _record_of(
    parsed: ParsedGame, game: Game | None, place: Place, passed_over: list[str]
) -> GameRecord:
    try:
        start = parsed.resolve(game)
    except RulesError:
        raise
    except RecordError as error:
        line = error.place.line or place.line
        raise RecordError(error.cause, place._replace(line=line)) from None
    except InputError as error:
        raise RecordError(str(error), place) from None
    for message in tags.standardize(start.game, parsed.tags):
        parsed.warn(parsed.line, message)
    by_line = sorted(parsed.warnings, key=lambda warning: warning[0])
    warnings = [place._replace(line=line).say(message) for line, message in by_line]
    faults = {k: place._replace(line=line).say(cause) for k, (line, cause) in parsed.faults.items()}
    return GameRecord(start, parsed.tags, parsed.root, warnings, place, passed_over, faults)
