"""Reading the layers in a KataGo model file.

The file is a stream of words. Each layer has a name, some sizes and then its weights, which are
either more words or, in a `.bin` file, `@BIN@` and little-endian floats.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from plyforge.games.go.points import MAX_SIZE
from plyforge.nets.graph import Affine, Floats
from plyforge.nets.weights import DamagedWeightsError, UnsupportedWeightsError, finite, parse_floats

_WORD = re.compile(rb"\s*(\S{1,200})")
_BINARY = re.compile(rb"\s*@BIN@")
_LONGEST_NUMBER = 64
_ACTIVATIONS = ("identity", "relu", "mish", "silu")


@dataclass(frozen=True)
class Conv:
    weights: Floats  # [output, input, row, column]
    dilation: tuple[int, int]


@dataclass(frozen=True)
class RmsNorm:
    epsilon: float
    spans_board: bool  # or else each point is normalised by itself
    affine: Affine


class KataGoReader:
    """Each method reads the next item, and raises DamagedWeightsError if it is wrong."""

    def __init__(self, contents: bytes) -> None:
        self._contents, self._offset = contents, 0
        self.model_name = self._layer = self.word()
        self.version = self.integer()

    def word(self) -> str:
        found = _WORD.match(self._contents, self._offset)
        if found is None:
            raise DamagedWeightsError("it ends too soon")
        self._offset = found.end()
        return found[1].decode("ascii", "replace")

    def integer(self) -> int:
        word = self.word()
        if not re.fullmatch("[0-9]{1,9}", word):
            raise self.damaged(f"has {word[:20]!r} where a whole number belongs")
        return int(word)

    def number(self) -> float:
        return float(parse_floats([self.word().encode()], self._layer)[0])

    def positive_number(self) -> float:
        if (found := self.number()) <= 0:
            raise self.damaged(f"has {found} where a positive number belongs")
        return found

    def size(self, wanted: int | None = None) -> int:
        found = self.integer()
        if found == 0 or wanted not in (None, found):
            raise self.damaged(f"has a size of {found}" + (f", not {wanted}" if wanted else ""))
        return found

    def unused_options(self, count: int) -> None:
        if any(self.integer() for _ in range(count)):
            raise UnsupportedWeightsError("it uses an option of a later KataGo")

    def end(self) -> None:
        if self._contents[self._offset :].strip():
            raise DamagedWeightsError("it goes on after its last layer")

    def conv(self, inputs: int, outputs: int | None = None) -> Conv:
        self._start_layer()
        shape = self.size(), self.size(), self.size(inputs), self.size(outputs)
        dilation = self.size(), self.size()
        if shape[0] % 2 == 0 or shape[1] % 2 == 0:
            raise self.damaged("is a convolution with no centre")
        if max(dilation) > MAX_SIZE:
            raise self.damaged("is a convolution wider than any board")
        return Conv(self._floats(*shape).transpose(3, 2, 0, 1), dilation)

    def matrix(self, inputs: int, outputs: int | None = None) -> Floats:
        """[output, input]."""
        self._start_layer()
        return self._floats(self.size(inputs), self.size(outputs)).T

    def bias(self, channels: int) -> Floats:
        return self.table(channels)

    def table(self, *shape: int) -> Floats:
        self._start_layer()
        return self._floats(*map(self.size, shape))

    def named_number(self) -> float:
        self._start_layer()
        return self.positive_number()

    def token_norm(self, channels: int) -> tuple[float, Floats]:
        """The epsilon and the gains of the RMS normalisation in a transformer block."""
        self._start_layer()
        self.size(channels)
        return self.positive_number(), self._floats(channels)

    def rms_norm(self, channels: int) -> RmsNorm:
        self._start_layer()
        self.size(channels)
        epsilon, spans_board = self.positive_number(), self.integer()
        if self.integer():
            raise UnsupportedWeightsError("its RMS normalisation puts the channels in groups")
        affine = Affine(self._floats(channels), self._floats(channels))
        return RmsNorm(epsilon, bool(spans_board), affine)

    def norm(self, channels: int) -> Affine:
        self._start_layer()
        self.size(channels)
        epsilon, has_gain, has_bias = self.number(), self.integer(), self.integer()
        mean, variance = self._floats(channels), self._floats(channels)
        if (variance + epsilon <= 0).any():
            raise self.damaged("has a negative variance")
        gain = self._floats(channels) if has_gain else 1.0
        bias = self._floats(channels) if has_bias else 0.0
        return Affine.of_batch_norm(mean, variance, gain, bias, epsilon)

    def activation(self) -> str:
        self._start_layer()
        word = self.word() if self.version >= 11 else "relu"
        kind = word.removeprefix("ACTIVATION_").lower()
        if kind not in _ACTIVATIONS:
            raise UnsupportedWeightsError(f"it has an unknown activation, {word[:40]!r}")
        return kind

    def _start_layer(self) -> None:
        if not (name := self.word()).isprintable():
            raise self.damaged(f"is followed by {name[:20]!r} where a layer's name belongs")
        self._layer = name

    def _floats(self, *shape: int) -> Floats:
        count = math.prod(shape)
        if count > len(self._contents) - self._offset:
            raise self.damaged("is cut short")
        marker = _BINARY.match(self._contents, self._offset)
        values = self._binary(marker.end(), count) if marker else self._text(count)
        return values.reshape(shape)

    def _binary(self, start: int, count: int) -> Floats:
        self._offset = start + 4 * count
        if self._offset > len(self._contents):
            raise self.damaged("is cut short")
        return finite(np.frombuffer(self._contents, "<f4", count, start), self._layer)

    def _text(self, count: int) -> Floats:
        text = self._contents[self._offset : self._offset + (count + 1) * _LONGEST_NUMBER]
        words = text.split(None, count)
        if len(words) < count:
            raise self.damaged("is cut short")
        self._offset += len(text) - (len(words.pop()) if len(words) > count else 0)
        return parse_floats(words, self._layer)

    def damaged(self, what: str) -> DamagedWeightsError:
        return DamagedWeightsError(f"{self._layer[:60]} {what}")
