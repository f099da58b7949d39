"""Go: surround more of the board than your opponent."""

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover, OptionalField
from plyforge.core.description import FullDescription
from plyforge.games.go.board import Position
from plyforge.games.go.board_editor import BOARD_EDITOR
from plyforge.games.go.board_view import board_view, plain_board_for
from plyforge.games.go.counting.final_score import agree
from plyforge.games.go.features import encodings_for
from plyforge.games.go.life.problems import solve_life
from plyforge.games.go.losses import ownership_loss
from plyforge.games.go.pass_resign import may_resign, moves_left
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
from plyforge.games.go.search_hooks import GoSearchHooks
from plyforge.games.go.settings import (
    MAX_KOMI,
    RULE_SETS,
    GoSettings,
    fixed_handicap,
    is_even_game,
    usual_komi,
)
from plyforge.games.go.sgf.positions import path_text, read_state
from plyforge.games.go.state_hooks import GoState
from plyforge.games.go.states import place_handicap
from plyforge.games.go.text import counters, draw, margin, move_text, read_move, reason
from plyforge.rules import OptionError, PositionError, option

SIZE = option("size", MAX_SIZE, "lines each way", low=MIN_SIZE, high=MAX_SIZE)
RULES = option("rules", "chinese", "the rule set", choices=tuple(RULE_SETS))
HANDICAP = option("handicap", 0, "Black's stones on the star points", low=0, high=9)
KOMI = option(
    "komi", usual_komi(RULES, HANDICAP), "White's extra points", low=-MAX_KOMI, high=MAX_KOMI
)

SIDES = ("Black", "White")
_BY_ROLLOUTS = "mcts:rollouts=game,rave=3000,priors=30,expand=4,exploration=0,resign=0.05"
# The network for 9x9 has played only even games, and misjudges others.
_SUITS_SMALL_NETWORK = SIZE == 9 and is_even_game(HANDICAP, KOMI)
BEST = "zero:smallest=13" if SIZE >= 13 or _SUITS_SMALL_NETWORK else _BY_ROLLOUTS
# In a review, as benchmarks/reviews.py measures it
BEST_NOISE = {9: 18.0 if _SUITS_SMALL_NETWORK else 30.0, 19: 7.0}.get(SIZE)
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


DESCRIPTION = FullDescription(
    title="Go",
    numbering="plies",
    phases=(0.14 * SIZE**2, 0.45 * SIZE**2),
    score_unit="points",
    training={
        # The usual sizes, even on the tiniest boards
        "blocks": 4,
        "channels": 32,
        "moves": 2048,
        "first_window": 8000,
        "reply": True,
        "ownership": True,
        "simulations": 16,
        "fast_simulations": 2,
        "gumbel": 8,
        "sharpness": 0.3,
        "score_weight": 0.25,
        "score_swing": 0.5,
        "temperature_plies": 16,
        "width": min(max(32 * 81 // SIZE**2, 8), 32),  # so that long games end sooner
        "random_plies": 4,
        "komi_spread": 2.0,
        "max_plies": 2 * SIZE**2 + 20,
        "settled": 0.85,
        "play_out_share": 0.25,
        "horizon": 12.0,
        "reuse": 3.0,
    },
    may_resign=may_resign,
    state_class=GoState,
    board_view=board_view,
    plain_board=plain_board_for(SIZE),
    board_editor=BOARD_EDITOR,
    record_format="sgf",
    review_advice="A KataGo network sees far more.",
    ownership_loss=ownership_loss,
    appearance=Appearance(
        side_colours=(appearance.BLACK, appearance.WHITE),
        cover=Cover(
            rows=[".XO.", "XO.O", ".XO.", "..X."],
            pieces={"X": "black-stone", "O": "white-stone"},
            pattern="lines",
        ),
        optional_fields={"komi": OptionalField("Usual", is_derived=True, step=0.5, limit=150)},
        common_options=[{"size": size} for size in (19, 13, 9)],
    ),
    solve_life=solve_life,
    encodings=lambda: encodings_for(SIZE),
    imitation_encoding="48-planes",
    imitation_hooks="plyforge.learn.imitation.go:GoImitationHooks",
    search_hooks=GoSearchHooks,
    has_komi=True,
    patterns="plyforge.players.go_patterns",
    gtp_client="plyforge.protocols.gtp.go.client:GoGtpPlayer",
    level_player="zero:shipped=professional,smallest=13" if SIZE >= 13 else _BY_ROLLOUTS,
    network_revision=2,
    best_by_rollouts=_BY_ROLLOUTS,
    candidate_player="plyforge.players.go_candidates:CandidatePlayer",
    # From 14k to 2k on 19x19, as benchmarks/go_levels.py measures them.
    level_ranks=(-13, -10, -9, -7, -4, -3, -1),
)
