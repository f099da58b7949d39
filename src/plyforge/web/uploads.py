"""Making records of what a visitor pastes or opens: a position, some moves, or a file of games."""

import base64
import io
import itertools
import re
from contextlib import suppress

from plyforge.core.game import Game
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError
from plyforge.games.catalog import BUILT_IN, BY_POPULARITY
from plyforge.records import GameRecord, formats, parse_records
from plyforge.records.archives import is_archive
from plyforge.records.decoding import decoded
from plyforge.records.text import TextStream
from plyforge.web import limits
from plyforge.web.library import Library

_VARIANT = re.compile(r'\[\s*Variant\s*"([^"]*)"', re.IGNORECASE)
_MOST_VARIANTS = 4
# Two words running, a phrase in a script with no spaces, or bytes that are no text.
_PROSE = re.compile(
    r"(?<!\S)[^\W\d_]{3,20}[,.]?\s+[^\W\d_]{2,20}\b|[^\W\d_\x00-\x7f]{10}|\ufffd|\0"
)


def require_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise InputError(f"that is {size:,} bytes, and the limit is {limits.UPLOAD_BYTES:,}")


def text_of_file(in_base64: str) -> str:
    """A file's text, in whichever encoding it has."""
    try:
        contents = base64.b64decode(in_base64, validate=True)
    except ValueError:
        raise InputError("the file did not arrive whole") from None
    require_size(len(contents))
    if is_archive(contents):
        raise InputError("that is an archive; unpack it, and open a record from it")
    text = "".join(TextStream(decoded(io.BytesIO(contents).read)).blocks())
    if not text.strip():
        raise InputError("the file is empty")
    if formats.is_binary(text):
        raise InputError(formats.NOT_A_RECORD)
    return text


def records_in(text: str, likely: Game, library: Library) -> list[GameRecord]:
    """The first games in a text. They are of the `likely` game unless it says otherwise."""
    text = text.strip().removeprefix("\ufeff")
    for key in BY_POPULARITY:
        pattern = library.game(key).description.appearance.position_pattern
        if pattern and (found := re.fullmatch(pattern, text)):
            game = library.game(key, likely.display if key == likely.name else None)
            return [GameRecord.of(game.position(found[1]))]
    if not text:
        return [GameRecord(likely.start())]
    if formats.parser_for(text[:65536]) is None:
        return [_position_or_moves(text, likely)]
    _admit_variants(text, library)
    games = [likely, None] if likely.display else [None, likely]
    return _best_reading(text, list(dict.fromkeys([*games, *library.own_games.values()])))


def _best_reading(text: str, games: list[Game | None]) -> list[GameRecord]:
    """Read as the wrong game, a record is refused, or cut short with a warning."""
    readings, errors = [], []
    for game in games:
        try:
            readings.append(_first_records(text, game))
        except InputError as error:
            errors.append(error)
        if readings and not readings[-1][0].warnings:
            break
    if not readings:
        raise errors[0]
    return max(readings, key=lambda records: len(records[0].moves))


def _first_records(text: str, game: Game | None) -> list[GameRecord]:
    errors: list[InputError] = []

    def note(error: InputError) -> None:
        errors.append(error)
        if len(errors) > limits.GAMES_LISTED:
            raise errors[0]

    records = list(itertools.islice(parse_records(text, game, on_error=note), limits.GAMES_LISTED))
    if not records:
        raise errors[0]
    records[0].warnings += [f"Left out: {error}" for error in errors]
    return records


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
    if len(built_in) > _MOST_VARIANTS:
        raise InputError(f"a file may hold games of at most {_MOST_VARIANTS} variants")
    for spec in built_in:
        library.game(spec.kind.lower(), spec.options)
