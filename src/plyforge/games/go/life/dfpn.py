"""Reading a fight in a zone to its end, by depth-first proof-number search (df-pn: Nagai, 2002).

One side is the *prover* and has a goal: the attacker must capture a target, or the defender must
make them all safe. The prover therefore loses a fight that goes on for ever, and a seki is a fight
that neither side can win as the prover. The other side may always pass. One side, the ko master,
may have ko threats, each of which lets it retake a ko at once.

A position that repeats on the current path is assumed to be lost for the prover. Results that
depend on this are stored in the transposition table, where other paths find them (the graph-history
interaction), so at the end each assumed position is searched to verify it.

The numbers are in negamax form. A node's proof number is the least of its children's disproof
numbers. Its disproof number is the greatest of their proof numbers, plus one for each other
unsolved child. Unlike a sum, that does not count transpositions twice (the weak proof numbers of
Ueda et al., 2008).
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.games.go.life import zones
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, MAX_BITS, Zone
from plyforge.jit import Array, Record, announcing, field, kernel, lowest_bit, popcount, scratch
from plyforge.rules import mix

NO_BIT = MAX_BITS  # as a move, a pass
_MAX_MOVES = MAX_BITS + 1
_INFINITE = 1 << 30
_MAX_DEPTH = 300
_SMALLEST_TABLE, _GROWTH = 1 << 10, 8


class ZoneNode(Record):
    """A position. The proof number is the mover's: 0 if it wins, and _INFINITE if it loses."""

    defenders: int
    attackers: int
    proof: int = field(np.int32)
    disproof: int = field(np.int32)
    mover: int = field(np.int8)
    ko: int = field(np.int8)  # the bit that the mover may not retake, or NO_BIT
    threats: int = field(np.int8)  # how many the ko master has left
    is_used: bool
    is_terminal: bool  # it was decided without a search
    is_on_path: bool
    is_assumed: bool  # it was repeated on the path, and assumed lost for the prover


Nodes = Array[ZoneNode]
# An upper bound, since a table's size is a power of two and it is never full.
BYTES_PER_NODE = 3 * ZoneNode._dtype.itemsize


class ZoneSearch(Record):
    zone: Zone = field(Zone)
    prover: int
    ko_master: int
    steps_left: int  # each new node and each visit takes one
    move: int


class ReadingQuery(NamedTuple):
    """The first three are each DEFENDER or ATTACKER. `ko` is a bit that may not be retaken."""

    mover: int
    prover: int
    ko_master: int = DEFENDER
    threats: int = 0
    ko: int = NO_BIT


class ReadingResult(NamedTuple):
    """The winner, DEFENDER or ATTACKER, and if that is the mover, its winning bit or NO_BIT."""

    winner: int
    move: int


