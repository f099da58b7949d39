"""When a Go game ends: passing because it is over, resigning because it is lost.

A search scores two passes as the rules do, with every stone alive, so on its own it would play on
until nothing was left to capture. Under territory scoring that costs the game.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from plyforge.core.analysis import Line, Score
from plyforge.core.compiled import CompiledState
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.life import status
from plyforge.games.go.points import SIDEWAYS
from plyforge.games.go.scoring import DAME, IN_SEKI

_GLANCE, _LOOK = 12, 150  # rollouts
_SECURE = 0.5  # the ownership at which a point is taken to be settled
_CLEAR = 0.9  # the share of rollouts that make a result clear
_FEWEST_MOVES_LEFT = 15


def closing_move(state: CompiledState) -> Line | None:
    """A pass, if nothing is left to play for."""
    prospects = late_prospects(state.record)
    return None if prospects is None else pass_if_over(state, prospects)


def late_prospects(pos: Position) -> status.OwnershipEstimate | None:
    """How rollouts end, if the game may be nearly over."""
    is_open = pos.empty_count > 0.7 * pos.size**2
    if not pos.passes and (is_open or _doubtful_points(pos) > 2 * pos.size):
        return None
    return status.estimate_ownership(pos, _LOOK)


def needless_moves(pos: Position, prospects: status.OwnershipEstimate) -> list[str]:
    """The empty points that are clearly one side's, but for those beside stones to be captured.

    A policy that has never seen a pass would fill its own eyes there.
    """
    colour, owned = np.asarray(pos.colour), prospects.ownership * (1 if pos.mover == BLACK else -1)
    is_theirs = colour == (WHITE if pos.mover == BLACK else BLACK)
    touches_theirs = np.any([np.roll(is_theirs, step) for step in SIDEWAYS], axis=0)
    is_decided = ((owned >= _CLEAR) & ~touches_theirs) | (owned <= -_CLEAR)
    return states.names_where((colour == EMPTY) & is_decided)


def pass_if_over(state: CompiledState, prospects: status.OwnershipEstimate) -> Line | None:
    pos = state.record
    agreed = _without(state, status.dead_by_ownership(pos, prospects.ownership))
    lead, owners = states.count(agreed)
    sign = 1 if pos.mover == BLACK else -1
    is_over = _is_all_settled(agreed, owners, prospects.ownership)
    if pos.counts_territory:
        passes = is_over or (pos.passes > 0 and sign * lead > 0 and _is_safe(pos, prospects))
    else:
        # Playing on costs nothing here, so capture dead stones until the board speaks for itself.
        chance = prospects.black_wins if lead > 0 else 1 - prospects.black_wins
        is_plain = np.sign(sign * states.score(state)) >= np.sign(sign * lead)
        passes = is_over and is_plain and (chance >= _CLEAR or lead == 0)
    if not passes:
        return None
    return Line(["pass"], Score(float(np.sign(sign * lead)), sign * lead))


def closing_pass(
    state: CompiledState, ownership: Any, dead: list[str], expected: float | None
) -> Line | None:
    """The same by a network's `ownership`. It must be surer if its search has `expected` more."""
    pos = state.record
    if (abs(ownership) >= _SECURE).sum() < _SECURE * pos.size**2:
        return None
    agreed = _without(state, dead)
    lead, owners = states.count(agreed)
    sign = 1 if pos.mover == BLACK else -1
    is_plain = pos.counts_territory or np.sign(sign * states.score(state)) >= np.sign(sign * lead)
    is_free = expected is not None and expected < sign * lead + 1
    if not (
        is_plain and _is_all_settled(agreed, owners, ownership, _SECURE if is_free else _CLEAR)
    ):
        return None
    return Line(["pass"], Score(float(np.sign(sign * lead)), sign * lead))


def recount(state: CompiledState, line: Line) -> Line:
    """A search's proof counts every stone alive. Players take off the dead ones first.

    Under area scoring the winner can capture them at no cost, so only a line that ends the game at
    once is in doubt. Under territory scoring those captures cost points, so every line is.
    """
    if states.settings_of(state).rules == "tromp-taylor":
        return line
    pos, sign = state.record, 1 if state.to_move == "first" else -1
    if set(line.pv) == {"pass"}:
        dead = status.dead_by_ownership(pos, status.estimate_ownership(pos, _LOOK).ownership)
        lead = sign * states.count(_without(state, dead))[0]
        if np.sign(lead) != line.score.value:
            return replace(line, score=Score(float(np.sign(lead)), lead))
    elif pos.counts_territory:
        return replace(line, score=Score(line.score.value))
    return line


def _without(state: CompiledState, dead: list[str]) -> Position:
    """With the dame left open, unlike `state.agree`: they are a reason to play on."""
    pos: Position = state.record
    states.mark_dead(pos, states.read_points(dead, pos.size))
    return pos


def _doubtful_points(pos: Position) -> int:
    ownership = status.estimate_ownership(pos, _GLANCE).ownership
    return int(((abs(ownership) < _SECURE) & (np.asarray(pos.colour) == EMPTY)).sum())


def _is_all_settled(pos: Position, owners: Any, ownership: Any, least: float = _SECURE) -> bool:
    """Whether each point is forecast to stay its owner's, and the only dame are those of a seki."""
    colour = owners & ~IN_SEKI
    if (ownership[colour == BLACK] < least).any() or (ownership[colour == WHITE] > -least).any():
        return False
    is_vacant = (np.asarray(pos.colour) == EMPTY) | (np.asarray(pos.dead) != 0)
    dame = np.flatnonzero(is_vacant & (owners == DAME))
    return all(any(owners[point + step] > IN_SEKI for step in SIDEWAYS) for point in dame)


def _is_safe(pos: Position, prospects: status.OwnershipEstimate) -> bool:
    """Whether every stone is so clearly alive or dead that a referee will see it the same way."""
    return bool((abs(prospects.ownership[np.asarray(pos.head) != 0]) >= _SECURE).all())


def moves_left(pos: Position) -> int:
    """About how many more moves the mover should keep time for."""
    return max(int(pos.empty_count * 0.4), _FEWEST_MOVES_LEFT)


def may_resign(state: CompiledState) -> bool:
    """Not while the board is open: White in a handicap game starts with hardly a chance."""
    pos = state.record
    return bool(pos.empty_count < (0.55 if pos.handicap else 0.75) * pos.size**2)
