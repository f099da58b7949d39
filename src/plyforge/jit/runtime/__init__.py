"""What a user's kernel runs on: its memory, its containers and the commonest NumPy routines.

Numba's own are general, and so are slow both to compile and to run on a board of a hundred cells.
Start with `arena`, which takes the place of `malloc` and of reference counts; `heap` is its slow
path, and `lifetimes` gives its memory back. `emitter` says how an operation is taken from Numba and
written straight out as LLVM IR. The modules imported below hold those shortcuts, and anything that
has none is still compiled by Numba. `passes` and `lowering` fit all this into Numba's pipeline.
"""

from plyforge.jit.runtime import (
    arrays,
    counters,
    deques,
    lists,
    reductions,
    scalars,
    selections,
    tables,
    updates,
    views,
)

__all__ = [
    "arrays",
    "counters",
    "deques",
    "lists",
    "reductions",
    "scalars",
    "selections",
    "tables",
    "updates",
    "views",
]
