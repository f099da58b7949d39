"""Legal move generation: all of them, the checks, or those that end on certain squares.

No move is tried and taken back, bar the one pawn drop that might mate. Pinned pieces are kept to
their line, and in check only the squares that take or block the checker are targets.

A function here that takes `out` and `count` appends to `out[:count]` and returns the new length.
It may write one element beyond that.
"""

from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi.bitboards import Bitboard
from plyforge.games.shogi.board import (
    Position,
    attackers,
    can_declare,
    gives_direct_check,
    in_check,
    king_blockers,
    moving_like,
    occupied,
    pieces_of,
    play,
)
from plyforge.games.shogi.pieces import (
    CAN_PROMOTE_AT,
    CAN_STAY_AT,
    DEAD_RANKS,
    DECLARE,
    KING,
    PAWN,
    PROMOTION,
    attacks,
    board_move,
    drop,
    origin_of,
    piece_of,
    steps,
    target_of,
)
from plyforge.rules import Array, clone, kernel, scratch

MAX_MOVES = 600  # the record is 593, or 599 with no king to attack; `moves` writes one more


@kernel
def moves(pos: Position, out: Array[int]) -> int:
    drop_targets = bb.without(_check_mask(pos), occupied(pos))
    count = board_moves(pos, bb.ALL, out)
    for kind in range(PAWN, KING):
        if pos.hands[pos.turn][kind]:
            count = _drops(pos, kind, drop_targets, out, count)
    out[count] = DECLARE
    return count + can_declare(pos)


@kernel
def board_moves(pos: Position, targets: Bitboard, out: Array[int]) -> int:
    """The legal moves to `targets` that are not drops."""
    count = _piece_moves(pos, bb.both(_check_mask(pos), targets), out, 0)
    return _king_moves(pos, targets, out, count)


@kernel
def forcing_moves(pos: Position, out: Array[int]) -> int:
    """The legal moves that give check."""
    side, king = pos.turn, pos.kings[1 - pos.turn]
    discoverers = king_blockers(pos, 1 - side)
    count = 0
    for index in range(board_moves(pos, bb.ALL, out)):
        move = out[count] = out[index]
        origin, target = origin_of(move), target_of(move)
        discovers = bb.has(discoverers, origin) and not bb.has(bb.ray_through(king, origin), target)
        count += discovers or gives_direct_check(pos, move)
    drop_targets = bb.without(_check_mask(pos), occupied(pos))
    for kind in range(PAWN, KING):
        if pos.hands[side][kind]:
            checking = attacks(piece_of(1 - side, kind), king, occupied(pos))
            count = _drops(pos, kind, bb.both(drop_targets, checking), out, count)
    return count


@kernel(inline=True)
def _check_mask(pos: Position) -> Bitboard:
    """Where a piece other than the king may land, if it is not pinned."""
    if not in_check(pos):
        return bb.without(bb.ALL, pieces_of(pos, pos.turn))
    checker, others = bb.pop_lsb(bb.load(pos.checkers))
    if bb.some(others):
        return bb.EMPTY_BOARD
    return bb.either(bb.square_bb(checker), bb.between(pos.kings[pos.turn], checker))


@kernel(inline=True)
def _add_move(piece: int, origin: int, target: int, out: Array[int], count: int) -> int:
    """Add a move with promotion, without it or both, as the rules allow."""
    out[count] = board_move(origin, target) | PROMOTION
    count += CAN_PROMOTE_AT[piece][origin] | CAN_PROMOTE_AT[piece][target]
    out[count] = board_move(origin, target)
    return int(count + CAN_STAY_AT[piece][target])


@kernel
def _piece_moves(pos: Position, targets: Bitboard, out: Array[int], count: int) -> int:
    """The moves to `targets` of all the pieces on the board but the king."""
    side, king, occupancy = pos.turn, pos.kings[pos.turn], occupied(pos)
    pinned = king_blockers(pos, side)
    pawns = bb.without(bb.both(pieces_of(pos, side), moving_like(pos, PAWN)), pinned)
    attacked = bb.both(bb.advance(pawns, side), targets)
    while bb.some(attacked):
        target, attacked = bb.pop_lsb(attacked)
        count = _add_move(piece_of(side, PAWN), target + 1 - 2 * side, target, out, count)
    movers = bb.without(pieces_of(pos, side), bb.either(pawns, bb.square_bb(king)))
    while bb.some(movers):
        origin, movers = bb.pop_lsb(movers)
        piece = pos.board[origin]
        attacked = bb.both(attacks(piece, origin, occupancy), targets)
        if bb.has(pinned, origin):
            attacked = bb.both(attacked, bb.ray_through(king, origin))
        while bb.some(attacked):
            target, attacked = bb.pop_lsb(attacked)
            count = _add_move(piece, origin, target, out, count)
    return count


@kernel
def _king_moves(pos: Position, targets: Bitboard, out: Array[int], count: int) -> int:
    side, king = pos.turn, pos.kings[pos.turn]
    occupancy = bb.without(occupied(pos), bb.square_bb(king))  # a slider attacks through its square
    attacked = bb.without(bb.both(steps(KING, king), targets), pieces_of(pos, side))
    while bb.some(attacked):
        target, attacked = bb.pop_lsb(attacked)
        out[count] = board_move(king, target)
        count += not bb.some(attackers(pos, 1 - side, target, occupancy))
    return count


@kernel
def _drops(pos: Position, kind: int, targets: Bitboard, out: Array[int], count: int) -> int:
    side = pos.turn
    targets = bb.without(targets, bb.far_ranks(side, DEAD_RANKS[kind]))
    if kind == PAWN:  # neither two pawns on a file (nifu) nor mate by a pawn drop (uchifuzume)
        pawns = bb.both(pieces_of(pos, side), moving_like(pos, PAWN))
        targets = bb.without(targets, bb.whole_files(pawns))
        checking = bb.both(targets, steps(piece_of(1 - side, PAWN), pos.kings[1 - side]))
        if bb.some(checking) and _pawn_drop_mates(pos, bb.pop_lsb(checking)[0]):
            targets = bb.without(targets, checking)
    while bb.some(targets):
        target, targets = bb.pop_lsb(targets)
        out[count] = drop(kind, target)
        count += 1
    return count


@kernel(inline=False)
def _pawn_drop_mates(pos: Position, square: int) -> bool:
    after, replies = clone(pos), scratch(32)
    play(after, drop(PAWN, square))
    if _king_moves(after, bb.ALL, replies, 0):
        return False
    return _piece_moves(after, bb.square_bb(square), replies, 0) == 0
