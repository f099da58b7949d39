"""Exact solving. A result from here is either proven, or says that it is not.

`methods.Solver` chooses among the methods: exact alpha-beta (`alphabeta`), retrograde analysis of a
whole game (`whole/`), proof-number search (`proof/`, driven by `prover`), endgame tables
(`tablebase/`), and a game's special solver, such as that in `connect4/`.
"""
