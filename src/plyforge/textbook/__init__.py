"""The searches in short plain Python, for reading. They take any game's state, or a nested list.

Read in this order: `nodes` (what is searched), `basics` (minimax, negamax, alpha-beta), `refined`
(move ordering, the transposition table, quiescence, iterative deepening), `mcts` (UCT) and
`chance` (expectiminimax and Star1, for games with dice).
`tictactoe` and `connect4` answer two classroom exercises in their usual forms.
"""

from plyforge.textbook.basics import alphabeta, minimax, negamax, solve
from plyforge.textbook.chance import expectiminimax, star1
from plyforge.textbook.connect4 import choose
from plyforge.textbook.mcts import Branch, uct
from plyforge.textbook.meter import Meter, OutOfBudgetError
from plyforge.textbook.nodes import WIN, Tree
from plyforge.textbook.refined import Answer, Search
from plyforge.textbook.tictactoe import best_move

__all__ = [
    "WIN",
    "Answer",
    "Branch",
    "Meter",
    "OutOfBudgetError",
    "Search",
    "Tree",
    "alphabeta",
    "best_move",
    "choose",
    "expectiminimax",
    "minimax",
    "negamax",
    "solve",
    "star1",
    "uct",
]
