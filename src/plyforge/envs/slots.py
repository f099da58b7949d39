"""The kernels of `VectorEnv`. Each game has a slot, and random numbers of its own.

So a game goes the same way whichever thread steps it. The kernels only write the arrays that a user
sees and never read them, so nothing that is done to those can corrupt a game.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract, state_kernels
from plyforge.core.chance import draw_outcome, is_chance
from plyforge.core.contract import DRAW, NO_MOVE, ONGOING
from plyforge.core.encoding import Encoding, Planes
from plyforge.core.observer import Observer, assign_actions, observe
from plyforge.core.rng import Chance, below
from plyforge.envs.settings import MAX_RESTARTS, NO_TURN
from plyforge.errors import InputError
from plyforge.jit import Array, Record, atomic_add, copy_record, field, kernel, words_of

ALL_LEGAL = -1
NEXT, CHUNK = range(2)  # in a queue: the first game that no thread has taken, and how many to take
_MOVE_LIMIT = DRAW + 1  # a result, beside those of the contract


class EnvSlot(Record):
    chance: Chance = field(Chance)
    start: int  # which of the starting positions this game had
    plies: int
    past_length: int  # how many of the latest repetition keys the rules can still see
    chosen: int  # the move to play in this step, or NO_MOVE to begin a new game
    first_word: int  # the part of an earlier position that the encoder reads
    end_word: int
    move_count: int
    line: Array[Any] = field(int, 1)  # the latest positions, of which the last is the current one
    move_list: state_kernels.MoveList = field(state_kernels.MoveList)
    actions: Array[int] = field(np.int32, 1)  # of the moves in `move_list`


def empty_slot(position: type[Record], encoding: Encoding, max_moves: int) -> EnvSlot:
    slot = EnvSlot._with_fields(
        line=field(position, encoding.history),
        move_list=field(state_kernels.MoveList._with_fields(moves=field(int, max_moves))),
        actions=field(np.int32, max_moves),
    )()
    fields: Any = position._dtype.fields
    part, offset = fields.get(encoding.history_field, (position._dtype, 0))
    slot.first_word, slot.end_word = offset // 8, math.ceil((offset + part.itemsize) / 8)
    return slot


class _PlyLog(NamedTuple):
    """Where one game's plies are written."""

    moves: Array[Array[int]]  # [ply][game], so that short games touch little memory
    number: int
    past: Array[int]  # a repetition key for each ply; empty if no rule looks at them


@kernel
def choose_moves(slots: Array[EnvSlot], actions: Array[int]) -> int:
    """Find each action's move. Returns the first game whose action is illegal, or ALL_LEGAL."""
    for number in range(len(slots)):
        slot, action, found = slots[number], actions[number], -1
        for index in range(slot.move_count):
            found = max(found, index if slot.actions[index] == action else -1)
        if found < 0:
            return number
        slot.chosen = slot.move_list.moves[found]
    return ALL_LEGAL


@kernel(release_gil=True)
def step_games(
    observer: Observer,
    queue: Array[int],
    slots: Array[EnvSlot],
    starts: Array[Any],
    moves: Array[Array[int]],
    pasts: Array[Array[int]],
    observation: Array[Planes],
    flat_observation: Array[Array[float]],
    legal_mask: Array[Array[bool]],
    to_move: Array[int],
    rewards: Array[float],
    done: Array[bool],
    truncated: Array[bool],
) -> None:
    """Take games from the queue until none is left, and play the chosen move in each."""
    first = atomic_add(queue, NEXT, queue[CHUNK])
    while first < len(slots):
        for number in range(first, min(first + queue[CHUNK], len(slots))):
            slot = slots[number]
            reward, result = _step(slot, _PlyLog(moves, number, pasts[number]), starts)
            rewards[number], done[number] = reward, result != ONGOING
            truncated[number] = result == _MOVE_LIMIT

            line = slot.line[max(len(slot.line) - 1 - slot.plies, 0) :]
            legal = slot.move_list.moves[: slot.move_count]
            observe(observer, line, legal, observation[number], flat_observation[number])
            assign_actions(observer, _position(slot), legal, slot.actions, legal_mask[number])
            to_move[number] = contract.to_move(_position(slot))
        first = atomic_add(queue, NEXT, queue[CHUNK])


@kernel(inline=True)
def _position(slot: EnvSlot) -> Any:
    return slot.line[len(slot.line) - 1]


@kernel
def _step(slot: EnvSlot, log: _PlyLog, starts: Array[Any]) -> tuple[int, int]:
    """Returns the mover's reward and the result. A game that ends is replaced by a new one."""
    if slot.chosen == NO_MOVE:
        _begin_game(slot, log, starts)
        return 0, ONGOING
    mover = contract.to_move(_position(slot))
    result = _play_to_next_choice(slot, log, slot.chosen)
    if result != ONGOING:
        _begin_game(slot, log, starts)
    has_won, has_lost = result == contract.win_for(mover), result == contract.win_for(1 - mover)
    return int(has_won) - int(has_lost), result


@kernel(inline=False)
def _begin_game(slot: EnvSlot, log: _PlyLog, starts: Array[Any]) -> None:
    for _ in range(MAX_RESTARTS):  # the first rolls may end a game by themselves
        slot.start = below(slot.chance, len(starts))
        slot.plies = slot.past_length = 0
        copy_record(starts[slot.start], _position(slot))
        if _play_to_next_choice(slot, log, NO_MOVE) == ONGOING:
            return
    raise InputError(NO_TURN)


@kernel(inline=False)
def _play_to_next_choice(slot: EnvSlot, log: _PlyLog, move: int) -> int:
    """Play a move, unless it is NO_MOVE, and then the rolls that are due. Returns the result."""
    while True:
        if move != NO_MOVE:
            _play(slot, log, move)
        pos, first_key = _position(slot), slot.plies - slot.past_length
        address = log.past.ctypes.data + 8 * first_key  # type: ignore[attr-defined]
        slot.move_count, result, _ = state_kernels.generate_moves(
            pos, address, slot.past_length, slot.move_list, False
        )
        if result != ONGOING:
            return result
        if slot.plies == len(log.moves):
            return _MOVE_LIMIT
        if not is_chance(pos):
            return ONGOING
        move = draw_outcome(pos, slot.chance, slot.move_list.moves[: slot.move_count])


@kernel
def _play(slot: EnvSlot, log: _PlyLog, move: int) -> None:
    for index in range(len(slot.line) - 1):
        older, newer = words_of(slot.line[index]), words_of(slot.line[index + 1])
        for word in range(slot.first_word, slot.end_word):
            older[word] = newer[word]
    pos = _position(slot)
    if len(log.past):
        log.past[slot.plies] = contract.trace(pos)
    contract.play(pos, move)
    if len(log.past):
        slot.past_length = min(slot.past_length + 1, contract.lookback(pos))
    log.moves[slot.plies][log.number] = move
    slot.plies += 1
