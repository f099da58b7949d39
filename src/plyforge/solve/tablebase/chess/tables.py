"""The chess tables that ship and a user's Syzygy tables, as `Endgames`."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledState
from plyforge.core.evaluator import NOT_KNOWN
from plyforge.core.game import State
from plyforge.core.options import Options
from plyforge.core.player import SearchRequest
from plyforge.errors import InputError
from plyforge.files import user_path
from plyforge.games.chess.board import BISHOP, KNIGHT, PAWN
from plyforge.games.chess.syzygy import files
from plyforge.games.chess.syzygy.files import SyzygyFile, SyzygyTablebase, shipped_files
from plyforge.games.chess.syzygy.layout import DRAW, DTZ, WDL, address_of
from plyforge.games.chess.syzygy.probing import NO_DISTANCE
from plyforge.jit import Record, announcing, popcount
from plyforge.solve.tablebase.chess import probing
from plyforge.solve.tablebase.chess.probing import SyzygyProber, has_bare_king, position_of
from plyforge.solve.tablebase.chess.root import RootProbe
from plyforge.solve.tablebase.endgames import Endgames, Folder, OnProgress, RootSearch, seen_twice


@dataclass(frozen=True)
class ChessTableSummary:
    """The files of each kind for one number of pieces, and their bytes."""

    pieces: int
    wdl: int
    dtz: int
    size: int


class ChessEndgames(Endgames):
    """`folders` are joined by `os.pathsep`. The shipped tables come first, as they never round."""

    _zeroing_moves = "capture, pawn move"

    def __init__(self, folders: str = "", with_shipped: bool = True) -> None:
        paths = _split(folders)
        self.folder = paths[0] if paths else files.SHIPPED
        with announcing("the endgame look-up"):
            self._given = [SyzygyFile(file) for path in paths for file in _require_tables(path)]
        self._with_shipped = with_shipped

    @classmethod
    def _open(cls, folder: Folder) -> Self:
        return cls(os.fspath(folder or ""))

    @classmethod
    def _build(cls, pieces: int, folder: Folder, threads: int, on_progress: OnProgress) -> Self:
        from plyforge.solve.tablebase.chess.build import build

        return cls(str(build(pieces, folder, threads, on_progress)), with_shipped=False)

    @classmethod
    def _for_player(cls, choice: str, options: Options) -> Self | None:
        syzygy = options.take("syzygy", "", f"folders of Syzygy tables, joined by {os.pathsep}")
        if not syzygy:
            return super()._for_player(choice, options)
        folders = syzygy if choice in ("auto", "off") else choice + os.pathsep + syzygy
        return cls(folders, with_shipped=choice != "off")

    @functools.cached_property
    def _tablebase(self) -> SyzygyTablebase:
        with announcing("the endgame look-up"):
            return SyzygyTablebase([*(shipped_files() if self._with_shipped else ()), *self._given])

    @functools.cached_property
    def _prober(self) -> SyzygyProber:
        with announcing("the endgame look-up"):
            return SyzygyProber(self._tablebase)

    @property
    def pieces(self) -> int:
        return self._tablebase.directory.pieces

    def prepare(self) -> None:
        _ = self._prober

    def summary(self) -> list[ChessTableSummary]:
        rows = []
        for pieces in range(3, self.pieces + 1):
            found = [file for file in self._tablebase.files if len(file.material.pieces) == pieces]
            wdl, dtz = (sum(file.kind == kind for file in found) for kind in (WDL, DTZ))
            rows.append(ChessTableSummary(pieces, wdl, dtz, sum(file.size for file in found)))
        return rows

    def wdl(self, state: State) -> int | None:
        """Syzygy's WDL, which ignores the counter: 2, 1 (cursed win), 0, -1 (blessed loss) or -2.

        It is None with castling rights, or if a table is missing.
        """
        if not _is_chess(state) or position_of(state).castling:
            return None
        found = self._prober.wdl(state)
        return None if found == NOT_KNOWN else found

    def dtz(self, state: State) -> int | None:
        """Syzygy's DTZ, or None as for `wdl`: negative in a loss, -1 in mate, and 0 in a draw."""
        if not _is_chess(state) or position_of(state).castling:
            return None
        wdl, distance, _ = self._prober.dtz(state)
        if distance == NO_DISTANCE:
            return 0 if wdl == DRAW else None
        return max(distance, 1) if wdl > DRAW else -max(distance, 1)

    def _covers(self, state: State) -> bool:
        if not _is_chess(state):
            return False
        pieces, has_rights = self._piece_count(state), position_of(state).castling
        return pieces <= self.pieces and (pieces <= probing.MAX_CASTLING_PIECES or not has_rights)

    def _piece_count(self, state: State) -> int:
        return sum(map(popcount, position_of(state).sides))

    def _halfmove_clock(self, state: State) -> int:
        return position_of(state).clock

    def _probe(self, state: State) -> tuple[int | None, int]:
        return self._prober.result(state)

    def _ranked_children(self, state: State, is_drawn: bool = False) -> list[State]:
        assert isinstance(state, CompiledState)
        children = map(state.play_code, state.legal_codes())
        return sorted(children, key=self._prober.move_rank, reverse=True)

    def _dtm(self, state: State) -> int | None:
        """DTZ equals DTM where a bare king draws by any capture, as only mate zeroes and wins."""
        pos = position_of(state)
        minor_pieces = popcount(pos.pieces[KNIGHT] | pos.pieces[BISHOP])
        pieces = self._piece_count(state)
        needs_all = not pos.pieces[PAWN] and (pieces == 3 or (pieces, minor_pieces) == (4, 2))
        if not (needs_all and has_bare_king(state)) or pos.castling or seen_twice(state):
            return None
        _, distance, is_rounded = self._prober.dtz(state)
        return None if is_rounded or distance == NO_DISTANCE else distance

    def _why_no_verdict(self, state: State) -> str:
        probe = self._prober.dtz(state)
        if not self._covers(state):
            return "they hold no position with castling rights"
        if probe.wdl == NOT_KNOWN or (probe.wdl != DRAW and probe.distance == NO_DISTANCE):
            return "a file is missing, for this material or for one that it leads to"
        if self._probe(state)[0] is None:
            return "its distance is rounded, and the fifty-move rule turns on one ply"
        return "earlier repetitions are in the way, or a file is missing"

    def _attach_to(self, evaluator: Record) -> Record:
        copy: Any = type(evaluator)(bytearray(evaluator._memory))
        copy.tables = address_of(self._tablebase.directory)
        return cast(Record, copy)

    def _analyze_root(self, request: SearchRequest, search: RootSearch) -> Analysis:
        is_covered = self._covers(request.state)
        found = RootProbe(self, self._prober, request).analyze(search) if is_covered else None
        found = found or search(request, True)
        self._tablebase.check()
        return found


def _split(folders: str) -> list[Path]:
    """The name of a folder that exists is left whole, whatever it contains."""
    names = [folders] if os.path.isdir(folders) else folders.split(os.pathsep)  # noqa: PTH112
    return [user_path(name.strip()) for name in names if name.strip()]


def _require_tables(folder: Path) -> list[Path]:
    if not (paths := files.tables_in(folder)):
        raise InputError(f"{folder} has no Syzygy tables, which are named as KRPvKR.rtbw is")
    return paths


def _is_chess(state: State) -> bool:
    return state.game.description.probe_tables is not None
