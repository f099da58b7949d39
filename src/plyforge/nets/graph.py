"""Building an ONNX graph from NumPy weights, a layer at a time.

    graph = Graph()
    planes = graph.input("planes", 3, "height", "width")
    trunk = graph.relu(graph.conv(planes, weights, norm=Affine.of_batch_norm(mean, variance)))
    graph.output("value", graph.softmax(graph.dense(graph.mean(trunk), matrix, bias)), 3)
    model = graph.model()

A tensor is known by its name. Its first axis is the batch: planes are [batch, channel, row, column]
and vectors are [batch, channel]. Weights are laid out as in PyTorch, with outputs first.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from plyforge.nets import transformer

OPSET, IR_VERSION = 18, 9

Tensor = str
Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Affine:
    """`x * scale + shift` for each channel, which is all that a trained normalisation does."""

    scale: Floats
    shift: Floats

    @classmethod
    def of_batch_norm(
        cls,
        mean: Floats,
        variance: Floats,
        gain: Floats | float = 1.0,
        bias: Floats | float = 0.0,
        epsilon: float = 1e-5,
    ) -> "Affine":
        scale = gain / np.sqrt(variance + epsilon)
        return cls(scale, bias - mean * scale)

    def after(self, weights: Floats, bias: Floats | None) -> tuple[Floats, Floats]:
        """The weights and bias of a layer that also does this."""
        scaled = weights * self.scale.reshape(-1, *[1] * (weights.ndim - 1))
        return scaled, self.shift if bias is None else bias * self.scale + self.shift


class Graph:
    def __init__(self, prefix: str = "") -> None:
        """`prefix` keeps new names apart from those of a graph that is being rewritten."""
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._prefix = prefix

    def input(self, name: str, *shape: int | str) -> Tensor:
        """`shape` leaves out the batch. An axis given as a word may have any length."""
        self._inputs.append(_declare(name, shape))
        return name

    def output(self, name: str, x: Tensor, *shape: int | str) -> None:
        self.nodes.append(helper.make_node("Identity", [x], [name]))
        self._outputs.append(_declare(name, shape))

    def model(self) -> onnx.ModelProto:
        """The finished graph, less whatever no output needs."""
        return assemble(self.nodes, self.constants, self._inputs, self._outputs)

    def rewriting(self, model: onnx.ModelProto) -> onnx.ModelProto:
        """This graph with the inputs, outputs and constants of another, and its own outputs."""
        old = model.graph
        constants = [*old.initializer, *self.constants]
        new = assemble(self.nodes, constants, old.input, [*old.output, *self._outputs])
        del new.opset_import[:]
        new.opset_import.extend(model.opset_import)
        return new

    def constant(self, value: ArrayLike) -> Tensor:
        """Floats become float32; other types are kept."""
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = f"{self._prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: Tensor | ArrayLike, **attributes: Any) -> Tensor:
        """Any ONNX operator with one output. An input that is not a name becomes a constant."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        name = f"{self._prefix}{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def block(self, kind: str, planes: Tensor, *weights: ArrayLike) -> Tensor:
        """One of `transformer.BLOCKS`."""
        return self.op(kind, planes, *weights, domain=transformer.DOMAIN)

    def conv(
        self,
        x: Tensor,
        weights: Floats,
        bias: Floats | None = None,
        norm: Affine | None = None,
        dilation: Sequence[int] = (1, 1),
    ) -> Tensor:
        """A convolution that keeps the board's size, with the normalisation after it folded in."""
        if norm is not None:
            weights, bias = norm.after(weights, bias)
        kernel = weights.shape[2:]
        pads = [side // 2 * gap for side, gap in zip(kernel, dilation, strict=True)]
        terms = [weights] if bias is None else [weights, bias]
        return self.op("Conv", x, *terms, kernel_shape=kernel, pads=pads * 2, dilations=dilation)

    def dense(
        self, x: Tensor, weights: Floats, bias: Floats | None = None, norm: Affine | None = None
    ) -> Tensor:
        if norm is not None:
            weights, bias = norm.after(weights, bias)
        return self.op("Gemm", x, *([weights] if bias is None else [weights, bias]), transB=1)

    def normalise(self, planes: Tensor, norm: Affine) -> Tensor:
        """A normalisation that follows no convolution, and so cannot be folded into one."""
        scaled = self.op("Mul", planes, norm.scale.reshape(1, -1, 1, 1))
        return self.add(scaled, norm.shift.reshape(1, -1, 1, 1))

    def over_rms(self, x: Tensor, axes: Sequence[int], epsilon: float) -> Tensor:
        """Divide by the root of the mean square along some axes."""
        mean = self.op("ReduceMean", self.op("Mul", x, x), axes)
        return self.op("Div", x, self.op("Sqrt", self.add(mean, epsilon)))

    def relu(self, x: Tensor) -> Tensor:
        return self.op("Relu", x)

    def activate(self, x: Tensor, kind: str) -> Tensor:
        """`kind` is identity, relu, mish, silu, sigmoid, softplus or tanh."""
        if kind == "identity":
            return x
        if kind == "silu":
            return self.op("Mul", x, self.op("Sigmoid", x))
        return self.op(kind.capitalize(), x)

    def softmax(self, x: Tensor) -> Tensor:
        return self.op("Softmax", x, axis=1)

    def outcomes(self, value: Tensor) -> Tensor:
        """The probabilities of a win, a draw and a loss, from a value that knows of no draws."""
        return self.dense(value, np.array([[0.5], [0], [-0.5]]), np.array([0.5, 0, 0.5]))

    def add(self, x: Tensor, y: Tensor | ArrayLike) -> Tensor:
        return self.op("Add", x, y)

    def add_to_planes(self, planes: Tensor, vector: Tensor) -> Tensor:
        """Add each channel's number to every point of its plane."""
        return self.add(planes, self.op("Unsqueeze", vector, [2, 3]))

    def mean(self, planes: Tensor) -> Tensor:
        """The vector of each plane's mean."""
        return self.op("ReduceMean", planes, [2, 3], keepdims=0)

    def max(self, planes: Tensor) -> Tensor:
        return self.op("ReduceMax", planes, [2, 3], keepdims=0)

    def area(self, planes: Tensor) -> Tensor:
        """How many points a plane has, as a float."""
        sides = self.op("Shape", planes, start=2)
        return self.op("Cast", self.op("ReduceProd", sides), to=onnx.TensorProto.FLOAT)

    def flatten(self, planes: Tensor) -> Tensor:
        return self.op("Flatten", planes, axis=1)

    def concat(self, *parts: Tensor) -> Tensor:
        return self.op("Concat", *parts, axis=1)

    def channels(self, x: Tensor, start: int, stop: int) -> Tensor:
        return self.op("Slice", x, [start], [stop], [1])


def _declare(name: str, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])


def assemble(
    nodes: Sequence[onnx.NodeProto],
    constants: Iterable[onnx.TensorProto],
    inputs: Iterable[onnx.ValueInfoProto],
    outputs: Sequence[onnx.ValueInfoProto],
) -> onnx.ModelProto:
    """A model of those nodes and constants on which the outputs depend."""
    needed, kept = {output.name for output in outputs}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    used = [constant for constant in constants if constant.name in needed]
    graph = helper.make_graph(kept[::-1], "plyforge", list(inputs), outputs, used)
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    if is_transformer(model):
        model.opset_import.append(helper.make_opsetid(transformer.DOMAIN, 1))
        model.functions.extend(transformer.functions())
    return model


def is_transformer(model: onnx.ModelProto) -> bool:
    return any(node.domain == transformer.DOMAIN for node in model.graph.node)


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


def readers_in(model: onnx.ModelProto) -> defaultdict[Tensor, list[onnx.NodeProto]]:
    """The nodes that take each tensor as an input."""
    readers = defaultdict(list)
    for node in model.graph.node:
        for name in node.input:
            readers[name].append(node)
    return readers


def batches_of(inputs: Mapping[str, NDArray[Any]], size: int) -> Iterator[dict[str, NDArray[Any]]]:
    """A graph's inputs, `size` positions at a time."""
    for start in range(0, len(inputs["planes"]), size):
        yield {name: values[start : start + size] for name, values in inputs.items()}
