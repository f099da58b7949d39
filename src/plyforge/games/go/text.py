"""Go as text: moves, the reasons for refusing one, the board diagram and the game's ending."""

from collections.abc import Hashable, Sequence

import numpy as np

from plyforge.core.game import UNSURE_COUNT
from plyforge.errors import IllegalMoveError
from plyforge.games.go import rules, states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.points import COLUMNS, name_of, point_at, read_point
from plyforge.games.go.settings import GoSettings
from plyforge.games.grid import draw_grid

_MARKS = {(EMPTY, 0): "·", (BLACK, 0): "X", (WHITE, 0): "O", (BLACK, 1): "x", (WHITE, 1): "o"}

move_text = name_of


def read_move(pos: Position, text: str, legal: Sequence[int]) -> int:
    move = read_point(text, pos.size)
    if move in legal:
        return move
    no_history = np.zeros(0, np.int64)
    broken = rules.violation(pos, no_history, move)
    raise IllegalMoveError(states.VIOLATIONS[broken or rules.SUPERKO])


def draw(pos: Position) -> str:
    """Stones agreed to be dead are in lower case."""
    lines = range(1, pos.size + 1)
    marks = list(zip(pos.colour, pos.dead, strict=True))
    rows = [[_MARKS[marks[point_at(row, column)]] for column in lines] for row in reversed(lines)]
    settings = GoSettings.of(pos)
    handicap = f", handicap {settings.handicap}" if settings.handicap else ""
    return (
        f"{draw_grid(rows, COLUMNS[: pos.size], [str(row) for row in reversed(lines)])}\n"
        f"Rules {settings.rules}, komi {settings.komi:g}{handicap}. "
        f"Captured by Black (X): {pos.prisoners[BLACK]}, by White (O): {pos.prisoners[WHITE]}"
    )


def reason(pos: Position, ending: str) -> str:
    if pos.is_unsure:
        return UNSURE_COUNT
    return "dead-stones-agreed" if pos.agreed else "all-stones-alive"


def margin(pos: Position) -> float:
    return abs(states.count(pos)[0])


def counters(pos: Position) -> Hashable:
    return pos.komi, pos.agreed, bytes(pos.dead)
