"""Positions of recorded games as a network's inputs, and what it should say about them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.encoding import Encoding, Planes, encode, move_index
from plyforge.core.inference import empty_inputs, final_count
from plyforge.games.go.life import status
from plyforge.games.go.points import POINT_NAMED
from plyforge.jit import Array, ArrayOf, announcing, copy_record, kernel
from plyforge.learn.imitation.games import TrainingGame, is_go
from plyforge.learn.network.batches import Batch, Target
from plyforge.nets.network import Network

Example = tuple[TrainingGame, int]
"""A game, and how many of its moves have been played."""

_NO_REPLY = -1
_SETTLING_ROLLOUTS = 6


def move_batch(encoding: Encoding, examples: Sequence[Example]) -> Batch:
    """The inputs, with the recorded move as `policy` and the one after it as `reply`."""
    planes, extras = empty_inputs(encoding, len(examples))
    legal = np.zeros((len(examples), encoding.policy_size), np.bool_)
    game, encoder = examples[0][0].start.game, encoding.encoder()
    line = np.zeros(encoding.history, game.Position._dtype)
    room = np.zeros(game.max_moves + max(ply for _, ply in examples), np.int64)
    outputs = ArrayOf(planes.dtype, 3), ArrayOf(extras.dtype), ArrayOf(legal.dtype)
    with announcing("a network's inputs"):
        kinds = type(encoder), game.Position, ArrayOf(), int, ArrayOf(line.dtype), ArrayOf()
        describe = _describe.entry(*kinds, *outputs)
    indices = np.zeros((len(examples), 2), np.int64)
    for row, (lesson, ply) in enumerate(examples):
        source = encoder._memory, lesson.start._memory[:], lesson.moves, ply
        indices[row] = describe(*source, line, room, planes[row], extras[row], legal[row])
    moves, replies = (_one_hot(column, encoding.policy_size) for column in indices.T)
    legal |= moves > 0  # a record may have been played under laxer rules
    targets = {"policy": Target(moves, legal=legal), "reply": Target(replies, replies.sum(1))}
    return Batch(planes, extras, targets)


def legal_softmax(logits: Any, legal: Any) -> Any:
    """A batch of policies, as the chances of their legal moves."""
    logits = np.where(legal, logits, -np.inf)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def _one_hot(indices: Any, size: int) -> Any:
    return (indices[:, None] == np.arange(size)).astype(np.float32)


@kernel
def _replay(
    pos: Any, moves: Array[int], past: Array[int], line: Array[Any], legal: Array[int]
) -> tuple[int, int]:
    """Play the moves, and leave the last positions in `line`. Counts those and the legal moves."""
    first_kept = max(len(moves) + 1 - len(line), 0)
    for ply in range(len(moves) + 1):
        if ply >= first_kept:
            copy_record(pos, line[ply - first_kept])
        if ply < len(moves):
            past[ply] = contract.trace(pos)
            contract.play(pos, moves[ply])
    recent = past[max(len(past) - contract.lookback(pos), 0) :]
    count = contract.drop_repeats(pos, recent, legal, contract.moves(pos, legal))
    return len(moves) + 1 - first_kept, count


@kernel
def _describe(
    encoder: Any,
    pos: Any,
    moves: Array[int],
    ply: int,
    line: Array[Any],
    room: Array[int],
    planes: Planes,
    extras: Array[float],
    is_legal: Array[bool],
) -> tuple[int, int]:
    """Encode a game's position at a ply. Returns the policy's indices of the next two moves."""
    past, legal = room[:ply], room[ply:]
    length, count = _replay(pos, moves[:ply], past, line, legal)
    encode(encoder, line[:length], legal[:count], planes, extras)
    for move in legal[:count]:
        is_legal[move_index(encoder, pos, move)] = True
    played = move_index(encoder, pos, moves[ply])
    if ply + 1 == len(moves):
        return played, _NO_REPLY
    contract.play(pos, moves[ply])
    return played, move_index(encoder, pos, moves[ply + 1])


def result_targets(encoding: Encoding, examples: Sequence[Example]) -> dict[str, Target]:
    """The value from each game's result; and the score and ownership, if it was counted out."""
    count = len(examples)
    value, score = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
    ownership, is_counted = np.zeros((count, encoding.cells), np.float32), np.zeros_like(score)
    for row, (lesson, ply) in enumerate(examples):
        if lesson.result is None:
            continue
        sign = 1 if lesson.state_at(ply).to_move == "first" else -1
        value[row, 1 - sign * lesson.result] = 1
        if lesson.lead is not None and encoding.cell_names:
            is_counted[row], score[row] = 1, sign * lesson.lead
            ownership[row] = sign * _final_owners(encoding, lesson)
    return {
        "value": Target(value, value.sum(1)),
        "score": Target(score, is_counted),
        "ownership": Target(ownership, is_counted),
    }


def _final_owners(encoding: Encoding, lesson: TrainingGame) -> Any:
    end = lesson.state_at(len(lesson.moves))
    if not is_go(end.game):
        return final_count(encoding, end)[1]
    # Dead stones are still on the board, and rollouts take them off.
    by_point = status.estimate_ownership(end.record, _SETTLING_ROLLOUTS).ownership
    return by_point[list(map(POINT_NAMED.__getitem__, encoding.cell_names))]


def teacher_targets(teacher: Network, examples: Sequence[Example], asked: int) -> dict[str, Target]:
    """Model labels for the first `asked` examples, weighted to stand for them all."""
    inputs = move_batch(teacher.encoding, examples[:asked])
    forecasts = teacher.evaluate(inputs.planes, inputs.extras)
    lead = None if forecasts.score is None else forecasts.score[:, 0]
    labels = {"value": forecasts.value, "score": lead, "ownership": forecasts.ownership}
    weights = (np.arange(len(examples)) < asked) * np.float32(len(examples) / asked)
    return {
        head: Target(np.resize(said, (len(examples), *said.shape[1:])), weights)
        for head, said in labels.items()
        if said is not None
    }
