"""The evaluation that a club beginner is taught. A pawn is worth 100.

Three terms look at the board. The rest look at the moves that led there, so a search that uses
this evaluation must not use the transposition table.
"""

from typing import Any

from plyforge.core import evaluator
from plyforge.games.chess import bitboards as bb
from plyforge.games.chess import board
from plyforge.games.chess.bitboards import WHITE
from plyforge.games.chess.board import KING, LONG, PAWN, QUEEN, ROOK, SHORT, Position
from plyforge.jit import Record, bind, field
from plyforge.rules import Array, kernel, lowest_bit, popcount, scratch, signed, table

TERMS = (
    "material",
    "centre control",
    "king pressure",
    "castling",
    "king moved before castling",
    "king, queen or rook out early",
    "piece moved twice",
)
_MATERIAL, _CENTRE, _PRESSURE, _CASTLING, _KING_MOVED, _TOO_EARLY, _TWICE = range(len(TERMS))
_TERM_COUNT = len(TERMS)

MAX_DEPTH = 3
DRAW_PENALTY = 50
OPENING_PLIES = 20
_EARLY_PLIES = 10
_PIECE_VALUES = table([0, 100, 300, 300, 500, 900])
_CASTLING_BONUS, _KING_MOVED_PENALTY, _TOO_EARLY_PENALTY, _TWICE_PENALTY = 40, 30, 20, 15

_MIDDLE_FOUR = 0x0000001818000000
_MIDDLE_SIXTEEN = 0x00003C3C3C3C0000
# [square][n]: the squares within n king's steps of it.
_KING_ZONES = table(
    [
        [signed(sum(1 << s for s in range(64) if bb.DISTANCE[square][s] <= n)) for n in range(3)]
        for square in range(64)
    ]
)


class MoveTerms(Record):
    """The terms that depend on the moves played, at each ply of the line being searched."""

    side: int  # the amateur's
    moved: Array[int] = field(int, MAX_DEPTH + 1)  # the squares of pieces that have moved
    scores: Array[Array[int]] = field(int, MAX_DEPTH + 1, _TERM_COUNT)  # the amateur's lead


@kernel
def update_move_terms(stack: Any, before: Position, move: int, after: Position, ply: int) -> None:
    piece, origin, target = board.piece_of(move), board.origin_of(move), board.target_of(move)
    sign = 1 if before.side == stack.side else -1
    scores = stack.scores[ply + 1]
    for term in range(_TERM_COUNT):
        scores[term] = stack.scores[ply][term]
    moved = stack.moved[ply] | ~board.occupied(before) | 1 << target
    stack.moved[ply + 1] = moved & board.occupied(after)

    if board.is_castling(move):
        scores[_CASTLING] += sign * _CASTLING_BONUS
        return
    if piece == KING and before.castling >> 2 * before.side & (SHORT | LONG):
        scores[_KING_MOVED] -= sign * _KING_MOVED_PENALTY
    if piece in (KING, QUEEN, ROOK) and before.ply < _EARLY_PLIES:
        scores[_TOO_EARLY] -= sign * _TOO_EARLY_PENALTY
    if piece != PAWN and stack.moved[ply] >> origin & 1 and before.ply < OPENING_PLIES:
        scores[_TWICE] -= sign * _TWICE_PENALTY


@kernel
def list_terms(stack: Any, pos: Position, ply: int, terms: Array[int]) -> None:
    """The amateur's lead in each of TERMS."""
    for term in range(_TERM_COUNT):
        terms[term] = stack.scores[ply][term]
    _count_side(pos, stack.side, 1, terms)
    _count_side(pos, 1 - stack.side, -1, terms)


@kernel
def _count_side(pos: Position, side: int, sign: int, terms: Array[int]) -> None:
    """A side's material and moves, as if it were its turn and no king needed guarding."""
    own, king = pos.sides[side], board.king_square(pos, 1 - side)
    for piece in range(PAWN, KING):
        terms[_MATERIAL] += sign * _PIECE_VALUES[piece] * popcount(pos.pieces[piece] & own)

    pieces = own & ~pos.pieces[PAWN]
    while pieces:
        square = lowest_bit(pieces)
        pieces &= pieces - 1
        targets = bb.KING_ATTACKS[square]
        if pos.board[square] != KING:
            targets = board.attacks(pos.board[square], square, board.occupied(pos))
        _count_moves(targets & ~own, king, sign, terms)

    advanced, empty = bb.ahead(pos.pieces[PAWN] & own, side), ~board.occupied(pos)
    doubled = bb.ahead(advanced & empty & bb.RANKS[2 if side == WHITE else 5], side)
    en_passant = 1 << pos.en_passant if pos.en_passant and pos.side == side else 0
    victims = pos.sides[1 - side] | en_passant
    _count_moves((advanced | doubled) & empty, king, sign, terms)
    _count_moves(bb.west(advanced) & victims, king, sign, terms)
    _count_moves(bb.east(advanced) & victims, king, sign, terms)


@kernel
def _count_moves(targets: int, king: int, sign: int, terms: Array[int]) -> None:
    """The areas lie one inside the next, so a move scores a point for each that it reaches."""
    for area in (_MIDDLE_FOUR, _MIDDLE_SIXTEEN):
        terms[_CENTRE] += sign * popcount(targets & area)
    for steps in range(3):
        terms[_PRESSURE] += sign * popcount(targets & _KING_ZONES[king][steps])


@kernel
def _evaluate(stack: Any, pos: Position, ply: int) -> int:
    """Contempt: the search scores a draw as 0, so every other position gets a bonus."""
    terms = scratch(_TERM_COUNT)
    list_terms(stack, pos, ply, terms)
    lead = DRAW_PENALTY
    for term in range(_TERM_COUNT):
        lead += terms[term]
    return lead if pos.side == stack.side else -lead


AmateurEvaluator = bind(
    MoveTerms, {evaluator.evaluate: _evaluate, evaluator.update: update_move_terms}
)
