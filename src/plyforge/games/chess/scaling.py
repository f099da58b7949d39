"""Endgame scale factors, for drawn material and the textbook fortresses, and fifty-move damping.

Each rule gives a scale factor: the 32nds of its lead that `side`, the stronger side, keeps. The
rules err towards a draw, which is safe. The search scores a draw only if the defender can stay
inside a rule for ever. If a rule covers a win by mistake, the search sees the breakout coming.

Ranks count from the stronger side's end, from 0.
"""

from plyforge.games.chess import bitboards as bb
from plyforge.games.chess import board
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.games.chess.board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Position
from plyforge.games.chess.pawns import file_fill, front_span, passed_pawns
from plyforge.rules import highest_bit, kernel, lowest_bit, popcount

_NORMAL, _HALF, _DRAWISH, _DRAWN, _FORTRESS = 32, 16, 9, 3, 1
_MAX_PIECES = 4  # kings and pawns aside
_DAMPING_START = 8
# A side's material key, which leaves out kings and pawns, is a sum of these.
_N, _B, _R, _Q = 0x1, 0x10, 0x100, 0x1000


@kernel(inline=True)
def discounted_lead(pos: Position, evaluation: int) -> int:
    """Apply the scale factor to an evaluation."""
    if popcount(board.occupied(pos) & ~(pos.pieces[PAWN] | pos.pieces[KING])) > _MAX_PIECES:
        return evaluation
    leader = pos.side if evaluation > 0 else 1 - pos.side
    lead = abs(evaluation) * _scale_factor(pos, leader) // _NORMAL
    return lead if evaluation > 0 else -lead


@kernel(inline=True)
def staleness(pos: Position) -> int:
    """Fifty-move damping: a lead fades to nothing as the clock runs, unless a king is bare."""
    if pos.clock <= _DAMPING_START:
        return 0
    no_bare_king = bb.more_than_one(pos.sides[WHITE]) and bb.more_than_one(pos.sides[BLACK])
    if not (pos.pieces[PAWN] or no_bare_king):
        return 0
    plies = min(pos.clock, board.FIFTY_MOVES) - _DAMPING_START
    return 256 * plies // (board.FIFTY_MOVES - _DAMPING_START)


@kernel(inline=False)
def _scale_factor(pos: Position, side: int) -> int:
    own, other = _material_key(pos, side), _material_key(pos, 1 - side)
    pawns = _pieces(pos, PAWN, side)
    if not pawns:
        return _without_pawns(pos, side, own, other)
    if own in (0, _B) and (_is_corner_fortress(pos, side) or _is_pawn_blockade(pos, side)):
        return _FORTRESS
    if own == other == _B and _has_both_colours(pos.pieces[BISHOP]):
        return _opposite_bishops(pos, side)
    if own == _R and not bb.more_than_one(pawns):
        if other == _R and _rook_holds_pawn(pos, side):
            return _DRAWN
        if other == _B and _bishop_holds_rook(pos, side):
            return _DRAWN
    if own == other == _R and _king_holds_two_pawns(pos, side):
        return _DRAWISH
    is_balanced = (own == other and own in (_R, _Q)) or (own in (_N, _B) and other in (_N, _B))
    return _on_one_wing(pos, side) if is_balanced else _NORMAL


# Without pawns


@kernel
def _without_pawns(pos: Position, side: int, own: int, other: int) -> int:
    """The hand-written evaluation has already cut these leads, but a network adds to it."""
    if own in (0, _N, _B):
        return _FORTRESS
    if own == _Q:
        return _against_queen(pos, side, other)
    if own == 2 * _B and other == _N and _has_both_colours(_pieces(pos, BISHOP, side)):
        return _NORMAL
    if own in (_R, 2 * _N, _N + _B, 2 * _B):
        return _DRAWISH if other else _NORMAL
    if own == _R + _B and other == _R and _is_philidor_win(pos, side):
        return _NORMAL
    if own in (_R + _N, _R + _B, 2 * _R):
        return _DRAWISH if other > _R or (other == _R and own != 2 * _R) else _NORMAL
    return _DRAWISH if own in (_Q + _N, _Q + _B) and other >= _Q else _NORMAL


@kernel
def _is_philidor_win(pos: Position, side: int) -> bool:
    """Whether the attacker's king holds the other on an edge, as in Philidor's win."""
    king, attacker = board.king_square(pos, 1 - side), board.king_square(pos, side)
    files, ranks = _files_apart(king, attacker), abs((king >> 3) - (attacker >> 3))
    on_end_rank = _from_edge(king >> 3) == 0 and ranks == 2 and files <= 1
    return on_end_rank or (_from_edge(king) == 0 and files == 2 and ranks <= 1)


