"""Converting a KataGo model to ONNX, in the order in which the file gives its layers.

The trunk is a pre-activation ResNet. In a global pooling block, some channels are pooled over the
board and bias the rest. A nested bottleneck block holds a narrower trunk of its own.
Any trunk may hold transformer blocks too, or nothing else.
"""

from typing import NamedTuple

import numpy as np

from plyforge.games.go.features import katago as features
from plyforge.nets.go import human, katago_transformer
from plyforge.nets.go.katago_reader import Conv, KataGoReader
from plyforge.nets.graph import Affine, Graph, Tensor
from plyforge.nets.model_file import Card, Model
from plyforge.nets.weights import DamagedWeightsError, UnsupportedWeightsError

OLDEST, NEWEST = 8, 17

# From version 12 there is a second, optimistic policy. KataGo's raw output has this much of it,
# unless the network is to imitate people.
_OPTIMISM = 0.2
_MAX_NESTING = 8
_TRANSFORMER_BLOCKS = {
    "transformer_attention_block": katago_transformer.attention,
    "transformer_ffn_block": katago_transformer.feed_forward,
}


def convert(contents: bytes, name: str) -> Model:
    """`contents` is not compressed, and begins with a name and a version."""
    reader = KataGoReader(contents)
    header = _read_header(reader)
    graph = _KataGoBuilder(reader, header).build()
    made = {"program": "KataGo", "network": reader.model_name, "version": reader.version}
    encoding = features.HUMAN_NAME if header.is_human_style else features.NAME
    return Model(graph.model(), Card("go", {}, encoding, 1, made), name)


class _KataGoHeader(NamedTuple):
    score_units: list[float]  # of the score's mean, its deviation and the lead
    is_human_style: bool


def _read_header(read: KataGoReader) -> _KataGoHeader:
    if not OLDEST <= read.version <= NEWEST:
        raise UnsupportedWeightsError(f"it reads versions {OLDEST} to {NEWEST}")
    read.size(features.PLANES)
    read.size(features.EXTRAS)
    units = [read.number() for _ in range(7)][1:4] if read.version >= 13 else [20.0] * 3
    if read.version < 15:
        return _KataGoHeader(units, is_human_style=False)
    metadata_version = read.integer()
    if metadata_version > 1:
        raise UnsupportedWeightsError(f"it takes version {metadata_version} of the human metadata")
    if read.integer():
        raise UnsupportedWeightsError("it wants pass-alive areas as if suicide were always legal")
    read.unused_options(6)
    return _KataGoHeader(units, is_human_style=metadata_version == 1)


class _Layer(NamedTuple):
    """A tensor, and how many channels it has."""

    name: Tensor
    channels: int


