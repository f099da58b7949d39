"""Endings in which a lead is worth little: drawn material, and the textbook fortresses.

Each rule gives the share of its lead that `side`, the attacker, keeps. The rules are generous. A
draw shows only if the defender can stay within one for ever, whereas a win that a rule covers by
mistake must still break out of it, and the search sees that coming.

Ranks count from the attacker's end, from 0.
"""

from plyforge.games.chess.bitboards import (
    BLACK,
    DISTANCE,
    FILE_A,
    FILE_H,
    KING_ATTACKS,
    LIGHT_SQUARES,
    WHITE,
    ahead,
    east,
    has_several,
    pawn_attacks,
    west,
)
from plyforge.games.chess.board import (
    BISHOP,
    FIFTY_MOVES,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    king_square,
    occupied,
)
from plyforge.games.chess.pawns import files_of, in_front, passed_pawns
from plyforge.rules import highest_bit, kernel, lowest_bit, popcount

_ALL, _HALF, _DRAWISH, _DRAWN, _FORTRESS = 32, 16, 9, 3, 1
_MOST_PIECES = 4  # kings and pawns aside
_FRESH_PLIES = 8
# A side's pieces, kings and pawns aside, are a sum of these.
_N, _B, _R, _Q = 0x1, 0x10, 0x100, 0x1000


@kernel(inline=True)
def discounted_lead(pos: Position, evaluation: int) -> int:
    if popcount(occupied(pos) & ~(pos.pieces[PAWN] | pos.pieces[KING])) > _MOST_PIECES:
        return evaluation
    leader = pos.side if evaluation > 0 else 1 - pos.side
    lead = abs(evaluation) * _share(pos, leader) // _ALL
    return lead if evaluation > 0 else -lead


@kernel(inline=True)
def staleness(pos: Position) -> int:
    """A lead fades to nothing over the fifty moves. Mating a bare king is progress without them."""
    if pos.clock <= _FRESH_PLIES:
        return 0
    if not (pos.pieces[PAWN] or (has_several(pos.sides[WHITE]) and has_several(pos.sides[BLACK]))):
        return 0
    return 256 * (min(pos.clock, FIFTY_MOVES) - _FRESH_PLIES) // (FIFTY_MOVES - _FRESH_PLIES)


@kernel(inline=False)
def _share(pos: Position, side: int) -> int:
    own, other = _pieces(pos, side), _pieces(pos, 1 - side)
    pawns = _men(pos, PAWN, side)
    if not pawns:
        return _without_pawns(pos, side, own, other)
    if own in (0, _B) and (_holds_corner(pos, side) or _is_locked_out(pos, side)):
        return _FORTRESS
    if own == other == _B and _are_opposite(pos.pieces[BISHOP]):
        return _opposite_bishops(pos, side)
    if own == _R and not has_several(pawns):
        if other == _R and _rook_holds_pawn(pos, side):
            return _DRAWN
        if other == _B and _bishop_holds_rook(pos, side):
            return _DRAWN
    if own == other == _R and _king_holds_two_pawns(pos, side):
        return _DRAWISH
    is_level = (own == other and own in (_R, _Q)) or (own in (_N, _B) and other in (_N, _B))
    return _on_one_wing(pos, side) if is_level else _ALL


# Without pawns


@kernel
def _without_pawns(pos: Position, side: int, own: int, other: int) -> int:
    """The hand-written evaluation has already cut these leads, but a network adds to it."""
    if own in (0, _N, _B):
        return _FORTRESS
    if own == _Q:
        return _against_queen(pos, side, other)
    if own == 2 * _B and other == _N and _are_opposite(_men(pos, BISHOP, side)):
        return _ALL
    if own in (_R, 2 * _N, _N + _B, 2 * _B):
        return _DRAWISH if other else _ALL
    if own == _R + _B and other == _R and _is_at_bay(pos, side):
        return _ALL
    if own in (_R + _N, _R + _B, 2 * _R):
        return _DRAWISH if other > _R or (other == _R and own != 2 * _R) else _ALL
    return _DRAWISH if own in (_Q + _N, _Q + _B) and other >= _Q else _ALL


@kernel
def _is_at_bay(pos: Position, side: int) -> bool:
    """Whether the attacker's king holds the other on an edge, as in Philidor's win."""
    king, hunter = king_square(pos, 1 - side), king_square(pos, side)
    files, ranks = _files_apart(king, hunter), abs((king >> 3) - (hunter >> 3))
    on_end_rank = _from_edge(king >> 3) == 0 and ranks == 2 and files <= 1
    return on_end_rank or (_from_edge(king) == 0 and files == 2 and ranks <= 1)


@kernel
def _against_queen(pos: Position, side: int, other: int) -> int:
    king = king_square(pos, 1 - side)
    if other == _R:
        return _DRAWN if _rook_is_anchored(pos, side) else _ALL
    if other == 2 * _N:
        return (
            _DRAWN
            if _around(KING_ATTACKS[king]) & pos.pieces[KNIGHT] == pos.pieces[KNIGHT]
            else _ALL
        )
    if other == _N + _B:
        return _DRAWN if _is_karstedts(pos, king) else _ALL
    return _DRAWISH if other > _R else _ALL


