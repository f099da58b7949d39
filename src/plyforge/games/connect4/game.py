"""Connect Four: drop discs into columns, and make four in a row."""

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
