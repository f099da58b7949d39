"""A player's answer in a position that the chess tables cover.

The tables give each move's result, and an order that always converts a win. But they know of no
mate's distance, and would as soon give a piece away as keep it. So the moves with the best result
are searched too, and the search's choice is taken where that does no harm.
"""

import functools
import itertools
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.compiled import CompiledState
from plyforge.core.player import SearchRequest
from plyforge.games.chess.syzygy.layout import DRAW
from plyforge.games.chess.syzygy.probing import NO_DISTANCE
from plyforge.solve.tablebase.endgames import DETOUR_LIMIT, RESULTS, Search, seen_twice

if TYPE_CHECKING:
    from plyforge.solve.tablebase.chess.tables import ChessEndgames

_DEPTH_IN_A_DRAW = 8
_PLIES_SHOWN = 24  # of a line whose end is not known
_PATIENCE = 30  # plies without zeroing, for which the search may drive a bare king its own way
_MAYBE = 0.5  # the worth of a win that is not certain
_DETOUR_LIMIT_IN_A_GAME, _DETOUR_LIMIT_IN_A_LINE = 200, 2


@dataclass
class _Option:
    """A move. `sign` and `wdl` are for its maker, and `sign` is None if it cannot be told."""

    tables: "ChessEndgames"
    after: CompiledState
    sign: int | None
    worth: float  # the sign, or else 0 or +-_MAYBE
    wdl: int
    plies: int | None  # to mate

    @property
    def move(self) -> str:
        return str(self.after.last_move)

    @property
    def standing(self) -> tuple[float, int]:
        return self.worth, self.wdl

    @functools.cached_property
    def line(self) -> Line:
        if self.sign is None:
            return Line([self.move], Score(self.worth / _MAYBE))
        rest = self.tables._best_line(self.after, -self.sign, _DETOUR_LIMIT_IN_A_LINE)
        pv = [self.move, *itertools.islice(rest, self.plies or _PLIES_SHOWN)]
        return Line(pv, Score.proof(RESULTS[self.sign], self.plies))


class Root:
    def __init__(self, tables: "ChessEndgames", request: SearchRequest) -> None:
        assert isinstance(request.state, CompiledState)
        self._started, self._probes = time.perf_counter(), tables._probes
        self._tables, self._request, self._state = tables, request, request.state
        afters = sorted(map(self._state.play, request.moves), key=tables._merit, reverse=True)
        self._options = sorted(map(self._option, afters), key=lambda o: o.standing, reverse=True)

    def _option(self, after: CompiledState) -> _Option:
        limit = _DETOUR_LIMIT_IN_A_GAME if self._request.playing else DETOUR_LIMIT
        sign = self._tables._worth(after, limit // len(self._request.moves))
        worth, wdl, *_ = self._tables._merit(after)
        if sign is None:
            worth = max(min(worth, _MAYBE), -_MAYBE)
        elif sign != worth:  # a repetition draws
            worth, wdl = sign, DRAW
        rest = self._tables._plies_to_end(after) if sign and self._knows_mates else None
        return _Option(self._tables, after, sign, worth, wdl, None if rest is None else rest + 1)

    @functools.cached_property
    def _knows_mates(self) -> bool:
        return self._tables._plies_to_end(self._state) is not None

    def answer(self, search: Search) -> Analysis | None:
        """None if a missing file leaves the best move in doubt."""
        request, options = self._request, self._options
        best, shown = options[0], options[: request.multipv]
        if best.sign != 1 and any(o.sign is None and not o.worth for o in options):
            return None
        if best.plies and all(option.plies or option.sign == 0 for option in shown):
            found = self._merged(Analysis([], depth=1, nodes=len(options)))
            request.on_update(found)
            return found

        # A mate's distance is the position's only if all the moves of its kind were searched.
        least = shown[-1].standing
        rivals = [o for o in options if o.standing >= least or o.worth * best.worth > 0]
        limits = request.limits
        if best.sign == 0:
            limits = replace(limits, depth=min(limits.depth or _DEPTH_IN_A_DRAW, _DEPTH_IN_A_DRAW))
        narrower = replace(request, moves=[option.move for option in rivals], limits=limits)
        if request.is_watched:
            narrower = replace(narrower, on_update=lambda a: request.on_update(self._merged(a)))
        return self._merged(search(narrower, best.sign is None))

    def _merged(self, found: Analysis) -> Analysis:
        searched = {line.move: line for line in found.lines}

        def place(option: _Option) -> tuple[float, int, int]:
            """Lower is better. Where this ties, the tables' order stays."""
            line = searched.get(option.move)
            is_mate = line is not None and line.score.plies is not None
            if line is not None and line.score.result == "win":
                return -1, -option.wdl, found.lines.index(line) - len(searched)
            if line is not None and line is found.lines[0]:
                return -option.worth, -option.wdl, -(is_mate or self._is_harmless(option))
            return -option.worth, -option.wdl, found.lines.index(line) if line and is_mate else 0

        shown = sorted(self._options, key=place)[: self._request.multipv]
        lines = [_better_line(option, searched.get(option.move)) for option in shown]
        if shown[0].plies:
            lines[0] = replace(lines[0], score=self._score_of_position(shown[0]))
        return replace(
            found,
            lines=lines,
            seconds=time.perf_counter() - self._started,
            table_hits=found.table_hits + self._tables._probes - self._probes,
        )

    def _score_of_position(self, first: _Option) -> Score:
        """The first move's distance is the position's only if no move of its kind may beat it."""
        assert first.sign and first.plies
        rivals = [option.plies for option in self._options if option.worth * first.sign > 0]
        if all(plies and first.sign * (plies - first.plies) >= 0 for plies in rivals):
            return first.line.score
        return Score.proof(
            RESULTS[first.sign], first.plies if first.sign > 0 else None, within=True
        )

    def _is_harmless(self, option: _Option) -> bool:
        """Whether to play a move of the search's, although another may be nearer to zeroing."""
        after, clock = option.after, option.after.record.clock
        probe = self._tables._probe(after)
        if clock == 0 or option.wdl == DRAW or probe.distance == NO_DISTANCE:
            return True
        has_time = clock < _PATIENCE and not seen_twice(after)
        return option.sign == 1 and has_time and self._tables._has_bare_king(after)


def _better_line(option: _Option, searched: Line | None) -> Line:
    """The search's, if it knows more than the tables."""
    if searched is None or option.plies:
        return option.line
    return searched if option.sign is None or searched.score.plies is not None else option.line
