"""From a PyTorch network to a model file, and back.

The graph is built directly, in milliseconds, with each normalisation folded into its convolution.
Weights keep their PyTorch names. The file also carries what playing does not need and training
does: the reply head, and the mean and deviation of each normalised layer's output.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from onnx import ModelProto, numpy_helper

from plyforge import __version__
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.learn.network import resnet
from plyforge.learn.network.resnet import ConvNorm, NetworkShape, ResNet, new_network
from plyforge.nets.graph import Affine, Floats, Graph, Tensor
from plyforge.nets.model_file import Card, Model, ModelError

_MIN_STDEV = 0.01


def to_model(network: ResNet, game: Game, encoding: Encoding, made: Mapping[str, Any]) -> Model:
    """`made` is any JSON that says how the network was trained."""
    made_by = {"plyforge": __version__, **made, "network": asdict(network.shape)}
    graph = _ResNetBuilder(_folded(network)).build(network.shape, encoding)
    return Model(graph, Card.of(game, encoding, made_by))


def from_model(model: Model) -> ResNet:
    """A network that computes what the model does, and can be trained further."""
    weights = {c.name: numpy_helper.to_array(c) for c in model.graph.graph.initializer}
    try:
        fields = model.card.made["network"]
        network = new_network(NetworkShape(**fields | {"heads": tuple(fields["heads"])}), seed=0)
        network.load_state_dict(_unfolded(network, weights))
    except (KeyError, TypeError, RuntimeError):
        raise ModelError(
            f"{model.name} can be played but not trained: it is not one of plyforge's own "
            "residual networks"
        ) from None
    return network


def _normed_layers(network: ResNet) -> dict[str, ConvNorm]:
    return {name: m for name, m in network.named_modules() if isinstance(m, ConvNorm)}


def _folded(network: ResNet) -> dict[str, Floats]:
    weights = {name: t.float().cpu().numpy() for name, t in network.state_dict().items()}
    for name, layer in _normed_layers(network).items():
        parts = ("running_mean", "running_var", "weight", "bias", "num_batches_tracked")
        mean, variance, gain, shift, _ = (weights.pop(f"{name}.norm.{part}") for part in parts)
        norm = Affine.of_batch_norm(mean, variance, gain, shift, layer.norm.eps)
        kernel, bias = norm.after(weights.pop(f"{name}.conv.weight"), None)
        folded = {"weight": kernel, "bias": bias, "mean": shift, "spread": np.abs(gain)}
        weights |= {f"{name}.{part}": array for part, array in folded.items()}
    return weights


def _unfolded(network: ResNet, folded: Mapping[str, Floats]) -> dict[str, torch.Tensor]:
    """Give each layer a normalisation that undoes itself on positions like those it has seen."""
    weights: dict[str, Any] = dict(folded)
    for name, layer in _normed_layers(network).items():
        kernel, bias, mean = (folded[f"{name}.{part}"] for part in ("weight", "bias", "mean"))
        spread = np.maximum(folded[f"{name}.spread"], _MIN_STDEV)
        weights[f"{name}.conv.weight"] = kernel
        norm = {"running_mean": mean - bias, "running_var": spread**2 - layer.norm.eps}
        norm |= {"weight": spread, "bias": mean, "num_batches_tracked": np.array(0)}
        weights |= {f"{name}.norm.{part}": array for part, array in norm.items()}
    return {name: torch.tensor(weights[name]) for name in network.state_dict()}


class _ResNetBuilder:
    """`ResNet.forward`, in ONNX."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights
        self._graph = Graph()

    def build(self, shape: NetworkShape, encoding: Encoding) -> ModelProto:
        graph = self._graph
        board = (encoding.height, encoding.width) if shape.cells else ("height", "width")
        planes = graph.input("planes", shape.planes, *board)
        extras = graph.input("extras", shape.extras)
        stem = graph.add_to_planes(self._conv("stem", planes), self._dense("stem_extras", extras))
        trunk = graph.relu(stem)
        for index in range(shape.blocks):
            trunk = self._block(f"blocks.{index}", trunk)
        self._heads(shape, trunk, extras)
        model = graph.model()
        model.graph.initializer.extend(
            numpy_helper.from_array(np.ascontiguousarray(array, np.float32), name)
            for name, array in self._weights.items()
        )
        return model

    def _block(self, name: str, trunk: Tensor) -> Tensor:
        graph = self._graph
        inner = graph.relu(self._conv(f"{name}.first", trunk))
        total = graph.add(self._conv(f"{name}.second", inner), trunk)
        if f"{name}.broadcast.weight" in self._weights:
            bias = self._dense(f"{name}.broadcast", self._pooled(trunk))
            total = graph.add_to_planes(total, bias)
        return graph.relu(total)

    def _heads(self, shape: NetworkShape, trunk: Tensor, extras: Tensor) -> None:
        graph = self._graph
        features = graph.relu(self._conv("summary_features", trunk))
        inputs = [self._pooled(features), extras]
        if shape.cells:
            inputs.append(graph.flatten(graph.channels(features, 0, resnet.SPATIAL_CHANNELS)))
        if "ownership" in shape.heads:
            owned = graph.activate(self._conv("ownership", trunk), "tanh")
            graph.output("ownership", graph.flatten(owned), "cells")
            inputs.append(graph.op("Mul", graph.mean(owned), resnet.OWNERSHIP_GAIN))
        summary = graph.relu(self._dense("summary", graph.concat(*inputs)))
        graph.output("policy", self._policy(shape, trunk, summary), "moves")
        if "value" in shape.heads:
            graph.output("value", graph.softmax(self._dense("value", summary)), 3)
        if "score" in shape.heads:
            graph.output("score", self._score(trunk, summary), 2)

    def _policy(self, shape: NetworkShape, trunk: Tensor, summary: Tensor) -> Tensor:
        graph, parts = self._graph, []
        if shape.move_planes:
            features = graph.relu(self._conv("policy_features", trunk))
            parts.append(graph.flatten(self._conv("policy.on_board", features)))
        if shape.other_moves:
            parts.append(self._dense("policy.others", summary))
        return graph.concat(*parts)

    def _score(self, trunk: Tensor, summary: Tensor) -> Tensor:
        graph = self._graph
        raw = self._dense("score", summary)
        spread = graph.activate(graph.channels(raw, 1, 2), "softplus")
        unit = graph.op("Mul", graph.op("Sqrt", graph.area(trunk)), resnet.SCORE_UNITS_PER_SIDE)
        return graph.op("Mul", graph.concat(graph.channels(raw, 0, 1), spread), unit)

    def _pooled(self, planes: Tensor) -> Tensor:
        graph = self._graph
        pools = (graph.op(kind, planes) for kind in ("GlobalAveragePool", "GlobalMaxPool"))
        return graph.flatten(graph.concat(*pools))

    def _conv(self, name: str, planes: Tensor) -> Tensor:
        side = self._weights[f"{name}.weight"].shape[-1]
        terms = (planes, f"{name}.weight", f"{name}.bias")
        return self._graph.op("Conv", *terms, kernel_shape=[side] * 2, pads=[side // 2] * 4)

    def _dense(self, name: str, vector: Tensor) -> Tensor:
        return self._graph.op("Gemm", vector, f"{name}.weight", f"{name}.bias", transB=1)
