"""A zone is a small part of the board, cut out so that a fight in it can be read to the end.

The defender has *targets*, which the attacker wants to capture. Everything outside the zone is
frozen. A point there is either a stone that cannot be captured or, if it has no owner, a liberty
that cannot be filled. A point of the zone that touches a side's outside stones, or a neutral point,
is an *anchor* for that side: a chain on it is safe.

Each point of a zone is one bit of an integer, so a position is two bitboards. A chain whose capture
would end the fight takes just one bit, however large it is.
"""

from collections.abc import Collection, Sequence

import numpy as np

from plyforge.games.go.board import EDGE, EMPTY, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.points import SIDEWAYS
from plyforge.jit import Array, Record, field, kernel, lowest_bit, popcount, scratch

MAX_BITS = 63
DEFENDER, ATTACKER = range(2)
NEUTRAL = -1


class Zone(Record):
    """Each integer is a bitboard."""

    points: int
    defenders: int
    attackers: int
    targets: int
    prizes: int  # the attacker's chains whose capture saves the targets
    merged: int  # the bits that stand for several stones
    anchors: Array[int] = field(int, 2)  # by side: where its stone is safe, by touching the outside
    neighbours: Array[int] = field(int, MAX_BITS)  # by bit
    allows_suicide: bool


def cut_out(
    chains: Chains,
    owners: Sequence[int],
    inside: Collection[int],
    targets: Collection[int],
    prizes: Collection[int] = (),
) -> tuple[Zone, list[int]] | None:
    """A zone and the point of each of its bits, or None if it would need too many.

    `inside` holds whole chains, of which `targets` and `prizes` are heads. `owners` has a colour or
    NEUTRAL for each point outside.
    """
    colours, heads = chains.colours, chains.heads
    merged = {*targets, *prizes}
    representative = {p: heads[p] if heads[p] in merged else p for p in inside}
    points = sorted(set(representative.values()))
    if len(points) > MAX_BITS:
        return None
    index_of = {point: index for index, point in enumerate(points)}
    defender = colours[min(targets)]
    neighbours, anchors = [0] * MAX_BITS, [0, 0]
    for point in inside:
        index = index_of[representative[point]]
        for step in SIDEWAYS:
            if (beside := point + step) in representative:
                neighbours[index] |= 1 << index_of[representative[beside]]
            elif colours[beside] != EDGE:
                anchors[DEFENDER] |= (owners[beside] != other.function(defender)) << index
                anchors[ATTACKER] |= (owners[beside] != defender) << index

    def bits(chosen: Collection[int]) -> int:
        return sum(1 << index_of[point] for point in chosen)

    zone = Zone()
    zone.points, zone.targets, zone.prizes = bits(points), bits(targets), bits(prizes)
    zone.defenders = bits([p for p in points if colours[p] == defender])
    zone.attackers = bits([p for p in points if colours[p] not in (EMPTY, defender)])
    zone.merged = bits({head for point, head in representative.items() if head != point})
    zone.anchors, zone.neighbours = np.array(anchors), np.array(neighbours)
    zone.allows_suicide = chains.pos.allows_suicide
    return zone, points


@kernel
def around(zone: Zone, bits: int) -> int:
    """The points beside any of these."""
    beside = 0
    while bits:
        beside |= zone.neighbours[lowest_bit(bits)]
        bits &= bits - 1
    return beside


@kernel
def flood_bits(zone: Zone, seeds: int, within: int) -> int:
    """The points of `within` that are connected, through it, to one of the `seeds` in it."""
    reached = fresh = seeds & within
    while fresh:
        fresh = around(zone, fresh) & within & ~reached
        reached |= fresh
    return reached


@kernel
def without_liberties(zone: Zone, seeds: int, stones: int, empty: int, side: int) -> int:
    """Those of a side's chains through `seeds` that have no liberty."""
    found, seeds = 0, seeds & stones
    while seeds:
        chain = fresh = seeds & -seeds
        while fresh and not fresh & zone.anchors[side]:
            beside = around(zone, fresh)
            if beside & empty:
                break
            fresh = beside & stones & ~chain
            chain |= fresh
        found |= 0 if fresh else chain
        seeds &= ~chain
    return found


@kernel
def is_safe(zone: Zone, defenders: int, attackers: int) -> bool:
    """Whether each target is anchored or pass-alive. This is Benson's algorithm, as in `benson`."""
    anchored = flood_bits(zone, zone.anchors[DEFENDER], defenders)
    if not zone.targets & ~anchored:
        return True
    rest = zone.points & ~defenders
    rest &= ~flood_bits(zone, zone.anchors[ATTACKER], rest)
    needs_touch = rest if zone.allows_suicide else rest & ~attackers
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


@kernel
def may_become_safe(zone: Zone, attackers: int) -> bool:
    """False if the targets can reach no anchor and no prize, and have no room for two eyes."""
    wall = flood_bits(zone, zone.anchors[ATTACKER], attackers)
    room = flood_bits(zone, zone.targets, zone.points & ~wall)
    if room & (zone.anchors[DEFENDER] | zone.prizes):
        return True
    eyes = room & ~zone.targets & ~zone.anchors[ATTACKER] & ~around(zone, wall)
    return popcount(eyes) > 2 or (popcount(eyes) == 2 and not around(zone, eyes) & eyes)
