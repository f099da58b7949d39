"""A shogi position: what attacks what in it, how a move changes it, and how the game ends."""

import numpy as np

from plyforge.games.shogi.bitboards import (
    NOTHING,
    Squares,
    between,
    both,
    either,
    has,
    load,
    only,
    pop,
    size,
    some,
    zone,
)
from plyforge.games.shogi.pieces import (
    BISHOP,
    DECLARE,
    EMPTY,
    GAITS,
    GOLD,
    HORSE,
    KING,
    KNIGHT,
    LANCE,
    PAWN,
    PROMOTED,
    PROMOTION,
    ROOK,
    SILVER,
    WHITE_PIECE,
    dropped,
    in_hand,
    kind_of,
    origin_of,
    piece_of,
    side_of,
    slides,
    steps,
    target_of,
)
from plyforge.rules import DRAW, ONGOING, Array, Record, field, hash_keys, kernel, win_for

_PIECE_KEYS = hash_keys(81, 32, 81)  # [piece][square]
_HAND_KEYS = hash_keys(82, 2, 8, 18)  # [side][kind][n]: for holding more than n
_WHITE_KEY, _DECLARED_KEY = hash_keys(83, 2).tolist()

PIECES_TO_DECLARE = 10
POINTS_TO_DECLARE = (28, 27)  # by side
MAJOR_PIECE_POINTS = 5


class Position(Record):
    sides: Array[Array[int]] = field(int, 2, 2)  # the squares of each side's pieces
    gaits: Array[Array[int]] = field(int, KING + 1, 2)  # the squares of the pieces of each gait
    checkers: Array[int] = field(int, 2)  # the squares of the pieces that give check
    hash: int
    turn: int
    number: int  # of the next move, counting both sides' as SFEN does
    checks: Array[int] = field(np.int32, 2)  # how many of each side's last moves were checks
    hands: Array[Array[int]] = field(np.int8, 2, 8)  # [side][kind]
    board: Array[int] = field(np.int8, 81)
    kings: Array[int] = field(np.int8, 2)  # NOWHERE for a side that has none
    declared: bool  # the last move was a declaration


@kernel
def to_move(pos: Position) -> int:
    return pos.turn


@kernel
def key(pos: Position) -> int:
    return pos.hash


@kernel
def owned(pos: Position, side: int) -> Squares:
    return load(pos.sides[side])


@kernel
def occupied(pos: Position) -> Squares:
    return either(owned(pos, 0), owned(pos, 1))


@kernel
def with_gait(pos: Position, gait: int) -> Squares:
    return load(pos.gaits[gait])


@kernel
def majors(pos: Position) -> Squares:
    """The rooks and bishops, promoted or not."""
    return either(with_gait(pos, BISHOP), with_gait(pos, ROOK))


@kernel
def in_check(pos: Position) -> bool:
    return some(load(pos.checkers))


@kernel(inline=True)
def snipers(pos: Position, side: int, square: int) -> Squares:
    """The sliding pieces of `side` that would attack `square` if nothing were in the way."""
    found = both(slides(piece_of(1 - side, LANCE), square), with_gait(pos, LANCE))
    found = either(found, both(slides(BISHOP, square), with_gait(pos, BISHOP)))
    found = either(found, both(slides(ROOK, square), with_gait(pos, ROOK)))
    return both(found, owned(pos, side))


@kernel(inline=True)
def attackers(pos: Position, side: int, square: int, obstacles: Squares) -> Squares:
    """The pieces of `side` that attack `square`, if only `obstacles` stop a slide."""
    found = NOTHING
    for gait in (PAWN, KNIGHT, SILVER, GOLD, KING):
        # A piece attacks the square if the opponent's like piece there would attack it back.
        found = either(found, both(steps(piece_of(1 - side, gait), square), with_gait(pos, gait)))
    found = both(found, owned(pos, side))
    distant = snipers(pos, side, square)
    while some(distant):
        sniper, distant = pop(distant)
        if not some(both(between(square, sniper), obstacles)):
            found = either(found, only(sniper))
    return found


@kernel(inline=True)
def shields(pos: Position, side: int) -> Squares:
    """The pieces of either side that stand alone between the king of `side` and a sniper."""
    king, found = pos.kings[side], NOTHING
    distant = snipers(pos, 1 - side, king)
    while some(distant):
        sniper, distant = pop(distant)
        obstacles = both(between(king, sniper), occupied(pos))
        if size(obstacles) == 1:
            found = either(found, obstacles)
    return found


@kernel
def arriving(pos: Position, move: int) -> int:
    """The piece that a move leaves on its target."""
    if dropped(move):
        return piece_of(pos.turn, dropped(move))
    return pos.board[origin_of(move)] + (PROMOTED if move & PROMOTION else 0)


