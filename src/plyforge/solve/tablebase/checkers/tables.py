"""The checkers tables of a folder, as `Endgames`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import State
from plyforge.core.player import SearchRequest
from plyforge.games.checkers import board
from plyforge.jit import Record, announcing
from plyforge.solve.tablebase import endgames
from plyforge.solve.tablebase.checkers import probing, storage
from plyforge.solve.tablebase.checkers.indexing import MAX_PIECES, CheckersDirectory
from plyforge.solve.tablebase.checkers.material import materials, stored_materials
from plyforge.solve.tablebase.endgames import Endgames, Folder, OnProgress, RootSearch


@dataclass(frozen=True)
class CheckersTableSummary:
    """The tables for one number of pieces. It counts placements with Black to move.

    `placements` includes those of one colour, which have no table and no result. `longest` is the
    greatest distance, and `size` is in bytes.
    """

    pieces: int
    placements: int
    wins: int
    draws: int
    losses: int
    longest: int
    size: int


class CheckersEndgames(Endgames):
    _zeroing_moves = "capture, man's move"

    def __init__(self, folder: Path, pieces: int) -> None:
        self.folder = folder
        self._tables = {m: storage.read(folder, m) for m in stored_materials(pieces)}
        self._directory = CheckersDirectory()
        self._directory.pieces = pieces
        for material, table in self._tables.items():
            self._directory.addresses[material.slot] = table.codes.ctypes.data

    @classmethod
    def _open(cls, folder: Folder) -> Self:
        """Up to the largest number of pieces for which the folder has every table."""
        path, pieces = storage.chosen_folder(folder), 1
        while pieces < MAX_PIECES and all(
            storage.is_present(path, m) for m in materials(pieces + 1) if m.has_table
        ):
            pieces += 1
        if pieces == 1:
            where = f" --dir {folder}" if folder else ""
            raise endgames.NoTablesError(
                f"there are no endgame tables in {path}; "
                f"`plyforge endgames checkers --pieces 4{where}` builds some"
            )
        return cls(path, pieces)

    @classmethod
    def _build(cls, pieces: int, folder: Folder, threads: int, on_progress: OnProgress) -> Self:
        from plyforge.solve.tablebase.checkers.build import build

        return cls(build(pieces, folder, threads, on_progress), pieces)

    @property
    def pieces(self) -> int:
        return self._directory.pieces

    def summary(self) -> list[CheckersTableSummary]:
        return [self._summary(pieces) for pieces in range(1, self.pieces + 1)]

    def _summary(self, pieces: int) -> CheckersTableSummary:
        stored = [material for material in materials(pieces) if material.has_table]
        all_counts = [self._tables[material].counts for material in stored]
        wins, draws, losses = (sum(counts[kind] for counts in all_counts) for kind in range(3))
        alone = sum(m.placements for m in materials(pieces) if not (m.black and m.white))
        longest = max((counts.longest for counts in all_counts), default=0)
        size = sum(map(storage.file_size, stored))
        placements = wins + draws + losses + alone
        return CheckersTableSummary(pieces, placements, wins, draws, losses, longest, size)

    def prepare(self) -> None:
        with announcing("the endgame look-up"):
            probing.probe_result.entry(CheckersDirectory, board.Position)
            probing.probe_value.entry(CheckersDirectory, board.Position)

    def _proof_evaluator(self) -> Record:
        """The tables stay mapped, so the copy is valid for as long as the process runs."""
        return probing.TableEvaluator(bytearray(self._directory._memory))

    def _attach_to(self, evaluator: Record) -> Record:
        return probing.with_tables(evaluator, self._proof_evaluator())

    def _analyze_root(self, request: SearchRequest, search: RootSearch) -> Analysis:
        verdict = self.verdict(request.state) if request.multipv == 1 else None
        if verdict is not None and len(request.moves) == len(request.state.legal_moves()):
            return verdict
        return search(request, True)

    def _covers(self, state: State) -> bool:
        self.prepare()
        game = state.game
        is_checkers = isinstance(game, CompiledGame) and issubclass(game.Position, board.Position)
        return is_checkers and self._piece_count(state) <= self.pieces

    def _piece_count(self, state: State) -> int:
        pos = _position(state)
        return (pos.mine | pos.theirs).bit_count()

    def _halfmove_clock(self, state: State) -> int:
        return _position(state).quiet

    def _probe(self, state: State) -> tuple[int, int]:
        return probing.probe_result(self._directory, _position(state))

    def _value(self, state: State) -> int:
        return probing.probe_value(self._directory, _position(state))

    def _ranked_children(self, state: State, is_drawn: bool = False) -> list[State]:
        children = map(state.play, state.legal_moves())
        return sorted(children, key=self._opponents_ease if is_drawn else self._value)

    def _opponents_ease(self, state: State) -> tuple[int, bool, float]:
        """In a draw, the move to choose gives no piece away and leaves most room to go wrong."""
        replies = state.legal_moves()
        sound = sum(self._value(state.play(reply)) <= 0 for reply in replies)
        must_capture = any("x" in reply for reply in replies)
        return self._value(state), must_capture, sound / len(replies) if replies else 1.0


def _position(state: State) -> board.Position:
    assert isinstance(state, CompiledState)
    return board.Position(state.record._memory)
