"""Proof-number search: can one side force a win, and what is the proof?

`dfpn` is the algorithm, on the tree that `expansion` grows and with the memory in `table`.
`search` runs it and `extraction` reads a `Proof` out of it. `checker` trusts none of those.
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
