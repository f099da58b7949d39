"""Reading Leela Chess Zero's files, which are protocol buffers, and refusing what cannot be run."""

import functools
from typing import Any

import numpy as np
from google.protobuf import descriptor_pool, message, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from plyforge.nets.graph import Floats
from plyforge.nets.weights import DamagedWeightsError, UnsupportedWeightsError, finite

Message = Any

# The fields that we read, each with its number and its type. A star marks one that is repeated.
_SCHEMA = {
    "Net": {
        "magic": (1, "fixed32*"),
        "format": (4, "Format"),
        "weights": (10, "Weights"),
        "onnx_model": (11, "Unread"),
    },
    "Format": {"network_format": (2, "NetworkFormat")},
    "NetworkFormat": {
        "input": (1, "uint32"),
        "structure": (3, "uint32"),
        "policy": (4, "uint32"),
        "value": (5, "uint32"),
        "activation": (7, "uint32"),
    },
    "Weights": {
        "input": (1, "Conv"),
        "blocks": (2, "Block*"),
        "policy_conv": (3, "Conv"),
        "policy_weights": (4, "Layer"),
        "policy_bias": (5, "Layer"),
        "value_conv": (6, "Conv"),
        "hidden_weights": (7, "Layer"),
        "hidden_bias": (8, "Layer"),
        "value_weights": (9, "Layer"),
        "value_bias": (10, "Layer"),
        "first_policy_conv": (11, "Conv"),
        "attention_layer": (27, "Unread"),
    },
    "Block": {"first": (1, "Conv"), "second": (2, "Conv"), "se": (3, "SqueezeExcitation")},
    "SqueezeExcitation": {
        "squeeze_weights": (1, "Layer"),
        "squeeze_bias": (2, "Layer"),
        "excite_weights": (3, "Layer"),
        "excite_bias": (4, "Layer"),
    },
    "Conv": {
        "weights": (1, "Layer"),
        "bias": (2, "Layer"),
        "mean": (3, "Layer"),
        "variance": (4, "Layer"),
        "gain": (5, "Layer"),
        "shift": (6, "Layer"),
    },
    "Layer": {
        "low": (1, "float"),
        "high": (2, "float"),
        "numbers": (3, "bytes"),
        "number_type": (4, "uint32"),
    },
    "Unread": {},
}

# The values of the format's enumerations. An older file leaves them out, and is classical.
CLASSICAL, CONVOLUTIONAL_POLICY, WDL_VALUE = 1, 2, 2
ACTIVATIONS = ("relu", "mish")
_TOWERS, _ONNX, _TRANSFORMERS = range(5), 5, (6, 7, 134)
_ATTENTION_POLICY = 3
_OTHER_INPUTS = {
    2: "INPUT_112_WITH_CASTLING_PLANE",
    3: "INPUT_112_WITH_CANONICALIZATION",
    4: "INPUT_112_WITH_CANONICALIZATION_HECTOPLIES",
    5: "INPUT_112_WITH_CANONICALIZATION_V2",
    132: "INPUT_112_WITH_CANONICALIZATION_HECTOPLIES_ARMAGEDDON",
    133: "INPUT_112_WITH_CANONICALIZATION_V2_ARMAGEDDON",
}
_LINEAR16, _FLOAT16, _BFLOAT16, _FLOAT32 = range(1, 5)


def read_net(contents: bytes) -> Message:
    """The `Net` of a convolutional network. `contents` is not compressed."""
    try:
        net = _net_class().FromString(contents)
    except message.DecodeError:
        raise DamagedWeightsError("it is cut short, or its bytes have been changed") from None
    if len(net.magic) > 1:  # protocol buffers would merge the two into one taller tower
        raise DamagedWeightsError("another network follows it in the same file")
    if reason := _why_unsupported(net):
        raise UnsupportedWeightsError(reason)
    return net


def _why_unsupported(net: Message) -> str | None:
    kind = net.format.network_format
    if kind.structure in _TRANSFORMERS or net.weights.HasField("attention_layer"):
        return "it is a transformer (an attention body), and only convolutional networks are read"
    if kind.structure == _ONNX or net.HasField("onnx_model"):
        return "it wraps an ONNX model, and only Lc0's own weights are read"
    if kind.structure not in _TOWERS:
        return f"its architecture, number {kind.structure}, is unknown"
    if kind.policy >= _ATTENTION_POLICY:
        head = "an attention" if kind.policy == _ATTENTION_POLICY else "an unknown"
        return f"it has {head} policy head, and only classical and convolutional ones are read"
    if kind.input > CLASSICAL:
        name = _OTHER_INPUTS.get(kind.input, f"number {kind.input}")
        return f"its input format is {name}, and only INPUT_CLASSICAL_112_PLANE is read"
    if kind.value > WDL_VALUE:
        return f"its value head, of format {kind.value}, is neither a scalar nor WDL"
    if kind.activation >= len(ACTIVATIONS):
        return f"its activation, number {kind.activation}, is neither ReLU nor Mish"
    return None


def numbers_of(layer: Message, where: str) -> Floats:
    """A `Layer`'s weights, as a vector. One that the file leaves out is empty."""
    numbers, kind = layer.numbers, layer.number_type or _LINEAR16
    if kind > _FLOAT32:
        raise UnsupportedWeightsError(f"{where} has numbers of an unknown type, {kind}")
    if len(numbers) % (4 if kind == _FLOAT32 else 2):
        raise DamagedWeightsError(f"{where} ends in the middle of a weight")
    values: Floats
    if kind == _LINEAR16:  # a fraction of the way from the layer's lowest weight to its highest
        low, high = finite(np.array([layer.low, layer.high]), where)
        values = low + (high - low) * (np.frombuffer(numbers, "<u2") / 0xFFFF)
    elif kind == _BFLOAT16:  # the upper half of a float
        values = (np.frombuffer(numbers, "<u2").astype(np.uint32) << 16).view(np.float32)
    else:
        values = np.frombuffer(numbers, "<f2" if kind == _FLOAT16 else "<f4")
    return finite(values, where).astype(np.float32)


@functools.cache
def _net_class() -> Any:
    file = FileDescriptorProto(name="lc0.proto")
    for name, fields in _SCHEMA.items():
        described = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = described.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.endswith("*") else field.LABEL_OPTIONAL
            if (type_name := kind.removesuffix("*")) in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, type_name
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{type_name.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Net"))
