"""The hand-written shogi evaluation: material, king-relative piece-square terms and king safety.

Captured pieces come back, so there is no endgame to simplify into: games are decided by which king
falls first, and an attack is worth more the more pieces there are in hand to feed it.
"""

from typing import Any

from plyforge.core.evaluator import weight
from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi import board
from plyforge.games.shogi import weights as terms
from plyforge.games.shogi.bitboards import NO_SQUARE, Bitboard
from plyforge.games.shogi.board import Position, moving_like, occupied, pieces_of
from plyforge.games.shogi.pieces import KING, PAWN, attacks, kind_of, piece_of, side_of, steps
from plyforge.games.shogi.weights import KING_RELATIVE, MAX_IN_HAND, MIRRORED, MIRRORED_SQUARES
from plyforge.rules import kernel, table

# The squares that a side's pieces, its king apart, attack: at least once, and at least twice.
AttackMaps = tuple[Bitboard, Bitboard]

_MAX_SCORE = 15_000
_MAX_DANGER = 2500
_ENTERED_PIECE, _ENTERED_POINT = 45, 15
_BASE_POTENTIAL, _MAX_POTENTIAL = 320, 1280

_OUTER_RING = table(
    [
        bb.bitboard_of(s for s in range(81) if max(abs(s // 9 - k // 9), abs(s % 9 - k % 9)) == 2)
        for k in range(81)
    ]
)


@kernel
def evaluate(pos: Position) -> int:
    return evaluate_with(terms.DEFAULT_WEIGHTS, pos)


@kernel(inline=False)
def evaluate_with(weights: Any, pos: Position) -> int:
    us, them = pos.turn, 1 - pos.turn
    our_score, our_attacks = _board_score(weights, pos, us)
    their_score, their_attacks = _board_score(weights, pos, them)
    score = weight(weights, terms.TEMPO) + our_score - their_score
    score += _hand_score(weights, pos, us) - _hand_score(weights, pos, them)
    score += _threats(weights, pos, them, their_attacks, our_attacks)
    score -= _threats(weights, pos, us, our_attacks, their_attacks)
    return max(-_MAX_SCORE, min(score, _MAX_SCORE))


@kernel(inline=True)
def _piece_square(weights: Any, side: int, kind: int, square: int) -> int:
    return weight(weights, terms.PIECE_SQUARE + MIRRORED_SQUARES * kind + MIRRORED[side][square])


@kernel(inline=True)
def piece_value(weights: Any, pos: Position, piece: int, square: int) -> int:
    """What a piece is worth on a square, given where the kings are."""
    side, kind = side_of(piece), kind_of(piece)
    near_own = weight(weights, terms.NEAR_OWN_KING + KING_RELATIVE[side][pos.kings[side]][square])
    from_enemy_king = KING_RELATIVE[1 - side][pos.kings[1 - side]][square]
    near_enemy = weight(weights, terms.NEAR_ENEMY_KING + from_enemy_king)
    near_kings = weight(weights, terms.DEFENDER + kind) * near_own
    near_kings += weight(weights, terms.ATTACKER + kind) * near_enemy
    score = weight(weights, terms.MATERIAL + kind) + _piece_square(weights, side, kind, square)
    return score + (near_kings >> 8)


@kernel
def _board_score(weights: Any, pos: Position, side: int) -> tuple[int, AttackMaps]:
    """What a side's pieces on the board are worth, and what they attack."""
    king, occupancy = pos.kings[side], occupied(pos)
    score = 0 if king == NO_SQUARE else _piece_square(weights, side, KING, king)
    pawns = bb.both(pieces_of(pos, side), moving_like(pos, PAWN))
    others = bb.without(pieces_of(pos, side), bb.either(pawns, bb.square_bb(king)))
    once, twice = bb.advance(pawns, side), bb.EMPTY_BOARD
    while bb.some(pawns):
        square, pawns = bb.pop_lsb(pawns)
        score += piece_value(weights, pos, piece_of(side, PAWN), square)
    while bb.some(others):
        square, others = bb.pop_lsb(others)
        piece = pos.board[square]
        attacked = attacks(piece, square, occupancy)
        once, twice = bb.either(once, attacked), bb.either(twice, bb.both(once, attacked))
        score += piece_value(weights, pos, piece, square)
        mobility = bb.size(bb.without(attacked, pieces_of(pos, side)))
        score += weight(weights, terms.MOBILITY + kind_of(piece)) * mobility
    if bb.has(bb.zone(side), king):
        pieces, points = board.declaration_counts(pos, side)
        score += _ENTERED_PIECE * pieces + _ENTERED_POINT * points
    return score, (once, twice)


@kernel
def _hand_score(weights: Any, pos: Position, side: int) -> int:
    score = 0
    for kind in range(PAWN, KING):
        count = pos.hands[side][kind]
        score += weight(weights, terms.HAND + kind) * count
        index = (MAX_IN_HAND + 1) * kind + min(count, MAX_IN_HAND)
        score += weight(weights, terms.HAND_COUNT + index)
    return score


@kernel
def _threats(weights: Any, pos: Position, side: int, own: AttackMaps, enemy: AttackMaps) -> int:
    """What a side stands to lose: its king, and pieces that are attacked or that nothing guards."""
    king = pos.kings[side]
    pieces = bb.without(pieces_of(pos, side), bb.either(bb.square_bb(king), moving_like(pos, PAWN)))
    loose = bb.without(pieces, bb.either(own[0], steps(KING, king)))
    by_pawns = bb.advance(bb.both(pieces_of(pos, 1 - side), moving_like(pos, PAWN)), 1 - side)
    hanging = bb.either(bb.both(loose, enemy[0]), bb.both(pieces, by_pawns))
    penalty = weight(weights, terms.LOOSE_PIECE) * bb.size(loose)
    while bb.some(hanging):
        square, hanging = bb.pop_lsb(hanging)
        index = 2 * kind_of(pos.board[square]) + (side == pos.turn)
        penalty += weight(weights, terms.HANGING + index)
    return penalty if king == NO_SQUARE else penalty + _king_danger(weights, pos, side, own, enemy)


@kernel(inline=True)
def _king_danger(weights: Any, pos: Position, side: int, own: AttackMaps, enemy: AttackMaps) -> int:
    """Pressure on the squares round the king, times the attacker's potential to add to it."""
    king = pos.kings[side]
    ring = steps(KING, king)
    attacked = bb.both(ring, enemy[0])
    unguarded = bb.without(ring, own[0])
    outnumbered = bb.without(bb.both(ring, enemy[1]), own[1])
    flights = bb.without(ring, bb.either(pieces_of(pos, side), attacked))
    outer = bb.both(bb.load(_OUTER_RING[king]), enemy[0])

    pressure = weight(weights, terms.RING_ATTACKED) * bb.size(attacked)
    pressure += weight(weights, terms.RING_UNGUARDED) * bb.size(bb.both(attacked, unguarded))
    pressure += weight(weights, terms.RING_OUTNUMBERED) * bb.size(outnumbered)
    pressure += weight(weights, terms.RING_OPEN) * bb.size(bb.without(unguarded, occupied(pos)))
    pressure += weight(weights, terms.OUTER_RING_ATTACKED) * bb.size(outer)
    pressure += weight(weights, terms.OUTER_RING_UNGUARDED) * bb.size(bb.without(outer, own[0]))
    pressure += weight(weights, terms.FLIGHTS + min(bb.size(flights), 3)) * bb.some(attacked)
    pressure = max(pressure, 0)

    potential = _BASE_POTENTIAL + weight(weights, terms.POTENTIAL_TO_MOVE) * (side != pos.turn)
    for kind in range(PAWN, KING):
        held = min(pos.hands[1 - side][kind], 2)
        potential += weight(weights, terms.POTENTIAL_IN_HAND + kind) * held
    return min(pressure * (pressure + 768) * min(potential, _MAX_POTENTIAL) >> 21, _MAX_DANGER)
