"""Making a record of what a visitor pastes or opens: a position, some moves, or one game."""

import base64
import io
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from plyforge.core.game import Game
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError
from plyforge.games.catalog import BUILT_IN, BY_POPULARITY
from plyforge.records import GameRecord, RecordError, formats, parse_records
from plyforge.records.archives import is_archive
from plyforge.records.decoding import decoded
from plyforge.records.reading import on_own_board
from plyforge.records.text import TextStream
from plyforge.web import limits
from plyforge.web.library import Library
from plyforge.web.readings import MOST_VARIANTS, best_reading, candidates

_VARIANT = re.compile(r'\[\s*Variant\s*"([^"]*)"', re.IGNORECASE)
_HEAD_LETTERS = 65536  # in which a record shows its format
# Two words running, a phrase in a script with no spaces, or bytes that are no text.
_PROSE = re.compile(
    r"(?<!\S)[^\W\d_]{3,20}[,.]?\s+[^\W\d_]{2,20}\b|[^\W\d_\x00-\x7f]{10}|\ufffd|\0"
)


def require_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise InputError(f"that is {size:,} bytes, and the limit is {limits.UPLOAD_BYTES:,}")


def bytes_of(in_base64: str) -> bytes:
    try:
        return base64.b64decode(in_base64, validate=True)
    except ValueError:
        raise InputError("the file did not arrive whole") from None


def text_of_file(contents: bytes) -> str:
    """A file's text, in whichever encoding it has."""
    require_size(len(contents))
    if is_archive(contents):
        raise InputError("this file is packed: unpack it, and open what it holds")
    text = "".join(TextStream(decoded(io.BytesIO(contents).read)).blocks())
    if not text.strip():
        raise InputError("the file is empty")
    if formats.is_binary(text):
        raise InputError(formats.NOT_A_RECORD)
    return text


def has_several_games(text: str, likely: Game) -> bool:
    """Whether a second game follows the first, be either readable or not."""
    stream = TextStream([text])
    parse = formats.parser_for(text[:_HEAD_LETTERS])
    return parse is not None and any(itertools.islice(parse(stream, likely, ""), 1, 2))


def record_in(text: str, likely: Game, library: Library) -> GameRecord:
    """The first game in a text. It is of the `likely` game unless it says otherwise."""
    text = text.strip().removeprefix("\ufeff")
    for key in BY_POPULARITY:
        pattern = library.game(key).description.appearance.position_pattern
        if pattern and (found := re.fullmatch(pattern, text)):
            game = likely if key == likely.name else library.game(key)
            return GameRecord.of(game.position(found[1]))
    if not text:
        return GameRecord(likely.start())
    if formats.parser_for(text[:_HEAD_LETTERS]) is None:
        return _position_or_moves(text, likely)
    _admit_variants(text, library)
    games = candidates(likely, library.own_games.values())
    return best_reading(lambda game: next(parse_records(text, game)), games)[1]


def records_in(
    text: str, likely: Game, library: Library, on_fault: Callable[[str], object]
) -> Iterator[GameRecord]:
    """All the games in a text, read as the first is. `on_fault` is told of each bad one."""

    def note(error: InputError) -> None:
        on_fault(f"Left out: {error}")

    def read_first(game: Game | None) -> GameRecord:
        errors: list[RecordError] = []
        for record in parse_records(text, game, on_error=errors.append):
            return record
        raise errors[0]

    _admit_variants(text, library)
    game, _ = best_reading(read_first, candidates(likely, library.own_games.values()))
    return (as_offered(record, library) for record in parse_records(text, game, on_error=note))


def as_offered(record: GameRecord, library: Library) -> GameRecord:
    """The record on its own board. One whose rules are not on offer is refused."""
    fitted = on_own_board(record)
    library.game(fitted.game.name, fitted.game.origin.options)
    return fitted


def _position_or_moves(text: str, game: Game) -> GameRecord:
    try:
        return GameRecord.of(game.position(text))
    except InputError:
        with suppress(InputError):
            return GameRecord.of(game.start().play_on().play_all(text))
        if _PROSE.search(text):
            raise InputError(formats.NOT_A_RECORD) from None
        raise


def _admit_variants(text: str, library: Library) -> None:
    """A record may name a built-in game with options, which must pass like any others."""
    specs = [parse_spec(variant) for variant in set(_VARIANT.findall(text))]
    built_in = [spec for spec in specs if spec.kind.lower() in BUILT_IN]
    if len(built_in) > MOST_VARIANTS:
        raise InputError(f"a file may hold games of at most {MOST_VARIANTS} variants")
    for spec in built_in:
        library.game(spec.kind.lower(), spec.options)
