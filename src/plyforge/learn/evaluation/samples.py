"""NNUE training samples, packed one after another in a stream of 16-bit numbers.

    count | hand-written evaluation | label | the mover's inputs | the opponent's inputs

Each side has `count` inputs, and the label is in units of 1 / LABEL_UNIT.
"""

from typing import Any, NamedTuple

import numpy as np

from plyforge.core import contract
from plyforge.core.evaluator import evaluate
from plyforge.jit import Array, Record, bind, field, kernel, lowest_bit
from plyforge.learn.evaluation.datagen import MAX_PLIES
from plyforge.learn.evaluation.labels import LabelledGames, collect, replay
from plyforge.nets.nnue.evaluation import Evaluation, feature_counts
from plyforge.nets.nnue.evaluator import list_features

COUNT, BASE, LABEL, FIRST_INPUT = range(4)
LABEL_UNIT = 30_000
_NUMBERS_PER_BATCH = 1 << 24


class NnueSamples(NamedTuple):
    stream: Any
    starts: Any  # where each sample begins


class _SampleWriter(Record):
    """`samples_of` gives the fields their true types."""

    written: int
    samples: int
    evaluator: Any = field(Record)
    starts: Array[int] = field(int, 0)
    stream: Array[int] = field(np.int16, 0)


def samples_of(base: Evaluation, data: LabelledGames, numbers: Any) -> NnueSamples:
    """The quiet positions of the numbered games, for training a network that corrects `base`."""
    evaluator = base.evaluator()
    max_per_game = MAX_PLIES * (FIRST_INPUT + 2 * feature_counts(base.game)[0])
    batch = max(min(_NUMBERS_PER_BATCH // max_per_game, 100), 1)
    sized = _SampleWriter._with_fields(
        evaluator=field(type(evaluator)),
        starts=field(int, batch * MAX_PLIES),
        stream=field(np.int16, batch * max_per_game),
    )
    writer = bind(sized, {collect: _write})()
    writer.evaluator = evaluator
    stream, starts = bytearray(), [np.zeros(0, np.int64)]
    for _ in replay(base.game, data, numbers, writer, batch):
        starts.append(np.array(writer.starts[: writer.samples]) + len(stream) // 2)
        stream += np.asarray(writer.stream[: writer.written]).tobytes()
        writer.written = writer.samples = 0
    return NnueSamples(np.frombuffer(stream, np.int16), np.concatenate(starts))


@kernel
def _write(writer: _SampleWriter, pos: Any, label: float) -> None:
    if not contract.needs_network(pos):
        return
    sample, features = writer.stream[writer.written :], writer.evaluator.features
    list_features(pos, features)
    end, mover = FIRST_INPUT, contract.to_move(pos)
    for side in (mover, 1 - mover):
        view = contract.feature_view(pos, side)
        for word in range(len(features)):
            bits = features[word]
            while bits:
                sample[end] = contract.feature_input(pos, view, 64 * word + lowest_bit(bits))
                bits &= bits - 1
                end += 1
    sample[COUNT] = (end - FIRST_INPUT) // 2
    sample[BASE] = contract.clamped(evaluate(writer.evaluator, pos, 0))
    sample[LABEL] = int(label * LABEL_UNIT)
    writer.starts[writer.samples] = writer.written
    writer.samples += 1
    writer.written += end
