"""Heavy playouts, whose moves follow local heuristics (after MoGo: Gelly et al., 2006).

Each move is a local reply to the last one if there is any. The heuristics are tried in order:
captures and escapes from atari, nakade, fights at two liberties, and 3x3 patterns. If none applies
the move is random, but it never fills the mover's own eye and is never a pointless self-atari. So a
playout ends with only living stones, eyes and seki.
"""

from plyforge.games.go import board, tactics
from plyforge.games.go.board import EMPTY, Position, is_stone, liberties_at, other
from plyforge.games.go.ladders import is_ladder_captured_after
from plyforge.games.go.playouts.patterns3x3 import matches_3x3
from plyforge.games.go.points import AROUND, NOWHERE, PASS, SIDEWAYS
from plyforge.rules import Array, Chance, below, kernel, scratch

_MAX_REPLIES = 16


@kernel
def playout_move(pos: Position, chance: Chance) -> int:
    """Each heuristic is skipped at random, or all playouts would make the same mistakes."""
    replies, count = scratch(_MAX_REPLIES), 0
    if is_stone(pos.colour[pos.last]):
        dice = below(chance, 1 << 16)
        if dice & 15:
            count = _atari_replies(pos, replies)
        if count == 0 and dice >> 4 & 3:
            count = _nakade_replies(pos, replies)
        if count == 0 and dice >> 8 & 3:
            count = _two_liberty_replies(pos, replies)
        if count == 0 and dice >> 12 & 15:
            count = _pattern_replies(pos, replies)
    return replies[below(chance, count)] if count else random_reasonable_move(pos, chance)


@kernel
def _add_reply(pos: Position, point: int, replies: Array[int], count: int) -> int:
    """Add an empty point to the replies, unless it is a ko or a self-atari."""
    replies[count] = point
    return count + (point != pos.ko and not tactics.is_self_atari(pos, point, pos.mover))


@kernel
def _atari_replies(pos: Position, replies: Array[int]) -> int:
    """Capture the last stone if it is in atari, and save the chains that it has put in atari."""
    count = 0
    if liberties_at(pos, pos.last) == 1:
        count = _add_reply(pos, pos.liberty_xor[pos.head[pos.last]], replies, count)
    for side in range(4):
        stone = pos.last + SIDEWAYS[side]
        is_in_atari = (pos.colour[stone] == pos.mover) & (liberties_at(pos, stone) == 1)
        if is_in_atari and tactics.is_first_of_chain(pos, pos.last, side):
            head = pos.head[stone]
            capture = tactics.counter_capture(pos, head)
            if capture != NOWHERE:
                count = _add_reply(pos, capture, replies, count)
            if can_escape_atari(pos, head):
                count = _add_reply(pos, pos.liberty_xor[head], replies, count)
    if count == 0:
        count = _ignored_atari_captures(pos, replies)
    return count


@kernel
def _ignored_atari_captures(pos: Position, replies: Array[int]) -> int:
    """Capture what the mover's previous stone put in atari, if the opponent has left it there."""
    count = 0
    if pos.colour[pos.before_last] == pos.mover:
        for step in SIDEWAYS:
            stone = pos.before_last + step
            if (pos.colour[stone] == other(pos.mover)) & (liberties_at(pos, stone) == 1):
                count = _add_reply(pos, pos.liberty_xor[pos.head[stone]], replies, count)
    return count


@kernel
def can_escape_atari(pos: Position, head: int) -> bool:
    """Whether the mover's chain in atari escapes by extending, ladders included."""
    liberty = pos.liberty_xor[head]
    room = tactics.liberties_after_extension(pos, liberty, head)
    if room != 2 or liberty == pos.ko:
        return room > 2
    return not is_ladder_captured_after(pos, liberty, head)


@kernel
def _nakade_replies(pos: Position, replies: Array[int]) -> int:
    """Kill an eye space that the last stone has just closed off."""
    count = 0
    for step in SIDEWAYS:
        if pos.colour[pos.last + step] == EMPTY:
            point = tactics.vital_point(pos, pos.last + step)
            if point != NOWHERE:
                count = _add_reply(pos, point, replies, count)
    return count


@kernel
def _two_liberty_replies(pos: Position, replies: Array[int]) -> int:
    """If the last stone's chain or an adjacent one has two liberties, play where it gains more."""
    count = 0
    if liberties_at(pos, pos.last) == 2:
        count = _add_key_liberties(pos, pos.head[pos.last], replies, count)
    for side in range(4):
        stone = pos.last + SIDEWAYS[side]
        is_short = (pos.colour[stone] == pos.mover) & (liberties_at(pos, stone) == 2)
        if is_short and tactics.is_first_of_chain(pos, pos.last, side):
            count = _add_key_liberties(pos, pos.head[stone], replies, count)
    return count


@kernel
def _add_key_liberties(pos: Position, head: int, replies: Array[int], count: int) -> int:
    for liberty in tactics.two_liberties(pos, head):
        gains = tactics.liberties_after_extension(pos, liberty, head) > 2
        if gains and not tactics.is_eye(pos, liberty, pos.mover):
            count = _add_reply(pos, liberty, replies, count)
    return count


@kernel
def _pattern_replies(pos: Position, replies: Array[int]) -> int:
    count = 0
    for step in AROUND:
        point = pos.last + step
        if pos.colour[point] == EMPTY and matches_3x3(pos, point):
            count = _add_reply(pos, point, replies, count)
    return count


@kernel
def random_reasonable_move(pos: Position, chance: Chance) -> int:
    """Try a few random points, and then every point in turn, until one is reasonable."""
    if pos.empty_count == 0:
        return PASS
    index = 0
    for attempt in range(pos.empty_count + 2):
        index = below(chance, pos.empty_count) if attempt <= 2 else index + 1
        index = 0 if index == pos.empty_count else index
        if is_reasonable(pos, pos.empties[index]):
            return pos.empties[index]
    return PASS


@kernel
def is_reasonable(pos: Position, point: int) -> bool:
    """Whether an empty point is a legal move that neither fills an eye nor throws stones away."""
    if point == pos.ko or tactics.is_eye(pos, point, pos.mover):
        return False
    if not tactics.is_self_atari(pos, point, pos.mover):
        return True
    return board.has_liberty_after(pos, point, pos.mover) and tactics.is_sacrifice(
        pos, point, pos.mover
    )
