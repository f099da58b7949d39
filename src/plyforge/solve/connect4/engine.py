"""The compiled search with its memory and threads, as Python calls it."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plyforge.core.threads import run_threads
from plyforge.jit import ArrayOf, announcing, bind, signed
from plyforge.solve.connect4 import bitboards, search, transposition
from plyforge.solve.connect4.search import CENTRAL, Connect4Thread
from plyforge.solve.solution import Budget

# Starting a thread takes as long as a small search, so the caller's own searches this much first.
_NODES_BEFORE_THREADS = 40_000


class Connect4Board(NamedTuple):
    """A position as the search takes it: the mover's discs, all discs, and the cells left."""

    mine: int
    filled: int
    empty: int


class Connect4Engine:
    """`megabytes` is the most that the table takes, but it takes at least 2."""

    def __init__(self, width: int, height: int, threads: int, megabytes: int) -> None:
        worker_class = bind(Connect4Thread, bitboards.constants(width, height))
        with announcing("the Connect Four solver"):
            self._search = search.null_window_search.entry(worker_class, int, int, int, int)
            self._store_scores = search.store_scores.entry(worker_class, ArrayOf(dimensions=2))
        self._table = transposition.allocate(megabytes)
        self._halt = np.zeros(1, np.int64)
        self._busy = np.zeros(search.BUSY_SLOTS, np.int64)
        self._workers = [worker_class() for _ in range(threads)]
        for worker in self._workers:
            worker.table, worker.halt = self._table.ctypes.data, self._halt.ctypes.data
            worker.busy = self._busy.ctypes.data if threads > 1 else 0
            worker.spare_bits = 66 - len(self._table).bit_length()
            for column in range(width):
                worker.columns[column] = signed((1 << height) - 1 << column * (height + 1))
                worker.centrality[column] = CENTRAL * min(column, width - 1 - column)
        self.nodes = 0
        """The nodes of all searches so far."""

    def clear(self) -> None:
        self._table.fill(0)

    def store_scores(self, scores: NDArray[np.int64]) -> None:
        """Put exact scores in the table. Each row is a `Connect4Board` and its score."""
        self._store_scores(self._workers[0]._memory, scores)

    def bound(self, board: Connect4Board, target: int, budget: Budget, nodes: int) -> int | None:
        """The search's bound for `target`, or None if the budget's time or `nodes` ran out."""
        if nodes <= 0 or budget.is_over:
            return None
        self._halt[0] = 0
        first = self._workers[0]
        answers = [self._run(first, board, target, min(nodes, _NODES_BEFORE_THREADS))]
        self.nodes += first.nodes
        if answers[0] == search.STOPPED and nodes > first.nodes:
            self._halt[0] = 0
            share = (nodes - first.nodes) // len(self._workers)
            jobs = [functools.partial(self._run, w, board, target, share) for w in self._workers]
            answers = run_threads(jobs, self._halt, deadline=budget.deadline, stop=budget.stop)
            self.nodes += sum(worker.nodes for worker in self._workers)
        answer = min(answers)
        return None if answer == search.STOPPED else answer

    def _run(self, worker: Connect4Thread, board: Connect4Board, target: int, nodes: int) -> int:
        """The first thread to finish stops the others."""
        worker.nodes, worker.node_limit = 0, nodes
        answer = self._search(worker._memory, *board, target)
        self._halt[0] = 1
        return answer
