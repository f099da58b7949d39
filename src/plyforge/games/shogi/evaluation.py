"""Shogi's evaluation: material, where pieces stand relative to the kings, and the kings' danger.

Captured pieces come back, so there is no endgame to simplify into: games are decided by which king
falls first, and an attack is worth more the more pieces there are in hand to feed it.
"""

from typing import Any

from plyforge.core.evaluator import weight
from plyforge.games.shogi import weights as terms
from plyforge.games.shogi.bitboards import (
    NOTHING,
    NOWHERE,
    Squares,
    advance,
    both,
    either,
    has,
    load,
    only,
    pop,
    size,
    some,
    squares_of,
    without,
    zone,
)
from plyforge.games.shogi.board import Position, entered, occupied, owned, with_gait
from plyforge.games.shogi.pieces import KING, PAWN, attacks, kind_of, piece_of, side_of, steps
from plyforge.games.shogi.weights import BEARING, FOLDED, FOLDED_SQUARES, MOST_IN_HAND
from plyforge.rules import kernel, table

# The squares that a side's pieces, its king apart, attack: at least once, and at least twice.
Control = tuple[Squares, Squares]

_LIMIT = 15_000
_MOST_DANGER = 2500
_ENTERED_PIECE, _ENTERED_POINT = 45, 15
_USUAL_MEANS, _MOST_MEANS = 320, 1280

_TWO_STEPS_AWAY = table(
    [
        squares_of(s for s in range(81) if max(abs(s // 9 - k // 9), abs(s % 9 - k % 9)) == 2)
        for k in range(81)
    ]
)


@kernel
def evaluate(pos: Position) -> int:
    return evaluate_with(terms.JUDGED, pos)


@kernel(inline=False)
def evaluate_with(weights: Any, pos: Position) -> int:
    us, them = pos.turn, 1 - pos.turn
    our_army, our_control = _survey(weights, pos, us)
    their_army, their_control = _survey(weights, pos, them)
    score = weight(weights, terms.TEMPO) + our_army - their_army
    score += _hand(weights, pos, us) - _hand(weights, pos, them)
    score += _exposure(weights, pos, them, their_control, our_control)
    score -= _exposure(weights, pos, us, our_control, their_control)
    return max(-_LIMIT, min(score, _LIMIT))


@kernel(inline=True)
def _placed(weights: Any, side: int, kind: int, square: int) -> int:
    return weight(weights, terms.PLACEMENT + FOLDED_SQUARES * kind + FOLDED[side][square])


@kernel(inline=True)
def standing(weights: Any, pos: Position, piece: int, square: int) -> int:
    """What a piece is worth on a square, given where the kings are."""
    side, kind = side_of(piece), kind_of(piece)
    shelter = weight(weights, terms.SHELTER + BEARING[side][pos.kings[side]][square])
    siege = weight(weights, terms.SIEGE + BEARING[1 - side][pos.kings[1 - side]][square])
    near_kings = weight(weights, terms.GUARDING + kind) * shelter
    near_kings += weight(weights, terms.RAIDING + kind) * siege
    worth = weight(weights, terms.MATERIAL + kind) + _placed(weights, side, kind, square)
    return worth + (near_kings >> 8)


@kernel
def _survey(weights: Any, pos: Position, side: int) -> tuple[int, Control]:
    """What a side's pieces on the board are worth, and what they attack."""
    king, obstacles = pos.kings[side], occupied(pos)
    score = 0 if king == NOWHERE else _placed(weights, side, KING, king)
    pawns = both(owned(pos, side), with_gait(pos, PAWN))
    others = without(owned(pos, side), either(pawns, only(king)))
    once, twice = advance(pawns, side), NOTHING
    while some(pawns):
        square, pawns = pop(pawns)
        score += standing(weights, pos, piece_of(side, PAWN), square)
    while some(others):
        square, others = pop(others)
        piece = pos.board[square]
        reach = attacks(piece, square, obstacles)
        once, twice = either(once, reach), either(twice, both(once, reach))
        score += standing(weights, pos, piece, square)
        mobility = size(without(reach, owned(pos, side)))
        score += weight(weights, terms.MOBILITY + kind_of(piece)) * mobility
    if has(zone(side), king):
        pieces, points = entered(pos, side)
        score += _ENTERED_PIECE * pieces + _ENTERED_POINT * points
    return score, (once, twice)


@kernel
def _hand(weights: Any, pos: Position, side: int) -> int:
    score = 0
    for kind in range(PAWN, KING):
        count = pos.hands[side][kind]
        score += weight(weights, terms.HELD + kind) * count
        score += weight(
            weights, terms.CHOICE + (MOST_IN_HAND + 1) * kind + min(count, MOST_IN_HAND)
        )
    return score


@kernel
def _exposure(weights: Any, pos: Position, side: int, own: Control, hostile: Control) -> int:
    """What a side stands to lose: its king, and pieces that are attacked or that nothing guards."""
    king = pos.kings[side]
    pieces = without(owned(pos, side), either(only(king), with_gait(pos, PAWN)))
    loose = without(pieces, either(own[0], steps(KING, king)))
    by_pawns = advance(both(owned(pos, 1 - side), with_gait(pos, PAWN)), 1 - side)
    hanging = either(both(loose, hostile[0]), both(pieces, by_pawns))
    loss = weight(weights, terms.LOOSE_PIECE) * size(loose)
    while some(hanging):
        square, hanging = pop(hanging)
        loss += weight(weights, terms.HANGING + 2 * kind_of(pos.board[square]) + (side == pos.turn))
    return loss if king == NOWHERE else loss + _king_danger(weights, pos, side, own, hostile)


@kernel(inline=True)
def _king_danger(weights: Any, pos: Position, side: int, own: Control, hostile: Control) -> int:
    """Pressure on the squares round the king, times the attacker's means of adding to it."""
    king = pos.kings[side]
    ring = steps(KING, king)
    attacked = both(ring, hostile[0])
    unguarded = without(ring, own[0])
    outgunned = without(both(ring, hostile[1]), own[1])
    flights = without(ring, either(owned(pos, side), attacked))
    outskirts = both(load(_TWO_STEPS_AWAY[king]), hostile[0])

    pressure = weight(weights, terms.RING_ATTACKED) * size(attacked)
    pressure += weight(weights, terms.RING_UNGUARDED) * size(both(attacked, unguarded))
    pressure += weight(weights, terms.RING_OUTGUNNED) * size(outgunned)
    pressure += weight(weights, terms.RING_OPEN) * size(without(unguarded, occupied(pos)))
    pressure += weight(weights, terms.OUTSKIRTS_ATTACKED) * size(outskirts)
    pressure += weight(weights, terms.OUTSKIRTS_UNGUARDED) * size(without(outskirts, own[0]))
    pressure += weight(weights, terms.FLIGHTS + min(size(flights), 3)) * some(attacked)
    pressure = max(pressure, 0)

    means = _USUAL_MEANS + weight(weights, terms.MENACE_OF_THE_MOVE) * (side != pos.turn)
    for kind in range(PAWN, KING):
        means += weight(weights, terms.MENACE_IN_HAND + kind) * min(pos.hands[1 - side][kind], 2)
    return min(pressure * (pressure + 768) * min(means, _MOST_MEANS) >> 21, _MOST_DANGER)
