"""Tic-tac-toe: make three in a row on a 3x3 board."""

from dataclasses import replace

from plyforge.core.description import Classroom
from plyforge.core.options import Options, providing_options

with providing_options(Options("tictactoe", {"width": 3, "height": 3, "k": 3})):
    from .game import *  # noqa: F403
    from .game import COVER
    from .game import DESCRIPTION as _MNK

_CLASSROOM = Classroom(
    function="best_move",
    parameters="board, player",
    board=lambda state: list(state.position),
    moves=[column + row for row in "321" for column in "abc"],
    index_hint="a3 is cell 0",
    puzzles=100,
    is_tiny=True,
)
DESCRIPTION = replace(
    _MNK,
    title="Tic-tac-toe",
    fixed_board_size=3,
    appearance=replace(_MNK.appearance, cover=COVER._replace(rows=["X.O", ".XO", "..X"])),
    classroom=_CLASSROOM,
)
