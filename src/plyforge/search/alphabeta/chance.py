"""What expectiminimax adds to the search: values that can be averaged, and Star1's windows.

In a game with chance, an evaluation is turned into an expected result, from -SURE_WIN to SURE_WIN.
A win counts as SURE_WIN in a mean, however soon it comes. So a chance node's value is never
decisive, and nothing that depends on the dice is taken for a proof.
"""

import functools
import math
from dataclasses import replace
from typing import Any

from plyforge.core import contract, evaluator
from plyforge.core.chance import draw_outcome, is_chance
from plyforge.core.rng import mix
from plyforge.jit import Record, bind, field, kernel
from plyforge.search.alphabeta import node
from plyforge.search.alphabeta.techniques import Techniques
from plyforge.search.alphabeta.worker import CONTINUATION_ROWS, NOT_QUIET, Worker
from plyforge.textbook.chance import MAX_BREADTH

SURE_WIN = contract.EVALUATION_LIMIT


class _ExpectedResultEvaluator(Record):
    scale: float
    inner: Any = field(Record)


@kernel
def _expected_result(own: _ExpectedResultEvaluator, pos: Any, ply: int) -> int:
    """A chance node is evaluated only at the greatest ply. It has no side to ask the game about."""
    if is_chance(pos):
        return 0
    return round((SURE_WIN - 1) * math.tanh(evaluator.evaluate(own.inner, pos, ply) / own.scale))


def expected_result_evaluator(inner: Record, scale: float) -> Record:
    """An evaluator that keeps no state, as an expected result by the game's EVALUATION_SCALE."""
    made = _expected_result_class(type(inner))()
    made.scale, made.inner = scale, inner
    return made


@functools.cache
def _expected_result_class(inner: type[Record]) -> type[_ExpectedResultEvaluator]:
    sized = _ExpectedResultEvaluator._with_fields(inner=field(inner))
    return bind(sized, {evaluator.evaluate: _expected_result})


def with_chance(techniques: Techniques) -> Techniques:
    """Without the techniques whose margins are in the game's units, or that expect no roll."""
    return replace(
        techniques,
        quiescence=False,
        extensions=False,
        singular=False,
        correction=False,
        fading=False,
        reductions=False,
        null_move=False,
        futility=False,
        probcut=False,
        cycles=False,
    )


@kernel
def list_outcomes(worker: Worker, pos: Any, ply: int) -> int:
    """Put the outcomes to search in this ply's part of `worker.moves`, and count them.

    Rolls cost no depth, so a long run of them would have no bound. Once it has MAX_BREADTH
    combinations, each further roll is sampled once.
    """
    frame, count = worker.stack[ply], node.generate_moves(worker, pos, ply)
    breadth = max(frame.breadth, 1) * max(count, 2)
    if frame.breadth and breadth > MAX_BREADTH and count:
        worker.dice.seed = contract.key(pos) + ply
        outcomes = worker.moves[frame.moves_start : frame.moves_start + count]
        outcomes[0], count = draw_outcome(pos, worker.dice, outcomes), 1
    worker.stack[ply + 1].breadth = min(breadth, MAX_BREADTH)
    worker.stack[ply + 1].moves_start = frame.moves_start + count
    return count


@kernel
def play_outcome(worker: Worker, pos: Any, move: int, child: Any, ply: int) -> None:
    """As `node.make_move`, but the game is not asked to rate an outcome as if it were a move."""
    contract.play(child, move)
    frame, next_frame = worker.stack[ply], worker.stack[ply + 1]
    next_frame.plies_from_null = frame.plies_from_null + 1
    next_frame.continuation_row = mix(move) & (CONTINUATION_ROWS - 1)
    next_frame.quiet_slot, next_frame.cut_node = NOT_QUIET, frame.cut_node
    if node.depends_on_path(pos):
        next_frame.path_key = frame.path_key + worker.past[worker.root_index + ply]


@kernel
def star1_window(alpha: int, beta: int, total: float, share: float, rest: float) -> tuple[int, int]:
    """The values of the next outcome at which the mean is sure to fail low, and to fail high.

    `total` is the weighted sum of the outcomes so far. The next has the probability `share`, and
    those after it `rest`. A bound beyond SURE_WIN cannot be reached.
    """
    low = (alpha - total - rest * SURE_WIN) / share
    high = (beta - total + rest * SURE_WIN) / share
    reach = SURE_WIN + 1.0
    return math.floor(max(-reach, min(low, reach))), math.ceil(max(-reach, min(high, reach)))
