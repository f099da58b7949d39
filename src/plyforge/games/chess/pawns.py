"""Pawn structure, passed pawns and the pawn shelter. Each gives a packed score for `side`."""

from typing import Any

from plyforge.core.evaluator import pair
from plyforge.games.chess import weights as terms
from plyforge.games.chess.bitboards import DISTANCE, WHITE, ahead, east, pawn_attacks, west
from plyforge.games.chess.board import PAWN, Position, king_square, occupied
from plyforge.games.chess.weights import piece_square
from plyforge.rules import kernel, lowest_bit, popcount, shift_right


@kernel(inline=True)
def front_span(squares: int, side: int) -> int:
    """All the squares ahead of these on their files."""
    squares = ahead(squares, side)
    for distance in (8, 16, 32):
        squares |= squares << distance if side == WHITE else shift_right(squares, distance)
    return squares


@kernel(inline=True)
def file_fill(squares: int) -> int:
    return squares | front_span(squares, 0) | front_span(squares, 1)


@kernel(inline=True)
def structure(weights: Any, pos: Position, side: int) -> int:
    pawns = pos.pieces[PAWN] & pos.sides[side]
    files = file_fill(pawns)
    score = pair(weights, terms.MATERIAL, PAWN) * popcount(pawns)
    score += pair(weights, terms.DOUBLED_PAWN) * popcount(pawns & front_span(pawns, side))
    score += pair(weights, terms.ISOLATED_PAWN) * popcount(pawns & ~(west(files) | east(files)))
    score += pair(weights, terms.DEFENDED_PAWN) * popcount(pawns & pawn_attacks(pawns, side))
    score += pair(weights, terms.PHALANX_PAWN) * popcount(pawns & (west(pawns) | east(pawns)))
    while pawns:
        score += piece_square(weights, side, PAWN, lowest_bit(pawns))
        pawns &= pawns - 1
    return score


@kernel(inline=True)
def passed_pawns(pos: Position, side: int) -> int:
    pawns = pos.pieces[PAWN] & pos.sides[side]
    stopped = front_span(pos.pieces[PAWN] & pos.sides[1 - side], 1 - side)
    return pawns & ~(stopped | west(stopped) | east(stopped) | front_span(pawns, 1 - side))


@kernel(inline=True)
def passed_pawn_score(weights: Any, pos: Position, side: int, enemy_attacks: int) -> int:
    """Passed pawns: more if free to step on, or near their own king and far from the other."""
    passed = passed_pawns(pos, side)
    own_king, other_king = king_square(pos, side), king_square(pos, 1 - side)
    score = 0
    while passed:
        square = lowest_bit(passed)
        passed &= passed - 1
        rank, stop = (square >> 3, square + 8) if side == WHITE else (7 - (square >> 3), square - 8)
        is_blocked, is_attacked = occupied(pos) >> stop & 1, enemy_attacks >> stop & 1
        score += pair(weights, terms.PASSED_PAWN, rank)
        score += pair(weights, terms.PASSED_PAWN_UNBLOCKED, rank) * (1 - is_blocked)
        score += pair(weights, terms.PASSED_PAWN_FREE, rank) * (1 - (is_blocked | is_attacked))
        score += pair(weights, terms.OWN_KING_STEP, rank) * (min(DISTANCE[own_king][stop], 5) - 3)
        steps = min(DISTANCE[other_king][stop], 5) - 3
        score += pair(weights, terms.OTHER_KING_STEP, rank) * steps
    return score


@kernel(inline=True)
def shelter(weights: Any, pos: Position, side: int) -> int:
    pawns = pos.pieces[PAWN] & pos.sides[side]
    king = 1 << king_square(pos, side)
    flank = king | west(king) | east(king)
    near = ahead(flank, side)
    score = pair(weights, terms.SHELTER_PAWN) * popcount(pawns & (flank | near))
    score += pair(weights, terms.FAR_SHELTER_PAWN) * popcount(pawns & ahead(near, side))
    return score + pair(weights, terms.OPEN_FILE_BY_KING) * popcount(flank & ~file_fill(pawns))
