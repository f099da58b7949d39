"""The products' innermost loops, compiled for processors that need not be this one.

`test_native` runs the same kernels, with both shapes of register block, on this processor.
"""

import re

import numpy as np
import pytest
from llvmlite import binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from plyforge.jit import codegen, linker
from plyforge.jit.vectors import processor_features
from plyforge.nets.native import blocks, products, winograd
from plyforge.nets.native.tiles import TILE_POINTS

ONES = np.ones((1, 1, 2, 2), np.float32)
LAYERS = {
    "winograd": lambda: winograd.Winograd(np.ones((1, 1, 3, 3)), np.ones(TILE_POINTS)),
    "pointwise": lambda: products.Pointwise(ONES[0, 0], in_integers=True),
    "attention": lambda: blocks.Attention(
        1.0, ONES, ONES, ONES, ONES[..., :1], ONES[0, 0], in_integers=False
    ),
}
LOOP = re.compile(r"^(\.?LBB\w+):\n((?:\t.*\n)*?)\tj\w+\t\1\n", re.MULTILINE)


def innermost_loops(monkeypatch, layer, processor):
    wanted = []
    monkeypatch.setattr(products, "entry_for", lambda *arguments: wanted.append(arguments))
    LAYERS[layer]()
    block, kernel, *kinds = wanted[-1]
    machine = llvm.Target.from_default_triple().create_target_machine(cpu=processor, opt=3)
    monkeypatch.setattr(codegen, "_target_machine", lambda: machine)
    with global_compiler_lock:
        [file] = linker.build(kernel, (type(block), *kinds), "elsewhere").values()
    file.wait()
    return [body for _, body in LOOP.findall(machine.emit_assembly(file._module))]


@pytest.mark.parametrize(
    ("layer", "processor", "instruction", "register", "sums"),
    [
        ("winograd", "znver4", "vpdpwssd", "zmm", 16),
        ("winograd", "sapphirerapids", "vpdpwssd", "zmm", 16),
        ("winograd", "alderlake", "vpdpwssd", "ymm", 8),
        ("pointwise", "znver5", "vpdpwssd", "zmm", 16),
        ("pointwise", "icelake-server", "vpdpwssd", "zmm", 16),
        ("attention", "icelake-server", "vfmadd231ps", "zmm", 16),
    ],
)
def test_enough_sums_stay_in_registers(monkeypatch, layer, processor, instruction, register, sums):
    if "avx2" not in processor_features():
        pytest.skip("the kernels are lowered for another family of processors")
    monkeypatch.setattr(products, "has_wide_registers", lambda: register == "zmm")
    loops = innermost_loops(monkeypatch, layer, processor)
    microkernels = [body for body in loops if "prefetch" in body]
    assert microkernels
    for body in microkernels:
        assert len(set(re.findall(rf"{instruction}\t.*%({register}\d+)\n", body))) == sums, body
        assert not re.search(r"vmov\w+\t%|\(%rsp\)", body), f"it copies or spills:\n{body}"
        if register == "zmm":
            assert not re.search("pmaddwd|vmulps", body), f"it multiplies and adds apart:\n{body}"
