"""Retrograde analysis through `State` alone. It is slow, but it works for any rules."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from plyforge.core.analysis import Score
from plyforge.core.game import SIDES, Side, State
from plyforge.solve.solution import Budget, Solution

BYTES_PER_STATE = 2000  # a cautious guess
_DRAWN_LINE_PLIES = 60

Win = tuple[Side, int]
"""Who wins, and in how many plies."""


class PlainWholeSolver:
    """It keeps the values of the positions that the last one solved can lead to."""

    def __init__(self, megabytes: int) -> None:
        self._max_nodes = megabytes * 2**20 // BYTES_PER_STATE
        self._wins: dict[State, Win | None] = {}

    def solve(self, root: State, budget: Budget) -> Solution:
        parents: dict[State, list[State]] = defaultdict(list)
        states, max_nodes = [root], min(budget.nodes, self._max_nodes)
        parents[root], self._wins = [], {}
        for state in states:
            if len(states) > max_nodes or budget.is_over:
                return too_many(len(states))
            for child in map(state.play, state.legal_moves()):
                if child not in parents:
                    states.append(child)
                parents[child].append(state)
        wins = _propagate_wins(states, parents)
        self._wins = dict.fromkeys(states) | wins
        counted = Counter(winner for winner, _ in wins.values())
        return solution_from(root, wins.get, len(states), [counted[side] for side in SIDES])

    def look_up(self, state: State, budget: Budget) -> Solution:
        """As `solve`, but at no cost and with no tally if the answer is kept."""
        return (
            best_play(state, self._wins.get) if state in self._wins else self.solve(state, budget)
        )


def _propagate_wins(states: list[State], parents: dict[State, list[State]]) -> dict[State, Win]:
    """Breadth first, so a win is found by its quickest move and a loss by its slowest."""
    wins = {s: (s.outcome.winner, 0) for s in states if s.outcome and s.outcome.winner}
    unresolved = {state: len(state.legal_moves()) for state in states}
    waiting = deque(wins)
    while waiting:
        state = waiting.popleft()
        winner, plies = wins[state]
        for parent in parents[state]:
            unresolved[parent] -= 1
            if parent not in wins and (parent.to_move == winner or unresolved[parent] == 0):
                wins[parent] = (winner, plies + 1)
                waiting.append(parent)
    return wins


def too_many(found: int) -> Solution:
    return Solution(method="whole", known=f"there are {found:,} positions or more", nodes=found)


def score_of(state: State, win: Win | None) -> Score:
    if win is None:
        return Score.proof("draw")
    return Score.proof("win" if win[0] == state.to_move else "loss", win[1])


def solution_from(
    root: State, win_in: Callable[[State], Win | None], positions: int, won: list[int]
) -> Solution:
    """`won` counts the positions that each side wins."""
    tally = {"first": won[0], "second": won[1], "draw": positions - sum(won)}
    return replace(best_play(root, win_in), nodes=positions, tally=tally)


def best_play(root: State, win_in: Callable[[State], Win | None]) -> Solution:
    """A drawn line ends where it would go round."""
    pv: list[str] = []
    state, seen = root, set()
    max_plies = math.inf if win_in(root) else _DRAWN_LINE_PLIES
    while state.outcome is None and state.key not in seen and len(pv) < max_plies:
        seen.add(state.key)
        win = win_in(state)
        wanted = win and (win[0], win[1] - 1)
        pv.append(next(move for move in state.legal_moves() if win_in(state.play(move)) == wanted))
        state = state.play(pv[-1])
    return Solution(score_of(root, win_in(root)), pv, "whole", depth=len(pv))
