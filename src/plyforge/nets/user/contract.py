"""What a user's network must give for a batch of observations, all for the side to move.

    policy   [batch, actions]          logits, or probabilities, which need not sum to 1
    value    [batch] or [batch, 1]     the expected result, from -1 to 1
             [batch, 3]                a win, a draw and a loss, as logits or probabilities

Whether a head gives probabilities is decided once, from what it gives for the `Probe`.
"""

import functools
import logging
import random
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats, encode_states, move_indices, observations_of
from plyforge.errors import OptionError, PlyforgeError
from plyforge.games.user.definitions import exception_text
from plyforge.nets.model_file import ModelError

MIN_PROBABILITY = 1e-30  # its logarithm is finite
_PROBE_POSITIONS, _PROBE_STRIDE = 13, 5  # a count that no layer's size is likely to share
_MAX_CAUSE_LENGTH = 500
_ROUNDING = 1e-2  # enough for outputs in bfloat16
_MAX_LIKELY_MEAN = 0.25  # of values that are never negative, if they do run from -1 to 1

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class Probe:
    """A few positions from random games, which are the same each time."""

    planes: Floats
    extras: Floats
    legal: NDArray[np.bool_]

    @property
    def observations(self) -> Floats:
        return observations_of(self.planes, self.extras)


@functools.lru_cache(maxsize=8)
def probe_of(game: Game, encoding: Encoding) -> Probe:
    rng, start = random.Random(0), cast(CompiledState, game.start())
    state, states = start, list[CompiledState]()
    while len(states) < _PROBE_POSITIONS * _PROBE_STRIDE:
        state = state.after_rolls(rng)
        if state.outcome is None:
            states.append(state)
            state = state.play_code(rng.choice(state.legal_codes()))
        else:
            state = start
    states = states[::_PROBE_STRIDE]
    legal = np.zeros((len(states), encoding.policy_size), np.bool_)
    for row, state in zip(legal, states, strict=True):
        row[move_indices(encoding, state)] = True
    return Probe(*encode_states(encoding, states), legal)


@contextmanager
def blaming(network: str, shape: Sequence[int] = ()) -> Iterator[None]:
    """Raise an exception of a user's Python as a ModelError. `shape` is that of its input."""
    try:
        yield
    except (ModelError, OptionError):
        raise
    except (Exception, SystemExit) as error:
        given = f", given observations of the shape {tuple(shape)}," if shape else ""
        raise ModelError(f"the network {network}{given} raised {exception_text(error)}") from error


@contextmanager
def running(network: str, advice: str = "") -> Iterator[None]:
    """Raise an error of ONNX Runtime's, which have no common base, as a ModelError."""
    try:
        yield
    except (PlyforgeError, MemoryError):
        raise
    except Exception as error:
        cause = f"{one_line(error).rstrip('.')}. {advice}".strip()
        raise ModelError(f"ONNX Runtime cannot run the network {network}: {cause}") from None


def one_line(error: Exception) -> str:
    return textwrap.shorten(str(error), _MAX_CAUSE_LENGTH)


def heads_of(network: str, returned: object) -> dict[str, Any]:
    """What a function or a module returned, by name."""
    if isinstance(returned, tuple | list) and len(returned) == 2:
        return {"policy": returned[0], "value": returned[1]}
    if isinstance(returned, dict) and {"policy", "value"} <= returned.keys():
        return dict(returned)
    found = "None" if returned is None else f"one {type(returned).__name__}"
    if isinstance(returned, tuple | list):
        found = f"{len(returned)} values"
    elif isinstance(returned, dict):
        found = f"a dict of {list(returned)}"
    raise ModelError(f"the network {network} must return (policy, value), not {found}")


def check_shape(network: str, head: str, shape: Any, count: int, encoding: Encoding) -> None:
    """Refuse an output of the wrong shape for `count` observations."""
    rows = _row_shapes(head, encoding)
    is_squeezed = count == 1 and shape in rows
    if not (is_squeezed or (shape[:1] == (count,) and shape[1:] in rows)):
        wanted = " or ".join(str((count, *row)) for row in rows)
        raise ModelError(
            f"the network {network} gave {head} the shape {tuple(shape)} for a batch of {count}; "
            f"it must be {wanted}"
        )


def _row_shapes(head: str, encoding: Encoding) -> list[tuple[int, ...]]:
    if head == "value":
        return [(), (1,), (3,)]
    if head == "score":
        return [(2,)]
    return [(encoding.cells if head == "ownership" else encoding.policy_size,)]


def check_numbers(network: str, head: str, output: Floats) -> None:
    """Refuse a NaN or an infinity, except for the logit with which a policy rules out a move."""
    is_policy = head in ("policy", "reply")
    if not (output if is_policy else np.abs(output)).max() < np.inf:
        found = "a NaN" if np.isnan(output).any() else "an infinity"
        raise ModelError(f"the network {network} gave {found} in its {head}")


def check_range(network: str, values: Floats) -> None:
    if np.abs(values).max() > 1 + _ROUNDING:
        worst = values.flat[np.abs(values).argmax()]
        raise ModelError(
            f"the network {network} gave the value {worst:.4g}; a value runs from -1, a loss for "
            "the side to move, to 1"
        )


def warn_of_winning_chances(network: str, values: Floats) -> None:
    """Only a warning, since a network may really favour the side to move all over the probe."""
    if values.shape[1] == 1 and values.min() >= 0 and values.mean() > _MAX_LIKELY_MEAN:
        _log.warning(
            "The network %s gave no value below 0 when it was tried. A value runs from -1, a loss "
            "for the side to move, to 1; if it gives the probability p of a win, give 2p - 1",
            network,
        )


def are_probabilities(rows: Floats) -> bool:
    """Whether a head lies between 0 and 1, where logits could express almost no preference.

    The rows need not sum to 1, which they do not after a sigmoid or a mask. Zeros alone are taken
    for logits, and a head with one column is neither.
    """
    return bool(rows.shape[1] > 1 and rows.min() >= 0 and 0 < rows.max() <= 1 + _ROUNDING)
