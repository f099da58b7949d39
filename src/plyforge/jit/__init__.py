"""Python to machine code. This is the only package that touches Numba.

Start with `kernels` (what a kernel is) and `records` (what it works on). `compiler` turns one
kernel into LLVM IR, with `lowering` if it is one of ours and otherwise with Numba's `pipeline`.
`linker` joins a kernel and all it calls, and `codegen` makes one object file of them.
`entry_points` caches that file under a `fingerprint` of everything that went into it. Numba itself
is imported only when a kernel is first called.

Only a user's kernels need the rest: `rewriting`, `adapting` and `inference` widen the Python that
they may use, `safeguards` and `overflow` turn their mistakes into errors, and `diagnosis` reports
why one does not compile.
"""

from plyforge.jit.hooks import Hook, bind, hook, offers
from plyforge.jit.kernels import (
    ArrayOf,
    Kernel,
    announcing,
    bounds_checked,
    collecting_seldom,
    compile_listener,
    kernel,
)
from plyforge.jit.primitives import (
    RecordAt,
    atomic_add,
    atomic_load,
    atomic_store,
    clone,
    compare_and_swap,
    copy_record,
    flip_bytes,
    highest_bit,
    lowest_bit,
    multiply_high,
    popcount,
    prefetch,
    scratch,
    shift_right,
    signed,
    words_at,
    words_of,
)
from plyforge.jit.records import Array, Record, field, table

__all__ = [
    "Array",
    "ArrayOf",
    "Hook",
    "Kernel",
    "Record",
    "RecordAt",
    "announcing",
    "atomic_add",
    "atomic_load",
    "atomic_store",
    "bind",
    "bounds_checked",
    "clone",
    "collecting_seldom",
    "compare_and_swap",
    "compile_listener",
    "copy_record",
    "field",
    "flip_bytes",
    "highest_bit",
    "hook",
    "kernel",
    "lowest_bit",
    "multiply_high",
    "offers",
    "popcount",
    "prefetch",
    "scratch",
    "shift_right",
    "signed",
    "table",
    "words_at",
    "words_of",
]
