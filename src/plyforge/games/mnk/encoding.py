"""An m,n,k game's input planes: each side's marks, and the empty cells."""

from typing import Any

from plyforge.core.encoding import Encoding, Planes, SymmetryGroup, encoder_of
from plyforge.rules import Array, kernel

from .board import CELLS, HEIGHT, WIDTH, Position, to_move

MINE, THEIRS, EMPTY, PLANES = range(4)


@kernel
def _encode(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    for cell in range(CELLS):
        mark = pos.marks[cell]
        plane = EMPTY if mark == 0 else MINE if mark == 1 + to_move(pos) else THEIRS
        planes[plane][cell // WIDTH][cell % WIDTH] = 1
    extras[0] = to_move(pos)


@kernel
def _move_index(encoder: Any, pos: Position, move: int) -> int:
    return move


def encodings() -> list[Encoding]:
    group: SymmetryGroup = "square" if WIDTH == HEIGHT else "rectangle"
    encoder = encoder_of(_encode, _move_index)
    return [Encoding("marks", encoder, PLANES, HEIGHT, WIDTH, symmetry_group=group)]
