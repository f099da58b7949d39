"""`solve go --target` on life-and-death problems, beside the first moves of their solutions.

python benchmarks/go_problems.py [NODES]
"""

import sys
from typing import cast

from harness import data, report

import plyforge as pf
from plyforge.cli.go import problem_in
from plyforge.cli.positions import PositionOptions
from plyforge.core.compiled import CompiledState
from plyforge.games.go import states
from plyforge.games.go.life.problems import solve_life
from plyforge.records import read_record


def _status_after(state: CompiledState, move: str | None, target: str, nodes: int) -> str | None:
    return solve_life(state.play(str(move)), target, nodes=nodes).status


def main(nodes: int) -> None:
    right = other = wrong = 0
    game, paths = pf.game("go"), sorted(data("go/problems").glob("*.sgf"))
    for path in paths:
        state, target = cast(
            tuple[CompiledState, str], problem_in(PositionOptions(record=path), game, None)
        )
        answers = [node.move for node in read_record(path, game).root.children]
        life = solve_life(state, target, nodes=nodes)
        failure = "dead" if target in states.stones(state, state.to_move) else "alive"
        is_right = life.move in answers and life.status != failure
        # A ko can often be started in more ways than the solution lists.
        is_other_ko = not is_right and life.status == "ko" == _status_after(
            state, answers[0], target, nodes
        )
        right, other = right + is_right, other + is_other_ko
        wrong += life.status is not None and not is_right and not is_other_ko
        if not is_right:
            print(f"{path.name}: {life.why or f'{life.status} by {life.move}, not {answers}'}")
    measured = f"{right} of {len(paths)} solved, {other} by another ko, {wrong} wrong"
    report(f"life and death, {nodes:,} nodes a search", measured, "none wrong", not wrong)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
