"""Tsumego: the status of an enclosed chain, from the fights that each side can win.

    dead    The attacker captures it, though the defender has the ko threats.
    ko      The attacker captures it if it has the ko threats, and not if the defender has them.
    seki    The attacker cannot capture it even with them, but can keep it from two eyes, and
            either side can bring play to rest.
    alive   The defender makes two eyes, though the attacker has the ko threats.

Whatever a status grants to one side is read in the zone in which the gaps favour the other.

The side that "has the ko threats" has one for each empty point of the enclosure, which is where its
opponent must find every approach move and every local threat.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

from plyforge.games.go.board import Position
from plyforge.games.go.life import fights
from plyforge.games.go.life.enclosures import Enclosure
from plyforge.games.go.life.fights import NO_BIT, Fight
from plyforge.games.go.life.reading import KO_THREATS, Reader, ReadingQuery, static_winner
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, Zone
from plyforge.games.go.points import PASS
from plyforge.jit import clone

T = TypeVar("T")
Status = Literal["alive", "dead", "ko", "seki"]

_FIRST_SLICE, _LONGEST_SLICE = 250, 16_000  # nodes
_LINE_PLIES = 9


class ReadingLimitReached(Exception):
    """A limit was reached before the answer. Any message says what is known."""


class EndlessCycle(Exception):
    """The chain neither lives nor is captured, and one side can keep play from coming to rest."""


class Goal(NamedTuple):
    """What the prover must achieve in a zone, and who has how many ko threats meanwhile."""

    zone: Zone
    prover: int
    ko_master: int
    threats: int
    threats_lapse: bool = False
    for_seki: bool = False


class LifeVerdict(NamedTuple):
    """The side to move achieves the status by winning the fight for `goal`, if it can."""

    status: Status
    goal: Goal


class Tsumego:
    """An enclosure in a position, after some `moves` inside it. All moves are points or PASS.

    `allowance` is asked before each slice of search. It takes the nodes that are wanted, and
    returns those that may be spent or raises ReadingLimitReached.
    """

    def __init__(
        self,
        reader: Reader,
        allowance: Callable[[int], int],
        pos: Position,
        defender: int,
        enclosure: Enclosure,
        moves: Sequence[int] = (),
    ) -> None:
        self._reader, self._allowance, self._enclosure = reader, allowance, enclosure
        self._counts_territory = pos.counts_territory
        self._first_mover = DEFENDER if pos.mover == defender else ATTACKER
        self._mover = (self._first_mover + len(moves)) % 2
        self._ko = enclosure.points.index(pos.ko) if pos.ko in enclosure.points else NO_BIT
        self._moves = [NO_BIT if move == PASS else enclosure.points.index(move) for move in moves]
        zone = enclosure.optimistic
        self._threats = max((zone.points ^ zone.defenders ^ zone.attackers).bit_count(), KO_THREATS)
        self._winners: dict[bytes, int] = {}

    def verdict(self) -> LifeVerdict | None:
        """None if the status depends on what lies beyond a gap. It may raise EndlessCycle."""
        hopeful, grim = self._enclosure.optimistic, self._enclosure.pessimistic
        kill = Goal(hopeful, ATTACKER, DEFENDER, self._threats)
        kill_in_ko = Goal(hopeful, ATTACKER, ATTACKER, self._threats)
        life = Goal(grim, DEFENDER, ATTACKER, self._threats)
        if self._is_achieved(kill, unless=life):
            return LifeVerdict("dead", kill)
        if self._is_achieved(kill_in_ko, unless=life):
            # Bent four: a ko that only the attacker can start waits until the game is over.
            kill = kill._replace(threats_lapse=self._counts_territory)
            if self._is_achieved(kill):
                return LifeVerdict("dead", kill)
            if self._is_achieved(kill._replace(zone=grim)):
                return None
            return LifeVerdict("ko", self._best_ko())
        if self._is_achieved(life):
            return LifeVerdict("alive", life)
        best_life, best_kill = life._replace(zone=hopeful), kill_in_ko._replace(zone=grim)
        if self._is_achieved(best_life) or self._is_achieved(best_kill):
            return None
        if not all(self._is_achieved(goal._replace(for_seki=True)) for goal in (life, kill_in_ko)):
            raise EndlessCycle
        return LifeVerdict("seki", best_kill if self._mover == DEFENDER else best_life)

    def is_won(self, goal: Goal) -> bool:
        """Whether the side to move wins the fight for a goal."""
        return self._is_achieved(goal) == (goal.prover == self._mover)

    def line(self, goal: Goal) -> list[int]:
        """The winner's quickest moves and the loser's hardest to answer, until the eyes decide.

        A defence has no end, so if the prover loses, this is just the move that stops it.
        """
        is_achieved = self._is_achieved(goal)
        winner = goal.prover if is_achieved else 1 - goal.prover
        first = (
            self._next_move(self._fight(goal), winner) if is_achieved or self.is_won(goal) else None
        )
        played = [] if first is None else [first]
        with suppress(ReadingLimitReached):
            while is_achieved and 0 < len(played) < _LINE_PLIES:
                fight = self._fight(goal, played)
                if static_winner(fight) is not None:
                    break
                if (move := self._next_move(fight, winner)) is None:
                    break
                played.append(move)
        return [PASS if move == NO_BIT else self._enclosure.points[move] for move in played]

    def _next_move(self, fight: Fight, winner: int) -> int | None:
        if static_winner(fight) is not None:  # only a capture from atari still needs a move
            passed = clone(fight)
            fights.play(passed, NO_BIT)
            if fight.mover != winner or static_winner(passed) == winner:
                return NO_BIT if fight.mover == winner else None
        moves = self._reader.moves(fight, 0)
        while moves is None:
            moves = self._slice(self._reader.moves, fight, _LONGEST_SLICE)
        if fight.mover == winner:
            wins = (each for each in moves if each.winner == winner)
            return min(wins, key=lambda each: (each.plies, each.work)).move
        defences = [each for each in moves if each.move not in (NO_BIT, fight.ko) and each.work]
        return max(defences, key=lambda each: each.work).move if defences else None

    def _best_ko(self) -> Goal:
        """The goal that the mover wins with the fewest threats, or against the most.

        Of equal kos, the defender prefers one for two eyes to one for seki.
        """
        mover, enclosure = self._mover, self._enclosure
        zone = enclosure.pessimistic if mover == DEFENDER else enclosure.optimistic
        goals = (Goal(zone, ATTACKER, mover, threats) for threats in range(self._threats + 1))
        try:
            best = next(filter(self.is_won, goals))
        except ReadingLimitReached:
            raise ReadingLimitReached("it is a ko, but its best move was not found") from None
        with suppress(ReadingLimitReached):
            for threats in range(1, KO_THREATS) if best.threats == 0 else ():
                if not self.is_won(harder := Goal(zone, ATTACKER, 1 - mover, threats)):
                    break
                best = harder
            if self.is_won(harder := best._replace(prover=mover)):
                best = harder
        return best

    def _is_achieved(self, goal: Goal, unless: Goal | None = None) -> bool:
        """Whether the prover wins. `unless` is a goal that rules that out, and may be quicker."""
        fight, rival = self._fight(goal), unless and self._fight(unless)
        nodes = 0
        while True:
            if rival and self._winners.get(bytes(rival)) == rival.prover:
                return False
            nodes = min(nodes + _FIRST_SLICE, _LONGEST_SLICE)
            if (winner := self._winner(fight, nodes)) is not None:
                return winner == goal.prover
            if rival:
                self._winner(rival, nodes)

    def _winner(self, fight: Fight, nodes: int) -> int | None:
        if bytes(fight) not in self._winners:
            if (winner := self._slice(self._reader.winner, fight, nodes)) is None:
                return None
            self._winners[bytes(fight)] = winner
        return self._winners[bytes(fight)]

    def _slice(self, read: Callable[[Fight, int], T | None], fight: Fight, nodes: int) -> T | None:
        before = self._reader.nodes
        found = read(fight, self._allowance(nodes))
        if found is None and self._reader.nodes == before:  # the fight is deeper than a search goes
            raise ReadingLimitReached
        return found

    def _fight(self, goal: Goal, moves: Sequence[int] = ()) -> Fight:
        query = ReadingQuery(
            self._first_mover,
            goal.prover,
            goal.ko_master,
            goal.threats,
            self._ko,
            goal.threats_lapse,
            goal.for_seki,
        )
        return self._reader.fight(goal.zone, query, [*self._moves, *moves])
