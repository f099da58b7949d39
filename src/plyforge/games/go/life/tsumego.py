"""Life and death of an enclosed chain, by reading its enclosure to the end.

The enclosure is all that the chain can reach without crossing the opponent's stones. Those stones
are its wall, and are taken to be safe if they have room to live elsewhere. Any other, and a piece
of the wall that is short of liberties, is part of the fight.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Literal

from plyforge.games.go.board import EMPTY, Position, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.dfpn import NO_BIT, Question, Reading, read
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, NEUTRAL, Zone, cut_out
from plyforge.games.go.points import PASS

Status = Literal["alive", "dead", "ko", "seki"]

_ROOM_TO_LIVE = 8  # points; a smaller space may be a dead shape, or half of a seki
_FIRM_WALL = 3  # liberties outside the enclosure
KO_THREATS = 5  # enough for an approach ko, while a double ko uses up any number


@dataclass(frozen=True)
class Verdict:
    """`move` brings the status about. It is None where the mover loses whatever it plays."""

    status: Status
    move: int | None


@dataclass(frozen=True)
class Enclosure:
    """A zone twice over, since what lies past a gap in the wall is not read.

    In `hopeful` a stone that gets there has escaped, and in `strict` it has met the wall.
    """

    hopeful: Zone
    strict: Zone
    points: list[int]  # by bit
    outer: int | None  # if there is no wall, the group in whose eye the target may lie

    def bits(self, points: Set[int]) -> int:
        return sum(1 << bit for bit, point in enumerate(self.points) if point in points)


def solve(
    chains: Chains, target: int, enclosure: Enclosure, efforts: Iterable[int]
) -> Verdict | None:
    """The status of a chain with the position's mover to play, or None if it is not proven.

    `efforts` are the nodes for each question, in ever longer attempts.
    """
    solver = _Solver(chains.pos, enclosure, chains.pos.mover != chains.colours[target])
    for nodes in efforts:
        solver.nodes, solver.is_short = nodes, False
        if (verdict := solver.verdict()) is not None or not solver.is_short:
            return verdict
    return None


class _Solver:
    def __init__(self, pos: Position, enclosure: Enclosure, is_attacker_to_move: bool) -> None:
        self.nodes, self.is_short = 0, False
        self._enclosure, self._counts_territory = enclosure, pos.counts_territory
        self._mover = ATTACKER if is_attacker_to_move else DEFENDER
        self._ko = enclosure.points.index(pos.ko) if pos.ko in enclosure.points else NO_BIT
        self._readings: dict[tuple[bytes, Question], Reading] = {}

    def verdict(self) -> Verdict | None:
        """A status stands only if it does not depend on what lies past a gap."""
        hopeful = self._status(self._enclosure.hopeful)
        if hopeful is None or hopeful.status == "dead":
            return hopeful
        strict = self._status(self._enclosure.strict)
        if strict is None or strict.status != hopeful.status:
            return None
        return strict if self._mover == DEFENDER else hopeful

    def _status(self, zone: Zone) -> Verdict | None:
        """Dead and alive must hold even if the other side has all the ko threats."""
        kill = self._read(zone, ATTACKER, DEFENDER)
        if kill and kill.winner == ATTACKER:
            return self._verdict("dead", kill)
        life = self._read(zone, DEFENDER, ATTACKER)
        if life and life.winner == DEFENDER:
            return self._verdict("alive", life)
        if not (kill and life and (kill_in_ko := self._read(zone, ATTACKER, ATTACKER))):
            return None
        if kill_in_ko.winner == DEFENDER:
            return self._verdict("seki", kill_in_ko if self._mover == DEFENDER else life)
        return self._ko_status(zone, kill)

    def _ko_status(self, zone: Zone, kill: Reading) -> Verdict | None:
        if self._counts_territory:
            # Bent four: the attacker can start the ko at leisure, and the defender never can.
            at_leisure = self._ask(zone, Question(DEFENDER, ATTACKER))
            life_in_ko = self._ask(zone, Question(DEFENDER, DEFENDER, DEFENDER, KO_THREATS))
            if not (at_leisure and life_in_ko):
                return None
            if at_leisure.winner == life_in_ko.winner == ATTACKER:
                start = self._read(zone, ATTACKER, ATTACKER, 0)
                return self._verdict("dead", start) if start else None
        # The best ko is the one that the mover wins with the fewest threats.
        for threats in range(KO_THREATS + 1):
            if not (ko := self._read(zone, self._mover, self._mover, threats)):
                return None
            if ko.winner == self._mover:
                return self._verdict("ko", ko)
        return self._verdict("ko", kill)  # the defender can fight a ko only for seki

    def _read(
        self, zone: Zone, prover: int, ko_master: int, threats: int = KO_THREATS
    ) -> Reading | None:
        return self._ask(zone, Question(self._mover, prover, ko_master, threats, self._ko))

    def _ask(self, zone: Zone, question: Question) -> Reading | None:
        if (key := (bytes(zone), question)) not in self._readings:
            if (reading := read(zone, question, self.nodes)) is None:
                self.is_short = True
                return None
            self._readings[key] = reading
        return self._readings[key]

    def _verdict(self, status: Status, reading: Reading) -> Verdict:
        if reading.winner != self._mover:
            return Verdict(status, None)
        return Verdict(
            status, PASS if reading.move == NO_BIT else self._enclosure.points[reading.move]
        )


def rooms(chains: Chains, most_empty: int) -> list[set[int]]:
    """The room of each group that has at most so many empty points in it."""
    found, seen = [], set[int]()
    for head in chains.all():
        if head not in seen:
            found.append(room_of(chains, head))
            seen |= found[-1]
    return [room for room in found if len(chains.empty(room)) <= most_empty]


def room_of(chains: Chains, stone: int) -> set[int]:
    """All that a stone reaches without crossing the opponent's."""
    enemy = other.function(chains.colours[stone])
    return chains.flood([stone], lambda point: chains.colours[point] != enemy)


