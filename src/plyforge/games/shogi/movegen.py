"""Legal move generation: all of them, the checks, or those that end on certain squares.

No move is tried and taken back, bar the one pawn drop that might mate. Pinned pieces are kept to
their line, and in check only the squares that take or block the checker are targets.

A function here that takes `out` and `count` appends to `out[:count]` and returns the new length.
It may write one element beyond that.
"""

from plyforge.games.shogi import bitboards as bb
from plyforge.games.shogi import board, pieces
from plyforge.games.shogi.bitboards import Bitboard
from plyforge.games.shogi.board import Position
from plyforge.games.shogi.pieces import KING, PAWN
from plyforge.rules import Array, clone, kernel, scratch

MAX_MOVES = 600  # the record is 593, or 599 with no king to attack; `moves` writes one more


@kernel
def moves(pos: Position, out: Array[int]) -> int:
    drop_targets = bb.without(_check_mask(pos), board.occupied(pos))
    count = board_moves(pos, bb.ALL, out)
    for kind in range(PAWN, KING):
        if pos.hands[pos.turn][kind]:
            count = _drops(pos, kind, drop_targets, out, count)
    out[count] = pieces.DECLARE
    return count + board.can_declare(pos)


@kernel
def board_moves(pos: Position, targets: Bitboard, out: Array[int]) -> int:
    """The legal moves to `targets` that are not drops."""
    count = _piece_moves(pos, bb.both(_check_mask(pos), targets), out, 0)
    return _king_moves(pos, targets, out, count)


@kernel(inline=True)
def moves_to(pos: Position, square: int, dropped: int, out: Array[int]) -> int:
    """The legal drop of a kind on a square, or if `dropped` is 0, the other moves to it."""
    if not dropped:
        return board_moves(pos, bb.square_bb(square), out)
    targets = bb.both(bb.without(_check_mask(pos), board.occupied(pos)), bb.square_bb(square))
    return _drops(pos, dropped, targets, out, 0) if pos.hands[pos.turn][dropped] else 0


@kernel
def forcing_moves(pos: Position, out: Array[int]) -> int:
    """The legal moves that give check."""
    side, king = pos.turn, pos.kings[1 - pos.turn]
    discoverers = board.king_blockers(pos, 1 - side)
    count = 0
    for index in range(board_moves(pos, bb.ALL, out)):
        move = out[count] = out[index]
        origin, target = pieces.origin_of(move), pieces.target_of(move)
        discovers = bb.has(discoverers, origin) and not bb.has(bb.ray_through(king, origin), target)
        count += discovers or board.gives_direct_check(pos, move)
    drop_targets = bb.without(_check_mask(pos), board.occupied(pos))
    for kind in range(PAWN, KING):
        if pos.hands[side][kind]:
            checking = pieces.attacks(pieces.piece_of(1 - side, kind), king, board.occupied(pos))
            count = _drops(pos, kind, bb.both(drop_targets, checking), out, count)
    return count


@kernel(inline=True)
def _check_mask(pos: Position) -> Bitboard:
    """Where a piece other than the king may land, if it is not pinned."""
    if not board.in_check(pos):
        return bb.without(bb.ALL, board.pieces_of(pos, pos.turn))
    checker, others = bb.pop_lsb(bb.load(pos.checkers))
    if bb.some(others):
        return bb.EMPTY_BOARD
    return bb.either(bb.square_bb(checker), bb.between(pos.kings[pos.turn], checker))


@kernel(inline=True)
def _add_move(piece: int, origin: int, target: int, out: Array[int], count: int) -> int:
    """Add a move with promotion, without it or both, as the rules allow."""
    out[count] = pieces.board_move(origin, target) | pieces.PROMOTION
    count += pieces.CAN_PROMOTE_AT[piece][origin] | pieces.CAN_PROMOTE_AT[piece][target]
    out[count] = pieces.board_move(origin, target)
    return int(count + pieces.CAN_STAY_AT[piece][target])


@kernel
def _piece_moves(pos: Position, targets: Bitboard, out: Array[int], count: int) -> int:
    """The moves to `targets` of all the pieces on the board but the king."""
    side, king, occupancy = pos.turn, pos.kings[pos.turn], board.occupied(pos)
    pinned = board.king_blockers(pos, side)
    pawns = bb.without(bb.both(board.pieces_of(pos, side), board.moving_like(pos, PAWN)), pinned)
    attacked = bb.both(bb.advance(pawns, side), targets)
    while bb.some(attacked):
        target, attacked = bb.pop_lsb(attacked)
        count = _add_move(pieces.piece_of(side, PAWN), target + 1 - 2 * side, target, out, count)
    movers = bb.without(board.pieces_of(pos, side), bb.either(pawns, bb.square_bb(king)))
    while bb.some(movers):
        origin, movers = bb.pop_lsb(movers)
        piece = pos.board[origin]
        attacked = bb.both(pieces.attacks(piece, origin, occupancy), targets)
        if bb.has(pinned, origin):
            attacked = bb.both(attacked, bb.ray_through(king, origin))
        while bb.some(attacked):
            target, attacked = bb.pop_lsb(attacked)
            count = _add_move(piece, origin, target, out, count)
    return count


@kernel
def _king_moves(pos: Position, targets: Bitboard, out: Array[int], count: int) -> int:
    side, king = pos.turn, pos.kings[pos.turn]
    occupancy = bb.without(board.occupied(pos), bb.square_bb(king))  # sliders attack through it
    attacked = bb.without(bb.both(pieces.steps(KING, king), targets), board.pieces_of(pos, side))
    while bb.some(attacked):
        target, attacked = bb.pop_lsb(attacked)
        out[count] = pieces.board_move(king, target)
        count += not bb.some(board.attackers(pos, 1 - side, target, occupancy))
    return count


@kernel
def _drops(pos: Position, kind: int, targets: Bitboard, out: Array[int], count: int) -> int:
    side = pos.turn
    targets = bb.without(targets, bb.far_ranks(side, pieces.DEAD_RANKS[kind]))
    if kind == PAWN:  # neither two pawns on a file (nifu) nor mate by a pawn drop (uchifuzume)
        pawns = bb.both(board.pieces_of(pos, side), board.moving_like(pos, PAWN))
        targets = bb.without(targets, bb.whole_files(pawns))
        before_king = pieces.steps(pieces.piece_of(1 - side, PAWN), pos.kings[1 - side])
        checking = bb.both(targets, before_king)
        if bb.some(checking) and _pawn_drop_mates(pos, bb.pop_lsb(checking)[0]):
            targets = bb.without(targets, checking)
    while bb.some(targets):
        target, targets = bb.pop_lsb(targets)
        out[count] = pieces.drop(kind, target)
        count += 1
    return count


@kernel(inline=False)
def _pawn_drop_mates(pos: Position, square: int) -> bool:
    after, replies = clone(pos), scratch(32)
    board.play(after, pieces.drop(PAWN, square))
    if _king_moves(after, bb.ALL, replies, 0):
        return False
    return _piece_moves(after, bb.square_bb(square), replies, 0) == 0
