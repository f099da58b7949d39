"""Pictures of positions: the scene that the web app's board shows, and static SVG from the same.

    State --views--> BoardView --scenes--> scene (JSON) --static--> SVG
                                               '--> web/static/board/

`backgrounds` draws the empty boards and `pieces` what stands on them, for both. For a user's game,
`text_boards` finds the board in its text drawing. `figures` numbers stones and crops a board for
print. `pages` has the HTML that reports share.
"""

from plyforge.diagrams.pieces import definitions
from plyforge.diagrams.static import svg

__all__ = ["definitions", "svg"]
