"""Endgame tables, made by retrograde analysis.

`tables` opens a game's, `verdicts` answers questions from them, and `player` is the alpha-beta that
uses them. Chess has a folder of its own.

The other modules are for checkers, whose tables are made as Chinook's were. `layout` says where a
position is in a table and what its byte means, and `retrograde` works the bytes out. `build` does
so for each `material` in turn, and `storage` keeps the files.
"""

from plyforge.solve.tablebase.catalog import open_endgames
from plyforge.solve.tablebase.checkers.build import build_endgames
from plyforge.solve.tablebase.endgames import Endgames

__all__ = ["Endgames", "build_endgames", "open_endgames"]
