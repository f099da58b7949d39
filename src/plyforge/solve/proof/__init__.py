"""Proof-number search: whether one side can force a win, and the proof of it.

Start with `dfpn`, the algorithm. It expands the `nodes` with `expansion` and keeps its results in a
`transposition` table. `search` is the Python interface, which calls the kernels through `runner`
and reads out a `Proof` with `extraction`. `checker` verifies a proof and trusts none of those.
"""

from plyforge.solve.proof.checker import check_proof
from plyforge.solve.proof.proofs import Proof, ProofError, read_proof
from plyforge.solve.proof.search import ProofResult, ProofSearch

__all__ = [
    "Proof",
    "ProofError",
    "ProofResult",
    "ProofSearch",
    "check_proof",
    "read_proof",
]
