"""What the app asks of a Go state. For any other game, each answer is None."""

from typing import TypeGuard

import numpy as np

from plyforge.core.compiled import CompiledState
from plyforge.core.game import Side, State
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, EMPTY, WHITE
from plyforge.games.go.counting import final_score
from plyforge.games.go.life import status
from plyforge.games.go.points import board_points, name_of
from plyforge.games.go.scoring import IN_SEKI

_ROLLOUTS = 100


def is_go(state: State) -> TypeGuard[CompiledState]:
    return isinstance(state, CompiledState) and state.game.origin.source == "go"


def terms(state: State) -> str | None:
    """The rules and komi, which a position may set apart from its game's."""
    return states.settings_of(state).terms if is_go(state) else None


def agreed_dead(state: State) -> list[str] | None:
    return states.names_where(state.record.dead) if is_go(state) and state.record.agreed else None


def question(state: State) -> str | None:
    """What keeps the proposed count from being sure."""
    if not is_go(state) or not state.record.is_unsure:
        return None
    pos = state.record
    states.forget_agreement(pos)
    return final_score.count(state.edited(pos)).question


def points(state: State) -> dict[Side, float] | None:
    """Each side's total in a finished game. White's includes komi."""
    if not is_go(state) or state.outcome is None:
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


def territory(state: State) -> dict[str, float] | None:
    """Who owns each point in rollouts, up to 1 for the mover, for engines that do not say."""
    if not is_go(state):
        return None
    pos, sign = state.record, 1 if state.to_move == "first" else -1
    owned = status.estimate_ownership(pos, _ROLLOUTS).ownership
    return {name_of(point): sign * float(owned[point]) for point in board_points(pos.size)}
