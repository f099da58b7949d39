"""Converting Leela Chess Zero's convolutional networks, Maia's among them, to ONNX.

The network is AlphaZero's residual tower, whose blocks may end in squeeze-and-excitation (Hu et
al., 2018). Its head for the moves that are left is not used. The file gives no shapes, so each
layer's outputs are worked out from its inputs and its number of weights.
"""

import numpy as np

from plyforge.games.chess import lc0_encoding
from plyforge.games.chess.board import FIFTY_MOVES
from plyforge.games.chess.encoding import MOVE_PLANES
from plyforge.nets.chess import lc0_reader
from plyforge.nets.chess.lc0_reader import Message, numbers_of
from plyforge.nets.graph import Affine, Floats, Graph, Tensor
from plyforge.nets.model_file import Card, Model
from plyforge.nets.weights import DamagedWeightsError

MAGIC = b"\x0d\xc0\x01\x00\x00"
"""The first field of every file: the number 0x1c0."""

_SQUARES = 64
_POLICY_SIZE = MOVE_PLANES * _SQUARES


def convert(contents: bytes, name: str) -> Model:
    """`contents` is not compressed, and begins with MAGIC."""
    graph = _Lc0Builder(lc0_reader.read_net(contents)).build()
    card = Card("chess", {}, lc0_encoding.NAME, 1, {"program": "Leela Chess Zero"})
    return Model(graph.model(), card, name)


class _Lc0Builder:
    def __init__(self, net: Message) -> None:
        self._weights, self._format = net.weights, net.format.network_format
        self._graph = Graph()
        self._channels = 0  # the tower's, once its first layer has been read

    def build(self) -> Graph:
        trunk = self._input_layer()
        for number, block in enumerate(self._weights.blocks, start=1):
            trunk = self._block(trunk, block, f"block {number}")
        is_convolutional = self._format.policy == lc0_reader.CONVOLUTIONAL_POLICY
        policy = self._convolutional_policy if is_convolutional else self._classical_policy
        self._graph.output("policy", policy(trunk), _POLICY_SIZE)
        self._graph.output("value", self._value(trunk), 3)
        return self._graph

    def _input_layer(self) -> Tensor:
        planes = self._graph.input("planes", lc0_encoding.PLANES, 8, 8)
        weights, bias = _conv_weights(self._weights.input, "the input", lc0_encoding.PLANES, 3)
        # Lc0 counts the clock in plies. Ours runs to 1 as the other planes do, which int8 needs.
        weights[:, lc0_encoding.CLOCK] *= FIFTY_MOVES
        self._channels = len(weights)
        return self._activate(self._graph.conv(planes, weights, bias))

    def _block(self, trunk: Tensor, block: Message, where: str) -> Tensor:
        x = self._activate(self._tower_conv(trunk, block.first, where))
        x = self._tower_conv(x, block.second, where)
        if block.HasField("se"):
            x = self._squeeze_and_excite(x, block.se, where)
        return self._activate(self._graph.add(x, trunk))

    def _squeeze_and_excite(self, x: Tensor, se: Message, where: str) -> Tensor:
        """The planes' means give each plane a gate, which scales it, and a bias."""
        graph, channels = self._graph, self._channels
        squeeze = _dense_weights(se.squeeze_weights, se.squeeze_bias, where, channels)
        excite = _dense_weights(
            se.excite_weights, se.excite_bias, where, len(squeeze[0]), 2 * channels
        )
        both = graph.dense(self._activate(graph.dense(graph.mean(x), *squeeze)), *excite)
        gates = graph.activate(graph.channels(both, 0, channels), "sigmoid")
        gated = graph.op("Mul", x, graph.op("Unsqueeze", gates, [2, 3]))
        return graph.add_to_planes(gated, graph.channels(both, channels, 2 * channels))

    def _convolutional_policy(self, trunk: Tensor) -> Tensor:
        """Its planes are those of the encoding, and then a few of padding."""
        where = "the policy head"
        x = self._activate(self._tower_conv(trunk, self._weights.first_policy_conv, where))
        weights, bias = _conv_weights(self._weights.policy_conv, where, self._channels, 3)
        if len(weights) < MOVE_PLANES:
            raise DamagedWeightsError(f"{where} has {len(weights)} planes, not {MOVE_PLANES}")
        return self._graph.flatten(self._graph.conv(x, weights[:MOVE_PLANES], bias[:MOVE_PLANES]))

    def _classical_policy(self, trunk: Tensor) -> Tensor:
        """A dense layer with an output for each move that stays on the board."""
        where, file, moves = "the policy head", self._weights, lc0_encoding.listed_moves()
        x, size = self._head_features(trunk, file.policy_conv, where)
        dense = _dense_weights(file.policy_weights, file.policy_bias, where, size, len(moves))
        sources = np.zeros(_POLICY_SIZE, np.int64)
        sources[moves] = range(len(moves))
        return self._graph.op("Gather", self._graph.dense(x, *dense), sources, axis=1)

    def _value(self, trunk: Tensor) -> Tensor:
        where, file, graph = "the value head", self._weights, self._graph
        x, size = self._head_features(trunk, file.value_conv, where)
        hidden = _dense_weights(file.hidden_weights, file.hidden_bias, where, size)
        is_wdl = self._format.value == lc0_reader.WDL_VALUE
        last = _dense_weights(
            file.value_weights, file.value_bias, where, len(hidden[0]), 3 if is_wdl else 1
        )
        x = graph.dense(self._activate(graph.dense(x, *hidden)), *last)
        return graph.softmax(x) if is_wdl else graph.outcomes(graph.activate(x, "tanh"))

    def _head_features(self, trunk: Tensor, conv: Message, where: str) -> tuple[Tensor, int]:
        """A head's flattened planes, and how many numbers those are."""
        weights, bias = _conv_weights(conv, where, self._channels, 1)
        planes = self._activate(self._graph.conv(trunk, weights, bias))
        return self._graph.flatten(planes), len(weights) * _SQUARES

    def _tower_conv(self, x: Tensor, conv: Message, where: str) -> Tensor:
        return self._graph.conv(x, *_conv_weights(conv, where, self._channels, 3, self._channels))

    def _activate(self, x: Tensor) -> Tensor:
        return self._graph.activate(x, lc0_reader.ACTIVATIONS[self._format.activation])


