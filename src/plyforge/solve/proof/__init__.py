"""Proof-number search: whether one side can force a win, and the proof of it.

Start with `dfpn`, the algorithm. It expands the `nodes` with `expansion` and keeps its results in a
`transposition` table. `search` is the Python interface, which calls the kernels through `runner`
and reads out a `Proof` with `extraction`. `checker` verifies a proof and trusts none of those.
"""
