"""What the readers of other programs' weights share."""

import contextlib
from collections.abc import Iterator

import numpy as np

from plyforge.nets.graph import Floats
from plyforge.nets.model_file import ModelError


class Fault(Exception):
    """How a file is damaged."""


class Unsupported(Exception):
    """Why a sound file cannot be run."""


@contextlib.contextmanager
def blaming(name: str, kind: str) -> Iterator[None]:
    """Report either as a ModelError that names the file, and its kind and version."""
    try:
        yield
    except Fault as fault:
        raise ModelError(f"{name} is a damaged {kind}: {fault}") from None
    except Unsupported as reason:
        raise ModelError(f"{name} is a {kind} that plyforge cannot run: {reason}") from None


def parse_floats(words: list[bytes], where: str) -> Floats:
    try:
        with np.errstate(over="ignore"):
            return finite(np.array(words, np.float32), where)
    except ValueError:
        raise Fault(f"{where} has a weight that is not a number") from None


def finite(values: Floats, where: str) -> Floats:
    if not np.isfinite(values).all():
        raise Fault(f"{where} has a weight that is not finite")
    return values
