"""Calling a game's hooks one at a time from Python, through a single compiled entry point."""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.rng import Chance
from plyforge.games.conformance.invariants import require
from plyforge.jit import Array, ArrayOf, Hook, Record, kernel

# A hook's id is its index in this list.
_HOOKS: list[Hook[Any, Any]] = [
    contract.moves, contract.noisy_moves, contract.forcing_moves, contract.random_move,
    contract.to_move, contract.outcome, contract.no_moves, contract.unfinished,
    contract.key, contract.trace, contract.lookback, contract.claimable, contract.draw_distance,
    contract.evaluate, contract.threatened, contract.can_pass, contract.rollout_limit,
    contract.skeleton, contract.noise, contract.move_bias, contract.move_slot, contract.gains,
    contract.threatens, contract.pass_turn,
]  # fmt: skip
_MOVES, _NOISY_MOVES, _FORCING_MOVES, _RANDOM_MOVE = range(4)
_TO_MOVE, _OUTCOME, _NO_MOVES, _UNFINISHED = range(4, 8)
_KEY, _TRACE, _LOOKBACK, _CLAIMABLE, _DRAW_DISTANCE = range(8, 13)
_EVALUATE, _THREATENED, _CAN_PASS, _ROLLOUT_LIMIT, _SKELETON = range(13, 18)
_NOISE, _MOVE_BIAS, _MOVE_SLOT, _GAINS, _THREATENS, _PASS_TURN = range(18, 24)

UNWRITTEN = -0x0BAD
"""What a list of moves holds before the game writes to it."""


class HookCaller:
    """Calls one game's hooks. Make it inside `bounds_checked()`, so that they are checked."""

    def __init__(self, game: CompiledGame) -> None:
        self._entry = _call.entry(game.Position, int, int, int, Chance, ArrayOf())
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
        hook_id = _HOOKS.index(hook)
        return self._entry(pos._memory, hook_id, move, threshold, self.chance._memory, self._out)

    def move_list(self, hook: Hook[Any, Any], pos: Record) -> list[int]:
        """The moves that a hook lists."""
        room = len(self._out)
        self._out.fill(UNWRITTEN)
        count = self.call(hook, pos)
        require(0 <= count <= room, f"{hook.name}() returns {count}, and MAX_MOVES is {room}")
        listed: list[int] = self._out[:count].tolist()
        return listed


@kernel
def _call(
    pos: Any, hook_id: int, move: int, threshold: int, chance: Chance, out: Array[int]
) -> int:
    if hook_id == _MOVES:
        return contract.moves(pos, out)
    if hook_id == _NOISY_MOVES:
        return contract.noisy_moves(pos, out)
    if hook_id == _FORCING_MOVES:
        return contract.forcing_moves(pos, out)
    if hook_id == _RANDOM_MOVE:
        return contract.random_move(pos, chance, out)
    if hook_id == _PASS_TURN:
        contract.pass_turn(pos)
        return 0
    if hook_id >= _NOISE:
        return _call_with_move(pos, hook_id, move, threshold)
    return _call_heuristic(pos, hook_id) if hook_id >= _EVALUATE else _call_rule(pos, hook_id)


@kernel
def _call_rule(pos: Any, hook_id: int) -> int:
    if hook_id == _TO_MOVE:
        return contract.to_move(pos)
    if hook_id == _OUTCOME:
        return contract.outcome(pos)
    if hook_id == _NO_MOVES:
        return contract.no_moves(pos)
    if hook_id == _UNFINISHED:
        return contract.unfinished(pos)
    if hook_id == _KEY:
        return contract.key(pos)
    if hook_id == _TRACE:
        return contract.trace(pos)
    if hook_id == _LOOKBACK:
        return contract.lookback(pos)
    return contract.claimable(pos) if hook_id == _CLAIMABLE else contract.draw_distance(pos)


@kernel
def _call_heuristic(pos: Any, hook_id: int) -> int:
    if hook_id == _EVALUATE:
        return contract.evaluate(pos)
    if hook_id == _THREATENED:
        return contract.threatened(pos)
    if hook_id == _SKELETON:
        return contract.skeleton(pos)
    return contract.can_pass(pos) if hook_id == _CAN_PASS else contract.rollout_limit(pos)


@kernel
def _call_with_move(pos: Any, hook_id: int, move: int, threshold: int) -> int:
    if hook_id == _NOISE:
        return contract.noise(pos, move)
    if hook_id == _MOVE_BIAS:
        return contract.move_bias(pos, move)
    if hook_id == _MOVE_SLOT:
        return contract.move_slot(pos, move)
    if hook_id == _THREATENS:
        return contract.threatens(pos, move)
    return contract.gains(pos, move, threshold)
