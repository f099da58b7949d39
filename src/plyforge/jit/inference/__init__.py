"""Types for a user's kernel: Numba's inference, widened to take more of Python.

Start with `solving`, which runs it, mends what it can and gathers every error. `conversions` says
which types can share a variable, and what may stand in for what. `constants` and `sequences` add
types, and `operators` gives them Python's meaning. `generics` has the functions that `rewriting`
calls, and `explanations` puts an error into the user's words.
"""
