"""From a user's module to a model file, through PyTorch's own ONNX exporter.

Tracing takes seconds, and an iteration may take less. So the module is traced once, into a graph
without weights. Each export puts the newest weights in, and then folds the constants.
"""

import copy
import hashlib
import io
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from plyforge import __version__
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats
from plyforge.errors import InputError
from plyforge.games.user.definitions import exception_text
from plyforge.learn.network.resnet import score_unit
from plyforge.learn.network.user_module import UserNetwork
from plyforge.nets import runtime
from plyforge.nets.graph import OPSET
from plyforge.nets.model_file import USERS_NETWORK, Card, Model, ModelError
from plyforge.nets.user import contract
from plyforge.nets.user.simplify import simplified

_TRACED_BATCH = 3  # PyTorch would take a size of 1 for a constant
_TOLERANCE, _GPU_TOLERANCE = 1e-3, 0.02  # a GPU may multiply with fewer bits
_MAX_UPSET_ROWS = 2  # of the probe's. Rounding can tip a choice, as that of a layer's expert.
_BATCH_OF_ONE = "That was a batch of one, whose axis a squeeze() without arguments would remove."
_MUST_BE_PURE = (
    "After eval(), an answer must depend on nothing but its own observation and the state_dict: "
    "look for dropout that stays on, a sum over the batch, or an attribute that training changes"
)


