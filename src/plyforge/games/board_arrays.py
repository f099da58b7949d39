"""A state's board as an array, the same way up whichever side is to move."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.board_view import BoardView
from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.diagrams.views import grid_of
from plyforge.errors import InputError


def board_array(state: State) -> NDArray[Any]:
    """A built-in game's pieces; or a user's own array; or else the marks of its drawing."""
    if describe := state.game.description.board_view:
        assert isinstance(state, CompiledState)
        return _numbered_pieces(describe(state.record), state.game.description.piece_kinds)
    if arrays := _own_arrays(state):
        board = arrays.get("board", max(arrays.values(), key=np.size))
        side = math.isqrt(board.size)
        is_flat_square = board.ndim == 1 and side * side == board.size
        return board.reshape(side, side) if is_flat_square else np.atleast_2d(board)
    if grid := grid_of(state):
        return np.array(grid.rows)
    raise InputError(
        f"{state.game.name} has no board: its Position holds no array, and it draws no grid"
    )


def _numbered_pieces(view: BoardView, kinds: tuple[str, ...]) -> NDArray[np.int8]:
    board = np.zeros((len(view.board.rows), len(view.board.columns)), np.int8)
    for cell, piece in view.pieces.items():
        column, row = view.board.cells[cell]
        kind = 1 + kinds.index(piece.words.partition(" ")[2]) if kinds else 1
        board[int(row), int(column)] = -kind if piece.side else kind
    return board


def _own_arrays(state: Any) -> dict[str, NDArray[Any]]:
    """Copies of a position's arrays. Of plain rules' lists, only one called `board` counts."""
    if isinstance(state, CompiledState):
        pos = state.record
        fields = {name: getattr(pos, name) for name in pos._fields}
    else:
        fields = dict(getattr(state._pos, "__dict__", {}))
        if isinstance(board := getattr(state._pos, "board", None), list | tuple | np.ndarray):
            with suppress(ValueError):  # its rows differ in length
                fields["board"] = np.array(board)
    arrays = {name: held for name, held in fields.items() if isinstance(held, np.ndarray)}
    return {name: held.copy() for name, held in arrays.items() if held.size}
