"""The memory of a guided search in play: its tree, its network cache and its batches of leaves."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import NetworkEvaluator, move_indices, raw_ownership
from plyforge.jit import Array, ArrayOf, Record, announcing, kernel, scratch, words_at
from plyforge.search.mcts.guided import gumbel, simulation, structs
from plyforge.search.mcts.guided.batch import LeafBatch
from plyforge.search.mcts.guided.root import is_solved, prepare_root
from plyforge.search.mcts.guided.structs import Cache, GuidedThread, Nodes, PuctConfig
from plyforge.search.mcts.nodes import LEAF, ROOT
from plyforge.search.mcts.proofs import UNPROVEN
from plyforge.search.mcts.thread import (
    MAX_DEPTH,
    NODES_USED,
    SHARED_WORDS,
    SIMULATIONS_STARTED,
    seed_threads,
)
from plyforge.search.mcts.tree import MctsTree, MoveStats

_CACHE_FRACTION = 8  # the cache gets one part in this many of the memory
_COLLISIONS_PER_LEAF, _MAX_COLLIDED_NODES = 2, 4096
_MAX_DESCENTS = 2048  # in one call of `_gather_batch`; most of them may need no network

_LCB_STDEVS = 5.0  # a move's visits are not independent, so this is less certain than it sounds
_LCB_PRIOR_VARIANCE = 1.0  # assumed beside the variance of a move's first few visits
_LCB_MIN_VISIT_SHARE = 0.15  # of the most visited move's, for another move to be chosen


@dataclass(frozen=True)
class GuidedParams:
    puct: PuctConfig = PuctConfig()  # noqa: RUF009
    batch: int = 16
    """The most leaves that one thread of the operating system sends to the network at once."""
    threads: int = 1
    megabytes: int = 1024
    rollout_policy: Record | None = None
    """It plays the rollouts, if `puct.mix` asks for any."""
    # Move selection
    temperature: float = 0.0
    temperature_plies: int = 10**6
    resign: float = 0.0


class GuidedTree(MctsTree):
    """`ranked_moves` leaves out excluded moves, and all unvisited ones but the likeliest few."""

    def __init__(self, megabytes: int, spare: int, uses_score: bool) -> None:
        super().__init__(megabytes, spare, structs.GuidedNode)
        self.uses_score, self.multipv = uses_score, 1

    def _move_rows(self, index: int) -> Iterator[tuple[int, int, int, float, int]]:
        children, parent = self.child_nodes(index), self.nodes[index]
        visits = children["visits"] - children["in_flight"]
        proofs = np.full(len(children), UNPROVEN) if self.uses_score else children["proof"]
        is_allowed, is_visited = ~children["is_excluded"], (visits > 0) | (proofs != UNPROVEN)
        unvisited = np.flatnonzero(is_allowed & ~is_visited)
        likeliest = unvisited[np.argsort(-children["prior"][unvisited], kind="stable")]
        wanted = max(self.multipv, 2) if index == ROOT else 1
        shown = np.concatenate((np.flatnonzero(is_allowed & is_visited), likeliest[:wanted]))
        values = np.where(visits > 0, children["value"], parent["value"])
        columns = (children["move"], visits, (1 + parent["sign"] * values) / 2, proofs)
        numbers = (shown + parent["first_child"]).tolist()
        return zip(numbers, *(column[shown].tolist() for column in columns), strict=True)

    def lcb_radius(self, node: int, visits: int) -> float:
        """How far the lower confidence bound (LCB) of a move's value lies below the value."""
        visits = max(visits, 1)
        variance_sum = float(self.nodes["variance_sum"][node])
        return _LCB_STDEVS * math.sqrt(variance_sum + _LCB_PRIOR_VARIANCE / visits**2) / visits

    def best_by_lcb(self, moves: list[MoveStats]) -> MoveStats:
        """Of the root's well visited moves, the one whose utility has the highest LCB.

        Visit counts lag behind values, so this prefers a better move that was found late.
        """

        def lcb(move: MoveStats) -> float:
            node = self.nodes[move.node]
            utility = float(self.root["sign"] * (node["value"] + node["score_utility"]))
            return utility - self.lcb_radius(move.node, move.visits)

        min_visits = max(_LCB_MIN_VISIT_SHARE * moves[0].visits, 2)
        candidates = [move for move in moves if move.result is None and move.visits >= min_visits]
        return max(candidates, key=lcb, default=moves[0])


