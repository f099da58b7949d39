"""Ladder reading by the conventions under which KataGo's networks were trained.

It differs from `go.ladders` where there are kos. The defender escapes whenever the ko rule would
ban it from retaking, except at its first move, and it is captured if both its liberties are kos.
Suicide is never tried.
"""

from plyforge.games.go import board
from plyforge.games.go.board import EDGE, EMPTY, Position, liberties_at, other
from plyforge.games.go.points import NOWHERE, POINTS, SIDEWAYS, STRIDE
from plyforge.games.go.rules import play
from plyforge.games.go.tactics import two_liberties
from plyforge.rules import Array, clone, kernel, scratch

_MAX_MOVES = 25_000  # a ladder that takes more reading counts as an escape


@kernel(inline=False)
def is_ladder_captured(pos: Position, stone: int, atari: int) -> bool:
    """Whether a chain is caught after an `atari` on it, or if that is NOWHERE, as it stands."""
    start = clone(pos)
    if atari != NOWHERE:
        start.mover = other(pos.colour[stone])
        if not _is_allowed(start, atari):
            return False
        play(start, atari)
    start.mover, start.ko = pos.colour[stone], NOWHERE
    moves_left = scratch(1)
    moves_left[0] = _MAX_MOVES
    return _read(start, stone, pos.size * pos.size * 3 // 2, moves_left) and moves_left[0] > 0


@kernel(inline=False)
def _read(pos: Position, stone: int, depth: int, moves_left: Array[int]) -> bool:
    """Read on from either side's turn. The last choice is played on `pos` itself, not on a copy."""
    moves = scratch(POINTS)
    for plies_left in range(depth, 0, -1):
        is_attacking, liberties = pos.mover != pos.colour[stone], liberties_at(pos, stone)
        if moves_left[0] <= 0 or liberties > 1 + is_attacking:
            return False
        if is_attacking and (liberties == 1 or _is_double_ko(pos, stone)):
            return True
        if not is_attacking and pos.ko != NOWHERE:
            return False

        count = _ataris(pos, stone, moves) if is_attacking else _escapes(pos, stone, moves)
        moves_left[0] -= count
        for index in range(count - 1):
            if _read_after(pos, moves[index], stone, plies_left - 1, moves_left) == is_attacking:
                return is_attacking
        if count == 0:
            return not is_attacking
        play(pos, moves[count - 1])
    return True


@kernel(inline=False)
def _read_after(pos: Position, move: int, stone: int, depth: int, moves_left: Array[int]) -> bool:
    after = clone(pos)
    play(after, move)
    return _read(after, stone, depth, moves_left)


@kernel
def _ataris(pos: Position, stone: int, moves: Array[int]) -> int:
    """List the attacker's moves, but for any that plainly leaves the defender three liberties."""
    first, second = two_liberties(pos, pos.head[stone])
    are_apart = abs(first - second) != 1 and abs(first - second) != STRIDE
    count = 0
    for atari, way_out in ((first, second), (second, first)):
        if not (are_apart and board.count_beside(pos, way_out, EMPTY) >= 3):
            count = _add_move(pos, atari, moves, count)
    return count


@kernel
def _escapes(pos: Position, stone: int, moves: Array[int]) -> int:
    """List the defender's moves: its captures, and then its last liberty."""
    head, attacker, count = pos.head[stone], other(pos.mover), 0
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            if pos.colour[stone + step] == attacker and liberties_at(pos, stone + step) == 1:
                count = _add_move(pos, pos.liberty_xor[pos.head[stone + step]], moves, count)
        stone = pos.next_stone[stone]
    return _add_move(pos, pos.liberty_xor[head], moves, count)


@kernel
def _add_move(pos: Position, move: int, moves: Array[int], count: int) -> int:
    """Add a move to a list if it is legal and new, and return the list's length."""
    if move in moves[:count]:
        return count
    moves[count] = move
    return count + _is_allowed(pos, move)


@kernel
def _is_allowed(pos: Position, move: int) -> bool:
    return move != pos.ko and board.has_liberty_after(pos, move, pos.mover)


@kernel
def _is_double_ko(pos: Position, stone: int) -> bool:
    """Whether both liberties are kos that it does not help to fill, with nothing to capture."""
    for liberty in two_liberties(pos, pos.head[stone]):
        if not _is_ko_mouth(pos, liberty, pos.colour[stone]) or _can_fill(pos, liberty, stone):
            return False
    for _ in range(pos.stones[pos.head[stone]]):
        for step in SIDEWAYS:
            if pos.colour[stone + step] == pos.mover and liberties_at(pos, stone + step) == 1:
                return False
        stone = pos.next_stone[stone]
    return True


@kernel
def _is_ko_mouth(pos: Position, point: int, colour: int) -> bool:
    """Whether a point is enclosed by one colour, of which a play there takes just one stone."""
    taken = 0
    for step in SIDEWAYS:
        if pos.colour[point + step] != colour and pos.colour[point + step] != EDGE:
            return False
        if pos.colour[point + step] == colour and liberties_at(pos, point + step) == 1:
            taken += pos.stones[pos.head[point + step]]
    return taken == 1


@kernel(inline=False)
def _can_fill(pos: Position, liberty: int, stone: int) -> bool:
    after = clone(pos)
    after.mover = pos.colour[stone]
    play(after, liberty)
    return liberties_at(after, stone) > 2