class TracedNetwork:
    """Makes models of a `network` as it is trained. They have those of `heads` that play needs.

    `original` is the user's own module, if they gave one and not a way to make one.
    `fingerprint` changes when the module's code comes to compute something else.
    """

    def __init__(
        self,
        network: UserNetwork,
        game: Game,
        encoding: Encoding,
        heads: Sequence[str],
        original: object = None,
    ) -> None:
        if find_spec("onnxscript") is None:
            raise InputError(
                'a network of yours needs onnxscript: in a clone, pip install ".[train]"'
            )
        self.network, self._game, self._encoding = network, game, encoding
        self._original = original if isinstance(original, nn.Module) else None
        self._playing = _PlayingNetwork(copy.deepcopy(network), heads, encoding.cells).eval()
        probe = contract.probe_of(game, encoding)
        self._inputs = {"planes": probe.planes, "extras": probe.extras}
        self._template, self._weight_names = self._trace()
        self.fingerprint = hashlib.sha256(self._template.SerializeToString()).hexdigest()[:16]
        self.to_model(network, {})  # a module that cannot be played is refused before any work

    def to_model(self, trained: nn.Module, made: Mapping[str, Any]) -> Model:
        """`trained` is the network or a copy of it. `made` is any JSON that says how."""
        self._playing.network.load_state_dict(trained.state_dict())
        tensors, graph, name = self._tensors(), copy.deepcopy(self._template), self.network.name
        graph.graph.initializer.extend(
            numpy_helper.from_array(tensors[key].numpy(force=True), key)
            for key in self._weight_names
        )
        with contract.running(name):
            graph = simplified(graph)
            self._require_agreement(graph)
        made = {"plyforge": __version__, **made, USERS_NETWORK: name, "graph": self.fingerprint}
        return Model(graph, Card.of(self._game, self._encoding, made))

    def require_whole_state(self, trained: UserNetwork) -> None:
        """Refuse a module in which training changes more than a model or a checkpoint would get."""
        self._playing.network.load_state_dict(trained.state_dict())
        device, cells = next(trained.parameters()).device, self._encoding.cells
        found = self._outputs(_PlayingNetwork(trained, self._playing.heads, cells), device)
        tolerance = _TOLERANCE if device.type == "cpu" else _GPU_TOLERANCE
        self._require_same(
            found, self._outputs(self._playing), "than a copy with its state_dict does", tolerance
        )

    def update_original(self, trained: nn.Module) -> None:
        if self._original is not None:
            self._original.load_state_dict(trained.get_submodule("module").state_dict())

    def _tensors(self) -> dict[str, Tensor]:
        parameters = self._playing.named_parameters(remove_duplicate=False)
        return dict(parameters) | dict(self._playing.named_buffers(remove_duplicate=False))

    def _trace(self) -> tuple[onnx.ModelProto, list[str]]:
        """The graph, and the names of the weights that have been left out of it."""
        from onnxscript.optimizer import optimize

        model = self._exported()
        graph, tensors = model.graph, self._tensors()
        weights = [each for each in graph.initializer if each.name in tensors]
        # As inputs, the weights are safe from being folded into constants.
        for each in weights:
            graph.input.append(helper.make_tensor_value_info(each.name, each.data_type, each.dims))
            graph.initializer.remove(each)
        with _quietly():
            model = optimize(model)
        del model.graph.input[len(self._inputs) :]
        _strip_notes(model.graph)
        return model, [each.name for each in weights]

    def _exported(self) -> onnx.ModelProto:
        samples = tuple(torch.tensor(each[:_TRACED_BATCH]) for each in self._inputs.values())
        batch = {0: torch.export.Dim("batch")}
        try:
            with _quietly():
                model = self._as_onnx(self._playing, samples, batch)
                # `len(x)` fixes the size of the batch, except in the strict way of tracing.
                if model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
                    strict = torch.export.export(
                        self._playing, samples, dynamic_shapes=(batch, batch), strict=True
                    )
                    model = self._as_onnx(strict, samples, batch)
                return model
        except Exception as error:  # the exporter's errors have no common base
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            raise ModelError(
                f"the network {self.network.name} cannot be exported to ONNX, which self-play "
                "runs. It must take a batch of any size, and must not branch on a tensor's "
                f"contents. PyTorch raised {exception_text(cause)}"
            ) from error

    def _as_onnx(self, source: Any, samples: tuple[Tensor, ...], batch: Any) -> onnx.ModelProto:
        program = torch.onnx.export(
            source,
            samples,
            input_names=list(self._inputs),
            output_names=self._playing.heads,
            dynamic_shapes=(batch, batch),
            opset_version=OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        return program.model_proto

    def _require_agreement(self, graph: onnx.ModelProto) -> None:
        """Self-play must run the network that is being trained, in a batch of any size."""
        session, heads = runtime.start(graph), self._playing.heads
        together = session.run(heads, self._inputs)
        self._require_same(together, self._outputs(self._playing), "once it is exported to ONNX")
        with contract.running(self.network.name, _BATCH_OF_ONE):
            rows = [
                session.run(heads, {name: array[[row]] for name, array in self._inputs.items()})
                for row in range(len(together[0]))
            ]
        alone = [np.concatenate(each) for each in zip(*rows, strict=True)]
        self._require_same(together, alone, "for a position in a batch than alone")

    @torch.no_grad()
    def _outputs(self, playing: nn.Module, device: torch.device | None = None) -> list[Floats]:
        inputs = (torch.tensor(array, device=device) for array in self._inputs.values())
        return [output.numpy(force=True) for output in playing.eval()(*inputs)]

    def _require_same(
        self, found: list[Floats], expected: list[Floats], when: str, tolerance: float = _TOLERANCE
    ) -> None:
        for head, one, other in zip(self._playing.heads, found, expected, strict=True):
            is_close = np.isclose(one.clip(-1e3), other.clip(-1e3), tolerance, tolerance)
            if (~is_close.all(axis=1)).sum() > _MAX_UPSET_ROWS:
                raise ModelError(
                    f"the network {self.network.name} gives another {head} {when}. {_MUST_BE_PURE}"
                )


class _PlayingNetwork(nn.Module):
    """Gives its `heads` as a model file does."""

    def __init__(self, network: UserNetwork, heads: Sequence[str], cells: int) -> None:
        super().__init__()
        self.network, self._score_unit = network, score_unit(cells)
        self.heads = [head for head in heads if head != "reply"]

    def forward(self, planes: Tensor, extras: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(planes, extras)
        return tuple(self._finished(head, outputs[head]) for head in self.heads)

    def _finished(self, head: str, output: Tensor) -> Tensor:
        if head == "value" and output.shape[1] == 1:
            wins = 0.5 + 0.5 * output.clamp(-1, 1)
            return torch.cat([wins, 0 * output, 1 - wins], 1)
        if head == "value":
            return output.softmax(1)
        if head == "score":
            return output * self._score_unit
        return output.tanh() if head == "ownership" else output


def _strip_notes(graph: onnx.GraphProto) -> None:
    """The exporter notes the user's paths and lines of source, and a model may be shared."""
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _strip_notes(attribute.g)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and prints a whole graph when it fails."""
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