class GuidedContext:
    """All that lasts from one search to the next. Each of `batches` is run by one real thread."""

    def __init__(self, game: CompiledGame, network: NetworkEvaluator, params: GuidedParams) -> None:
        self.network, self.params, self.rng = network, params, random.Random()
        with announcing(f"network-guided search for {game.name}"):
            self.batches = [
                LeafBatch(
                    game,
                    network.encoding,
                    params.puct,
                    params.batch,
                    params.rollout_policy,
                    tracks_ownership="ownership" in network.heads,
                )
                for _ in range(params.threads)
            ]
            self.threads = [thread for batch in self.batches for thread in batch.threads]
            self._spare = (len(self.threads) + 1) * game.max_moves
            cache_megabytes = params.megabytes // _CACHE_FRACTION
            self.new_tree(params.megabytes - cache_megabytes)
            for batch in self.batches:
                self.cache = batch.new_cache(cache_megabytes)  # all share the last one

            arrays = (self.batches[0].array, self.tree.nodes, self.cache)
            threads, nodes, cache = (ArrayOf(array.dtype) for array in arrays)
            self._gather = _gather_batch.entry(threads, nodes, cache)
            self._finish = _finish_batch.entry(threads, nodes, cache)
            thread_class = type(self.threads[0])
            self._prepare_root = prepare_root.entry(thread_class, nodes, int, bool)
            self._gumbel_winner = gumbel.winner.entry(thread_class, nodes, float)
            # These two compile the kernels that encode a state from Python.
            state = game.start().after_rolls(0)
            raw_ownership(network, state)
            move_indices(network.encoding, state)
        self._rows = np.arange(params.batch)
        self._pasts: list[Any] = []
        self.seconds_per_leaf = 0.0  # a recent measurement, or 0 before the first

    def new_tree(self, megabytes: int) -> None:
        self.tree = tree = GuidedTree(megabytes, self._spare, self.threads[0].uses_score)
        for threads in (batch.array for batch in self.batches):
            threads["shared_address"], threads["tree_limit"] = tree.shared.ctypes.data, tree.limit

    def clear(self, seed: int) -> None:
        """Empty the tree, invalidate the cache, and restart the random numbers."""
        self.tree.state = None
        self.rng.seed(seed)
        seed_threads(self.threads, seed)
        for thread in self.threads:
            thread.generation += 1

    def total(self, statistic: str) -> Any:
        """The sum of one field over all the threads."""
        return sum(batch.array[statistic].sum(axis=0) for batch in self.batches)

    def ownership(self, state: CompiledState) -> dict[str, float] | None:
        """The mover's ownership of each cell, as the mean over this search's leaves."""
        if "ownership" not in self.network.heads:
            return None
        if not (count := self.total("ownership_count")):
            return raw_ownership(self.network, state)
        encoding = self.network.encoding
        scale = self.tree.root["sign"] / (structs.OWNERSHIP_SCALE * count)
        return encoding.by_cell_name(self.total("ownership_sum")[: encoding.cells] * scale)

    def start_search(
        self, state: CompiledState, *, node_limit: int, depth_limit: int, multipv: int
    ) -> None:
        """Make `state` the root. Its subtree is reused unless only the raw policy is wanted."""
        self.set_root(state, node_limit=node_limit, depth_limit=depth_limit, multipv=multipv)
        if not (node_limit > 1 and self.tree.move_root(state, state.legal_codes())):
            self._evaluate(self.batches[0], self.gather_root())
        self.tree.state = None  # it cannot be reused until the search ends with no leaf in flight

    def set_root(
        self,
        state: CompiledState,
        *,
        node_limit: int,
        depth_limit: int,
        multipv: int,
        cycle_keys: Sequence[int] | None = None,
    ) -> None:
        """Give the threads their position and their limits. The tree is left as it is."""
        self._pasts = [
            batch.set_root(slice(None), state, MAX_DEPTH, cycle_keys) for batch in self.batches
        ]
        for threads in (batch.array for batch in self.batches):
            threads["node_limit"], threads["depth_limit"] = node_limit, depth_limit
            threads["multipv"], threads["simulations"], threads["max_depth"] = multipv, 0, 0
            threads["ownership_count"] = threads["ownership_sum"] = 0
        self.tree.multipv, self.tree.shared[SIMULATIONS_STARTED] = multipv, 0

    def gather_root(self) -> int:
        """Empty the tree and gather its root as a leaf. Returns 1, or 0 if the game is over there.

        It gets no symmetry and no cache, so that the reported policy is the network's own.
        """
        self.tree.nodes[ROOT] = np.zeros((), structs.GuidedNode._dtype)
        self.tree.shared[NODES_USED] = ROOT + 1
        thread = self.threads[0]
        saved = thread.symmetry_count, thread.uses_cache
        thread.symmetry_count, thread.uses_cache = 1, False
        try:
            return self.gather(self.batches[0], 1)[0]
        finally:
            thread.symmetry_count, thread.uses_cache = saved

    def prepare_root(self, simulations: int) -> None:
        first, *others = self.threads
        self._prepare_root(first._memory, self.tree.nodes, simulations, True)
        decided = first.gumbel_budget, first.forces_playouts, first.expected_lead
        for thread in others:
            thread.gumbel_budget, thread.forces_playouts, thread.expected_lead = decided

    def run_batch(self, batch: LeafBatch, size: int) -> tuple[int, bool]:
        """Evaluate up to `size` leaves. Returns how many, and whether the search is finished."""
        count, is_finished = self.gather(batch, size)
        self._evaluate(batch, count)
        return count, is_finished

    def gather(self, batch: LeafBatch, size: int) -> tuple[int, bool]:
        """The first half of `run_batch`. Its leaves wait in the first of the batch's threads."""
        return self._gather(batch.array[:size], self.tree.nodes, self.cache)

    def finish(self, batch: LeafBatch, count: int) -> None:
        """Expand and back up the gathered leaves, once the network's output has been decoded."""
        self._finish(batch.array[:count], self.tree.nodes, self.cache)

    def _evaluate(self, batch: LeafBatch, count: int) -> None:
        if count:
            batch.evaluate(self.network, self._rows[:count])
            self.finish(batch, count)

    def gumbel_winner(self) -> int:
        """The node that sequential halving has chosen, or ROOT if this search did no halving."""
        first, nodes = self.threads[0], self.tree.nodes
        return self._gumbel_winner(first._memory, nodes, 1.0) if first.gumbel_budget else ROOT


