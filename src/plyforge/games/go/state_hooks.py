"""Go's subclass of `CompiledState`: what it adds to game records, counting, books and MCTS."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Self, cast

import numpy as np

from plyforge.core.analysis import Line
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES
from plyforge.core.state_hooks import LocalProblem
from plyforge.errors import PositionError
from plyforge.games.go import pass_resign, states
from plyforge.games.go.board import BLACK, EMPTY, WHITE
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import frames, status
from plyforge.games.go.points import board_points, name_of
from plyforge.games.go.scoring import IN_SEKI
from plyforge.games.go.settings import RULE_SETS, is_even_game
from plyforge.games.go.sgf import positions

_OWNERSHIP_PLAYOUTS = 100


class GoState(CompiledState):
    __slots__ = ()

    def with_setup(self, extras: Mapping[str, list[str]]) -> Self:
        return cast(Self, positions.set_up(self, extras, self.record.size))

    def ready_for_move(self) -> Self:
        return cast(Self, states.with_turn(self, self.to_move))

    def board_options(self) -> dict[str, float]:
        """On 9x9 a handicap or an unusual komi changes the best player, and so counts too."""
        pos = self.record
        if pos.size != 9 or is_even_game(pos.handicap, pos.komi):
            return {"size": int(pos.size)}
        if pos.handicap > 1:
            return {"size": 9, "handicap": min(int(pos.handicap), 9)}
        return {"size": 9, "komi": round(2 * pos.komi) / 2}

    def with_settings_of(self, start: Self) -> Self | None:
        recorded, wanted = states.settings_of(self), states.settings_of(start)
        if recorded.size != wanted.size:
            return None
        board = states.empty_board(start.game, replace(wanted, handicap=recorded.handicap))
        black, white = (states.stones(self, side) for side in SIDES)
        board = states.with_stones(board, black, white) if black or white else board
        return cast(Self, states.with_turn(board, self.to_move))

    def book_key(self) -> int:
        """The usual key includes the komi and the rules, and one book should serve them all."""
        pos = self.record
        return hash((pos.stones_key, pos.mover, pos.size))

    def orientations(self) -> list[tuple[Self, Mapping[str, str]]]:
        size = int(self.record.size)
        names = [name_of(point) for point in board_points(size)]
        grid, stones = np.reshape(names, (size, size)), [states.stones(self, s) for s in SIDES]
        found: list[tuple[Self, Mapping[str, str]]] = []
        for board, turns in product((grid, grid.T), range(4)):
            moved = dict(zip(names, np.rot90(board, turns).ravel().tolist(), strict=True))
            black, white = ([moved[point] for point in points] for points in stones)
            turned = states.with_stones(self, black, white, empty=names)
            found.append((cast(Self, turned), {there: here for here, there in moved.items()}))
        return found

    def local_problem(
        self, extras: Mapping[str, list[str]], solution: Collection[str]
    ) -> LocalProblem | None:
        return frames.local_problem(self, extras, solution)

    def conditions(self) -> list[str]:
        settings = states.settings_of(self)
        return [f"{RULE_SETS[settings.rules].sgf_name} rules", f"komi {settings.komi:g}"]

    def scoring_terms(self) -> str:
        return states.settings_of(self).terms

    def add_komi(self, points: float) -> Self:
        """Earlier states keep their komi. The result is not checked against the option's range."""
        pos = self.record
        pos.komi += points
        return self.edited(pos)

    def settle(self) -> Self:
        return cast(Self, final_score.settle(self))

    def resume(self) -> Self:
        return self.ready_for_move() if status.removes_dead_stones(self.record) else self

    def agreed_dead(self) -> list[str] | None:
        return states.names_where(self.record.dead) if self.record.agreed else None

    def count_extras(self) -> dict[str, list[str]]:
        return positions.territory(self.record) if self.record.agreed else {}

    def with_count(self, extras: Mapping[str, list[str]]) -> Self:
        if self.outcome is not None:
            with suppress(PositionError):  # like other markup, a bad point spoils no game
                return cast(Self, positions.with_marked_dead(self, extras, self.record.size))
        return self

    def count_question(self) -> str | None:
        pos = self.record
        if not pos.is_unsure:
            return None
        states.forget_agreement(pos)
        return final_score.count(self.edited(pos)).question

    def point_totals(self) -> dict[str, float] | None:
        """White's total includes komi."""
        if self.outcome is None:
            return None
        pos = self.record
        lead, owners = states.count(pos)
        colour, is_dead = np.asarray(pos.colour), np.asarray(pos.dead, bool)
        if pos.counts_territory:
            territory = (owners == BLACK) & ((colour == EMPTY) | is_dead)
            black = territory.sum() + (is_dead & (colour == WHITE)).sum() + pos.prisoners[BLACK]
        else:
            black = (owners & ~IN_SEKI == BLACK).sum()
        return {"first": float(black), "second": float(black - lead)}

    def estimate_ownership(self) -> dict[str, float]:
        pos, sign = self.record, 1 if self.to_move == "first" else -1
        owned = status.estimate_ownership(pos, _OWNERSHIP_PLAYOUTS).ownership
        return {name_of(point): sign * float(owned[point]) for point in board_points(pos.size)}

    def recount(self, line: Line) -> Line:
        return pass_resign.recount(self, line)

    def closing_move(self) -> Line | None:
        estimate = pass_resign.late_game_estimate(self.record)
        return None if estimate is None else pass_resign.pass_if_over(self, estimate)

    def prepare_closing(self) -> None:
        status.prepare(self.game)
