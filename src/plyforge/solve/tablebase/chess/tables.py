"""The chess tables that ship and a user's Syzygy tables, as `Endgames`."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledState
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.core.game import Game, State
from plyforge.core.player import SearchRequest
from plyforge.errors import InputError
from plyforge.files import user_path
from plyforge.games.chess import board
from plyforge.games.chess.board import BISHOP, FIFTY_MOVES, KNIGHT, PAWN
from plyforge.games.chess.syzygy import probing
from plyforge.games.chess.syzygy.files import (
    SHIPPED,
    Tablebase,
    TableFile,
    shipped_files,
    tables_in,
)
from plyforge.games.chess.syzygy.layout import DRAW, DTZ, WDL, WIN, Shelf, address_of
from plyforge.games.chess.syzygy.probing import NO_DISTANCE
from plyforge.jit import Record, announcing, popcount
from plyforge.solve.tablebase.chess import castling
from plyforge.solve.tablebase.chess.root import Root
from plyforge.solve.tablebase.endgames import Endgames, Search, seen_twice

_FAR = 10_000  # plies, for a distance that no table gives


@dataclass(frozen=True)
class Summary:
    """The files of each kind for one number of pieces, and their bytes."""

    pieces: int
    wdl: int
    dtz: int
    size: int


class Probe(NamedTuple):
    """What `probing.probe_dtz` says."""

    wdl: int
    distance: int
    is_rounded: bool


class _Entries(NamedTuple):
    wdl: Callable[..., int]
    dtz: Callable[..., tuple[int, int, bool]]


class ChessEndgames(Endgames):
    """`folders` are joined by `os.pathsep`. The shipped tables come first, as they never round."""

    _zeroing_moves = "capture, pawn move"

    def __init__(self, folders: str = "", with_shipped: bool = True) -> None:
        places = _split(folders)
        self.folder = places[0] if places else SHIPPED
        with announcing("the endgame look-up"):
            self._given = [TableFile(path) for place in places for path in _require_tables(place)]
        self._with_shipped = with_shipped
        self._probes = 0  # those made from Python, and not within a search

    @functools.cached_property
    def _tablebase(self) -> Tablebase:
        with announcing("the endgame look-up"):
            return Tablebase([*(shipped_files() if self._with_shipped else ()), *self._given])

    @functools.cached_property
    def _entries(self) -> _Entries:
        with announcing("the endgame look-up"):
            kinds = Shelf, board.Position
            return _Entries(probing.probe_wdl.entry(*kinds), probing.probe_dtz.entry(*kinds))

    @property
    def pieces(self) -> int:
        return self._tablebase.shelf.pieces

    def prepare(self) -> None:
        with announcing("the endgame look-up"):
            _ = self._tablebase, self._entries

    def summary(self) -> list[Summary]:
        rows = []
        for pieces in range(3, self.pieces + 1):
            files = [file for file in self._tablebase.files if len(file.material.pieces) == pieces]
            wdl, dtz = (sum(file.kind == kind for file in files) for kind in (WDL, DTZ))
            rows.append(Summary(pieces, wdl, dtz, sum(file.size for file in files)))
        return rows

    def wdl(self, state: State) -> int | None:
        """Syzygy's value, which leaves the counter aside: 2, 1 (cursed), 0, -1 (blessed) or -2.

        It is None with castling rights, or if a table is missing.
        """
        if not is_chess(state.game) or _position(state).castling:
            return None
        found = self._entries.wdl(self._tablebase.shelf._memory, _memory(state))
        self._tablebase.check()
        return None if found == NOT_KNOWN else found

    def dtz(self, state: State) -> int | None:
        """Likewise its distance to zeroing: negative in a loss, -1 in mate, and 0 in a draw."""
        if not is_chess(state.game) or _position(state).castling:
            return None
        wdl, distance, _ = self._probe(state)
        if distance == NO_DISTANCE:
            return 0 if wdl == DRAW else None
        return max(distance, 1) if wdl > DRAW else -max(distance, 1)

    def _probe(self, state: State) -> Probe:
        """As if there were no castling rights."""
        self._probes += 1
        found = self._entries.dtz(self._tablebase.shelf._memory, _memory(state))
        self._tablebase.check()
        return Probe(*found)

    def _covers(self, state: State) -> bool:
        if not is_chess(state.game):
            return False
        most = min(self.pieces, castling.MOST_PIECES) if _position(state).castling else self.pieces
        return self._pieces_in(state) <= most

    def _pieces_in(self, state: State) -> int:
        return sum(map(popcount, _position(state).sides))

    def _has_bare_king(self, state: State) -> bool:
        return 1 in map(popcount, _position(state).sides)

    def _count(self, state: State) -> int:
        return _position(state).clock

    def _consult(self, state: State) -> tuple[int | None, int]:
        if _position(state).castling:
            return self._castling.consult(cast(CompiledState, state))
        return self._consult_without_castling(state)

    @functools.cached_property
    def _castling(self) -> castling.Minimax:
        return castling.Minimax(self._consult_without_castling)

    def _consult_without_castling(self, state: State) -> tuple[int | None, int]:
        return _in_time(self._probe(state), self._count(state))

    def _ranked(self, state: State) -> list[State]:
        assert isinstance(state, CompiledState)
        return sorted(map(state.play_code, state.legal_codes()), key=self._merit, reverse=True)

    def _merit(self, after: State) -> tuple[float, int, int, int]:
        """How good the move that led here is: first by its result, with and without the counter.

        Then the winner hurries to the next zeroing move and the one after, and the loser delays.
        """
        probe, pos = self._probe(after), _position(after)
        sign, distance = _in_time(probe, pos.clock)[0], probe.distance
        wdl = DRAW if probe.wdl == NOT_KNOWN else probe.wdl
        if pos.castling:
            sign, distance = self._consult(after)
            wdl = WIN * (sign or 0)
        distance = _FAR if distance == NO_DISTANCE else distance
        delay = (wdl > DRAW) - (wdl < DRAW)
        plies = distance + 1 if pos.clock else 1
        return -(delay / 2 if sign is None else sign), -wdl, delay * plies, delay * distance

    def _plies_to_end(self, state: State) -> int | None:
        """Where a bare king draws by any capture, the only zeroing that wins is mate."""
        pos = _position(state)
        minor_pieces = popcount(pos.pieces[KNIGHT] | pos.pieces[BISHOP])
        pieces = self._pieces_in(state)
        needs_all = not pos.pieces[PAWN] and (pieces == 3 or (pieces, minor_pieces) == (4, 2))
        if not (needs_all and self._has_bare_king(state)) or pos.castling or seen_twice(state):
            return None
        _, distance, is_rounded = self._probe(state)
        return None if is_rounded or distance == NO_DISTANCE else distance

    def _obstacle(self, state: State) -> str:
        probe = self._probe(state)
        if not self._covers(state):
            return "they hold no position with castling rights"
        if probe.wdl == NOT_KNOWN or (probe.wdl != DRAW and probe.distance == NO_DISTANCE):
            return "a file is missing, for this material or for one that it leads to"
        if self._consult(state)[0] is None:
            return "its distance is rounded, and the fifty-move rule turns on one ply"
        return "earlier repetitions are in the way, or a file is missing"

    def _joined(self, evaluator: Record) -> Record:
        joined: Any = type(evaluator)(bytearray(evaluator._memory))
        joined.tables = address_of(self._tablebase.shelf)
        return cast(Record, joined)

    def _guide(self, request: SearchRequest, search: Search) -> Analysis:
        found = Root(self, request).answer(search) if self._covers(request.state) else None
        found = found or search(request, True)
        self._tablebase.check()
        return found


def _in_time(probe: Probe, clock: int) -> tuple[int | None, int]:
    """As `Endgames._consult`. A rounded distance that just fits may be one too long."""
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


def _split(folders: str) -> list[Path]:
    """The name of a folder that exists is left whole, whatever it contains."""
    names = [folders] if os.path.isdir(folders) else folders.split(os.pathsep)  # noqa: PTH112
    return [user_path(name.strip()) for name in names if name.strip()]


def _require_tables(folder: Path) -> list[Path]:
    if not (paths := tables_in(folder)):
        raise InputError(f"{folder} has no Syzygy tables, which are named as KRPvKR.rtbw is")
    return paths


def _memory(state: State) -> bytearray:
    return cast(CompiledState, state)._memory


def _position(state: State) -> board.Position:
    return board.Position(_memory(state))


def is_chess(game: Game) -> bool:
    return game.description.probe_tables is not None
