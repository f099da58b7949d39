"""The final status of stones: which are dead at the end of a game, and which are unclear.

Playout ownership gives a first estimate for every chain. The tsumego solver overrules it wherever a
group is enclosed tightly enough to be solved, which is where playouts go wrong: in seki, nakade and
bent four in the corner. A chain that is still in doubt gets tactical reading of the points near it.
If that does not decide it, or the status depends on who moves first, the chain is unclear.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.games.go.board import BLACK, Position, other
from plyforge.games.go.life import enclosures
from plyforge.games.go.life.capturing import MAX_LIBERTIES, nearby_points, zone_around
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.reading import KO_THREATS, ReadingQuery, read
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, Zone

_CLEAR = 0.6  # playouts are trusted beyond this ownership
_WEAK = 0.3  # a chain that can connect lives, unless the opponent's ownership is above this
_FEW_STONES = 2  # the fate of this few is a matter of points, and not of status
_MANY_STONES = 8
_MAX_EMPTY = 11  # the most empty points in an enclosure that is read
_NODES = 8_000
_NODES_IN_DOUBT = 100_000  # to show that a group survives, where playouts could not tell

_ATTACKED = ReadingQuery(mover=ATTACKER, prover=ATTACKER)
_DEFENDED = ReadingQuery(mover=DEFENDER, prover=ATTACKER)
_DEFENDED_WITH_THREATS = _DEFENDED._replace(ko_master=DEFENDER, threats=KO_THREATS)
_LIVING = ReadingQuery(mover=DEFENDER, prover=DEFENDER)


@dataclass(frozen=True)
class FinalStatus:
    """Sets of stones. An unclear stone is also counted as dead or alive, whichever is likelier."""

    dead: frozenset[int]
    unclear: frozenset[int] = frozenset()
    doubt: int = 0  # the points at stake in kos and other loose stones


def final_status(pos: Position, ownership: Any) -> FinalStatus:
    """`ownership` is Black's, by point, and is exactly 1 or -1 in pass-alive areas."""
    return _StatusReader(pos, ownership).run()


def _winner(zone: Zone, query: ReadingQuery, nodes: int = _NODES) -> int | None:
    return read(zone, query, nodes)


class _StatusReader:
    def __init__(self, pos: Position, ownership: Any) -> None:
        chains = self._chains = Chains(pos)
        self._ownership, self._doubt = ownership, 0
        self._safety = {
            head: self._ownership_of(chains.colours[head])[list(chains.stones(head))].mean()
            for head in chains.all()
        }
        self._unclear = {head for head, safety in self._safety.items() if abs(safety) < _CLEAR}
        self._decided = set(chains.pass_alive)  # the chains that need no more reading
        chains.dead = self._stones(head for head, safety in self._safety.items() if safety < 0)

    def run(self) -> FinalStatus:
        chains = self._chains
        # Outer groups come first. The stones in a dead group's eye live, though it can take them.
        for region in sorted(enclosures.small_regions(chains, _MAX_EMPTY), key=len, reverse=True):
            main, *others = sorted(chains.on(region), key=lambda head: -len(chains.stones(head)))
            was_dead = main in chains.dead
            self._read_enclosure(main, is_group=len(chains.stones(main)) > _FEW_STONES)
            is_overruled = was_dead != (main in chains.dead)
            for head in others:
                if is_overruled or head in self._unclear:
                    self._read_enclosure(head, is_group=is_overruled)
        for head in sorted(self._unclear - self._decided):
            self._read_tactically(head)
        return FinalStatus(chains.dead, self._stones(self._unclear), self._doubt)

    def _ownership_of(self, colour: int) -> Any:
        return self._ownership if colour == BLACK else -self._ownership

    def _stones(self, heads: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*map(self._chains.stones, heads))

    def _decide(self, head: int, is_dead: bool, is_clear: bool = True) -> None:
        chains, stones = self._chains, self._chains.stones(head)
        chains.dead = chains.dead | stones if is_dead else chains.dead - stones
        self._unclear = self._unclear - {head} if is_clear else self._unclear | {head}
        self._decided.add(head)

    def _read_enclosure(self, head: int, is_group: bool) -> None:
        """Neither side has ko threats, as in the hypothetical play of the Japanese rules.

        A chain that lives only by moving first is unclear if it `is_group`, and not just a stray.
        """
        chains, stones = self._chains, self._chains.stones(head)
        enemies = chains.on(chains.beside(stones) - stones)
        if head in self._decided or chains.dead.issuperset(enemies):
            return
        if (enclosure := enclosures.enclose(chains, head, _MAX_EMPTY)) is None:
            return
        nodes = _NODES_IN_DOUBT if is_group and head in self._unclear else _NODES
        if _winner(enclosure.pessimistic, _ATTACKED, nodes) == DEFENDER:
            self._decide(head, is_dead=False)
            for partner in self._seki_partners(enclosure, enemies):
                self._decide(partner, is_dead=False)
        elif _winner(enclosure.optimistic, _DEFENDED) == ATTACKER:
            for enemy in enemies if head not in chains.dead else ():
                self._decide(enemy, is_dead=False)
            # Under area rules bent four is played out: a ko threat that cannot be removed saves it.
            is_ko = (
                not chains.pos.counts_territory
                and is_group
                and _winner(enclosure.optimistic, _DEFENDED_WITH_THREATS) == DEFENDER
            )
            self._decide(head, is_dead=True, is_clear=not is_ko)
        elif (
            is_group
            and _winner(enclosure.pessimistic, _DEFENDED) == DEFENDER
            and _winner(enclosure.optimistic, _ATTACKED) == ATTACKER
        ):
            self._decide(head, is_dead=False, is_clear=False)

    def _seki_partners(self, enclosure: enclosures.Enclosure, enemies: list[int]) -> list[int]:
        """The chains that alone keep a surviving group from two eyes. Taking them would kill it."""
        zone = enclosure.optimistic
        inner = [
            enemy for enemy in enemies if enemy in enclosure.points and enemy not in self._decided
        ]
        if not inner or _winner(zone, _LIVING) != ATTACKER:
            return []
        partners = []
        for enemy in inner:
            without = Zone(bytearray(bytes(zone)))
            without.attackers &= ~enclosure.bits(self._chains.stones(enemy))
            partners += [enemy] if _winner(without, _LIVING) == DEFENDER else []
        return partners

    def _read_tactically(self, head: int) -> None:
        """A chain is safe if it can connect to an area that its side clearly owns."""
        chains, colour, safety = self._chains, self._chains.colours[head], self._safety[head]
        if chains.liberty_counts[head] > MAX_LIBERTIES:
            return
        owners = np.where(self._ownership_of(colour) >= _CLEAR, colour, other.function(colour))
        empty = nearby_points(chains, head)
        zone = zone_around(chains, owners.tolist(), head, empty, spared=chains.neighbours.keys())
        if zone is None:
            return
        attacked = _winner(zone, ReadingQuery(mover=ATTACKER, prover=DEFENDER))
        defended = _winner(zone, _LIVING)
        if attacked == DEFENDER:
            self._decide(head, is_dead=False)
        elif defended == ATTACKER and safety < 0:
            # A large group may have eyes, or a capturing race to win, beyond the points near it.
            self._decide(head, is_dead=True, is_clear=len(chains.stones(head)) <= _MANY_STONES)
        elif defended == DEFENDER and safety > -_WEAK:
            is_few = len(chains.stones(head)) <= _FEW_STONES
            self._decide(head, is_dead=False, is_clear=is_few)
            self._doubt += len(chains.stones(head))
