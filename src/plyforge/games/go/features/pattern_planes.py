"""`pattern-planes`: AlphaGo's 48 planes, with the pattern model's policy in the plane of zeros.

The pattern model trains on some seventy positions in the time that a network trains on one, so it
knows far more shapes. The network is left to judge when they apply.

The shipped pattern model is therefore part of this encoding, and models that were trained with the
encoding need exactly that file.
"""

import functools
import math
from dataclasses import replace

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.go.board import Position
from plyforge.games.go.features import alphago, layout
from plyforge.games.go.patterns.scorer import MoveScorer, score_all_moves, use_weights
from plyforge.games.go.patterns.storage import SHIPPED, read_patterns
from plyforge.games.go.patterns.weights import WeightTable
from plyforge.games.go.points import PASS
from plyforge.jit import Array, Record, field, kernel

# The plane is 0 for a move that is never played, and grows with the logarithm of its probability.
_PROBABILITY_FLOOR, _NATS_PER_UNIT = 3e-4, 2.0


class _PatternEncoder(Record):
    scorer: MoveScorer = field(MoveScorer)


@kernel
def _encode(
    encoder: _PatternEncoder,
    line: Array[Position],
    legal: Array[int],
    planes: Planes,
    extras: Array[float],
) -> None:
    alphago.encode_48(encoder, line, legal, planes, extras)
    pos, scorer = line[len(line) - 1], encoder.scorer
    score_all_moves(scorer, pos)
    for index in range(scorer.count):
        if scorer.moves[index] != PASS:
            cell = layout.move_index(encoder, pos, scorer.moves[index])
            nats = math.log(1.0 + scorer.probabilities[index] / _PROBABILITY_FLOOR)
            planes[alphago.ZEROS][cell // pos.size][cell % pos.size] = nats / _NATS_PER_UNIT


@functools.cache
def _weights() -> WeightTable:
    return read_patterns(SHIPPED).full


@functools.cache
def _encoder_class() -> type[Record]:
    return encoder_of(_encode, layout.move_index, layout.final_ownership, _PatternEncoder)


def _encoder() -> Record:
    encoder = _encoder_class()()
    assert isinstance(encoder, _PatternEncoder)
    use_weights(encoder.scorer, _weights())
    return encoder


def encoding(size: int) -> Encoding:
    return replace(alphago.encodings(size)[-1], name="pattern-planes", encoder=_encoder)
