"""A graph as a list of steps, with each convolution fused with the elementwise work after it.

Whether to use these kernels is decided by rule and not by timing, so that a seeded run repeats.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from plyforge.core.memory import aligned_empty
from plyforge.jit import announcing
from plyforge.jit.vectors import processor_features
from plyforge.nets import runtime, transformer
from plyforge.nets.graph import Tensor, attributes_of, batches_of, is_transformer, readers_in
from plyforge.nets.native import blocks, layers
from plyforge.nets.native.layers import (
    FLOATS,
    SparseConv,
    Values,
    packed,
    padded,
    unpacked,
)
from plyforge.nets.native.operators import OPERATORS
from plyforge.nets.native.products import Pointwise
from plyforge.nets.native.tiles import TILE_POINTS, speedup
from plyforge.nets.native.winograd import Winograd, max_norms

_ACTIVATIONS = {"Relu": layers.RELU, "Mish": layers.MISH}
_MAX_BATCH = 32  # beyond this, the planes only fall out of the processor's caches
_MAX_TOKENS = 512  # the same for a transformer's points, each of which has many more numbers
_MIN_INT16_CHANNELS = 64  # a narrower 1x1 convolution would not repay the rounding of its inputs
# Channels times the factor by which tiles cut the multiplications. Below this, the transforms cost
# what they save: 64 channels on a 6x7 board, or 32 on 9x9.
_BREAK_EVEN = 130


@dataclass
class _GraphStep:
    function: Callable[..., Values]
    inputs: list[Tensor]
    output: Tensor
    last_uses: list[Tensor] = field(default_factory=list)


@dataclass
class _FusedLayer:
    """Planes through an optional convolution, a scale, any number of sums and an activation."""

    channels: int
    convolve: Callable[[Values], Values] | None
    scale: Values
    shifts: Values
    activation: int = layers.IDENTITY

    def __post_init__(self) -> None:
        kinds = FLOATS[4], FLOATS[1], FLOATS[2], FLOATS[4], int, FLOATS[4]
        self._epilogue = layers.epilogue.entry(*kinds)

    def __call__(self, planes: Values, *terms: Values) -> Values:
        if self.convolve is None:
            out = aligned_empty((x := packed(planes)).shape)
        else:
            is_input_layer = isinstance(self.convolve, SparseConv)
            out = x = self.convolve(planes if is_input_layer else packed(planes))
        shifts = self.shifts
        residual: Values = layers.NO_PLANES
        for term in terms:
            if term.shape[1:] == (self.channels, 1, 1):
                shifts = shifts + padded(term[:, :, 0, 0])
            else:
                more = packed(term).reshape(x.shape)
                residual = residual + more if residual.size else more
        self._epilogue(x, self.scale, shifts, residual, self.activation, out)
        return unpacked(out, self.channels)


class NativeSession:
    """Runs like an ONNX Runtime session, sharing each batch among `threads`.

    Given the `norms` from `calibrate` in a float session, it multiplies 16-bit integers.
    """

    def __init__(
        self, model: onnx.ModelProto, threads: int = 1, norms: Values | None = None
    ) -> None:
        self._threads, self._pool = threads, ThreadPoolExecutor(threads, "plyforge-network")
        graph = model.graph
        self._constants = {c.name: numpy_helper.to_array(c) for c in graph.initializer}
        self._inputs = {entry.name for entry in graph.input}
        self._outputs = {entry.name for entry in graph.output}
        self._readers = readers_in(model)
        self._norms = iter(() if norms is None else norms.reshape(-1, TILE_POINTS))
        self._in_integers, self._is_transformer = norms is not None, is_transformer(model)
        self._winograd_inputs: list[Tensor] = []
        layers.keep_freed_memory()
        with announcing("the layers of a network"):
            layers.pooling_entry()
            self._steps = list(self._plan(graph.node))

        last_users = {name: step for step in self._steps for name in step.inputs}
        for name in last_users.keys() - self._outputs:
            last_users[name].last_uses.append(name)
        self._constants = {k: v for k, v in self._constants.items() if k in last_users}

    def run(self, wanted: Sequence[Tensor], inputs: Mapping[str, Values]) -> list[Values]:
        batch, _, height, width = inputs["planes"].shape
        most = max(_MAX_TOKENS // (height * width), 1) if self._is_transformer else _MAX_BATCH
        size = min(-(-batch // self._threads), most)
        if size == batch:
            return self._run(wanted, inputs)
        mapper = map if self._threads == 1 else self._pool.map
        parts = mapper(functools.partial(self._run, wanted), batches_of(inputs, size))
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    def _run(self, wanted: Sequence[Tensor], inputs: Mapping[str, Values]) -> list[Values]:
        values = self._constants | dict(inputs)
        for step in self._steps:
            values[step.output] = step.function(*[values[name] for name in step.inputs])
            for name in step.last_uses:
                if name not in wanted:
                    del values[name]
        return [np.ascontiguousarray(values[name]) for name in wanted]

    def calibrate(self, samples: Mapping[str, Values]) -> Values:
        """The largest norms that each Winograd layer's transformed inputs reach on the samples."""
        found = np.zeros((len(self._winograd_inputs), TILE_POINTS), np.float32)
        for batch in batches_of(samples, 8):
            for norm, planes in zip(found, self._run(self._winograd_inputs, batch), strict=True):
                np.maximum(norm, max_norms(packed(planes)), out=norm)
        return found

    def _plan(self, nodes: Sequence[onnx.NodeProto]) -> Iterator[_GraphStep]:
        """A fused layer takes the place of its last node, when all its terms are ready."""
        fused: dict[Tensor, _GraphStep | None] = {}
        for node in nodes:
            if node.output[0] not in fused:
                if node.op_type == "Conv" or self._is_scaling(node):
                    self._fuse(node, fused)
                else:
                    yield self._single(node)
            if step := fused.get(node.output[0]):
                yield step

    def _single(self, node: onnx.NodeProto) -> _GraphStep:
        if node.domain == transformer.DOMAIN:
            weights = (self._constants[name] for name in node.input[1:])
            block = blocks.BLOCKS[node.op_type](*weights, in_integers=self._in_integers)
            return _GraphStep(block, [node.input[0]], node.output[0])
        if node.op_type != "Gemm":
            function = functools.partial(OPERATORS[node.op_type], **attributes_of(node))
            return _GraphStep(function, list(node.input), node.output[0])
        matrix, bias = self._weights_of(node)
        multiply, outputs = Pointwise(matrix), len(matrix)

        def dense(x: Values) -> Values:
            return np.asarray(multiply(np.ascontiguousarray(x, np.float32))[:, :outputs] + bias)

        return _GraphStep(dense, [node.input[0]], node.output[0])

    def _is_scaling(self, node: onnx.NodeProto) -> bool:
        factor = self._constants.get(node.input[-1]) if node.op_type == "Mul" else None
        return factor is not None and factor.size > 1 and factor.shape == (1, factor.size, 1, 1)

    def _fuse(self, first: onnx.NodeProto, fused: dict[Tensor, _GraphStep | None]) -> None:
        layer, inputs, end = self._first_layer(first), [first.input[0]], first.output[0]
        while layer.activation == layers.IDENTITY and end not in self._outputs:
            node, *others = self._readers[end]
            if self._is_silu(node, others):
                layer.activation = layers.SILU
                fused[end], fused[node.output[0]], end = None, None, others[0].output[0]
                break
            if others or node.output[0] in fused or node.op_type not in ("Add", *_ACTIVATIONS):
                break
            layer.activation = _ACTIVATIONS.get(node.op_type, layers.IDENTITY)
            inputs += [name for name in node.input if name != end]
            fused[end], end = None, node.output[0]
        fused[end] = _GraphStep(layer, inputs, end)

    def _is_silu(self, first: onnx.NodeProto, others: list[onnx.NodeProto]) -> bool:
        """Whether a tensor's readers only multiply it by its own sigmoid."""
        kinds, sigmoid = [node.op_type for node in (first, *others)], first.output[0]
        is_private = self._readers[sigmoid] == others and sigmoid not in self._outputs
        return kinds == ["Sigmoid", "Mul"] and is_private

    def _first_layer(self, node: onnx.NodeProto) -> _FusedLayer:
        weights, bias = self._weights_of(node)
        if node.op_type == "Mul":
            scale = padded(weights.ravel())
            return _FusedLayer(weights.size, None, scale, np.zeros_like(scale)[None])
        convolve: Callable[[Values], Values]
        if node.input[0] in self._inputs:
            convolve = SparseConv(weights)
        elif weights.shape[2] == 1:
            is_wide = min(weights.shape[:2]) >= _MIN_INT16_CHANNELS
            convolve = Pointwise(weights[:, :, 0, 0], self._in_integers and is_wide)
        else:
            convolve = Winograd(weights, next(self._norms, None))
            self._winograd_inputs.append(node.input[0])
        return _FusedLayer(len(weights), convolve, padded(np.ones_like(bias)), padded(bias)[None])

    def _weights_of(self, node: onnx.NodeProto) -> tuple[Values, Any]:
        weights, *bias = (self._constants[name] for name in node.input[1:])
        return weights, bias[0] if bias else np.zeros(len(weights), np.float32)


