"""A log-linear (softmax) move predictor: p(move) is proportional to exp(sum of feature weights).

It follows Stern, Herbrich and Graepel (2006) and Coulom (2007). Start with `scorer`, which scores
the moves of a position. A move's features are the nested patterns of `hashing` and the tactical
features of `features`, and `weights` is the table that both index. `trainer` fits the weights,
`policy` gives them to MCTS, and `storage` reads and writes the file.

A model has two tables. The full one scores every move, for the priors of a search. The quick one
sees only 3x3 patterns and a sample of the moves, for playouts.
"""
