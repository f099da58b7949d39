"""Static analysis of a zone: what its eyes and eye space show without a search.

The *wall* is the attacker's anchored stones, and the *room* is all that the targets reach without
crossing it. A point beside the wall is *exposed*: the attacker can always play there in safety, so
it is never part of an eye.
"""

from typing import NamedTuple

from plyforge.games.go.life.zones import (
    ATTACKER,
    DEFENDER,
    MAX_BITS,
    PreparedZone,
    around,
    flood_bits,
)
from plyforge.jit import kernel, lowest_bit, popcount, scratch

_SMALL_SPACE = 6  # in more points than this, false eyes are not worth looking for
_HOPELESS_EYE = 10  # as a cost in `_cost_of_two_eyes`


class Group(NamedTuple):
    """The defender's side of a position. Each field is a bitboard."""

    defenders: int
    attackers: int
    chain: int  # the targets, and the stones that are joined to them
    liberties: int  # of that chain
    empty: int  # in the room
    exposed: int
    space: int  # the points that may yet be part of an eye
    ways_out: int  # the defender's anchors and the prizes, as far as they are in the room


@kernel
def is_safe(zone: PreparedZone, defenders: int, attackers: int) -> bool:
    """Whether each target is anchored or pass-alive. This is Benson's algorithm, as in `benson`."""
    anchored = flood_bits(zone, zone.anchors[DEFENDER], defenders)
    if not zone.targets & ~anchored:
        return True
    rest = zone.points & ~defenders
    needs_touch = rest if zone.allows_suicide else rest & ~attackers
    untouched = needs_touch & ~around(zone, defenders)
    rest &= ~flood_bits(zone, zone.anchors[ATTACKER] | untouched, rest)
    eyes, count = scratch(MAX_BITS), 0
    while rest:
        eyes[count] = flood_bits(zone, rest & -rest, rest)
        rest &= ~eyes[count]
        count += 1

    alive = defenders
    while count >= 2 and not zone.targets & ~alive:
        before, untried = alive, alive & ~anchored
        while untried:
            chain = flood_bits(zone, untried & -untried, defenders)
            untried &= ~chain
            touched, vital_regions = around(zone, chain), 0
            for eye in eyes[:count]:
                if eye & touched and not eye & needs_touch & ~touched:
                    vital_regions += not around(zone, eye) & defenders & ~alive
            alive &= ~chain if vital_regions < 2 else alive
        if alive == before:
            return True
    return False


@kernel(inline=True)
def group_in(zone: PreparedZone, defenders: int, attackers: int, must_capture: bool) -> Group:
    """An attacker who `must_capture` may free the points under other stones on the way.

    One who need not can pass for ever, and then only suicide frees them.
    """
    wall = flood_bits(zone, zone.anchors[ATTACKER], attackers)
    chain = flood_bits(zone, zone.targets, defenders)
    room = flood_bits(zone, chain, zone.points & ~wall)
    empty = room & ~defenders & ~attackers
    exposed = zone.anchors[ATTACKER] | around(zone, wall)
    staying = chain if must_capture or zone.allows_suicide else defenders
    space = _without_false_eyes(zone, room & ~staying & ~exposed, room, chain)
    liberties, ways_out = around(zone, chain) & empty, room & (zone.anchors[DEFENDER] | zone.prizes)
    return Group(defenders, attackers & room, chain, liberties, empty, exposed, space, ways_out)


@kernel
def _without_false_eyes(zone: PreparedZone, space: int, room: int, chain: int) -> int:
    """An eye space, less each point that cuts off a part of the room that has no other eye space.

    Whatever the defender plays in such a part ends with that point as its last liberty.
    """
    doubtful = space & around(zone, room & ~chain) if popcount(space) <= _SMALL_SPACE else 0
    untried = doubtful
    while untried:
        bit = untried & -untried
        untried ^= bit
        if flood_bits(zone, space ^ bit, room ^ bit) != room ^ bit:
            space ^= bit
            untried = doubtful & space
    return space


