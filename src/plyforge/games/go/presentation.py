"""What Go adds to game records and to the web app, through its description."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from plyforge.core import appearance
from plyforge.core.appearance import Appearance, Cover, OptionalField
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.description import Counting, RecordHooks
from plyforge.core.game import SIDES
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, EMPTY, WHITE
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import status
from plyforge.games.go.points import board_points, name_of
from plyforge.games.go.scoring import IN_SEKI
from plyforge.games.go.sgf import positions

_OWNERSHIP_PLAYOUTS = 100

APPEARANCE = Appearance(
    side_colours=(appearance.BLACK, appearance.WHITE),
    cover=Cover(
        rows=[".XO.", "XO.O", ".XO.", "..X."],
        pieces={"X": "black-stone", "O": "white-stone"},
        pattern="lines",
    ),
    optional_fields={"komi": OptionalField("Usual", is_derived=True, step=0.5, limit=150)},
    common_options=[{"size": size} for size in (19, 13, 9)],
)


class GoRecordHooks(RecordHooks):
    def set_up(self, state: CompiledState, extras: Mapping[str, list[str]]) -> CompiledState:
        return positions.set_up(state, extras, state.record.size)

    def resume(self, state: CompiledState) -> CompiledState:
        return states.with_turn(state, state.to_move)

    def board_options(self, start: CompiledState) -> dict[str, int]:
        return {"size": int(start.record.size)}

    def adopt_start(self, game: CompiledGame, start: CompiledState) -> CompiledState | None:
        theirs, ours = states.settings_of(start), states.settings_of(game.start())
        if theirs.size != ours.size:
            return None
        board = states.empty_board(game, replace(ours, handicap=theirs.handicap))
        black, white = (states.stones(start, side) for side in SIDES)
        board = states.with_stones(board, black, white) if black or white else board
        return states.with_turn(board, start.to_move)


class GoCounting(Counting):
    def terms(self, state: CompiledState) -> str:
        return states.settings_of(state).terms

    def agreed_dead(self, state: CompiledState) -> list[str] | None:
        return states.names_where(state.record.dead) if state.record.agreed else None

    def question(self, state: CompiledState) -> str | None:
        pos = state.record
        if not pos.is_unsure:
            return None
        states.forget_agreement(pos)
        return final_score.count(state.edited(pos)).question

    def points(self, state: CompiledState) -> dict[str, float] | None:
        """White's total includes komi."""
        if state.outcome is None:
            return None
        pos = state.record
        lead, owners = states.count(pos)
        colour, is_dead = np.asarray(pos.colour), np.asarray(pos.dead, bool)
        if pos.counts_territory:
            territory = (owners == BLACK) & ((colour == EMPTY) | is_dead)
            black = territory.sum() + (is_dead & (colour == WHITE)).sum() + pos.prisoners[BLACK]
        else:
            black = (owners & ~IN_SEKI == BLACK).sum()
        return {"first": float(black), "second": float(black - lead)}

    def ownership(self, state: CompiledState) -> dict[str, float]:
        pos, sign = state.record, 1 if state.to_move == "first" else -1
        owned = status.estimate_ownership(pos, _OWNERSHIP_PLAYOUTS).ownership
        return {name_of(point): sign * float(owned[point]) for point in board_points(pos.size)}
