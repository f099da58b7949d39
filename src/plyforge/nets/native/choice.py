"""When our kernels are used. It goes by rule and not by timing, so that a seeded run repeats."""

import onnx

from plyforge.jit.vectors import processor_features
from plyforge.nets import runtime
from plyforge.nets.graph import attributes_of
from plyforge.nets.native.operators import OPERATORS
from plyforge.nets.native.tiles import saving

# Channels times the factor by which tiles cut the multiplications. Below this, sampling the tiles
# costs what it saves: 64 channels on a 6x7 board, or 32 on 9x9.
_BREAK_EVEN = 130


def pays(model: onnx.ModelProto, height: int, width: int) -> bool:
    """Whether a Program can run a graph, and would beat any ONNX Runtime on this board."""
    shapes = {constant.name: list(constant.dims) for constant in model.graph.initializer}
    if not all(_is_known(node, shapes) for node in model.graph.node):
        return False
    channels = max((min(shape[:2]) for shape in shapes.values() if shape[2:] == [3, 3]), default=0)
    return not runtime.IS_INSTALLED or bool(channels * saving(height, width) >= _BREAK_EVEN)


def pays_in_integers() -> bool:
    """Whether this processor is known to run a Program faster in integers than in float."""
    return "avx2" in processor_features()


def beats_bytes() -> bool:
    """Whether that also beats ONNX Runtime's int8, which VNNI makes twice as fast."""
    has_vnni = bool(processor_features() & {"avx512vnni", "avxvnni"})
    return not runtime.IS_INSTALLED or (pays_in_integers() and not has_vnni)


def _is_known(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> bool:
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
