"""Listing legal moves: all of them, the checks, or those that end on certain squares.

No move is tried and taken back, bar the one pawn drop that might mate. Pinned pieces are kept to
their line, and in check only the squares that take or block the checker are targets.

A function here that takes `out` and `count` appends to `out[:count]` and returns the new length.
It may write one element beyond that.
"""

from plyforge.games.shogi.bitboards import (
    ALL,
    NOTHING,
    Squares,
    advance,
    between,
    both,
    either,
    far_ranks,
    has,
    load,
    only,
    pop,
    ray_through,
    some,
    whole_files,
    without,
)
from plyforge.games.shogi.board import (
    Position,
    attackers,
    can_declare,
    checks_directly,
    in_check,
    occupied,
    owned,
    play,
    shields,
    with_gait,
)
from plyforge.games.shogi.pieces import (
    DEAD_RANKS,
    DECLARE,
    KING,
    LIVES_AT,
    PAWN,
    PROMOTES_AT,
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
    gaps = without(_open_targets(pos), occupied(pos))
    count = board_moves(pos, ALL, out)
    for kind in range(PAWN, KING):
        if pos.hands[pos.turn][kind]:
            count = _drops(pos, kind, gaps, out, count)
    out[count] = DECLARE
    return count + can_declare(pos)


@kernel
def board_moves(pos: Position, targets: Squares, out: Array[int]) -> int:
    """The legal moves to `targets` that are not drops."""
    count = _piece_moves(pos, both(_open_targets(pos), targets), out, 0)
    return _king_moves(pos, targets, out, count)


@kernel
def forcing_moves(pos: Position, out: Array[int]) -> int:
    """The legal moves that give check."""
    side, king = pos.turn, pos.kings[1 - pos.turn]
    unmasking = shields(pos, 1 - side)
    count = 0
    for index in range(board_moves(pos, ALL, out)):
        move = out[count] = out[index]
        origin = origin_of(move)
        discovers = has(unmasking, origin) and not has(ray_through(king, origin), target_of(move))
        count += discovers or checks_directly(pos, move)
    gaps = without(_open_targets(pos), occupied(pos))
    for kind in range(PAWN, KING):
        if pos.hands[side][kind]:
            checking = attacks(piece_of(1 - side, kind), king, occupied(pos))
            count = _drops(pos, kind, both(gaps, checking), out, count)
    return count


@kernel(inline=True)
def _open_targets(pos: Position) -> Squares:
    """Where a piece other than the king may land, if it is not pinned."""
    if not in_check(pos):
        return without(ALL, owned(pos, pos.turn))
    checker, others = pop(load(pos.checkers))
    if some(others):
        return NOTHING
    return either(only(checker), between(pos.kings[pos.turn], checker))


@kernel(inline=True)
def _add_move(piece: int, origin: int, target: int, out: Array[int], count: int) -> int:
    """Add a move with promotion, without it or both, as the rules allow."""
    out[count] = board_move(origin, target) | PROMOTION
    count += PROMOTES_AT[piece][origin] | PROMOTES_AT[piece][target]
    out[count] = board_move(origin, target)
    return int(count + LIVES_AT[piece][target])


@kernel
def _piece_moves(pos: Position, targets: Squares, out: Array[int], count: int) -> int:
    """The moves to `targets` of all the pieces on the board but the king."""
    side, king, obstacles = pos.turn, pos.kings[pos.turn], occupied(pos)
    pinned = shields(pos, side)
    pawns = without(both(owned(pos, side), with_gait(pos, PAWN)), pinned)
    reach = both(advance(pawns, side), targets)
    while some(reach):
        target, reach = pop(reach)
        count = _add_move(piece_of(side, PAWN), target + 1 - 2 * side, target, out, count)
    movers = without(owned(pos, side), either(pawns, only(king)))
    while some(movers):
        origin, movers = pop(movers)
        piece = pos.board[origin]
        reach = both(attacks(piece, origin, obstacles), targets)
        if has(pinned, origin):
            reach = both(reach, ray_through(king, origin))
        while some(reach):
            target, reach = pop(reach)
            count = _add_move(piece, origin, target, out, count)
    return count


@kernel
def _king_moves(pos: Position, targets: Squares, out: Array[int], count: int) -> int:
    side, king = pos.turn, pos.kings[pos.turn]
    obstacles = without(occupied(pos), only(king))  # it cannot hide behind itself
    reach = without(both(steps(KING, king), targets), owned(pos, side))
    while some(reach):
        target, reach = pop(reach)
        out[count] = board_move(king, target)
        count += not some(attackers(pos, 1 - side, target, obstacles))
    return count


@kernel
def _drops(pos: Position, kind: int, targets: Squares, out: Array[int], count: int) -> int:
    side = pos.turn
    targets = without(targets, far_ranks(side, DEAD_RANKS[kind]))
    if kind == PAWN:
        targets = without(targets, whole_files(both(owned(pos, side), with_gait(pos, PAWN))))
        checking = both(targets, steps(piece_of(1 - side, PAWN), pos.kings[1 - side]))
        if some(checking) and _pawn_drop_mates(pos, pop(checking)[0]):
            targets = without(targets, checking)
    while some(targets):
        target, targets = pop(targets)
        out[count] = drop(kind, target)
        count += 1
    return count


@kernel(inline=False)
def _pawn_drop_mates(pos: Position, square: int) -> bool:
    after, replies = clone(pos), scratch(32)
    play(after, drop(PAWN, square))
    if _king_moves(after, ALL, replies, 0):
        return False
    return _piece_moves(after, only(square), replies, 0) == 0
