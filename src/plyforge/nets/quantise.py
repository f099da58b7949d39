"""Post-training quantisation of a graph's convolutions to int8, for ONNX Runtime.

An activation is stored as a byte: `value = scale * (byte - zero_point)`. The scales are calibrated
on the range that each channel shows on sample inputs, and are folded into the weights on either
side. A convolution that feeds another through a ReLU passes its bytes on directly. Residual sums,
pooling and the heads stay in float, where errors would pile up and little time is spent.

A value beyond its range is clipped to the last byte. That befalls a few values in many ordinary
positions, and costs no more than the rounding. The graph marks the positions in which it is worse,
and `Int8Session` evaluates those again in float.
"""

import functools
import timeit
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from plyforge.jit.vectors import processor_features
from plyforge.nets import graph, runtime
from plyforge.nets.graph import Floats, Graph, Tensor

Inputs = Mapping[str, NDArray[np.float32]]

_CLIPPED = "int8/clipped"  # an output that is 1 for a position that is badly clipped, and else 0
_LARGE_POINTWISE = 8192  # a 1x1 convolution with fewer weights is a head's
_AXES_AS_INPUT = 18  # the first opset in which a reduction takes them so
_HEADROOM = 1.2  # positions in play go a little beyond the samples
# Clipping is bad if a value is this many times its range, or if this share of a layer is clipped.
_MAX_OVERSHOOT, _MAX_CLIPPED_SHARE = 1.75, 0.01
_MIN_RANGE_SHARE = 1 / 4  # no channel gets less than this share of the widest range
_PER_CHANNEL_WIDTH = 64  # from this many channels, a scale for each pays for its extra pass
_MIN_SPEEDUP = 1.25


def quantise(model: onnx.ModelProto, samples: Inputs) -> onnx.ModelProto:
    """The int8 version of a float graph, given a batch of typical inputs: a few hundred will do."""
    return _Quantiser(model, samples).rewrite()


class Int8Session:
    """Runs like an ONNX Runtime session: in int8, but in float for a badly clipped position."""

    def __init__(self, model: onnx.ModelProto, quantised: onnx.ModelProto, threads: int) -> None:
        self._int8, self._float = runtime.start(quantised, threads), runtime.start(model, threads)

    def run(self, wanted: Sequence[str], inputs: Inputs) -> list[Floats]:
        *outputs, clipped = self._int8.run([*wanted, _CLIPPED], inputs)
        if (is_clipped := clipped > 0).any():
            again = {name: values[is_clipped] for name, values in inputs.items()}
            for output, exact in zip(outputs, self._float.run(wanted, again), strict=True):
                output[is_clipped] = exact
        return list(outputs)


@functools.cache
def is_int8_faster() -> bool:
    """Whether this processor runs int8 convolutions clearly faster than float ones."""
    if "avx2" in processor_features():  # known to, so no noisy timing can change the answer
        return True
    rng = np.random.default_rng(0)
    trial = Graph()
    trunk = trial.input("planes", 64, 9, 9)
    for _ in range(3):
        trunk = trial.relu(trial.conv(trunk, rng.normal(0, 0.05, (64, 64, 3, 3))))
    trial.output("means", trial.mean(trunk), 64)
    model, samples = trial.model(), {"planes": rng.random((4, 64, 9, 9), np.float32)}
    return _seconds(model, samples) > _MIN_SPEEDUP * _seconds(quantise(model, samples), samples)


def _seconds(model: onnx.ModelProto, inputs: Inputs) -> float:
    session = runtime.start(model)
    return min(timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=10))


@dataclass(frozen=True)
class _ActivationRange:
    """What each channel of a tensor did on the samples."""

    low: Floats
    high: Floats
    mean: Floats

    @property
    def zero_point(self) -> int:
        return 128 if (self.low < 0).any() else 0

    def scales(self, by_channel: bool) -> Floats:
        peak = np.maximum(self.high, -self.low).astype(np.float64)
        widest = peak.max() or 1.0
        peak = np.maximum(peak, widest * (_MIN_RANGE_SHARE if by_channel else 1))
        return peak * _HEADROOM / (255 - self.zero_point)


