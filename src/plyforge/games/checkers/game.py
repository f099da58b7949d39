"""English checkers: captures are compulsory, and kings move one square."""

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover
from plyforge.core.description import FullDescription
from plyforge.games.checkers.board import (
    Position,
    claimable,
    draw_distance,
    key,
    lookback,
    outcome,
    play,
    start,
    to_move,
)
from plyforge.games.checkers.board_editor import BOARD_EDITOR
from plyforge.games.checkers.board_view import PLAIN_BOARD, board_view
from plyforge.games.checkers.encoding import encodings
from plyforge.games.checkers.evaluation import evaluate, evaluate_with
from plyforge.games.checkers.movegen import MAX_MOVES, moves
from plyforge.games.checkers.nnue import (
    FEATURE_INPUTS,
    PIECE_FEATURES,
    feature_input,
    needs_network,
    piece_features,
)
from plyforge.games.checkers.search_hooks import (
    QUIET_MARGIN,
    gains,
    move_slot,
    noise,
    noisy_moves,
    threatened,
)
from plyforge.games.checkers.text import (
    SIDES,
    counters,
    draw,
    move_text,
    position_text,
    read_move,
    read_position,
    reason,
)
from plyforge.games.checkers.weights import TERMS

REPETITIONS = 3
REDUCTIONS = 1
POINT = 100
MOVER_WINS = True
EVALUATION_SCALE = 95

DESCRIPTION = FullDescription(
    title="Checkers",
    numbering="pairs-from-start",
    phases=(16, 44),
    piece_values={"man": 1, "king": 1.5},
    board_view=board_view,
    plain_board=PLAIN_BOARD,
    board_editor=BOARD_EDITOR,
    piece_kinds=("man", "king"),
    fixed_board_size=8,
    record_format="pdn",
    appearance=Appearance(
        side_colours=(appearance.BLACK, appearance.WHITE),
        cover=Cover(
            rows=[".w.w", "..w.", ".B..", "b.b."],
            pieces={"w": "white-man", "b": "black-man", "B": "black-crown"},
            pattern="squares",
            ground="#efe6cb",
            ink="#5f8a62",
        ),
        reasons={
            "blocked": "{loser} cannot move",
            "no-pieces": "{loser} has no pieces left",
            "forty-moves": "forty moves with no capture or move of a man",
        },
        position_pattern=r"([BW]:[BW].*)",
    ),
    terms=TERMS,
    evaluate_with=evaluate_with,
    tablebase="plyforge.solve.tablebase.checkers.tables:CheckersEndgames",
    encodings=encodings,
)
