"""The chess position: its bitboards, attacks, draw rules, make move and Zobrist key.

A move packs five numbers. Castling is the king's move, and en passant the pawn's.

    bit  19  18 17       15 14     12 11      6 5       0
        | wing | promotion |  piece  |  target |  origin |

In Chess960 a king may castle by one step or none. So there the target is its own rook's square, and
`wing` is SHORT or LONG. In every other move `wing` is 0.
"""

import numpy as np

from plyforge import rules
from plyforge.games.chess import bitboards as bb
from plyforge.games.chess.bitboards import BLACK, WHITE
from plyforge.rules import Array, Record, field, hash_keys, highest_bit, kernel, lowest_bit, mix

EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)
TARGET_SHIFT, PIECE_SHIFT, PROMOTION_SHIFT, WING_SHIFT = 6, 12, 15, 18
SHORT, LONG = 1, 2
FIFTY_MOVES = 100  # plies

# Zobrist keys
_PIECE_KEYS = hash_keys(0xC0, 2, 7, 64)
_CASTLING_KEYS = hash_keys(0xC1, 16)
_EN_PASSANT_KEYS = hash_keys(0xC2, 64)
_SIDE_KEY = int(hash_keys(0xC3, 1)[0])


class Position(Record):
    sides: Array[int] = field(int, 2)  # a bitboard for each side
    pieces: Array[int] = field(int, 7)  # a bitboard for each kind of piece; [EMPTY] is unused
    board: Array[int] = field(np.int8, 64)  # a mailbox: the kind of piece on each square
    side: int = field(np.int8)
    castling: int = field(np.int8)  # White's rights, SHORT and LONG, and two bits higher Black's
    en_passant: int = field(np.int8)  # the target square if a capture there is legal, else 0
    chess960: bool
    clock: int = field(np.int32)  # the halfmove clock: plies since a capture or a pawn move
    ply: int
    castling_rooks: int  # the squares of the rooks that those rights belong to
    checkers: int
    key: int  # the Zobrist key


@kernel(inline=True)
def pack_move(piece: int, origin: int, target: int) -> int:
    return piece << PIECE_SHIFT | target << TARGET_SHIFT | origin


@kernel(inline=True)
def origin_of(move: int) -> int:
    return move & 63


@kernel(inline=True)
def target_of(move: int) -> int:
    return move >> TARGET_SHIFT & 63


@kernel(inline=True)
def piece_of(move: int) -> int:
    return move >> PIECE_SHIFT & 7


@kernel(inline=True)
def promotion_of(move: int) -> int:
    return move >> PROMOTION_SHIFT & 7


@kernel(inline=True)
def wing_of(move: int) -> int:
    return move >> WING_SHIFT


@kernel(inline=True)
def is_castling(move: int) -> bool:
    is_two_steps = abs(target_of(move) - origin_of(move)) == 2
    return piece_of(move) == KING and (is_two_steps or wing_of(move) != 0)


@kernel(inline=True)
def castling_rook(pos: Position, wing: int) -> int:
    """The square of the rook with which the mover has the right to castle on a wing."""
    rooks = pos.castling_rooks & bb.HOME_RANKS[pos.side]
    return highest_bit(rooks) if wing == SHORT else lowest_bit(rooks)


@kernel(inline=True)
def castled_squares(king: int, wing: int) -> tuple[int, int]:
    """Where castling leaves the king, and the rook."""
    corner = king & 56
    return (corner + 6, corner + 5) if wing == SHORT else (corner + 2, corner + 3)


@kernel(inline=True)
def is_en_passant(pos: Position, move: int) -> bool:
    return pos.en_passant != 0 and target_of(move) == pos.en_passant and piece_of(move) == PAWN


@kernel(inline=True)
def occupied(pos: Position) -> int:
    return pos.sides[WHITE] | pos.sides[BLACK]


@kernel(inline=True)
def king_square(pos: Position, side: int) -> int:
    return lowest_bit(pos.pieces[KING] & pos.sides[side]) & 63


@kernel(inline=True)
def diagonal_sliders(pos: Position) -> int:
    return pos.pieces[BISHOP] | pos.pieces[QUEEN]


@kernel(inline=True)
def straight_sliders(pos: Position) -> int:
    return pos.pieces[ROOK] | pos.pieces[QUEEN]