def read(zone: Zone, query: ReadingQuery, nodes: int) -> ReadingResult | None:
    """Solve a fight, or return None if `nodes` are too few. The table starts small and grows."""
    search = ZoneSearch()
    search.zone, search.prover, search.ko_master = zone, query.prover, query.ko_master
    size = _SMALLEST_TABLE
    while True:
        table: Any = np.zeros(size, ZoneNode._dtype)
        steps = search.steps_left = min(size - size // 4, nodes)
        with announcing("life and death in go"):
            winner = _solve(search, table, query.mover, query.ko, query.threats)
        if winner >= 0:
            return ReadingResult(winner, search.move)
        if steps == nodes:
            return None
        size = min(size * _GROWTH, max(1 << (nodes * 4 // 3).bit_length(), 2 * size))


@kernel(release_gil=True)
def _solve(search: ZoneSearch, table: Nodes, mover: int, ko: int, threats: int) -> int:
    """The winner, or -1."""
    zone = search.zone
    root = _find_or_add(search, table, zone.defenders, zone.attackers, mover, ko, threats)
    while True:
        _search(search, table, root, _INFINITE, _INFINITE, 0)
        if _winner(table[root]) == search.prover:
            break
        is_sound = _are_assumptions_true(search, table)
        if search.steps_left <= 0:
            return -1
        if is_sound:
            break
        _reset_disproofs(search, table)

    children, moves = scratch(_MAX_MOVES), scratch(_MAX_MOVES)
    search.move = NO_BIT
    for index in range(_expand(search, table, table[root], children, moves)):
        if _winner(table[children[index]]) == mover and search.move == NO_BIT:
            search.move = moves[index]
    return _winner(table[root])


@kernel
def _winner(node: ZoneNode) -> int:
    return node.mover if node.proof == 0 else 1 - node.mover if node.disproof == 0 else -1


@kernel
def _are_assumptions_true(search: ZoneSearch, table: Nodes) -> bool:
    """Search each repeated position. Doing so may assume more, so go on until it does not."""
    steps_before = -1
    while search.steps_left > 0 and search.steps_left != steps_before:
        steps_before = search.steps_left
        for slot in range(len(table)):
            if table[slot].is_assumed:
                _search(search, table, slot, _INFINITE, _INFINITE, 0)
                if _winner(table[slot]) == search.prover:
                    return False
    return True


@kernel
def _reset_disproofs(search: ZoneSearch, table: Nodes) -> None:
    """Reset every node but the prover's wins, which depend on no assumption."""
    for slot in range(len(table)):
        node = table[slot]
        node.is_assumed = False
        if node.is_used and not node.is_terminal and _winner(node) != search.prover:
            node.proof = node.disproof = 1


@kernel(inline=False)
def _search(
    search: ZoneSearch, table: Nodes, slot: int, max_proof: int, max_disproof: int, depth: int
) -> None:
    """Search below a node until one of its numbers reaches its threshold."""
    node = table[slot]
    if depth == _MAX_DEPTH:
        search.steps_left = 0
    if _winner(node) >= 0 or search.steps_left <= 0:
        return
    search.steps_left -= 1
    children, moves = scratch(_MAX_MOVES), scratch(_MAX_MOVES)
    count = _expand(search, table, node, children, moves)
    node.is_on_path = True
    while True:
        best, least, second, greatest, unsolved = 0, _INFINITE, _INFINITE, 0, 0
        for child_slot in children[:count]:
            child = table[child_slot]
            proof, disproof = child.proof, child.disproof
            if child.is_on_path:
                child.is_assumed = True
                proof, disproof = (_INFINITE, 0) if child.mover == search.prover else (0, _INFINITE)
            if disproof < least:
                best, least, second = child_slot, disproof, least
            else:
                second = min(second, disproof)
            greatest, unsolved = max(greatest, proof), unsolved + (proof > 0)
        others = max(unsolved - 1, 0)
        node.proof, node.disproof = least, min(greatest + others, _INFINITE)
        if node.proof >= max_proof or node.disproof >= max_disproof or search.steps_left <= 0:
            break
        # A quarter beyond the second best saves switching back and forth (the 1 + epsilon trick).
        threshold = min(max_proof, second + second // 4 + 1)
        _search(search, table, best, max_disproof - others, threshold, depth + 1)
    node.is_on_path = False


@kernel(inline=False)
def _expand(
    search: ZoneSearch, table: Nodes, node: ZoneNode, children: Array[int], moves: Array[int]
) -> int:
    """List the slots of a node's children and the moves to them, and return how many."""
    zone, mover, count = search.zone, node.mover, 0
    own, theirs = node.defenders, node.attackers
    if mover == ATTACKER:
        own, theirs = theirs, own
    empty = zone.points & ~own & ~theirs
    lost = zone.targets & ~node.defenders  # a lone stone is saved by a snapback or by retaking a ko
    untried = lost if lost else empty
    while untried:
        bit = untried & -untried
        untried ^= bit
        threats = node.threats - (lowest_bit(bit) == node.ko)
        if threats < node.threats and (threats < 0 or mover != search.ko_master):
            continue
        beside = zones.around(zone, bit)
        taken = zones.without_liberties(zone, beside, theirs, empty ^ bit, 1 - mover)
        suicide = 0 if taken else zones.without_liberties(zone, bit, own | bit, empty ^ bit, mover)
        if suicide and (suicide == bit or not zone.allows_suicide):
            continue
        is_alone = not beside & (own | empty) and not bit & zone.anchors[mover]
        ko = lowest_bit(taken) if is_alone and popcount(taken) == 1 else NO_BIT
        defenders, attackers = (own | bit) & ~suicide, theirs & ~taken
        if mover == ATTACKER:
            defenders, attackers = attackers, defenders
        children[count] = _find_or_add(search, table, defenders, attackers, 1 - mover, ko, threats)
        moves[count] = lowest_bit(bit)
        count += 1
    if not lost and (mover != search.prover or node.ko != NO_BIT):
        children[count] = _find_or_add(
            search, table, node.defenders, node.attackers, 1 - mover, NO_BIT, node.threats
        )
        moves[count] = NO_BIT
        count += 1
    return count


@kernel(inline=False)
def _find_or_add(
    search: ZoneSearch,
    table: Nodes,
    defenders: int,
    attackers: int,
    mover: int,
    ko: int,
    threats: int,
) -> int:
    """The slot of a position, which is added if it is new. The table is never full."""
    slot = mix(mix(mix(defenders) + attackers) + (mover | ko << 1 | threats << 8))
    while True:
        slot = (slot + 1) & (len(table) - 1)
        node = table[slot]
        if not node.is_used:
            break
        is_same_turn = node.mover == mover and node.ko == ko and node.threats == threats
        if node.defenders == defenders and node.attackers == attackers and is_same_turn:
            return slot
    search.steps_left -= 1
    node.defenders, node.attackers, node.is_used = defenders, attackers, True
    node.mover, node.ko, node.threats = mover, ko, threats
    node.proof = node.disproof = 1
    winner = _terminal_winner(search, node)
    if winner >= 0:
        node.is_terminal = True
        node.proof, node.disproof = (0, _INFINITE) if winner == mover else (_INFINITE, 0)
    return slot


@kernel
def _terminal_winner(search: ZoneSearch, node: ZoneNode) -> int:
    """Who has won already, or -1."""
    zone = search.zone
    lost = zone.targets & ~node.defenders
    if lost:
        may_retake = node.mover == DEFENDER and popcount(lost) == 1 and not lost & zone.merged
        return -1 if may_retake else ATTACKER
    if zone.prizes & ~node.attackers or zones.is_safe(zone, node.defenders, node.attackers):
        return DEFENDER
    if search.prover == DEFENDER and not zones.may_become_safe(zone, node.attackers):
        return ATTACKER
    return -1
