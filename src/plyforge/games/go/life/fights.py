"""A fight in a zone, as a game of its own that the proof-number search can play.

One side is the *prover* and has a goal: the attacker must capture a target, or the defender must
make them all safe. The prover therefore loses a fight that goes on for ever. The other side may
always pass. In a fight `for_seki` the prover also wins when both sides pass, so a seki is a fight
that either side wins as the prover, and an endless cycle is one that neither does.

The ko rule is the simple one. One side, the ko master, may have ko threats, each of which lets it
retake a ko at once. They are part of the position, so the winner never depends on the path.

A move is the number of a bit, or NO_BIT for a pass.
"""

import numpy as np

from plyforge.core import contract
from plyforge.core.contract import ONGOING, win_for
from plyforge.core.dfpn import nodes
from plyforge.core.dfpn.nodes import DfpnNode
from plyforge.games.go.life import eyes
from plyforge.games.go.life.zones import (
    ATTACKER,
    DEFENDER,
    MAX_BITS,
    PreparedZone,
    around,
    flood_bits,
    without_liberties,
)
from plyforge.jit import Array, Record, RecordAt, bind, field, kernel, lowest_bit, popcount, table
from plyforge.rules import mix

NO_BIT = MAX_BITS
MAX_MOVES = MAX_BITS + 1

_TEMPO, _MAX_LEAD = 15, 40  # in the units of `eyes.health`
_WORK = table([16 * 2 ** (step / 20) for step in range(2 * _MAX_LEAD + MAX_BITS + 1)])
_SIBLING_COST = 3

_zone_at = RecordAt(PreparedZone)


class Fight(Record):
    zone_address: int
    defenders: int
    attackers: int
    mover: int = field(np.int8)
    prover: int = field(np.int8)
    ko: int = field(np.int8)  # the bit that the mover may not retake, or NO_BIT
    threats: int = field(np.int8)  # the defender's, or if negative the attacker's
    threats_lapse: bool  # two passes end the game, and with it the defender's threats
    for_seki: bool
    passes: int = field(np.int8)  # in a row, counted only while that matters
    is_captured: bool  # a target is lost for good


@kernel
def to_move(fight: Fight) -> int:
    return fight.mover


@kernel
def key(fight: Fight) -> int:
    turn = fight.mover | fight.prover << 1 | fight.threats_lapse << 2 | fight.for_seki << 3
    terms = turn | fight.passes << 4 | fight.ko << 6 | fight.threats << 12
    stones = mix(_zone_at(fight.zone_address).key + fight.defenders) + fight.attackers
    return mix(mix(stones) + terms)


@kernel
def outcome(fight: Fight) -> int:
    if fight.is_captured:
        return win_for(ATTACKER)
    if fight.passes == 2:
        return win_for(fight.prover)
    return win_for(DEFENDER) if _zone_at(fight.zone_address).prizes & ~fight.attackers else ONGOING


@kernel
def moves(fight: Fight, out: Array[int]) -> int:
    zone, count = _zone_at(fight.zone_address), 0
    empty = zone.points & ~fight.defenders & ~fight.attackers
    lost = zone.targets & ~fight.defenders  # a lone stone is saved by a snapback or by a ko
    untried = lost if lost else empty & ~_spare_dame(zone, fight, empty)
    if not (fight.threats > 0 if fight.mover == DEFENDER else fight.threats < 0):
        untried &= ~(1 << fight.ko)
    has_liberty = 0 if lost else around(zone, empty) | zone.anchors[fight.mover]
    while untried:
        bit = untried & -untried
        untried ^= bit
        if not bit & has_liberty:
            taken, suicide = _removed_by(zone, fight, bit)
            if (lost and not taken) or suicide == bit or (suicide and not zone.allows_suicide):
                continue
        out[count] = lowest_bit(bit)
        count += 1
    # The prover's pass would only be answered by a pass, unless that changes the position.
    pass_matters = fight.ko != NO_BIT or fight.threats_lapse or fight.for_seki
    if not lost and (fight.mover != fight.prover or pass_matters):
        out[count] = NO_BIT
        count += 1
    return count