@kernel
def _rook_is_anchored(pos: Position, side: int) -> bool:
    """The rook bars the king from the rank before a pawn, and its own king stays near that pawn.

    It fails where the queen has room to get behind the pawn and drive the king out.
    """
    rook_rank = _rank(lowest_bit(pos.pieces[ROOK]), side)
    if _rank(king_square(pos, side), side) > rook_rank:
        return False
    guarded = pos.pieces[PAWN] & _around(KING_ATTACKS[king_square(pos, 1 - side)])
    while guarded:
        pawn = lowest_bit(guarded)
        guarded &= guarded - 1
        rank, from_edge = _rank(pawn, side), _from_edge(pawn)
        is_sheltered = from_edge == 1 or rank <= 2 or rank == (6 if from_edge else 5)
        if is_sheltered and rook_rank == rank - 1:
            return True
    return False


@kernel
def _is_karstedts(pos: Position, king: int) -> bool:
    """A knight in the centre, and a bishop of its colour, fence off the corner that it faces."""
    knight = lowest_bit(pos.pieces[KNIGHT])
    corner = 7 * (knight >> 2 & 1) + 56 * (knight >> 5)
    is_central = _from_edge(knight) == _from_edge(knight >> 3) == 3
    is_gathered = max(DISTANCE[king][corner], DISTANCE[lowest_bit(pos.pieces[BISHOP])][corner]) <= 2
    return is_central and is_gathered and not _are_opposite(pos.pieces[BISHOP] | 1 << corner)


# A bishop at most


@kernel
def _holds_corner(pos: Position, side: int) -> bool:
    """Whether all the pawns run into a corner from which the king cannot be driven."""
    pawns, blockers = _men(pos, PAWN, side), _men(pos, PAWN, 1 - side)
    pawn = _foremost(pawns, side)
    if _from_edge(pawn) > 1 or pawns & ~files_of(1 << pawn):
        return False
    corner = _queening_square(7 * (pawn >> 2 & 1), side)
    steps = DISTANCE[king_square(pos, 1 - side)][corner]
    if in_front(west(pawns) | east(pawns), side) & blockers:
        return False  # stalemating the king could force that pawn to give itself up
    if _rank(pawn, side) == 5 and ahead(1 << pawn, side) & blockers:
        return bool(steps <= 2)
    bishop = _men(pos, BISHOP, side)
    is_wrong = not bishop or _are_opposite(bishop | 1 << corner)
    return bool(steps <= 1) and _from_edge(pawn) == 0 and is_wrong


@kernel
def _is_locked_out(pos: Position, side: int) -> bool:
    """Whether no pawn can move, and neither king nor bishop can ever get at one of the others."""
    pawns, blockers = _men(pos, PAWN, side), _men(pos, PAWN, 1 - side)
    if ahead(pawns, side) != blockers or pawn_attacks(pawns, side) & blockers:
        return False
    bishop = _men(pos, BISHOP, side)
    if bishop and blockers & (LIGHT_SQUARES if bishop & LIGHT_SQUARES else ~LIGHT_SQUARES):
        return False
    free = ~(pawns | pawn_attacks(blockers, 1 - side))
    reached = _men(pos, KING, side)
    while _around(reached) & free & ~reached:
        reached |= _around(reached) & free
    return reached & blockers == 0


@kernel
def _opposite_bishops(pos: Position, side: int) -> int:
    """It takes two passed pawns to win: far apart, or else both far advanced."""
    pawns, passers = _men(pos, PAWN, side), passed_pawns(pos, side)
    extra = popcount(pawns) - popcount(_men(pos, PAWN, 1 - side))
    if not has_several(pawns):
        return _DRAWN
    if not has_several(passers):
        return _DRAWISH if extra <= 2 else _HALF
    king = _men(pos, KING, 1 - side)
    faces_them = in_front(_around(passers), side) & king != 0
    if _width(passers) > 3 or not faces_them or _rank(_foremost(passers, 1 - side), side) >= 5:
        return _ALL
    return _DRAWISH if extra <= 2 else _HALF


@kernel
def _bishop_holds_rook(pos: Position, side: int) -> bool:
    """A rook or bishop pawn that has gone too far takes the square that its king would need."""
    pawn = lowest_bit(_men(pos, PAWN, side))
    queening, rank = _queening_square(pawn, side), _rank(pawn, side)
    is_too_far = (_from_edge(pawn) == 0 and rank >= 4) or (_from_edge(pawn) == 2 and rank >= 5)
    is_home = DISTANCE[king_square(pos, 1 - side)][queening] <= 2
    return is_too_far and is_home and _are_opposite(pos.pieces[BISHOP] | 1 << queening)


# A piece each


