"""The features of a move that its patterns do not show: tactics, distances and board position.

Each feature has _VALUES weight slots. A move has at most one value of each feature, and that value
packs a few small attributes, such as the size of the chain that it captures.
"""

from plyforge.games.go import tactics
from plyforge.games.go.board import EMPTY, Position, is_stone, liberties_at, touches
from plyforge.games.go.ladders import is_ladder_captured_after
from plyforge.games.go.playouts.heuristics import can_escape_atari
from plyforge.games.go.points import NOWHERE, SIDEWAYS, STRIDE
from plyforge.games.go.tactics import FAR, distance_between, liberties_after_extension
from plyforge.jit import Array, kernel

_VALUES = 512
(
    _PASSING,
    _CAPTURE,
    _RESCUE,
    _ATARI,
    _EXTENSION,
    _SELF_ATARI,
    _CUT,
    _CONNECTION,
    _EYE,
    _LAST_CHAIN,
    _LAST_MOVE,
    _LAST_TWO_MOVES,
    _LINES,
    _TENUKI,
) = range(_VALUES, 15 * _VALUES, _VALUES)

MAX_FEATURES = 12


@kernel
def passing(pos: Position) -> int:
    return _PASSING + 2 * _phase(pos) + min(pos.passes, 1)


@kernel
def tenuki(pos: Position) -> int:
    """The feature of a playout move that is not a reply to the last move."""
    return _TENUKI + _phase(pos)


@kernel
def _phase(pos: Position) -> int:
    """From 0 to 7 as the board fills."""
    cells = pos.size * pos.size
    return min(12 * (cells - pos.empty_count) // cells, 7)


@kernel(inline=True)
def _append(slots: Array[int], count: int, slot: int) -> int:
    """List a feature, unless its slot is 0."""
    slots[count] = slot
    return count + (slot != 0)


@kernel(inline=True)
def chain_tactics(
    pos: Position, point: int, reads_ataris: bool, slots: Array[int], count: int
) -> int:
    """List what a legal move does to the chains beside it that have one or two liberties."""
    capture = rescue = atari = extension = 0
    for side in range(4):
        stone = point + SIDEWAYS[side]
        head = pos.head[stone]
        if (head == NOWHERE) | (pos.liberties[head] > 2):
            continue
        if pos.colour[stone] != pos.mover:
            if pos.liberties[head] == 1:
                capture = max(capture, _capture(pos, point, head))
            else:
                atari = max(atari, _atari(pos, point, head, reads_ataris))
        elif pos.liberties[head] == 1:
            escapes = can_escape_atari(pos, head)
            rescue = max(rescue, _RESCUE + 8 * escapes + _size_and_recency(pos, head))
        else:
            liberties = min(liberties_after_extension(pos, point, head), 5)
            extension = max(extension, _EXTENSION + 8 * liberties + _size_and_recency(pos, head))
    for slot in (capture, rescue, atari, extension):
        count = _append(slots, count, slot)
    return count


@kernel
def _size_and_recency(pos: Position, head: int) -> int:
    """From 0 to 7: how large a chain is, and whether the last move joined or touched it."""
    stones = pos.stones[head]
    is_recent = pos.last != NOWHERE and (pos.head[pos.last] == head or touches(pos, pos.last, head))
    return 2 * ((stones > 1) + (stones > 2) + (stones > 5)) + is_recent


@kernel(inline=False)
def _capture(pos: Position, point: int, head: int) -> int:
    """The value says if the capture saves a chain in atari, and if the victim could escape."""
    saves, stone = False, head
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            saves |= pos.colour[stone + step] == pos.mover and liberties_at(pos, stone + step) == 1
        stone = pos.next_stone[stone]
    liberties = min(liberties_after_extension(pos, point, head), 3)
    return _CAPTURE + 32 * saves + 8 * liberties + _size_and_recency(pos, head)


@kernel
def _atari(pos: Position, point: int, head: int, reads: bool) -> int:
    is_ladder = reads and is_ladder_captured_after(pos, point, head)
    return _ATARI + 16 * is_ladder + 8 * (pos.ko != NOWHERE) + _size_and_recency(pos, head)


@kernel
def shape(pos: Position, point: int, slots: Array[int], count: int) -> int:
    """List whether a move connects, cuts, is self-atari, fills an eye or touches the last move."""
    own = others = 0
    own_liberties = other_liberties = 7
    stones = 1
    for side in range(4):
        stone = point + SIDEWAYS[side]
        if not (is_stone(pos.colour[stone]) and tactics.is_first_of_chain(pos, point, side)):
            continue
        if pos.colour[stone] == pos.mover:
            own, own_liberties = own + 1, min(own_liberties, liberties_at(pos, stone))
            stones += pos.stones[pos.head[stone]]
        else:
            others, other_liberties = others + 1, min(other_liberties, liberties_at(pos, stone))
    if own + others == 0:
        return count
    liberties = 8 * own_liberties + other_liberties
    count = _append(slots, count, (_CONNECTION + 64 * own + liberties) * (own > 0))
    count = _append(slots, count, (_CUT + 64 * others + liberties) * (others > 0))
    is_self_atari = tactics.is_self_atari(pos, point, pos.mover)
    count = _append(slots, count, (_SELF_ATARI + min(stones, 7)) * is_self_atari)
    count = _append(slots, count, _EYE * tactics.is_eye(pos, point, pos.mover))
    if pos.last != NOWHERE and pos.colour[pos.last] != EMPTY:
        last_chain = _LAST_CHAIN + min(liberties_at(pos, pos.last), 7)
        count = _append(slots, count, last_chain * touches(pos, point, pos.head[pos.last]))
    return count


@kernel
def placement(pos: Position, point: int, slots: Array[int], count: int) -> int:
    """List how far a move is from the last two, and from the edges."""
    near, before = distance_between(point, pos.last), distance_between(point, pos.before_last)
    row, column, phase = point // STRIDE, point % STRIDE, _phase(pos)
    across, along = min(row - 1, pos.size - row, 7), min(column - 1, pos.size - column, 7)
    slots[count] = _LAST_MOVE + 8 * near + phase
    slots[count + 1] = _LAST_TWO_MOVES + (FAR + 1) * near + before
    slots[count + 2] = _LINES + 64 * phase + 8 * min(across, along) + max(across, along)
    return count + 3
