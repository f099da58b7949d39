"""Connect Four: drop discs into columns, and make four in a row."""

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover
from plyforge.core.compiled import CompiledState
from plyforge.core.description import Classroom, FullDescription

from .board import WIDTH, Position, key, moves, outcome, play, random_move, start, to_move
from .board_editor import BOARD_EDITOR
from .board_view import PLAIN_BOARD, board_view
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


def _columns(state: CompiledState) -> list[list[str]]:
    """Each column's discs from the bottom."""
    rows = position_text(state.record).split("/")[::-1]
    return [[disc for disc in column if disc != "."] for column in zip(*rows, strict=True)]


DESCRIPTION = FullDescription(
    title="Connect Four",
    endings={"line": "four in a row"},
    training={
        # Though it has few moves, it needs a network and iterations of the usual size.
        "blocks": 4,
        "channels": 32,
        "moves": 2048,
        "first_window": 8000,
        "random_plies": 14,
        "horizon": 6.0,
        # What `benchmarks/self_play_recipes.py` finds to give more strength for each core-minute
        "growth_steps": 1500,
        "restart_share": 0.5,
        "simulations": 24,
        "reuse": 3.0,
        "halving_steps": 3000,
        "least_rate": 0.001,
        "opponents": ("random", "mcts:nodes=100", "mcts:nodes=1000"),
    },
    board_view=board_view,
    plain_board=PLAIN_BOARD,
    board_editor=BOARD_EDITOR,
    appearance=Appearance(
        side_colours=(appearance.RED, appearance.YELLOW),
        side_names=("Red", "Yellow"),
        reasons={"line": "four in a row"},
        cover=Cover(
            rows=["...R", "..RY", ".RYY", "RYRY"],
            pieces={"R": "red-disc", "Y": "yellow-disc"},
            pattern="holes",
            ground="url(#pf-rack)",
            ink="#12316e",
        ),
    ),
    solver="plyforge.solve.connect4.solver:Connect4Solver",
    encodings=encodings,
    players={"solver": "plyforge.players.connect4:SolvingPlayer"},
    classroom=Classroom(
        function="choose",
        parameters="board, me",
        board=_columns,
        moves=[move_text(column) for column in range(WIDTH)],
        index_hint="column 1 is index 0",
        puzzles=30,
    ),
)