@dataclass(frozen=True)
class _QuantisedTensor:
    name: Tensor
    scales: Floats
    zero_point: int
    is_from_conv: bool = False


class _Quantiser:
    def __init__(self, model: onnx.ModelProto, samples: Inputs) -> None:
        self._model, self._new = model, Graph("int8/")
        nodes = model.graph.node
        self._constants = {c.name: numpy_helper.to_array(c) for c in model.graph.initializer}
        self._producers = {output: node for node in nodes for output in node.output}
        self._readers = graph.readers_in(model)
        self._quantised: dict[Tensor, _QuantisedTensor] = {}
        self._clipped: list[Tensor] = []
        self._watch("ReduceMax", "planes", "Greater", np.inf)  # so that there is always an answer
        convs = [node for node in nodes if self._is_quantised(node)]
        measured = {name for conv in convs for name in (conv.input[0], self._result(conv))}
        self._ranges = _calibrate(model, sorted(measured), samples)

    def rewrite(self) -> onnx.ModelProto:
        for node in self._model.graph.node:
            if self._is_quantised(node):
                self._convolve(node)
            elif node.output[0] not in self._quantised:
                self._new.nodes.append(node)
        is_clipped = functools.reduce(functools.partial(self._new.op, "Or"), self._clipped)
        self._new.output(_CLIPPED, self._new.op("Cast", is_clipped, to=onnx.TensorProto.FLOAT))
        return self._new.rewriting(self._model)

    def _is_quantised(self, node: onnx.NodeProto) -> bool:
        if node.op_type != "Conv" or not all(name in self._constants for name in node.input[1:]):
            return False
        weights = self._constants[node.input[1]]
        is_grouped = graph.attributes_of(node).get("group", 1) > 1
        is_large = weights[0, 0].size > 1 or weights.size >= _LARGE_POINTWISE
        return weights.ndim == 4 and is_large and not is_grouped

    def _result(self, conv: onnx.NodeProto) -> Tensor:
        """A convolution's output, after its ReLU if it has one: bytes cannot go below zero."""
        readers = self._readers[conv.output[0]]
        is_rectified = [reader.op_type for reader in readers] == ["Relu"]
        return str((readers[0] if is_rectified else conv).output[0])

    def _convolve(self, conv: onnx.NodeProto) -> None:
        name, result = conv.input[0], self._result(conv)
        if name not in self._quantised:
            self._quantised[name] = self._quantise_tensor(name, self._ranges[name])
        source = self._quantised[name]
        feeds_int8 = all(map(self._is_quantised, self._readers[result]))
        extent = self._ranges[result]
        by_channel = feeds_int8 or len(extent.high) >= _PER_CHANNEL_WIDTH
        scales, zero_point = extent.scales(by_channel), extent.zero_point

        weights = self._constants[conv.input[1]] * source.scales[:, None, None]
        rounded, weight_scales = _quantise_weights(weights)
        bias = self._constants[conv.input[2]] if len(conv.input) > 2 else 0.0
        # Bias correction: the bias makes up for the mean error of rounding the weights.
        lost = (weights - rounded * weight_scales[:, None, None, None]).sum(axis=(2, 3))
        bias = bias + lost @ (self._ranges[conv.input[0]].mean / source.scales)

        name = self._new.op(
            "QLinearConv",
            source.name,  # a scale and a zero point follow for the input, weights and output
            1.0,
            np.uint8(source.zero_point),
            rounded,
            weight_scales / scales,
            np.zeros(len(scales), np.int8),
            1.0,
            np.uint8(zero_point),
            np.rint(bias / weight_scales).clip(-(2**30), 2**30).astype(np.int32),
            **graph.attributes_of(conv),
        )
        # A residual sum comes back through `_quantise_tensor`, but a plain stack stays in bytes.
        if source.is_from_conv and result != conv.output[0]:
            is_top = self._new.op("Equal", name, np.uint8(255))
            tops = self._new.op("Cast", is_top, to=onnx.TensorProto.FLOAT)
            self._watch("ReduceMean", tops, "Greater", _MAX_CLIPPED_SHARE)
        self._quantised[result] = _QuantisedTensor(name, scales, zero_point, is_from_conv=True)
        floats = self._new.op("DequantizeLinear", name, scales[0], np.uint8(zero_point))
        if by_channel:
            floats = self._new.op("Mul", floats, (scales / scales[0]).reshape(1, -1, 1, 1))
        self._new.nodes.append(helper.make_node("Identity", [floats], [result]))

    def _quantise_tensor(self, name: Tensor, extent: _ActivationRange) -> _QuantisedTensor:
        unrectified = self._operand(name, "Relu")
        name = unrectified or name
        scaled = self._operand(name, "Add")
        unscaled = scaled and self._operand(scaled, "Mul")
        scales = extent.scales(by_channel=bool(unscaled))
        if scaled and unscaled:
            # A normalisation can give each channel a scale of its own at no cost.
            stretch = (scales[0] / scales).reshape(1, -1, 1, 1)
            gain, shift = (self._constants[self._producers[x].input[1]] for x in (scaled, name))
            name = self._new.add(self._new.op("Mul", unscaled, gain * stretch), shift * stretch)
        quantised = self._new.op("QuantizeLinear", name, scales[0], np.uint8(extent.zero_point))
        step = _MAX_OVERSHOOT * scales[0]
        self._watch("ReduceMax", name, "Greater", (255 - extent.zero_point) * step)
        if not unrectified:
            self._watch("ReduceMin", name, "Less", -(extent.zero_point + 1) * step)
        return _QuantisedTensor(quantised, scales, extent.zero_point)

    def _watch(self, reduction: str, name: Tensor, comparison: str, limit: float) -> None:
        """Mark each position in which a figure for the whole of a tensor passes a limit."""
        opset = max(
            each.version for each in self._model.opset_import if each.domain in ("", "ai.onnx")
        )
        if opset >= _AXES_AS_INPUT:
            figure = self._new.op(reduction, name, [1, 2, 3], keepdims=0)
        else:
            figure = self._new.op(reduction, name, axes=[1, 2, 3], keepdims=0)
        self._clipped.append(self._new.op(comparison, figure, limit))

    def _operand(self, name: Tensor, kind: str) -> Tensor | None:
        """The one variable from which an operator of this kind makes a tensor, if it does."""
        node = self._producers.get(name)
        if node is None or node.op_type != kind:
            return None
        return node.input[0] if all(x in self._constants for x in node.input[1:]) else None


