"""A graph as a list of steps, with each convolution joined to the elementwise work after it."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from plyforge.jit import announcing
from plyforge.nets.graph import Tensor, attributes_of, batches_of, readers_in
from plyforge.nets.native import layers, winograd
from plyforge.nets.native.layers import Pointwise, Sparse, Values, packed, padded, unpacked
from plyforge.nets.native.operators import OPERATORS
from plyforge.nets.native.tiles import SAMPLES
from plyforge.nets.native.winograd import Winograd, reach_of

_ACTIVATIONS = {"Relu": layers.RELU, "Mish": layers.MISH}
_LARGEST_BATCH = 32  # beyond this, the planes only fall out of the processor's caches


@dataclass
class _Step:
    function: Callable[..., Values]
    inputs: list[Tensor]
    output: Tensor
    last_uses: list[Tensor] = field(default_factory=list)


@dataclass
class _Chain:
    """Planes through an optional convolution, a scale, any number of sums and an activation."""

    channels: int
    convolve: Callable[[Values], Values] | None
    scale: Values
    shifts: Values
    activation: int = layers.IDENTITY

    def __call__(self, planes: Values, *terms: Values) -> Values:
        if self.convolve is None:
            out = np.empty_like(x := packed(planes))
        else:
            out = x = self.convolve(planes if isinstance(self.convolve, Sparse) else packed(planes))
        shifts = self.shifts
        residual: Values = layers.NO_PLANES
        for term in terms:
            if term.shape[1:] == (self.channels, 1, 1):
                shifts = shifts + padded(term[:, :, 0, 0])
            else:
                more = packed(term).reshape(x.shape)
                residual = residual + more if residual.size else more
        layers.finish(x, self.scale, shifts, residual, self.activation, out)
        return unpacked(out, self.channels)


class Program:
    """Runs like an ONNX Runtime session, sharing each batch among `threads`.

    Given the `reaches` that a Program in float found, it multiplies integers.
    """

    def __init__(
        self, model: onnx.ModelProto, threads: int = 1, reaches: Values | None = None
    ) -> None:
        self._threads, self._helpers = threads, ThreadPoolExecutor(threads, "plyforge-network")
        graph = model.graph
        self._constants = {c.name: numpy_helper.to_array(c) for c in graph.initializer}
        self._inputs = {entry.name for entry in graph.input}
        self._outputs = {entry.name for entry in graph.output}
        self._readers = readers_in(model)
        self._reaches = iter(() if reaches is None else reaches.reshape(-1, SAMPLES))
        self._sampled: list[Tensor] = []  # the input of each Winograd layer
        self._steps = list(self._plan(graph.node))

        last_users = {name: step for step in self._steps for name in step.inputs}
        for name in last_users.keys() - self._outputs:
            last_users[name].last_uses.append(name)
        self._constants = {k: v for k, v in self._constants.items() if k in last_users}
        with announcing("the layers of a network"):
            winograd.prepare(in_integers=reaches is not None)
            layers.prepare()

    def run(self, wanted: Sequence[Tensor], inputs: Mapping[str, Values]) -> list[Values]:
        batch = len(inputs["planes"])
        size = min(-(-batch // self._threads), _LARGEST_BATCH)
        if size == batch:
            return self._run(wanted, inputs)
        spread = map if self._threads == 1 else self._helpers.map
        parts = spread(functools.partial(self._run, wanted), batches_of(inputs, size))
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]

    def _run(self, wanted: Sequence[Tensor], inputs: Mapping[str, Values]) -> list[Values]:
        values = self._constants | dict(inputs)
        for step in self._steps:
            values[step.output] = step.function(*[values[name] for name in step.inputs])
            for name in step.last_uses:
                if name not in wanted:
                    del values[name]
        return [np.ascontiguousarray(values[name]) for name in wanted]

    def reaches(self, samples: Mapping[str, Values]) -> Values:
        """How large each Winograd layer's samples get on these inputs."""
        found = np.zeros((len(self._sampled), SAMPLES), np.float32)
        for batch in batches_of(samples, 8):
            for reach, planes in zip(found, self._run(self._sampled, batch), strict=True):
                np.maximum(reach, reach_of(packed(planes)), out=reach)
        return found

    def _plan(self, nodes: Sequence[onnx.NodeProto]) -> Iterator[_Step]:
        """A chain's step takes the place of its last node, when all its terms are ready."""
        chained: dict[Tensor, _Step | None] = {}
        for node in nodes:
            if node.output[0] not in chained:
                if node.op_type == "Conv" or self._is_scaling(node):
                    self._chain(node, chained)
                else:
                    yield self._single(node)
            if step := chained.get(node.output[0]):
                yield step

    def _single(self, node: onnx.NodeProto) -> _Step:
        if node.op_type != "Gemm":
            function = functools.partial(OPERATORS[node.op_type], **attributes_of(node))
            return _Step(function, list(node.input), node.output[0])
        matrix, bias = self._weights_of(node)
        multiply, outputs = Pointwise(matrix), len(matrix)

        def dense(x: Values) -> Values:
            return np.asarray(multiply(np.ascontiguousarray(x))[:, :outputs] + bias)

        return _Step(dense, [node.input[0]], node.output[0])

    def _is_scaling(self, node: onnx.NodeProto) -> bool:
        factor = self._constants.get(node.input[-1]) if node.op_type == "Mul" else None
        return factor is not None and factor.size > 1 and factor.shape == (1, factor.size, 1, 1)

    def _chain(self, first: onnx.NodeProto, chained: dict[Tensor, _Step | None]) -> None:
        chain, inputs, end = self._begin(first), [first.input[0]], first.output[0]
        while chain.activation == layers.IDENTITY and end not in self._outputs:
            node, *others = self._readers[end]
            if others or node.output[0] in chained or node.op_type not in ("Add", *_ACTIVATIONS):
                break
            chain.activation = _ACTIVATIONS.get(node.op_type, layers.IDENTITY)
            inputs += [name for name in node.input if name != end]
            chained[end], end = None, node.output[0]
        chained[end] = _Step(chain, inputs, end)

    def _begin(self, node: onnx.NodeProto) -> _Chain:
        weights, bias = self._weights_of(node)
        if node.op_type == "Mul":
            scale = padded(weights.ravel())
            return _Chain(weights.size, None, scale, np.zeros_like(scale)[None])
        convolve: Callable[[Values], Values]
        if node.input[0] in self._inputs:
            convolve = Sparse(weights)
        elif weights.shape[2] == 1:
            convolve = Pointwise(weights[:, :, 0, 0])
        else:
            convolve = Winograd(weights, next(self._reaches, None))
            self._sampled.append(node.input[0])
        return _Chain(len(weights), convolve, padded(np.ones_like(bias)), padded(bias)[None])

    def _weights_of(self, node: onnx.NodeProto) -> tuple[Values, Any]:
        weights, *bias = (self._constants[name] for name in node.input[1:])
        return weights, bias[0] if bias else np.zeros(len(weights), np.float32)
