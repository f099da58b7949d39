"""The board: stones, chains and exact liberty counts, all updated incrementally.

A chain (or string) is a connected set of stones of one colour. One stone of each chain is its head,
and the chain's size and liberties are stored at that point. Points without a stone have the head
NOWHERE, whose entries may be overwritten freely and mean nothing.
"""

import numpy as np

from plyforge.games.go.points import MAX_SIZE, NOWHERE, POINTS, SIDEWAYS, STRIDE
from plyforge.rules import Array, Record, field, hash_keys, kernel

EMPTY, BLACK, WHITE, EDGE = range(4)

_ZOBRIST = hash_keys(19, 3, POINTS)


class Position(Record):
    # Fixed before the game starts
    size: int
    rule_set: int  # an index into settings.RULE_SETS, which gives the next three
    ko_rule: int
    allows_suicide: bool
    counts_territory: bool
    komi: float
    handicap: int
    compensation: int  # the points that White gets for the handicap stones

    mover: int  # BLACK or WHITE
    passes: int  # the number of consecutive passes just played
    ko: int  # the point banned by the simple ko rule, or NOWHERE
    last: int  # the last move
    before_last: int
    prisoners: Array[int] = field(int, 3)  # by the colour that took them
    edits: int  # how often stones were set up
    agreed: bool  # whether the players have said which stones are `dead`
    is_unsure: bool  # whether they were marked automatically, and the count is uncertain
    resumes: bool  # only in a search: two passes do not end the game
    stones_key: int  # the Zobrist hash of the stones alone
    empty_count: int

    # By point
    colour: Array[int] = field(np.int8, POINTS)
    held: Array[int] = field(np.int8, POINTS)  # a bit for each colour that has ever been here
    dead: Array[int] = field(np.int8, POINTS)
    filled: Array[int] = field(np.int8, POINTS)  # the colour that fills this dame or teire
    head: Array[int] = field(np.int16, POINTS)
    next_stone: Array[int] = field(np.int16, POINTS)  # a circular list of the chain's stones
    empty_index: Array[int] = field(np.int16, POINTS)  # where in `empties`

    # By head
    stones: Array[int] = field(np.int16, POINTS)
    liberties: Array[int] = field(np.int16, POINTS)
    liberty_xor: Array[int] = field(np.int16, POINTS)  # in atari, this is the last liberty

    empties: Array[int] = field(np.int16, MAX_SIZE * MAX_SIZE)  # the first `empty_count`


@kernel
def other(colour: int) -> int:
    return BLACK + WHITE - colour


@kernel
def is_stone(colour: int) -> bool:
    return (colour == BLACK) | (colour == WHITE)


@kernel
def liberties_at(pos: Position, stone: int) -> int:
    return pos.liberties[pos.head[stone]]


@kernel
def touches(pos: Position, point: int, head: int) -> bool:
    """Whether a chain has a stone beside a point."""
    heads = pos.head
    return (
        (heads[point + 1] == head)
        | (heads[point - 1] == head)
        | (heads[point + STRIDE] == head)
        | (heads[point - STRIDE] == head)
    )


@kernel
def count_beside(pos: Position, point: int, colour: int) -> int:
    count = 0
    for step in SIDEWAYS:
        count += pos.colour[point + step] == colour
    return count


@kernel
def add_stone(pos: Position, point: int, colour: int) -> None:
    """Put a stone on an empty point. Chains left with no liberty stay on the board."""
    pos.colour[point] = colour
    pos.held[point] |= colour
    pos.stones_key ^= _ZOBRIST[colour][point]
    _unlist_empty(pos, point)
    _update_neighbours(pos, point, -1)

    head, most = point, 0
    for step in SIDEWAYS:
        beside = pos.head[point + step]
        size = pos.stones[beside] if pos.colour[point + step] == colour else 0
        head, most = (beside, size) if size > most else (head, most)
    pos.stones[point] = pos.liberties[point] = pos.liberty_xor[point] = 0
    pos.next_stone[point] = point
    _merge(pos, point, head)
    for step in SIDEWAYS:
        if (pos.colour[point + step] == colour) & (pos.head[point + step] != head):
            _merge(pos, point + step, head)


@kernel
def _merge(pos: Position, first: int, head: int) -> None:
    """Add the circular list of stones through `first`, and their liberties, to a chain."""
    stone = first
    count = liberties = liberty_xor = 0
    while True:
        for step in SIDEWAYS:
            beside = stone + step
            if pos.colour[beside] == EMPTY:
                is_new = not touches(pos, beside, head)
                liberties += is_new
                liberty_xor ^= beside * is_new
        pos.head[stone] = head
        count += 1
        stone = pos.next_stone[stone]
        if stone == first:
            break
    pos.stones[head] += count
    pos.liberties[head] += liberties
    pos.liberty_xor[head] ^= liberty_xor
    pos.next_stone[first], pos.next_stone[head] = pos.next_stone[head], pos.next_stone[first]


