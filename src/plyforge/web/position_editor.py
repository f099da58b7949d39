"""Setting up a position by hand. The game's `BoardEditor` has all the knowledge."""

from plyforge.core.board_editor import Placement
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game
from plyforge.diagrams.scenes import piece_json
from plyforge.diagrams.views import board_view_of
from plyforge.errors import InputError, PositionError, brief
from plyforge.web import views
from plyforge.web.documents import Json


class PositionEditor:
    """An edit of one position, whose settings stay: the size of a Go board, and its komi."""

    def __init__(self, game: Game, position: str | None) -> None:
        editor = game.description.board_editor
        if editor is None or not isinstance(game, CompiledGame):
            raise InputError(f"a position of {game.description.title} cannot be set up by hand")
        self._game, self._editor = game, editor
        self._base = game.start() if position is None else game.position(position)

    def to_json(self) -> Json:
        """`static/screens/editor.js` describes it."""
        base, start = self._base, self._game.start()
        is_same_board = board_view_of(start).board == board_view_of(base).board
        return {
            "game": views.game_json(self._game),
            "scene": views.scene(base),
            "palette": [piece_json(piece) for piece in self._editor.pieces],
            "choosesSide": self._editor.chooses_side,
            "placement": self._placement_of(base),
            "start": self._placement_of(start) if is_same_board else None,
        }

    def _placement_of(self, state: CompiledState) -> Json:
        view = board_view_of(state)
        return {
            "pieces": {cell: piece.words for cell, piece in view.pieces.items()},
            "hands": {cell: count for cell, (_, count) in view.hands.items()},
            "side": state.to_move,
            "rights": self._editor.held_rights(state.record),
        }

    def read(self, placement: Placement) -> Json:
        """Rights that the pieces do not allow are left out, and `rights` has those that they do."""
        self._require_known(placement)
        pos = self._base.record
        offered = self._editor.offered_rights(pos, placement)
        rights = [right for right in offered if right in placement.rights]
        try:
            self._editor.write(pos, placement._replace(rights=rights))
        except PositionError as error:
            return {"rights": list(offered.items()), "fault": str(error)}
        state = self._game.state_at(pos)
        return {
            "rights": list(offered.items()),
            "text": state.position,
            "side": state.to_move,
            "outcome": views.outcome(self._game, state.outcome),
        }

    def _require_known(self, placement: Placement) -> None:
        view = board_view_of(self._base)
        palette = {piece.words for piece in self._editor.pieces}
        for kind, given, known in (
            ("cell", placement.pieces.keys(), view.board.cells.keys()),
            ("piece", set(placement.pieces.values()), palette),
            ("hand", placement.hands.keys(), view.hands.keys()),
        ):
            if strays := given - known:
                raise InputError(f"this game has no {kind} {brief(min(strays))}")
