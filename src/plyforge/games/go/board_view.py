"""The Go board as people see it, with the dead stones and territory of a finished game."""

from functools import partial
from typing import Any

import numpy as np

from plyforge.core.board_view import BoardGeometry, BoardView, Gesture, Piece, descending_rows
from plyforge.core.plain_board import PlainBoard, plain_board
from plyforge.errors import RulesError
from plyforge.games.go import rules, states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.points import COLUMNS, STRIDE, read_point
from plyforge.games.go.scoring import IN_SEKI
from plyforge.rules import field, kernel

_COLOURS = (BLACK, WHITE)
STONES = (Piece.named("black stone", 0), Piece.named("white stone", 1))
_REFUSALS = {
    rules.KO: "Ko: play elsewhere before you take back.",
    rules.SUICIDE: "That would leave your stone with no liberty.",
    rules.SUPERKO: "Superko: that would repeat an earlier position.",
}


def board_view(pos: Position) -> BoardView:
    stones = {
        point: stone
        for colour, stone in zip(_COLOURS, STONES, strict=True)
        for point in states.names_where(np.asarray(pos.colour) == colour)
    }
    return BoardView(
        BoardGeometry.of("go", COLUMNS[: pos.size], descending_rows(pos.size)),
        stones,
        lambda move: Gesture(() if move == "pass" else (move,), move),
        placing=STONES[_COLOURS.index(pos.mover)],
        dead=[point for point in states.names_where(pos.dead) if point in stones],
        territory=_territory(pos) if pos.passes >= 2 else {},
        prisoners=(int(pos.prisoners[BLACK]), int(pos.prisoners[WHITE])),
        refusal=partial(_refusal, pos),
    )


def _refusal(pos: Position, point: str) -> str:
    """A point that only the game's history can forbid is a superko."""
    broken = rules.violation(pos, np.zeros(0, np.int64), read_point(point, pos.size))
    return _REFUSALS[broken or rules.SUPERKO]


def _territory(pos: Position) -> dict[str, int]:
    """The points that count for a side and hold no living stone."""
    owners = states.count(pos)[1]
    if not pos.counts_territory:
        owners &= ~IN_SEKI
    is_open = (np.asarray(pos.colour) == EMPTY) | np.asarray(pos.dead, bool)
    return {
        point: side
        for side, colour in enumerate(_COLOURS)
        for point in states.names_where((owners == colour) & is_open)
    }


@kernel
def _fill_plain(pos: Position, plain: Any) -> None:
    size = len(plain.board)
    if pos.size != size:
        raise RulesError("this position is on another board: open the game with its size=")
    for row in range(size):
        for column in range(size):
            colour = pos.colour[(size - row) * STRIDE + column + 1]
            plain.board[row][column] = -1 if colour == WHITE else colour
    plain.prisoners[0], plain.prisoners[1] = pos.prisoners[BLACK], pos.prisoners[WHITE]
    plain.komi = pos.komi + pos.compensation
    plain.me = 1 if pos.mover == BLACK else -1


def plain_board_for(size: int) -> PlainBoard:
    return plain_board(size, size, _fill_plain, prisoners=field(int, 2), komi=field(float))