@kernel
def remove_chain(pos: Position, head: int) -> int:
    """Take a chain off the board, and return how many stones it had."""
    count, stone = pos.stones[head], head
    for _ in range(count):
        pos.stones_key ^= _ZOBRIST[pos.colour[stone]][stone]
        pos.colour[stone] = EMPTY
        pos.head[stone] = NOWHERE
        _list_empty(pos, stone)
        _update_neighbours(pos, stone, 1)
        stone = pos.next_stone[stone]
    return count


@kernel(inline=True)
def _update_neighbours(pos: Position, point: int, change: int) -> None:
    """Give `point` to each adjacent chain as a liberty (1) or take it away (-1), once a chain."""
    east, west = pos.head[point + 1], pos.head[point - 1]
    north, south = pos.head[point + STRIDE], pos.head[point - STRIDE]
    for head, is_new in (
        (east, east != NOWHERE),
        (west, west != east),
        (north, (north != east) & (north != west)),
        (south, (south != east) & (south != west) & (south != north)),
    ):
        pos.liberties[head] += change * is_new
        pos.liberty_xor[head] ^= point * is_new


@kernel
def _list_empty(pos: Position, point: int) -> None:
    pos.empties[pos.empty_count] = point
    pos.empty_index[point] = pos.empty_count
    pos.empty_count += 1


@kernel
def _unlist_empty(pos: Position, point: int) -> None:
    pos.empty_count -= 1
    moved = pos.empties[pos.empty_count]
    pos.empties[pos.empty_index[point]] = moved
    pos.empty_index[moved] = pos.empty_index[point]


@kernel
def replace_board(pos: Position, colours: Array[int]) -> int:
    """Replace the whole board. Returns a stone that has no liberty, or NOWHERE."""
    pos.stones_key = pos.empty_count = 0
    for point in range(POINTS):
        pos.head[point] = NOWHERE
        pos.colour[point] = EDGE if colours[point] == EDGE else EMPTY
        if colours[point] != EDGE:
            _list_empty(pos, point)
    for point in range(POINTS):
        if is_stone(colours[point]):
            add_stone(pos, point, colours[point])
    for point in range(POINTS):
        if is_stone(colours[point]) and liberties_at(pos, point) == 0:
            return point
    return NOWHERE


@kernel
def has_liberty_after(pos: Position, point: int, colour: int) -> bool:
    """Whether a stone on an empty point would have a liberty, once it had made its captures."""
    for step in SIDEWAYS:
        beside = pos.colour[point + step]
        if beside == EMPTY:
            return True
        if beside != EDGE and (beside == colour) != (liberties_at(pos, point + step) == 1):
            return True
    return False


@kernel
def captures(pos: Position, point: int, colour: int) -> bool:
    """Whether a stone on an empty point would capture."""
    for step in SIDEWAYS:
        if pos.colour[point + step] == other(colour) and liberties_at(pos, point + step) == 1:
            return True
    return False


@kernel
def stones_key_after(pos: Position, point: int, colour: int) -> int:
    """What `stones_key` would be after a stone on an empty point, with its captures or suicide."""
    survives = has_liberty_after(pos, point, colour)
    key = pos.stones_key ^ (_ZOBRIST[colour][point] if survives else 0)
    dying = other(colour) if survives else colour
    one = two = three = NOWHERE  # the chains that have been met, newest first
    for step in SIDEWAYS:
        stone = head = pos.head[point + step]
        dies = (pos.colour[point + step] == dying) & (pos.liberties[head] == 1)
        if dies & (head != one) & (head != two) & (head != three):
            for _ in range(pos.stones[head]):
                key ^= _ZOBRIST[dying][stone]
                stone = pos.next_stone[stone]
        one, two, three = head, one, two
    return key


@kernel
def keeps_two_liberties(pos: Position, point: int, colour: int) -> bool:
    """Whether a stone on an empty point would have at least two liberties, ignoring captures."""
    found = NOWHERE
    for step in SIDEWAYS:
        beside, liberty = point + step, NOWHERE
        if pos.colour[beside] == EMPTY:
            liberty = beside
        elif pos.colour[beside] == colour:
            if liberties_at(pos, beside) > 2:
                return True
            liberty = pos.liberty_xor[pos.head[beside]] ^ point
        if liberty != NOWHERE:
            if found != NOWHERE and found != liberty:
                return True
            found = liberty
    return False
