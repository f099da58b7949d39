"""Probing the chess tables from Python, with the fifty-move counter and castling rights."""

from collections.abc import Callable
from typing import NamedTuple, cast

from plyforge.core.compiled import CompiledState
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.core.game import State
from plyforge.games.chess.board import FIFTY_MOVES, Position
from plyforge.games.chess.syzygy.files import SyzygyTablebase
from plyforge.games.chess.syzygy.layout import DRAW, WIN, SyzygyDirectory
from plyforge.games.chess.syzygy.probing import NO_DISTANCE, probe_dtz, probe_wdl
from plyforge.jit import popcount
from plyforge.solve.tablebase.chess.castling import CastlingMinimax

_FAR = 10_000  # plies, for a distance that no table gives


class DtzProbe(NamedTuple):
    """What `probe_dtz` returns."""

    wdl: int
    distance: int
    is_rounded: bool


class SyzygyProber:
    """The compiled probes of a tablebase. `probes` counts the calls of `dtz`."""

    def __init__(self, tablebase: SyzygyTablebase) -> None:
        self._tablebase, self.probes = tablebase, 0
        self._wdl: Callable[..., int] = probe_wdl.entry(SyzygyDirectory, Position)
        self._dtz = probe_dtz.entry(SyzygyDirectory, Position)
        self._castling = CastlingMinimax(self._result_without_castling)

    def wdl(self, state: State) -> int:
        found = self._wdl(self._tablebase.directory._memory, position_of(state)._memory)
        self._tablebase.check()
        return found

    def dtz(self, state: State) -> DtzProbe:
        """As if there were no castling rights."""
        self.probes += 1
        found = self._dtz(self._tablebase.directory._memory, position_of(state)._memory)
        self._tablebase.check()
        return DtzProbe(*found)

    def result(self, state: State) -> tuple[int | None, int]:
        """The sign and the distance, as `Endgames._probe` gives them."""
        if position_of(state).castling:
            return self._castling.probe(cast(CompiledState, state))
        return self._result_without_castling(state)

    def _result_without_castling(self, state: State) -> tuple[int | None, int]:
        return _with_counter(self.dtz(state), position_of(state).clock)

    def move_rank(self, after: State) -> tuple[float, int, int, int]:
        """How good the move that led here is: first by its result, with and without the counter.

        Then the winner hurries to the next zeroing move and the one after, and the loser delays.
        """
        probe, pos = self.dtz(after), position_of(after)
        sign, distance = _with_counter(probe, pos.clock)[0], probe.distance
        wdl = DRAW if probe.wdl == NOT_KNOWN else probe.wdl
        if pos.castling:
            sign, distance = self.result(after)
            wdl = WIN * (sign or 0)
        distance = _FAR if distance == NO_DISTANCE else distance
        delay = (wdl > DRAW) - (wdl < DRAW)
        plies = distance + 1 if pos.clock else 1
        return -(delay / 2 if sign is None else sign), -wdl, delay * plies, delay * distance


def _with_counter(probe: DtzProbe, clock: int) -> tuple[int | None, int]:
    """Apply the fifty-move rule. A rounded distance that only just fits leaves the sign unknown."""
    if probe.wdl == NOT_KNOWN:
        return None, NO_DISTANCE
    if abs(probe.wdl) != WIN:
        return 0, NO_DISTANCE
    sign, spare = probe.wdl // WIN, FIFTY_MOVES - clock - probe.distance
    if clock == 0 or probe.distance == 0:
        return sign, probe.distance
    if probe.distance == NO_DISTANCE or (spare == 0 and probe.is_rounded):
        return None, probe.distance
    return sign if spare >= 0 else 0, probe.distance


def position_of(state: State) -> Position:
    """A view of a state's position. It is not a copy, so it must not be changed."""
    return Position(cast(CompiledState, state)._memory)


def has_bare_king(state: State) -> bool:
    return 1 in map(popcount, position_of(state).sides)
