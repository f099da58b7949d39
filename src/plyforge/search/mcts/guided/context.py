"""All that searching one board takes: a network, a tree, a cache, and a batch for each thread."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plyforge.core.analysis import Score
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.inference import encode_states, move_indices
from plyforge.core.search_hooks import Impression
from plyforge.jit import Array, ArrayOf, Record, announcing, kernel, scratch, signed, words_at
from plyforge.search.mcts.guided import gumbel
from plyforge.search.mcts.guided.batch import LeafBatch, Oracle
from plyforge.search.mcts.guided.method import PuctConfig
from plyforge.search.mcts.guided.root import is_solved, open_root
from plyforge.search.mcts.guided.simulation import COLLIDED, WAITING, absorb, seek
from plyforge.search.mcts.guided.structs import WHOLLY_OWNED, CacheEntry, GuidedNode, GuidedThread
from plyforge.search.mcts.guided.tree import GuidedTree
from plyforge.search.mcts.nodes import LEAF, ROOT
from plyforge.search.mcts.thread import MAX_DEPTH, SHARED_WORDS, STARTED, USED

_CACHE_SHARE = 8  # the cache gets one part in this many of the memory
_COLLISIONS_A_LEAF, _MOST_HELD = 2, 4096
_MOST_TRIES = 2048  # simulations in one call of `_gather`, most of which may need no network
_SEED_STEP = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class GuidedParams:
    method: PuctConfig = PuctConfig()  # noqa: RUF009
    batch: int = 16
    """The most leaves that a thread takes to the network at once."""
    threads: int = 1
    megabytes: int = 1024
    policy: Record | None = None
    """Who plays the rollouts, if `method.mix` wants any."""


class GuidedContext:
    def __init__(
        self, game: CompiledGame, encoding: Encoding, network: Oracle, equipment: GuidedParams
    ) -> None:
        self.network, self.encoding, self.equipment = network, encoding, equipment
        with announcing(f"network-guided search for {game.name}"):
            self.batches = [
                LeafBatch(game, encoding, equipment.method, equipment.batch, equipment.policy)
                for _ in range(equipment.threads)
            ]
            self._lead = self.batches[0].scouts
            spare = (equipment.threads * equipment.batch + 1) * game.max_moves
            cache_megabytes = equipment.megabytes // _CACHE_SHARE
            by_margin = bool(self._lead["by_margin"][0])
            self.tree = GuidedTree(equipment.megabytes - cache_megabytes, spare, by_margin)
            for batch in self.batches:
                self._cache = batch.new_cache(cache_megabytes)
                batch.track_ownership()
            self._compile()
            first = self.look(game.start())
            move_indices(encoding, game.start())
        self.sees_points = first.score.points is not None
        self.mix = equipment.method.mix
        self.sees_owners = first.ownership is not None
        self._rows = np.arange(equipment.batch)
        self._pasts: Any = None
        self._era = 0
        self.leaf_seconds = 0.0  # what a leaf has lately taken, if that is known
        self.set("shared_address", self.tree.shared.ctypes.data)
        self.set("full", self.tree.full)

    def _compile(self) -> None:
        kinds = [ArrayOf(array.dtype) for array in (self._lead, self.tree.nodes, self._cache)]
        self._gather = _gather.entry(*kinds)
        self._absorb = _absorb.entry(*kinds)
        self._begin = _begin.entry(*kinds[:2], int)
        self._winner = _winner.entry(*kinds[:2])

    def set(self, name: str, value: Any) -> None:
        """Set a field of every scout."""
        for batch in self.batches:
            batch.scouts[name] = value

    def total(self, name: str) -> Any:
        return sum(batch.scouts[name].sum(axis=0) for batch in self.batches)

    def forget(self, seed: int) -> None:
        """Empty the tree and the cache, and start the random numbers again."""
        self.tree.state = None
        self._era += 1
        self.set("era", self._era)
        for number, batch in enumerate(self.batches):
            first = number * len(batch.scouts)
            seeds = [signed(seed + (first + row) * _SEED_STEP) for row in range(len(batch.scouts))]
            batch.scouts["playout"]["chance"]["seed"] = seeds

    def look(self, state: CompiledState) -> Impression:
        said = self.network.evaluate(*encode_states(self.encoding, [state]))
        value = 0.0 if said.value is None else float(said.value[0, 0] - said.value[0, 2])
        points = None if said.score is None else float(said.score[0, 0])
        ownership = None if said.ownership is None else self._named(said.ownership[0])
        return Impression(Score(value, points), ownership)

    def _named(self, ownership: Any) -> dict[str, float]:
        rounded = ownership.astype(float).round(3).tolist()
        return dict(zip(self.encoding.cell_names, rounded, strict=True))

    def ownership(self, state: CompiledState) -> dict[str, float] | None:
        """The mover's, as the mean over this search's leaves."""
        if not self.sees_owners:
            return None
        if not (count := self.total("owned_count")):
            return self.look(state).ownership
        owned = self.total("owned")[: self.encoding.cells]
        return self._named(owned * (self.tree.root["sign"] / (WHOLLY_OWNED * count)))

    def move_root(self, state: CompiledState, keeps: bool) -> None:
        """Make `state` the root, with all that is known of it if the tree `keeps` that."""
        shape = (len(self.batches), self.equipment.batch, len(state.past) + MAX_DEPTH)
        self._pasts = np.empty(shape, np.int64)
        self._pasts[:, :, : len(state.past)] = state.past
        for batch, pasts in zip(self.batches, self._pasts, strict=True):
            batch.place(slice(None), state)
            batch.scouts["past_address"] = pasts.ctypes.data + self._rows * pasts.strides[0]
        for name in ("simulations", "deepest", "owned", "owned_count"):
            self.set(name, 0)
        self.tree.shared[STARTED] = 0
        if not (keeps and self.tree.move_root(state, state.legal_codes())):
            self._plant()
        self.tree.state = None  # until the search has ended with no leaf left waiting

    def _plant(self) -> None:
        """A new root is seen as it is, so that its policy is the network's own."""
        self.tree.nodes[ROOT] = np.zeros((), GuidedNode._dtype)
        self.tree.shared[USED] = ROOT + 1
        scout = self._lead[0]
        usual = scout["turn_count"], scout["uses_cache"]
        scout["turn_count"], scout["uses_cache"] = 1, False
        try:
            self.simulate(self.batches[0], 1)
        finally:
            scout["turn_count"], scout["uses_cache"] = usual

    def open_root(self, simulations: int) -> None:
        self._begin(self._lead, self.tree.nodes, simulations)
        for name in ("budget", "is_forcing", "expected_lead"):
            self.set(name, self._lead[name][0])

    def simulate(self, batch: LeafBatch, size: int) -> tuple[int, bool]:
        """Judge up to `size` leaves. Says how many, and whether the search is finished."""
        count, is_finished = self._gather(batch.scouts[:size], self.tree.nodes, self._cache)
        if count:
            batch.judge(self.network, self._rows[:count])
            self._absorb(batch.scouts[:count], self.tree.nodes, self._cache)
        return count, is_finished

    def halving_winner(self) -> int:
        """The node that sequential halving has chosen, or ROOT if there was none."""
        return self._winner(self._lead, self.tree.nodes) if self._lead["budget"][0] else ROOT