def _conv_weights(
    conv: Message, where: str, inputs: int, side: int, outputs: int | None = None
) -> tuple[Floats, Floats]:
    """A convolution's weights and bias, with its batch normalisation, if it has one, folded in."""
    matrix, bias = _dense_weights(conv.weights, conv.bias, where, inputs * side**2, outputs)
    weights = matrix.reshape(-1, inputs, side, side)
    if not conv.mean.numbers:
        return weights, bias
    mean, variance = (_vector(layer, where, len(bias)) for layer in (conv.mean, conv.variance))
    if (variance < 0).any():
        raise DamagedWeightsError(f"{where} has a negative variance")
    gain, shift = _vector(conv.gain, where, len(bias), 1), _vector(conv.shift, where, len(bias), 0)
    return Affine.of_batch_norm(mean, variance, gain, shift).after(weights, bias)


def _dense_weights(
    weights: Message, bias: Message, where: str, inputs: int, outputs: int | None = None
) -> tuple[Floats, Floats]:
    values = numbers_of(weights, where)
    outputs = outputs or max(len(values) // inputs, 1)
    matrix = _checked(values, where, outputs * inputs).reshape(outputs, inputs)
    return matrix, _vector(bias, where, outputs, 0)


def _vector(layer: Message, where: str, size: int, default: float | None = None) -> Floats:
    """A layer may be left out of the file if it has a `default`."""
    if default is not None and not layer.numbers:
        return np.full(size, default, np.float32)
    return _checked(numbers_of(layer, where), where, size)


def _checked(values: Floats, where: str, size: int) -> Floats:
    if len(values) != size:
        raise DamagedWeightsError(f"{where} has a layer of {len(values)} weights, not {size}")
    return values
