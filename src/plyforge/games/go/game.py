"""Go: surround more of the board than your opponent."""

from plyforge.core.encoding import Encoding
from plyforge.games.go.board import Position
from plyforge.games.go.board_view import board_view
from plyforge.games.go.counting.final_score import agree, resume, settle
from plyforge.games.go.features import encodings_for
from plyforge.games.go.life.status import prepare
from plyforge.games.go.pass_resign import closing_move, may_resign, moves_left, recount
from plyforge.games.go.playouts.policy import Policy as rollout_policy
from plyforge.games.go.points import MAX_SIZE, MIN_SIZE
from plyforge.games.go.rules import (
    drop_repeats,
    key,
    lookback,
    moves,
    play,
    random_move,
    rollout_limit,
    to_move,
    trace,
)
from plyforge.games.go.scoring import POINT, evaluate, outcome, unfinished
from plyforge.games.go.search_hooks import GoSearchHooks as counsel
from plyforge.games.go.settings import MAX_KOMI, RULE_SETS, GoSettings, fixed_handicap, usual_komi
from plyforge.games.go.sgf.positions import path_text, read_state
from plyforge.games.go.states import place_handicap
from plyforge.games.go.text import conditions, counters, draw, margin, move_text, read_move, reason
from plyforge.rules import OptionError, PositionError, option

SIZE = option("size", MAX_SIZE, "lines each way", low=MIN_SIZE, high=MAX_SIZE)
RULES = option("rules", "chinese", "the rule set", choices=tuple(RULE_SETS))
HANDICAP = option("handicap", 0, "Black's stones on the star points", low=0, high=9)
KOMI = option(
    "komi", usual_komi(RULES, HANDICAP), "White's extra points", low=-MAX_KOMI, high=MAX_KOMI
)

SIDES = ("Black", "White")
# What the low levels play with, even where `best` has learnt from games.
BEST_BY_ROLLOUTS = "mcts:rollouts=game,rave=3000,priors=30,expand=4,exploration=0,resign=0.05"
BEST = "zero:smallest=13" if SIZE >= 13 else BEST_BY_ROLLOUTS
BEST_NOISE = {9: 30.0, 19: 7.0}.get(SIZE)  # in a review, as benchmarks/reviews.py measures it
EVALUATION_SCALE = 20 * POINT
MAX_MOVES = MAX_SIZE**2 + 1

try:
    # A handicap of one is Black's first move, with little komi.
    _HANDICAP_POINTS = fixed_handicap(SIZE, HANDICAP) if HANDICAP > 1 else []
except PositionError as error:
    raise OptionError(f"go: {error}") from None


def start(pos: Position) -> None:
    GoSettings(SIZE, RULES, 0, KOMI).begin(pos)
    if _HANDICAP_POINTS:
        place_handicap(pos, _HANDICAP_POINTS)


def encodings() -> list[Encoding]:
    return encodings_for(SIZE)
