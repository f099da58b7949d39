"""Running one request: the threads, the clock, interim reports, and freeing memory on the way."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES
from plyforge.core.player import SearchRequest
from plyforge.core.threads import run_threads
from plyforge.search.mcts.distances import winning_line
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.thread import HALT
from plyforge.search.mcts.tree import MctsTree, MoveStats
from plyforge.textbook.meter import Meter, OutOfBudgetError

UNLIMITED = 1 << 62
_SECONDS_TO_COMPACT_A_NODE = 20e-9
_FIRST_UPDATE_SECONDS, _MOST_UPDATE_SECONDS = 0.05, 1.0
# Positions to look at for a quicker end. Between the two, it is the simulations left over.
_FEWEST_TO_SHORTEN, _MOST_TO_SHORTEN = 200, 50_000


class MctsSearch(ABC):
    """Reports come every `update_seconds`, or without that less and less often."""

    def __init__(
        self,
        tree: MctsTree,
        request: SearchRequest,
        started: float,
        update_seconds: float | None = None,
    ) -> None:
        assert isinstance(request.state, CompiledState)
        self.tree, self.request, self.state = tree, request, request.state
        self.started, self.update_seconds = started, update_seconds
        self.typical_seconds, most_seconds = request.limits.budget()
        self.most_seconds = min(most_seconds, 2 * self.typical_seconds)
        self.next_update = update_seconds or _FIRST_UPDATE_SECONDS
        self.has_decided = False
        self.is_narrowed = False
        """Whether some of the moves asked about were left out, on a guess."""
        self._exact_plies = 1  # a proof that is no longer than this is the quickest

    @abstractmethod
    def simulations(self) -> int: ...

    @abstractmethod
    def analysis(self) -> Analysis: ...

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def grow(self, jobs: list[Callable[[], bool]]) -> None:
        """A job simulates until halted, out of room, or finished, and says if it was the last."""
        while True:
            self.tree.shared[HALT] = 0
            finished = run_threads(
                jobs,
                self.tree.shared,
                deadline=self.started + self.most_seconds,
                stop=self.request.stop,
                on_poll=self._poll,
            )
            if any(finished) or not self._goes_on():
                break
            self._poll()
            self.tree.make_room()
        with suppress(OutOfBudgetError):
            self._shorten()

    def proven_line(self, choice: MoveStats, choices: list[MoveStats]) -> Line | None:
        """The line of one of the root's ranked `choices`, if its score is a proof.

        The first speaks for the position. Short of a win, that takes a proof of every move.
        """
        is_open = self.is_narrowed or any(other.result is None for other in choices)
        if choice.result is None or (choice is choices[0] and choice.result != "win" and is_open):
            return None
        pv = self.tree.line(choice, self.state)
        if choice.result == "draw":
            return Line(pv, Score.proof("draw", 1 if choice.plies == 1 else None), choice.visits)
        within = choice.plies > self._exact_plies
        return Line(pv, Score.proof(choice.result, choice.plies, within=within), choice.visits)

    def _shorten(self) -> None:
        """Try every line, a ply deeper each time, until the distances to be shown are exact.

        In a game it stays short, since a win that the tree does not hold must be found again.
        """
        request = self.request
        left = 0 if request.playing else (request.limits.nodes or UNLIMITED) - self.simulations()
        positions = min(max(left, _FEWEST_TO_SHORTEN), _MOST_TO_SHORTEN)
        meter = Meter(positions, self.typical_seconds - self.seconds, request.stop)
        mover_wins = self.state.game.constants.mover_wins
        while not self.is_narrowed:
            plies, choices = self._exact_plies, self.tree.choices(ROOT, self.state)
            doubted = {c.result for c in choices[: request.multipv] if c.plies > plies}
            if not doubted & {"win", "loss"}:
                return
            if "win" in doubted and not (mover_wins and plies % 2 == 0):
                done = {
                    c.node for c in choices if c.result and (c.result != "win" or c.plies <= plies)
                }
                self._try_to_end(set(self.tree.children(ROOT)) - done, True, meter)
            if "loss" in doubted and not (mover_wins and plies % 2 == 1):
                slower = {c.node for c in choices if c.result == "loss" and c.plies > plies}
                self._try_to_end(slower, False, meter)
            self._exact_plies += 1

    def _try_to_end(self, nodes: set[int], wins: bool, meter: Meter) -> None:
        """Decide those of the root's children that win, or lose, in `_exact_plies`."""
        state, plies = self.state, self._exact_plies
        winner = SIDES[SIDES.index(state.to_move) ^ (not wins)]
        for node, code in self.tree.moves(ROOT):
            if node in nodes and (move := state.game.move_text(code)) in self.request.moves:
                rest = winning_line(state.play_code(code), winner, plies - 1, meter)
                if rest is not None:
                    self.tree.decide(node, state, winner, [move, *rest], plies)

    def _goes_on(self) -> bool:
        """Whether the threads stopped only for lack of memory, and there is time to free some."""
        pause = self.tree.used * _SECONDS_TO_COMPACT_A_NODE
        is_wanted = not (self.has_decided or self.request.stop.is_set())
        return is_wanted and self.seconds + pause < self.most_seconds

    def _poll(self) -> None:
        if self.request.limits.clock is not None and self._can_move():
            self.has_decided = True
            self.tree.shared[HALT] = 1
        elif self.request.is_watched and self.seconds >= self.next_update:
            self.request.on_update(self.analysis())
            pause = self.update_seconds or min(self.seconds, _MOST_UPDATE_SECONDS)
            self.next_update = self.seconds + pause

    def _can_move(self) -> bool:
        """On a clock, move early if the leader cannot be caught, late if a rival looks better."""
        if self.typical_seconds == self.most_seconds:
            return len(self.request.moves) == 1
        best, *rivals = self.tree.choices(ROOT, self.state)
        if not rivals:
            return True
        if self.seconds >= self.typical_seconds:
            return best.mean >= rivals[0].mean
        to_come = self.simulations() * (self.typical_seconds / self.seconds - 1)
        return best.visits - rivals[0].visits > to_come > 0
