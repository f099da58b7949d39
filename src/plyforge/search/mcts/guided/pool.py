"""Many searches at once, whose leaves go to the network in one batch.

A young search can offer only a leaf or two at a time, since each must wait for the values of those
before it. Batching across positions keeps the network's batches full all the same. The searches
take turns on one thread: each gathers its leaves, and then the pool evaluates them all.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame
from plyforge.core.inference import Floats, NetworkEvaluator, NetworkOutput
from plyforge.core.player import SearchRequest
from plyforge.core.search_hooks import SearchView
from plyforge.search.mcts.guided import structs
from plyforge.search.mcts.guided.context import GuidedContext, GuidedParams
from plyforge.search.mcts.guided.search import GuidedSearch
from plyforge.search.mcts.guided.structs import PuctConfig
from plyforge.search.mcts.nodes import ROOT
from plyforge.search.records import as_record

_MIN_TREE_MEGABYTES = 16


class PooledSearch(GuidedSearch):
    """A search that its pool advances a batch at a time. It also keeps ownership for each move.

    `avoided[index, side]` is the depth before which a side may not make the move with that index in
    the policy. The root's moves are those of the request.

    With `cycle_keys`, a position that arises for the third time with no pass between voids the
    game. They are the repetition keys of the line that leads to the root, with the sides in turn.
    """

    def __init__(
        self,
        context: GuidedContext,
        request: SearchRequest,
        view: SearchView,
        avoided: NDArray[np.int64] | None,
        cycle_keys: Sequence[int] | None,
    ) -> None:
        super().__init__(context, request, view, time.perf_counter(), None)
        self.root_output: NetworkOutput | None = None
        """The network's own word on the root, once it has one."""
        self.leaves = 0
        """How many leaves are waiting for the network."""
        self._is_at_limit, self._avoided = False, avoided
        self._batch, cells = context.batches[0], context.network.encoding.cells
        self._ownership = np.zeros((1 + len(self.state.legal_codes()), 2 * cells + 1), np.int64)
        self._batch.array["move_ownership_address"] = self._ownership.ctypes.data
        self._batch.array["avoided_address"] = 0 if avoided is None else avoided.ctypes.data
        context.set_root(
            self.state,
            node_limit=self.node_limit,
            depth_limit=self.depth_limit,
            multipv=1,
            cycle_keys=cycle_keys,
        )

    @property
    def is_finished(self) -> bool:
        is_late = self.seconds >= self.max_seconds or self.request.stop.is_set()
        return self._is_at_limit or (is_late and self.root_output is not None)

    def gather(self, room: int) -> int:
        """Select at most `room` leaves for the network, and return how many."""
        if self.root_output is None:
            self.leaves = self.context.gather_root()
            return self.leaves
        if self.tree.used > self.tree.limit:
            self.tree.collect_garbage()
        size = min(self._batch_size(math.inf, 0.0), room)
        self.leaves, is_finished = self.context.gather(self._batch, size)
        self._is_at_limit = is_finished
        return self.leaves

    def inputs(self) -> tuple[Floats, Floats]:
        return self._batch.encode(np.arange(self.leaves))

    def finish(self, output: NetworkOutput) -> None:
        """Take the network's output for the gathered leaves."""
        self._batch.decode(np.arange(self.leaves), output)
        self.context.finish(self._batch, self.leaves)
        self.leaves = 0
        if self.root_output is None:
            self.root_output, self._is_at_limit = output, self.node_limit == 1
            self.context.prepare_root(self.node_limit - 1)
            wanted = set(self.request.moves)
            self._restrict_root(wanted.difference(self.view.excluded_moves) or wanted)

    def final_analysis(self) -> Analysis:
        return self._with_closing_move(self.analysis())

    def nodes_along(self, moves: Sequence[str]) -> list[int]:
        """The node that each move of a line from the root leads to, as far as the tree goes."""
        nodes, text = [ROOT], self.state.game.move_text
        for move in moves:
            child = next((n for n, code in self.tree.moves(nodes[-1]) if text(code) == move), None)
            if child is None:
                break
            nodes.append(child)
        return nodes[1:]

    def ownership(self, node: int) -> tuple[Any, Any]:
        """The first side's ownership by cell, over the leaves below the root or one of its moves.

        It gives the mean and the standard deviation. A move with no such leaf has the root's.
        """
        sums = self._ownership.sum(axis=0) if node == ROOT else self._row_of(node)
        mean, square = sums[:-1].reshape(2, -1) / sums[-1]
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return mean / structs.OWNERSHIP_SCALE, deviation / structs.OWNERSHIP_SCALE

    def _row_of(self, node: int) -> Any:
        row = self._ownership[1 + node - self.tree.root["first_child"]]
        return row if row[-1] else self._ownership[0]


class SearchPool:
    """The searches of one network. They share its batches, its cache and `params.megabytes`."""

    def __init__(self, game: CompiledGame, network: NetworkEvaluator, params: GuidedParams) -> None:
        self.game, self.network, self.params = game, network, replace(params, threads=1)
        self._idle = [GuidedContext(game, network, self.params)]
        self._cache, self._generation = self._idle[0].cache, 1
        self._megabytes: dict[PooledSearch, int] = {}

    def start(
        self,
        request: SearchRequest,
        view: SearchView,
        puct: PuctConfig,
        seed: int,
        avoided: NDArray[np.int64] | None = None,
        cycle_keys: Sequence[int] | None = None,
    ) -> PooledSearch:
        """A new search, with a tree of its own. It must be given back by `release`."""
        context = self._idle.pop() if self._idle else self._new_context()
        context.clear(seed)
        for thread in context.threads:
            thread.puct, thread.generation = as_record(puct), self._generation
        megabytes = self._tree_megabytes(request.limits.nodes or math.inf)
        context.new_tree(megabytes)
        search = PooledSearch(context, request, view, avoided, cycle_keys)
        self._megabytes[search] = megabytes
        return search

    def release(self, search: PooledSearch) -> None:
        del self._megabytes[search]
        search.context.new_tree(0)
        self._idle.append(search.context)

    def evaluate(self) -> None:
        """Run the network once, on the leaves that all the searches have gathered."""
        if not (waiting := [search for search in self._megabytes if search.leaves]):
            return
        planes, extras = zip(*(search.inputs() for search in waiting), strict=True)
        output, start = self.network.evaluate(np.concatenate(planes), np.concatenate(extras)), 0
        for search in waiting:
            rows = slice(start, start + search.leaves)
            heads = {name: head[rows] for name, head in vars(output).items() if head is not None}
            search.finish(NetworkOutput(**heads))
            start = rows.stop

    def clear_cache(self) -> None:
        """Searches that start from now on see nothing that was evaluated before."""
        self._generation += 1

    def _new_context(self) -> GuidedContext:
        context = GuidedContext(self.game, self.network, self.params)
        context.cache = self._cache
        return context

    def _tree_megabytes(self, visits: float) -> int:
        """Enough for the visits, but no more than half of what the other searches have left."""
        needed = visits * self.game.max_moves * structs.GuidedNode._dtype.itemsize / 2**20
        free = self.params.megabytes - sum(self._megabytes.values())
        return math.ceil(min(needed + 1, max(free / 2, _MIN_TREE_MEGABYTES)))
