"""Asking the tables about a state: its exact result, and the moves that achieve it."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.analysis import Analysis, Line, Result, Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import SIDES, Game, Side, State
from plyforge.errors import InputError, PositionError
from plyforge.games.catalog import as_game
from plyforge.games.checkers import board
from plyforge.jit import Record, announcing
from plyforge.solve.endgames import storage
from plyforge.solve.endgames.layout import MAX_PIECES, Shelf
from plyforge.solve.endgames.material import materials, tabled, tabled_up_to
from plyforge.solve.endgames.recall import TableEvaluator, consult, recall
from plyforge.solve.endgames.storage import Folder

_RESULTS: dict[int, Result] = {1: "win", 0: "draw", -1: "loss"}
_DETOUR_LIMIT = 2_000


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


class Endgames:
    """A folder's checked tables for all positions of up to `pieces` pieces."""

    def __init__(self, folder: Path, pieces: int) -> None:
        self.folder = folder
        self.pieces = pieces
        self._tables = {m: storage.read(folder, m) for m in tabled_up_to(pieces)}
        self._shelf = Shelf()
        self._shelf.pieces = pieces
        for material, table in self._tables.items():
            self._shelf.addresses[material.slot] = table.codes.ctypes.data

    def _evaluator(self) -> Record:
        """An evaluator whose `recall` reads these tables. Copies work as long as the process."""
        return TableEvaluator(bytearray(self._shelf._memory))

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
        """Compile now what the questions below need."""
        with announcing("the endgame look-up"):
            consult.entry(Shelf, board.Position)
            recall.entry(Shelf, board.Position)

    def result(self, state: State) -> Result | None:
        """The result for the side to move, given the forty-move count and the positions so far.

        It is None with too many pieces, and in the rare case that a win must go round positions
        that have arisen twice and a short search cannot tell if there is a way.
        """
        sign = self._sign(state) if self._covers(state) else None
        return None if sign is None else _RESULTS[sign]

    def winner(self, state: State) -> Side | None:
        """The side that `result` says wins, if any."""
        result = self.result(state)
        if result in (None, "draw"):
            return None
        return SIDES[SIDES.index(state.to_move) ^ (result == "loss")]

    def distance(self, state: State) -> int | None:
        """The table's plies to the next capture or man's move or the end; None if it has a draw."""
        distance = self._consult(state)[1] if self._covers(state) else -1
        return None if distance < 0 else distance

    def verdict(self, state: State) -> Analysis | None:
        """The `result` as a proof, with best play to the end, or in a draw one move."""
        if not self._covers(state):
            return None
        state.require_ongoing()
        started = time.perf_counter()
        sign = self._sign(state)
        pv = [] if sign is None else self._best_line(state, sign)
        if sign is None or not pv:
            return None
        line = Line(pv, Score.proof(_RESULTS[sign]))
        return Analysis([line], len(pv), len(pv), time.perf_counter() - started)

    def _covers(self, state: State) -> bool:
        self.prepare()
        return is_checkers(state.game) and _pieces_in(state) <= self.pieces

    def _consult(self, state: State) -> tuple[int, int]:
        return consult(self._shelf, _position(state))

    def _best_line(self, state: State, sign: int) -> list[str]:
        if sign == 0:
            choices = sorted(self._ranked(state), key=self._comfort)
            return [str(after.last_move) for after in choices if self._keeps(after, 0)][:1]
        line: list[str] = []
        while after := next((s for s in self._ranked(state) if self._keeps(s, sign)), None):
            line.append(str(after.last_move))
            state, sign = after, -sign
        return line

    def _keeps(self, after: State, sign: int) -> bool:
        """Whether the move that led here surely gives its maker this result or a better one."""
        assert isinstance(after, CompiledState)
        reply = 0 if after.past.count(after.key) >= 2 else self._sign(after)
        return reply is not None and -reply >= sign

    def _recall(self, state: State) -> int:
        return recall(self._shelf, _position(state))

    def _ranked(self, state: State) -> list[State]:
        """The states one move on, the best for the mover first if repetition is left aside."""
        return sorted(map(state.play, state.legal_moves()), key=self._recall)

    def _comfort(self, state: State) -> tuple[int, bool, float]:
        """In a draw, the move to choose gives no piece away and leaves most room to go wrong."""
        replies = state.legal_moves()
        sound = sum(self._recall(state.play(reply)) <= 0 for reply in replies)
        must_capture = any("x" in reply for reply in replies)
        return self._recall(state), must_capture, sound / len(replies) if replies else 1.0

    def _sign(self, state: State) -> int | None:
        if state.outcome is not None:
            return 0 if state.outcome.winner is None else -1
        sign, distance = self._consult(state)
        barred = {s.key: self._consult(s)[1] for s in _seen_twice(state)} if sign else {}
        nearest = min((found for found in barred.values() if found >= 0), default=distance)
        if distance <= nearest:  # best play only lowers the distance, so it meets none of them
            return sign
        try:
            return sign if self._has_detour(state, sign, set(barred), nearest) else 0
        except _TooFar:
            return None

    def _has_detour(self, root: State, root_sign: int, barred: set[int], nearest: int) -> bool:
        """Whether the winner can keep clear of the `barred` positions, each of which would draw."""
        known: dict[tuple[int, int], bool] = {}

        def stands(state: State, sign: int) -> bool:
            replies = (reaches(after, -sign) for after in self._ranked(state))
            return any(replies) if sign > 0 else all(replies)

        def reaches(state: State, sign: int) -> bool:
            (found, distance), quiet = self._consult(state), _position(state).quiet
            if found != sign or state.key in barred:
                return False
            if distance <= nearest or quiet == 0:
                return True
            if (state.key, quiet) not in known:
                if len(known) >= _DETOUR_LIMIT:
                    raise _TooFar
                known[state.key, quiet] = stands(state, sign)
            return known[state.key, quiet]

        return stands(root.play_on(), root_sign)


