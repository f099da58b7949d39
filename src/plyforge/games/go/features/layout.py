"""What all Go encodings share: a cell for each point, from the top left, and then the pass."""

from typing import Any

from plyforge.core.encoding import Encoding, Planes, encoder_of
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position, liberties_at
from plyforge.games.go.points import PASS, POINTS, STRIDE, name_of, point_at
from plyforge.games.go.scoring import IN_SEKI, area_komi, black_lead
from plyforge.jit import Kernel
from plyforge.rules import Array, kernel, scratch

BOARD, MINE, THEIRS = range(3)  # the planes of `mark_stones`


@kernel(inline=True)
def point_of(pos: Position, row: int, column: int) -> int:
    """The point at a row and column of a network's board."""
    return (pos.size - row) * STRIDE + column + 1


@kernel(inline=True)
def mark(plane: Array[Array[float]], pos: Position, point: int) -> None:
    """Put a one on a point of a plane, unless the point is a pass."""
    if point != PASS:
        plane[pos.size - point // STRIDE][point % STRIDE - 1] = 1


@kernel
def mark_chain(plane: Array[Array[float]], pos: Position, head: int) -> None:
    stone = head
    for _ in range(pos.stones[head]):
        mark(plane, pos, stone)
        stone = pos.next_stone[stone]


@kernel
def mark_stones(pos: Position, planes: Planes, my_liberties: int, their_liberties: int) -> None:
    """Fill BOARD, MINE and THEIRS, and each side's planes for one, two and three liberties."""
    for row in range(pos.size):
        for column in range(pos.size):
            point = point_of(pos, row, column)
            planes[BOARD][row][column] = 1
            if pos.colour[point] != EMPTY:
                is_mine, liberties = pos.colour[point] == pos.mover, liberties_at(pos, point)
                planes[MINE if is_mine else THEIRS][row][column] = 1
                if liberties <= 3:
                    first = my_liberties if is_mine else their_liberties
                    planes[first + liberties - 1][row][column] = 1


@kernel
def movers_komi(pos: Position) -> float:
    """The points that the mover would add to its lead in area to get its true lead."""
    return area_komi(pos) if pos.mover == WHITE else -area_komi(pos)


@kernel
def move_index(encoder: Any, pos: Position, move: int) -> int:
    if move == PASS:
        return pos.size * pos.size
    return (pos.size - move // STRIDE) * pos.size + move % STRIDE - 1


@kernel
def final_ownership(encoder: Any, pos: Position, owners: Array[float]) -> float:
    colours = scratch(POINTS)
    lead = black_lead(pos, colours, False)
    for row in range(pos.size):
        for column in range(pos.size):
            colour = colours[point_of(pos, row, column)] & ~IN_SEKI
            owners[row * pos.size + column] = int(colour == BLACK) - int(colour == WHITE)
    return lead


def go_encoding(
    name: str, size: int, encode: Kernel[Any, Any], planes: int, extras: int = 1, history: int = 1
) -> Encoding:
    """An encoding whose models play on any board, under any rules."""
    names = (name_of(point_at(size - r, c + 1)) for r in range(size) for c in range(size))
    return Encoding(
        name,
        encoder_of(encode, move_index, final_ownership),
        planes,
        height=size,
        width=size,
        other_moves=1,
        extras=extras,
        history=history,
        symmetry_group="square",
        free_options=("size", "rules", "handicap", "komi"),
        cell_names=tuple(names),
    )
