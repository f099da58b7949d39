"""Rollouts that look enough like Go for their results to mean something.

Each move answers the last one if it can: first ataris, then eye space, then chains short of
liberties, then shapes. Failing all of those it is random, but never fills the mover's own eye or
gives stones away for nothing. So a rollout ends with only living stones, eyes and seki.
"""

from plyforge.core.rollouts import Playout, record_move
from plyforge.games.go.board import (
    EMPTY,
    Position,
    can_breathe,
    is_stone,
    liberties_at,
    other,
)
from plyforge.games.go.ladders import is_caught_after
from plyforge.games.go.playouts.patterns3x3 import is_urgent
from plyforge.games.go.points import DIAGONALS, NOWHERE, PASS, SIDEWAYS
from plyforge.games.go.rules import play
from plyforge.games.go.tactics import (
    counter_capture,
    is_eye,
    is_first_of_chain,
    is_sacrifice,
    is_self_atari,
    one_liberty,
    room_after,
    vital_point,
)
from plyforge.rules import Array, Chance, below, kernel, scratch

_MOST_ANSWERS = 16
_AROUND = SIDEWAYS + DIAGONALS


@kernel
def play_out(pos: Position, playout: Playout) -> None:
    """Play until both sides pass, whatever passes came before."""
    pos.passes = 0
    for _ in range(3 * pos.size * pos.size):  # several kos can be fought for ever
        move = sensible_move(pos, playout.chance)
        if move != PASS:
            record_move(playout, pos, move)
        play(pos, move)
        if pos.passes == 2:
            break


@kernel
def sensible_move(pos: Position, chance: Chance) -> int:
    """Each kind of answer is sometimes skipped, or rollouts would all make the same mistakes."""
    answers, count = scratch(_MOST_ANSWERS), 0
    if is_stone(pos.colour[pos.last]):
        dice = below(chance, 1 << 16)
        if dice & 15:
            count = _answer_ataris(pos, answers)
        if count == 0 and dice >> 4 & 3:
            count = _take_vital_points(pos, answers)
        if count == 0 and dice >> 8 & 3:
            count = _fight_for_liberties(pos, answers)
        if count == 0 and dice >> 12 & 15:
            count = _make_shape(pos, answers)
    return answers[below(chance, count)] if count else any_move(pos, chance)


@kernel
def _offer(pos: Position, point: int, answers: Array[int], count: int) -> int:
    """Add an empty point to the answers, unless it is a ko or a self-atari."""
    answers[count] = point
    return count + (point != pos.ko and not is_self_atari(pos, point, pos.mover))


@kernel
def _answer_ataris(pos: Position, answers: Array[int]) -> int:
    """Capture the last stone if it is in atari, and save the chains that it has put in atari."""
    count = 0
    if liberties_at(pos, pos.last) == 1:
        count = _offer(pos, pos.liberty_xor[pos.head[pos.last]], answers, count)
    for side in range(4):
        stone = pos.last + SIDEWAYS[side]
        is_in_atari = (pos.colour[stone] == pos.mover) & (liberties_at(pos, stone) == 1)
        if is_in_atari and is_first_of_chain(pos, pos.last, side):
            head = pos.head[stone]
            capture = counter_capture(pos, head)
            if capture != NOWHERE:
                count = _offer(pos, capture, answers, count)
            if can_run(pos, head):
                count = _offer(pos, pos.liberty_xor[head], answers, count)
    if count == 0:
        count = _capture_abandoned(pos, answers)
    return count


@kernel
def _capture_abandoned(pos: Position, answers: Array[int]) -> int:
    """Capture what the mover's previous stone put in atari, if the opponent has left it there."""
    count = 0
    if pos.colour[pos.before_last] == pos.mover:
        for step in SIDEWAYS:
            stone = pos.before_last + step
            if (pos.colour[stone] == other(pos.mover)) & (liberties_at(pos, stone) == 1):
                count = _offer(pos, pos.liberty_xor[pos.head[stone]], answers, count)
    return count


@kernel
def can_run(pos: Position, head: int) -> bool:
    """Whether the mover's chain in atari gets away by extending."""
    liberty = pos.liberty_xor[head]
    room = room_after(pos, liberty, head)
    if room != 2 or liberty == pos.ko:
        return room > 2
    return not is_caught_after(pos, liberty, head)


@kernel
def _take_vital_points(pos: Position, answers: Array[int]) -> int:
    """Kill an eye space that the last stone has just closed off."""
    count = 0
    for step in SIDEWAYS:
        if pos.colour[pos.last + step] == EMPTY:
            point = vital_point(pos, pos.last + step)
            if point != NOWHERE:
                count = _offer(pos, point, answers, count)
    return count


@kernel
def _fight_for_liberties(pos: Position, answers: Array[int]) -> int:
    """If the last stone's chain or one beside it has two liberties, take one that leads out."""
    count = 0
    if liberties_at(pos, pos.last) == 2:
        count = _offer_ways_out(pos, pos.head[pos.last], answers, count)
    for side in range(4):
        stone = pos.last + SIDEWAYS[side]
        is_short = (pos.colour[stone] == pos.mover) & (liberties_at(pos, stone) == 2)
        if is_short and is_first_of_chain(pos, pos.last, side):
            count = _offer_ways_out(pos, pos.head[stone], answers, count)
    return count


@kernel
def _offer_ways_out(pos: Position, head: int, answers: Array[int], count: int) -> int:
    first = one_liberty(pos, head)
    for liberty in (first, first ^ pos.liberty_xor[head]):
        if room_after(pos, liberty, head) > 2 and not is_eye(pos, liberty, pos.mover):
            count = _offer(pos, liberty, answers, count)
    return count


@kernel
def _make_shape(pos: Position, answers: Array[int]) -> int:
    count = 0
    for step in _AROUND:
        point = pos.last + step
        if pos.colour[point] == EMPTY and is_urgent(pos, point):
            count = _offer(pos, point, answers, count)
    return count


@kernel
def any_move(pos: Position, chance: Chance) -> int:
    """A few random points, and then each in turn, until one is reasonable."""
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
    if point == pos.ko or is_eye(pos, point, pos.mover):
        return False
    if not is_self_atari(pos, point, pos.mover):
        return True
    return can_breathe(pos, point, pos.mover) and is_sacrifice(pos, point, pos.mover)
