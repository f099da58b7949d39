"""Legal move generation. A check mask and pin masks limit the targets, so no move is tried.

Each `_add` step appends to `out[:count]` and returns the new count.
"""

from plyforge.games.chess import bitboards as bb
from plyforge.games.chess import board
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.games.chess.board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Position
from plyforge.rules import Array, kernel, lowest_bit, table

# The most that any arrangement of pieces allows is under 300; in a real game it is 218.
MAX_MOVES = 384


def _castling_path(king: int, rook: int) -> int:
    files = (king, rook, 5, 6) if rook > king else (king, rook, 2, 3)
    return sum(1 << file for file in range(min(files), max(files) + 1) if file not in (king, rook))


# [king's file][rook's file]: the squares of the first rank that must be empty.
_CASTLING_PATH = table([[_castling_path(king, rook) for rook in range(8)] for king in range(8)])


@kernel(inline=False)
def moves(pos: Position, out: Array[int]) -> int:
    # With the side a constant in each branch, pawns' directions are folded into the code.
    if pos.side == WHITE:
        return _generate(pos, out, WHITE, True)
    return _generate(pos, out, BLACK, True)


@kernel(inline=False)
def noisy_moves(pos: Position, out: Array[int]) -> int:
    """Captures, and promotions to a queen."""
    return _generate(pos, out, pos.side, False)


@kernel(inline=True)
def _generate(pos: Position, out: Array[int], side: int, quiets: bool) -> int:
    king = board.king_square(pos, side)
    king_targets = ~pos.sides[side] if quiets else pos.sides[1 - side]
    count = _add_king_moves(pos, out, side, king, king_targets)
    if bb.more_than_one(pos.checkers):
        return count
    check_mask = pos.checkers | bb.BETWEEN[king][lowest_bit(pos.checkers)] if pos.checkers else -1

    unpinned = pos.sides[side]
    snipers = bb.BISHOP_RAYS[king] & board.diagonal_sliders(pos)
    snipers |= bb.ROOK_RAYS[king] & board.straight_sliders(pos)
    snipers &= pos.sides[1 - side]
    while snipers:
        sniper = lowest_bit(snipers)
        snipers &= snipers - 1
        blockers = bb.BETWEEN[king][sniper] & board.occupied(pos)
        if blockers & unpinned and not bb.more_than_one(blockers):
            unpinned ^= blockers
            pin_mask = (bb.BETWEEN[king][sniper] | 1 << sniper) & check_mask
            count = _add_pinned_moves(pos, out, count, blockers, pin_mask, quiets)

    count = _add_moves(pos, out, count, side, unpinned, check_mask, quiets)
    if pos.en_passant:
        count = _add_en_passant(pos, out, count)
    if quiets and pos.castling and not pos.checkers:
        count = _add_castling(pos, out, count, side, king)
    return count


@kernel(inline=False)
def _add_pinned_moves(
    pos: Position, out: Array[int], count: int, pinned: int, pin_mask: int, quiets: bool
) -> int:
    return _add_moves(pos, out, count, pos.side, pinned, pin_mask, quiets)


@kernel(inline=True)
def _add_moves(
    pos: Position, out: Array[int], count: int, side: int, movers: int, allowed: int, quiets: bool
) -> int:
    """The moves of `movers` to `allowed` squares, the king's and en passant aside."""
    count = _add_pawn_moves(pos, out, count, side, movers & pos.pieces[PAWN], allowed, quiets)
    allowed &= ~pos.sides[side] if quiets else pos.sides[1 - side]
    count = _add_piece_moves(pos, out, count, KNIGHT, movers, allowed)
    count = _add_piece_moves(pos, out, count, BISHOP, movers, allowed)
    count = _add_piece_moves(pos, out, count, ROOK, movers, allowed)
    return _add_piece_moves(pos, out, count, QUEEN, movers, allowed)


@kernel(inline=True)
def _add_piece_moves(
    pos: Position, out: Array[int], count: int, piece: int, movers: int, allowed: int
) -> int:
    movers &= pos.pieces[piece]
    blockers = board.occupied(pos)
    while movers:
        origin = lowest_bit(movers)
        movers &= movers - 1
        targets = board.attacks(piece, origin, blockers) & allowed
        while targets:
            out[count] = board.pack_move(piece, origin, lowest_bit(targets))
            count += 1
            targets &= targets - 1
    return count


