"""Setting up a checkers position by hand."""

from plyforge.core.board_editor import BoardEditor, Placement
from plyforge.errors import PositionError
from plyforge.games.checkers.board import Position
from plyforge.games.checkers.board_view import piece_of
from plyforge.games.checkers.text import read_position

_CROWNING_SQUARES = {"black man": range(29, 33), "white man": range(1, 5)}


def _write(pos: Position, placement: Placement) -> None:
    lists: dict[str, list[str]] = {"white": [], "black": []}
    for square, piece in placement.pieces.items():
        if int(square) in _CROWNING_SQUARES.get(piece, ()):
            raise PositionError(f"the {piece} on {square} would have been crowned")
        colour, kind = piece.split()
        lists[colour].append(f"K{square}" if kind == "king" else square)
    white, black = map(",".join, lists.values())
    read_position(pos, f"{'BW'[placement.side]}:W{white}:B{black}")


BOARD_EDITOR = BoardEditor(
    [piece_of(side, is_king) for side in (0, 1) for is_king in (False, True)], _write
)
