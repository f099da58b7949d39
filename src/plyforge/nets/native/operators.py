"""ONNX's light operators in NumPy. Each takes its inputs in order, and its attributes by name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper

from plyforge.nets.native.layers import Values, pooled


def _reduction(which: int) -> Callable[..., Values]:
    def reduce(x: Values, axes: Any = (2, 3), keepdims: int = 1) -> Values:
        if x.ndim != 4 or tuple(axes) != (2, 3):
            return np.asarray((np.mean, np.max)[which](x, tuple(axes), keepdims=bool(keepdims)))
        found: Values = pooled(x)[which]
        return found[:, :, None, None] if keepdims else found

    return reduce


def _slice(x: Values, starts: Values, ends: Values, axes: Values) -> Values:
    index = [slice(None)] * x.ndim
    for start, end, axis in zip(starts.tolist(), ends.tolist(), axes.tolist(), strict=True):
        index[axis] = slice(start, end)
    return x[tuple(index)]


def _softmax(x: Values, axis: int = -1) -> Values:
    exps = np.exp(x - x.max(axis, keepdims=True))
    return np.asarray(exps / exps.sum(axis, keepdims=True))


def _softplus(x: Values) -> Values:
    return np.asarray(np.logaddexp(x, np.float32(0)))


OPERATORS: dict[str, Callable[..., Values]] = {
    "Add": np.add,
    "Cast": lambda x, to: x.astype(helper.tensor_dtype_to_np_dtype(to)),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Div": np.divide,
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "GlobalAveragePool": _reduction(0),
    "GlobalMaxPool": _reduction(1),
    "Identity": lambda x: x,
    "Mish": lambda x: x * np.tanh(_softplus(x)),
    "Mul": np.multiply,
    "ReduceMax": _reduction(1),
    "ReduceMean": _reduction(0),
    "ReduceProd": lambda x: x.prod(keepdims=True),
    "Relu": lambda x: np.maximum(x, 0),
    "Shape": lambda x, start=0: np.array(x.shape[start:]),
    "Sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "Slice": _slice,
    "Softmax": _softmax,
    "Softplus": _softplus,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Unsqueeze": lambda x, axes: np.expand_dims(x, axes.tolist()),
}
