"""The hand-written checkers evaluation, in hundredths of a man.

Each side is scored as if it were Black, moving down the board. It is a tapered evaluation: every
weight has a value for the full board and one for the empty board, and the number of pieces sets the
blend. `weights` says what each term counts.
"""

from collections import namedtuple
from typing import Any

from plyforge.core.evaluator import endgame_of, middlegame_of, pair
from plyforge.games.checkers import board
from plyforge.games.checkers import weights as terms
from plyforge.games.checkers.board import BOARD, DOWN_LEFT, DOWN_RIGHT, PIECES_A_SIDE, Position
from plyforge.games.checkers.movegen import DOWN, jumpers, step_origins
from plyforge.rules import FIRST, Array, kernel, lowest_bit, popcount, scratch

_ALL_PIECES = 2 * PIECES_A_SIDE
_TERM_COUNT = len(terms.COUNTED)

_LEFT_WING = board.squares(1, 5, 9, 13, 17, 21, 25, 29, 6, 14, 22, 30)
_RIGHT_WING = board.squares(4, 8, 12, 16, 20, 24, 28, 32, 3, 11, 19, 27)
_CENTRE = board.squares(10, 11, 14, 15, 18, 19, 22, 23)
_EDGE = board.squares(1, 2, 3, 4, 5, 12, 13, 20, 21, 28, 29, 30, 31, 32)
_DOUBLE_CORNERS = board.squares(1, 5, 28, 32)
_FAR_HALF = board.squares(*range(17, 33))
_EVEN_ROWS = board.squares(*(square for square in range(1, 33) if (square - 1) // 4 % 2 == 0))
_EXCHANGE, _EXCHANGE_FROM_PIECES = 4, 14
_CHASE_STEP, _CHASE_FROM_PIECES = 2, 8
_TERM: Any = namedtuple("_TERM", terms.COUNTED)(*range(_TERM_COUNT))


@kernel
def evaluate(pos: Position) -> int:
    return evaluate_with(terms.DEFAULT_WEIGHTS, pos)


@kernel(inline=False)
def evaluate_with(weights: Any, pos: Position) -> int:
    # With a constant for the kings, the compiler drops all their terms from that copy.
    packed = _packed_score(weights, pos, pos.kings) if pos.kings else _packed_score(weights, pos, 0)
    full, bare, pieces = middlegame_of(packed), endgame_of(packed), popcount(pos.mine | pos.theirs)
    score = (full * pieces + bare * (_ALL_PIECES - pieces)) // _ALL_PIECES
    lead = popcount(pos.mine) - popcount(pos.theirs)
    if lead > 0:
        return score + _mop_up(pos.mine & pos.kings, pos.theirs, lead, pieces)
    if lead < 0:
        return score - _mop_up(pos.theirs & pos.kings, pos.mine, -lead, pieces)
    return score


@kernel
def _mop_up(kings: int, enemies: int, lead: int, pieces: int) -> int:
    """Mop-up: the side that leads should exchange, and then close in. These are not tuned."""
    score = _EXCHANGE * lead * max(_EXCHANGE_FROM_PIECES - pieces, 0)
    while pieces <= _CHASE_FROM_PIECES and enemies and kings & ~enemies:
        score -= _CHASE_STEP * popcount(kings & ~enemies)
        enemies |= board.neighbours(enemies)
    return score


@kernel(inline=True)
def _packed_score(weights: Any, pos: Position, kings: int) -> int:
    black, white = board.pieces_by_colour(pos)
    packed = _side_score(weights, black, white, kings, pos.turn == FIRST)
    black, white, kings = board.rotated(black), board.rotated(white), board.rotated(kings)
    packed -= _side_score(weights, white, black, kings, pos.turn != FIRST)
    return packed if pos.turn == FIRST else -packed


@kernel(inline=True)
def _side_score(weights: Any, own: int, others: int, kings: int, has_move: bool) -> int:
    counts = scratch(_TERM_COUNT)
    _count_terms(own, others, kings, has_move, counts)
    men = own & ~kings
    packed = pair(weights, terms.BACK_ROW, men & 15)
    for term in range(_TERM_COUNT):
        packed += counts[term] * pair(weights, terms.FIRST_COUNTED, term)
    men &= ~15
    while men:
        bit = lowest_bit(men)
        packed += pair(weights, terms.MEN, bit - bit // 9 - 4)
        men &= men - 1
    return packed


@kernel(inline=True)
def _count_terms(own: int, others: int, kings: int, has_move: bool, counts: Array[int]) -> None:
    """Count each of `weights.COUNTED` for the side that moves down."""
    men, crowned, empty = own & ~kings, own & kings, BOARD ^ (own | others)
    enemy_men, enemy_kings = others & ~kings, others & kings

    lead = popcount(own) - popcount(others)
    counts[_TERM.king] = popcount(crowned)
    counts[_TERM.first_king] = crowned != 0
    counts[_TERM.lead] = lead > 0

    man_steps, king_steps, free_kings = _safe_steps(men, crowned, others, enemy_kings, empty)
    counts[_TERM.safe_man_step] = man_steps
    counts[_TERM.safe_king_step] = king_steps
    counts[_TERM.no_safe_step] = man_steps + king_steps == 0
    counts[_TERM.few_safe_steps] = man_steps + king_steps <= 2

    counts[_TERM.central_king] = popcount(crowned & _CENTRE)
    counts[_TERM.edge_king] = popcount(crowned & _EDGE)
    counts[_TERM.sheltered_king] = popcount(crowned & _DOUBLE_CORNERS) * (lead < 0)
    counts[_TERM.trapped_king] = popcount(crowned ^ free_kings)
    counts[_TERM.king_beside_man] = popcount(board.neighbours(crowned) & enemy_men)

    runaways = men & ~_reachable(enemy_men)
    counts[_TERM.runaway] = popcount(runaways)
    counts[_TERM.runaway_for_first_king] = popcount(runaways & _FAR_HALF) * (crowned == 0)
    counts[_TERM.advanced_against_kings] = popcount(men & _FAR_HALF) * (enemy_kings != 0)
    counts[_TERM.supported_man] = popcount(men & men << DOWN_LEFT & men << DOWN_RIGHT)
    counts[_TERM.linked_men] = popcount(step_origins(men, men, DOWN))
    counts[_TERM.lone_man] = popcount(men & ~board.neighbours(own))
    counts[_TERM.lopsidedness] = abs(popcount(men & _LEFT_WING) - popcount(men & _RIGHT_WING))
    counts[_TERM.stuck_on_edge] = popcount(men & _FAR_HALF & _EDGE & board.neighbours(enemy_men))

    attackers = popcount(jumpers(own, crowned, others, empty))
    parity = popcount(~empty & _EVEN_ROWS) & 1
    counts[_TERM.has_move] = has_move
    counts[_TERM.opposition] = (2 * parity - 1) * (has_move & (lead == 0))
    counts[_TERM.threat] = attackers > 0
    counts[_TERM.double_threat] = attackers > 1


@kernel(inline=True)
def _safe_steps(men: int, kings: int, up: int, down: int, empty: int) -> tuple[int, int, int]:
    """Count the men's and the kings' steps after which the piece cannot be taken at once.

    `up` and `down` are the enemies that can move each way. Also returns the kings with such a step.
    """
    left, right = DOWN_LEFT, DOWN_RIGHT
    safe_left = empty & ~(up >> left & empty << left | down << left & empty >> left)
    safe_right = empty & ~(up >> right & empty << right | down << right & empty >> right)
    # On the diagonal of the step itself, an attacker would land on the square just left.
    down_left = (empty & safe_right & ~(up >> left)) >> left
    down_right = (empty & safe_left & ~(up >> right)) >> right
    up_left = (empty & safe_right & ~(down << left)) << left
    up_right = (empty & safe_left & ~(down << right)) << right
    man_steps = popcount(men & down_left) + popcount(men & down_right)
    king_steps = popcount(kings & down_left) + popcount(kings & down_right)
    king_steps += popcount(kings & up_left) + popcount(kings & up_right)
    return man_steps, king_steps, kings & (down_left | down_right | up_left | up_right)


@kernel
def _reachable(men: int) -> int:
    """The squares that men moving up the board could come to, were it empty."""
    for _ in range(7):
        men |= (men >> DOWN_LEFT | men >> DOWN_RIGHT) & BOARD
    return men