def is_faster(model: onnx.ModelProto, height: int, width: int) -> bool:
    """Whether a NativeSession can run a graph, and would beat ONNX Runtime on this board."""
    shapes = {constant.name: list(constant.dims) for constant in model.graph.initializer}
    if not all(_is_supported(node, shapes) for node in model.graph.node):
        return False
    if is_transformer(model) or not runtime.IS_INSTALLED:
        return True
    channels = max((min(shape[:2]) for shape in shapes.values() if shape[2:] == [3, 3]), default=0)
    return bool(channels * speedup(height, width) >= _BREAK_EVEN)


def needs_calibration(model: onnx.ModelProto) -> bool:
    """Only Winograd layers do. The others find their scales as they run."""
    inputs = {entry.name for entry in model.graph.input}
    convolutions = (node for node in model.graph.node if node.op_type == "Conv")
    return any(
        node.input[0] not in inputs and attributes_of(node)["kernel_shape"] != [1, 1]
        for node in convolutions
    )


def is_int16_faster() -> bool:
    """Whether this processor is known to run our kernels faster in int16 than in float."""
    return "avx2" in processor_features()


def beats_onnx_int8(model: onnx.ModelProto) -> bool:
    """Whether our int16 is the better form in integers. ONNX Runtime's has only convolutions."""
    return is_int16_faster() or is_transformer(model) or not runtime.IS_INSTALLED


def _is_supported(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> bool:
    if node.domain == transformer.DOMAIN:
        return node.op_type in blocks.BLOCKS and all(name in shapes for name in node.input[1:])
    if node.op_type not in ("Conv", "Gemm"):
        return node.op_type in OPERATORS
    if not all(name in shapes for name in node.input[1:]):
        return False
    if node.op_type == "Gemm":
        return attributes_of(node) == {"transB": 1}
    kernel = shapes[node.input[1]][2:]
    plain = {
        "kernel_shape": kernel,
        "pads": [side // 2 for side in kernel] * 2,
        "dilations": [1, 1],
    }
    is_plain = {"dilations": [1, 1]} | attributes_of(node) == plain
    return is_plain and (kernel in ([1, 1], [3, 3]) or node.input[0] == "planes")
