"""Chess, by the FIDE laws. Threefold repetition and fifty moves end the game at once."""

from functools import cache
from pathlib import Path

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover, OptionalField
from plyforge.core.board_view import CHESSMEN
from plyforge.core.description import FullDescription
from plyforge.games.chess import chess960, encoding, fen, lc0_encoding
from plyforge.games.chess.board import (
    Position,
    cannot_possibly_win,
    claimable,
    draw_distance,
    key,
    lookback,
    no_moves,
    outcome,
    pass_turn,
    play,
    to_move,
)
from plyforge.games.chess.board_editor import BOARD_EDITOR
from plyforge.games.chess.board_view import PLAIN_BOARD, board_view
from plyforge.games.chess.evaluation import evaluate, evaluate_with
from plyforge.games.chess.fen import SIDES, counters, draw, reason
from plyforge.games.chess.movegen import MAX_MOVES, moves, noisy_moves
from plyforge.games.chess.nnue import (
    FEATURE_INPUTS,
    KING_BUCKETS,
    OUTPUT_BUCKETS,
    PIECE_FEATURES,
    feature_input,
    feature_view,
    king_bucket,
    needs_network,
    output_bucket,
    piece_features,
)
from plyforge.games.chess.san import NULL_MOVES, move_label, move_text, read_move
from plyforge.games.chess.scaling import discounted_lead, staleness
from plyforge.games.chess.search_hooks import (
    attacked_squares,
    can_pass,
    gains,
    move_bias,
    move_slot,
    noise,
    non_pawn_key,
    skeleton,
    surely_legal,
    threat_slot,
    threatened,
    threatens,
)
from plyforge.games.chess.state_hooks import ChessState
from plyforge.games.chess.syzygy.probing import probe_tables
from plyforge.games.chess.weights import TERMS
from plyforge.rules import OptionError, option

START = option(
    "start", -1, "a Chess960 position's number, or -1 for any", low=-1, high=chess960.STARTS - 1
)
CHESS960 = option("chess960", START >= 0, "the pieces start shuffled, and castle from there")
if START >= 0 and not CHESS960:
    raise OptionError(f"chess: start={START} is a position of Chess960, so chess960 must be on")

REPETITIONS = 3
REDUCTIONS = 1
QUIET_MARGIN = 80
POINT = 100
MOVER_WINS = True
EVALUATION_SCALE = 400
BEST_NOISE = 0.03  # in a review, as benchmarks/reviews.py measures it


def start(pos: Position) -> None:
    read_position(pos, "startpos")


@cache
def random_starts() -> list[str]:
    is_drawn = CHESS960 and START < 0
    return list(map(chess960.start_fen, range(chess960.STARTS))) if is_drawn else []


def read_position(pos: Position, text: str) -> None:
    is_own_start = text == "startpos" and START >= 0
    fen.read_position(pos, chess960.start_fen(START) if is_own_start else text, CHESS960)


def position_text(pos: Position) -> str:
    return fen.position_text(pos, CHESS960)


DESCRIPTION = FullDescription(
    title="Chess",
    phases=(20, 60),
    piece_values={"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9},
    endings={"checkmate": "mate", "stalemate": "stalemate"},
    # On the scale of Stockfish's UCI_Elo, as benchmarks/levels.py measures them.
    level_ratings=(914, 1135, 1465, 1776, 1832, 1922, 2028, 2218, 2311, 2461),
    # The usual limits would be too strong with this network. These keep the ratings above.
    level_limits=(
        (1, 5_000, 6, 0.35),
        (2, 5_500, 7, 0.42),
        (1, 6_000, 6, 0.29),
        (2, 6_500, 5, 0.23),
        (3, 7_000, 5, 0.2),
        (4, 7_500, 4, 0.18),
        (6, 8_000, 4, 0.15),
        (None, 8_500, 1, 0.0),
        (None, 34_000, 1, 0.0),
        (None, 230_000, 1, 0.0),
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
    state_class=ChessState,
    board_view=board_view,
    plain_board=PLAIN_BOARD,
    board_editor=BOARD_EDITOR,
    piece_kinds=CHESSMEN,
    random_starts=random_starts,
    null_moves=NULL_MOVES,
    record_format="pgn",
    position_has_move_number=True,
    appearance=Appearance(
        side_colours=(appearance.WHITE, appearance.BLACK),
        cover=Cover(
            rows=[".k.", "..p", "NQ."],
            pieces={"k": "black-king", "p": "black-pawn", "N": "white-knight", "Q": "white-queen"},
            pattern="squares",
            ground="#efdcb9",
            ink="#b38660",
        ),
        reasons={
            "insufficient-material": "neither side has enough to mate",
            "fifty-moves": "fifty moves with no capture or pawn move",
        },
        optional_fields={"start": OptionalField("Any", low=0, requires="chess960")},
        position_pattern=r"(?i)(?:fen )?((?:\w+/){7}\w+(?: .*)?)",
    ),
    book=Path(__file__).with_name("data") / "openings.tsv",
    start_options=("chess960", "start"),
    terms=TERMS,
    evaluate_with=evaluate_with,
    probe_tables=probe_tables,
    tablebase="plyforge.solve.tablebase.chess.tables:ChessEndgames",
    encodings=lambda: [encoding.encoding(), lc0_encoding.encoding()],
    players={
        "amateur": "plyforge.players.chess_amateur:Amateur",
        "uci": "plyforge.players.external:make_uci",
    },
)
