"""What an outside engine has said so far in one search."""

import time

from plyforge.core.analysis import Analysis, Line, Score
from plyforge.core.player import SearchRequest
from plyforge.errors import MoveError
from plyforge.protocols.uci.dialect import Dialect
from plyforge.protocols.uci.info import Info, read_info

_UPDATE_SECONDS = 0.05


class InfoCollector:
    def __init__(self, request: SearchRequest, dialect: Dialect) -> None:
        self.counts: dict[str, int] = {}
        self.has_strayed = False
        """Whether it has searched a move that it was not to."""
        self._request = request
        self._dialect = dialect
        self._barred = set(request.state.legal_moves()) - set(request.moves)
        self._started = self._reported = time.perf_counter()
        self._has_news = False
        self._by_rank: dict[int, Info] = {}
        self._by_move: dict[str, Info] = {}

    def note(self, line: str) -> None:
        if not line.lstrip().startswith("info"):
            return
        info = read_info(line, self._dialect)
        self.counts |= info.counts
        if self._barred and self._barred.intersection(self._legal_part(info.pv[:1])):
            self.has_strayed = True
        elif info.score is not None and (info.pv or not self._by_move):
            self._by_rank[info.counts.get("multipv", 1)] = info
            self._by_move |= dict.fromkeys(info.pv[:1], info)
            self._has_news = True

    def report(self) -> None:
        """Pass on any news, but seldom enough that checking its moves costs nothing."""
        if self._has_news and time.perf_counter() > self._reported + _UPDATE_SECONDS:
            self._has_news, self._reported = False, time.perf_counter()
            if lines := self._lines():
                self._request.on_update(self._analysis_of(lines))

    def analysis(self, move: str) -> Analysis:
        """The engine's lines, with that of `move` first."""
        own = self._by_move.get(move) or self._by_rank.get(1) or Info({}, None, [])
        pv = self._legal_part(own.pv) if move in self._by_move else [move]
        others = self._lines() if self._request.multipv > 1 else []
        best = Line(pv, own.score or Score(0.0))
        return self._analysis_of([best, *(line for line in others if line.move != move)])

    def _lines(self) -> list[Line]:
        lines: dict[str, Line] = {}
        for _, info in sorted(self._by_rank.items()):
            if info.score is not None and (pv := self._legal_part(info.pv)):
                lines.setdefault(pv[0], Line(pv, info.score))
        return list(lines.values())

    def _legal_part(self, pv: list[str]) -> list[str]:
        state, legal = self._request.state.play_on(), []
        for move in pv:
            try:
                state = state.play(state.read_move(move))
            except MoveError:
                break
            legal.append(state.last_move or move)
        return legal

    def _analysis_of(self, lines: list[Line]) -> Analysis:
        return Analysis(
            lines[: self._request.multipv],
            self.counts.get("depth", 0),
            self.counts.get("nodes", 0),
            time.perf_counter() - self._started,
            seldepth=self.counts.get("seldepth"),
            hashfull=self.counts.get("hashfull"),
        )
