"""Where a line of search ends, and keeping the table true to what came before a position."""

from typing import Any

from plyforge.core import contract
from plyforge.core.contract import DRAW, ONGOING, win_for
from plyforge.core.rng import mix
from plyforge.core.state_kernels import repetition_distance
from plyforge.jit import Array, kernel, offers
from plyforge.search.alphabeta.correction import staleness
from plyforge.search.alphabeta.values import LIKELY_WIN, WIN
from plyforge.search.alphabeta.worker import Worker

GOES_ON = 1 << 20
# This close to a draw by a counter, positions with different counts get different table keys.
NEAR_DRAW = 20
_STAGE_KEY = 0x2545F4914F6CDD1D


@kernel(inline=True)
def _value(pos: Any, result: int, win: int) -> int:
    if result == DRAW:
        return 0
    return win if result == win_for(contract.to_move(pos)) else -win


@kernel(inline=True)
def value_without_moves(pos: Any, ply: int) -> int:
    return _value(pos, contract.no_moves(pos), WIN - ply)


@kernel(inline=True)
def list_moves(worker: Worker, pos: Any, ply: int, only_noisy: bool = False) -> int:
    """Put the legal moves in this ply's part of `worker.moves`, and count them."""
    out = worker.moves[worker.frames[ply].first_move :]
    count = contract.noisy_moves(pos, out) if only_noisy else contract.moves(pos, out)
    return contract.drop_repeats(pos, worker.past[: worker.known + ply], out, count)


@kernel(inline=True)
def final_value(worker: Worker, pos: Any, ply: int) -> int:
    """The value of a game that is over, or GOES_ON. Running out of moves is noticed elsewhere."""
    result = contract.outcome(pos)
    if result != ONGOING:
        return _value(pos, result, WIN - ply)
    if contract.claimable(pos):
        return 0 if list_moves(worker, pos, ply) else value_without_moves(pos, ply)
    if offers(pos, contract.REPETITIONS) or offers(pos, contract.drop_repeats):
        now, trace = worker.known + ply, contract.trace(pos)
        worker.past[now] = trace
        reach = min(contract.lookback(pos), worker.frames[ply].reach)
        returns = 0
        for index in range(now - reach, now):
            returns += worker.past[index] == trace
        if returns and contract.REPETITIONS(pos):
            return _repetition_value(worker, pos, ply, worker.past[now - reach : now])
    return GOES_ON


@kernel(inline=False)
def _repetition_value(worker: Worker, pos: Any, ply: int, past: Array[int]) -> int:
    """Whoever can force one return within the tree can force more, so that counts as them all.

    The result depends on the path, which the table cannot tell, so it is never a proof.
    """
    span = repetition_distance(pos, past, contract.REPETITIONS(pos) - 1)
    if span == 0:
        span = repetition_distance(pos, past, 1)
        if span > ply or not worker.use.cycles:
            return GOES_ON
    worker.guesses += 1
    return _value(pos, contract.repetition(pos, span), LIKELY_WIN)


@kernel(inline=True)
def depends_on_path(pos: Any) -> bool:
    """Whether a win may be closed off by the way here, with no shorter way round.

    Under superko it may. So it may where positions with different keys count as repetitions.
    """
    repeats_loosely = offers(pos, contract.trace) and offers(pos, contract.REPETITIONS)
    return offers(pos, contract.drop_repeats) or repeats_loosely


@kernel(inline=True)
def table_key(worker: Worker, pos: Any, ply: int) -> int:
    """The position's key, changed by whatever else its value depends on."""
    key = contract.key(pos) ^ worker.salt
    # The key is mixed first, or one that a game makes with `mix` could cancel what is added.
    if depends_on_path(pos):
        key = mix(key) + worker.frames[ply].path
    # Or shuffling back to a position would fetch the value that it had before its lead faded.
    key += _STAGE_KEY * (staleness(worker, pos) >> 5)
    distance = contract.draw_distance(pos)
    return mix(mix(key) + distance) if distance < NEAR_DRAW else key
