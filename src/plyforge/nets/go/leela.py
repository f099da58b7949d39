"""Converting Leela Zero's weights to ONNX. The file has a version, and then a line for each array.

The network is AlphaGo Zero's. A convolution has four lines: weights, biases, means and variances.
In version 2, which is for ELF OpenGo's networks, the value is Black's and not the mover's.
"""

import math

import numpy as np

from plyforge.games.go.features import history as features
from plyforge.games.go.points import MIN_SIZE
from plyforge.nets.graph import Affine, Floats, Graph, Tensor
from plyforge.nets.model_file import Card, Model
from plyforge.nets.weights import DamagedWeightsError, UnsupportedWeightsError, parse_floats

_LINES_OUTSIDE_BLOCKS, _LINES_PER_BLOCK = 18, 8
_LINES_AFTER_POLICY = 8


def convert(contents: bytes, name: str) -> Model:
    """`contents` is not compressed, and begins with the version."""
    first, *lines = filter(bytes.strip, contents.splitlines())
    version = int(first)
    if version not in (1, 2):
        raise UnsupportedWeightsError("it reads versions 1 and 2")
    builder = _LeelaBuilder(lines)
    graph = builder.build(is_value_blacks=version == 2)
    made = {"program": "Leela Zero", "version": version}
    return Model(graph.model(), Card("go", {"size": builder.size}, features.LEELA, 1, made), name)


class _LeelaBuilder:
    """Leela Zero counts rows from the bottom, so each board among the weights is flipped."""

    def __init__(self, lines: list[bytes]) -> None:
        self._blocks, left_over = divmod(len(lines) - _LINES_OUTSIDE_BLOCKS, _LINES_PER_BLOCK)
        if left_over or self._blocks < 0:
            raise DamagedWeightsError(f"its {len(lines)} lines of weights do not make whole layers")
        self._lines = enumerate(lines, start=2)
        self._channels = len(lines[1].split())
        self._hidden = len(lines[-3].split())
        self.size = math.isqrt(len(lines[-1 - _LINES_AFTER_POLICY].split()) - 1)
        if self.size < MIN_SIZE:
            raise DamagedWeightsError("its policy fits no board")
        self._graph = Graph()

    def build(self, is_value_blacks: bool) -> Graph:
        graph, channels = self._graph, self._channels
        planes = graph.input("planes", features.LEELA_PLANES, self.size, self.size)
        trunk = graph.relu(self._conv(planes, channels, features.LEELA_PLANES, 3))
        for _ in range(self._blocks):
            inner = graph.relu(self._conv(trunk, channels, channels, 3))
            trunk = graph.relu(graph.add(self._conv(inner, channels, channels, 3), trunk))

        cells = self.size**2
        moves = np.append(np.arange(cells).reshape(self.size, -1)[::-1], cells)
        x, matrix, bias = self._head(trunk, 2, cells + 1)
        graph.output("policy", graph.dense(x, matrix[moves], bias[moves]), cells + 1)

        hidden = graph.relu(graph.dense(*self._head(trunk, 1, self._hidden)))
        value = graph.op("Tanh", graph.dense(hidden, self._next(1, self._hidden), self._next(1)))
        if is_value_blacks:
            colours = graph.channels(planes, features.BLACK_TO_MOVE, features.LEELA_PLANES)
            sign = graph.dense(graph.mean(colours), np.array([[1.0, -1.0]]))
            value = graph.op("Mul", value, sign)
        graph.output("value", graph.outcomes(value), 3)
        return graph

    def _conv(self, x: Tensor, outputs: int, inputs: int, side: int) -> Tensor:
        weights = self._next(outputs, inputs, side, side)[:, :, ::-1]
        bias, mean, variance = (self._next(outputs) for _ in range(3))
        if (variance < 0).any():
            raise DamagedWeightsError("it has a negative variance")
        return self._graph.conv(x, weights, bias, Affine.of_batch_norm(mean, variance))

    def _head(self, trunk: Tensor, planes: int, outputs: int) -> tuple[Tensor, Floats, Floats]:
        """A head's flattened planes, and the weights and bias of the dense layer after them."""
        x = self._graph.flatten(self._graph.relu(self._conv(trunk, planes, self._channels, 1)))
        matrix = self._next(outputs, planes, self.size, self.size)[:, :, ::-1]
        return x, matrix.reshape(outputs, -1), self._next(outputs)

    def _next(self, *shape: int) -> Floats:
        number, line = next(self._lines)
        values = parse_floats(line.split(), f"line {number}")
        if len(values) != math.prod(shape):
            raise DamagedWeightsError(
                f"line {number} has {len(values)} weights, not {math.prod(shape)}"
            )
        return values.reshape(shape)
