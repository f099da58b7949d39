"""`Endgames`, the interface of a game's tablebases, with best play and repetition handling."""

import os
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from plyforge.core.analysis import Analysis, Line, Result, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.game import SIDES, Side, State
from plyforge.core.options import Options
from plyforge.core.player import SearchRequest
from plyforge.errors import InputError, PositionError
from plyforge.jit import Record

RESULTS: dict[int, Result] = {1: "win", 0: "draw", -1: "loss"}
REPETITION_NODES = 2_000

Folder = str | os.PathLike[str] | None
OnProgress = Callable[[int, int], None]
RootSearch = Callable[[SearchRequest, bool], Analysis]
"""Alpha-beta, which probes the tables in its tree if the second argument says so."""


class NoTablesError(InputError):
    """The game has no tables, or the folder has none of those that must be built before use."""


class Endgames(ABC):
    """A game's endgame tablebases, for positions of up to `pieces` pieces.

    A zeroing move is one that resets the move counter, such as the fifty-move rule's. A distance is
    to the next zeroing move (DTZ), and a *sign* is 1, 0 or -1 as the side to move wins, draws or
    loses (WDL).
    """

    folder: Path
    _zeroing_moves: str  # what they are in this game

    @property
    @abstractmethod
    def pieces(self) -> int:
        """The most pieces that the tables cover."""

    @abstractmethod
    def summary(self) -> Sequence[Any]:
        """One row of counts and file sizes for each number of pieces."""

    @abstractmethod
    def prepare(self) -> None:
        """Compile the probe and open the files now, instead of at the first probe."""

    def result(self, state: State) -> Result | None:
        """The result for the side to move, given the move counter and the game's history.

        It is None with too many pieces. It is also None in the rare case that a win must avoid
        positions that have arisen twice, and a short search cannot tell whether it can.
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
        """The plies to the next zeroing move or the end (DTZ), or None in a drawn position."""
        distance = self._probe(state)[1] if self._covers(state) else -1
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
        line = Line(pv, Score.proof(RESULTS[sign], self._dtm(state) if sign else None))
        return Analysis([line], len(pv), len(pv), time.perf_counter() - started)

    def _require_verdict(self, state: State) -> Analysis:
        """The `verdict`, or a PositionError that says why there is none."""
        if self._piece_count(state) > self.pieces:
            raise PositionError(
                f"the position has {self._piece_count(state)} pieces, "
                f"and the tables in {self.folder} are for up to {self.pieces}"
            )
        if (analysis := self.verdict(state)) is None:
            raise PositionError(f"the tables cannot settle it: {self._why_no_verdict(state)}")
        return analysis

    # What each game supplies

    @classmethod
    @abstractmethod
    def _open(cls, folder: Folder) -> Self:
        """Open the tables in a folder, or the default ones. May raise NoTablesError."""

    @classmethod
    @abstractmethod
    def _build(cls, pieces: int, folder: Folder, threads: int, on_progress: OnProgress) -> Self:
        """Build the tables that a folder lacks, and open them."""

    @classmethod
    def _for_player(cls, choice: str, options: Options) -> Self | None:
        """The tables for a player's `endgames=choice`. A game may take more options."""
        if choice == "off":
            return None
        if choice != "auto":
            return cls._open(choice)
        with suppress(NoTablesError):
            return cls._open(None)
        return None

    @abstractmethod
    def _covers(self, state: State) -> bool:
        """Whether the state is of this game, and has few enough pieces."""

    @abstractmethod
    def _piece_count(self, state: State) -> int: ...

    @abstractmethod
    def _halfmove_clock(self, state: State) -> int:
        """The plies since the last zeroing move."""

    @abstractmethod
    def _probe(self, state: State) -> tuple[int | None, int]:
        """The sign given the move counter, or None, and the distance or -1, ignoring repetition."""

    @abstractmethod
    def _ranked_children(self, state: State, is_drawn: bool = False) -> list[State]:
        """The states one move on, the best for the mover first if repetition is left aside."""

    @abstractmethod
    def _attach_to(self, evaluator: Record) -> Record:
        """A copy of an evaluator, through which alpha-beta probes these tables too."""

    @abstractmethod
    def _analyze_root(self, request: SearchRequest, search: RootSearch) -> Analysis:
        """A player's answer, from the tables as far as they go and otherwise from `search`."""

    def _proof_evaluator(self) -> Record | None:
        """An evaluator whose `tablebase_value` lets proof search end in these tables, if it can."""
        return None

    def _dtm(self, state: State) -> int | None:
        """The distance to mate in a position that is not drawn, where the tables imply it."""
        return None

    def _why_no_verdict(self, state: State) -> str:
        """Why a position with few enough pieces has no verdict."""
        return "earlier repetitions are in the way"

    # Repetition

    def _best_line(self, state: State, sign: int, limit: int = REPETITION_NODES) -> Iterator[str]:
        while state.outcome is None:
            for after in self._ranked_children(state, is_drawn=sign == 0):
                after_sign = self._sign_for_mover(after, limit)
                if after_sign is not None and after_sign >= sign:
                    break
            else:
                return  # no move is known to keep the result
            yield str(after.last_move)
            if sign == 0:
                return
            state, sign = after, -sign

    def _sign_for_mover(self, after: State, limit: int) -> int | None:
        """The sign for the side that has just moved."""
        assert isinstance(after, CompiledState)
        reply = 0 if after.past.count(after.key) >= 2 else self._sign(after, limit)
        return None if reply is None else -reply

    def _sign(self, state: State, limit: int = REPETITION_NODES) -> int | None:
        """The sign, given the history too. A search to avoid repetitions stops at `limit` nodes."""
        if state.outcome is not None:
            return 0 if state.outcome.winner is None else -1
        sign, distance = self._probe(state)
        if not sign:
            return sign
        forbidden = {earlier.key: self._probe(earlier)[1] for earlier in seen_twice(state)}
        nearest = min((found for found in forbidden.values() if found >= 0), default=distance)
        if distance <= nearest:  # best play only lowers the distance, so it meets none of them
            return sign
        try:
            return sign if self._can_avoid(state, sign, set(forbidden), nearest, limit) else 0
        except _UndecidedError:
            return None

    def _can_avoid(
        self, root: State, root_sign: int, forbidden: set[int], nearest: int, limit: int
    ) -> bool:
        """Whether the winner can avoid the `forbidden` positions, each of which would draw."""
        known: dict[tuple[int, int], bool] = {}

        def can_win(state: State, sign: int) -> bool:
            replies = (is_won_after(after, -sign) for after in self._ranked_children(state))
            return any(replies) if sign > 0 else all(replies)

        def is_won_after(state: State, sign: int) -> bool:
            (found, distance), count = self._probe(state), self._halfmove_clock(state)
            if found is None:
                raise _UndecidedError
            if found != sign or state.key in forbidden:
                return False
            if distance <= nearest or count == 0:
                return True
            if (state.key, count) not in known:
                if len(known) >= limit:
                    raise _UndecidedError
                known[state.key, count] = can_win(state, sign)
            return known[state.key, count]

        return can_win(root.play_on(), root_sign)


class _UndecidedError(Exception):
    pass


def seen_twice(state: State) -> list[State]:
    """The states so far whose positions would end the game by arising once more."""
    assert isinstance(state, CompiledState)
    counts = Counter([*state.past, state.key])
    if max(counts.values()) < 2:
        return []
    return [earlier for earlier in state.history() if counts[earlier.key] >= 2]
