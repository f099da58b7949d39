"""The scale of search values. A value is always from the point of view of the side to move.

    0 .. EVALUATION_LIMIT       an evaluation, or a draw
    LIKELY_WIN                  a win that rests on a repetition, and so is not proven
    DECISIVE .. TABLEBASE_WIN   a tablebase win: TABLEBASE_WIN less the plies to the probe
    TABLEBASE_WIN .. WIN        a mate score: WIN less the plies from the root to the end

Losses are the negatives. No pruning ever produces a decisive value, so a lower bound of DECISIVE
or more, or an upper bound of -DECISIVE or less, is always true.
"""

from plyforge.jit import kernel

INFINITY = 32_001
WIN = 32_000
TABLEBASE_WIN = 30_500
DECISIVE = 30_000
LIKELY_WIN = 25_000
MAX_PLY = 254


@kernel(inline=True)
def is_decisive(value: int) -> bool:
    return abs(value) >= DECISIVE