@kernel(inline=True)
def is_lost(zone: PreparedZone, group: Group, must_capture: bool, may_capture: bool) -> bool:
    """Whether the targets can be taken at once, or have no way out and room for just one eye.

    The attacker then fills the exposed points, takes whatever hangs on a false eye, and ends with
    the eye itself. A ko on the way only delays that, as the defender gains nothing by winning it.
    """
    is_lone = zone.targets & ~zone.merged & ~around(zone, group.defenders) != 0  # it may retake
    is_in_atari = popcount(group.liberties) == 1 and not group.chain & zone.anchors[DEFENDER]
    if is_in_atari and may_capture and not is_lone:
        return True
    if group.ways_out or (must_capture and is_lone):
        return False
    if _is_small_eye(zone, group.space):
        return True
    # Nakade: the rest of the space lies between the chain and stones on its vital points. Around
    # one stone that is death. Around two it may be seki.
    inside = group.space & group.attackers
    if not _is_small_eye(zone, inside) or (must_capture and popcount(inside) > 1):
        return False
    return not group.space & ~inside & ~(around(zone, inside) & around(zone, group.chain))


@kernel(inline=True)
def _is_small_eye(zone: PreparedZone, points: int) -> bool:
    """At most one point, or two side by side."""
    return popcount(points) < 2 or (popcount(points) == 2 and around(zone, points) & points != 0)


@kernel(inline=True)
def health(zone: PreparedZone, group: Group) -> int:
    """A guess at the log odds that the defender wins, in tenths. It only orders the search."""
    race = 0
    if zone.prizes:
        race = 10 * max(4 - popcount(around(zone, zone.prizes) & group.empty), 0)
    safe = flood_bits(zone, zone.anchors[DEFENDER], group.defenders)
    links = (zone.anchors[DEFENDER] | around(zone, safe)) & group.empty
    if links & (group.liberties | around(zone, group.liberties)) or popcount(zone.targets) > 1:
        return race + _health_of_links(zone, group, group.chain & ~safe, links)
    return race + _health_of_eyes(zone, group)


@kernel(inline=True)
def _health_of_links(zone: PreparedZone, group: Group, unsafe: int, links: int) -> int:
    """Each chain must yet connect to safety, through one of the `links`, before it is caught."""
    total = 30
    while unsafe:
        chain = flood_bits(zone, unsafe & -unsafe, unsafe)
        unsafe &= ~chain
        liberties = around(zone, chain) & group.empty
        friends = flood_bits(zone, around(zone, liberties), group.defenders)
        reach = around(zone, liberties | friends) & ~liberties
        ways = 15 * min(popcount(links & liberties), 2) + 8 * min(popcount(links & reach), 2)
        total -= max(50 - 12 * popcount(liberties) - ways, 5)
    return total


@kernel(inline=True)
def _health_of_eyes(zone: PreparedZone, group: Group) -> int:
    """Points that the attacker cannot reach in one move are the best eye space."""
    space = group.space & ~group.defenders
    inner = space & ~around(zone, group.exposed & group.empty)
    return (
        6 * (min(popcount(inner), 8) + popcount(inner & around(zone, group.defenders)))
        + 7 * min(popcount(group.liberties), 4)
        - 5 * _cost_of_two_eyes(zone, group, space)
        - 4 * popcount(space & around(zone, group.attackers))
        - 2 * (min(popcount(space), 10) + popcount(group.empty))
        - 8
    )


@kernel(inline=True)
def _cost_of_two_eyes(zone: PreparedZone, group: Group, space: int) -> int:
    """Roughly the half-moves that close the two cheapest points of a space, if unopposed."""
    total = 0
    for _ in range(2):
        cheapest, least, untried = 0, _HOPELESS_EYE, space
        while untried:
            beside = zone.neighbours[lowest_bit(untried)]
            unjoined = popcount(beside & ~group.chain) + popcount(beside & ~group.defenders)
            cost = unjoined + 2 * popcount(beside & group.attackers)
            if cost < least:
                cheapest, least = untried & -untried, cost
            untried &= untried - 1
        total += least
        space &= ~cheapest & ~around(zone, cheapest)
    return total
