"""Proof-number search: whether one side can force a win, and the proof of it.

The algorithm is in `core.dfpn`. `search` is the Python interface, which calls its kernels through
`runner` and reads out a `Proof` with `extraction`. `checker` verifies a proof and trusts none of
those.
"""
