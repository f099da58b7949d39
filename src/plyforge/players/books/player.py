"""The `book` option, which any player takes."""

import math
import random
import time
from dataclasses import replace
from typing import Any

from plyforge.core.analysis import Analysis
from plyforge.core.game import State
from plyforge.core.options import Option
from plyforge.core.player import Player, SearchRequest
from plyforge.players.base import PlayerWrapper
from plyforge.players.books.book import Book


class BookPlayer(PlayerWrapper):
    """Plays from the book while it can. A request for analysis goes to the search all the same."""

    def __init__(self, searcher: Player, book: Book, seed: int) -> None:
        super().__init__(searcher)
        self._book, self._random = book, random.Random(seed)
        self.name, self.about, self.caps = searcher.name, searcher.about, searcher.caps

    def analyze(self, state: State, **request: Any) -> Analysis:
        """Out of book the request is passed on unchanged, since a bot has its own default time."""
        if self._book.moves(state):
            return super().analyze(state, **request)
        self.searcher.update_seconds = self.update_seconds
        return self.searcher.analyze(state, **request)

    def search(self, request: SearchRequest) -> Analysis:
        started = time.perf_counter()
        known = self._book.moves(request.state)
        moves = [move for move in known if move in request.moves]
        if not moves or request.multipv > 1 or request.limits.time == math.inf:
            return super().search(request)
        [move] = self._random.choices(moves, [known[move] for move in moves])
        return replace(Analysis.of_move(move, time.perf_counter() - started), from_book=True)

    def _numeric_options(self) -> dict[str, Option]:
        return self.searcher._numeric_options()
