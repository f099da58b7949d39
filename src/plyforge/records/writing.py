"""Writing records to text and to files."""

import gzip
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from plyforge.errors import MoveError, PositionError
from plyforge.files import replacing
from plyforge.records import formats
from plyforge.records.errors import Place, RecordError, excerpt
from plyforge.records.model import GameRecord, has_variations

SUFFIXES = [f".{name}{packing}" for packing in ("", ".gz") for name in formats.FORMATS]


def record_text(record: GameRecord, format: str | None = None) -> str:
    """A record in the named format, such as "ki2", or by default in its game's own."""
    try:
        return formats.format_for(record, format).write(record)
    except (MoveError, PositionError) as error:
        raise RecordError(f"the record cannot be written: {error}", record.place) from None


def encoded(records: Iterable[GameRecord], format: str | None) -> Iterator[bytes]:
    """The bytes of a file of records, a game at a time."""
    first: formats.Format | None = None
    for record in records:
        chosen = formats.format_for(record, format)
        if first not in (None, chosen):
            raise RecordError("games of different formats cannot share a file", record.place)
        text = (chosen.between_games if first else chosen.preamble) + record_text(record, format)
        first = chosen
        try:
            yield text.encode(chosen.encoding)
        except UnicodeEncodeError as error:
            remedy = "" if chosen.encoding == "utf-8" else f"; {format}u, which is UTF-8, can"
            characters = excerpt(text[error.start : error.end])
            cause = f"{chosen.encoding} cannot hold {characters}{remedy}"
            raise RecordError(cause, record.place) from None


def format_of(path: Path, format: str | None = None) -> str | None:
    """The format in which a file of this name is written; None leaves it to the game."""
    suffix = (path.with_suffix("") if path.suffix.lower() == ".gz" else path).suffix.lower()[1:]
    if suffix in ("zip", "tar", "tgz", "xz", "bz2", "zst", "7z", "rar"):
        raise RecordError("of the archives, only .gz is written", Place(str(path)))
    if suffix in formats.READABLE and suffix not in formats.FORMATS:
        raise RecordError(f"{suffix} is read, but not written", Place(str(path)))
    format = None if format is None else formats.format_named(format)
    if suffix not in formats.FORMATS:
        return format
    # .kifu is KIF too, and the name of the file decides its encoding.
    if format is not None and format[:3] != suffix[:3]:
        raise RecordError(f"its name says {suffix}, so it cannot hold {format}", Place(str(path)))
    return suffix


def loses_variations(record: GameRecord, format: str | None) -> bool:
    return has_variations(record) and not formats.format_for(record, format).holds_variations


def write_records(
    path: str | os.PathLike[str],
    records: GameRecord | Iterable[GameRecord],
    format: str | None = None,
) -> int:
    """Replace a file with these records, atomically, and return their number.

    The format is `format`, or the one that the file's name ends in, or the game's own. A name that
    ends in `.gz` is compressed.
    """
    path = Path(path)
    is_compressed = path.suffix.lower() == ".gz"
    format = format_of(path, format)
    count = 0
    try:
        with (
            replacing(path) as file,
            gzip.GzipFile("", "wb", fileobj=file) if is_compressed else nullcontext(file) as stream,
        ):
            for game in encoded([records] if isinstance(records, GameRecord) else records, format):
                stream.write(game)
                count += 1
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise RecordError(f"cannot be written: {error.strerror}", Place(str(path))) from None
    return count
