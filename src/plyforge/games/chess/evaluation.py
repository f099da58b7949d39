"""The chess evaluation: material, placement, mobility, pawns, threats and king safety.

Terms are summed as pairs of middlegame and endgame worth, then blended by the material left.
"""

from typing import Any, NamedTuple

from plyforge.core.evaluator import weight
from plyforge.games.chess import pawns
from plyforge.games.chess import weights as terms
from plyforge.games.chess.bitboards import (
    BLACK,
    DISTANCE,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    LIGHT_SQUARES,
    WHITE,
    ahead,
    bishop_attacks,
    has_several,
    pawn_attacks,
    rook_attacks,
)
from plyforge.games.chess.board import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    attacks,
    king_square,
    occupied,
    straight_sliders,
)
from plyforge.games.chess.scaling import discounted_lead
from plyforge.games.chess.weights import FULL_PHASE, endgame_of, middlegame_of, pair, placed
from plyforge.rules import kernel, lowest_bit, popcount

_FULL_SCALE = 16
_MOST_DANGER = 340
_OUTPOST_SQUARES = (0x00007E7E7E000000, 0x0000007E7E7E0000)


class Reach(NamedTuple):
    """The squares that one side attacks, and what it gains by them."""

    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    without_king: int
    total: int
    worth: int  # of the pieces' placement and mobility, as a pair
    danger: int  # units of danger to the other king


@kernel
def evaluate(pos: Position) -> int:
    return discounted_lead(pos, evaluate_with(terms.JUDGED, pos))


@kernel(inline=False)
def evaluate_with(weights: Any, pos: Position) -> int:
    white, black = _reach(weights, pos, WHITE), _reach(weights, pos, BLACK)
    both = _terms(weights, pos, WHITE, white, black) - _terms(weights, pos, BLACK, black, white)
    both += pair(weights, terms.TEMPO) * (1 - 2 * pos.side)
    phase = min(_phase(pos, occupied(pos)), FULL_PHASE)
    blended = middlegame_of(both) * phase + endgame_of(both) * (FULL_PHASE - phase)
    leader = WHITE if blended > 0 else BLACK
    lead = abs(blended) // FULL_PHASE
    if not has_several(pos.sides[1 - leader]):
        lead += _cornering(pos, leader)
    lead = lead * _winning_chances(pos, leader) // _FULL_SCALE
    return lead if leader == pos.side else -lead


@kernel(inline=True)
def _phase(pos: Position, squares: int) -> int:
    minors = popcount((pos.pieces[KNIGHT] | pos.pieces[BISHOP]) & squares)
    rooks, queens = popcount(pos.pieces[ROOK] & squares), popcount(pos.pieces[QUEEN] & squares)
    return minors + 2 * rooks + 4 * queens


@kernel(inline=True)
def _king_zone(pos: Position, side: int) -> int:
    ring: int = KING_ATTACKS[king_square(pos, side)]
    return ring | ahead(ring, side)


@kernel(inline=True)
def _reach(weights: Any, pos: Position, side: int) -> Reach:
    own_pawns = pos.pieces[PAWN] & pos.sides[side]
    stuck = own_pawns & ahead(occupied(pos), 1 - side) | pos.pieces[KING] & pos.sides[side]
    safe = ~(stuck | pawn_attacks(pos.pieces[PAWN] & pos.sides[1 - side], 1 - side))
    zone = _king_zone(pos, 1 - side)
    knights, knight_worth, knight_danger = _reach_of(weights, pos, side, KNIGHT, safe, zone)
    bishops, bishop_worth, bishop_danger = _reach_of(weights, pos, side, BISHOP, safe, zone)
    rooks, rook_worth, rook_danger = _reach_of(weights, pos, side, ROOK, safe, zone)
    queens, queen_worth, queen_danger = _reach_of(weights, pos, side, QUEEN, safe, zone)
    by_pawns = pawn_attacks(own_pawns, side)
    without_king = by_pawns | knights | bishops | rooks | queens
    total = without_king | KING_ATTACKS[king_square(pos, side)]
    worth = knight_worth + bishop_worth + rook_worth + queen_worth
    worth += placed(weights, side, KING, king_square(pos, side))
    danger = knight_danger + bishop_danger + rook_danger + queen_danger
    return Reach(by_pawns, knights, bishops, rooks, queens, without_king, total, worth, danger)


@kernel(inline=True)
def _reach_of(
    weights: Any, pos: Position, side: int, piece: int, safe: int, zone: int
) -> tuple[int, int, int]:
    """For one kind of piece: the squares attacked, their worth, and the danger to `zone`."""
    pieces = pos.pieces[piece] & pos.sides[side]
    worth = pair(weights, terms.MATERIAL, piece) * popcount(pieces)
    squares = hits = 0
    while pieces:
        square = lowest_bit(pieces)
        pieces &= pieces - 1
        attacked = attacks(piece, square, occupied(pos))
        squares |= attacked
        hits += popcount(attacked & zone)
        mobility = terms.MOST_SQUARES * (piece - KNIGHT) + popcount(attacked & safe)
        worth += pair(weights, terms.MOBILITY, mobility) + placed(weights, side, piece, square)
    return squares, worth, weight(weights, terms.DANGER_PER_ATTACK + piece) * hits


@kernel(inline=True)
def _terms(weights: Any, pos: Position, side: int, own: Reach, other: Reach) -> int:
    score = own.worth + _posts(weights, pos, side, own, other)
    score += _threats(weights, pos, side, own, other) + _king_safety(weights, pos, side, own, other)
    score += pawns.structure(weights, pos, side) + pawns.passers(weights, pos, side, other.total)
    return score + pawns.shelter(weights, pos, side)


