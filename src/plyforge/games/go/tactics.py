"""Local tactics that need no search: distances, eyes, self-atari, escapes from atari and nakade."""

from plyforge.games.go import board
from plyforge.games.go.board import EDGE, EMPTY, Position, count_beside, liberties_at, other
from plyforge.games.go.points import DIAGONALS, NOWHERE, SIDEWAYS, STRIDE
from plyforge.rules import Array, kernel, scratch

FAR = 20  # all greater distances count as this, and so does the distance to a pass
_LARGEST_NAKADE = 6


@kernel
def distance(rows: int, columns: int) -> int:
    """The "gridcular" distance: 2 beside, 3 diagonal, 4 for a jump and 5 for a knight's move."""
    return abs(rows) + abs(columns) + max(abs(rows), abs(columns))


@kernel
def distance_between(point: int, move: int) -> int:
    if move == NOWHERE:
        return FAR
    return min(distance(point // STRIDE - move // STRIDE, point % STRIDE - move % STRIDE), FAR)


@kernel
def is_eye(pos: Position, point: int, colour: int) -> bool:
    """Whether an empty point is surrounded by a colour, and its diagonals make no false eye."""
    for step in SIDEWAYS:
        if (pos.colour[point + step] != colour) & (pos.colour[point + step] != EDGE):
            return False
    enemies, is_at_edge = 0, False
    for step in DIAGONALS:
        enemies += pos.colour[point + step] == other(colour)
        is_at_edge |= pos.colour[point + step] == EDGE
    return enemies + is_at_edge < 2


@kernel
def is_self_atari(pos: Position, point: int, colour: int) -> bool:
    """Whether a stone would capture nothing and be left with one liberty at most."""
    if count_beside(pos, point, EMPTY) >= 2:
        return False
    return not (board.keeps_two_liberties(pos, point, colour) or board.captures(pos, point, colour))


@kernel
def is_first_of_chain(pos: Position, point: int, side: int) -> bool:
    """Whether no earlier neighbour of `point` is in the same chain as neighbour number `side`."""
    head = pos.head[point + SIDEWAYS[side]]
    for earlier in range(side):
        if pos.head[point + SIDEWAYS[earlier]] == head:
            return False
    return True


@kernel
def is_sacrifice(pos: Position, point: int, colour: int) -> bool:
    """Whether a self-atari may have a purpose, as a throw-in or as nakade.

    Nakade fills an eye space with a dead shape. The dead shapes are the compact ones, whose stones
    are all adjacent to one hub or form a square.
    """
    size = 1
    hub = links = count_beside(pos, point, colour)
    for side in range(4):
        first = point + SIDEWAYS[side]
        if pos.colour[first] != colour or not is_first_of_chain(pos, point, side):
            continue
        head = pos.head[first]
        size += pos.stones[head]
        liberty = pos.liberty_xor[head] ^ point
        if size > _LARGEST_NAKADE or liberty == NOWHERE:
            return False
        if board.keeps_two_liberties(pos, liberty, colour):  # these stones can still get out
            return False
        stone = head
        for _ in range(pos.stones[head]):
            beside = count_beside(pos, stone, colour) + (stone - point in SIDEWAYS)
            hub, links = max(hub, beside), links + beside
            stone = pos.next_stone[stone]
    squares = links // 2 - (size - 1)
    return hub + squares >= size - 1


@kernel
def two_liberties(pos: Position, head: int) -> tuple[int, int]:
    """The liberties of a chain that has exactly two."""
    stone = head
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            if pos.colour[stone + step] == EMPTY:
                return stone + step, pos.liberty_xor[head] ^ (stone + step)
        stone = pos.next_stone[stone]
    return NOWHERE, NOWHERE


@kernel
def counter_capture(pos: Position, head: int) -> int:
    """The move that captures the largest enemy chain adjacent to a chain, or NOWHERE."""
    enemy, stone = other(pos.colour[head]), head
    found, most = NOWHERE, 0
    for _ in range(pos.stones[head]):
        for step in SIDEWAYS:
            beside = pos.head[stone + step]
            is_in_atari = (pos.colour[stone + step] == enemy) & (pos.liberties[beside] == 1)
            if is_in_atari and pos.stones[beside] > most and pos.liberty_xor[beside] != pos.ko:
                found, most = pos.liberty_xor[beside], pos.stones[beside]
        stone = pos.next_stone[stone]
    return found


@kernel
def liberties_after_extension(pos: Position, point: int, head: int) -> int:
    """About how many liberties a chain would have if it extended to one of them."""
    colour, liberties = pos.colour[head], pos.liberties[head] - 1
    for step in SIDEWAYS:
        beside = point + step
        if pos.colour[beside] == EMPTY:
            liberties += not board.touches(pos, beside, head)
        elif pos.colour[beside] == colour and pos.head[beside] != head:
            liberties += liberties_at(pos, beside) - 1
    return liberties


@kernel
def vital_point(pos: Position, point: int) -> int:
    """The vital point of the nakade shape on whose rim an empty point lies, or NOWHERE."""
    if not 1 <= count_beside(pos, point, EMPTY) <= 2:  # saves exploring open areas
        return NOWHERE
    space = scratch(_LARGEST_NAKADE)
    size = _eye_space(pos, point, space)
    vital, hub, links = NOWHERE, 1, 0
    for member in space[:size]:
        beside = count_beside(pos, member, EMPTY)
        links += beside
        if beside >= hub:
            vital, hub = (member if beside > hub else NOWHERE), beside
    squares = links // 2 - (size - 1)
    return vital if hub + squares >= size - 1 else NOWHERE


@kernel
def _eye_space(pos: Position, point: int, space: Array[int]) -> int:
    """List the empty region around a point, if it is small and borders one colour."""
    space[0], done, size, borders = point, 0, 1, 0
    while done < size:
        for step in SIDEWAYS:
            beside = space[done] + step
            if board.is_stone(pos.colour[beside]):
                borders |= pos.colour[beside]
            elif pos.colour[beside] == EMPTY and beside not in space[:size]:
                if size == len(space):
                    return 0
                space[size] = beside
                size += 1
        if not board.is_stone(borders) and borders != 0:
            return 0
        done += 1
    return size
