"""A pattern model, and its file.

plyforge patterns 1     the format's version, which also covers the features
then, compressed by zlib, whose checksum finds damage:
  one line of JSON      how the model was made, and how many patterns each table has
  for each table        the gaps between its sorted keys (uint32), then the weights of the
                        facts and of the patterns (int16); each array byte plane by byte plane
"""

import functools
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.errors import InputError
from plyforge.files import replacing
from plyforge.games.go.patterns.weights import FACT_SLOTS, Words, empty_weights, fill, halves
from plyforge.jit import announcing

FORMAT = 1
SUFFIX = ".patterns"
SHIPPED = Path(__file__).parent / "data" / f"professional{SUFFIX}"

_MARK = b"plyforge patterns "
_MOST_BYTES = 1 << 26  # unpacked; several times what learning keeps
_STEPS = 32  # in a weight of 1
_KEYS, _WEIGHTS = np.dtype("<u4"), np.dtype("<i2")


@dataclass(frozen=True, eq=False)
class PatternModel:
    full: Words
    quick: Words
    made: Mapping[str, Any]


def write_patterns(model: PatternModel, path: Path) -> None:
    counts, arrays = [], []
    for words in (model.full, model.quick):
        keys, weights = halves(words)
        slots = np.flatnonzero(keys)
        slots = slots[np.argsort(keys[slots])]
        weights = np.concatenate((weights[:FACT_SLOTS], weights[slots]))
        counts.append(len(slots))
        arrays.append(np.diff(keys[slots], prepend=0).astype(_KEYS))
        arrays.append(np.rint(weights * _STEPS).astype(_WEIGHTS))
    card = json.dumps({"made": model.made, "patterns": counts}).encode()
    planes = (array.view(np.uint8).reshape(-1, array.itemsize).T.tobytes() for array in arrays)
    with replacing(path) as stream:
        stream.write(b"%s%d\n" % (_MARK, FORMAT) + zlib.compress(b"".join([card, b"\n", *planes])))


def is_pattern_file(path: Path) -> bool:
    """Whether a file's name or first bytes say that it is a pattern model."""
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    try:
        with path.open("rb") as stream:
            return stream.read(len(_MARK)) == _MARK
    except OSError:
        return False


def read_patterns(path: Path) -> PatternModel:
    """Kernels hold the addresses of a model's tables, so each stays loaded. Raises InputError."""
    try:
        return _loaded(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the pattern model {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except (zlib.error, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged, or has been cut short") from None


@functools.cache
def _loaded(contents: bytes) -> PatternModel:
    heading, _, packed = contents.partition(b"\n")
    if not heading.startswith(_MARK):
        raise InputError("is not a pattern model")
    if (version := int(heading.removeprefix(_MARK))) != FORMAT:
        raise InputError(
            f"is a pattern model of format {version}, and this plyforge reads format {FORMAT}"
        )
    unpacker = zlib.decompressobj()
    line, _, rest = unpacker.decompress(packed, _MOST_BYTES).partition(b"\n")
    if not unpacker.eof:
        raise ValueError("the stream does not end")
    card, tables = json.loads(line), []
    for count in card["patterns"]:
        gaps, rest = _take(rest, _KEYS, count)
        weights, rest = _take(rest, _WEIGHTS, FACT_SLOTS + len(gaps))
        tables.append(table_of(np.cumsum(gaps, dtype=np.uint32), weights / _STEPS))
    if rest:
        raise ValueError("the counts do not account for all the data")
    full, quick = tables
    return PatternModel(full, quick, card["made"])


def _take(contents: bytes, dtype: np.dtype[Any], count: int) -> tuple[Any, bytes]:
    if not 0 <= count <= len(contents):
        raise ValueError("an impossible count")
    size = count * dtype.itemsize
    planes = np.frombuffer(contents, np.uint8, size).reshape(dtype.itemsize, count)
    return planes.T.copy().view(dtype).ravel(), contents[size:]


def table_of(keys: Any, weights: Any) -> Words:
    """`weights` has those of the facts, and then one for each key."""
    words: Any = empty_weights(len(keys))
    with announcing("the patterns of go"):
        fill(words, keys, weights)
    return words  # type: ignore[no-any-return]
