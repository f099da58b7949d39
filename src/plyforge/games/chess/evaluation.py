"""The hand-written chess evaluation: material, piece-square tables, mobility and king safety.

It is a tapered evaluation: each term is a packed middlegame and endgame score, and their sum is
blended by the game phase, which is the material left.
"""

from typing import Any, NamedTuple

from plyforge.core.evaluator import endgame_of, middlegame_of, pair, weight
from plyforge.games.chess import bitboards as bb
from plyforge.games.chess import board, pawns
from plyforge.games.chess import weights as terms
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.games.chess.board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Position
from plyforge.games.chess.scaling import discounted_lead
from plyforge.games.chess.weights import MAX_PHASE, piece_square
from plyforge.rules import kernel, lowest_bit, popcount

_SCALE_NORMAL = 16
_MAX_DANGER = 340
_OUTPOST_SQUARES = (0x00007E7E7E000000, 0x0000007E7E7E0000)


class AttackInfo(NamedTuple):
    """The squares that one side attacks, and what it gains by them."""

    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    without_king: int
    total: int
    score: int  # packed, for the pieces' material, squares and mobility
    danger: int  # units of danger to the other king


@kernel
def evaluate(pos: Position) -> int:
    return discounted_lead(pos, evaluate_with(terms.DEFAULT_WEIGHTS, pos))


@kernel(inline=False)
def evaluate_with(weights: Any, pos: Position) -> int:
    white, black = _attack_info(weights, pos, WHITE), _attack_info(weights, pos, BLACK)
    score = _side_score(weights, pos, WHITE, white, black)
    score -= _side_score(weights, pos, BLACK, black, white)
    score += pair(weights, terms.TEMPO) * (1 - 2 * pos.side)
    phase = min(_phase(pos, board.occupied(pos)), MAX_PHASE)
    blended = middlegame_of(score) * phase + endgame_of(score) * (MAX_PHASE - phase)
    leader = WHITE if blended > 0 else BLACK
    lead = abs(blended) // MAX_PHASE
    if not bb.more_than_one(pos.sides[1 - leader]):
        lead += _mop_up(pos, leader)
    lead = lead * _material_scale(pos, leader) // _SCALE_NORMAL
    return lead if leader == pos.side else -lead


@kernel(inline=True)
def _phase(pos: Position, squares: int) -> int:
    minors = popcount((pos.pieces[KNIGHT] | pos.pieces[BISHOP]) & squares)
    rooks, queens = popcount(pos.pieces[ROOK] & squares), popcount(pos.pieces[QUEEN] & squares)
    return minors + 2 * rooks + 4 * queens


@kernel(inline=True)
def _king_zone(pos: Position, side: int) -> int:
    ring: int = bb.KING_ATTACKS[board.king_square(pos, side)]
    return ring | bb.ahead(ring, side)


@kernel(inline=True)
def _attack_info(weights: Any, pos: Position, side: int) -> AttackInfo:
    own_pawns = pos.pieces[PAWN] & pos.sides[side]
    blocked = own_pawns & bb.ahead(board.occupied(pos), 1 - side)
    blocked |= pos.pieces[KING] & pos.sides[side]
    area = ~(blocked | bb.pawn_attacks(pos.pieces[PAWN] & pos.sides[1 - side], 1 - side))
    zone = _king_zone(pos, 1 - side)
    knights, knight_score, knight_danger = _piece_attacks(weights, pos, side, KNIGHT, area, zone)
    bishops, bishop_score, bishop_danger = _piece_attacks(weights, pos, side, BISHOP, area, zone)
    rooks, rook_score, rook_danger = _piece_attacks(weights, pos, side, ROOK, area, zone)
    queens, queen_score, queen_danger = _piece_attacks(weights, pos, side, QUEEN, area, zone)
    by_pawns = bb.pawn_attacks(own_pawns, side)
    without_king = by_pawns | knights | bishops | rooks | queens
    total = without_king | bb.KING_ATTACKS[board.king_square(pos, side)]
    score = knight_score + bishop_score + rook_score + queen_score
    score += piece_square(weights, side, KING, board.king_square(pos, side))
    danger = knight_danger + bishop_danger + rook_danger + queen_danger
    return AttackInfo(by_pawns, knights, bishops, rooks, queens, without_king, total, score, danger)


