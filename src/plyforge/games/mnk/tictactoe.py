"""Tic-tac-toe: make three in a row on a 3x3 board."""

from plyforge.core.options import Options, providing_options

with providing_options(Options("tictactoe", {"width": 3, "height": 3, "k": 3})):
    from .game import *  # noqa: F403
