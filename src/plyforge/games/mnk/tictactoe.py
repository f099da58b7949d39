"""Tic-tac-toe: make three in a row on a 3x3 board."""

from dataclasses import replace

from plyforge.core.options import Options, providing_options

with providing_options(Options("tictactoe", {"width": 3, "height": 3, "k": 3})):
    from .game import *  # noqa: F403
    from .game import DESCRIPTION as _MNK

DESCRIPTION = replace(_MNK, title="Tic-tac-toe", fixed_board_size=3)
