"""`Budget`, which limits a solver, and `Solution`, which it returns."""

import math
import threading
import time
from dataclasses import dataclass, field, replace

from plyforge.core.analysis import Result, Score
from plyforge.core.game import State
from plyforge.core.limits import Limits
from plyforge.solve.proof.proofs import Proof

NOT_PROVEN = Score(0.0)


def result_of(value: float) -> Result:
    return "win" if value > 0 else "loss" if value < 0 else "draw"


def back_up(score: Score, *, moves_again: bool = False) -> Score:
    """Negamax: a position's score, from the point of view of the side that moved into it."""
    sign = 1 if moves_again else -1
    if score.exact:
        return Score.expectation(sign * score.value)
    if score.result is None:
        return Score(sign * score.value, score.points and sign * score.points)
    plies = None if score.plies is None else score.plies + 1
    return Score.proof(result_of(sign * score.value), plies, within=score.within)


@dataclass(frozen=True)
class Budget:
    """Work ends at `deadline` on `time.perf_counter`, after `nodes`, or when `stop` is set."""

    deadline: float = math.inf
    nodes: int = 2**62
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of(
        cls, seconds: float | None, nodes: int | None = None, stop: threading.Event | None = None
    ) -> "Budget":
        """A budget that starts now. Raises OptionError unless the limits are positive."""
        deadline = time.perf_counter() + Limits(time=seconds, nodes=nodes).budget()[1]
        return cls(deadline, min(nodes or cls.nodes, cls.nodes), stop or threading.Event())

    @property
    def seconds_left(self) -> float:
        """Always positive, so that it can be handed on as a limit."""
        return max(self.deadline - time.perf_counter(), 1e-6)

    @property
    def is_over(self) -> bool:
        return self.stop.is_set() or time.perf_counter() >= self.deadline


@dataclass(frozen=True)
class Solution:
    """The exact result for the side to move, or as much of it as was proven. It holds no guess.

    In a game with dice the score is an `exact` expected value instead of a proof. Unless the
    position `is_solved`, `known` says in words what was found out. `pv` is a line of best play,
    which may stop short of the end. If every reachable position was proven, `tally` counts those
    that are won for "first" and for "second", and those that are a "draw".
    """

    score: Score = NOT_PROVEN
    pv: list[str] = field(default_factory=list)
    method: str = ""
    known: str = ""
    depth: int = 0
    nodes: int = 0
    seconds: float = 0.0
    tally: dict[str, int] | None = None
    proof: Proof | None = None
    """From proof-number search: the winner's strategy, which an independent checker has passed."""

    @property
    def is_solved(self) -> bool:
        """Whether the score is a proof, or an exact expected value."""
        return self.score.proven or self.score.exact

    @property
    def positions(self) -> int | None:
        """How many positions can be reached, if all were valued."""
        return sum(self.tally.values()) if self.tally else None

    @property
    def move(self) -> str | None:
        """A move that is proven to achieve the result, or what is `known`."""
        return self.pv[0] if self.pv else None

    def to_json(self) -> dict[str, object]:
        details = {"known": self.known, "positions": self.positions, "tally": self.tally}
        return {
            "move": self.move,
            "score": self.score.to_json(),
            "pv": self.pv,
            "depth": self.depth,
            "nodes": self.nodes,
            "seconds": round(self.seconds, 6),
            "method": self.method,
            **{name: value for name, value in details.items() if value},
        }

    def __str__(self) -> str:
        text = str(self.score) if self.is_solved else "not proven"
        return f"{text}: {self.known}" if self.known else text


def terminal_solution(state: State) -> Solution:
    """The solution of a finished game."""
    assert state.outcome is not None
    winner = state.outcome.winner
    result: Result = "draw" if winner is None else "win" if winner == state.to_move else "loss"
    return Solution(Score.proof(result, 0), method="rules")


def solution_of_move(state: State, move: str, after: Solution) -> Solution:
    """The solution of the position after a move, as the side that made the move sees it."""
    if not after.is_solved:
        return Solution(pv=[move], method=after.method, nodes=after.nodes, seconds=after.seconds)
    score = back_up(after.score, moves_again=state.play(move).to_move == state.to_move)
    pv = [move, *after.pv]
    return Solution(score, pv, after.method, "", after.depth + 1, after.nodes, after.seconds)


def sort_key(solution: Solution) -> tuple[float, float]:
    """A key that sorts the best last: quick wins, then draws and what is open, then slow losses."""
    score = solution.score
    if score.result in ("win", "loss"):
        return score.value, -score.value * (score.plies or math.inf)
    if score.exact:  # as if it took for ever
        return round(score.value, 9), -math.copysign(math.inf, score.value)
    return 0, score.proven


def best_of(lines: list[Solution]) -> Solution:
    """What the solutions of all the moves say about the position."""
    best = max(lines, key=sort_key)
    nodes, seconds = sum(line.nodes for line in lines), sum(line.seconds for line in lines)
    method = max(lines, key=lambda line: line.nodes).method
    best = replace(best, method=method, nodes=nodes, seconds=seconds)
    scores = [line.score for line in lines]
    if best.score.result != "win" and any(score.exact for score in scores):
        if all(line.is_solved for line in lines):
            return replace(best, score=Score.expectation(best.score.value))
        return replace(best, score=NOT_PROVEN, pv=[], known="")
    if best.score.result != "win" and not all(score.proven for score in scores):
        known = "at least a draw" if best.score.proven else ""
        return replace(best, score=NOT_PROVEN, pv=best.pv[:1] if known else [], known=known)
    contenders = [score for score in scores if score.result in (None, best.score.result)]
    if best.score.plies != 1 and any(score.plies is None for score in contenders):
        return replace(best, score=replace(best.score, plies=None))
    return best
