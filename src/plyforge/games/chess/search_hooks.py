"""Chess's search hooks: in check, gives check, MVV-LVA, SEE, history slots and partial keys."""

from plyforge.games.chess import board
from plyforge.games.chess.bitboards import (
    BACK_RANKS,
    KING_ATTACKS,
    PAWN_ATTACKS,
    RANKS,
    ahead,
    bishop_attacks,
    pawn_attacks,
    rook_attacks,
)
from plyforge.games.chess.board import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Position
from plyforge.games.chess.weights import MIDDLEGAME_PSQT
from plyforge.rules import kernel, lowest_bit, mix, table

_SEE_VALUES = table([0, 100, 330, 330, 520, 1000, 0])


@kernel
def threatened(pos: Position) -> bool:
    """Whether the side to move is in check."""
    return pos.checkers != 0


@kernel
def threatens(pos: Position, move: int) -> bool:
    """Whether the move gives direct check. Discovered checks are ignored."""
    piece, king = board.piece_of(move), board.king_square(pos, 1 - pos.side)
    target = board.target_of(move)
    if piece == PAWN:
        return bool(PAWN_ATTACKS[pos.side][target] >> king & 1)
    return piece != KING and board.attacks(piece, king, board.occupied(pos)) & 1 << target != 0


@kernel(inline=True)
def _material_gain(pos: Position, move: int) -> int:
    """The material that a move gains before any reply."""
    if board.wing_of(move):
        return 0
    victim = PAWN if board.is_en_passant(pos, move) else pos.board[board.target_of(move)]
    promoted = _SEE_VALUES[QUEEN] - _SEE_VALUES[PAWN] if board.promotion_of(move) == QUEEN else 0
    return int(_SEE_VALUES[victim] + promoted)


@kernel
def noise(pos: Position, move: int) -> int:
    """MVV-LVA: the most valuable victim first, then the least valuable attacker. 0 if quiet."""
    gain = _material_gain(pos, move)
    return 8 * gain - board.piece_of(move) if gain else 0


@kernel(inline=False)
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange evaluation (SEE): whether the exchange gains at least `threshold`.

    Each side in turn recaptures with its least valuable attacker, or stops. Removing an attacker
    uncovers any X-ray attacker behind it. Pins are ignored.
    """
    balance = _material_gain(pos, move) - threshold
    next_victim = _SEE_VALUES[board.promotion_of(move) or board.piece_of(move)]
    if balance < 0 or balance >= next_victim:
        return balance >= 0
    square = board.target_of(move)
    blockers = board.occupied(pos) ^ 1 << board.origin_of(move)
    if board.is_en_passant(pos, move):
        blockers ^= 1 << (square ^ 8)
    all_attackers = board.attackers(pos, square, 0, blockers)
    all_attackers |= board.attackers(pos, square, 1, blockers)

    # The side to capture is behind by `balance` + 1, and loses the exchange if it cannot go on.
    side = 1 - pos.side
    while all_attackers & blockers & pos.sides[side]:
        own_attackers = all_attackers & blockers & pos.sides[side]
        piece = PAWN
        while not own_attackers & pos.pieces[piece]:
            piece += 1
        if piece == KING and all_attackers & blockers & pos.sides[1 - side]:
            break
        balance, next_victim = next_victim - balance - 1, _SEE_VALUES[piece]
        side = 1 - side
        if balance >= next_victim:
            break
        own_attackers &= pos.pieces[piece]
        blockers ^= own_attackers & -own_attackers
        if piece != ROOK:
            all_attackers |= bishop_attacks(square, blockers) & board.diagonal_sliders(pos)
        if piece > BISHOP:
            all_attackers |= rook_attacks(square, blockers) & board.straight_sliders(pos)
    return side != pos.side


@kernel
def move_slot(pos: Position, move: int) -> int:
    """History is indexed by piece and target square."""
    return board.piece_of(move) * 64 + board.target_of(move)


@kernel
def attacked_squares(pos: Position) -> int:
    """Those that the waiting side attacks."""
    other, blockers = 1 - pos.side, board.occupied(pos)
    attacked = pawn_attacks(pos.pieces[PAWN] & pos.sides[other], other)
    attacked |= KING_ATTACKS[board.king_square(pos, other)]
    for piece in (KNIGHT, BISHOP, ROOK, QUEEN):
        pieces = pos.pieces[piece] & pos.sides[other]
        while pieces:
            attacked |= board.attacks(piece, lowest_bit(pieces), blockers)
            pieces &= pieces - 1
    return int(attacked)


@kernel
def threat_slot(pos: Position, move: int, attacked: int) -> int:
    """Both squares of the move, and whether each is attacked."""
    origin, target = board.origin_of(move), board.target_of(move)
    return 4 * (64 * origin + target) + 2 * (attacked >> origin & 1) + (attacked >> target & 1)


@kernel(inline=False)
def surely_legal(pos: Position, move: int) -> bool:
    """Castling, en passant and promotions are left to the move generator."""
    piece, origin, target = board.piece_of(move), board.origin_of(move), board.target_of(move)
    side, blockers = pos.side, board.occupied(pos)
    if pos.board[origin] != piece or not pos.sides[side] >> origin & 1:
        return False
    if piece == PAWN:
        step = ahead(1 << origin, side) & ~blockers
        reach = step | ahead(step & RANKS[2 + 3 * side], side) & ~blockers
        reach = (reach | PAWN_ATTACKS[side][origin] & pos.sides[1 - side]) & ~BACK_RANKS
    else:
        reach = KING_ATTACKS[origin] if piece == KING else board.attacks(piece, origin, blockers)
    if not (reach & ~pos.sides[side]) >> target & 1:
        return False
    king = target if piece == KING else board.king_square(pos, side)
    checkers = board.attackers(pos, king, 1 - side, blockers ^ 1 << origin | 1 << target)
    return checkers & ~(1 << target) == 0


@kernel
def move_bias(pos: Position, move: int) -> int:
    """What a quiet move gains in the piece-square table."""
    psqt, flip = MIDDLEGAME_PSQT[board.piece_of(move)], 56 * pos.side
    return int(32 * (psqt[board.target_of(move) ^ flip] - psqt[board.origin_of(move) ^ flip]))


@kernel
def skeleton(pos: Position) -> int:
    """The pawn key, which indexes correction history."""
    return mix(mix(pos.pieces[PAWN]) + (pos.pieces[PAWN] & pos.sides[0]))


@kernel
def non_pawn_key(pos: Position, side: int) -> int:
    return mix(pos.sides[side] & ~pos.pieces[PAWN])


@kernel
def can_pass(pos: Position) -> bool:
    """Null-move pruning is off when only pawns are left, since zugzwang is then too common."""
    return pos.sides[pos.side] & ~(pos.pieces[PAWN] | pos.pieces[KING]) != 0
