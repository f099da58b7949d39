"""The tests that every game must pass, built in or not. Start with `suite`.

`invariants` has what must hold in any game, `kernel_invariants` what must hold of a compiled game's
kernels, and `network_invariants` of its inputs to networks. When one fails, `shrinking` finds the
shortest line of moves that shows it.
"""

from plyforge.games.conformance.suite import DEFAULT_POSITIONS, Failure, Report, check

__all__ = ["DEFAULT_POSITIONS", "Failure", "Report", "check"]
