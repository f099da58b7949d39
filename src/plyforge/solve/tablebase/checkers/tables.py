"""The checkers tables of a folder, as `Endgames`."""

from dataclasses import dataclass
from pathlib import Path

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, State
from plyforge.core.player import SearchRequest
from plyforge.games.checkers import board
from plyforge.jit import Record, announcing
from plyforge.solve.tablebase.checkers import storage
from plyforge.solve.tablebase.checkers.indexing import Shelf
from plyforge.solve.tablebase.checkers.material import materials, tabled, tabled_up_to
from plyforge.solve.tablebase.checkers.probing import TableEvaluator, consult, recall, with_tables
from plyforge.solve.tablebase.endgames import Endgames, Search


@dataclass(frozen=True)
class Summary:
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
        self._tables = {m: storage.read(folder, m) for m in tabled_up_to(pieces)}
        self._shelf = Shelf()
        self._shelf.pieces = pieces
        for material, table in self._tables.items():
            self._shelf.addresses[material.slot] = table.codes.ctypes.data

    @property
    def pieces(self) -> int:
        return self._shelf.pieces

    def summary(self) -> list[Summary]:
        return [self._summary(pieces) for pieces in range(1, self.pieces + 1)]

    def _summary(self, pieces: int) -> Summary:
        censuses = [self._tables[material].census for material in tabled(pieces)]
        wins, draws, losses = (sum(census[kind] for census in censuses) for kind in range(3))
        alone = sum(m.placements for m in materials(pieces) if not (m.black and m.white))
        longest = max((census.longest for census in censuses), default=0)
        size = sum(map(storage.file_size, tabled(pieces)))
        return Summary(pieces, wins + draws + losses + alone, wins, draws, losses, longest, size)

    def prepare(self) -> None:
        with announcing("the endgame look-up"):
            consult.entry(Shelf, board.Position)
            recall.entry(Shelf, board.Position)

    def _evaluator(self) -> Record:
        """Copies work as long as the process."""
        return TableEvaluator(bytearray(self._shelf._memory))

    def _joined(self, evaluator: Record) -> Record:
        return with_tables(evaluator, self._evaluator())

    def _guide(self, request: SearchRequest, search: Search) -> Analysis:
        verdict = self.verdict(request.state) if request.multipv == 1 else None
        if verdict is not None and len(request.moves) == len(request.state.legal_moves()):
            return verdict
        return search(request, True)

    def _covers(self, state: State) -> bool:
        self.prepare()
        return is_checkers(state.game) and self._pieces_in(state) <= self.pieces

    def _pieces_in(self, state: State) -> int:
        pos = _position(state)
        return (pos.mine | pos.theirs).bit_count()

    def _count(self, state: State) -> int:
        return _position(state).quiet

    def _consult(self, state: State) -> tuple[int, int]:
        return consult(self._shelf, _position(state))

    def _recall(self, state: State) -> int:
        return recall(self._shelf, _position(state))

    def _ranked(self, state: State) -> list[State]:
        return sorted(map(state.play, state.legal_moves()), key=self._recall)

    def _drawing_choices(self, state: State) -> list[State]:
        return sorted(self._ranked(state), key=self._comfort)

    def _comfort(self, state: State) -> tuple[int, bool, float]:
        """In a draw, the move to choose gives no piece away and leaves most room to go wrong."""
        replies = state.legal_moves()
        sound = sum(self._recall(state.play(reply)) <= 0 for reply in replies)
        must_capture = any("x" in reply for reply in replies)
        return self._recall(state), must_capture, sound / len(replies) if replies else 1.0


def _position(state: State) -> board.Position:
    assert isinstance(state, CompiledState)
    return board.Position(state.record._memory)


def is_checkers(game: Game) -> bool:
    return isinstance(game, CompiledGame) and issubclass(game.Position, board.Position)
