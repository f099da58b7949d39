"""What the readers of other programs' network files share: their errors, and checks of numbers."""

import numpy as np

from plyforge.nets.graph import Floats


class DamagedWeightsError(Exception):
    """Says how a file is damaged."""


class UnsupportedWeightsError(Exception):
    """Says why an undamaged file cannot be run."""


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