class _TooFar(Exception):
    pass


def _position(state: State) -> board.Position:
    assert isinstance(state, CompiledState)
    return board.Position(state.record._memory)


def _pieces_in(state: State) -> int:
    pos = _position(state)
    return (pos.mine | pos.theirs).bit_count()


def _seen_twice(state: State) -> list[State]:
    """The states so far whose positions would end the game by arising once more."""
    assert isinstance(state, CompiledState)
    counts = Counter([*state.past, state.key])
    if max(counts.values()) < 2:
        return []
    return [earlier for earlier in state.history() if counts[earlier.key] >= 2]


def is_checkers(game: Game) -> bool:
    return isinstance(game, CompiledGame) and issubclass(game.Position, board.Position)


def require_checkers(game: Game) -> None:
    if not is_checkers(game):
        raise InputError(f"there are endgame tables only for checkers, not for {game.name}")


def open_endgames(game: Game | str, folder: Folder = None) -> Endgames | None:
    """The tables for as many pieces as the folder has them all for, or None if that is none.

    Without a folder it is the one that PLYFORGE_ENDGAMES names, or else the user's own.
    """
    if not is_checkers(as_game(game)):
        return None
    place, pieces = storage.chosen_folder(folder), 1
    while pieces < MAX_PIECES and all(storage.is_present(place, m) for m in tabled(pieces + 1)):
        pieces += 1
    return Endgames(place, pieces) if pieces > 1 else None


def require_endgames(game: Game, folder: Folder = None) -> Endgames:
    """Open the tables, or raise an InputError that says why there are none."""
    require_checkers(game)
    if (tables := open_endgames(game, folder)) is None:
        where = f" --dir {folder}" if folder else ""
        raise InputError(
            f"there are no endgame tables in {storage.chosen_folder(folder)}; "
            f"`plyforge endgames checkers --pieces 4{where}` builds some"
        )
    return tables


def require_verdict(tables: Endgames, state: State) -> Analysis:
    """The tables' `verdict`, or a PositionError that says why there is none."""
    require_checkers(state.game)
    if _pieces_in(state) > tables.pieces:
        raise PositionError(
            f"the position has {_pieces_in(state)} pieces, "
            f"and the tables in {tables.folder} are for up to {tables.pieces}"
        )
    if (analysis := tables.verdict(state)) is None:
        raise PositionError("the tables cannot settle it: earlier repetitions are in the way")
    return analysis
