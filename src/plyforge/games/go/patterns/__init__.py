"""A maximum-entropy model of Go: a move's odds are exp(the sum of its features' weights).

It follows Stern, Herbrich and Graepel (2006) and Coulom (2007). Start with `scorer`, which scores
moves. Their features are `surroundings`, the hashed patterns, and `facts`; `weights` is the table
that both index. `learning` fits it, `policy` gives it to MCTS, and `storage` is its file.

A model has two tables. The full one judges every move, for a search's priors. The quick one sees
only 3x3 patterns and a few of the moves, for rollouts.
"""