def _quantise_weights(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Weights as signed bytes, and the scale of each output channel.

    An x86 chip without VNNI adds the products of two neighbouring input channels in 16 bits, where
    they would saturate. 255 * 128 just fits, so no such pair may sum to more than 128.
    """
    peak = np.abs(weights)
    if weights.shape[1] % 2:
        peak = 2 * peak  # the pairs then straddle the kernel's points, so any two may meet
    else:
        peak = np.maximum(peak, np.abs(weights[:, ::2] + weights[:, 1::2]).repeat(2, axis=1))
    widest = peak.max(axis=(1, 2, 3))
    scales = np.maximum(widest, (widest.max() or 1.0) * 1e-3) / 127
    return np.rint(weights / scales[:, None, None, None]).astype(np.int8), scales


def _calibrate(
    model: onnx.ModelProto, names: list[Tensor], samples: Inputs
) -> dict[Tensor, _ActivationRange]:
    """The ranges of some tensors, found a few samples at a time to keep within the caches."""
    if not names:
        return {}
    probes, old = Graph("probe/"), model.graph
    kinds = ("ReduceMin", "ReduceMax", "ReduceMean")
    wanted = [probes.op(kind, name, [2, 3], keepdims=0) for name in names for kind in kinds]
    outputs = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in wanted]
    nodes, constants = [*old.node, *probes.nodes], [*old.initializer, *probes.constants]
    session = runtime.start(graph.assemble(nodes, constants, old.input, outputs))
    feeds = {entry.name: samples[entry.name] for entry in old.input}
    runs = [session.run(None, batch) for batch in graph.batches_of(feeds, 8)]
    found = map(np.concatenate, zip(*runs, strict=True))
    return {
        name: _ActivationRange(
            next(found).min(axis=0), next(found).max(axis=0), next(found).mean(axis=0)
        )
        for name in names
    }
