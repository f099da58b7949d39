"""Replaying a game of chess in one compiled call. `parsed.replay` does the same, slowly.

A move in SAN is a pattern: the move meant is the one legal move with `move & mask == bits`.
"""

import functools
from collections.abc import Callable

import numpy as np

from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, State
from plyforge.games.chess import san
from plyforge.games.chess.board import Position, play
from plyforge.games.chess.movegen import MAX_MOVES, moves
from plyforge.jit import Array, ArrayOf, announcing, kernel, scratch, words_of
from plyforge.records.errors import MAX_DEPTH

_FITS_NOTHING = (0, 1)
_IN_CHESS960 = 2


def printed(start: State, depths: list[int], texts: list[str]) -> list[str] | None:
    """A tree's moves as they print, or None if any needs `replay`.

    The moves are in the order of `Node.walk`, and `depths` says how many come before each.
    """
    assert isinstance(start, CompiledState)
    if not texts or max(depths) >= MAX_DEPTH:
        return None
    pos = start.record
    first = SIDES.index(start.to_move)
    castlings = (_IN_CHESS960, _IN_CHESS960) if pos.chess960 else (first, 1 - first)
    patterns = [_pattern(t, castlings[depth % 2]) for t, depth in zip(texts, depths, strict=True)]
    rows = np.array([depths, *zip(*patterns, strict=True)], np.int64)
    earlier = np.empty((max(depths) + 2, len(pos._memory) // 8), np.int64)
    if not _entry()(pos._memory, *rows, earlier):
        return None
    return list(map(start.game.move_text, rows[2].tolist()))


@functools.cache
def _entry() -> Callable[..., bool]:
    with announcing("the PGN reader"):
        return _replay_tree.entry(Position, ArrayOf(), ArrayOf(), ArrayOf(), ArrayOf(dimensions=2))


@functools.lru_cache(maxsize=16384)
def _pattern(text: str, castling: int) -> tuple[int, int]:
    """The likeliest reading of a move. Of castling's three, it is the one asked for."""
    readings = san.patterns(text)
    return readings[castling if text[0] in "Oo0" else 0] if readings else _FITS_NOTHING


@kernel
def _replay_tree(
    pos: Position,
    depths: Array[int],
    masks: Array[int],
    codes: Array[int],
    earlier: Array[Array[int]],
) -> bool:
    """`codes` holds each pattern's bits, and gets the move that fits it.

    `earlier` has room for the words of a position at each depth of the line being followed.
    """
    legal = scratch(MAX_MOVES)
    _copy(words_of(pos), earlier[0])
    for node in range(len(codes)):
        _copy(earlier[depths[node]], words_of(pos))
        bits, fitting = codes[node], 0
        for index in range(moves(pos, legal)):
            if legal[index] & masks[node] == bits:
                codes[node] = legal[index]
                fitting += 1
        if fitting != 1:
            return False
        play(pos, codes[node])
        _copy(words_of(pos), earlier[depths[node] + 1])
    return True


@kernel
def _copy(source: Array[int], target: Array[int]) -> None:
    for index in range(len(source)):
        target[index] = source[index]
