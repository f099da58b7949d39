"""Expectiminimax (Michie, 1966), and its pruning by Star1 (Ballard, 1983), for games with dice.

A chance node is worth the mean of its outcomes. A mean of evaluations means nothing, as a lead of
2,000 is not twice as good as one of 1,000. So a value here is an expected result for `to_move`,
from -1 for a loss to 1 for a win. `depth` counts the sides' moves, and rolls are free.
"""

import math

from plyforge.core.game import State
from plyforge.textbook.meter import Meter
from plyforge.textbook.nodes import Evaluate, sign, static_value

MAX_BREADTH = 6**4
"""Rolls in a row are expanded up to this many combinations. The rest of them are sampled once."""


def expectiminimax(
    state: State,
    depth: float,
    meter: Meter | None = None,
    breadth: int = 1,
    *,
    evaluate: Evaluate = None,
) -> float:
    """The value of a state. `breadth` counts the combinations of the rolls just before it."""
    meter = meter or Meter()
    meter.visit(is_leaf=_is_leaf(state, depth))
    if _is_leaf(state, depth):
        return expected_result(state, evaluate)

    def value_of(child: State, depth: float, breadth: int) -> float:
        return sign(state, child) * expectiminimax(child, depth, meter, breadth, evaluate=evaluate)

    if state.is_chance:
        outcomes, breadth = _outcomes(state, breadth)
        return math.fsum(share * value_of(child, depth, breadth) for child, share in outcomes)
    return max(value_of(state.play(move), depth - 1, 1) for move in state.legal_moves())


def star1(
    state: State,
    depth: float,
    meter: Meter | None = None,
    alpha: float = -math.inf,
    beta: float = math.inf,
    breadth: int = 1,
    *,
    evaluate: Evaluate = None,
) -> float:
    """Expectiminimax with alpha-beta pruning. A result outside the window is only a bound.

    No outcome is worth less than -1 or more than 1. So the outcomes that have been searched may
    put the mean outside the window whatever the `rest` are worth, and then those are left out.
    """
    meter = meter or Meter()
    meter.visit(is_leaf=_is_leaf(state, depth))
    if _is_leaf(state, depth):
        return expected_result(state, evaluate)

    def value_of(child: State, depth: float, low: float, high: float, breadth: int) -> float:
        if child.to_move == state.to_move:
            return star1(child, depth, meter, low, high, breadth, evaluate=evaluate)
        return -star1(child, depth, meter, -high, -low, breadth, evaluate=evaluate)

    if not state.is_chance:
        best = -math.inf
        for move in state.legal_moves():
            best = max(best, value_of(state.play(move), depth - 1, max(alpha, best), beta, 1))
            if best >= beta:
                break
        return best

    outcomes, breadth = _outcomes(state, breadth)
    total, rest = 0.0, 1.0
    for child, probability in outcomes:
        rest -= probability
        low, high = (alpha - total - rest) / probability, (beta - total + rest) / probability
        value = value_of(child, depth, low, high, breadth)
        total += probability * value
        if value <= low:
            return min(total + rest, alpha)
        if value >= high:
            return max(total - rest, beta)
    return total


def expected_result(state: State, evaluate: Evaluate = None) -> float:
    """What a state is worth without looking ahead, from -1 to 1."""
    value = static_value(state, evaluate)
    if state.outcome is not None:
        return math.copysign(1.0, value) if value else 0.0
    return math.tanh(value / state.game.constants.evaluation_scale)


def _is_leaf(state: State, depth: float) -> bool:
    """A chance node is never one, since an evaluation needs a side to move."""
    return state.outcome is not None or (depth <= 0 and not state.is_chance)


def _outcomes(state: State, breadth: int) -> tuple[list[tuple[State, float]], int]:
    """The states after a roll with their probabilities, and the breadth so far."""
    probabilities = state.probabilities()
    wider = breadth * max(len(probabilities), 2)
    if breadth > 1 and wider > MAX_BREADTH:
        return [(state.after_rolls(state.key), 1.0)], 1
    return [(state.play(move), p) for move, p in probabilities.items()], wider
