"""`pattern-planes`: AlphaGo's 48 planes, with the pattern model's opinion in the plane of zeros.

The pattern model learns from some seventy positions while a network learns from one, so it knows
far more shapes by heart. The network is left to judge when they apply.

The shipped pattern model is thus part of this encoding, and models of it need that very file.
"""

import functools
import math
from dataclasses import replace

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.go.board import Position
from plyforge.games.go.features import alphago, layout
from plyforge.games.go.patterns.scorer import MoveScorer, judge_all, use_weights
from plyforge.games.go.patterns.storage import SHIPPED, read_patterns
from plyforge.games.go.patterns.weights import WeightTable
from plyforge.games.go.points import PASS
from plyforge.jit import Array, Record, field, kernel

# A hint is 0 for a move that is never played, and grows with the logarithm of its chance.
_NEVER, _NATS_A_UNIT = 3e-4, 2.0


class _Hinter(Record):
    scorer: MoveScorer = field(MoveScorer)


@kernel
def _encode(
    hinter: _Hinter, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    alphago.encode_48(hinter, line, legal, planes, extras)
    pos, scorer = line[len(line) - 1], hinter.scorer
    judge_all(scorer, pos)
    for index in range(scorer.count):
        if scorer.moves[index] != PASS:
            cell = layout.move_index(hinter, pos, scorer.moves[index])
            hint = math.log(1.0 + scorer.chances[index] / _NEVER) / _NATS_A_UNIT
            planes[alphago.ZEROS][cell // pos.size][cell % pos.size] = hint


@functools.cache
def _weights() -> WeightTable:
    return read_patterns(SHIPPED).full


def _hinter() -> Record:
    hinter = encoder_of(_encode, layout.move_index, layout.final_ownership, _Hinter)()
    assert isinstance(hinter, _Hinter)
    use_weights(hinter.scorer, _weights())
    return hinter


def encoding(size: int) -> Encoding:
    return replace(alphago.encodings(size)[-1], name="pattern-planes", encoder=_hinter)
