"""What the readers of other programs' weights share."""

import contextlib
from collections.abc import Iterator

import numpy as np

from plyforge.nets.graph import Floats
from plyforge.nets.model_file import ModelError


class DamagedWeightsError(Exception):
    """Says how a file is damaged."""


class UnsupportedWeightsError(Exception):
    """Says why an undamaged file cannot be run."""


@contextlib.contextmanager
def as_model_errors(name: str, kind: str) -> Iterator[None]:
    """Report either as a ModelError that names the file, and its kind and version."""
    try:
        yield
    except DamagedWeightsError as error:
        raise ModelError(f"{name} is a damaged {kind}: {error}") from None
    except UnsupportedWeightsError as reason:
        raise ModelError(f"{name} is a {kind} that plyforge cannot run: {reason}") from None


def parse_floats(words: list[bytes], where: str) -> Floats:
    try:
        with np.errstate(over="ignore"):
            return finite(np.array(words, np.float32), where)
    except ValueError:
        raise DamagedWeightsError(f"{where} has a weight that is not a number") from None


def finite(values: Floats, where: str) -> Floats:
    if not np.isfinite(values).all():
        raise DamagedWeightsError(f"{where} has a weight that is not finite")
    return values
