"""Pictures of positions: the scene that the web app's board shows, and static SVG from the same.

    State --looks--> Look --scenes--> scene (JSON) --static--> SVG
                                          '--> web/static/board/

`backdrops` draws the empty boards and `pieces` what stands on them, for both.
"""

from plyforge.diagrams.pieces import definitions
from plyforge.diagrams.static import svg

__all__ = ["definitions", "svg"]