@kernel
def _against_queen(pos: Position, side: int, other: int) -> int:
    king = board.king_square(pos, 1 - side)
    if other == _R:
        return _DRAWN if _is_rook_fortress(pos, side) else _NORMAL
    if other == 2 * _N:
        near_king = _king_fill(bb.KING_ATTACKS[king]) & pos.pieces[KNIGHT]
        return _DRAWN if near_king == pos.pieces[KNIGHT] else _NORMAL
    if other == _N + _B:
        return _DRAWN if _is_karstedt_fortress(pos, king) else _NORMAL
    return _DRAWISH if other > _R else _NORMAL


@kernel
def _is_rook_fortress(pos: Position, side: int) -> bool:
    """The rook bars the king from the rank before a pawn, and its own king stays near that pawn.

    It fails where the queen has room to get behind the pawn and drive the king out.
    """
    rook_rank = _rank(lowest_bit(pos.pieces[ROOK]), side)
    if _rank(board.king_square(pos, side), side) > rook_rank:
        return False
    guarded = pos.pieces[PAWN] & _king_fill(bb.KING_ATTACKS[board.king_square(pos, 1 - side)])
    while guarded:
        pawn = lowest_bit(guarded)
        guarded &= guarded - 1
        rank, from_edge = _rank(pawn, side), _from_edge(pawn)
        is_sheltered = from_edge == 1 or rank <= 2 or rank == (6 if from_edge else 5)
        if is_sheltered and rook_rank == rank - 1:
            return True
    return False


@kernel
def _is_karstedt_fortress(pos: Position, king: int) -> bool:
    """A knight in the centre, and a bishop of its colour, fence off the corner that it faces."""
    knight, bishop = lowest_bit(pos.pieces[KNIGHT]), lowest_bit(pos.pieces[BISHOP])
    corner = 7 * (knight >> 2 & 1) + 56 * (knight >> 5)
    is_central = _from_edge(knight) == _from_edge(knight >> 3) == 3
    is_gathered = max(bb.DISTANCE[king][corner], bb.DISTANCE[bishop][corner]) <= 2
    return is_central and is_gathered and not _has_both_colours(pos.pieces[BISHOP] | 1 << corner)


# A bishop at most


@kernel
def _is_corner_fortress(pos: Position, side: int) -> bool:
    """Whether all the pawns run into a corner from which the king cannot be driven."""
    pawns, blockers = _pieces(pos, PAWN, side), _pieces(pos, PAWN, 1 - side)
    pawn = _most_advanced(pawns, side)
    if _from_edge(pawn) > 1 or pawns & ~file_fill(1 << pawn):
        return False
    corner = _queening_square(7 * (pawn >> 2 & 1), side)
    steps = bb.DISTANCE[board.king_square(pos, 1 - side)][corner]
    if front_span(bb.west(pawns) | bb.east(pawns), side) & blockers:
        return False  # stalemating the king could force that pawn to give itself up
    if _rank(pawn, side) == 5 and bb.ahead(1 << pawn, side) & blockers:
        return bool(steps <= 2)
    bishop = _pieces(pos, BISHOP, side)
    is_wrong_bishop = not bishop or _has_both_colours(bishop | 1 << corner)
    return bool(steps <= 1) and _from_edge(pawn) == 0 and is_wrong_bishop


@kernel
def _is_pawn_blockade(pos: Position, side: int) -> bool:
    """Whether no pawn can move, and neither king nor bishop can ever get at one of the others."""
    pawns, blockers = _pieces(pos, PAWN, side), _pieces(pos, PAWN, 1 - side)
    if bb.ahead(pawns, side) != blockers or bb.pawn_attacks(pawns, side) & blockers:
        return False
    bishop = _pieces(pos, BISHOP, side)
    if bishop and blockers & (bb.LIGHT_SQUARES if bishop & bb.LIGHT_SQUARES else ~bb.LIGHT_SQUARES):
        return False
    free = ~(pawns | bb.pawn_attacks(blockers, 1 - side))
    reached = _pieces(pos, KING, side)
    while _king_fill(reached) & free & ~reached:
        reached |= _king_fill(reached) & free
    return reached & blockers == 0


@kernel
def _opposite_bishops(pos: Position, side: int) -> int:
    """It takes two passed pawns to win: far apart, or else both far advanced."""
    pawns, passers = _pieces(pos, PAWN, side), passed_pawns(pos, side)
    extra = popcount(pawns) - popcount(_pieces(pos, PAWN, 1 - side))
    if not bb.more_than_one(pawns):
        return _DRAWN
    if not bb.more_than_one(passers):
        return _DRAWISH if extra <= 2 else _HALF
    king = _pieces(pos, KING, 1 - side)
    faces_them = front_span(_king_fill(passers), side) & king != 0
    rearmost = _most_advanced(passers, 1 - side)
    if _file_span(passers) > 3 or not faces_them or _rank(rearmost, side) >= 5:
        return _NORMAL
    return _DRAWISH if extra <= 2 else _HALF


