"""Many games at once, so that a network judges one leaf from each in a single call.

`episodes` says what goes in and what comes out. `tables` plays, in kernels, and `engine` calls the
network between their turns.
"""

from plyforge.search.mcts.selfplay.engine import SelfPlay, match_score, play_match
from plyforge.search.mcts.selfplay.episodes import Episode, SelfPlayConfig

__all__ = ["Episode", "SelfPlay", "SelfPlayConfig", "match_score", "play_match"]
