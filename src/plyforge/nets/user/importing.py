"""`plyforge import`: making a user's ONNX file into a model.

The graph gets a few nodes at each end, so that it takes and gives what any model does.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, compose, version_converter

from plyforge import __version__
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import Floats
from plyforge.errors import InputError
from plyforge.files import StrPath, os_errors_as, user_path
from plyforge.games.catalog import as_game
from plyforge.games.encodings import encoding_of
from plyforge.nets import runtime
from plyforge.nets.graph import OPSET, Graph, Tensor
from plyforge.nets.model_file import (
    MAX_BYTES,
    USERS_NETWORK,
    Card,
    Model,
    ModelError,
    has_card,
    write_model,
)
from plyforge.nets.user import contract
from plyforge.nets.user.simplify import simplified
from plyforge.outputs import check_output

_THEIRS = "user/"  # begins each of their names, which could otherwise be the same as ours
_TOLERANCE = 0.02  # enough for a graph in float16


def import_onnx(
    game: Game | str,
    source: StrPath,
    out: StrPath,
    *,
    encoding: str | None = None,
    force: bool = False,
) -> Path:
    """Make an ONNX file, from observations to a policy and a value, into a model for `zero`.

    It is tried on positions of the game first. A file at `out` is replaced only with `force`.
    """
    game, source, out = as_game(game), user_path(source), user_path(out)
    check_output(out, (".onnx",), force=force)
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"the model would replace {source}, which it is made from")
    chosen = encoding_of(game, encoding)
    graph = _Importer(_read(source), source.name, game, chosen).adapted()
    made = {"plyforge": __version__, "by": "import", USERS_NETWORK: source.name}
    write_model(Model(graph, Card.of(game, chosen, made)), out)
    return out


def _read(path: Path) -> onnx.ModelProto:
    """The graph, with any weights that are in a file beside it, in our opset or a later one."""
    with os_errors_as(f"cannot read {path}", ModelError):
        if path.stat().st_size > MAX_BYTES or path.is_char_device():
            raise ModelError(f"{path} is too large to be a model")
        contents = path.read_bytes()
    model = onnx.ModelProto()
    with suppress(Exception):  # what was not parsed is found missing
        model = onnx.ModelProto.FromString(contents)
    opsets = [each.version for each in model.opset_import if each.domain in ("", "ai.onnx")]
    if not (opsets and model.graph.node):
        raise ModelError(f"{path} is not an ONNX file, or has been cut short")
    if has_card(model):
        raise ModelError(f"{path} is a model already: play it as zero:{path}")
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        cause = contract.one_line(error)
        raise ModelError(f"cannot read the weights that are beside {path}: {cause}") from None
    if opsets[0] >= OPSET:
        return model
    try:
        return version_converter.convert_version(model, OPSET)
    except Exception as error:  # its errors have no common base
        raise ModelError(
            f"{path} cannot be converted from opset {opsets[0]} to {OPSET}; export it with that "
            f"opset or a later one. {contract.one_line(error)}"
        ) from None


class _Importer:
    def __init__(self, model: onnx.ModelProto, name: str, game: Game, encoding: Encoding) -> None:
        self._name, self._encoding, self._game = name, encoding, game
        self._model = compose.add_prefix(model, _THEIRS, rename_functions=False)
        self._model.ir_version = max(model.ir_version, 8)  # weights need not be listed as inputs
        self._probe = contract.probe_of(game, encoding)

    def adapted(self) -> onnx.ModelProto:
        self._attach_inputs()
        outputs = self._try()
        self._attach_outputs(outputs)
        with contract.running(self._name):
            return simplified(self._model)

    def _attach_inputs(self) -> None:
        graph, encoding, front = self._model.graph, self._encoding, Graph("inputs/")
        weights = {constant.name for constant in graph.initializer}
        theirs = {
            each.name.removeprefix(_THEIRS): each
            for each in graph.input
            if each.name not in weights
        }
        board = (encoding.height, encoding.width)
        planes = front.input("planes", encoding.planes, *board)
        extras = front.input("extras", encoding.extras)
        feeds: dict[str, tuple[Tensor, tuple[int, ...]]]
        if theirs.keys() == {"planes", "extras"}:
            feeds = {
                "planes": (planes, (encoding.planes, *board)),
                "extras": (extras, (encoding.extras,)),
            }
        elif len(theirs) == 1:
            constant = front.op("Expand", front.op("Unsqueeze", extras, [2, 3]), [1, 1, *board])
            feeds = dict.fromkeys(
                theirs, (front.concat(planes, constant), encoding.observation_shape)
            )
        else:
            raise ModelError(
                f"the network {self._name} has the inputs {list(theirs)}; it must have one, "
                "for the observations"
            )
        for name, (tensor, shape) in feeds.items():
            self._check_input(name, theirs[name], shape)
            kind = theirs[name].type.tensor_type.elem_type
            front.nodes.append(
                onnx.helper.make_node("Cast", [tensor], [theirs[name].name], to=kind)
            )
        nodes = [*front.nodes, *graph.node]
        # Their declared shapes may fix the batch's size, though no layer needs that.
        del graph.node[:], graph.input[:], graph.value_info[:]
        for output in graph.output:
            output.type.tensor_type.ClearField("shape")
        graph.node.extend(nodes)
        graph.initializer.extend(front.constants)
        graph.input.extend(front.model().graph.input)

    def _check_input(self, name: str, entry: onnx.ValueInfoProto, wanted: tuple[int, ...]) -> None:
        if not entry.type.tensor_type.HasField("shape"):
            return
        shape = [axis.dim_value or "any" for axis in entry.type.tensor_type.shape.dim]
        fits = len(shape) == 1 + len(wanted) and all(
            size in (needed, "any") for size, needed in zip(shape[1:], wanted, strict=True)
        )
        if not fits:
            taken, given = (", ".join(map(str, axes)) for axes in (shape, ("batch", *wanted)))
            raise ModelError(
                f"the network {self._name} takes {name} of the shape ({taken}), but "
                f"{self._game.spec} gives ({given}) in the encoding {self._encoding.name!r}"
            )

    def _try(self) -> dict[str, tuple[Tensor, Floats]]:
        """Each head's tensor, and what it holds for the probe, once that has passed every check."""
        name, probe, count = self._name, self._probe, len(self._probe.planes)
        tensors = [output.name for output in self._model.graph.output]
        with contract.running(name):
            session = runtime.start(self._model)
        with contract.running(name, "Export it with a dynamic batch axis, if it has none."):
            together = session.run(None, {"planes": probe.planes, "extras": probe.extras})
            alone = session.run(None, {"planes": probe.planes[-1:], "extras": probe.extras[-1:]})
        heads = {}
        for head, index in self._find_heads(tensors, together).items():
            output, row = (np.asarray(run[index], np.float32) for run in (together, alone))
            contract.check_shape(name, head, output.shape, count, self._encoding)
            contract.check_shape(name, head, row.shape, 1, self._encoding)
            contract.check_numbers(name, head, output)
            rows = output.reshape(count, -1)
            if not np.allclose(rows[-1], row.ravel(), _TOLERANCE, _TOLERANCE):
                raise ModelError(
                    f"the network {name} gives a position another {head} in a batch than alone; "
                    "export it after eval()"
                )
            heads[head] = tensors[index], rows
        if heads["value"][1].shape[1] == 1:
            contract.check_range(name, heads["value"][1])
        contract.warn_of_winning_chances(name, heads["value"][1])
        return heads

    def _find_heads(self, tensors: list[Tensor], outputs: list[Floats]) -> dict[str, int]:
        """By name, or else by order, unless the shapes show that the value comes first."""
        names = [tensor.removeprefix(_THEIRS) for tensor in tensors]
        if "policy" in names and "value" in names:
            return {head: names.index(head) for head in ("policy", "value")}
        if len(names) != 2:
            raise ModelError(
                f"the network {self._name} has the outputs {names}; it must have two, "
                "or call two of them policy and value"
            )
        first, second = (np.shape(each)[1:] == (self._encoding.policy_size,) for each in outputs)
        return {"policy": 1, "value": 0} if second and not first else {"policy": 0, "value": 1}

    def _attach_outputs(self, heads: dict[str, tuple[Tensor, Floats]]) -> None:
        back = Graph("outputs/")
        for head, (tensor, rows) in heads.items():
            floats = back.op("Cast", tensor, to=TensorProto.FLOAT)
            x = back.op("Reshape", floats, [-1, rows.shape[1]])
            if contract.are_probabilities(rows):
                x = back.op("Log", back.add(x, contract.MIN_PROBABILITY))
            if head == "value" and rows.shape[1] == 1:
                shares = back.op("Mul", back.op("Clip", x, -1.0, 1.0), [0.5, 0.0, -0.5])
                x = back.add(shares, [0.5, 0.0, 0.5])
            elif head == "value":
                x = back.softmax(x)
            back.output(head, x, rows.shape[1] if head == "policy" else 3)
        graph = self._model.graph
        del graph.output[:]
        graph.node.extend(back.nodes)
        graph.initializer.extend(back.constants)
        graph.output.extend(back.model().graph.output)
