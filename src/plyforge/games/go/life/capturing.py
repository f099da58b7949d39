"""The zone for tactical reading: whether a chain that is short of liberties can be captured."""

import heapq
from collections.abc import Sequence, Set

from plyforge.games.go.board import EMPTY
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.zones import Zone, cut_out

MAX_LIBERTIES = 6  # a chain with more is not read
_POINTS = 12  # the most empty points in such a zone
_REACH = 6  # their greatest distance from the chain, at 2 for a step
_WEAK_FRIEND, _WEAK_ENEMY = 3, 2  # liberties
_SACRIFICE = 2  # this many stones inside their own territory are no loss: the captors die anyway
_PRIZE = 4  # capturing an attacking chain of this many stones saves the targets


def nearby_points(chains: Chains, head: int) -> set[int]:
    """The empty points nearest to a chain. All liberties of a nearby weak chain count as near."""
    colours, heads = chains.colours, chains.heads
    chosen: set[int] = set()
    seen, queue = set(), [(0, head)]
    while queue and len(chosen) < _POINTS:
        distance, point = heapq.heappop(queue)
        if point in seen or distance > _REACH:
            continue
        seen.add(point)
        if is_empty := colours[point] == EMPTY:
            chosen.add(point)
        for near in chains.neighbours[point] if is_empty else chains.beside(chains.stones(point)):
            if colours[near] == EMPTY:
                heapq.heappush(queue, (distance + 2 * is_empty, near))
            elif heads[near] not in seen:
                weak = _WEAK_FRIEND if colours[near] == colours[head] else _WEAK_ENEMY
                count = chains.liberty_counts[heads[near]]
                if count <= (MAX_LIBERTIES if near in chains.dead else weak):
                    heapq.heappush(queue, (distance + min(count, 3), heads[near]))
    return chosen


def is_expendable(chains: Chains, owners: Sequence[int], head: int) -> bool:
    stones, colour = chains.stones(head), chains.colours[head]
    return len(stones) <= _SACRIFICE and all(owners[p] == colour for p in chains.beside(stones))


def zone_around(
    chains: Chains, owners: Sequence[int], head: int, empty: Set[int], spared: Set[int]
) -> Zone | None:
    """The zone of a chain and the `empty` points near it, or None if it is too large.

    Living chains of its colour in the zone are targets too, unless they have `spared` stones.
    """
    inside, targets, prizes = empty | chains.stones(head), {head}, []
    for chain in chains.on(chains.beside(inside)):
        if chains.liberty_counts[chain] > len(empty) and chain not in chains.dead:
            continue
        stones, liberties = chains.stones(chain), chains.liberties(chain)
        if chain in chains.dead:
            inside |= stones if liberties & empty else set()
        elif liberties <= empty:
            inside |= stones
            if chains.colours[chain] != chains.colours[head]:
                prizes += [chain] if len(stones) >= _PRIZE else []
            elif not stones & spared and not is_expendable(chains, owners, chain):
                targets.add(chain)
    cut = cut_out(chains, owners, inside, targets, prizes)
    return None if cut is None else cut[0]
