"""Posing a local problem to a player that sees the whole board, and plays to win the game.

On the board of a problem, a big point elsewhere may be worth more than the group, or one side may
win whatever becomes of it. So the player is kept to the points near the stones. If one side is
surrounded, the problem also gets a *tsumego frame*. The rest of the board is filled with living
stones: the attacker's near the problem, and the defender's beyond them to even the score. The komi
makes up the difference, so that the group's fate decides the game.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import replace

from plyforge.core.compiled import CompiledState
from plyforge.core.state_hooks import LocalProblem
from plyforge.errors import PositionError
from plyforge.games.go import states
from plyforge.games.go.board import BLACK, WHITE, other
from plyforge.games.go.life.chains import Chains
from plyforge.games.go.life.enclosures import MAX_EMPTY, region_of
from plyforge.games.go.points import AROUND, POINT_NAMED, STRIDE, name_of, read_sgf_points

_MIN_STONES = 6  # fewer may be the opening of a game
_MIN_STONES_TO_FRAME = 9  # without a marked target; fewer may be a joseki
_ROOM = 2  # the steps from the fight within which points stay empty
_FRAME_WIDTH = 3  # of the attacker's frame, which must have room for its eyes
_MIN_STAKE = 8  # the points by which the attacker wins if the group dies; any life is worth more
_USUAL_KOMI = 7


def local_problem(
    state: CompiledState, extras: Mapping[str, list[str]], solution: Collection[str]
) -> LocalProblem | None:
    """None for a problem of the whole board. `solution` has every move in the record."""
    chains = Chains(state.record)
    board = chains.neighbours.keys()
    stones = board - chains.empty(board)
    played = {POINT_NAMED[move] for move in solution if move != "pass"}
    target = next((point for point in _marked(chains, extras, "MA") if point in stones), None)
    room = set(_steps_from(chains, stones | played, _ROOM))
    is_cornered = len(stones) >= _MIN_STONES and 4 * _box_area(stones | played) <= len(board)
    in_view = set(_marked(chains, extras, "VW"))
    may_frame = target is not None or (is_cornered and len(stones) >= _MIN_STONES_TO_FRAME)
    if may_frame and (defender := _surrounded(chains, target)):
        state = _framed(state, chains, defender, played)
    elif not (is_cornered or in_view):
        return None
    area = {"pass", *map(name_of, in_view | played if in_view else room)}
    moves = [move for move in state.legal_moves() if move in area]
    return LocalProblem(state, moves, None if target is None else name_of(target))


def _marked(chains: Chains, extras: Mapping[str, list[str]], name: str) -> list[int]:
    with suppress(PositionError):  # like other markup, a bad point spoils no problem
        return [
            POINT_NAMED[point] for point in read_sgf_points(extras.get(name, ()), chains.pos.size)
        ]
    return []


def _box_area(points: Iterable[int]) -> int:
    rows, columns = zip(*(divmod(point, STRIDE) for point in points), strict=True)
    return int((max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1))


def _steps_from(chains: Chains, seeds: Set[int], most: int | None = None) -> dict[int, int]:
    """The distance from the seeds, over empty points, of all that they reach in `most` steps."""
    found, fresh = dict.fromkeys(seeds, 0), seeds
    for step in itertools.islice(itertools.count(1), most):
        if not (fresh := chains.empty(chains.beside(fresh)) - found.keys()):
            break
        found |= dict.fromkeys(fresh, step)
    return found


def _stones_of(chains: Chains, colour: int) -> set[int]:
    return {point for point in chains.neighbours if chains.colours[point] == colour}


def _surrounded(chains: Chains, target: int | None) -> int | None:
    """The colour, if any, that is nearest to only a few empty points, and has no second group."""
    steps = {colour: _steps_from(chains, _stones_of(chains, colour)) for colour in (BLACK, WHITE)}
    space = {
        colour: sum(
            0 < far < steps[other.function(colour)].get(p, far + 1) for p, far in own.items()
        )
        for colour, own in steps.items()
    }
    defender = min(space, key=space.__getitem__) if target is None else chains.colours[target]
    if not steps[defender] or space[defender] > min(MAX_EMPTY, space[other.function(defender)] / 2):
        return None
    if target is None:
        return defender
    elsewhere = _stones_of(chains, defender) - region_of(chains, target)
    return defender if len(elsewhere) < _MIN_STONES else None


def _framed(state: CompiledState, chains: Chains, defender: int, played: Set[int]) -> CompiledState:
    """Under area scoring the attacker then has all but the defender's frame, if the group dies."""
    attacker, board = other.function(defender), chains.neighbours.keys()
    fight = set(_steps_from(chains, _stones_of(chains, defender) | played, _ROOM))
    wall = set(_steps_from(chains, _stones_of(chains, attacker), 1))
    outside = _steps_from(chains, fight | wall)
    vacant = {point for point, steps in outside.items() if steps}

    # The defender gets the furthest points, as many as leave the usual komi.
    sign, stake = (1 if attacker == BLACK else -1), max(_MIN_STAKE, len(fight) // 3)
    share = max(len(board) - stake - sign * _USUAL_KOMI, 0) // 2
    furthest = sorted(vacant, key=lambda point: (-outside[point], point))[:share]
    theirs, their_eyes = _living(chains, {p for p in furthest if outside[p] > _FRAME_WIDTH})
    ours, our_eyes = _living(chains, vacant - theirs)

    frames = {defender: theirs - their_eyes, attacker: ours - our_eyes}
    komi = sign * (len(board) - 2 * len(theirs) - stake) + 0.5
    settings = replace(states.settings_of(state), rules="chinese", handicap=0, komi=komi)
    black, white = (map(name_of, frames[c] | _stones_of(chains, c)) for c in (BLACK, WHITE))
    posed = states.with_stones(states.empty_board(state.game, settings), black, white)
    return states.with_turn(posed, state.to_move)


def _living(chains: Chains, points: Set[int]) -> tuple[set[int], set[int]]:
    """The connected parts of some points in which stones can have two eyes, and those eyes."""
    alive, all_eyes, left = set[int](), set[int](), set(points)
    while left:
        part, eyes = chains.flood([min(left)], points.__contains__), set[int]()
        for point in sorted(part):
            around = {point + step for step in AROUND} & chains.neighbours.keys()
            if around <= part and not around & eyes:
                eyes.add(point)
        stones = part - eyes
        if len(eyes) >= 2 and chains.flood([min(stones)], stones.__contains__) == stones:
            alive, all_eyes = alive | part, all_eyes | eyes
        left -= part
    return alive, all_eyes
