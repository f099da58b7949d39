"""Three sets of planes that show what Go knowledge buys a network that predicts moves.

    3-planes    own stones, the opponent's, empty points
    12-planes   those; each side's chains with 1, 2, 3 and more liberties; the last move
    48-planes   those of the first AlphaGo (Silver et al., 2016), listed below

Planes cannot tell who is winning, so each set has the mover's komi as an extra.
"""

from typing import Any

from plyforge.core.encoding import Encoding, Planes
from plyforge.games.go import board
from plyforge.games.go.board import EMPTY, WHITE, Position, is_stone, liberties_at, other
from plyforge.games.go.features.layout import go_encoding, mark, point_of
from plyforge.games.go.ladders import is_ladder_captured_after
from plyforge.games.go.points import NOWHERE, PASS, POINTS, SIDEWAYS
from plyforge.games.go.rules import play
from plyforge.games.go.tactics import is_eye, liberties_after_extension
from plyforge.rules import Array, clone, kernel, scratch

MINE, THEIRS, VACANT = range(3)
MY_LIBERTIES, THEIR_LIBERTIES, LAST_MOVE = 3, 7, 11

# A count has eight planes. It starts from 1, or 0 for captures, and its last plane means "or more".
COUNTS = 8
ONES = 3
TURNS_SINCE, LIBERTIES, CAPTURE_SIZE, SELF_ATARI_SIZE, LIBERTIES_AFTER, LADDER_CAPTURE = range(
    4, 45, COUNTS
)
LADDER_ESCAPE, SENSIBLE, ZEROS = range(45, 48)

_KOMI_SCALE = 15.0


@kernel
def _encode_3(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    pos = line[len(line) - 1]
    for row in range(pos.size):
        for column in range(pos.size):
            colour = pos.colour[point_of(pos, row, column)]
            plane = VACANT if colour == EMPTY else MINE if colour == pos.mover else THEIRS
            planes[plane][row][column] = 1
    komi = max(-4.0, min((pos.komi + pos.compensation) / _KOMI_SCALE, 4.0))
    extras[0] = komi if pos.mover == WHITE else -komi


@kernel
def _encode_12(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    _encode_3(encoder, line, legal, planes, extras)
    pos = line[len(line) - 1]
    for point in range(POINTS):
        if is_stone(pos.colour[point]):
            first = MY_LIBERTIES if pos.colour[point] == pos.mover else THEIR_LIBERTIES
            mark(planes[first + min(liberties_at(pos, point), 4) - 1], pos, point)
    mark(planes[LAST_MOVE], pos, pos.last)


@kernel
def encode_48(
    encoder: Any, line: Array[Position], legal: Array[int], planes: Planes, extras: Array[float]
) -> None:
    _encode_3(encoder, line, legal, planes, extras)
    pos = line[len(line) - 1]
    for row in range(pos.size):
        for column in range(pos.size):
            planes[ONES][row][column] = 1
    _mark_stones(line, planes)
    for move in legal:
        if move != PASS:
            _mark_move(pos, move, planes)


@kernel(inline=True)
def _mark_count(planes: Planes, first: int, count: int, pos: Position, point: int) -> None:
    mark(planes[first + min(count, COUNTS) - 1], pos, point)


@kernel
def _mark_stones(line: Array[Position], planes: Planes) -> None:
    pos, ages = line[len(line) - 1], scratch(POINTS)
    for point in range(POINTS):
        ages[point] = COUNTS
    for index in range(len(line)):
        ages[line[index].last] = len(line) - index
    for point in range(POINTS):
        if is_stone(pos.colour[point]):
            _mark_count(planes, TURNS_SINCE, ages[point], pos, point)
            _mark_count(planes, LIBERTIES, liberties_at(pos, point), pos, point)


@kernel
def _mark_move(pos: Position, move: int, planes: Planes) -> None:
    if board.count_beside(pos, move, EMPTY) == 4:  # as most moves are
        _mark_count(planes, CAPTURE_SIZE, 1, pos, move)
        _mark_count(planes, LIBERTIES_AFTER, 4, pos, move)
        mark(planes[SENSIBLE], pos, move)
        return
    liberties, stones, taken = _effect(pos, move)
    _mark_count(planes, CAPTURE_SIZE, taken + 1, pos, move)
    if liberties == 0:  # suicide, where the rules allow it
        return
    _mark_count(planes, LIBERTIES_AFTER, liberties, pos, move)
    if liberties == 1:
        _mark_count(planes, SELF_ATARI_SIZE, stones, pos, move)
    if not is_eye(pos, move, pos.mover):
        mark(planes[SENSIBLE], pos, move)
    for step in SIDEWAYS:
        stone = move + step
        extends = pos.colour[stone] == pos.mover and liberties_at(pos, stone) == 1 and liberties > 1
        if extends and not is_ladder_captured_after(pos, move, stone):
            mark(planes[LADDER_ESCAPE], pos, move)
        is_atari = pos.colour[stone] == other(pos.mover) and liberties_at(pos, stone) == 2
        if is_atari and is_ladder_captured_after(pos, move, stone):
            mark(planes[LADDER_CAPTURE], pos, move)


@kernel
def _effect(pos: Position, move: int) -> tuple[int, int, int]:
    """The liberties and stones of a move's chain once it is played, and how many it captures."""
    joined, is_simple = NOWHERE, True
    for step in SIDEWAYS:
        head = pos.head[move + step]
        if pos.colour[move + step] == pos.mover:
            is_simple &= (joined == NOWHERE) | (joined == head)
            joined = head
        elif head != NOWHERE:
            is_simple &= pos.liberties[head] > 1
    if is_simple and joined == NOWHERE:
        return board.count_beside(pos, move, EMPTY), 1, 0
    if is_simple:
        return liberties_after_extension(pos, move, joined), pos.stones[joined] + 1, 0
    after = clone(pos)
    play(after, move)
    head, taken = after.head[move], after.prisoners[pos.mover] - pos.prisoners[pos.mover]
    return after.liberties[head] * (after.colour[move] != EMPTY), after.stones[head], taken


def encodings(size: int) -> list[Encoding]:
    return [
        go_encoding("3-planes", size, _encode_3, VACANT + 1),
        go_encoding("12-planes", size, _encode_12, LAST_MOVE + 1),
        go_encoding("48-planes", size, encode_48, ZEROS + 1, history=COUNTS - 1),
    ]