@kernel(inline=True)
def _add_pawn_moves(
    pos: Position, out: Array[int], count: int, side: int, pawns: int, allowed: int, quiets: bool
) -> int:
    empty = ~board.occupied(pos)
    forward = 8 if side == WHITE else -8
    advanced = bb.ahead(pawns, side)
    victims = pos.sides[1 - side] & allowed
    count = _add_pawn_steps(out, count, bb.west(advanced) & victims, forward - 1, quiets)
    count = _add_pawn_steps(out, count, bb.east(advanced) & victims, forward + 1, quiets)
    single = advanced & empty
    if not quiets:
        return _add_pawn_steps(out, count, single & allowed & bb.BACK_RANKS, forward, quiets)
    double = bb.ahead(single & bb.RANKS[2 if side == WHITE else 5], side) & empty
    count = _add_pawn_steps(out, count, single & allowed, forward, quiets)
    return _add_pawn_steps(out, count, double & allowed, 2 * forward, quiets)


@kernel(inline=True)
def _add_pawn_steps(out: Array[int], count: int, targets: int, step: int, quiets: bool) -> int:
    if targets & bb.BACK_RANKS:
        min_piece = KNIGHT if quiets else QUEEN
        count = _add_promotions(out, count, targets & bb.BACK_RANKS, step, min_piece)
        targets &= ~bb.BACK_RANKS
    while targets:
        target = lowest_bit(targets)
        targets &= targets - 1
        out[count] = board.pack_move(PAWN, target - step, target)
        count += 1
    return count


@kernel(inline=False)
def _add_promotions(out: Array[int], count: int, targets: int, step: int, min_piece: int) -> int:
    while targets:
        target = lowest_bit(targets)
        targets &= targets - 1
        move = board.pack_move(PAWN, target - step, target)
        for piece in range(QUEEN, min_piece - 1, -1):
            out[count] = move | piece << board.PROMOTION_SHIFT
            count += 1
    return count


@kernel(inline=False)
def _add_en_passant(pos: Position, out: Array[int], count: int) -> int:
    pawns = board.en_passant_capturers(pos, pos.en_passant)
    while pawns:
        out[count] = board.pack_move(PAWN, lowest_bit(pawns), pos.en_passant)
        count += 1
        pawns &= pawns - 1
    return count


@kernel(inline=True)
def _add_king_moves(pos: Position, out: Array[int], side: int, king: int, allowed: int) -> int:
    blockers = board.occupied(pos) ^ 1 << king  # a slider attacks through the square that it leaves
    targets = bb.KING_ATTACKS[king] & allowed
    count = 0
    while targets:
        target = lowest_bit(targets)
        targets &= targets - 1
        out[count] = board.pack_move(KING, king, target)
        count += board.attackers(pos, target, 1 - side, blockers) == 0
    return count


@kernel(inline=True)
def _add_castling(pos: Position, out: Array[int], count: int, side: int, king: int) -> int:
    if pos.chess960:
        return _add_chess960_castling(pos, out, count, king)
    rights, home = pos.castling >> 2 * side, 56 * side + 4
    if rights & board.SHORT and _is_path_empty(pos, home, home + 3):
        out[count] = board.pack_move(KING, home, home + 2)
        count += _is_path_safe(pos, home, 1)
    if rights & board.LONG and _is_path_empty(pos, home, home - 4):
        out[count] = board.pack_move(KING, home, home - 2)
        count += _is_path_safe(pos, home, -1)
    return count


@kernel(inline=False)
def _add_chess960_castling(pos: Position, out: Array[int], count: int, king: int) -> int:
    """The rook is removed first, since it may be all that shields the king's new square."""
    for wing in (board.SHORT, board.LONG):
        has_right = pos.castling >> 2 * pos.side & wing
        if has_right and _is_path_empty(pos, king, board.castling_rook(pos, wing)):
            rook, target = board.castling_rook(pos, wing), board.castled_squares(king, wing)[0]
            path, blockers = bb.BETWEEN[king][target] | 1 << target, board.occupied(pos) ^ 1 << rook
            while path and not board.attackers(pos, lowest_bit(path), 1 - pos.side, blockers):
                path &= path - 1
            out[count] = board.pack_move(KING, king, rook) | wing << board.WING_SHIFT
            count += path == 0
    return count


@kernel(inline=True)
def _is_path_empty(pos: Position, king: int, rook: int) -> bool:
    return bool(_CASTLING_PATH[king & 7][rook & 7] << (king & 56) & board.occupied(pos) == 0)


@kernel(inline=False)
def _is_path_safe(pos: Position, king: int, step: int) -> bool:
    for square in (king + step, king + 2 * step):
        if board.attackers(pos, square, 1 - pos.side, board.occupied(pos)):
            return False
    return True
