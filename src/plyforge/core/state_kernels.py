"""The kernels behind `CompiledState`.

A call from Python is costly, so each kernel does all that one method needs. The searches share
`generate_moves` and `repetition_distance`, so that they end a game exactly as a state does.
"""

from typing import Any

from plyforge.core import chance, contract
from plyforge.core.contract import ONGOING
from plyforge.jit import Array, Record, field, kernel, words_at


class MoveList(Record):
    """Room for one position's moves. Each game makes a subclass of the size it needs."""

    moves: Array[int] = field(int, 1)


@kernel
def make_move(pos: Any, move: int) -> tuple[int, int]:
    """Play a move. Returns the repetition key of the position before, and the new lookback."""
    before = contract.trace(pos)
    contract.play(pos, move)
    return before, contract.lookback(pos)


@kernel
def generate_moves(
    pos: Any, past_address: int, past_length: int, out: MoveList, plays_on: bool
) -> tuple[int, int, int]:
    """List the legal moves. Returns their number, the result, and how it came about.

    The last is an index into `ENDINGS`.
    """
    result = contract.outcome(pos)
    if result != ONGOING:
        return 0, result, _BY_DRAW if result == contract.DRAW else _BY_WIN
    past = words_at(past_address, past_length)
    count = contract.drop_repeats(pos, past, out.moves, contract.moves(pos, out.moves))
    if count == 0:
        return 0, contract.no_moves(pos), _BY_NO_MOVES
    if not plays_on:
        if contract.claimable(pos):
            return 0, contract.DRAW, _BY_CLAIM
        span = repetition_distance(pos, past, contract.REPETITIONS(pos) - 1)
        if span:
            result = contract.repetition(pos, span)
            return 0, result, _BY_REPETITION if result == contract.DRAW else _BY_ILLEGAL_REPEAT
    return count, ONGOING, 0


ENDINGS = ("win", "draw", "no-moves", "no-progress", "repetition", "illegal-repetition")
_BY_WIN, _BY_DRAW, _BY_NO_MOVES, _BY_CLAIM, _BY_REPETITION, _BY_ILLEGAL_REPEAT = range(6)


@kernel
def repetition_distance(pos: Any, past: Array[int], times: int) -> int:
    """How many plies ago `pos` arose for the `times`-th time counting back, or 0 if it did not.

    `past` ends with the repetition key of the position just before `pos`.
    """
    if times <= 0:
        return 0
    trace = contract.trace(pos)
    for span in range(1, min(contract.lookback(pos), len(past)) + 1):
        if past[len(past) - span] == trace:
            times -= 1
            if times == 0:
                return span
    return 0


@kernel
def key_and_side(pos: Any) -> tuple[int, int]:
    """The position's key, and the side to move."""
    return contract.key(pos), contract.to_move(pos)


@kernel
def awaits_roll(pos: Any) -> bool:
    return chance.is_chance(pos)


@kernel
def outcome_weight(pos: Any, move: int) -> float:
    return chance.weight(pos, move)


@kernel
def static_evaluation(pos: Any, out: MoveList) -> tuple[int, bool, int]:
    """The evaluation, whether the mover is threatened, and how many noisy moves were listed."""
    threatened = contract.threatened(pos)
    is_over = contract.outcome(pos) != ONGOING
    count = 0 if threatened or is_over else contract.noisy_moves(pos, out.moves)
    return contract.clamped(contract.evaluate(pos)), threatened, count
