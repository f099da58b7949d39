"""Running one request: its threads, time management, interim reports and exact mate distances."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Side
from plyforge.core.player import SearchRequest
from plyforge.core.threads import run_threads
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.mcts.thread import MAX_DEPTH, STOP, UNLIMITED
from plyforge.search.mcts.tree import MctsTree, MoveStats
from plyforge.textbook.meter import Meter, OutOfBudgetError

_COMPACTION_SECONDS_PER_NODE = 20e-9
_FIRST_UPDATE_SECONDS, _MAX_UPDATE_SECONDS = 0.05, 1.0
# The mate search gets as many positions as there are simulations left over, within these bounds.
_MIN_MATE_POSITIONS, _MAX_MATE_POSITIONS = 200, 50_000
# Dice can leave a tree unproven that has nowhere to grow, so a depth also limits the simulations.
_SIMULATIONS_PER_PLY_WITH_CHANCE = 10_000


class MctsSearch(ABC):
    """What the plain and the guided search share.

    Interim reports come every `update_seconds`, or without that at growing intervals.
    """

    def __init__(
        self, tree: MctsTree, request: SearchRequest, started: float, update_seconds: float | None
    ) -> None:
        assert isinstance(request.state, CompiledState)
        self.tree, self.request, self.state = tree, request, request.state
        self.node_limit = min(request.limits.nodes or UNLIMITED, UNLIMITED)
        self.depth_limit = min(request.limits.depth or MAX_DEPTH, MAX_DEPTH)
        if request.limits.depth and self.state.game.has_chance:
            most = self.depth_limit * _SIMULATIONS_PER_PLY_WITH_CHANCE
            self.node_limit = min(self.node_limit, most)
        self.multipv = min(request.multipv, len(request.moves))
        self.started, self.update_seconds = started, update_seconds
        self.target_seconds, max_seconds = request.limits.budget()
        self.max_seconds = min(max_seconds, 2 * self.target_seconds)
        self.is_root_pruned = False
        """Whether a heuristic left out some of the requested moves, so no loss can be proven."""
        self._next_update = update_seconds or _FIRST_UPDATE_SECONDS
        self._has_decided = False
        self._exact_plies = 1  # a proof that is no longer than this is known to be the shortest

    @abstractmethod
    def simulations(self) -> int: ...

    @abstractmethod
    def analysis(self) -> Analysis: ...

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def run_jobs(self, jobs: list[Callable[[], bool]]) -> None:
        """Run each job in a thread, and free memory whenever the tree is full.

        A job returns True when the search is finished, and False on STOP or a full tree.
        """
        while True:
            self.tree.shared[STOP] = 0
            finished = run_threads(
                jobs,
                self.tree.shared,
                deadline=self.started + self.max_seconds,
                stop=self.request.stop,
                on_poll=self._poll,
            )
            if any(finished) or not self._can_collect_garbage():
                break
            self._poll()
            self.tree.collect_garbage()
        with suppress(OutOfBudgetError):
            self._find_mate_distances()

    def reported_moves(self, moves: list[MoveStats]) -> list[MoveStats]:
        """The first of the ranked moves, and as many other searched ones as were asked for."""
        searched = [move for move in moves[1:] if move.visits or move.result]
        return [moves[0], *searched][: self.request.multipv]

    def led_by(self, first: Line, lines: list[Line]) -> list[Line]:
        """The lines to report when a move that the search did not choose is to be played."""
        others = [line for line in lines if line.move != first.move and line.visits]
        return [first, *others][: self.request.multipv]

    def should_resign(self, best: MoveStats, threshold: float, min_visits: int) -> bool:
        """Whether the best move's expected result, from 0 to 1, is low enough to resign."""
        if best.result is not None:
            return best.result == "loss" and threshold > 0
        return bool(self.tree.root["visits"] >= min_visits and best.mean < threshold)

    def proven_line(self, move: MoveStats, moves: list[MoveStats]) -> Line | None:
        """The line of one of the root's ranked `moves`, if its score is a proof.

        The first line's score is also the position's. So unless it wins, all must be proven.
        """
        is_open = self.is_root_pruned or any(other.result is None for other in moves)
        if move.result is None or (move is moves[0] and move.result != "win" and is_open):
            return None
        pv = self.tree.pv(move, self.state)
        if move.result == "draw":
            return Line(pv, Score.proof("draw", 1 if move.plies == 1 else None), move.visits)
        within = move.plies > self._exact_plies
        return Line(pv, Score.proof(move.result, move.plies, within=within), move.visits)

    def _find_mate_distances(self) -> None:
        """A full-width search with iterative deepening, until the reported distances are exact.

        MCTS-Solver stops at the first win that it proves, which need not be the quickest. In a game
        this search stays small, because a win that is not in the tree has to be found again later.
        With chance, distances are left as bounds.
        """
        request = self.request
        left = 0 if request.playing else self.node_limit - self.simulations()
        positions = min(max(left, _MIN_MATE_POSITIONS), _MAX_MATE_POSITIONS)
        meter = Meter(positions, self.target_seconds - self.seconds, request.stop)
        mover_wins = self.state.game.constants.mover_wins
        while not (self.is_root_pruned or self.state.game.has_chance):
            plies, moves = self._exact_plies, self.tree.ranked_moves(ROOT, self.state)
            inexact = {move.result for move in moves[: request.multipv] if move.plies > plies}
            if not inexact & {"win", "loss"}:
                return
            if "win" in inexact and not (mover_wins and plies % 2 == 0):
                done = {
                    m.node for m in moves if m.result and (m.result != "win" or m.plies <= plies)
                }
                self._search_mates(set(self.tree.children(ROOT)) - done, meter, wins=True)
            if "loss" in inexact and not (mover_wins and plies % 2 == 1):
                slower = {m.node for m in moves if m.result == "loss" and m.plies > plies}
                self._search_mates(slower, meter, wins=False)
            self._exact_plies += 1

    def _search_mates(self, nodes: set[int], meter: Meter, *, wins: bool) -> None:
        """Prove those of the root's children that win, or else that lose, in `_exact_plies`."""
        state, plies = self.state, self._exact_plies
        winner = SIDES[SIDES.index(state.to_move) ^ (not wins)]
        for node, code in self.tree.moves(ROOT):
            if node in nodes and (move := state.game.move_text(code)) in self.request.moves:
                rest = _forced_win(state.play_code(code), winner, plies - 1, meter)
                if rest is not None:
                    self.tree.record_win(node, state, winner, [move, *rest], plies)

    def _can_collect_garbage(self) -> bool:
        """Whether the threads stopped only for lack of memory, and there is time to free some."""
        pause = self.tree.used * _COMPACTION_SECONDS_PER_NODE
        is_wanted = not (self._has_decided or self.request.stop.is_set())
        return is_wanted and self.seconds + pause < self.max_seconds

    def _poll(self) -> None:
        if self.request.limits.clock is not None and self._should_move():
            self._has_decided = True
            self.tree.shared[STOP] = 1
        elif self.request.is_watched and self.seconds >= self._next_update:
            self.request.on_update(self.analysis())
            pause = self.update_seconds or min(self.seconds, _MAX_UPDATE_SECONDS)
            self._next_update = self.seconds + pause

    def _should_move(self) -> bool:
        """Time management on a clock."""
        if self.target_seconds == self.max_seconds:
            return len(self.request.moves) == 1
        best, *others = self.tree.ranked_moves(ROOT, self.state)
        if not others:
            return True
        # Time extension: while the runner-up has the better mean, the choice may yet change.
        if self.seconds >= self.target_seconds:
            return best.mean >= others[0].mean
        # Early stopping: all the simulations that remain could not make up the gap in visits.
        remaining = self.simulations() * (self.target_seconds / self.seconds - 1)
        return best.visits - others[0].visits > remaining > 0


def _forced_win(state: CompiledState, winner: Side, plies: int, meter: Meter) -> list[str] | None:
    """The line of a win within `plies` against any defence, or None if there is no such win."""
    meter.visit(is_leaf=plies == 0)
    if state.outcome is not None:
        return [] if state.outcome.winner == winner else None
    if plies == 0:
        return None
    longest: list[str] = []
    for code in state.legal_codes():
        rest = _forced_win(state.play_code(code), winner, plies - 1, meter)
        line = None if rest is None else [state.game.move_text(code), *rest]
        if (line is not None) == (state.to_move == winner):
            return line
        longest = max(longest, line or [], key=len)
    return longest or None
