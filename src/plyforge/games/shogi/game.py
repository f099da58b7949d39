"""Shogi: Japanese chess, in which captured pieces change sides and are dropped back in."""

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover
from plyforge.core.description import FullDescription
from plyforge.games.shogi.board import Position, key, outcome, pass_turn, play, repetition, to_move
from plyforge.games.shogi.board_editor import BOARD_EDITOR
from plyforge.games.shogi.board_view import PLAIN_BOARD, board_view
from plyforge.games.shogi.encoding import encodings
from plyforge.games.shogi.evaluation import evaluate, evaluate_with
from plyforge.games.shogi.movegen import MAX_MOVES, forcing_moves, moves
from plyforge.games.shogi.nnue import (
    FEATURE_INPUTS,
    PIECE_FEATURES,
    feature_input,
    feature_view,
    needs_network,
    piece_features,
)
from plyforge.games.shogi.notations import NOTATIONS, ShogiState
from plyforge.games.shogi.pieces import DRAGON, KIND_LETTERS, PAWN
from plyforge.games.shogi.search_hooks import (
    can_pass,
    gains,
    move_bias,
    move_slot,
    noise,
    noisy_moves,
    skeleton,
    surely_legal,
    threatened,
    threatens,
)
from plyforge.games.shogi.sfen import HANDICAPS
from plyforge.games.shogi.text import (
    SIDES,
    counters,
    draw,
    move_text,
    name_of,
    position_text,
    read_position,
    reason,
)
from plyforge.games.shogi.weights import TERMS
from plyforge.rules import option

HANDICAP = option("handicap", "none", "the pieces that White gives up", choices=tuple(HANDICAPS))
option("notation", "auto", "how moves are shown", choices=NOTATIONS, display=True)
REPETITIONS = 4
REDUCTIONS = 1
QUIET_MARGIN = 150
POINT = 100
EVALUATION_SCALE = 1200


def start(pos: Position) -> None:
    read_position(pos, HANDICAPS[HANDICAP])


DESCRIPTION = FullDescription(
    title="Shogi",
    numbering="plies",
    phases=(40, 90),
    piece_values={
        "pawn": 1,
        "lance": 3,
        "knight": 4,
        "silver": 5,
        "gold": 6,
        "bishop": 8,
        "rook": 10,
    },
    endings={"checkmate": "mate"},
    # The usual limits would be too strong with this network.
    level_limits=(
        (1, 5_000, 14, 0.8),
        (2, 5_500, 8, 0.5),
        (1, 6_000, 7, 0.4),
        (2, 6_300, 7, 0.38),
        (2, 6_600, 5, 0.22),
        (3, 7_000, 6, 0.25),
        (5, 7_500, 4, 0.13),
        (None, 9_000, 1, 0.0),
        (None, 42_000, 1, 0.0),
        (None, 270_000, 1, 0.0),
    ),
    training={
        "simulations": 16,
        "random_plies": 40,
        "max_plies": 160,
        "resign": 0.03,
        "sharpness": 0.4,
        "result_share": 0.5,
        "horizon": 16.0,
        "rating_games": 20,
    },
    state_class=ShogiState,
    board_view=board_view,
    plain_board=PLAIN_BOARD,
    board_editor=BOARD_EDITOR,
    piece_kinds=tuple(map(name_of, KIND_LETTERS[PAWN : DRAGON + 1])),
    record_format="csa",
    position_has_move_number=True,
    appearance=Appearance(
        side_colours=(appearance.BLACK, appearance.WHITE),
        cover=Cover(
            rows=["p.p", ".r.", "gks"],
            pieces={
                kind[0]: f"shogi-{kind}" for kind in ("pawn", "rook", "gold", "king", "silver")
            },
            pattern="borders",
        ),
        position_pattern=r"(?i)(?:sfen )?((?:[\w+]+/){8}[\w+]+ .*)",
    ),
    terms=TERMS,
    evaluate_with=evaluate_with,
    encodings=encodings,
    players={"usi": "plyforge.players.external:make_usi"},
)
