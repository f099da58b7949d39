"""plyforge's own kernels, from their syntax trees straight to LLVM IR.

A game and its search are hundreds of kernels, and Numba spends 50 ms on each in passes that they
do not need. They use only numbers, tuples, records and contiguous arrays, so one walk over the
tree can both type and emit them. Numba still says what type a sum has and how it is computed, and
the types and the calling convention are Numba's, so that kernels of both kinds call each other.

Read `values` first, then `operations`, `expressions` and `statements`. A kernel that uses more of
Python than they know raises `Unsupported`, and is then compiled by Numba as a user's is.
"""
