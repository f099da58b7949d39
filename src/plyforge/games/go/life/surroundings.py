"""What a proof of life or death assumes about the stones around its enclosure."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from plyforge.games.go import states
from plyforge.games.go.board import BLACK, WHITE, other
from plyforge.games.go.life import status
from plyforge.games.go.life.chains import Chains

SAFE_LIBERTIES = 3

_ROLLOUTS = 100
_SURELY_ALIVE, _LIKELY_ALIVE, _LIKELY_DEAD = 0.8, 0.5, -0.5  # a chain's ownership by its own side
_OPEN_SPACE = 16  # points


class Surroundings(NamedTuple):
    """Liberties alone make no chain safe, as it may be shut in and lose a capturing race."""

    alive: Set[int]  # stones that rollouts show to live
    dead: Set[int]  # and to die, so that their points are their opponent's space
    unreliable: Set[int]  # those and others that are neither a wall nor worth connecting to
    open_space: Mapping[int, Set[int]]  # by colour

    def is_safe(self, head: int, colour: int, liberties: Set[int]) -> bool:
        """Whether a chain lives with just these liberties."""
        useful = liberties if head in self.alive else liberties & self.open_space[colour]
        return len(useful) >= SAFE_LIBERTIES


def as_counted(chains: Chains) -> Surroundings:
    """At the end of a game, every stone lives that is not marked dead."""
    board = chains.neighbours.keys()
    return Surroundings(board, chains.dead, chains.dead, {BLACK: board, WHITE: board})


def survey(chains: Chains, region: Set[int], defender: int) -> Surroundings:
    """The defender may rely on no doubtful stone, nor on one in the target's own `region`."""
    pos, colours = chains.pos, chains.colours
    ownership = status.estimate_ownership(pos, _ROLLOUTS).ownership
    unsure, doubtful, dead = (
        set(states.read_points(status.dead_by_ownership(pos, ownership, -least), pos.size))
        for least in (_SURELY_ALIVE, _LIKELY_ALIVE, _LIKELY_DEAD)
    )
    in_question = {p for p in doubtful.union(region) if colours[p] == defender} - chains.pass_alive
    open_space = {colour: _open_space(chains, colour) for colour in (BLACK, WHITE)}
    return Surroundings(chains.neighbours.keys() - unsure, dead, dead | in_question, open_space)


def _open_space(chains: Chains, colour: int) -> set[int]:
    """The large empty areas that are left without the opponent's liberties."""
    board, enemy = chains.neighbours.keys(), other.function(colour)
    free = chains.empty(board) - chains.beside(p for p in board if chains.colours[p] == enemy)
    found: set[int] = set()
    while free:
        area = chains.flood([min(free)], free.__contains__)
        if len(area) >= _OPEN_SPACE:
            found |= area
        free -= area
    return found
