"""What every other layer agrees on: the rules contract, games, states, limits and players.

A game's module gives three things. `contract` lists its compiled functions, `notation` its Python
ones, and `description` the facts about it that other layers need. `compiled` makes such a module
into the `Game` and `State` of `game`, which are what Python code sees. `state_hooks` has the few
further methods of a state that only a built-in game overrides.
"""