@kernel
def checks_directly(pos: Position, move: int) -> bool:
    """Whether the piece that moves will itself attack the king."""
    king, target = pos.kings[1 - pos.turn], target_of(move)
    mirrored = arriving(pos, move) ^ WHITE_PIECE
    if has(slides(mirrored, king), target):
        return not some(both(between(king, target), occupied(pos)))
    return has(steps(mirrored, king), target)


@kernel
def _flip(words: Array[int], square: int) -> None:
    low, high = only(square)
    words[0] ^= low
    words[1] ^= high


@kernel(inline=True)
def _toggle(pos: Position, piece: int, square: int) -> None:
    """Put a piece into the sets and the hash, or take it out."""
    _flip(pos.sides[side_of(piece)], square)
    _flip(pos.gaits[GAITS[kind_of(piece)]], square)
    if kind_of(piece) >= HORSE:
        _flip(pos.gaits[KING], square)
    pos.hash ^= _PIECE_KEYS[piece][square]


@kernel
def _note_checkers(pos: Position) -> None:
    found = attackers(pos, 1 - pos.turn, pos.kings[pos.turn], occupied(pos))
    pos.checkers[0], pos.checkers[1] = found


@kernel
def _hand_over(pos: Position) -> None:
    pos.turn ^= 1
    pos.number += 1
    pos.hash ^= _WHITE_KEY


@kernel
def play(pos: Position, move: int) -> None:
    side, origin, target = pos.turn, origin_of(move), target_of(move)
    _hand_over(pos)
    if move == DECLARE:
        pos.declared = True
        pos.hash ^= _DECLARED_KEY
        return
    kind = dropped(move)
    if kind:
        piece = piece_of(side, kind)
        pos.hands[side][kind] -= 1
        pos.hash ^= _HAND_KEYS[side][kind][pos.hands[side][kind]]
    else:
        piece = pos.board[origin]
        pos.board[origin] = EMPTY
        _toggle(pos, piece, origin)
        if kind_of(piece) == KING:
            pos.kings[side] = target
        if move & PROMOTION:
            piece += PROMOTED
        if pos.board[target]:
            _capture(pos, side, target)
    pos.board[target] = piece
    _toggle(pos, piece, target)
    _note_checkers(pos)
    pos.checks[side] = pos.checks[side] + 1 if in_check(pos) else 0


@kernel
def _capture(pos: Position, side: int, square: int) -> None:
    _toggle(pos, pos.board[square], square)
    kind = in_hand(pos.board[square])
    pos.hash ^= _HAND_KEYS[side][kind][pos.hands[side][kind]]
    pos.hands[side][kind] += 1


@kernel
def pass_turn(pos: Position) -> None:
    pos.checks[pos.turn] = 0
    _hand_over(pos)


@kernel
def complete(pos: Position) -> bool:
    """Derive the rest of a blank position from its board, kings, hands and turn.

    Returns whether the side to move could take the king.
    """
    pos.hash = _WHITE_KEY * pos.turn
    for square in range(81):
        if pos.board[square]:
            _toggle(pos, pos.board[square], square)
    for side in range(2):
        for kind in range(PAWN, KING):
            for held in range(pos.hands[side][kind]):
                pos.hash ^= _HAND_KEYS[side][kind][held]
    _note_checkers(pos)
    return some(attackers(pos, pos.turn, pos.kings[1 - pos.turn], occupied(pos)))


@kernel
def outcome(pos: Position) -> int:
    return win_for(1 - pos.turn) if pos.declared else ONGOING


@kernel
def repetition(pos: Position, span: int) -> int:
    """A draw, but a side that gave check with every move of the repetition loses."""
    if 2 * pos.checks[1 - pos.turn] >= span:
        return win_for(pos.turn)
    return win_for(1 - pos.turn) if 2 * pos.checks[pos.turn] >= span else DRAW


@kernel
def entered(pos: Position, side: int) -> tuple[int, int]:
    """What a declaration counts: the pieces in the zone but the king, and the points.

    Points are for those pieces and the hand: five for a rook or a bishop, one for any other.
    """
    inside = both(owned(pos, side), zone(side))
    pieces = size(inside) - has(inside, pos.kings[side])
    hand = pos.hands[side]
    major_pieces = size(both(inside, majors(pos))) + hand[BISHOP] + hand[ROOK]
    points = pieces + (MAJOR_PIECE_POINTS - 1) * major_pieces
    for kind in range(PAWN, KING):
        points += hand[kind]
    return pieces, points


@kernel(inline=True)
def can_declare(pos: Position) -> bool:
    """Whether the side to move can claim the game under the 27-point rule."""
    side = pos.turn
    if not has(zone(side), pos.kings[side]) or in_check(pos):
        return False
    pieces, points = entered(pos, side)
    return pieces >= PIECES_TO_DECLARE and points >= POINTS_TO_DECLARE[side]