@kernel(inline=True)
def attacks(piece: int, square: int, blockers: int) -> int:
    """What a knight, bishop, rook or queen attacks."""
    if piece == KNIGHT:
        return int(bb.KNIGHT_ATTACKS[square])
    diagonal = bb.bishop_attacks(square, blockers) if piece != ROOK else 0
    return diagonal | (bb.rook_attacks(square, blockers) if piece != BISHOP else 0)


@kernel(inline=True)
def attackers(pos: Position, square: int, side: int, blockers: int) -> int:
    """The pieces of `side` that attack a square, if `blockers` are the occupied squares."""
    theirs = pos.sides[side]
    found: int = bb.PAWN_ATTACKS[1 - side][square] & pos.pieces[PAWN]
    found |= bb.KNIGHT_ATTACKS[square] & pos.pieces[KNIGHT]
    found |= bb.KING_ATTACKS[square] & pos.pieces[KING]
    if bb.BISHOP_RAYS[square] & diagonal_sliders(pos) & theirs:
        found |= bb.bishop_attacks(square, blockers) & diagonal_sliders(pos)
    if bb.ROOK_RAYS[square] & straight_sliders(pos) & theirs:
        found |= bb.rook_attacks(square, blockers) & straight_sliders(pos)
    return int(found & theirs)


@kernel
def en_passant_capturers(pos: Position, target: int) -> int:
    """The mover's pawns that may legally take en passant on `target`."""
    side, victim = pos.side, 1 << (target ^ 8)
    candidates = bb.PAWN_ATTACKS[1 - side][target] & pos.pieces[PAWN] & pos.sides[side]
    capturers = 0
    while candidates:
        pawn = candidates & -candidates
        candidates ^= pawn
        blockers = occupied(pos) ^ pawn ^ victim | 1 << target
        if not attackers(pos, king_square(pos, side), 1 - side, blockers) & ~victim:
            capturers |= pawn
    return capturers


@kernel
def to_move(pos: Position) -> int:
    return pos.side


@kernel
def key(pos: Position) -> int:
    return pos.key


@kernel
def outcome(pos: Position) -> int:
    return rules.ONGOING


@kernel
def no_moves(pos: Position) -> int:
    return rules.win_for(1 - pos.side) if pos.checkers else rules.DRAW


@kernel
def is_insufficient_material(pos: Position) -> bool:
    """Whether too little is left for any mate: one knight, or bishops all of one colour."""
    if pos.pieces[PAWN] | straight_sliders(pos):
        return False
    bishops = pos.pieces[BISHOP]
    if pos.pieces[KNIGHT]:
        return not bb.more_than_one(pos.pieces[KNIGHT] | bishops)
    return bishops & bb.LIGHT_SQUARES == 0 or bishops & ~bb.LIGHT_SQUARES == 0


def cannot_possibly_win(pos: Position, side: int) -> bool:
    """Whether a side has too little to mate with, even if the other helps by blocking its king."""
    pawns, knights, bishops, rooks, queens, kings = map(int, pos.pieces[PAWN:])
    own = int(pos.sides[side]) & ~kings
    if own & (pawns | rooks | queens):
        return False
    if own & knights:  # a queen that blocks its king could always take a lone knight
        return own.bit_count() == 1 and not (pawns | knights | bishops | rooks) & ~own
    are_one_colour = not bishops & bb.LIGHT_SQUARES or not bishops & ~bb.LIGHT_SQUARES
    return not own or (are_one_colour and not pawns | knights)


@kernel
def claimable(pos: Position) -> bool:
    return pos.clock >= FIFTY_MOVES or is_insufficient_material(pos)


@kernel
def draw_distance(pos: Position) -> int:
    return FIFTY_MOVES - pos.clock


@kernel
def lookback(pos: Position) -> int:
    return pos.clock


# Make move


@kernel(inline=True)
def _put_piece(pos: Position, side: int, piece: int, square: int) -> None:
    pos.sides[side] ^= 1 << square
    pos.pieces[piece] ^= 1 << square
    pos.board[square] = piece
    pos.key ^= _PIECE_KEYS[side][piece][square]


@kernel(inline=True)
def _remove_piece(pos: Position, side: int, piece: int, square: int) -> None:
    pos.sides[side] ^= 1 << square
    pos.pieces[piece] ^= 1 << square
    pos.board[square] = EMPTY
    pos.key ^= _PIECE_KEYS[side][piece][square]