@kernel
def _rook_holds_pawn(pos: Position, side: int) -> bool:
    """The defences of rook against rook and pawn."""
    pawn, king = lowest_bit(_men(pos, PAWN, side)), king_square(pos, 1 - side)
    rook = lowest_bit(_men(pos, ROOK, 1 - side))
    rank, king_rank, files = _rank(pawn, side), _rank(king, side), _files_apart(king, pawn)
    if files <= 1 and king_rank > rank:
        return True  # Philidor's, and all else with the king in front
    if _from_edge(pawn) == 0:
        return _rook_holds_rook_pawn(pos, side, pawn, king, rook)
    if files == 1 and rank == king_rank == 6 and _rank(rook, side) == 7:
        return True  # king and rook both guard the queening square
    if rank <= 3:
        # Frontal checks, by the rule of five. A knight pawn leaves its king less room.
        return king_rank >= rank and rank + files <= 5 + (_from_edge(pawn) == 1)
    is_on_short_side = (king & 7 > pawn & 7) == (pawn & 7 > 3)
    has_checking_distance = rank == 4 or _files_apart(rook, pawn) >= 4
    return files <= 2 and king_rank >= rank and is_on_short_side and has_checking_distance


@kernel
def _rook_holds_rook_pawn(pos: Position, side: int, pawn: int, king: int, rook: int) -> bool:
    rank, king_rank, files = _rank(pawn, side), _rank(king, side), _files_apart(king, pawn)
    own_rook, behind = _men(pos, ROOK, side), in_front(1 << pawn, 1 - side)
    if own_rook & behind:
        return files <= 2 and king_rank >= rank
    if rank == 6 and own_rook & ahead(1 << pawn, side):
        # The king must keep clear of the skewer, on the two far squares of the seventh rank.
        return files >= 6 and king_rank == 6 and behind >> rook & 1 != 0
    if files <= (3 if rank == 6 else 4):
        return king_rank >= min(rank, 5)  # it shuts in a king that shelters before the pawn
    # Vancura's: the rook attacks the pawn from the side, and checks a king that comes to guard it.
    return rank <= 5 and king_rank >= 5 and _rank(rook, side) == rank


@kernel
def _king_holds_two_pawns(pos: Position, side: int) -> bool:
    """In a rook ending: doubled pawns, or the rook and bishop pawns of one wing."""
    pawns = _men(pos, PAWN, side)
    width = _width(pawns)
    is_weak_pair = width == 1 or (width == 3 and pawns & (FILE_A | FILE_H) != 0)
    before = in_front(west(pawns) | pawns | east(pawns), side)
    return popcount(pawns) == 2 and is_weak_pair and before & _men(pos, KING, 1 - side) != 0


@kernel
def _on_one_wing(pos: Position, side: int) -> int:
    """One extra pawn is too few if the pawns are all on one wing, where the king awaits them."""
    pawns, king = _men(pos, PAWN, side), _men(pos, KING, 1 - side)
    if popcount(pawns) > popcount(_men(pos, PAWN, 1 - side)) + 1 or _width(pos.pieces[PAWN]) > 4:
        return _ALL
    faced = in_front(west(king) | king | east(king), 1 - side)
    if passed_pawns(pos, side) & ~faced or not pawns & faced:
        return _ALL
    if not has_several(pawns):
        return _DRAWN
    return _ALL if pos.pieces[KNIGHT] and popcount(pawns) > 2 else _DRAWISH


# Geometry


@kernel(inline=True)
def _men(pos: Position, piece: int, side: int) -> int:
    return pos.pieces[piece] & pos.sides[side]


@kernel
def _pieces(pos: Position, side: int) -> int:
    minors = _N * popcount(_men(pos, KNIGHT, side)) + _B * popcount(_men(pos, BISHOP, side))
    return minors + _R * popcount(_men(pos, ROOK, side)) + _Q * popcount(_men(pos, QUEEN, side))


@kernel(inline=True)
def _rank(square: int, side: int) -> int:
    return square >> 3 ^ 7 * side


@kernel(inline=True)
def _from_edge(square: int) -> int:
    """0 on a rook's file, 1 on a knight's, and so on."""
    return min(square & 7, ~square & 7)


@kernel(inline=True)
def _files_apart(one: int, other: int) -> int:
    return abs((one & 7) - (other & 7))


@kernel(inline=True)
def _queening_square(pawn: int, side: int) -> int:
    return pawn & 7 | 56 * (1 - side)


@kernel(inline=True)
def _foremost(pawns: int, side: int) -> int:
    return highest_bit(pawns) if side == WHITE else lowest_bit(pawns)


@kernel
def _width(squares: int) -> int:
    """How many files these squares span."""
    files = files_of(squares) & 0xFF
    return highest_bit(files) - lowest_bit(files) + 1


@kernel
def _around(squares: int) -> int:
    """These squares, and all within a king's step of them."""
    squares |= west(squares) | east(squares)
    return squares | ahead(squares, WHITE) | ahead(squares, BLACK)


@kernel(inline=True)
def _are_opposite(squares: int) -> bool:
    """Whether both colours are among these squares."""
    return squares & LIGHT_SQUARES != 0 and squares & ~LIGHT_SQUARES != 0
