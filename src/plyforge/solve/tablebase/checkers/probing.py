"""Probing the checkers tables from alpha-beta and from proof-number search.

A win's score rises with every ply of best play, whichever side makes it, so that a search of one
ply converts the win and never repeats. The score counts first the conversions (captures and men's
moves) that can still be made, which no move can increase, and then the distance to the next one.
"""

from typing import Any, cast

from plyforge.core import evaluator
from plyforge.core.dfpn.nodes import heuristic_value
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.games.checkers.board import BITS, draw_distance, play, square_of
from plyforge.games.checkers.evaluation import evaluate
from plyforge.games.checkers.movegen import MAX_MOVES, moves, must_capture
from plyforge.jit import Record, bind, clone, field, kernel, lowest_bit, popcount, scratch, table
from plyforge.solve.tablebase.checkers.indexing import CheckersDirectory, probe_code
from plyforge.solve.tablebase.retrograde import distance_of, sign_of

WON = 19_000
_CONVERSION = 100
_CONVERSIONS_PER_LOSING_PIECE = 4

_ROWS = [(square_of(bit) - 1) // 4 for bit in range(BITS)]
_STEPS_TO_CROWN = table([[7 - row for row in _ROWS], _ROWS])


@kernel
def probe_result(directory: CheckersDirectory, pos: Any) -> tuple[int, int]:
    """The sign of the result for the side to move, given the forty-move count, and the distance."""
    code = probe_code(directory, pos)
    distance = distance_of(code)
    in_time = distance <= max(draw_distance(pos), 0)
    return sign_of(code) if in_time else 0, distance


@kernel
def probe_value(directory: CheckersDirectory, pos: Any) -> int:
    """The score for the side to move, or NOT_KNOWN with too many pieces."""
    if popcount(pos.mine | pos.theirs) > directory.pieces:
        return NOT_KNOWN
    sign, distance = probe_result(directory, pos)
    if sign == 0 or distance == 0:
        return sign * WON
    if sign < 0 and pos.quiet == 0 and must_capture(pos):
        distance = _CONVERSION - 1  # prefer a winning conversion that gives no piece away
    return sign * (WON - _CONVERSION * _conversions_left(pos, sign) - distance)


@kernel
def _conversions_left(pos: Any, sign: int) -> int:
    winners, losers = (pos.mine, pos.theirs) if sign > 0 else (pos.theirs, pos.mine)
    conversions = popcount(winners) + _CONVERSIONS_PER_LOSING_PIECE * popcount(losers)
    conversions += _steps_to_crown(pos.mine & ~pos.kings, pos.turn)
    return conversions + _steps_to_crown(pos.theirs & ~pos.kings, pos.turn ^ 1)


@kernel
def _steps_to_crown(men: int, side: int) -> int:
    steps = 0
    while men:
        steps += _STEPS_TO_CROWN[side][lowest_bit(men)]
        men &= men - 1
    return steps


@kernel
def _heuristic_value(directory: CheckersDirectory, pos: Any) -> int:
    return _quiescence(directory, pos, -WON, WON)


@kernel(inline=False)
def _quiescence(directory: CheckersDirectory, pos: Any, alpha: int, beta: int) -> int:
    """Quiescence search over the forced captures, ending in the tables or the evaluation."""
    known = probe_value(directory, pos)
    if known != NOT_KNOWN:
        return known
    if not must_capture(pos):
        return evaluate(pos)
    out = scratch(MAX_MOVES)
    for index in range(moves(pos, out)):
        after = clone(pos)
        play(after, out[index])
        alpha = max(alpha, -_quiescence(directory, after, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


TableEvaluator = bind(
    CheckersDirectory, {evaluator.tablebase_value: probe_value, heuristic_value: _heuristic_value}
)


def with_tables(base: Record, directory: Record) -> Record:
    """A copy of the evaluator `base` that also probes the tables."""
    with_directory = type(base)._with_fields(directory=field(type(directory)))
    joined: Any = bind(with_directory, {evaluator.tablebase_value: _probe_directory})()
    joined._memory[: len(base._memory)] = base._memory
    joined.directory = directory
    return cast("Record", joined)


@kernel(inline=True)
def _probe_directory(joined: Any, pos: Any) -> int:
    return probe_value(joined.directory, pos)
