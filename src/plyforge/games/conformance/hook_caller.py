"""Calling a game's hooks one at a time from Python."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.rng import Chance
from plyforge.games.conformance.invariants import require
from plyforge.jit import ArrayOf, Hook, Kernel, Record, kernel

_HOOKS: list[Hook[Any, Any]] = [
    contract.moves, contract.noisy_moves, contract.forcing_moves, contract.random_move,
    contract.to_move, contract.outcome, contract.no_moves, contract.unfinished,
    contract.key, contract.trace, contract.lookback, contract.claimable, contract.draw_distance,
    contract.evaluate, contract.threatened, contract.can_pass, contract.rollout_limit,
    contract.skeleton, contract.noise, contract.move_bias, contract.move_slot, contract.gains,
    contract.threatens, contract.pass_turn, contract.surely_legal,
]  # fmt: skip
_KINDS: dict[str, Any] = {"move": int, "threshold": int, "chance": Chance, "out": ArrayOf()}

UNWRITTEN = -0x0BAD
"""What a list of moves holds before the game writes to it."""


class HookCaller:
    """Calls one game's hooks. Make it inside `bounds_checked()`, so that they are checked."""

    def __init__(self, game: CompiledGame) -> None:
        self._entries = {hook: _entry(hook, game.Position) for hook in _HOOKS}
        self.chance = Chance()
        self._out = np.zeros(game.max_moves, np.int64)

    def call(self, hook: Hook[Any, Any], pos: Record, move: int = 0, threshold: int = 0) -> int:
        """A hook's result, having checked that the call leaves the position as it was."""
        before = bytes(pos)
        result = self.call_mutating(hook, pos, move, threshold)
        require(bytes(pos) == before, f"{hook.name}() changes the position; only play() may")
        return result

    def call_mutating(
        self, hook: Hook[Any, Any], pos: Record, move: int = 0, threshold: int = 0
    ) -> int:
        """Call a hook that may change the position."""
        given = {
            "move": move,
            "threshold": threshold,
            "chance": self.chance._memory,
            "out": self._out,
        }
        return int(self._entries[hook](pos._memory, *map(given.get, _parameters(hook))) or 0)

    def move_list(self, hook: Hook[Any, Any], pos: Record) -> list[int]:
        """The moves that a hook lists."""
        room = len(self._out)
        self._out.fill(UNWRITTEN)
        count = self.call(hook, pos)
        require(0 <= count <= room, f"{hook.name}() returns {count}, and MAX_MOVES is {room}")
        listed: list[int] = self._out[:count].tolist()
        return listed


def _entry(hook: Hook[Any, Any], position: type[Record]) -> Callable[..., Any]:
    """The machine code that calls a game's own answer to a hook, or else the default."""

    @kernel
    def of_position(pos: Any) -> Any:
        return hook(pos)

    @kernel
    def with_one(pos: Any, first: Any) -> Any:
        return hook(pos, first)

    @kernel
    def with_two(pos: Any, first: Any, second: Any) -> Any:
        return hook(pos, first, second)

    kinds = [_KINDS[name] for name in _parameters(hook)]
    by_arity: list[Kernel[Any, Any]] = [of_position, with_one, with_two]
    return by_arity[len(kinds)].entry(position, *kinds)


@functools.cache
def _parameters(hook: Hook[Any, Any]) -> list[str]:
    """The names of a hook's parameters after `pos`."""
    return list(inspect.signature(hook.function).parameters)[1:]
