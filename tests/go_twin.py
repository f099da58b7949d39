"""A plain twin of Go's life-and-death search, which shares none of its code or its shortcuts.

It lists every position of a small fight, and finds the winners by a fixed point. It knows nothing
of eyes: a chain is safe if no run of the attacker's moves can capture it.
"""

import functools
from collections import defaultdict
from typing import NamedTuple

from plyforge.games.go.board import EDGE
from plyforge.games.go.life.zones import ATTACKER, DEFENDER, NEUTRAL
from plyforge.games.go.points import SIDEWAYS


class Turn(NamedTuple):
    stones: tuple  # a frozenset for DEFENDER and one for ATTACKER
    mover: int
    ko: int | None = None
    threats: int = 0  # the defender's, or if negative the attacker's


class Twin:
    """`owners` has a colour or NEUTRAL for each point outside, whose stones are never captured."""

    def __init__(self, chains, owners, inside, target):
        self.inside, self.target = frozenset(inside), target
        self.allows_suicide = chains.pos.allows_suicide
        self.beside = {p: frozenset(chains.neighbours[p] & inside) for p in inside}
        outside = {p: [p + s for s in SIDEWAYS if p + s not in inside] for p in inside}
        outside = {p: [q for q in outside[p] if chains.colours[q] != EDGE] for p in inside}
        colours = chains.colours[target], 3 - chains.colours[target]
        self.anchors = [
            {p for p in inside if any(owners[q] in (colour, NEUTRAL) for q in outside[p])}
            for colour in colours
        ]
        self.start = tuple(frozenset(p for p in inside if chains.colours[p] == c) for c in colours)
        self.place, self.is_safe = functools.cache(self._place), functools.cache(self._is_safe)

    def _breathless(self, stones, side, seed):
        """The chain through a stone if it has no liberty."""
        chain, waiting = {seed}, [seed]
        while waiting:
            beside = self.beside[stone := waiting.pop()]
            if stone in self.anchors[side] or beside - stones[0] - stones[1]:
                return set()
            waiting += (beside & stones[side]) - chain
            chain |= beside & stones[side]
        return chain

    def _place(self, stones, side, point):
        """The stones after a move, those that it captures and its ko, or None if it is illegal."""
        after = list(stones)
        after[side] |= {point}
        enemies = self.beside[point] & stones[1 - side]
        taken = set().union(*(self._breathless(after, 1 - side, enemy) for enemy in enemies))
        is_alone = enemies == self.beside[point] and point not in self.anchors[side]
        after[1 - side] -= taken
        suicide = self._breathless(after, side, point)
        if suicide and (len(suicide) == 1 or not self.allows_suicide):
            return None
        after[side] -= suicide
        return tuple(after), taken, min(taken) if is_alone and len(taken) == 1 else None

    def _is_safe(self, stones):
        seen, waiting = {stones}, [stones]
        while waiting:
            stones = waiting.pop()
            if self.target not in stones[DEFENDER]:
                return False
            for point in self.inside - stones[0] - stones[1]:
                if (placed := self.place(stones, ATTACKER, point)) and placed[0] not in seen:
                    seen.add(placed[0])
                    waiting.append(placed[0])
        return True

    def children(self, turn):
        """By point, with None for a pass. A child is ATTACKER if the target is lost for good."""
        stones, mover, ko, threats = turn
        must_retake = self.target not in stones[DEFENDER]
        found = {} if must_retake else {None: Turn(stones, 1 - mover, None, threats)}
        sign = 1 if mover == DEFENDER else -1
        for point in [self.target] if must_retake else self.inside - stones[0] - stones[1]:
            placed = self.place(stones, mover, point)
            if (
                not placed
                or (point == ko and sign * threats <= 0)
                or (must_retake and not placed[1])
            ):
                continue
            after, taken, new_ko = placed
            is_lost = self.target not in after[DEFENDER] and len(taken) != 1
            left = threats - sign * (point == ko)
            found[point] = ATTACKER if is_lost else Turn(after, 1 - mover, new_ko, left)
        return found

    def winners(self, prover, threats):
        """The winner of every position that can arise, whoever starts."""
        waiting = [Turn(self.start, mover, None, threats) for mover in (DEFENDER, ATTACKER)]
        parents, left, won = defaultdict(list), {}, [ATTACKER] if prover == ATTACKER else []
        while waiting:
            if (turn := waiting.pop()) in left or turn == ATTACKER:
                continue
            is_safe = self.is_safe(turn.stones)
            children = set() if is_safe else set(self.children(turn).values())
            left[turn] = 1 if turn.mover == prover else len(children)
            if not children:
                left[turn] = int(is_safe != (prover == DEFENDER))
                won += [] if left[turn] else [turn]
            for child in children:
                parents[child].append(turn)
                waiting.append(child)
        while won:
            for parent in parents[won.pop()]:
                left[parent] -= 1
                won += [parent] if left[parent] == 0 else []
        return {turn: prover if count <= 0 else 1 - prover for turn, count in left.items()}
