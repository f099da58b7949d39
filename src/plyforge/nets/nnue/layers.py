"""The weights of a quantised NNUE: as a file holds them, and as a search's threads share them."""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core.memory import aligned_zeros
from plyforge.jit import Array, Record, RecordAt, field
from plyforge.jit.vectors import LANES

MAX_ACTIVATION = 255
"""The quantised 1.0 of the accumulators (QA), at which SCReLU clips."""
MAX_OUTPUT_WEIGHT = 127
"""So that an output weight times a hidden unit fits in 16 bits."""
MAX_WIDTH = 1024
UNITS_PER_VECTOR = 2 * LANES
MAX_WEIGHTS = 1 << 27
"""Of a feature transformer."""
ZERO_ROW, BIAS_ROW, FIRST_INPUT_ROW = range(3)


class Layers(NamedTuple):
    """A quantised NNUE. The names of the fields are keys in evaluation files."""

    rows: Any  # the feature transformer, int16 [king bucket * inputs + input][width]
    bias: Any  # its bias, int16 [width]
    output: Any  # the output layer's weights, int16 [output bucket][us, them][width]
    offset: Any  # its bias in evaluation units, [output bucket]
    multiplier: Any  # turns its sum into evaluation units, times 2**32


class SharedWeights:
    """Layers as kernels read them. Each row starts a cache line, and is padded to whole vectors."""

    def __init__(self, layers: Layers, inputs: int) -> None:
        self.layers, self.bucket_rows = layers, inputs
        used = len(layers.bias)
        self.width = -(-used // UNITS_PER_VECTOR) * UNITS_PER_VECTOR
        self.rows = aligned_zeros((FIRST_INPUT_ROW + len(layers.rows), self.width), np.int16)
        self.rows[BIAS_ROW, :used], self.rows[FIRST_INPUT_ROW:, :used] = layers.bias, layers.rows
        self.output = aligned_zeros((len(layers.output), 2, self.width), np.int16)
        self.output[..., :used] = layers.output


class _WeightsView(Record):
    """It is never made: it only gives a type to an address."""

    values: Array[int] = field(np.int16, 2 * MAX_WEIGHTS)


weights_at = RecordAt(_WeightsView)
