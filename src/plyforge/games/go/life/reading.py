"""Reading a fight to its end: the Python side of the proof-number search of `fights`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from plyforge.core.contract import ONGOING, win_for
from plyforge.core.dfpn import nodes
from plyforge.core.dfpn.nodes import DISPROOF, FOREVER, PROOF, DfpnContext, DfpnNode
from plyforge.core.dfpn.search import solve_node
from plyforge.core.dfpn.transposition import BUCKET, DfpnEntry, copy_entries, work_below
from plyforge.core.evaluator import RulesEvaluator
from plyforge.games.go.life import fights, zones
from plyforge.games.go.life.fights import MAX_MOVES, NO_BIT, Fight, SearchedFight
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, PreparedZone, Zone
from plyforge.jit import announcing, field, kernel

KO_THREATS = 5  # enough for the usual approach kos, while a double ko uses up any number

_MAX_PLIES = 400
_SMALLEST_TABLE, _GROWTH = 1 << 10, 4
_ENTRIES_PER_NODE = 6
_Context = DfpnContext._with_fields(moves=field(int, MAX_MOVES))


class ReadingQuery(NamedTuple):
    """The first three are each DEFENDER or ATTACKER. `ko` is a bit that may not be retaken.

    With `threats_lapse` they are lost at two passes, as in the hypothetical play of Japanese rules.
    In a fight `for_seki`, the prover is content with two passes.
    """

    mover: int
    prover: int
    ko_master: int = DEFENDER
    threats: int = 0
    ko: int = NO_BIT
    threats_lapse: bool = False
    for_seki: bool = False


class ReadMove(NamedTuple):
    """If the prover wins, it needs at most `plies` more. `work` is the nodes that this took."""

    move: int
    winner: int
    plies: int
    work: int


def read(zone: Zone, query: ReadingQuery, max_nodes: int) -> int | None:
    """Who wins a fight, or None if `max_nodes` are too few to tell."""
    with announcing("life and death in go"):
        reader = Reader()
        return reader.winner(reader.fight(zone, query), max_nodes)


def prepare() -> None:
    """Compile now what a reader needs."""
    with announcing("life and death in go"):
        reader = Reader()
        fight = reader.fight(Zone(), ReadingQuery(DEFENDER, DEFENDER), [NO_BIT])
        reader.winner(fight, 1)
        reader.moves(fight, 1)
        reader.grow()
        work_below(reader._ctx, reader._table, 0)


class Reader:
    """Reads any number of fights with one table, which starts small and grows up to `megabytes`.

    So a search that ran out of nodes goes on where it stopped, if it is asked for again.
    """

    def __init__(self, megabytes: float = 64) -> None:
        self._ctx = ctx = _Context()
        self._past = np.empty(_MAX_PLIES + 1, np.int64)
        ctx.past_address, ctx.horizon, ctx.generation = self._past.ctypes.data, _MAX_PLIES, 1
        self._stack: Any = np.empty(_MAX_PLIES * MAX_MOVES + 1, DfpnNode._dtype)
        self._table: Any = np.zeros(_SMALLEST_TABLE, DfpnEntry._dtype)
        self._max_entries = int(megabytes * 2**20) // DfpnEntry._dtype.itemsize // BUCKET * BUCKET
        self._zones: dict[bytes, PreparedZone] = {}

    @property
    def nodes(self) -> int:
        return self._ctx.nodes

    def fight(self, zone: Zone, query: ReadingQuery, moves: Iterable[int] = ()) -> Fight:
        """The fight after some legal moves. It is valid for as long as this reader lives."""
        if (ready := self._zones.get(bytes(zone))) is None:
            ready = self._zones[bytes(zone)] = zones.prepared(zone)
        fight = SearchedFight()
        fight.zone_address = np.frombuffer(ready._memory, np.uint8).ctypes.data
        fight.defenders, fight.attackers = zone.defenders, zone.attackers
        fight.mover, fight.prover, fight.ko = query.mover, query.prover, query.ko
        fight.threats = query.threats if query.ko_master == DEFENDER else -query.threats
        fight.threats_lapse, fight.for_seki = query.threats_lapse, query.for_seki
        for move in moves:
            fights.play(fight, move)
        return fight

    def winner(self, fight: Fight, max_nodes: int) -> int | None:
        """DEFENDER or ATTACKER, or None if `max_nodes` are too few."""
        if (winner := static_winner(fight)) is not None:
            return winner
        self._search(fight, max_nodes)
        return self._winner_at(0)

    def moves(self, fight: Fight, max_nodes: int) -> list[ReadMove] | None:
        """The moves that the proof has read, or None if `max_nodes` are too few."""
        count = self._search(fight, max_nodes)
        if self._winner_at(0) is None:
            return None
        children = self._stack[["move", "plies", "key"]][1 : count + 1].tolist()
        return [
            ReadMove(move, winner, plies, work_below(self._ctx, self._table, key))
            for index, (move, plies, key) in enumerate(children, 1)
            if (winner := self._winner_at(index)) is not None
        ]

    def grow(self) -> None:
        smaller, self._table = self._table, np.zeros(self._next_size(), DfpnEntry._dtype)
        copy_entries(self._ctx, smaller, self._table)

    def _next_size(self) -> int:
        return min(len(self._table) * _GROWTH, self._max_entries - len(self._table))

    def _search(self, fight: Fight, max_nodes: int) -> int:
        """Leave the fight's node at the front of the stack, and count the children after it."""
        ctx, limit = self._ctx, self.nodes + max_nodes
        ctx.attacker = fight.prover
        while True:
            may_grow = self._next_size() >= 2 * len(self._table)
            ctx.node_limit = (
                min(limit, len(self._table) // _ENTRIES_PER_NODE) if may_grow else limit
            )
            count = solve_node(ctx, self._table, RulesEvaluator(), fight, self._stack, 0)
            if ctx.nodes < ctx.node_limit or ctx.nodes >= limit:
                return count
            self.grow()

    def _winner_at(self, index: int) -> int | None:
        """Who wins at a node of the stack. A disproof that met the horizon shows nothing."""
        prover, numbers = self._ctx.attacker, self._stack["numbers"][index]
        if numbers[PROOF] == 0:
            return prover
        is_disproven = numbers[DISPROOF] == 0 and self._stack["plies"][index] == FOREVER
        return 1 - prover if is_disproven else None


def static_winner(fight: Fight) -> int | None:
    """Who has won already, by a capture or by the eyes."""
    winner = _static_winner(fight, DfpnNode())
    return None if winner < 0 else winner


@kernel
def _static_winner(fight: Fight, node: DfpnNode) -> int:
    if fights.outcome(fight) != ONGOING:
        return DEFENDER if fights.outcome(fight) == win_for(DEFENDER) else ATTACKER
    nodes.set_numbers(node, 1, 1)
    fights.assess(fight, node)
    if nodes.is_unsolved(node):
        return -1
    return fight.prover if nodes.is_proven(node) else 1 - fight.prover