@kernel
def _gather(
    scouts: Array[GuidedThread], nodes: Array[GuidedNode], cache: Array[CacheEntry]
) -> tuple[int, bool]:
    """Send scouts down until all are waiting. Says how many are, and whether the search is over.

    A descent that meets a waiting leaf is left in place meanwhile, to steer the next elsewhere.
    """
    shared, held = words_at(scouts[0].shared_address, SHARED_WORDS), scratch(_MOST_HELD)
    count = collisions = held_count = 0
    is_finished = False
    for _ in range(_MOST_TRIES):
        is_crowded = collisions > _COLLISIONS_A_LEAF * count or held_count + MAX_DEPTH >= _MOST_HELD
        if count == len(scouts) or is_crowded or shared[USED] > scouts[0].full:
            break
        scout = scouts[count]
        is_finished = nodes[ROOT].children > LEAF and _is_finished(scout, nodes, shared[STARTED])
        if is_finished:
            break
        ending = seek(scout, nodes, cache)
        count += ending == WAITING
        if ending != COLLIDED:
            shared[STARTED] += 1
            continue
        for depth in range(scout.depth + 1):
            held[held_count + depth] = scout.path[depth]
        held_count += scout.depth + 1
        collisions += 1
        if scout.budget:  # sequential halving allows no detour
            break
    for index in held[:held_count]:
        nodes[index].visits -= 1
        nodes[index].pending -= 1
    return count, is_finished


@kernel
def _is_finished(scout: GuidedThread, nodes: Array[GuidedNode], started: int) -> bool:
    is_spent = started >= scout.node_limit or scout.deepest > scout.depth_limit
    return is_spent or is_solved(scout, nodes)


@kernel
def _absorb(
    scouts: Array[GuidedThread], nodes: Array[GuidedNode], cache: Array[CacheEntry]
) -> None:
    for scout in scouts:
        absorb(scout, nodes, cache)


@kernel
def _begin(scouts: Array[GuidedThread], nodes: Array[GuidedNode], simulations: int) -> None:
    open_root(scouts[0], nodes, simulations, True)


@kernel
def _winner(scouts: Array[GuidedThread], nodes: Array[GuidedNode]) -> int:
    return gumbel.winner(scouts[0], nodes, 1.0)