@kernel(inline=True)
def _piece_attacks(
    weights: Any, pos: Position, side: int, piece: int, area: int, zone: int
) -> tuple[int, int, int]:
    """For one kind of piece: its attacks, its score by mobility in `area`, and danger to `zone`."""
    pieces = pos.pieces[piece] & pos.sides[side]
    score = pair(weights, terms.MATERIAL, piece) * popcount(pieces)
    squares = zone_attacks = 0
    while pieces:
        square = lowest_bit(pieces)
        pieces &= pieces - 1
        attacked = board.attacks(piece, square, board.occupied(pos))
        squares |= attacked
        zone_attacks += popcount(attacked & zone)
        mobility = terms.MOBILITY_SIZE * (piece - KNIGHT) + popcount(attacked & area)
        score += pair(weights, terms.MOBILITY, mobility)
        score += piece_square(weights, side, piece, square)
    return squares, score, weight(weights, terms.DANGER_PER_ATTACK + piece) * zone_attacks


@kernel(inline=True)
def _side_score(weights: Any, pos: Position, side: int, own: AttackInfo, other: AttackInfo) -> int:
    score = own.score + _piece_terms(weights, pos, side, own, other)
    score += _threats(weights, pos, side, own, other) + _king_safety(weights, pos, side, own, other)
    score += pawns.structure(weights, pos, side)
    score += pawns.passed_pawn_score(weights, pos, side, other.total)
    return score + pawns.shelter(weights, pos, side)


@kernel(inline=True)
def _piece_terms(weights: Any, pos: Position, side: int, own: AttackInfo, other: AttackInfo) -> int:
    """Bishops and their colours, knights on outposts, and rooks on open files."""
    mine = pos.sides[side]
    bishops, own_pawns = pos.pieces[BISHOP] & mine, pos.pieces[PAWN] & mine
    score = pair(weights, terms.BISHOP_PAIR) * bb.more_than_one(bishops)
    colours = bb.LIGHT_SQUARES * (bishops & bb.LIGHT_SQUARES != 0)
    colours |= ~bb.LIGHT_SQUARES * (bishops & ~bb.LIGHT_SQUARES != 0)
    score += pair(weights, terms.PAWN_ON_BISHOPS_COLOUR) * popcount(own_pawns & colours)
    contested = other.pawns | pawns.front_span(other.pawns, 1 - side)
    outposts = _OUTPOST_SQUARES[side] & own.pawns & ~contested
    score += pair(weights, terms.OUTPOST) * popcount(pos.pieces[KNIGHT] & mine & outposts)
    rooks = pos.pieces[ROOK] & mine & ~pawns.file_fill(own_pawns)
    opposed = pawns.file_fill(pos.pieces[PAWN] & pos.sides[1 - side])
    score += pair(weights, terms.ROOK_ON_OPEN_FILE) * popcount(rooks & ~opposed)
    return score + pair(weights, terms.ROOK_ON_HALF_OPEN_FILE) * popcount(rooks & opposed)


@kernel(inline=True)
def _threats(weights: Any, pos: Position, side: int, own: AttackInfo, other: AttackInfo) -> int:
    enemies = pos.sides[1 - side] & ~pos.pieces[KING]
    non_pawns = enemies & ~pos.pieces[PAWN]
    by_lesser = board.straight_sliders(pos) & (own.knights | own.bishops)
    by_lesser |= pos.pieces[QUEEN] & own.rooks
    stoppers = board.occupied(pos) | other.pawns
    pushed = bb.ahead(pos.pieces[PAWN] & pos.sides[side], side) & ~stoppers
    by_push = bb.pawn_attacks(pushed & (own.total | ~other.total), side)
    weak = enemies & ~other.pawns & (own.knights | own.bishops | own.rooks)
    is_to_move = side == pos.side
    score = pair(weights, terms.ATTACKED_BY_PAWN, is_to_move) * popcount(non_pawns & own.pawns)
    score += pair(weights, terms.ATTACKED_BY_LESSER, is_to_move) * popcount(enemies & by_lesser)
    score += pair(weights, terms.ATTACKED_BY_PUSH, is_to_move) * popcount(non_pawns & by_push)
    score += pair(weights, terms.WEAK_PIECE, is_to_move) * popcount(weak)
    hanging = enemies & own.total & ~other.total
    return score + pair(weights, terms.HANGING, is_to_move) * popcount(hanging)


