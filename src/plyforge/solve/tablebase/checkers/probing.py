"""The evaluator through which searches consult the tables.

A win's score rises with every ply of best play, whichever side makes it, so that a search of one
ply converts it and never repeats. A capture or a man's move is a stride: it shortens the way that
is left, which no move can lengthen. Between strides the distance falls.
"""

from typing import Any, cast

from plyforge.core import evaluator
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.games.checkers.board import BITS, draw_distance, play, square_of
from plyforge.games.checkers.evaluation import evaluate
from plyforge.games.checkers.movegen import MAX_MOVES, moves, must_capture
from plyforge.jit import Record, bind, clone, field, kernel, lowest_bit, popcount, scratch, table
from plyforge.solve.outlook import outlook
from plyforge.solve.tablebase.checkers.indexing import Shelf, distance_of, look_up, sign_of

WON = 19_000
_STRIDE = 100
_STRIDES_A_LOSING_PIECE = 4

_ROWS = [(square_of(bit) - 1) // 4 for bit in range(BITS)]
_STEPS_TO_CROWN = table([[7 - row for row in _ROWS], _ROWS])


@kernel
def consult(shelf: Shelf, pos: Any) -> tuple[int, int]:
    """The sign of the result for the side to move, given the forty-move count, and the distance."""
    code = look_up(shelf, pos)
    distance = distance_of(code)
    in_time = distance <= max(draw_distance(pos), 0)
    return sign_of(code) if in_time else 0, distance


@kernel
def recall(shelf: Shelf, pos: Any) -> int:
    if popcount(pos.mine | pos.theirs) > shelf.pieces:
        return NOT_KNOWN
    sign, distance = consult(shelf, pos)
    if sign == 0 or distance == 0:
        return sign * WON
    if sign < 0 and pos.quiet == 0 and must_capture(pos):
        distance = _STRIDE - 1  # of the strides that win, take one that gives no piece away
    return sign * (WON - _STRIDE * _strides_left(pos, sign) - distance)


@kernel
def _strides_left(pos: Any, sign: int) -> int:
    winners, losers = (pos.mine, pos.theirs) if sign > 0 else (pos.theirs, pos.mine)
    strides = popcount(winners) + _STRIDES_A_LOSING_PIECE * popcount(losers)
    strides += _steps_to_crown(pos.mine & ~pos.kings, pos.turn)
    return strides + _steps_to_crown(pos.theirs & ~pos.kings, pos.turn ^ 1)


@kernel
def _steps_to_crown(men: int, side: int) -> int:
    steps = 0
    while men:
        steps += _STEPS_TO_CROWN[side][lowest_bit(men)]
        men &= men - 1
    return steps


@kernel
def _outlook(shelf: Shelf, pos: Any) -> int:
    return _after_captures(shelf, pos, -WON, WON)


@kernel(inline=False)
def _after_captures(shelf: Shelf, pos: Any, alpha: int, beta: int) -> int:
    """Alpha-beta over the forced captures, which ends in the tables or the evaluation."""
    known = recall(shelf, pos)
    if known != NOT_KNOWN:
        return known
    if not must_capture(pos):
        return evaluate(pos)
    out = scratch(MAX_MOVES)
    for index in range(moves(pos, out)):
        after = clone(pos)
        play(after, out[index])
        alpha = max(alpha, -_after_captures(shelf, after, -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


TableEvaluator = bind(Shelf, {evaluator.tablebase_value: recall, outlook: _outlook})


def with_tables(judge: Record, shelf: Record) -> Record:
    """A copy of the evaluator `judge` that also recalls what is in the tables."""
    joined = type(judge)._with_fields(shelf=field(type(shelf)))
    both: Any = bind(joined, {evaluator.tablebase_value: _recall_from_shelf})()
    both._memory[: len(judge._memory)] = judge._memory
    both.shelf = shelf
    return cast("Record", both)


@kernel(inline=True)
def _recall_from_shelf(both: Any, pos: Any) -> int:
    return recall(both.shelf, pos)
