"""A built-in game's position as a user's evaluation sees it: an array, whatever the game keeps."""

from typing import Any, NamedTuple

from plyforge.jit import Array, Kernel, Record, field


class PlainPosition(Record):
    board: Array[Array[int]] = field(int, 0, 0)  # [row][column], with the numbers of `State.board`
    me: int  # the sign of the pieces of the side to move


class PlainBoard(NamedTuple):
    """`fill(pos, plain)` writes every field of the `record`, which the user's code may change."""

    record: type[PlainPosition]
    fill: Kernel[Any, Any]


def plain_board(rows: int, columns: int, fill: Kernel[Any, Any], **extras: Any) -> PlainBoard:
    """`extras` are the fields for what is not on the board."""
    return PlainBoard(PlainPosition._with_fields(board=field(int, rows, columns), **extras), fill)
