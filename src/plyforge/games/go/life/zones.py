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
from plyforge.jit import Array, Record, field, kernel, lowest_bit, words_of
from plyforge.rules import mix

MAX_BITS = 63
DEFENDER, ATTACKER = range(2)
NEUTRAL = -1
_BYTES = 8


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


class PreparedZone(Zone):
    """A zone with what a search needs of it, which is too large to make for every zone."""

    key: int
    beside: Array[int] = field(int, _BYTES << 8)  # `around`, for each value of each byte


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


def prepared(zone: Zone) -> PreparedZone:
    ready = PreparedZone(bytearray(bytes(zone).ljust(PreparedZone._dtype.itemsize, b"\0")))
    _prepare(zone, ready)
    return ready


@kernel
def _prepare(zone: Zone, ready: PreparedZone) -> None:
    for word in words_of(zone):
        ready.key = mix(ready.key + word)
    for byte in range(_BYTES):
        beside = ready.beside[byte << 8 :]
        for bits in range(1, (zone.points >> 8 * byte & 255) + 1):
            beside[bits] = beside[bits & bits - 1] | zone.neighbours[8 * byte + lowest_bit(bits)]


@kernel(inline=True)
def around(zone: PreparedZone, bits: int) -> int:
    """The points beside any of these."""
    beside = 0
    for byte in range(_BYTES):
        beside |= zone.beside[(byte << 8) + (bits >> 8 * byte & 255)]
    return beside


@kernel
def flood_bits(zone: PreparedZone, seeds: int, within: int) -> int:
    """The points of `within` that are connected, through it, to one of the `seeds` in it."""
    reached = fresh = seeds & within
    while fresh:
        fresh = around(zone, fresh) & within & ~reached
        reached |= fresh
    return reached


@kernel
def without_liberties(zone: PreparedZone, seeds: int, stones: int, empty: int, side: int) -> int:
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
