"""Asking one hook of a game at a time, from Python, through a single compiled entry."""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.rng import Chance
from plyforge.games.conformance.invariants import require
from plyforge.jit import Array, ArrayOf, Hook, Record, kernel

_QUESTIONS = (
    *(contract.moves, contract.noisy_moves, contract.forcing_moves, contract.random_move),
    *(contract.to_move, contract.outcome, contract.no_moves, contract.unfinished),
    *(contract.key, contract.trace, contract.lookback, contract.claimable, contract.draw_distance),
    *(contract.evaluate, contract.threatened, contract.can_pass, contract.rollout_limit),
    contract.skeleton,
    *(contract.noise, contract.move_bias, contract.move_slot, contract.gains),
    *(contract.threatens, contract.pass_turn),
)
_MOVES, _NOISY_MOVES, _FORCING_MOVES, _RANDOM_MOVE = range(4)
_TO_MOVE, _OUTCOME, _NO_MOVES, _UNFINISHED = range(4, 8)
_KEY, _TRACE, _LOOKBACK, _CLAIMABLE, _DRAW_DISTANCE = range(8, 13)
_EVALUATE, _THREATENED, _CAN_PASS, _ROLLOUT_LIMIT, _SKELETON = range(13, 18)
_NOISE, _MOVE_BIAS, _MOVE_SLOT, _GAINS, _THREATENS, _PASS_TURN = range(18, 24)

UNWRITTEN = -0x0BAD
"""What a list of moves holds before the game writes to it."""


class HookCaller:
    """Make one inside `bounds_checked()`."""

    def __init__(self, game: CompiledGame) -> None:
        self._entry = _ask.entry(game.Position, int, int, int, Chance, ArrayOf())
        self.chance = Chance()
        self._out = np.zeros(game.max_moves, np.int64)

    def ask(self, hook: Hook[Any, Any], pos: Record, move: int = 0, threshold: int = 0) -> int:
        """A hook's answer, having checked that asking leaves the position as it was."""
        before = bytes(pos)
        answer = self.act(hook, pos, move, threshold)
        require(bytes(pos) == before, f"{hook.name}() changes the position; only play() may")
        return answer

    def act(self, hook: Hook[Any, Any], pos: Record, move: int = 0, threshold: int = 0) -> int:
        """Call a hook that may change the position."""
        question = _QUESTIONS.index(hook)
        return self._entry(pos._memory, question, move, threshold, self.chance._memory, self._out)

    def listed(self, hook: Hook[Any, Any], pos: Record) -> list[int]:
        """The moves that a hook lists."""
        room = len(self._out)
        self._out.fill(UNWRITTEN)
        count = self.ask(hook, pos)
        require(0 <= count <= room, f"{hook.name}() returns {count}, and MAX_MOVES is {room}")
        listed: list[int] = self._out[:count].tolist()
        return listed


@kernel
def _ask(
    pos: Any, question: int, move: int, threshold: int, chance: Chance, out: Array[int]
) -> int:
    if question == _MOVES:
        return contract.moves(pos, out)
    if question == _NOISY_MOVES:
        return contract.noisy_moves(pos, out)
    if question == _FORCING_MOVES:
        return contract.forcing_moves(pos, out)
    if question == _RANDOM_MOVE:
        return contract.random_move(pos, chance, out)
    if question == _PASS_TURN:
        contract.pass_turn(pos)
        return 0
    if question >= _NOISE:
        return _ask_of_move(pos, question, move, threshold)
    return _ask_for_advice(pos, question) if question >= _EVALUATE else _ask_rules(pos, question)


@kernel
def _ask_rules(pos: Any, question: int) -> int:
    if question == _TO_MOVE:
        return contract.to_move(pos)
    if question == _OUTCOME:
        return contract.outcome(pos)
    if question == _NO_MOVES:
        return contract.no_moves(pos)
    if question == _UNFINISHED:
        return contract.unfinished(pos)
    if question == _KEY:
        return contract.key(pos)
    if question == _TRACE:
        return contract.trace(pos)
    if question == _LOOKBACK:
        return contract.lookback(pos)
    return contract.claimable(pos) if question == _CLAIMABLE else contract.draw_distance(pos)


@kernel
def _ask_for_advice(pos: Any, question: int) -> int:
    if question == _EVALUATE:
        return contract.evaluate(pos)
    if question == _THREATENED:
        return contract.threatened(pos)
    if question == _SKELETON:
        return contract.skeleton(pos)
    return contract.can_pass(pos) if question == _CAN_PASS else contract.rollout_limit(pos)


@kernel
def _ask_of_move(pos: Any, question: int, move: int, threshold: int) -> int:
    if question == _NOISE:
        return contract.noise(pos, move)
    if question == _MOVE_BIAS:
        return contract.move_bias(pos, move)
    if question == _MOVE_SLOT:
        return contract.move_slot(pos, move)
    if question == _THREATENS:
        return contract.threatens(pos, move)
    return contract.gains(pos, move, threshold)
