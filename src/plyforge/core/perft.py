"""Perft: counting move paths, the standard test of a move generator.

As in published counts, claimable draws and repetition do not end a path.
"""

from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledState
from plyforge.core.game import State, require_state
from plyforge.core.threads import run_threads
from plyforge.errors import OptionError
from plyforge.jit import Array, ArrayOf, announcing, atomic_load, clone, kernel, offers

MAX_DEPTH = 250  # each ply keeps a position, of up to 128 KB, on the stack


def perft(state: State, depth: int) -> int:
    """The number of ways to play exactly `depth` more moves."""
    require_state(state)
    if not 0 <= depth <= MAX_DEPTH:
        raise OptionError(f"the depth must be from 0 to {MAX_DEPTH}, not {depth}")
    if depth == 0 or not isinstance(state, CompiledState):
        return plain_perft(state.play_on(), depth)
    game = state.game
    with announcing(f"perft for {game.name}"):
        entry = _count.entry(game.Position, int, ArrayOf(), ArrayOf(), int, ArrayOf())
    move_lists = np.zeros(depth * game.max_moves, np.int64)
    past = np.array([*state.past, *[0] * depth], np.int64)
    stop = np.zeros(1, np.int64)

    def count() -> int:
        return entry(state.record._memory, depth, move_lists, past, len(state.past), stop)

    return run_threads([count], stop)[0]


def plain_perft(state: State, depth: int) -> int:
    """The same count through `State` alone."""
    if depth <= 1:
        return len(state.legal_moves()) if depth else 1
    return sum(plain_perft(state.play(move), depth - 1) for move in state.legal_moves())


@kernel(release_gil=True)
def _count(
    pos: Any, depth: int, move_lists: Array[int], past: Array[int], plies: int, stop: Array[int]
) -> int:
    """`move_lists` has room for `depth` lists, and `past[:plies]` is the history."""
    count = _list_moves(pos, move_lists, past, plies)
    if depth == 1:
        return count
    if atomic_load(stop, 0):
        return 0
    if offers(pos, contract.drop_repeats):
        past[plies] = contract.trace(pos)
    paths = 0
    for index in range(count):
        child = clone(pos)
        contract.play(child, move_lists[index])
        if depth == 2:
            paths += _list_moves(child, move_lists[count:], past, plies + 1)
        else:
            paths += _count(child, depth - 1, move_lists[count:], past, plies + 1, stop)
    return paths


@kernel(inline=True)
def _list_moves(pos: Any, out: Array[int], past: Array[int], plies: int) -> int:
    if contract.outcome(pos) != contract.ONGOING:
        return 0
    return contract.drop_repeats(pos, past[:plies], out, contract.moves(pos, out))
