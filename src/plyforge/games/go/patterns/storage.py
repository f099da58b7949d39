"""A pattern model, and its file.

The file is in the container of `plyforge.arrays`, and its version also covers the features. For
each of the two tables it has the gaps between the sorted keys (uint32), and the weights of the
features and then of the patterns (int16).
"""

import functools
import io
import json
import threading
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.arrays import ArrayFormat, Arrays, damaged
from plyforge.errors import InputError
from plyforge.files import os_errors_as
from plyforge.games.go.patterns import weights
from plyforge.games.go.patterns.weights import FEATURE_SLOTS, WeightTable
from plyforge.jit import announcing

FORMAT = ArrayFormat("patterns", version=2)
SUFFIX = ".patterns"
SHIPPED = Path(__file__).parent / "data" / f"professional{SUFFIX}"

_MARK = b"plyforge patterns "
_MAX_BYTES = 1 << 26  # unpacked; several times the largest model that training saves
_STEPS = 32  # weights are stored as multiples of 1 / _STEPS
_TABLES = ("full", "quick")
_GAPS, _WEIGHTS = np.dtype("<u4"), np.dtype("<i2")


@dataclass(frozen=True, eq=False)
class PatternModel:
    full: WeightTable
    quick: WeightTable
    made: Mapping[str, Any]


def write_patterns(model: PatternModel, path: Path) -> None:
    arrays = {}
    for name, words in zip(_TABLES, (model.full, model.quick), strict=True):
        keys, values = weights.keys_and_weights(words)
        slots = np.flatnonzero(keys)
        slots = slots[np.argsort(keys[slots])]
        values = np.concatenate((values[:FEATURE_SLOTS], values[slots]))
        arrays[f"{name}_gaps"] = np.diff(keys[slots], prepend=0).astype(_GAPS)
        arrays[f"{name}_weights"] = np.rint(values * _STEPS).astype(_WEIGHTS)
    FORMAT.write(path, {"made": model.made}, arrays)


def is_pattern_file(path: Path) -> bool:
    """Whether a file's name or first bytes say that it is a pattern model."""
    if path.suffix == SUFFIX or not path.is_file():
        return path.suffix == SUFFIX
    try:
        with path.open("rb") as stream:
            return stream.read(len(_MARK)) == _MARK
    except OSError:
        return False


_loading = threading.Lock()


def read_patterns(path: Path) -> PatternModel:
    """Kernels hold the addresses of a model's tables, so each stays loaded. Raises InputError."""
    # Without the lock two threads could each load it, and the cache would keep only one copy alive.
    with _loading, os_errors_as(f"cannot read the pattern model {path}"):
        return _loaded(path, path.read_bytes())


@functools.cache
def _loaded(path: Path, contents: bytes) -> PatternModel:
    heading, _, rest = contents.partition(b"\n")
    if not heading.startswith(_MARK):
        raise InputError(f"{path} is not a pattern model")
    if heading == _MARK + b"1":
        card, arrays = _from_version_1(path, rest)
    else:
        card, arrays = FORMAT.read_stream(io.BytesIO(contents), path)
    tables = []
    for name in _TABLES:
        gaps, values = (arrays.get(f"{name}_{part}", np.zeros(())) for part in ("gaps", "weights"))
        layout = gaps.dtype, gaps.ndim, values.dtype, values.shape
        if layout != (_GAPS, 1, _WEIGHTS, (FEATURE_SLOTS + gaps.size,)):
            raise damaged(path, "its keys and weights do not fit each other")
        tables.append(build_table(np.cumsum(gaps, dtype=np.uint32), values / _STEPS))
    full, quick = tables
    return PatternModel(full, quick, card.get("made", {}))


def _from_version_1(path: Path, packed: bytes) -> tuple[dict[str, Any], Arrays]:
    """One zlib stream: the card as a line of JSON, then each array, byte plane by byte plane."""
    unpacker, arrays = zlib.decompressobj(), {}
    try:
        line, _, rest = unpacker.decompress(packed, _MAX_BYTES).partition(b"\n")
        card = json.loads(line)
        for name, count in zip(_TABLES, card["patterns"], strict=True):
            arrays[f"{name}_gaps"], rest = _take(rest, _GAPS, count)
            arrays[f"{name}_weights"], rest = _take(rest, _WEIGHTS, FEATURE_SLOTS + count)
        if unpacker.eof and not rest:
            return card, arrays
    except (zlib.error, ValueError, LookupError, TypeError, RecursionError):
        pass
    raise InputError(f"{path} is damaged, or has been cut short")


def _take(contents: bytes, dtype: np.dtype[Any], count: int) -> tuple[Any, bytes]:
    if not 0 <= count <= len(contents):
        raise ValueError("an impossible count")
    size = count * dtype.itemsize
    planes = np.frombuffer(contents, np.uint8, size).reshape(dtype.itemsize, count)
    return planes.T.copy().view(dtype).ravel(), contents[size:]


def build_table(keys: Any, values: Any) -> WeightTable:
    """`values` has the weights of the features, and then one for each key."""
    words: Any = weights.empty_weights(len(keys))
    with announcing("the patterns of go"):
        weights.fill(words, keys, values)
    return words  # type: ignore[no-any-return]
