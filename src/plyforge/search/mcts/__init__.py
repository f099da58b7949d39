"""Monte Carlo tree search (MCTS).

    simulation   the four steps: selection by UCT and RAVE, expansion, rollout and backup
    nodes        the tree in memory, and its compaction
    proofs       MCTS-Solver: wins, losses and draws that are backed up exactly
    outcomes     chance nodes: sampling the outcomes of a roll
    thread       the state of one search thread
    tree         the tree as Python reads it, and tree reuse between moves
    driver       one request: the threads, time management and interim reports
    engine       the `mcts` player

Start with `simulation`. The package `guided` replaces the rollouts with a network, as AlphaZero
does, and `selfplay` plays many games at once with that search.
"""

from plyforge.search.mcts.engine import Mcts
from plyforge.search.mcts.guided.structs import PuctConfig
from plyforge.search.mcts.thread import UctConfig

__all__ = ["Mcts", "PuctConfig", "UctConfig"]
