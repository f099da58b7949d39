"""Root probing: a player's move in a position that the chess tables cover.

The tables give each move's result, and ranking by DTZ always converts a win. But they do not know
the distance to mate, and would as soon give a piece away as keep it. So the moves with the best
result are searched too, and the search's choice is played where that cannot endanger the result.
"""

import functools
import itertools
import time
from dataclasses import dataclass, replace

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.player import SearchRequest
from plyforge.games.chess.syzygy.layout import DRAW
from plyforge.games.chess.syzygy.probing import NO_DISTANCE
from plyforge.solve.tablebase import endgames
from plyforge.solve.tablebase.chess.probing import SyzygyProber, has_bare_king
from plyforge.solve.tablebase.endgames import RESULTS, Endgames, RootSearch, seen_twice

_DEPTH_IN_A_DRAW = 8
_PLIES_SHOWN = 24  # of a line whose end is not known
_MAX_CLOCK_FOR_SEARCH = 30  # until then, the search may drive a bare king its own way
_UNSURE_WIN = 0.5  # the value of a win that is not certain
_REPETITION_NODES_IN_PLAY, _REPETITION_NODES_IN_PV = 200, 2


@dataclass
class _TablebaseMove:
    """A move. `sign` and `wdl` are for its maker, and `sign` is None if it is unknown."""

    tables: Endgames
    after: CompiledState
    sign: int | None
    value: float  # the sign, or else 0 or +-_UNSURE_WIN
    wdl: int
    plies: int | None  # to mate

    @property
    def text(self) -> str:
        return str(self.after.last_move)

    @property
    def rank(self) -> tuple[float, int]:
        return self.value, self.wdl

    @functools.cached_property
    def line(self) -> Line:
        if self.sign is None:
            return Line([self.text], Score(self.value / _UNSURE_WIN))
        rest = self.tables._best_line(self.after, -self.sign, _REPETITION_NODES_IN_PV)
        pv = [self.text, *itertools.islice(rest, self.plies or _PLIES_SHOWN)]
        return Line(pv, Score.proof(RESULTS[self.sign], self.plies))


class RootProbe:
    def __init__(self, tables: Endgames, prober: SyzygyProber, request: SearchRequest) -> None:
        assert isinstance(request.state, CompiledState)
        self._started, self._probes = time.perf_counter(), prober.probes
        self._prober = prober
        self._tables, self._request, self._state = tables, request, request.state
        children = sorted(map(self._state.play, request.moves), key=prober.move_rank, reverse=True)
        self._moves = sorted(map(self._ranked_move, children), key=lambda m: m.rank, reverse=True)

    def _ranked_move(self, after: CompiledState) -> _TablebaseMove:
        limit = _REPETITION_NODES_IN_PLAY if self._request.playing else endgames.REPETITION_NODES
        sign = self._tables._sign_for_mover(after, limit // len(self._request.moves))
        value, wdl, *_ = self._prober.move_rank(after)
        if sign is None:
            value = max(min(value, _UNSURE_WIN), -_UNSURE_WIN)
        elif sign != value:  # a repetition draws
            value, wdl = sign, DRAW
        rest = self._tables._dtm(after) if sign and self._knows_dtm else None
        plies = None if rest is None else rest + 1
        return _TablebaseMove(self._tables, after, sign, value, wdl, plies)

    @functools.cached_property
    def _knows_dtm(self) -> bool:
        return self._tables._dtm(self._state) is not None

    def analyze(self, search: RootSearch) -> Analysis | None:
        """None if a missing file leaves the best move in doubt."""
        request, moves = self._request, self._moves
        best, shown = moves[0], moves[: request.multipv]
        if best.sign != 1 and any(m.sign is None and not m.value for m in moves):
            return None
        if best.plies and all(move.plies or move.sign == 0 for move in shown):
            found = self._merged(Analysis([], depth=1, nodes=len(moves)))
            request.on_update(found)
            return found

        # A mate's distance is the position's only if all the moves of its kind were searched.
        least = shown[-1].rank
        contenders = [m for m in moves if m.rank >= least or m.value * best.value > 0]
        limits = request.limits
        if best.sign == 0:
            limits = replace(limits, depth=min(limits.depth or _DEPTH_IN_A_DRAW, _DEPTH_IN_A_DRAW))
        narrower = replace(request, moves=[move.text for move in contenders], limits=limits)
        if request.is_watched:
            narrower = replace(narrower, on_update=lambda a: request.on_update(self._merged(a)))
        return self._merged(search(narrower, best.sign is None))

    def _merged(self, found: Analysis) -> Analysis:
        searched = {line.move: line for line in found.lines}

        def sort_key(move: _TablebaseMove) -> tuple[float, int, int]:
            """Lower is better. Where this ties, the tables' order stays."""
            line = searched.get(move.text)
            is_mate = line is not None and line.score.plies is not None
            if line is not None and line.score.result == "win":
                return -1, -move.wdl, found.lines.index(line) - len(searched)
            if line is not None and line is found.lines[0]:
                return -move.value, -move.wdl, -(is_mate or self._is_harmless(move))
            return -move.value, -move.wdl, found.lines.index(line) if line and is_mate else 0

        shown = sorted(self._moves, key=sort_key)[: self._request.multipv]
        lines = [_better_line(move, searched.get(move.text)) for move in shown]
        if shown[0].plies:
            lines[0] = replace(lines[0], score=self._score_of_position(shown[0]))
        return replace(
            found,
            lines=lines,
            seconds=time.perf_counter() - self._started,
            table_hits=found.table_hits + self._prober.probes - self._probes,
        )

    def _score_of_position(self, first: _TablebaseMove) -> Score:
        """The first move's distance is the position's only if no move of its kind may beat it."""
        assert first.sign and first.plies
        contenders = [move.plies for move in self._moves if move.value * first.sign > 0]
        if all(plies and first.sign * (plies - first.plies) >= 0 for plies in contenders):
            return first.line.score
        at_most = first.plies if first.sign > 0 else None
        return Score.proof(RESULTS[first.sign], at_most, within=True)

    def _is_harmless(self, move: _TablebaseMove) -> bool:
        """Whether to play a move of the search's, although another may be nearer to zeroing."""
        after, clock = move.after, move.after.record.clock
        probe = self._prober.dtz(after)
        if clock == 0 or move.wdl == DRAW or probe.distance == NO_DISTANCE:
            return True
        has_time = clock < _MAX_CLOCK_FOR_SEARCH and not seen_twice(after)
        return move.sign == 1 and has_time and has_bare_king(after)


def _better_line(move: _TablebaseMove, searched: Line | None) -> Line:
    """The search's line if it knows more than the tables, and otherwise theirs."""
    if searched is None or move.plies:
        return move.line
    return searched if move.sign is None or searched.score.plies is not None else move.line