def enclose(chains: Chains, target: int, most_empty: int) -> Enclosure | None:
    """The enclosure of a chain, or None if it is open or has over `most_empty` empty points.

    Dead stones make no wall, and nothing lives by reaching them.
    """
    colours, dead, defender = chains.colours, chains.dead, chains.colours[target]
    attacker = other.function(defender)
    room = room_of(chains, target)
    if len(chains.empty(room)) > most_empty:
        return None

    inside, border, cramped = set(room), chains.on(chains.beside(room) - room), []

    def is_home(point: int) -> bool:
        return point not in room and (colours[point] != defender or point in dead)

    for head in sorted(set(border) - chains.pass_alive):
        home = chains.flood([head], is_home)
        if head in dead or sum(colours[point] != attacker for point in home) < _ROOM_TO_LIVE:
            inside |= home
            cramped.append(head)
        elif len(outside := chains.liberties(head) - room) < _FIRM_WALL:
            inside |= chains.stones(head) | outside
    gaps: set[int] = set()
    if len(chains.empty(inside)) > most_empty:  # then the weak parts of the wall are left unread
        inner = [chains.stones(head) for head in border if chains.liberties(head) <= room]
        gaps = inside.difference(room, *inner)
        inside -= gaps

    prizes = [
        head
        for head in chains.on(inside)
        if colours[head] == attacker and len(chains.stones(head)) > _ROOM_TO_LIVE
    ]
    living = [
        EMPTY if point in dead or point in gaps else colour for point, colour in enumerate(colours)
    ]
    hopeful, strict = (
        cut_out(chains, [beyond if c == EMPTY else c for c in living], inside, [target], prizes)
        for beyond in (NEUTRAL, attacker)
    )
    if hopeful is None or strict is None:
        return None
    has_wall = len(cramped) < len(border)
    outer = max(border, key=lambda head: len(chains.stones(head)), default=None)
    return Enclosure(hopeful[0], strict[0], hopeful[1], None if has_wall else outer)
