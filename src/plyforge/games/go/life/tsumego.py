"""Tsumego: the life or death of an enclosed chain, by reading its enclosure to the end.

A chain's *region* is everything that it can reach without crossing the opponent's stones. Those
stones are its wall, and are assumed safe if they have space to live elsewhere. The *enclosure* is
the region, together with the parts of the wall that lack such space or are short of liberties.
"""

from collections.abc import Iterable, Set
from typing import Literal, NamedTuple

from plyforge.games.go.board import EMPTY, Position, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.dfpn import NO_BIT, ReadingQuery, ReadingResult, read
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, NEUTRAL, Zone, cut_out
from plyforge.games.go.points import PASS

Status = Literal["alive", "dead", "ko", "seki"]

_SPACE_TO_LIVE = 8  # points; a smaller space may be a dead shape, or half of a seki
_SAFE_WALL_LIBERTIES = 3  # liberties outside the enclosure
KO_THREATS = 5  # enough for an approach ko, while a double ko uses up any number


class TsumegoResult(NamedTuple):
    """`move` achieves the status. It is None if the mover loses whatever it plays."""

    status: Status
    move: int | None


class Enclosure(NamedTuple):
    """Two zones for the same points, since what lies beyond a gap in the wall is not read.

    A defending stone that reaches a gap has escaped in `optimistic`, and has met the wall in
    `pessimistic`.
    """

    optimistic: Zone
    pessimistic: Zone
    points: list[int]  # by bit
    outer: int | None  # if there is no wall, the group in whose eye the target may lie

    def bits(self, points: Set[int]) -> int:
        return sum(1 << bit for bit, point in enumerate(self.points) if point in points)


def solve(
    chains: Chains, target: int, enclosure: Enclosure, node_limits: Iterable[int]
) -> TsumegoResult | None:
    """The status of a chain with the position's mover to play, or None if it is not proven.

    `node_limits` gives the limit of each search, for one attempt after another.
    """
    solver = _TsumegoSolver(chains.pos, enclosure, chains.pos.mover != chains.colours[target])
    for nodes in node_limits:
        solver.nodes, solver.ran_out = nodes, False
        if (result := solver.result()) is not None or not solver.ran_out:
            return result
    return None


