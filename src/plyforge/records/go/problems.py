"""Life-and-death problems as records pose them, and `life_and_death`, the call that solves one."""

import threading
from typing import cast

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State, require_state
from plyforge.errors import InputError
from plyforge.games.go import states
from plyforge.games.go.life.problems import LifeAndDeath, solve_life
from plyforge.games.go.points import read_sgf_points
from plyforge.records.model import GameRecord


def life_and_death(
    problem: State | GameRecord,
    target: str | None = None,
    *,
    time: float | None = None,
    nodes: int | None = None,
    memory: int | None = None,
    stop: threading.Event | None = None,
) -> LifeAndDeath:
    """Prove the Go chain on `target` alive, dead, in ko or in seki, with the side to move first.

    A record is read at its first stone with the mark MA, which is then the default target. One
    without that mark is read at its end. The search goes on until it knows, a limit is reached or
    `stop` is set. `memory` is in megabytes.
    """
    if not isinstance(problem, GameRecord):
        require_state(problem)
    if problem.game.description.solve_life is None:
        raise InputError(f"life and death is for go, and not for {problem.game.name}")
    marked = None
    if isinstance(problem, GameRecord):
        problem, marked = marked_problem(problem) or (problem.state_at(), None)
    if (target := marked if target is None else target) is None:
        raise InputError("name a stone of the chain as the target, or mark one with MA in a record")
    state = cast(CompiledState, problem)
    return solve_life(state, target, time=time, nodes=nodes, memory=memory, stop=stop)


def marked_problem(record: GameRecord) -> tuple[State, str] | None:
    """The first stone that the main line marks with MA, and the position in which it does."""
    ply = 0
    for node in (record.root, *record.root.main_line()):
        ply += node.move is not None
        if marks := (node.extras or {}).get("MA"):
            pos = cast(CompiledState, state := record.state_at(ply)).record
            stones = states.names_where(pos.head)
            if marked := [point for point in read_sgf_points(marks, pos.size) if point in stones]:
                return state, marked[0]
    return None