@kernel(inline=True)
def _spare_dame(zone: PreparedZone, fight: Fight, empty: int) -> int:
    """All but one of the points that touch just the wall and one target, since they are alike."""
    wall = flood_bits(zone, zone.anchors[ATTACKER], fight.attackers)
    chain = flood_bits(zone, zone.targets & -zone.targets, fight.defenders)
    between = empty & around(zone, chain) & (around(zone, wall) | zone.anchors[ATTACKER])
    dame = between & ~around(zone, zone.points & ~wall & ~chain) & ~zone.anchors[DEFENDER]
    return dame & dame - 1


@kernel(inline=True)
def _removed_by(zone: PreparedZone, fight: Fight, bit: int) -> tuple[int, int]:
    """The stones that a move captures, and those that it loses by suicide."""
    own, theirs = fight.defenders, fight.attackers
    if fight.mover == ATTACKER:
        own, theirs = theirs, own
    empty = zone.points & ~own & ~theirs & ~bit
    beside = zone.neighbours[lowest_bit(bit)]
    taken = without_liberties(zone, beside, theirs, empty, 1 - fight.mover)
    if taken or beside & empty:
        return taken, 0
    return 0, without_liberties(zone, bit, own | bit, empty, fight.mover)


@kernel
def play(fight: Fight, move: int) -> None:
    if move != NO_BIT:
        _place(_zone_at(fight.zone_address), fight, move)
        fight.passes = 0
    else:
        fight.passes += fight.threats_lapse or fight.for_seki
        fight.ko = NO_BIT
        if fight.threats_lapse and fight.passes == 2:
            fight.threats, fight.threats_lapse, fight.passes = 0, False, 0
    fight.mover = 1 - fight.mover


@kernel(inline=True)
def _place(zone: PreparedZone, fight: Fight, move: int) -> None:
    bit = 1 << move
    taken, suicide = _removed_by(zone, fight, bit)
    if move == fight.ko:
        fight.threats += -1 if fight.mover == DEFENDER else 1
    theirs = fight.attackers if fight.mover == DEFENDER else fight.defenders
    is_alone = not zone.neighbours[move] & ~theirs and not bit & zone.anchors[fight.mover]
    is_single = popcount(taken) == 1 and not taken & zone.merged
    fight.ko = lowest_bit(taken) if is_alone and is_single else NO_BIT
    if fight.mover == DEFENDER:
        fight.defenders, fight.attackers = (fight.defenders | bit) & ~suicide, theirs & ~taken
    else:
        fight.attackers, fight.defenders = (fight.attackers | bit) & ~suicide, theirs & ~taken
    fight.is_captured = (taken | suicide) & zone.targets != 0 and not is_single


@kernel(inline=False)
def assess(fight: Fight, node: DfpnNode) -> None:
    """Solve a fight if its eyes decide it. Otherwise guess how far each side is from winning."""
    zone, defenders, attackers = _zone_at(fight.zone_address), fight.defenders, fight.attackers
    if zone.targets & ~defenders:
        return
    if eyes.is_safe(zone, defenders, attackers):
        _set_winner(fight, node, DEFENDER)
        return
    must_capture = (fight.prover == ATTACKER) != fight.for_seki
    group = eyes.group_in(zone, defenders, attackers, must_capture)
    may_capture = fight.mover == ATTACKER and group.liberties != 1 << fight.ko
    if eyes.is_lost(zone, group, must_capture, may_capture):
        _set_winner(fight, node, ATTACKER)
        return
    # Heuristic initialisation, as in df-pn+. Either side's proof grows with the room to play in.
    lead = eyes.health(zone, group) + (_TEMPO if fight.mover == DEFENDER else -_TEMPO)
    lead, size = max(-_MAX_LEAD, min(lead, _MAX_LEAD)), _MAX_LEAD + popcount(group.empty)
    to_live, to_kill = _WORK[size - lead], _WORK[size + lead]
    if fight.prover == ATTACKER:
        nodes.set_numbers(node, to_kill, to_live)
    else:
        nodes.set_numbers(node, to_live, to_kill)


@kernel
def _set_winner(fight: Fight, node: DfpnNode, winner: int) -> None:
    if winner == fight.prover:
        nodes.set_proven(node, 0)
    else:
        nodes.set_disproven(node, nodes.FOREVER, nodes.ANY_PATH)


SearchedFight = bind(
    Fight,
    {
        contract.to_move: to_move,
        contract.key: key,
        contract.outcome: outcome,
        contract.moves: moves,
        contract.play: play,
        nodes.assess_leaf: assess,
        nodes.SIBLING_COST: _SIBLING_COST,
    },
)
