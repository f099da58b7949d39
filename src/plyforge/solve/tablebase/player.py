"""Alpha-beta with endgame tables."""

from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import SearchRequest
from plyforge.jit import Record
from plyforge.search.alphabeta import AlphaBeta
from plyforge.solve.tablebase.endgames import Endgames


class TablebaseAlphaBeta(AlphaBeta):
    """Searches only as far as the tables, and within them gives their result."""

    def __init__(self, game: CompiledGame, tables: Endgames, **settings: Any) -> None:
        super().__init__(game, **settings)
        self.tables = tables
        self._plain = self.evaluator
        self._joined: Record | None = None

    def prepare(self) -> None:
        if self._joined is None:
            self.tables.prepare()
            self.evaluator = self._joined = self.tables._joined(self._plain)
        super().prepare()

    def search(self, request: SearchRequest) -> Analysis:
        return self.tables._guide(request, self._search)

    def _search(self, request: SearchRequest, consults: bool) -> Analysis:
        assert self._joined is not None
        self.evaluator = self._joined if consults else self._plain
        return super().search(request)