@kernel
def play(pos: Position, move: int) -> None:
    """Make a move, updating the Zobrist key and the checkers. There is no unmake: callers copy."""
    side, piece = pos.side, piece_of(move)
    origin, target = origin_of(move), target_of(move)
    if is_castling(move):
        _castle(pos, origin, SHORT if target > origin else LONG)
    else:
        victim = pos.board[target]
        pos.clock = 0 if victim != EMPTY or piece == PAWN else pos.clock + 1
        if victim != EMPTY:
            _remove_piece(pos, 1 - side, victim, target)
        elif is_en_passant(pos, move):
            _remove_piece(pos, 1 - side, PAWN, target ^ 8)
        _remove_piece(pos, side, piece, origin)
        _put_piece(pos, side, promotion_of(move) or piece, target)

    touched = 1 << origin | 1 << target | (bb.HOME_RANKS[side] if piece == KING else 0)
    if pos.castling_rooks & touched:
        _remove_castling_rights(pos, touched)
    pass_turn(pos)
    pos.checkers = attackers(pos, king_square(pos, 1 - side), side, occupied(pos))
    if piece == PAWN and origin ^ target == 16:
        _set_en_passant(pos, target ^ 8)


@kernel(inline=True)
def _castle(pos: Position, king: int, wing: int) -> None:
    """Both are removed first, since in Chess960 either may land where the other stood."""
    king_target, rook_target = castled_squares(king, wing)
    _remove_piece(pos, pos.side, KING, king)
    _remove_piece(pos, pos.side, ROOK, castling_rook(pos, wing))
    _put_piece(pos, pos.side, KING, king_target)
    _put_piece(pos, pos.side, ROOK, rook_target)
    pos.clock += 1


@kernel(inline=True)
def _remove_castling_rights(pos: Position, squares: int) -> None:
    pos.key ^= _castling_key(pos)
    pos.castling_rooks &= ~squares
    pos.castling = _castling_rights(pos)
    pos.key ^= _castling_key(pos)


@kernel(inline=True)
def _castling_rights(pos: Position) -> int:
    rights = 0
    for side in range(2):
        rooks = pos.castling_rooks & bb.HOME_RANKS[side]
        below_king = (pos.pieces[KING] & pos.sides[side]) - 1
        wings = SHORT * (rooks & ~below_king != 0) | LONG * (rooks & below_king != 0)
        rights |= wings << 2 * side
    return rights


@kernel(inline=True)
def _castling_key(pos: Position) -> int:
    """Away from the corners, it matters which of a wing's rooks has the right."""
    inner = pos.castling_rooks & ~bb.CORNERS
    return int(_CASTLING_KEYS[pos.castling]) ^ (mix(inner) if inner else 0)


@kernel
def play_null_move(pos: Position) -> None:
    """A null move in a game record. Unlike the search's, it counts towards the fifty moves."""
    pos.clock += 1
    pass_turn(pos)


@kernel(inline=True)
def pass_turn(pos: Position) -> None:
    if pos.en_passant:
        pos.key ^= _EN_PASSANT_KEYS[pos.en_passant]
        pos.en_passant = 0
    pos.side ^= 1
    pos.key ^= _SIDE_KEY
    pos.ply += 1


@kernel(inline=True)
def _set_en_passant(pos: Position, target: int) -> None:
    """Set the square only if a capture is legal, or repeated positions would get different keys."""
    beside = bb.PAWN_ATTACKS[1 - pos.side][target] & pos.pieces[PAWN] & pos.sides[pos.side]
    if beside and en_passant_capturers(pos, target):
        pos.en_passant = target
        pos.key ^= _EN_PASSANT_KEYS[target]


@kernel
def finish_setup(pos: Position, black: int, en_passant: int) -> bool:
    """Work out the rest of a blank position from its board, side to move and castling rooks.

    `black` is the set of Black's squares. Returns whether the waiting side is safe from check.
    """
    for square in range(64):
        if pos.board[square] != EMPTY:
            _put_piece(pos, black >> square & 1, pos.board[square], square)
    pos.castling = _castling_rights(pos)
    pos.key ^= _castling_key(pos) ^ (_SIDE_KEY if pos.side == BLACK else 0)
    waiting = 1 - pos.side
    pos.checkers = attackers(pos, king_square(pos, pos.side), waiting, occupied(pos))
    if en_passant:
        _set_en_passant(pos, en_passant)
    return attackers(pos, king_square(pos, waiting), pos.side, occupied(pos)) == 0
