"""Self-play of many games at once, so that the network evaluates one leaf of each in one batch.

`slots` plays the games, in kernels. `engine` calls the network between their steps, and collects
the finished games as `Episode`s.
"""

from plyforge.search.mcts.selfplay.engine import Episode, SelfPlay, match_score
from plyforge.search.mcts.selfplay.slots import SelfPlayConfig

__all__ = ["Episode", "SelfPlay", "SelfPlayConfig", "match_score"]
