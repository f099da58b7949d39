"""m,n,k: make k in a row on any board, as in gomoku."""

from plyforge.core.appearance import Appearance, Cover
from plyforge.core.description import FullDescription

from .board import CELLS, K, Position, key, moves, outcome, play, start, to_move
from .board_editor import BOARD_EDITOR
from .board_view import PLAIN_BOARD, board_view
from .encoding import encodings
from .evaluation import evaluate
from .search_hooks import move_bias, noise, noisy_moves, threatened, threatens
from .text import draw, move_text, position_text, read_move, read_position, reason

SIDES = ("X", "O")
MAX_MOVES = CELLS
MOVER_WINS = True
EVALUATION_SCALE = 600

if CELLS > 25:  # smaller boards are searched to the end
    REDUCTIONS = 1
    QUIET_MARGIN = 250

COVER = Cover(
    rows=["....X", ".O.X.", ".OXO.", ".XO..", "X...."],
    pieces={"X": "cross", "O": "nought"},
    pattern="borders",
    ground="#faf6ec",
    ink="#8a8372",
)
DESCRIPTION = FullDescription(
    title="Gomoku",
    endings={"line": "a winning line"},
    board_view=board_view,
    plain_board=PLAIN_BOARD,
    board_editor=BOARD_EDITOR,
    appearance=Appearance(cover=COVER, reasons={"line": f"{K} in a row"}),
    encodings=encodings,
)