@kernel(inline=True)
def _posts(weights: Any, pos: Position, side: int, own: Reach, other: Reach) -> int:
    """Bishops and their colours, knights on outposts, and rooks on open files."""
    mine = pos.sides[side]
    bishops, own_pawns = pos.pieces[BISHOP] & mine, pos.pieces[PAWN] & mine
    score = pair(weights, terms.BISHOP_PAIR) * has_several(bishops)
    colours = LIGHT_SQUARES * (bishops & LIGHT_SQUARES != 0)
    colours |= ~LIGHT_SQUARES * (bishops & ~LIGHT_SQUARES != 0)
    score += pair(weights, terms.PAWN_ON_BISHOPS_COLOUR) * popcount(own_pawns & colours)
    contested = other.pawns | pawns.in_front(other.pawns, 1 - side)
    outposts = _OUTPOST_SQUARES[side] & own.pawns & ~contested
    score += pair(weights, terms.OUTPOST) * popcount(pos.pieces[KNIGHT] & mine & outposts)
    rooks = pos.pieces[ROOK] & mine & ~pawns.files_of(own_pawns)
    opposed = pawns.files_of(pos.pieces[PAWN] & pos.sides[1 - side])
    score += pair(weights, terms.ROOK_ON_OPEN_FILE) * popcount(rooks & ~opposed)
    return score + pair(weights, terms.ROOK_ON_HALF_OPEN_FILE) * popcount(rooks & opposed)


@kernel(inline=True)
def _threats(weights: Any, pos: Position, side: int, own: Reach, other: Reach) -> int:
    prey = pos.sides[1 - side] & ~pos.pieces[KING]
    officers = prey & ~pos.pieces[PAWN]
    outranked = straight_sliders(pos) & (own.knights | own.bishops) | pos.pieces[QUEEN] & own.rooks
    pushed = ahead(pos.pieces[PAWN] & pos.sides[side], side) & ~(occupied(pos) | other.pawns)
    by_push = pawn_attacks(pushed & (own.total | ~other.total), side)
    pressed = prey & ~other.pawns & (own.knights | own.bishops | own.rooks)
    moves = side == pos.side
    score = pair(weights, terms.ATTACKED_BY_PAWN, moves) * popcount(officers & own.pawns)
    score += pair(weights, terms.ATTACKED_BY_LESSER, moves) * popcount(prey & outranked)
    score += pair(weights, terms.ATTACKED_BY_PUSH, moves) * popcount(officers & by_push)
    score += pair(weights, terms.PRESSED, moves) * popcount(pressed)
    return score + pair(weights, terms.HANGING, moves) * popcount(prey & own.total & ~other.total)


@kernel(inline=True)
def _king_safety(weights: Any, pos: Position, side: int, own: Reach, other: Reach) -> int:
    """In the middlegame the cost grows as the square of the danger."""
    king = king_square(pos, side)
    safe = ~(own.total | pos.sides[1 - side])
    diagonal = bishop_attacks(king, occupied(pos)) & safe
    straight = rook_attacks(king, occupied(pos)) & safe
    weak = KING_ATTACKS[king] & other.total & ~own.without_king
    danger = other.danger + weight(weights, terms.DANGER_PER_WEAK_SQUARE) * popcount(weak)
    danger += _check(weights, KNIGHT, KNIGHT_ATTACKS[king] & safe & other.knights)
    danger += _check(weights, BISHOP, diagonal & other.bishops)
    danger += _check(weights, ROOK, straight & other.rooks)
    danger += _check(weights, QUEEN, (diagonal | straight) & other.queens)
    danger += weight(weights, terms.DANGER_BY_QUEENS + (other.queens != 0))
    danger = max(0, min(danger >> 2, _MOST_DANGER))
    return -(danger * danger // 152) - (danger // 10 << 32)


@kernel(inline=True)
def _check(weights: Any, piece: int, squares: int) -> int:
    return weight(weights, terms.DANGER_PER_CHECK + piece) * (squares != 0)


@kernel
def _cornering(pos: Position, side: int) -> int:
    """Against a bare king: drive it to a corner, of the bishop's colour if need be, and follow."""
    king = king_square(pos, 1 - side)
    file, rank = king & 7, king >> 3
    outward = abs(2 * file - 7) + abs(2 * rank - 7)
    bishops = pos.pieces[BISHOP]
    if bishops and not (has_several(bishops) or straight_sliders(pos) or pos.pieces[PAWN]):
        outward += 4 * (abs(file - rank) if bishops & LIGHT_SQUARES else abs(7 - file - rank))
    return 6 * outward + 16 * (7 - int(DISTANCE[king][king_square(pos, side)]))


@kernel
def _winning_chances(pos: Position, side: int) -> int:
    """How much of its lead a side can hope to turn into a win, out of _FULL_SCALE."""
    own, other = pos.sides[side], pos.sides[1 - side]
    own_force, other_force = _phase(pos, own), _phase(pos, other)
    if not pos.pieces[PAWN] & own:
        if own_force <= 1 or (own_force == 2 and has_several(pos.pieces[KNIGHT] & own)):
            return 1
        faces_knight = other_force == 1 and pos.pieces[KNIGHT] & other != 0
        is_pair_against_knight = faces_knight and has_several(pos.pieces[BISHOP] & own)
        if own_force - other_force <= 1 and other_force > 0 and not is_pair_against_knight:
            return 4
    bishops = pos.pieces[BISHOP]
    are_opposite = bishops & LIGHT_SQUARES != 0 and bishops & ~LIGHT_SQUARES != 0
    return 8 if own_force == 1 and other_force == 1 and are_opposite else _FULL_SCALE
