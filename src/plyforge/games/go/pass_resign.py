"""When a Go player passes because the game is over, and when it may resign.

A search scores two passes as the rules do, with every stone alive, so on its own it would play on
until nothing was left to capture. Under territory scoring that loses points.
"""

import functools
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

_FEW_PLAYOUTS, _PLAYOUTS = 12, 150
_SECURE = 0.5  # the ownership at which a point is taken to be settled
_CLEAR = 0.9  # the share of rollouts that make a result clear
_MIN_MOVES_LEFT = 15


def late_game_estimate(pos: Position) -> status.OwnershipEstimate | None:
    """The ownership estimate of playouts if the game may be nearly over, and otherwise None."""
    return _late_game_estimate(type(pos), bytes(pos))


@functools.lru_cache(maxsize=1)  # a low level asks first, and then its search does
def _late_game_estimate(kind: type[Position], memory: bytes) -> status.OwnershipEstimate | None:
    pos = kind(bytearray(memory))
    is_open = pos.empty_count > 0.7 * pos.size**2
    if not pos.passes and (is_open or _doubtful_points(pos) > 2 * pos.size):
        return None
    return status.estimate_ownership(pos, _PLAYOUTS)


def needless_moves(pos: Position, estimate: status.OwnershipEstimate) -> list[str]:
    """The empty points that are clearly one side's, but for those beside stones to be captured.

    A policy that has never seen a pass would fill its own eyes there.
    """
    colour, owned = np.asarray(pos.colour), estimate.ownership * _sign(pos)
    is_theirs = colour == (WHITE if pos.mover == BLACK else BLACK)
    touches_theirs = np.any([np.roll(is_theirs, step) for step in SIDEWAYS], axis=0)
    is_decided = ((owned >= _CLEAR) & ~touches_theirs) | (owned <= -_CLEAR)
    return states.names_where((colour == EMPTY) & is_decided)


def pass_if_over(state: CompiledState, estimate: status.OwnershipEstimate) -> Line | None:
    """A pass with its score, if playouts show that nothing is left to play for."""
    pos = state.record
    agreed, lead, owners = _count(state, status.dead_by_ownership(pos, estimate.ownership))
    is_over = _is_all_settled(agreed, owners, estimate.ownership)
    if pos.counts_territory:
        wins_by_passing = pos.passes > 0 and lead > 0
        passes = is_over or (wins_by_passing and _are_statuses_clear(pos, estimate))
    else:
        # Playing on costs nothing here, so capture dead stones until the result needs no agreement.
        win_rate = estimate.black_wins if _sign(pos) * lead > 0 else 1 - estimate.black_wins
        passes = is_over and _needs_no_capture(state, lead) and (win_rate >= _CLEAR or lead == 0)
    return Line(["pass"], _score(lead)) if passes else None


def closing_pass(
    state: CompiledState, ownership: Any, dead: list[str], expected: float | None
) -> Line | None:
    """The same, from a network's `ownership`.

    If the search `expected` a point or more from playing on, the ownership must be more certain.
    """
    pos = state.record
    if (abs(ownership) >= _SECURE).sum() < _SECURE * pos.size**2:
        return None
    agreed, lead, owners = _count(state, dead)
    if not (pos.counts_territory or _needs_no_capture(state, lead)):
        return None
    least = _SECURE if expected is not None and expected < lead + 1 else _CLEAR
    is_over = _is_all_settled(agreed, owners, ownership, least)
    return Line(["pass"], _score(lead)) if is_over else None


def recount(state: CompiledState, line: Line) -> Line:
    """Correct a proven line, whose score counts every stone alive, for the removal of dead stones.

    Under area scoring the winner can capture them at no cost, so only a line that ends the game at
    once is in doubt. Under territory scoring those captures cost points, so every line is.
    """
    if not status.removes_dead_stones(pos := state.record):
        return line
    if set(line.pv) == {"pass"}:
        dead = status.dead_by_ownership(pos, status.estimate_ownership(pos, _PLAYOUTS).ownership)
        lead = _count(state, dead)[1]
        if np.sign(lead) != line.score.value:
            return replace(line, score=_score(lead))
    elif pos.counts_territory:
        return replace(line, score=Score(line.score.value))
    return line


def _sign(pos: Position) -> int:
    return 1 if pos.mover == BLACK else -1


def _score(lead: float) -> Score:
    return Score(float(np.sign(lead)), lead)


def _needs_no_capture(state: CompiledState, lead: float) -> bool:
    """Whether the mover's result is as good with every stone alive as with its true `lead`."""
    return bool(np.sign(_sign(state.record) * states.score(state)) >= np.sign(lead))


def _count(state: CompiledState, dead: list[str]) -> tuple[Position, float, Any]:
    """The position with dead stones marked but the dame open, the mover's lead, and the owners."""
    pos: Position = state.record
    states.mark_dead(pos, states.read_points(dead, pos.size))
    lead, owners = states.count(pos)
    return pos, _sign(pos) * lead, owners


def _doubtful_points(pos: Position) -> int:
    ownership = status.estimate_ownership(pos, _FEW_PLAYOUTS).ownership
    return int(((abs(ownership) < _SECURE) & (np.asarray(pos.colour) == EMPTY)).sum())


def _is_all_settled(pos: Position, owners: Any, ownership: Any, least: float = _SECURE) -> bool:
    """Whether each point is expected to stay its owner's, and the only dame are those of a seki."""
    colour = owners & ~IN_SEKI
    if (ownership[colour == BLACK] < least).any() or (ownership[colour == WHITE] > -least).any():
        return False
    is_vacant = (np.asarray(pos.colour) == EMPTY) | (np.asarray(pos.dead) != 0)
    dame = np.flatnonzero(is_vacant & (owners == DAME))
    return all(any(owners[point + step] > IN_SEKI for step in SIDEWAYS) for point in dame)


def _are_statuses_clear(pos: Position, estimate: status.OwnershipEstimate) -> bool:
    """Whether every stone is so clearly alive or dead that a referee will see it the same way."""
    return bool((abs(estimate.ownership[np.asarray(pos.head) != 0]) >= _SECURE).all())


def moves_left(pos: Position) -> int:
    """About how many more moves the mover should keep time for."""
    return max(int(pos.empty_count * 0.4), _MIN_MOVES_LEFT)


def may_resign(state: CompiledState) -> bool:
    """Never while the board is open, since White starts a handicap game with a tiny win rate."""
    pos = state.record
    return bool(pos.empty_count < (0.55 if pos.handicap else 0.75) * pos.size**2)
