"""Operations on a Go state besides legal moves in turn: setup, illegal moves and scoring.

Records, protocols and players use these. Points are named as moves are, such as `D4`. A function
that takes a state never changes it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Side
from plyforge.errors import MoveError, PositionError
from plyforge.games.go import rules
from plyforge.games.go.board import BLACK, EMPTY, WHITE, Position
from plyforge.games.go.points import NOWHERE, PASS, POINT_NAMED, POINTS, name_of, read_point
from plyforge.games.go.scoring import DAME, black_lead
from plyforge.games.go.settings import GoSettings, set_board
from plyforge.jit import Array, announcing, kernel

COLOURS: dict[Side, int] = {"first": BLACK, "second": WHITE}
VIOLATIONS = {
    rules.OFF_BOARD: "the point is off the board",
    rules.OCCUPIED: "the point is occupied",
    rules.KO: "it retakes the ko at once",
    rules.SUICIDE: "it is suicide",
    rules.SUPERKO: "it repeats an earlier position (superko)",
}


def settings_of(state: CompiledState) -> GoSettings:
    return GoSettings.of(state.record)


def empty_board(game: CompiledGame, settings: GoSettings) -> CompiledState:
    """Black moves first. The settings need not be the game's own."""
    pos: Any = game.Position()
    settings.begin(pos)
    return game.state_at(pos)


def with_handicap(state: CompiledState, points: Sequence[str]) -> CompiledState:
    """An empty board with Black's handicap stones on it, and White to move."""
    pos = state.record
    place_handicap(pos, points)
    return state.game.state_at(pos)


def place_handicap(pos: Position, points: Sequence[str]) -> None:
    if pos.empty_count != pos.size**2:
        raise PositionError("handicap stones go on an empty board")
    if len(set(read_points(points, pos.size))) != len(points):
        raise PositionError("a handicap stone is given twice")
    replace(GoSettings.of(pos), handicap=len(points)).apply(pos)
    _set_up(pos, {BLACK: points})
    pos.mover, pos.passes = WHITE, 0


def with_stones(
    state: CompiledState,
    black: Iterable[str] = (),
    white: Iterable[str] = (),
    empty: Iterable[str] = (),
) -> CompiledState:
    """Set up or clear points, capturing nothing. Raises PositionError if a chain has no liberty."""
    pos = state.record
    _set_up(pos, {EMPTY: empty, BLACK: black, WHITE: white})
    return state.edited(pos)


def _set_up(pos: Position, points: dict[int, Iterable[str]]) -> None:
    colours = np.array(pos.colour)
    given: set[int] = set()
    for colour, names in points.items():
        places = read_points(names, pos.size)
        if twice := given.intersection(places):
            raise PositionError(f"{name_of(min(twice))} is set up as both black and white")
        given.update(places if colour != EMPTY else ())
        colours[places] = colour
    set_board(pos, colours)
    pos.ko = pos.last = pos.before_last = NOWHERE
    pos.edits += 1
    forget_agreement(pos)


def forget_agreement(pos: Position) -> None:
    pos.agreed = pos.is_unsure = False
    pos.dead[:] = pos.filled[:] = 0


def chains_at(pos: Position, names: Iterable[str]) -> list[int]:
    """The stones of the chains on some points. Raises PositionError."""
    points = read_points(names, pos.size)
    if vacant := [point for point in points if pos.colour[point] == EMPTY]:
        raise PositionError(f"there is no stone on {name_of(vacant[0])}")
    heads = np.asarray(pos.head)
    stones: list[int] = np.flatnonzero(np.isin(heads, heads[points])).tolist()
    return stones


def mark_dead(pos: Position, stones: Iterable[int]) -> None:
    """Agree that these stones are dead and no others, with no dame filled."""
    forget_agreement(pos)
    pos.agreed, pos.dead[:] = True, np.isin(np.arange(POINTS), list(stones))


