"""Chance nodes in kernels: positions at which dice, and not a side, choose the move.

A game's `to_move` returns CHANCE there, and its `moves` are the outcomes. Kernels get that one
function as two hooks. `turn` is as the game wrote it. `contract.to_move` always gives a side, and
FIRST at a chance node, so that it stays safe as an index and says whose view a value takes.

Only a game with chance answers `turn`. For any other, a `chance_kernel` is not even compiled.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from plyforge.core import contract
from plyforge.core.contract import CHANCE, FIRST
from plyforge.core.rng import Chance, below
from plyforge.jit import Array, Hook, Kernel, hook, kernel, offers
from plyforge.jit.conditional import ConditionalKernel

P = ParamSpec("P")
R = TypeVar("R")

_FRACTION_STEPS = 1 << 53


@hook
def turn(pos: Any) -> int:
    """FIRST, SECOND or CHANCE."""
    raise NotImplementedError


@hook
def weight(pos: Any, move: int) -> float:
    """An outcome's probability, up to a factor that all the outcomes share. It is above zero."""
    return 1.0


def chance_hooks(to_move: Kernel[Any, Any], weigh: Any) -> dict[Hook[Any, Any], Any]:
    """What to bind for a game with chance, given its `to_move`, and its `weight` or None."""

    @kernel
    def side(pos: Any) -> int:
        mover: int = to_move(pos)
        return FIRST if mover == CHANCE else mover

    return {turn: to_move, contract.to_move: side} | ({weight: weigh} if weigh else {})


def chance_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel of a position and more, which is the constant False or 0 without chance."""
    return ConditionalKernel(function, turn)


@chance_kernel
def is_chance(pos: Any) -> bool:
    return turn(pos) == CHANCE


@chance_kernel
def total_weight(pos: Any, outcomes: Array[int]) -> float:
    total = 0.0
    for move in outcomes:
        total += weight(pos, move)
    return total


@kernel
def fraction(rng: Chance) -> float:
    """A random number that is at least 0 and less than 1."""
    return below(rng, _FRACTION_STEPS) / _FRACTION_STEPS


@chance_kernel
def draw_outcome(pos: Any, rng: Chance, outcomes: Array[int]) -> int:
    """One of the listed outcomes, drawn by weight. There must be at least one."""
    left = fraction(rng) * total_weight(pos, outcomes)
    for move in outcomes:
        left -= weight(pos, move)
        if left < 0:
            return move
    return outcomes[len(outcomes) - 1]


@chance_kernel
def roll(pos: Any, rng: Chance, out: Array[int]) -> int:
    """A random outcome of a chance node, or NO_MOVE if it has none. `out` is scratch space."""
    if not offers(pos, weight):
        return contract.random_move(pos, rng, out)
    count = contract.moves(pos, out)
    return draw_outcome(pos, rng, out[:count]) if count else contract.NO_MOVE
