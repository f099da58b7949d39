"""What chess tells alpha-beta about its moves: which are noisy, which check, and what they win."""

from plyforge.games.chess.bitboards import PAWN_ATTACKS, bishop_attacks, rook_attacks
from plyforge.games.chess.board import (
    BISHOP,
    KING,
    PAWN,
    QUEEN,
    ROOK,
    Position,
    attackers,
    attacks,
    diagonal_sliders,
    is_en_passant,
    king_square,
    occupied,
    origin_of,
    piece_of,
    promotion_of,
    straight_sliders,
    target_of,
    wing_of,
)
from plyforge.games.chess.weights import MIDDLEGAME_PLACEMENT
from plyforge.rules import kernel, mix, table

_EXCHANGE_VALUES = table([0, 100, 330, 330, 520, 1000, 0])


@kernel
def threatened(pos: Position) -> bool:
    return pos.checkers != 0


@kernel
def threatens(pos: Position, move: int) -> bool:
    """Whether the moving piece itself gives check."""
    piece, king = piece_of(move), king_square(pos, 1 - pos.side)
    if piece == PAWN:
        return bool(PAWN_ATTACKS[pos.side][target_of(move)] >> king & 1)
    return piece != KING and attacks(piece, king, occupied(pos)) & 1 << target_of(move) != 0


@kernel(inline=True)
def _booty(pos: Position, move: int) -> int:
    """The material that a move gains before any reply."""
    if wing_of(move):
        return 0
    victim = PAWN if is_en_passant(pos, move) else pos.board[target_of(move)]
    promoted = (
        _EXCHANGE_VALUES[QUEEN] - _EXCHANGE_VALUES[PAWN] if promotion_of(move) == QUEEN else 0
    )
    return int(_EXCHANGE_VALUES[victim] + promoted)


@kernel
def noise(pos: Position, move: int) -> int:
    """The most valuable victim first, by the least valuable attacker."""
    booty = _booty(pos, move)
    return 8 * booty - piece_of(move) if booty else 0


@kernel(inline=False)
def gains(pos: Position, move: int, threshold: int) -> bool:
    """Static exchange: each side in turn recaptures with its cheapest piece, or stops."""
    surplus = _booty(pos, move) - threshold
    at_stake = _EXCHANGE_VALUES[promotion_of(move) or piece_of(move)]
    if surplus < 0 or surplus >= at_stake:
        return surplus >= 0
    square = target_of(move)
    blockers = occupied(pos) ^ 1 << origin_of(move)
    if is_en_passant(pos, move):
        blockers ^= 1 << (square ^ 8)
    everyone = attackers(pos, square, 0, blockers) | attackers(pos, square, 1, blockers)

    # The side to capture is behind by `surplus` + 1, and loses the exchange if it cannot go on.
    side = 1 - pos.side
    while everyone & blockers & pos.sides[side]:
        ready = everyone & blockers & pos.sides[side]
        piece = PAWN
        while not ready & pos.pieces[piece]:
            piece += 1
        if piece == KING and everyone & blockers & pos.sides[1 - side]:
            break
        surplus, at_stake = at_stake - surplus - 1, _EXCHANGE_VALUES[piece]
        side = 1 - side
        if surplus >= at_stake:
            break
        ready &= pos.pieces[piece]
        blockers ^= ready & -ready
        if piece != ROOK:
            everyone |= bishop_attacks(square, blockers) & diagonal_sliders(pos)
        if piece > BISHOP:
            everyone |= rook_attacks(square, blockers) & straight_sliders(pos)
    return side != pos.side


@kernel
def move_slot(pos: Position, move: int) -> int:
    return piece_of(move) * 64 + target_of(move)


@kernel
def move_bias(pos: Position, move: int) -> int:
    placement, flip = MIDDLEGAME_PLACEMENT[piece_of(move)], 56 * pos.side
    return int(32 * (placement[target_of(move) ^ flip] - placement[origin_of(move) ^ flip]))


@kernel
def skeleton(pos: Position) -> int:
    return mix(mix(pos.pieces[PAWN]) + (pos.pieces[PAWN] & pos.sides[0]))


@kernel
def can_pass(pos: Position) -> bool:
    """With only pawns left, zugzwang is too common."""
    return pos.sides[pos.side] & ~(pos.pieces[PAWN] | pos.pieces[KING]) != 0
