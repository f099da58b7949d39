import plyforge as pf
from plyforge.web import views


def test_shogi_moves_are_shown_with_their_pieces():
    moves = ["7g7f", "3c3d", "8h2b", "3a2b", "B*3c", "2b3c", "6i5h", "B*4e", "5h6h", "4e2g+"]
    shown = views.line(pf.game("shogi").start(), pf.Line([*moves, "2h1h", "2g1h"], pf.Score(0.0)))
    assert " ".join(shown["labels"]) == (
        "P-7f P-3d Bx2b= Sx2b B*3c Sx3c G6i-5h B*4e G-6h Bx2g+ R-1h +Bx1h"
    )
