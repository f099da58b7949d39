"""What Go adds to learning from records: board sizes, dead stones and the pattern model."""

from typing import Any

from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.player import Player
from plyforge.games.go.life import status
from plyforge.games.go.patterns.policy import predict_moves
from plyforge.games.go.points import POINT_NAMED
from plyforge.learn.imitation.games import ImitationHooks, MovePredictor
from plyforge.learn.imitation.go_patterns import PatternLearner
from plyforge.players.go_patterns import PatternPlayer
from plyforge.records import GameRecord

_SETUP_PROPERTIES = ("AB", "AW", "AE", "PL")  # of SGF
_OWNERSHIP_ROLLOUTS = 6


class GoImitationHooks(ImitationHooks):
    pattern_learner = PatternLearner

    def move_codes(self, record: GameRecord) -> list[int]:
        """Reading has already checked the moves, and a move's code is just its point."""
        return [POINT_NAMED[move] for move in record.moves]

    def reason_to_skip(self, record: GameRecord, any_size: bool) -> tuple[str, str] | None:
        extras = (node.extras for node in record.root.main_line() if node.extras)
        if any(name in properties for properties in extras for name in _SETUP_PROPERTIES):
            return "set-up", "stones are set up in the middle of the game"
        assert isinstance(record.start, CompiledState)
        size = record.start.record.size
        if not any_size and size != self.game.options["size"]:
            return "other-size", f"the board is {size}x{size}, which needs go:size={size}"
        return None

    def final_ownership(self, encoding: Encoding, end: CompiledState) -> Any:
        """A record leaves the dead stones on the board, and rollouts capture them."""
        by_point = status.estimate_ownership(end.record, _OWNERSHIP_ROLLOUTS).ownership
        return by_point[[POINT_NAMED[name] for name in encoding.cell_names]]

    def move_predictor(self, player: Player) -> MovePredictor | None:
        if not isinstance(player, PatternPlayer):
            return None
        weights = player.patterns.full
        return lambda game, plies: predict_moves(weights, game.start, game.moves, plies)
