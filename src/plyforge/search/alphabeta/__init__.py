"""Alpha-beta search. Start reading at `search.search`.

search          the recursive principal variation search (PVS), as numbered steps
quiescence      the quiescence search at its leaves
chance          for games with dice: values that can be averaged, and Star1's windows
pruning         the conditions and margins of pruning, reductions and extensions
node            making a move, terminal values, repetitions, TT keys and TT cutoffs
transposition   the transposition table (TT)
ordering        the staged move picker
history         killers, the history heuristics and correction history
worker, values  one thread's state, and the scale of values
deepening       iterative deepening, aspiration windows and MultiPV
mate_search     a second search, which prunes nothing and finds the quickest win
proofs          what the two searches have proven of each root move
engine          the player: Lazy SMP, time management and reports
techniques      the switch for each technique
margins         the numbers that SPSA can tune
"""

from plyforge.search.alphabeta.engine import AlphaBeta
from plyforge.search.alphabeta.margins import Margins
from plyforge.search.alphabeta.techniques import Techniques

__all__ = ["AlphaBeta", "Margins", "Techniques"]
