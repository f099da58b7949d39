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

_FAR = 10_000  # plies, for a distance that no table gives
MAX_CASTLING_PIECES = 4
_NEVER = 1 << 20  # plies
_CACHE_SIZE = 1 << 17  # positions


class DtzProbe(NamedTuple):
    """What `probe_dtz` returns."""

    wdl: int
    distance: int
    is_rounded: bool


class _MissingTableError(Exception):
    pass


class SyzygyProber:
    """The compiled probes of a tablebase. `probes` counts the calls of `dtz`."""

    def __init__(self, tablebase: SyzygyTablebase) -> None:
        self._tablebase, self.probes = tablebase, 0
        self._wdl: Callable[..., int] = probe_wdl.entry(SyzygyDirectory, Position)
        self._dtz = probe_dtz.entry(SyzygyDirectory, Position)
        self._castling_cache: dict[tuple[int, ...], int] = {}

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
            return self._result_with_castling(cast(CompiledState, state))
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

    def _result_with_castling(self, state: CompiledState) -> tuple[int | None, int]:
        """No table holds castling rights, so this searches by minimax until they are gone.

        A right can only help the side that has it. With up to four pieces that ends almost every
        line within a move or two. The exception is a bare king that the fifty-move rule saves, or
        nearly. The distance is an upper bound, as castling may be quicker.
        """
        if len(self._castling_cache) > _CACHE_SIZE:
            self._castling_cache.clear()
        start, mover = state.game.state_at(state.record), state.record.side
        try:
            for sign, side in (1, mover), (-1, 1 - mover):
                if (distance := self._distance(start.play_on(), side)) < _NEVER:
                    return sign, distance
        except _MissingTableError:
            return None, NO_DISTANCE
        return 0, NO_DISTANCE

    def _distance(self, state: CompiledState, side: int) -> int:
        """The plies in which `side` forces a mate or a zeroing move that wins, or _NEVER."""
        pos = position_of(state)
        key = pos.key, pos.castling_rooks, pos.clock, side
        if key not in self._castling_cache:
            self._castling_cache[key] = self._search(state, pos, side)
        return self._castling_cache[key]

    def _search(self, state: CompiledState, pos: Position, side: int) -> int:
        sign, distance = _with_counter(self.dtz(state), pos.clock)
        if sign is None or (sign and distance < 0):
            raise _MissingTableError
        wins = sign == (1 if pos.side == side else -1)
        opposing_rights = pos.castling >> 2 * (1 - side if wins else side) & 3
        if not opposing_rights or pos.clock >= FIFTY_MOVES or not state.legal_codes():
            return distance if wins else _NEVER
        distances = []
        for after in map(state.play_code, state.legal_codes()):
            rest = self._distance(after, side)
            if rest == _NEVER and pos.side != side:
                return _NEVER
            distances.append(rest if rest == _NEVER else rest + 1 if after.record.clock else 1)
        return min(distances) if pos.side == side else max(distances)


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
