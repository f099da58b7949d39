"""Positions with castling rights, which no table holds, by minimax until the rights are gone.

A right can only help the side that has it. With up to four pieces that ends almost every line
within a move or two. The exception is a bare king that is saved by the fifty-move rule or nearly.
"""

from collections.abc import Callable

from plyforge.core.compiled import CompiledState
from plyforge.core.game import State
from plyforge.games.chess.board import FIFTY_MOVES, Position

MAX_PIECES = 4
_NEVER = 1 << 20  # plies
_CACHE_SIZE = 1 << 17  # positions


class _MissingTableError(Exception):
    pass


class CastlingMinimax:
    """`probe` is `Endgames._probe` for a position as if it had no castling rights."""

    def __init__(self, probe: Callable[[State], tuple[int | None, int]]) -> None:
        self._probe = probe
        self._cache: dict[tuple[int, ...], int] = {}

    def probe(self, state: CompiledState) -> tuple[int | None, int]:
        """The sign and the distance. The distance is an upper bound, as castling may be quicker."""
        if len(self._cache) > _CACHE_SIZE:
            self._cache.clear()
        start, mover = state.game.state_at(state.record), state.record.side
        try:
            for sign, side in (1, mover), (-1, 1 - mover):
                if (distance := self._distance(start.play_on(), side)) < _NEVER:
                    return sign, distance
        except _MissingTableError:
            return None, -1
        return 0, -1

    def _distance(self, state: CompiledState, side: int) -> int:
        """The plies in which `side` forces a mate or a zeroing move that wins, or _NEVER."""
        pos = Position(state._memory)
        key = pos.key, pos.castling_rooks, pos.clock, side
        if key not in self._cache:
            self._cache[key] = self._search(state, pos, side)
        return self._cache[key]

    def _search(self, state: CompiledState, pos: Position, side: int) -> int:
        sign, distance = self._probe(state)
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
