"""Setting up a Go position by hand. It keeps the size, the rules and the komi, but no handicap."""

from dataclasses import replace

import numpy as np

from plyforge.core.board_editor import BoardEditor, Placement
from plyforge.games.go.board import BLACK, WHITE, Position
from plyforge.games.go.board_view import STONES
from plyforge.games.go.points import POINT_NAMED
from plyforge.games.go.settings import GoSettings, set_board


def _write(pos: Position, placement: Placement) -> None:
    settings = replace(GoSettings.of(pos), handicap=0)
    pos._memory[:] = bytes(len(pos._memory))
    settings.begin(pos)
    colours = np.array(pos.colour)
    for point, stone in placement.pieces.items():
        colours[POINT_NAMED[point]] = BLACK if stone == STONES[0].words else WHITE
    set_board(pos, colours)
    pos.mover = (BLACK, WHITE)[placement.side]


BOARD_EDITOR = BoardEditor(STONES, _write)
