"""Showing how a search reaches its answer.

`report` runs the textbook searches, `alphabeta` and `mcts` turn what they did into a `diagram`, and
that is drawn as text or by `svg`. An `animation` tells a search step by step for the web app.
`search_tree` shows the tree of the compiled MCTS.
"""

from plyforge.explain.report import Explanation, explanation

__all__ = ["Explanation", "explanation"]
