"""Ladder reading. A ladder (shicho) is a chase in which every move of the attacker is atari.

The defender may extend, or capture an adjacent chain, and has escaped once it has three liberties.
A ladder that cannot be read within a fixed number of moves counts as an escape. Networks see the
verdicts, so a move whose result is plain is still counted, though it is not played.

The private kernels play on the position that they are given, unless it `is_shared` with a caller
that still needs it. Then they play on a copy.
"""

from plyforge.games.go.board import EMPTY, Position, count_beside, liberties_at, other
from plyforge.games.go.points import NOWHERE, SIDEWAYS, STRIDE
from plyforge.games.go.rules import can_place, play
from plyforge.games.go.tactics import two_liberties
from plyforge.jit import Array, RecordAt, kernel, scratch, words_of

_MAX_MOVES = 400
_POSITION_WORDS = Position._dtype.itemsize // 8

_position_at = RecordAt(Position)


@kernel
def is_ladder_captured(pos: Position, stone: int) -> bool:
    """Whether a chain dies in a ladder. It moves first if it has one liberty, and second if two."""
    return _read(_position_in(words_of(pos)), True, stone)


@kernel(inline=False)
def is_ladder_captured_after(pos: Position, move: int, stone: int) -> bool:
    """Whether a chain dies in a ladder after a legal move: its own extension, or an atari on it."""
    after = _after(pos, True, move, pos.mover, scratch(_POSITION_WORDS))
    return after.colour[stone] == EMPTY or _read(after, False, stone)


@kernel
def _read(pos: Position, is_shared: bool, stone: int) -> bool:
    moves_left = scratch(1)
    moves_left[0] = _MAX_MOVES
    if liberties_at(pos, stone) == 1:
        return not _defence_works(pos, is_shared, stone, moves_left)
    return _attack_works(pos, is_shared, stone, moves_left)


@kernel(inline=False)
def _attack_works(pos: Position, is_shared: bool, stone: int, moves_left: Array[int]) -> bool:
    head = pos.head[stone]
    if pos.liberties[head] != 2:
        return pos.liberties[head] < 2
    first, second = two_liberties(pos, head)
    tries_first = not _gains_three(pos, second, first)
    tries_second = not _gains_three(pos, first, second)
    if tries_first and _atari_works(pos, is_shared | tries_second, stone, first, moves_left):
        return True
    return tries_second and _atari_works(pos, is_shared, stone, second, moves_left)


@kernel
def _gains_three(pos: Position, liberty: int, atari: int) -> bool:
    """Whether extending to one liberty, after an atari on the other, plainly gives three."""
    is_beside = abs(liberty - atari) == 1 or abs(liberty - atari) == STRIDE
    return count_beside(pos, liberty, EMPTY) - is_beside >= 3


@kernel(inline=False)
def _atari_works(
    pos: Position, is_shared: bool, stone: int, atari: int, moves_left: Array[int]
) -> bool:
    attacker = other(pos.colour[stone])
    if not _count_move(pos, atari, attacker, moves_left):
        return False
    after = _after(pos, is_shared, atari, attacker, scratch(_POSITION_WORDS))
    return not _defence_works(after, False, stone, moves_left)


@kernel(inline=False)
def _defence_works(pos: Position, is_shared: bool, stone: int, moves_left: Array[int]) -> bool:
    member = head = pos.head[stone]
    liberty = pos.liberty_xor[head]
    if pos.liberties[head] > 1 or count_beside(pos, liberty, EMPTY) >= 3:
        return True
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            attacker = pos.head[member + step]
            is_weak = (attacker != NOWHERE) & (attacker != head) & (pos.liberties[attacker] == 1)
            if is_weak and _escape_works(pos, True, stone, pos.liberty_xor[attacker], moves_left):
                return True
        member = pos.next_stone[member]
    least, most = _liberties_after(pos, liberty, pos.colour[head])
    if (least >= 3) | (most <= 1):
        moves_left[0] -= 1
        return (least >= 3) | (moves_left[0] < 0)
    return _escape_works(pos, is_shared, stone, liberty, moves_left) or moves_left[0] < 0


@kernel(inline=True)
def _liberties_after(pos: Position, point: int, colour: int) -> tuple[int, int]:
    """The fewest liberties that a stone's chain could have, and the most, counting up to three."""
    least = most = count_beside(pos, point, EMPTY)
    for step in SIDEWAYS:
        beside, others = pos.colour[point + step], liberties_at(pos, point + step) - 1
        joined = others * (beside == colour)
        is_captured = (beside == other(colour)) & (others == 0)
        least, most = max(least, joined), most + joined + 3 * is_captured
    return min(least, 3), min(most, 3)


@kernel(inline=False)
def _escape_works(
    pos: Position, is_shared: bool, stone: int, move: int, moves_left: Array[int]
) -> bool:
    if not _count_move(pos, move, pos.colour[stone], moves_left):
        return False
    after = _after(pos, is_shared, move, pos.colour[stone], scratch(_POSITION_WORDS))
    return after.colour[stone] != EMPTY and not _attack_works(after, False, stone, moves_left)


@kernel(inline=True)
def _count_move(pos: Position, move: int, colour: int, moves_left: Array[int]) -> bool:
    """Returns whether the move is legal, and the reading may go on."""
    moves_left[0] -= 1
    is_ko = (move == pos.ko) & (colour == pos.mover)
    return moves_left[0] >= 0 and not is_ko and can_place(pos, move, colour)


@kernel(inline=False)
def _after(pos: Position, is_shared: bool, move: int, colour: int, room: Array[int]) -> Position:
    """The position after a move for either colour. If it must be a copy, that is in `room`."""
    after = _position_in(room if is_shared else words_of(pos))
    if is_shared:
        _copy_chains(pos, after)
    after.mover = colour
    play(after, move)
    return after


@kernel(inline=True)
def _position_in(words: Array[int]) -> Position:
    return _position_at(words.ctypes.data)  # type: ignore[attr-defined]


@kernel(inline=True)
def _copy_chains(source: Position, target: Position) -> None:
    """Copy just what `play` needs to place stones. On 9x9 that is two fifths of a position."""
    target.size, target.allows_suicide, target.agreed = source.size, source.allows_suicide, False
    target.empty_count, points = source.empty_count, (source.size + 2) * STRIDE
    _copy_front(source.colour, target.colour, points)
    _copy_front(source.head, target.head, points)
    _copy_front(source.next_stone, target.next_stone, points)
    _copy_front(source.empty_index, target.empty_index, points)
    _copy_front(source.stones, target.stones, points)
    _copy_front(source.liberties, target.liberties, points)
    _copy_front(source.liberty_xor, target.liberty_xor, points)
    _copy_front(source.empties, target.empties, source.size * source.size)


@kernel(inline=True)
def _copy_front(source: Array[int], target: Array[int], count: int) -> None:
    for index in range(count):
        target[index] = source[index]
