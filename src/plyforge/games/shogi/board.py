"""The shogi position: its bitboards, attacks, make move, Zobrist key and results."""

import numpy as np

from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi import pieces
from plyforge.games.shogi.bitboards import Bitboard
from plyforge.games.shogi.pieces import BISHOP, GOLD, HORSE, KING, KNIGHT, LANCE, PAWN, ROOK, SILVER
from plyforge.rules import DRAW, ONGOING, Array, Record, field, hash_keys, kernel, win_for

# Zobrist keys
_PIECE_KEYS = hash_keys(81, 32, 81)  # [piece][square]
_HAND_KEYS = hash_keys(82, 2, 8, 18)  # [side][kind][n]: for holding more than n
_SIDE_KEY, _DECLARED_KEY = hash_keys(83, 2).tolist()

PIECES_TO_DECLARE = 10
POINTS_TO_DECLARE = (28, 27)  # by side
MAJOR_PIECE_POINTS = 5


class Position(Record):
    sides: Array[Array[int]] = field(int, 2, 2)  # a bitboard for each side
    movements: Array[Array[int]] = field(int, KING + 1, 2)  # a bitboard for each MOVEMENT
    checkers: Array[int] = field(int, 2)  # the squares of the pieces that give check
    key: int
    turn: int
    number: int  # of the next move, counting both sides' as SFEN does
    checks: Array[int] = field(np.int32, 2)  # how many of each side's last moves were checks
    hands: Array[Array[int]] = field(np.int8, 2, 8)  # [side][kind]
    board: Array[int] = field(np.int8, 81)
    kings: Array[int] = field(np.int8, 2)  # NO_SQUARE for a side that has none
    declared: bool  # the last move was a declaration


@kernel
def to_move(pos: Position) -> int:
    return pos.turn


@kernel
def key(pos: Position) -> int:
    return pos.key


@kernel
def pieces_of(pos: Position, side: int) -> Bitboard:
    return bb.load(pos.sides[side])


@kernel
def occupied(pos: Position) -> Bitboard:
    return bb.either(pieces_of(pos, 0), pieces_of(pos, 1))


@kernel
def moving_like(pos: Position, movement: int) -> Bitboard:
    return bb.load(pos.movements[movement])


@kernel
def majors(pos: Position) -> Bitboard:
    """The rooks and bishops, promoted or not."""
    return bb.either(moving_like(pos, BISHOP), moving_like(pos, ROOK))


@kernel
def in_check(pos: Position) -> bool:
    return bb.some(bb.load(pos.checkers))


@kernel(inline=True)
def snipers(pos: Position, side: int, square: int) -> Bitboard:
    """The sliding pieces of `side` that would attack `square` if nothing were in the way."""
    lance = pieces.piece_of(1 - side, LANCE)
    found = bb.both(pieces.slides(lance, square), moving_like(pos, LANCE))
    found = bb.either(found, bb.both(pieces.slides(BISHOP, square), moving_like(pos, BISHOP)))
    found = bb.either(found, bb.both(pieces.slides(ROOK, square), moving_like(pos, ROOK)))
    return bb.both(found, pieces_of(pos, side))


@kernel(inline=True)
def attackers(pos: Position, side: int, square: int, occupancy: Bitboard) -> Bitboard:
    """The pieces of `side` that attack `square`, given the occupied squares."""
    found = bb.EMPTY_BOARD
    for movement in (PAWN, KNIGHT, SILVER, GOLD, KING):
        # A piece attacks the square if the opponent's like piece there would attack it back.
        origins = pieces.steps(pieces.piece_of(1 - side, movement), square)
        found = bb.either(found, bb.both(origins, moving_like(pos, movement)))
    found = bb.both(found, pieces_of(pos, side))
    sliders = snipers(pos, side, square)
    while bb.some(sliders):
        sniper, sliders = bb.pop_lsb(sliders)
        if not bb.some(bb.both(bb.between(square, sniper), occupancy)):
            found = bb.either(found, bb.square_bb(sniper))
    return found


@kernel(inline=True)
def king_blockers(pos: Position, side: int) -> Bitboard:
    """The pieces of either side that stand alone between the king of `side` and a sniper."""
    king, found = pos.kings[side], bb.EMPTY_BOARD
    sliders = snipers(pos, 1 - side, king)
    while bb.some(sliders):
        sniper, sliders = bb.pop_lsb(sliders)
        blockers = bb.both(bb.between(king, sniper), occupied(pos))
        if bb.size(blockers) == 1:
            found = bb.either(found, blockers)
    return found


@kernel
def piece_after(pos: Position, move: int) -> int:
    """The piece that a move leaves on its target."""
    if pieces.dropped_kind(move):
        return pieces.piece_of(pos.turn, pieces.dropped_kind(move))
    return pos.board[pieces.origin_of(move)] + (pieces.PROMOTED if move & pieces.PROMOTION else 0)


