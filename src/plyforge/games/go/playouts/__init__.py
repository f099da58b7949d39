"""Hand-written knowledge for MCTS: heavy playouts (rollouts) and move priors.

`heuristics` chooses the moves of a playout, with the help of `patterns3x3`. `priors` rates the
moves of a new tree node, and `policy` binds both to the search.
"""
