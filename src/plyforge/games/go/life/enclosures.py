"""Choosing the zone in which an enclosed chain lives or dies.

A chain's *region* is everything that it can reach without crossing the opponent's stones. Those
stones are its wall, and are assumed safe if they have space and liberties to live elsewhere. The
*enclosure* is the region, together with the parts of the wall that do not. A *gap* is a point just
outside it that neither side is sure to hold.
"""

from collections.abc import Iterator, Set
from typing import NamedTuple

from plyforge.games.go.board import EMPTY, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.surroundings import SAFE_LIBERTIES, Surroundings, as_counted, survey
from plyforge.games.go.life.zones import ATTACKER, NEUTRAL, Zone, cut_out

MAX_EMPTY = 24  # points in an enclosure; no more could be read in any case

_SPACE_TO_LIVE = 8  # points; a smaller space may be a dead shape, or half of a seki
_PRIZE = 20  # stones; the space that fewer leave when they are captured is read
_MAX_GAPS = 6  # with more, a position is open
_POCKET = 6  # the most empty points in a space behind a gap that is taken in whole


class Enclosure(NamedTuple):
    """Two zones for the same points, since what lies beyond a gap is not read.

    A defending stone that reaches a gap has escaped in `optimistic`, and has met the wall in
    `pessimistic`.
    """

    optimistic: Zone
    pessimistic: Zone
    points: list[int]  # by bit
    inside: frozenset[int]
    gaps: frozenset[int]
    outer: int | None  # if there is no wall, the group in whose eye the target may lie

    def bits(self, points: Set[int]) -> int:
        return sum(1 << bit for bit, point in enumerate(self.points) if point in points)


def small_regions(chains: Chains, max_empty: int) -> list[set[int]]:
    """The region of each group, if it has at most `max_empty` empty points."""
    found, seen = [], set[int]()
    for head in chains.all():
        if head not in seen:
            found.append(region_of(chains, head))
            seen |= found[-1]
    return [region for region in found if len(chains.empty(region)) <= max_empty]


def region_of(chains: Chains, stone: int) -> set[int]:
    """All that a stone reaches without crossing the opponent's."""
    enemy = other.function(chains.colours[stone])
    return chains.flood([stone], lambda point: chains.colours[point] != enemy)


def is_open(chains: Chains, stone: int) -> bool:
    return len(chains.empty(region_of(chains, stone))) > MAX_EMPTY


def widening(chains: Chains, target: int) -> Iterator[Enclosure]:
    """Ever larger enclosures of a chain, for as long as a gap may matter and they can be read.

    If its region is open, they grow from the chain itself, so a wall may have holes.
    """
    is_closed = not is_open(chains, target)
    around = survey(chains, region_of(chains, target), chains.colours[target])
    region = region_of(chains, target) if is_closed else _with_whole_chains(chains, {target})
    while enclosure := _enclose(chains, target, region, MAX_EMPTY, around, is_strict=True):
        if is_closed or len(enclosure.gaps) <= _MAX_GAPS:
            yield enclosure
        wider = region | enclosure.inside | _beyond(chains, enclosure, around.unreliable)
        if wider == region or not enclosure.gaps:
            return
        region, is_closed = wider, False


def _beyond(chains: Chains, enclosure: Enclosure, unreliable: Set[int]) -> set[int]:
    """The small spaces behind the gaps, or if there are none, the gaps themselves."""

    def is_vacant(point: int) -> bool:
        is_free = chains.colours[point] == EMPTY or point in unreliable
        return is_free and point not in enclosure.inside

    spaces = [chains.flood([gap], is_vacant) for gap in chains.empty(enclosure.gaps)]
    pockets = [space for space in spaces if len(chains.empty(space)) <= _POCKET]
    return _with_whole_chains(chains, set().union(*pockets) or set(enclosure.gaps))


def _with_whole_chains(chains: Chains, points: set[int]) -> set[int]:
    """A chain comes with its liberties, since one that had none in a zone could never be taken."""
    heads = chains.on(points)
    return points.union(*map(chains.stones, heads), *map(chains.liberties, heads))


def enclose(chains: Chains, target: int, max_empty: int) -> Enclosure | None:
    """The enclosure of a chain, or None if it is open or has over `max_empty` empty points.

    It is for the count, which wants the likeliest status. So even `optimistic` lets the attacker
    rely on a gap as a liberty.
    """
    around = as_counted(chains)
    return _enclose(chains, target, region_of(chains, target), max_empty, around, is_strict=False)


def _enclose(
    chains: Chains,
    target: int,
    region: Set[int],
    max_empty: int,
    around: Surroundings,
    is_strict: bool,
) -> Enclosure | None:
    """Unreliable stones make no wall, and nothing lives by reaching them.

    If it `is_strict`, a gap is the defender's stone in `optimistic`, and so is a weak chain just
    outside. The truth then lies between the two zones.
    """
    colours, unreliable, defender = chains.colours, around.unreliable, chains.colours[target]
    attacker = other.function(defender)
    if len(chains.empty(region)) > max_empty:
        return None

    def attackers_beside(points: Set[int]) -> set[int]:
        return {h for h in chains.on(chains.beside(points) - points) if colours[h] == attacker}

    def is_outer_space(point: int) -> bool:
        return point not in region and (colours[point] != defender or point in around.dead)

    inside, border, cramped = set(region), attackers_beside(region), []
    for head in sorted(border - chains.pass_alive):
        outer_space = chains.flood([head], is_outer_space)
        eye_space = sum(colours[point] != attacker for point in outer_space)
        if head in unreliable or eye_space < _SPACE_TO_LIVE:
            inside |= outer_space
            cramped.append(head)
        elif not around.is_safe(head, attacker, outside := chains.liberties(head) - region):
            inside |= chains.stones(head) | outside
    unread: set[int] = set()
    if len(chains.empty(inside)) > max_empty:  # then the weak parts of the wall are left out
        inner = [chains.stones(head) for head in border if chains.liberties(head) <= region]
        unread = inside.difference(region, *inner)
        inside -= unread
    for head in set(chains.on(chains.beside(inside) - inside)) - chains.pass_alive:
        if is_strict and not around.is_safe(head, colours[head], chains.liberties(head) - inside):
            unread |= chains.stones(head)

    prize = _PRIZE if is_strict else _SPACE_TO_LIVE + 1
    prizes = [
        head
        for head in chains.on(inside)
        if colours[head] == attacker and len(chains.stones(head)) >= prize
    ]
    living = [
        EMPTY if point in unreliable or point in unread else colour
        for point, colour in enumerate(colours)
    ]
    optimistic, pessimistic = (
        cut_out(chains, [beyond if c == EMPTY else c for c in living], inside, [target], prizes)
        for beyond in (defender if is_strict else NEUTRAL, attacker)
    )
    if optimistic is None or pessimistic is None:
        return None
    gaps = frozenset(point for point in chains.beside(inside) - inside if living[point] == EMPTY)
    largest = max(sorted(border), key=lambda head: len(chains.stones(head)), default=None)
    outer = None if len(cramped) < len(border) else largest
    enclosure = Enclosure(
        optimistic[0], pessimistic[0], optimistic[1], frozenset(inside), gaps, outer
    )
    # A stone that would have a wall's liberties in the gaps is part of the wall.
    open_gaps = chains.empty(gaps) & around.open_space[attacker]
    roomy = {p for p in inside if len(chains.neighbours[p] & open_gaps) >= SAFE_LIBERTIES}
    enclosure.optimistic.anchors[ATTACKER] |= enclosure.bits(chains.empty(roomy))
    return enclosure