@kernel(inline=True)
def _king_safety(weights: Any, pos: Position, side: int, own: AttackInfo, other: AttackInfo) -> int:
    """In the middlegame the cost grows as the square of the danger."""
    king = board.king_square(pos, side)
    safe = ~(own.total | pos.sides[1 - side])
    diagonal = bb.bishop_attacks(king, board.occupied(pos)) & safe
    straight = bb.rook_attacks(king, board.occupied(pos)) & safe
    weak = bb.KING_ATTACKS[king] & other.total & ~own.without_king
    danger = other.danger + weight(weights, terms.DANGER_PER_WEAK_SQUARE) * popcount(weak)
    danger += _safe_check_danger(weights, KNIGHT, bb.KNIGHT_ATTACKS[king] & safe & other.knights)
    danger += _safe_check_danger(weights, BISHOP, diagonal & other.bishops)
    danger += _safe_check_danger(weights, ROOK, straight & other.rooks)
    danger += _safe_check_danger(weights, QUEEN, (diagonal | straight) & other.queens)
    danger += weight(weights, terms.DANGER_BY_QUEENS + (other.queens != 0))
    danger = max(0, min(danger >> 2, _MAX_DANGER))
    return -(danger * danger // 152) - (danger // 10 << 32)


@kernel(inline=True)
def _safe_check_danger(weights: Any, piece: int, squares: int) -> int:
    return weight(weights, terms.DANGER_PER_CHECK + piece) * (squares != 0)


@kernel
def _mop_up(pos: Position, side: int) -> int:
    """Mop-up: drive a bare king to a corner, of the bishop's colour if need be, and approach it."""
    king = board.king_square(pos, 1 - side)
    file, rank = king & 7, king >> 3
    outward = abs(2 * file - 7) + abs(2 * rank - 7)
    bishops, others = pos.pieces[BISHOP], board.straight_sliders(pos) | pos.pieces[PAWN]
    if bishops and not (bb.more_than_one(bishops) or others):
        outward += 4 * (abs(file - rank) if bishops & bb.LIGHT_SQUARES else abs(7 - file - rank))
    return 6 * outward + 16 * (7 - int(bb.DISTANCE[king][board.king_square(pos, side)]))


@kernel
def _material_scale(pos: Position, side: int) -> int:
    """A scale factor for drawish material, out of _SCALE_NORMAL. `scaling` applies finer ones."""
    own, other = pos.sides[side], pos.sides[1 - side]
    own_phase, other_phase = _phase(pos, own), _phase(pos, other)
    if not pos.pieces[PAWN] & own:
        if own_phase <= 1 or (own_phase == 2 and bb.more_than_one(pos.pieces[KNIGHT] & own)):
            return 1
        faces_knight = other_phase == 1 and pos.pieces[KNIGHT] & other != 0
        is_pair_against_knight = faces_knight and bb.more_than_one(pos.pieces[BISHOP] & own)
        if own_phase - other_phase <= 1 and other_phase > 0 and not is_pair_against_knight:
            return 4
    bishops = pos.pieces[BISHOP]
    are_opposite = bishops & bb.LIGHT_SQUARES != 0 and bishops & ~bb.LIGHT_SQUARES != 0
    return 8 if own_phase == 1 and other_phase == 1 and are_opposite else _SCALE_NORMAL