@kernel
def _gather_batch(threads: Array[GuidedThread], nodes: Nodes, cache: Cache) -> tuple[int, bool]:
    """Select leaves until each thread has one. Returns their number and whether the search is over.

    A descent that ends in a collision keeps its virtual loss until the batch is gathered, which
    steers the next descent elsewhere. Then it is taken back, so it never counts as a visit.
    """
    shared = words_at(threads[0].shared_address, SHARED_WORDS)
    collided = scratch(_MAX_COLLIDED_NODES)
    count = collisions = collided_count = 0
    is_finished = False
    for _ in range(_MAX_DESCENTS):
        if count == len(threads) or shared[NODES_USED] > threads[0].tree_limit:
            break
        has_room = collided_count + MAX_DEPTH < _MAX_COLLIDED_NODES
        if collisions > _COLLISIONS_PER_LEAF * count or not has_room:
            break
        thread = threads[count]
        is_at_limit = shared[SIMULATIONS_STARTED] >= thread.node_limit
        is_at_limit |= thread.max_depth > thread.depth_limit
        is_finished = nodes[ROOT].first_child > LEAF and (is_at_limit or is_solved(thread, nodes))
        if is_finished:
            break
        status = simulation.select_leaf(thread, nodes, cache)
        count += status == simulation.NEEDS_NETWORK
        if status != simulation.COLLISION:
            shared[SIMULATIONS_STARTED] += 1
            continue
        for depth in range(thread.depth + 1):
            collided[collided_count + depth] = thread.path[depth]
        collided_count += thread.depth + 1
        collisions += 1
        if thread.gumbel_budget:  # sequential halving must visit the moves in its own order
            break
    for index in collided[:collided_count]:
        nodes[index].visits -= 1
        nodes[index].in_flight -= 1
    return count, is_finished


@kernel
def _finish_batch(threads: Array[GuidedThread], nodes: Nodes, cache: Cache) -> None:
    for thread in threads:
        simulation.expand_and_back_up(thread, nodes, cache)
