"""Training examples: the positions of recorded games as a network's inputs and targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.encoding import Encoding, Planes, encode, move_index
from plyforge.core.inference import empty_inputs, softmax
from plyforge.jit import Array, ArrayOf, announcing, copy_record, kernel
from plyforge.learn.imitation.games import TrainingGame, imitation_hooks
from plyforge.learn.network.batches import Batch, Target
from plyforge.nets.network import Network

Example = tuple[TrainingGame, int]
"""A game, and how many of its moves have been played."""

_NO_REPLY = -1
_TEACHER_LABELS_EVERY = 4
_BLUNDER_PLIES = 40  # how far back augmentation's random moves go
_MAX_BLUNDER_RATE = 0.4  # the fraction of a side's moves that are random


@dataclass(frozen=True)
class BatchMaker:
    """Turns examples into batches. A `teacher` labels each head that it has, except the policy.

    If it `distils`, the teacher labels the policy too, and every example (Hinton et al., 2015).
    """

    encoding: Encoding
    teacher: Network | None = None
    distils: bool = False

    @property
    def heads(self) -> set[str]:
        counted = ("score", "ownership") if self.encoding.cell_names else ()
        return {"policy", "reply", "value", *counted}

    def batch(self, examples: Sequence[Example], rng: np.random.Generator) -> Batch:
        """Some of the teacher's examples get random moves, and so have no recorded move."""
        labelled = 0 if self.teacher is None else -(-len(examples) // _TEACHER_LABELS_EVERY)
        labelled, randomised = (
            (len(examples), labelled) if self.distils else (labelled, labelled // 2)
        )
        examples = list(examples)
        examples[:randomised] = [with_random_moves(each, rng) for each in examples[:randomised]]
        batch = move_batch(self.encoding, examples)
        is_recorded = np.arange(len(examples)) >= randomised
        targets = {head: each.restricted_to(is_recorded) for head, each in batch.targets.items()}
        if self.teacher is not None:
            targets |= teacher_targets(self.teacher, examples, labelled, with_policy=self.distils)
        if self.heads - targets.keys():
            targets = result_targets(self.encoding, examples) | targets
        return Batch(batch.planes, batch.extras, targets)


def move_batch(encoding: Encoding, examples: Sequence[Example]) -> Batch:
    """The inputs, with the recorded move as `policy` and the one after it as `reply`."""
    planes, extras = empty_inputs(encoding, len(examples))
    legal = np.zeros((len(examples), encoding.policy_size), np.bool_)
    rules, encoder = examples[0][0].start.game, encoding.encoder()
    line = np.zeros(encoding.history, rules.Position._dtype)
    scratch = np.zeros(rules.max_moves + max(ply for _, ply in examples), np.int64)
    outputs = ArrayOf(planes.dtype, 3), ArrayOf(extras.dtype), ArrayOf(legal.dtype)
    with announcing("a network's inputs"):
        kinds = type(encoder), rules.Position, ArrayOf(), int, ArrayOf(line.dtype), ArrayOf()
        encode_example = _encode_example.entry(*kinds, *outputs)
    indices = np.zeros((len(examples), 2), np.int64)
    for row, (game, ply) in enumerate(examples):
        source = encoder._memory, game.start._memory[:], game.moves, ply
        indices[row] = encode_example(*source, line, scratch, planes[row], extras[row], legal[row])
    moves, replies = (_one_hot(column, encoding.policy_size) for column in indices.T)
    legal |= moves > 0  # a record may have been played under laxer rules
    targets = {"policy": Target(moves, legal=legal), "reply": Target(replies, replies.sum(1))}
    return Batch(planes, extras, targets)


def legal_softmax(logits: Any, legal: Any) -> Any:
    """Turn a batch of policy logits into probabilities over the legal moves."""
    return softmax(np.where(legal, logits, -np.inf), axis=1)


def _one_hot(indices: Any, size: int) -> Any:
    return (indices[:, None] == np.arange(size)).astype(np.float32)


@kernel
def _replay(
    pos: Any, moves: Array[int], past: Array[int], line: Array[Any], legal: Array[int]
) -> tuple[int, int]:
    """Play the moves, and fill `line` with the last positions and `legal` with the legal moves.

    Returns the length of each. `past` receives the repetition keys.
    """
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
def _encode_example(
    encoder: Any,
    pos: Any,
    moves: Array[int],
    ply: int,
    line: Array[Any],
    scratch: Array[int],
    planes: Planes,
    extras: Array[float],
    is_legal: Array[bool],
) -> tuple[int, int]:
    """Encode a game's position at a ply. Returns the policy's indices of the next two moves."""
    past, legal = scratch[:ply], scratch[ply:]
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
    """Value targets from the results, and score and ownership targets from counted games."""
    count = len(examples)
    value, score = np.zeros((count, 3), np.float32), np.zeros(count, np.float32)
    ownership, is_counted = np.zeros((count, encoding.cells), np.float32), np.zeros_like(score)
    for row, (game, ply) in enumerate(examples):
        if game.result is None:
            continue
        sign = 1 if game.state_at(ply).to_move == "first" else -1
        value[row, 1 - sign * game.result] = 1
        if game.lead is not None and encoding.cell_names:
            is_counted[row], score[row] = 1, sign * game.lead
            end = game.state_at(len(game.moves))
            ownership[row] = sign * imitation_hooks(end.game).final_ownership(encoding, end)
    return {
        "value": Target(value, value.sum(1)),
        "score": Target(score, is_counted),
        "ownership": Target(ownership, is_counted),
    }


def teacher_targets(
    teacher: Network, examples: Sequence[Example], count: int, *, with_policy: bool = False
) -> dict[str, Target]:
    """The teacher's labels for the first `count` examples, weighted up to stand for all."""
    inputs = move_batch(teacher.encoding, examples[:count])
    output = teacher.evaluate(inputs.planes, inputs.extras)
    lead = None if output.score is None else output.score[:, 0]
    labels = {"value": output.value, "score": lead, "ownership": output.ownership}
    weights = (np.arange(len(examples)) < count) * np.float32(len(examples) / count)
    targets = {
        head: Target(np.resize(label, (len(examples), *label.shape[1:])), weights)
        for head, label in labels.items()
        if label is not None
    }
    if with_policy:
        legal = inputs.targets["policy"].legal
        targets["policy"] = Target(legal_softmax(output.policy, legal), legal=legal)
    return targets


def with_random_moves(example: Example, rng: np.random.Generator) -> Example:
    """Data augmentation: replay an example with some random moves, and drop its result.

    Recorded games are nearly all close, so without this a network rates every position as even.
    """
    game, ply = example
    moves, first = game.moves[: ply + 1].copy(), max(ply - _BLUNDER_PLIES, 0)
    blunder_rates = _MAX_BLUNDER_RATE * rng.random(2) ** 2  # one for each side
    is_random = rng.random((2, len(moves))) < blunder_rates[:, None]
    draws = rng.integers(2**31, size=len(moves))
    legal = np.zeros(game.start.game.max_moves, np.int64)
    with announcing("a network's inputs"):
        last = _randomise_moves(game.start.record, moves, first, is_random, draws, legal)
    return (TrainingGame(game.start, moves[: last + 1]), last) if last >= first else example


@kernel
def _randomise_moves(
    pos: Any, moves: Array[int], first: int, is_random: Any, draws: Array[int], legal: Array[int]
) -> int:
    """Replace the chosen moves, and any that became illegal. Returns the last ply with a move."""
    for ply in range(len(moves)):
        if ply >= first:
            count = contract.moves(pos, legal) if contract.outcome(pos) == contract.ONGOING else 0
            if count == 0:
                return ply - 1
            if is_random[contract.to_move(pos), ply] or moves[ply] not in legal[:count]:
                moves[ply] = legal[draws[ply] % count]
        contract.play(pos, moves[ply])
    return len(moves) - 1