def read_points(names: Iterable[str], size: int) -> list[int]:
    """The points with these names. Raises PositionError."""
    points = []
    for name in names:
        try:
            points.append(read_point(str(name), size))
        except MoveError:
            points.append(PASS)
        if points[-1] == PASS:
            raise PositionError(f"{name!r} is not a point of the {size}x{size} board")
    return points


def with_turn(state: CompiledState, side: Side) -> CompiledState:
    """A state in which `side` may move, even out of turn or after two passes."""
    if state.to_move == side and (state.last_move != "pass" or state.record.passes < 2):
        return state
    pos = state.record
    _give_turn(pos, COLOURS[side])
    return state.edited(pos)


@kernel
def _give_turn(pos: Position, colour: int) -> None:
    if pos.mover != colour:
        pos.mover, pos.ko = colour, NOWHERE
    if pos.passes >= 2:
        pos.passes = 0


def forced(state: CompiledState, move: str) -> CompiledState:
    """Play a move even if it is suicide or breaks a ko rule, as moves in real games have."""
    pos = state.record
    point = read_point(move, pos.size)
    if pos.passes >= 2 or (point != PASS and pos.colour[point] != EMPTY):
        return state.play(move)
    return state.play_code(point)


@dataclass(frozen=True)
class RuleViolation:
    """An illegal move in a sequence. It `is_playable` if `forced` can play it anyway."""

    index: int
    reason: str
    is_playable: bool


def find_violations(
    state: CompiledState, sides: Sequence[Side], moves: Sequence[str]
) -> list[RuleViolation]:
    """Check a whole line at once, far faster than playing it. The moves are in printed form.

    Sides may move out of turn and after two passes. The check ends at a move that is not playable.
    """
    points = np.fromiter(map(POINT_NAMED.__getitem__, moves), np.int64, len(moves))
    colours = np.fromiter(map(COLOURS.__getitem__, sides), np.int64, len(moves))
    past = np.concatenate((np.asarray(state.past, np.int64), points))
    found = np.zeros(len(moves), np.int64)
    with announcing("the rules of go"):
        _replay(state.record, past, colours, points, found)
    return [
        RuleViolation(index, VIOLATIONS[found[index]], bool(found[index] > rules.OCCUPIED))
        for index in np.flatnonzero(found).tolist()
    ]


@kernel
def _replay(
    pos: Position, past: Array[int], colours: Array[int], points: Array[int], found: Array[int]
) -> None:
    """`past` has room at its end for one repetition key for each move."""
    known = len(past) - len(points)
    for index in range(len(points)):
        _give_turn(pos, colours[index])
        found[index] = rules.violation(pos, past[: known + index], points[index])
        if rules.LEGAL < found[index] <= rules.OCCUPIED:
            return
        past[known + index] = rules.trace(pos)
        rules.play(pos, points[index])


def stones(state: CompiledState, side: Side) -> list[str]:
    """The points that a side's stones are on."""
    return names_where(state.record.colour == COLOURS[side])


def names_where(chosen: Any) -> list[str]:
    """The names of the points at which an array is true."""
    return list(map(name_of, np.flatnonzero(chosen).tolist()))


def count(pos: Position) -> tuple[float, Any]:
    """Black's lead, and each point's owner as `scoring.black_lead` gives it.

    Under territory scoring a point that is filled before the count is DAME, as it scores nothing.
    """
    owners: Any = np.zeros(POINTS, np.int64)
    with announcing("the rules of go"):
        lead = black_lead(pos, owners, True)
    if pos.counts_territory:
        owners[np.asarray(pos.filled, bool)] = DAME
    return lead, owners


def score(state: CompiledState) -> float:
    """Black's lead if the game ended here, komi included. Stones live unless agreed dead."""
    return count(state.record)[0]


def score_text(lead: float) -> str:
    """Black's lead as SGF and GTP write it: `B+3.5`, `W+6` or `0`."""
    return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"
