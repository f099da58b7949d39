"""ONNX's light operators in NumPy. Each takes its inputs in order, and its attributes by name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper

from plyforge.core.inference import softmax
from plyforge.nets.native.layers import Values, pooled


def _reduction(which: int) -> Callable[..., Values]:
    def reduce(x: Values, axes: Any = (2, 3), keepdims: int = 1) -> Values:
        if x.ndim != 4 or sorted(axis % 4 for axis in axes) != [2, 3]:
            return np.asarray((np.mean, np.max)[which](x, tuple(axes), keepdims=bool(keepdims)))
        found: Values = pooled(x)[which]
        return found[:, :, None, None] if keepdims else found

    return reduce


def _slice(x: Values, starts: Values, ends: Values, axes: Values, steps: Any = None) -> Values:
    index = [slice(None)] * x.ndim
    for n, axis in enumerate(axes.tolist()):
        index[axis] = slice(int(starts[n]), int(ends[n]), 1 if steps is None else int(steps[n]))
    return x[tuple(index)]


def _reshape(x: Values, shape: Values, allowzero: int = 0) -> Values:
    sizes = [size if size or allowzero else x.shape[n] for n, size in enumerate(shape.tolist())]
    return x.reshape(sizes)


def _softplus(x: Values) -> Values:
    return np.asarray(np.logaddexp(x, np.float32(0)))


OPERATORS: dict[str, Callable[..., Values]] = {
    "Add": np.add,
    "Cast": lambda x, to: x.astype(helper.tensor_dtype_to_np_dtype(to)),
    "Clip": lambda x, low=None, high=None: np.clip(x, low, high),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Div": np.divide,
    "Expand": lambda x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, shape.tolist())),
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "GlobalAveragePool": _reduction(0),
    "GlobalMaxPool": _reduction(1),
    "Greater": np.greater,
    "Identity": lambda x: x,
    "Log": np.log,
    "LogSoftmax": lambda x, axis=-1: x - np.logaddexp.reduce(x, axis, keepdims=True),
    "Mish": lambda x: x * np.tanh(_softplus(x)),
    "Mul": np.multiply,
    "ReduceMax": _reduction(1),
    "ReduceMean": _reduction(0),
    "ReduceProd": lambda x: x.prod(keepdims=True),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end]),
    "Sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "Slice": _slice,
    "Softmax": softmax,
    "Softplus": _softplus,
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes=None: np.squeeze(x, None if axes is None else tuple(axes.tolist())),
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, axes.tolist()),
    "Where": np.where,
}
