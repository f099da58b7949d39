"""Connect Four: drop discs into columns, and make four in a row."""

from plyforge.core.description import FullDescription

from .board import WIDTH, Position, key, moves, outcome, play, random_move, start, to_move
from .board_view import board_view
from .encoding import encodings
from .evaluation import evaluate
from .search_hooks import move_bias, move_slot, noise, noisy_moves, threatened
from .text import draw, move_text, path_text, position_text, read_move, read_position, reason

SIDES = ("X", "O")
MAX_MOVES = WIDTH
BEST = "solver"
REDUCTIONS = 1
MOVER_WINS = True
EVALUATION_SCALE = 300

DESCRIPTION = FullDescription(
    title="Connect Four",
    training={
        "random_plies": 14,
        "horizon": 6.0,
        "opponents": ("random", "mcts:nodes=100", "mcts:nodes=1000"),
    },
    board_view=board_view,
    solver="plyforge.solve.connect4.solver:Connect4Solver",
    encodings=encodings,
    players={"solver": "plyforge.players.connect4:SolvingPlayer"},
)
