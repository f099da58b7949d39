"""Asking a game's tables about a state: its exact result, and the moves that achieve it."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from plyforge.core.analysis import Analysis, Line, Result, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Side, State
from plyforge.core.player import SearchRequest
from plyforge.errors import PositionError
from plyforge.jit import Record

RESULTS: dict[int, Result] = {1: "win", 0: "draw", -1: "loss"}
DETOUR_LIMIT = 2_000

Search = Callable[[SearchRequest, bool], Analysis]
"""Alpha-beta, which consults the tables in its tree if the second argument says so."""


class Endgames(ABC):
    """A game's checked tables for positions of up to `pieces` pieces.

    A zeroing move is one that restarts the count towards a draw. A *sign* is 1, 0 or -1 as the side
    to move wins, draws or loses.
    """

    folder: Path
    _zeroing_moves: str  # what they are in this game

    @property
    @abstractmethod
    def pieces(self) -> int: ...

    @abstractmethod
    def summary(self) -> Sequence[Any]:
        """A dataclass for each number of pieces."""

    @abstractmethod
    def prepare(self) -> None:
        """Compile and open now what the questions below need."""

    def result(self, state: State) -> Result | None:
        """The result for the side to move, given the count towards a draw and the positions so far.

        It is None with too many pieces, and in the rare case that a win must go round positions
        that have arisen twice and a short search cannot tell if there is a way.
        """
        sign = self._sign(state) if self._covers(state) else None
        return None if sign is None else RESULTS[sign]

    def winner(self, state: State) -> Side | None:
        """The side that `result` says wins, if any."""
        result = self.result(state)
        if result in (None, "draw"):
            return None
        return SIDES[SIDES.index(state.to_move) ^ (result == "loss")]

    def distance(self, state: State) -> int | None:
        """The table's plies to the next zeroing move or the end; None if it has a draw."""
        distance = self._consult(state)[1] if self._covers(state) else -1
        return None if distance < 0 else distance

    def verdict(self, state: State) -> Analysis | None:
        """The `result` as a proof, with best play to the end, or in a draw one move."""
        if not self._covers(state):
            return None
        state.require_ongoing()
        started = time.perf_counter()
        sign = self._sign(state)
        pv = [] if sign is None else list(self._best_line(state, sign))
        if sign is None or not pv:
            return None
        line = Line(pv, Score.proof(RESULTS[sign], self._plies_to_end(state) if sign else None))
        return Analysis([line], len(pv), len(pv), time.perf_counter() - started)

    def _require_verdict(self, state: State) -> Analysis:
        """The `verdict`, or a PositionError that says why there is none."""
        if self._pieces_in(state) > self.pieces:
            raise PositionError(
                f"the position has {self._pieces_in(state)} pieces, "
                f"and the tables in {self.folder} are for up to {self.pieces}"
            )
        if (analysis := self.verdict(state)) is None:
            raise PositionError(f"the tables cannot settle it: {self._obstacle(state)}")
        return analysis

    # What each game supplies

    @abstractmethod
    def _covers(self, state: State) -> bool:
        """Whether it is of this game, and has few enough pieces."""

    @abstractmethod
    def _pieces_in(self, state: State) -> int: ...

    @abstractmethod
    def _count(self, state: State) -> int:
        """The plies since the last zeroing move."""

    @abstractmethod
    def _consult(self, state: State) -> tuple[int | None, int]:
        """The sign given the count, if it is known, and the distance or -1. Repetition aside."""

    @abstractmethod
    def _ranked(self, state: State) -> list[State]:
        """The states one move on, the best for the mover first if repetition is left aside."""

    @abstractmethod
    def _joined(self, evaluator: Record) -> Record:
        """A copy of an evaluator, through which alpha-beta consults these tables too."""

    @abstractmethod
    def _guide(self, request: SearchRequest, search: Search) -> Analysis:
        """A player's answer, from the tables as far as they go and otherwise from `search`."""

    def _evaluator(self) -> Record | None:
        """An evaluator whose `tablebase_value` lets proof search end in these tables, if it can."""
        return None

    def _drawing_choices(self, state: State) -> list[State]:
        """As `_ranked`, in a drawn position."""
        return self._ranked(state)

    def _plies_to_end(self, state: State) -> int | None:
        """With best play in a position that is not drawn, where the distance tells."""
        return None

    def _obstacle(self, state: State) -> str:
        """Why a position with few enough pieces has no verdict."""
        return "earlier repetitions are in the way"

    # Repetition

    def _best_line(self, state: State, sign: int, limit: int = DETOUR_LIMIT) -> Iterator[str]:
        while state.outcome is None:
            choices = self._ranked(state) if sign else self._drawing_choices(state)
            after = next((choice for choice in choices if self._keeps(choice, sign, limit)), None)
            if after is None:
                return
            yield str(after.last_move)
            if sign == 0:
                return
            state, sign = after, -sign

    def _keeps(self, after: State, sign: int, limit: int) -> bool:
        """Whether the move that led here surely gives its maker this result or a better one."""
        worth = self._worth(after, limit)
        return worth is not None and worth >= sign

    def _worth(self, after: State, limit: int) -> int | None:
        """The sign for the side that has just moved."""
        assert isinstance(after, CompiledState)
        reply = 0 if after.past.count(after.key) >= 2 else self._sign(after, limit)
        return None if reply is None else -reply

    def _sign(self, state: State, limit: int = DETOUR_LIMIT) -> int | None:
        """A search for a way round repetitions gives up after `limit` positions."""
        if state.outcome is not None:
            return 0 if state.outcome.winner is None else -1
        sign, distance = self._consult(state)
        if not sign:
            return sign
        barred = {earlier.key: self._consult(earlier)[1] for earlier in seen_twice(state)}
        nearest = min((found for found in barred.values() if found >= 0), default=distance)
        if distance <= nearest:  # best play only lowers the distance, so it meets none of them
            return sign
        try:
            return sign if self._has_detour(state, sign, set(barred), nearest, limit) else 0
        except _TooFar:
            return None

    def _has_detour(
        self, root: State, root_sign: int, barred: set[int], nearest: int, limit: int
    ) -> bool:
        """Whether the winner can keep clear of the `barred` positions, each of which would draw."""
        known: dict[tuple[int, int], bool] = {}

        def stands(state: State, sign: int) -> bool:
            replies = (reaches(after, -sign) for after in self._ranked(state))
            return any(replies) if sign > 0 else all(replies)

        def reaches(state: State, sign: int) -> bool:
            (found, distance), count = self._consult(state), self._count(state)
            if found is None:
                raise _TooFar
            if found != sign or state.key in barred:
                return False
            if distance <= nearest or count == 0:
                return True
            if (state.key, count) not in known:
                if len(known) >= limit:
                    raise _TooFar
                known[state.key, count] = stands(state, sign)
            return known[state.key, count]

        return stands(root.play_on(), root_sign)


class _TooFar(Exception):
    pass


def seen_twice(state: State) -> list[State]:
    """The states so far whose positions would end the game by arising once more."""
    assert isinstance(state, CompiledState)
    counts = Counter([*state.past, state.key])
    if max(counts.values()) < 2:
        return []
    return [earlier for earlier in state.history() if counts[earlier.key] >= 2]
