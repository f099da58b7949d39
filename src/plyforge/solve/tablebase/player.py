"""Alpha-beta with tablebase probes, both at the root and in the tree."""

from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.player import SearchRequest
from plyforge.jit import Record
from plyforge.search.alphabeta import AlphaBeta
from plyforge.solve.tablebase.endgames import Endgames


class TablebaseAlphaBeta(AlphaBeta):
    """Searches only as far as the tables, and inside them gives their result."""

    def __init__(self, game: CompiledGame, tables: Endgames, **settings: Any) -> None:
        super().__init__(game, **settings)
        self.tables = tables
        self._plain = self.evaluator
        self._probing: Record | None = None

    def prepare(self) -> None:
        if self._probing is None:
            self.tables.prepare()
            self.evaluator = self._probing = self.tables._attach_to(self._plain)
        super().prepare()

    def search(self, request: SearchRequest) -> Analysis:
        return self.tables._analyze_root(request, self._search)

    def _search(self, request: SearchRequest, probes: bool) -> Analysis:
        assert self._probing is not None
        self.evaluator = self._probing if probes else self._plain
        return super().search(request)
