"""A zone: a small part of the board, cut out so that a fight in it can be read to the end.

The defender has *targets*, which the attacker wants to capture. All outside the zone is frozen: a
point there is a stone of its owner's that cannot be captured or, if it has no owner, a liberty
that cannot be filled. So a chain that touches its own side's outside, or a neutral one, is safe.

Each point of a zone is one bit of an integer, and a position is two such integers. A chain whose
capture would end the fight takes just one bit, however large it is.
"""

from collections.abc import Collection, Sequence

import numpy as np

from plyforge.games.go.board import EDGE, EMPTY, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.points import SIDEWAYS
from plyforge.jit import Array, Record, field, kernel, lowest_bit, popcount, scratch

MOST_BITS = 63
DEFENDER, ATTACKER = range(2)
NEUTRAL = -1


class Zone(Record):
    """Each integer is a set of bits."""

    points: int
    defenders: int
    attackers: int
    targets: int
    prizes: int  # the attacker's chains whose capture saves the targets
    merged: int  # those that stand for several stones
    anchors: Array[int] = field(int, 2)  # by side: where its stone is safe, by touching the outside
    neighbours: Array[int] = field(int, MOST_BITS)  # by bit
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
    stand_in = {p: heads[p] if heads[p] in targets or heads[p] in prizes else p for p in inside}
    points = sorted(set(stand_in.values()))
    if len(points) > MOST_BITS:
        return None
    index_of = {point: index for index, point in enumerate(points)}
    defender = colours[min(targets)]
    neighbours, anchors = [0] * MOST_BITS, [0, 0]
    for point in inside:
        index = index_of[stand_in[point]]
        for step in SIDEWAYS:
            if (beside := point + step) in stand_in:
                neighbours[index] |= 1 << index_of[stand_in[beside]]
            elif colours[beside] != EDGE:
                anchors[DEFENDER] |= (owners[beside] != other.function(defender)) << index
                anchors[ATTACKER] |= (owners[beside] != defender) << index

    def bits(chosen: Collection[int]) -> int:
        return sum(1 << index_of[point] for point in chosen)

    zone = Zone()
    zone.points, zone.targets, zone.prizes = bits(points), bits(targets), bits(prizes)
    zone.defenders = bits([p for p in points if colours[p] == defender])
    zone.attackers = bits([p for p in points if colours[p] not in (EMPTY, defender)])
    zone.merged = bits({head for point, head in stand_in.items() if head != point})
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
def spread(zone: Zone, seeds: int, within: int) -> int:
    """The points of `within` that are connected, through it, to one of the `seeds` in it."""
    reached = fresh = seeds & within
    while fresh:
        fresh = around(zone, fresh) & within & ~reached
        reached |= fresh
    return reached


@kernel
def smothered(zone: Zone, seeds: int, stones: int, empty: int, side: int) -> int:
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
    """Whether each target is anchored or pass-alive. This is Benson's algorithm, as in `life`."""
    anchored = spread(zone, zone.anchors[DEFENDER], defenders)
    if not zone.targets & ~anchored:
        return True
    rest = zone.points & ~defenders
    rest &= ~spread(zone, zone.anchors[ATTACKER], rest)
    needs_touch = rest if zone.allows_suicide else rest & ~attackers
    eyes, count = scratch(MOST_BITS), 0
    while rest:
        eyes[count] = spread(zone, rest & -rest, rest)
        rest &= ~eyes[count]
        count += 1

    alive = defenders
    while count >= 2 and not zone.targets & ~alive:
        before, untried = alive, alive & ~anchored
        while untried:
            chain = spread(zone, untried & -untried, defenders)
            untried &= ~chain
            touched, served = around(zone, chain), 0
            for eye in eyes[:count]:
                if eye & touched and not eye & needs_touch & ~touched:
                    served += not around(zone, eye) & defenders & ~alive
            alive &= ~chain if served < 2 else alive
        if alive == before:
            return True
    return False


@kernel
def may_become_safe(zone: Zone, attackers: int) -> bool:
    """False if the targets can reach no anchor and no prize, and have no room for two eyes."""
    wall = spread(zone, zone.anchors[ATTACKER], attackers)
    room = spread(zone, zone.targets, zone.points & ~wall)
    if room & (zone.anchors[DEFENDER] | zone.prizes):
        return True
    eyes = room & ~zone.targets & ~zone.anchors[ATTACKER] & ~around(zone, wall)
    return popcount(eyes) > 2 or (popcount(eyes) == 2 and not around(zone, eyes) & eyes)
