"""The one depth-first proof-number search (df-pn), for any rules in the form of the contract.

Start with `search`, the algorithm. It expands the `nodes` with `expansion` and keeps its results in
a `transposition` table. `solve.proof` runs it on whole games, and a game may run it on a part of
its board, as Go does for life and death.
"""
