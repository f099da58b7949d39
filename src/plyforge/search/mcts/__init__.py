"""Monte Carlo tree search.

Start with `simulation`, which has the four steps. It leans on `nodes` (the tree in memory),
`worker` (one thread's state), `selection` and `proofs`. Above it, in plain Python, `tree` keeps the
tree between moves and within its memory, `driver` runs the threads and the clock, and `engine` is
the player.

`guided` puts a network in the place of rollouts, and `selfplay` plays many games with it at once.
"""

from plyforge.search.mcts.engine import Mcts
from plyforge.search.mcts.guided.method import PuctConfig
from plyforge.search.mcts.thread import UctConfig

__all__ = ["Mcts", "PuctConfig", "UctConfig"]