class _TsumegoSolver:
    def __init__(self, pos: Position, enclosure: Enclosure, is_attacker_to_move: bool) -> None:
        self.nodes, self.ran_out = 0, False
        self._enclosure, self._counts_territory = enclosure, pos.counts_territory
        self._mover = ATTACKER if is_attacker_to_move else DEFENDER
        self._ko = enclosure.points.index(pos.ko) if pos.ko in enclosure.points else NO_BIT
        self._readings: dict[tuple[bytes, ReadingQuery], ReadingResult] = {}

    def result(self) -> TsumegoResult | None:
        """A status stands only if it does not depend on what lies past a gap."""
        optimistic = self._status(self._enclosure.optimistic)
        if optimistic is None or optimistic.status == "dead":
            return optimistic
        pessimistic = self._status(self._enclosure.pessimistic)
        if pessimistic is None or pessimistic.status != optimistic.status:
            return None
        return pessimistic if self._mover == DEFENDER else optimistic

    def _status(self, zone: Zone) -> TsumegoResult | None:
        """Dead and alive must hold even if the other side has all the ko threats."""
        kill = self._read(zone, ATTACKER, DEFENDER)
        if kill and kill.winner == ATTACKER:
            return self._result("dead", kill)
        life = self._read(zone, DEFENDER, ATTACKER)
        if life and life.winner == DEFENDER:
            return self._result("alive", life)
        if not (kill and life and (kill_in_ko := self._read(zone, ATTACKER, ATTACKER))):
            return None
        if kill_in_ko.winner == DEFENDER:
            return self._result("seki", kill_in_ko if self._mover == DEFENDER else life)
        return self._ko_status(zone, kill)

    def _ko_status(self, zone: Zone, kill: ReadingResult) -> TsumegoResult | None:
        if self._counts_territory:
            # Bent four: the attacker can start the ko at leisure, and the defender never can.
            at_leisure = self._answer(zone, ReadingQuery(DEFENDER, ATTACKER))
            life_in_ko = self._answer(zone, ReadingQuery(DEFENDER, DEFENDER, DEFENDER, KO_THREATS))
            if not (at_leisure and life_in_ko):
                return None
            if at_leisure.winner == life_in_ko.winner == ATTACKER:
                start = self._read(zone, ATTACKER, ATTACKER, 0)
                return self._result("dead", start) if start else None
        # The best ko is the one that the mover wins with the fewest threats.
        for threats in range(KO_THREATS + 1):
            if not (ko := self._read(zone, self._mover, self._mover, threats)):
                return None
            if ko.winner == self._mover:
                return self._result("ko", ko)
        return self._result("ko", kill)  # the defender can fight a ko only for seki

    def _read(
        self, zone: Zone, prover: int, ko_master: int, threats: int = KO_THREATS
    ) -> ReadingResult | None:
        return self._answer(zone, ReadingQuery(self._mover, prover, ko_master, threats, self._ko))

    def _answer(self, zone: Zone, query: ReadingQuery) -> ReadingResult | None:
        if (key := (bytes(zone), query)) not in self._readings:
            if (reading := read(zone, query, self.nodes)) is None:
                self.ran_out = True
                return None
            self._readings[key] = reading
        return self._readings[key]

    def _result(self, status: Status, reading: ReadingResult) -> TsumegoResult:
        if reading.winner != self._mover:
            return TsumegoResult(status, None)
        move = PASS if reading.move == NO_BIT else self._enclosure.points[reading.move]
        return TsumegoResult(status, move)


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


def enclose(chains: Chains, target: int, max_empty: int) -> Enclosure | None:
    """The enclosure of a chain, or None if it is open or has over `max_empty` empty points.

    Dead stones make no wall, and nothing lives by reaching them.
    """
    colours, dead, defender = chains.colours, chains.dead, chains.colours[target]
    attacker = other.function(defender)
    region = region_of(chains, target)
    if len(chains.empty(region)) > max_empty:
        return None

    inside, border, cramped = set(region), chains.on(chains.beside(region) - region), []

    def is_outer_space(point: int) -> bool:
        return point not in region and (colours[point] != defender or point in dead)

    for head in sorted(set(border) - chains.pass_alive):
        outer_space = chains.flood([head], is_outer_space)
        eye_space = sum(colours[point] != attacker for point in outer_space)
        if head in dead or eye_space < _SPACE_TO_LIVE:
            inside |= outer_space
            cramped.append(head)
        elif len(outside := chains.liberties(head) - region) < _SAFE_WALL_LIBERTIES:
            inside |= chains.stones(head) | outside
    gaps: set[int] = set()
    if len(chains.empty(inside)) > max_empty:  # then the weak parts of the wall are left unread
        inner = [chains.stones(head) for head in border if chains.liberties(head) <= region]
        gaps = inside.difference(region, *inner)
        inside -= gaps

    prizes = [
        head
        for head in chains.on(inside)
        if colours[head] == attacker and len(chains.stones(head)) > _SPACE_TO_LIVE
    ]
    living = [
        EMPTY if point in dead or point in gaps else colour for point, colour in enumerate(colours)
    ]
    optimistic, pessimistic = (
        cut_out(chains, [beyond if c == EMPTY else c for c in living], inside, [target], prizes)
        for beyond in (NEUTRAL, attacker)
    )
    if optimistic is None or pessimistic is None:
        return None
    has_wall = len(cramped) < len(border)
    outer = max(border, key=lambda head: len(chains.stones(head)), default=None)
    return Enclosure(optimistic[0], pessimistic[0], optimistic[1], None if has_wall else outer)
