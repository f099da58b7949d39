"""Endgame tablebases: the exact results of all positions with few pieces.

These modules serve any game whose description names a `tablebase`. `endgames` is the interface,
`catalog` opens and builds a game's tables, `player` is the alpha-beta that probes them, and
`retrograde` is what the builders share. Each game with tables has a package of its own.
"""

from plyforge.solve.tablebase.catalog import build_endgames, open_endgames
from plyforge.solve.tablebase.endgames import Endgames

__all__ = ["Endgames", "build_endgames", "open_endgames"]