@kernel
def _bishop_holds_rook(pos: Position, side: int) -> bool:
    """A rook or bishop pawn that has gone too far takes the square that its king would need."""
    pawn = lowest_bit(_pieces(pos, PAWN, side))
    queening, rank = _queening_square(pawn, side), _rank(pawn, side)
    is_too_far = (_from_edge(pawn) == 0 and rank >= 4) or (_from_edge(pawn) == 2 and rank >= 5)
    is_home = bb.DISTANCE[board.king_square(pos, 1 - side)][queening] <= 2
    return is_too_far and is_home and _has_both_colours(pos.pieces[BISHOP] | 1 << queening)


# A piece each


@kernel
def _rook_holds_pawn(pos: Position, side: int) -> bool:
    """The defences of rook against rook and pawn."""
    pawn, king = lowest_bit(_pieces(pos, PAWN, side)), board.king_square(pos, 1 - side)
    rook = lowest_bit(_pieces(pos, ROOK, 1 - side))
    rank, king_rank, files = _rank(pawn, side), _rank(king, side), _files_apart(king, pawn)
    if files <= 1 and king_rank > rank:
        return True  # Philidor's defence, and all else with the king in front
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
    own_rook, behind = _pieces(pos, ROOK, side), front_span(1 << pawn, 1 - side)
    if own_rook & behind:
        return files <= 2 and king_rank >= rank
    if rank == 6 and own_rook & bb.ahead(1 << pawn, side):
        # The king must keep clear of the skewer, on the two far squares of the seventh rank.
        return files >= 6 and king_rank == 6 and behind >> rook & 1 != 0
    if files <= (3 if rank == 6 else 4):
        return king_rank >= min(rank, 5)  # it shuts in a king that shelters before the pawn
    # Vancura's defence: the rook attacks the pawn from the side, and checks a king that guards it.
    return rank <= 5 and king_rank >= 5 and _rank(rook, side) == rank


@kernel
def _king_holds_two_pawns(pos: Position, side: int) -> bool:
    """In a rook ending: doubled pawns, or the rook and bishop pawns of one wing."""
    pawns = _pieces(pos, PAWN, side)
    span = _file_span(pawns)
    is_weak_pair = span == 1 or (span == 3 and pawns & (bb.FILE_A | bb.FILE_H) != 0)
    before = front_span(bb.west(pawns) | pawns | bb.east(pawns), side)
    return popcount(pawns) == 2 and is_weak_pair and before & _pieces(pos, KING, 1 - side) != 0


@kernel
def _on_one_wing(pos: Position, side: int) -> int:
    """One extra pawn is too few if the pawns are all on one wing, where the king awaits them."""
    pawns, king = _pieces(pos, PAWN, side), _pieces(pos, KING, 1 - side)
    extra = popcount(pawns) - popcount(_pieces(pos, PAWN, 1 - side))
    if extra > 1 or _file_span(pos.pieces[PAWN]) > 4:
        return _NORMAL
    faced = front_span(bb.west(king) | king | bb.east(king), 1 - side)
    if passed_pawns(pos, side) & ~faced or not pawns & faced:
        return _NORMAL
    if not bb.more_than_one(pawns):
        return _DRAWN
    return _NORMAL if pos.pieces[KNIGHT] and popcount(pawns) > 2 else _DRAWISH


# Geometry


@kernel(inline=True)
def _pieces(pos: Position, piece: int, side: int) -> int:
    return pos.pieces[piece] & pos.sides[side]


@kernel
def _material_key(pos: Position, side: int) -> int:
    minors = _N * popcount(_pieces(pos, KNIGHT, side)) + _B * popcount(_pieces(pos, BISHOP, side))
    majors = _R * popcount(_pieces(pos, ROOK, side)) + _Q * popcount(_pieces(pos, QUEEN, side))
    return minors + majors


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
def _most_advanced(pawns: int, side: int) -> int:
    return highest_bit(pawns) if side == WHITE else lowest_bit(pawns)


@kernel
def _file_span(squares: int) -> int:
    """How many files these squares span."""
    files = file_fill(squares) & 0xFF
    return highest_bit(files) - lowest_bit(files) + 1


@kernel
def _king_fill(squares: int) -> int:
    """These squares, and all within a king's step of them."""
    squares |= bb.west(squares) | bb.east(squares)
    return squares | bb.ahead(squares, WHITE) | bb.ahead(squares, BLACK)


@kernel(inline=True)
def _has_both_colours(squares: int) -> bool:
    """Whether both colours are among these squares."""
    return squares & bb.LIGHT_SQUARES != 0 and squares & ~bb.LIGHT_SQUARES != 0