class _KataGoBuilder:
    def __init__(self, reader: KataGoReader, header: _KataGoHeader) -> None:
        self._read, self._version, self._header = reader, reader.version, header
        self._graph = graph = Graph()
        self._planes = graph.input("planes", features.PLANES, "height", "width")
        if header.is_human_style:
            extras = graph.input("extras", features.HUMAN_EXTRAS)
            self._extras = graph.channels(extras, 0, features.EXTRAS)
        else:
            self._extras = graph.input("extras", features.EXTRAS)
        # Pooling sees the side of the board as -0.5 on 9x9 and 0.5 on 19x19.
        side = graph.op("Sqrt", graph.area(self._planes))
        self._side = graph.add(graph.op("Mul", side, 0.1), -1.4)

    def build(self) -> Graph:
        trunk = self._trunk()
        self._policy_head(trunk)
        self._value_head(trunk)
        self._read.end()
        return self._graph

    def _trunk(self) -> _Layer:
        read, graph = self._read, self._graph
        read.word()
        blocks, channels, *_ = (read.integer() for _ in range(6))
        last_norm = read.integer() if self._version >= 15 else 0
        if last_norm > 1:
            raise UnsupportedWeightsError("its trunk ends in an unknown kind of normalisation")
        read.unused_options(5 if self._version >= 15 else 0)
        trunk = self._conv(self._planes, read.conv(features.PLANES, channels))
        bias = graph.dense(self._extras, read.matrix(features.EXTRAS, channels))
        if self._header.is_human_style:
            bias = graph.add(bias, self._metadata_encoder(channels))
        trunk = self._blocks(_Layer(graph.add_to_planes(trunk.name, bias), channels), blocks, 0)
        return self._rms_activated(trunk) if last_norm else self._activated(trunk)

    def _metadata_encoder(self, channels: int) -> Tensor:
        self._read.word()
        x = _Layer(self._graph.input("metadata", human.WIDTH), self._read.size(human.WIDTH))
        x = self._dense_and_activate(self._dense_and_activate(x))
        return self._graph.dense(x.name, self._read.matrix(x.channels, channels))

    def _blocks(self, trunk: _Layer, count: int, depth: int) -> _Layer:
        for _ in range(count):
            kind, _name = self._read.word(), self._read.word()
            if block := _TRANSFORMER_BLOCKS.get(kind):
                trunk = trunk._replace(name=block(self._read, self._graph, *trunk))
                continue
            if kind == "ordinary_block":
                inner = self._conv_and_activate(self._activated(trunk))
            elif kind == "gpool_block":
                inner, _pooled = self._global_pooling_bias(self._activated(trunk))
            elif kind == "nested_bottleneck_block" and depth < _MAX_NESTING:
                inner = self._nested(trunk, depth)
            else:
                raise DamagedWeightsError(f"it has an unknown kind of block, {kind[:40]!r}")
            change = self._conv(inner.name, self._read.conv(inner.channels, trunk.channels))
            trunk = _Layer(self._graph.add(change.name, trunk.name), trunk.channels)
        return trunk

    def _nested(self, trunk: _Layer, depth: int) -> _Layer:
        count = self._read.size()
        narrow = self._conv(self._activated(trunk).name, self._read.conv(trunk.channels))
        return self._activated(self._blocks(narrow, count, depth + 1))

    def _global_pooling_bias(self, x: _Layer) -> tuple[_Layer, _Layer]:
        """Two convolutions side by side, one pooled to bias the other. Also returns the pool."""
        read, graph = self._read, self._graph
        regular = read.conv(x.channels)
        side = self._conv_and_activate(x)
        mean = graph.mean(side.name)
        pooled = graph.concat(mean, graph.op("Mul", mean, self._side), graph.max(side.name))
        matrix = read.matrix(3 * side.channels, len(regular.weights))
        norm = read.norm(len(matrix))
        planes = self._conv(x.name, regular, norm)
        biased = graph.add_to_planes(planes.name, graph.dense(pooled, matrix * norm.scale[:, None]))
        activated = graph.activate(biased, read.activation())
        return _Layer(activated, planes.channels), _Layer(pooled, 3 * side.channels)

    def _policy_head(self, trunk: _Layer) -> None:
        read, graph = self._read, self._graph
        read.word()
        policies = 1 if self._version < 12 else 2 if self._version < 16 else 4
        if self._version >= 17:
            policies = read.size()
            read.unused_options(3)
        is_plain = policies == 1 or self._header.is_human_style
        blend = np.array([1.0] if is_plain else [1 - _OPTIMISM, _OPTIMISM])

        planes, pooled = self._global_pooling_bias(trunk)
        last = read.conv(planes.channels, policies)
        blended = np.tensordot(blend, last.weights[: len(blend)], 1)[None]
        points = graph.flatten(graph.conv(planes.name, blended, dilation=last.dilation))
        if self._version >= 15:
            pooled = self._dense_and_activate(pooled)
        passing = blend @ read.matrix(pooled.channels, policies)[: len(blend)]
        policy = graph.concat(points, graph.dense(pooled.name, passing[None]))
        graph.output("policy", policy, "moves")

    def _value_head(self, trunk: _Layer) -> None:
        read, graph = self._read, self._graph
        read.word()
        read.unused_options(3 if self._version >= 17 else 0)
        planes = self._conv_and_activate(trunk)
        mean = graph.mean(planes.name)
        factors = self._side, graph.add(graph.op("Mul", self._side, self._side), -0.1)
        pooled = graph.concat(mean, *(graph.op("Mul", mean, factor) for factor in factors))
        hidden = self._dense_and_activate(_Layer(pooled, 3 * planes.channels))
        self._score(hidden, self._outcome(hidden))
        owners = self._conv(planes.name, read.conv(planes.channels, 1))
        graph.output("ownership", graph.op("Tanh", graph.flatten(owners.name)), "cells")

    def _outcome(self, hidden: _Layer) -> Tensor:
        """KataGo's third outcome, a game annulled by a long cycle, is our draw."""
        read, graph = self._read, self._graph
        order = [0, 2, 1]
        matrix, bias = read.matrix(hidden.channels, 3)[order], read.bias(3)[order]
        no_cycles = np.zeros((3, features.EXTRAS))
        no_cycles[1, features.SUPERKO] = -1e5
        logits = graph.dense(hidden.name, matrix, bias)
        outcome = graph.softmax(graph.add(logits, graph.dense(self._extras, no_cycles)))
        graph.output("value", outcome, 3)
        return outcome

    def _score(self, hidden: _Layer, outcome: Tensor) -> None:
        """KataGo's predictions are for a game that has a result. An annulled one scores nothing."""
        read, graph, units = self._read, self._graph, self._header.score_units
        count = 4 if self._version == 8 else 6
        raw = graph.dense(hidden.name, read.matrix(hidden.channels, count), read.bias(count))
        mean, spread, lead = (graph.channels(raw, index, index + 1) for index in range(3))
        decided = graph.op("Sub", 1.0, graph.channels(outcome, 1, 2))
        mean = graph.op("Mul", mean, units[0])
        spread = graph.op("Mul", graph.activate(spread, "softplus"), units[1])
        lead = graph.op("Mul", graph.op("Mul", lead, units[2]), decided)
        graph.output("score", graph.concat(lead, spread), 2)
        square = graph.add(graph.op("Mul", mean, mean), graph.op("Mul", spread, spread))
        graph.output("selfplay", graph.op("Mul", graph.concat(mean, square), decided), 2)

    def _conv(self, x: Tensor, conv: Conv, norm: Affine | None = None) -> _Layer:
        name = self._graph.conv(x, conv.weights, norm=norm, dilation=conv.dilation)
        return _Layer(name, len(conv.weights))

    def _activated(self, x: _Layer) -> _Layer:
        normalised = self._graph.normalise(x.name, self._read.norm(x.channels))
        return x._replace(name=self._graph.activate(normalised, self._read.activation()))

    def _rms_activated(self, x: _Layer) -> _Layer:
        graph, norm = self._graph, self._read.rms_norm(x.channels)
        axes = [1, 2, 3] if norm.spans_board else [1]
        normalised = graph.normalise(graph.over_rms(x.name, axes, norm.epsilon), norm.affine)
        return x._replace(name=graph.activate(normalised, self._read.activation()))

    def _conv_and_activate(self, x: _Layer) -> _Layer:
        conv = self._read.conv(x.channels)
        y = self._conv(x.name, conv, self._read.norm(len(conv.weights)))
        return y._replace(name=self._graph.activate(y.name, self._read.activation()))

    def _dense_and_activate(self, x: _Layer) -> _Layer:
        matrix = self._read.matrix(x.channels)
        y = self._graph.dense(x.name, matrix, self._read.bias(len(matrix)))
        return _Layer(self._graph.activate(y, self._read.activation()), len(matrix))