@kernel
def gives_direct_check(pos: Position, move: int) -> bool:
    """Whether the piece that moves will itself attack the king."""
    king, target = pos.kings[1 - pos.turn], pieces.target_of(move)
    mirrored = piece_after(pos, move) ^ pieces.WHITE_PIECE
    if bb.has(pieces.slides(mirrored, king), target):
        return not bb.some(bb.both(bb.between(king, target), occupied(pos)))
    return bb.has(pieces.steps(mirrored, king), target)


@kernel
def _flip(words: Array[int], square: int) -> None:
    low, high = bb.square_bb(square)
    words[0] ^= low
    words[1] ^= high


@kernel(inline=True)
def _toggle(pos: Position, piece: int, square: int) -> None:
    """Put a piece into the bitboards and the key, or take it out."""
    _flip(pos.sides[pieces.side_of(piece)], square)
    _flip(pos.movements[pieces.MOVEMENT[pieces.kind_of(piece)]], square)
    if pieces.kind_of(piece) >= HORSE:
        _flip(pos.movements[KING], square)
    pos.key ^= _PIECE_KEYS[piece][square]


@kernel
def _update_checkers(pos: Position) -> None:
    found = attackers(pos, 1 - pos.turn, pos.kings[pos.turn], occupied(pos))
    pos.checkers[0], pos.checkers[1] = found


@kernel
def _switch_side(pos: Position) -> None:
    pos.turn ^= 1
    pos.number += 1
    pos.key ^= _SIDE_KEY


@kernel
def play(pos: Position, move: int) -> None:
    """Make a move, updating the Zobrist key and the checkers. There is no unmake: callers copy."""
    side, origin, target = pos.turn, pieces.origin_of(move), pieces.target_of(move)
    _switch_side(pos)
    if move == pieces.DECLARE:
        pos.declared = True
        pos.key ^= _DECLARED_KEY
        return
    kind = pieces.dropped_kind(move)
    if kind:
        piece = pieces.piece_of(side, kind)
        pos.hands[side][kind] -= 1
        pos.key ^= _HAND_KEYS[side][kind][pos.hands[side][kind]]
    else:
        piece = pos.board[origin]
        pos.board[origin] = pieces.EMPTY
        _toggle(pos, piece, origin)
        if pieces.kind_of(piece) == KING:
            pos.kings[side] = target
        if move & pieces.PROMOTION:
            piece += pieces.PROMOTED
        if pos.board[target]:
            _capture(pos, side, target)
    pos.board[target] = piece
    _toggle(pos, piece, target)
    _update_checkers(pos)
    pos.checks[side] = pos.checks[side] + 1 if in_check(pos) else 0


@kernel
def _capture(pos: Position, side: int, square: int) -> None:
    _toggle(pos, pos.board[square], square)
    kind = pieces.hand_kind(pos.board[square])
    pos.key ^= _HAND_KEYS[side][kind][pos.hands[side][kind]]
    pos.hands[side][kind] += 1


@kernel
def pass_turn(pos: Position) -> None:
    pos.checks[pos.turn] = 0
    _switch_side(pos)


@kernel
def finish_setup(pos: Position) -> bool:
    """Derive the rest of a blank position from its board, kings, hands and turn.

    Returns whether the side to move could take the king.
    """
    pos.key = _SIDE_KEY * pos.turn
    for square in range(81):
        if pos.board[square]:
            _toggle(pos, pos.board[square], square)
    for side in range(2):
        for kind in range(PAWN, KING):
            for held in range(pos.hands[side][kind]):
                pos.key ^= _HAND_KEYS[side][kind][held]
    _update_checkers(pos)
    return bb.some(attackers(pos, pos.turn, pos.kings[1 - pos.turn], occupied(pos)))


@kernel
def outcome(pos: Position) -> int:
    return win_for(1 - pos.turn) if pos.declared else ONGOING


@kernel
def repetition(pos: Position, span: int) -> int:
    """Sennichite is a draw, but a side that gave perpetual check loses."""
    if 2 * pos.checks[1 - pos.turn] >= span:
        return win_for(pos.turn)
    return win_for(1 - pos.turn) if 2 * pos.checks[pos.turn] >= span else DRAW


@kernel
def declaration_counts(pos: Position, side: int) -> tuple[int, int]:
    """For an entering king (nyugyoku): the other pieces in the promotion zone, and the points.

    Points are for those pieces and the hand: five for a rook or a bishop, one for any other.
    """
    inside = bb.both(pieces_of(pos, side), bb.zone(side))
    count = bb.size(inside) - bb.has(inside, pos.kings[side])
    hand = pos.hands[side]
    major_pieces = bb.size(bb.both(inside, majors(pos))) + hand[BISHOP] + hand[ROOK]
    points = count + (MAJOR_PIECE_POINTS - 1) * major_pieces
    for kind in range(PAWN, KING):
        points += hand[kind]
    return count, points


@kernel(inline=True)
def can_declare(pos: Position) -> bool:
    """Whether the side to move can claim the game under the 27-point entering-king rule."""
    side = pos.turn
    if not bb.has(bb.zone(side), pos.kings[side]) or in_check(pos):
        return False
    count, points = declaration_counts(pos, side)
    return count >= PIECES_TO_DECLARE and points >= POINTS_TO_DECLARE[side]
