"""A batch of leaves: encoding them for the network, and decoding its output into cache entries."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.encoding import Encoding, encode, final_ownership, move_index
from plyforge.core.inference import (
    Floats,
    NetworkEvaluator,
    NetworkOutput,
    ObservationNetwork,
    empty_inputs,
    recent_positions,
)
from plyforge.core.observer import fill
from plyforge.core.rollouts import UniformPolicy
from plyforge.errors import InputError
from plyforge.jit import Array, ArrayOf, Record, bind, field, kernel, offers
from plyforge.search.mcts import simulation
from plyforge.search.mcts.guided import structs
from plyforge.search.mcts.guided.puct import sign_of
from plyforge.search.mcts.guided.simulation import select_child
from plyforge.search.mcts.guided.structs import CacheEntry, GuidedThread, PuctConfig, leaf_position
from plyforge.search.mcts.thread import UNLIMITED, UctConfig, thread_class
from plyforge.search.records import as_record, views_of

_MIN_PRIOR, _MAX_OUTPUT = 1e-9, 1e9
_MAX_CACHE_ENTRIES = 1 << 18
# The largest position, in bytes, in which trying every move costs far less than the network
_MAX_BYTES_TO_CHECK_WINS = 256
_NO_HEAD = np.zeros((0, 0), np.float32)


class LeafBatch:
    """A search thread for each leaf of a batch, and the network's inputs for as many leaves.

    `array` holds the threads for kernels, and `threads` is a view of each for Python.
    """

    def __init__(
        self,
        game: CompiledGame,
        encoding: Encoding,
        config: PuctConfig,
        size: int,
        rollout_policy: Record | None = None,
        tracks_ownership: bool = True,
    ) -> None:
        self.encoding, self.evaluations = encoding, 0
        encoder, rollout_policy = encoding.encoder(), rollout_policy or UniformPolicy()
        has_score = offers(encoder, final_ownership)
        # The same size on every board of a game, so that one compile serves them all.
        cells = max(game.max_moves, encoding.cells) if has_score else 0
        cls = _thread_class(
            game.Position,
            type(encoder),
            type(rollout_policy),
            game.max_moves,
            encoding.history,
            cells,
        )
        self.array: Any = np.zeros(size, cls._dtype)
        self.threads = views_of(self.array, cls)
        # `descend` must never expand a leaf, since that has to wait for the network.
        uct, puct = as_record(UctConfig(expand=UNLIMITED)), as_record(config)
        is_small = game.Position._dtype.itemsize <= _MAX_BYTES_TO_CHECK_WINS
        for thread in self.threads:
            thread.uct, thread.puct, thread.multipv = uct, puct, 1
            thread.encoder, thread.rollout_policy = encoder, rollout_policy
            thread.uses_score = has_score and config.score_weight + config.score_swing > 0
            thread.checks_wins = is_small and not thread.uses_score
            thread.symmetry_count = len(encoding.symmetries) if config.symmetries else 1
            thread.cells, thread.expands_rolls = encoding.cells, True
            thread.ownership_cells = encoding.cells if has_score and tracks_ownership else 0

        self._planes, self._extras = empty_inputs(encoding, size)
        self._spare_plane = np.zeros(encoding.cells, np.float32)
        self._cell_maps = np.array([each.cells for each in encoding.symmetries], np.int64)
        self._move_maps = np.array([each.inverse().moves for each in encoding.symmetries], np.int64)

        threads, rows, maps = ArrayOf(cls._dtype), ArrayOf(), ArrayOf(dimensions=2)
        floats = [ArrayOf(np.dtype(np.float32), dimensions) for dimensions in range(5)]
        self._encode = _encode_leaves.entry(
            threads, rows, floats[4], floats[3], int, floats[2], maps, floats[1]
        )
        self._decode = _decode_outputs.entry(threads, rows, *[floats[2]] * 4, maps, maps)

    def new_cache(self, megabytes: int) -> Any:
        """A network cache for these threads. With no memory, it is written but never read."""
        for thread in self.threads:
            thread.uses_cache = megabytes > 0
        entry = self.array.dtype["entry"]
        return np.zeros(min(megabytes * 2**20 // entry.itemsize + 1, _MAX_CACHE_ENTRIES), entry)

    def set_root(
        self, which: slice, state: CompiledState, room: int, cycle_keys: Sequence[int] | None = None
    ) -> Any:
        """Make `state` the root of some threads, each with `room` for more repetition keys.

        Returns the array of those keys, which the caller must keep alive. `cycle_keys` are those
        of a `PooledSearch`.
        """
        past = state.past if cycle_keys is None else cycle_keys
        recent, threads = recent_positions(state, self.encoding.history), self.array[which]
        as_bytes = np.dtype((np.void, recent.itemsize))  # far quicker than field by field
        threads["root_history"].view(as_bytes)[:, : len(recent)] = recent.view(as_bytes)
        threads["root_history_length"], threads["past_length"] = len(recent), len(past)
        threads["voids_cycles"] = cycle_keys is not None
        pasts = np.empty((len(threads), len(past) + room), np.int64)
        pasts[:, : len(past)] = past
        threads["past_address"] = pasts.ctypes.data + np.arange(len(pasts)) * pasts.strides[0]
        return pasts

    def evaluate(self, network: NetworkEvaluator, rows: Any) -> None:
        """Evaluate the leaves of the threads with these numbers, and fill in each one's `entry`."""
        if isinstance(network, ObservationNetwork):
            observations = np.empty((len(rows), *self.encoding.observation_shape), np.float32)
            self._write_inputs(rows, observations)
            self.decode(rows, network.evaluate_observations(observations))
        else:
            self.decode(rows, network.evaluate(*self.encode(rows)))

    def encode(self, rows: Any) -> tuple[Floats, Floats]:
        """The network's inputs for some threads' leaves. The next call overwrites them."""
        self._write_inputs(rows, self._planes)
        return self._planes[: len(rows)], self._extras[: len(rows)]

    def _write_inputs(self, rows: Any, planes: Floats) -> None:
        flat, count = planes.reshape(*planes.shape[:2], -1), self.encoding.planes
        self._encode(
            self.array, rows, planes, flat, count, self._extras, self._cell_maps, self._spare_plane
        )

    def decode(self, rows: Any, output: NetworkOutput) -> None:
        heads = [
            _NO_HEAD if head is None else np.ascontiguousarray(head, np.float32)
            for head in (output.policy, output.value, output.score, output.ownership)
        ]
        self._check_shapes(heads, len(rows))
        self._decode(self.array, rows, *heads, self._move_maps, self._cell_maps)
        self.evaluations += len(rows)

    def _check_shapes(self, heads: list[Floats], count: int) -> None:
        """The kernel that reads the heads checks no bounds."""
        widths = (self.encoding.policy_size, 3, 2, self.encoding.cells)
        for head, width in zip(heads, widths, strict=True):
            if head is not _NO_HEAD and head.shape != (count, width):
                raise InputError(
                    f"the network does not fit the encoding {self.encoding.name!r}: "
                    f"one of its outputs has the shape {head.shape}, not {(count, width)}"
                )


@functools.cache
def _thread_class(
    position: type[Record],
    encoder: type[Record],
    rollout_policy: type[Record],
    max_moves: int,
    history: int,
    cells: int,
) -> type[GuidedThread]:
    entry = CacheEntry._with_fields(
        priors=field(np.float32, max_moves), ownership=field(np.int8, cells)
    )
    sized = thread_class(rollout_policy, max_moves, GuidedThread)._with_fields(
        encoder=field(encoder),
        root_history=field(position, history),
        leaf_history=field(position, history),
        entry=field(entry),
        move_weights=field(float, max_moves),
        ownership_sum=field(int, cells),
        final_owners=field(np.float32, cells),
    )
    return bind(sized, {simulation.select_child: select_child})


@kernel(release_gil=True)
def _encode_leaves(
    threads: Array[GuidedThread],
    rows: Array[int],
    planes: Any,
    flat_planes: Any,
    plane_count: int,
    extras: Any,
    cell_maps: Any,
    spare: Array[float],
) -> None:
    """Each leaf is cleared, encoded and turned while its planes are in the processor's cache.

    `flat_planes` is the same memory as `planes`, with one axis for the cells. Any planes beyond
    the encoding's `plane_count` are filled with its extras, which makes an observation.
    """
    for row in range(len(rows)):
        thread, flat = threads[rows[row]], flat_planes[row]
        for number in range(plane_count):
            fill(flat[number], 0.0)
        fill(extras[row], 0.0)
        history = thread.leaf_history[len(thread.leaf_history) - thread.leaf_history_length :]
        legal = thread.move_list.moves[: thread.move_count]
        encode(thread.encoder, history, legal, planes[row][:plane_count], extras[row])
        for number in range(plane_count if thread.symmetry else 0):
            _permute(flat[number], cell_maps[thread.symmetry], spare)
        for number in range(plane_count, len(flat)):
            fill(flat[number], extras[row][number - plane_count])


@kernel
def _permute(plane: Array[float], sources: Array[int], spare: Array[float]) -> None:
    first, is_varied = plane[0], False
    for cell in range(len(plane)):
        spare[cell] = plane[cell]
        is_varied |= plane[cell] != first
    for cell in range(len(plane) if is_varied else 0):  # many planes are empty
        plane[cell] = spare[sources[cell]]


@kernel(release_gil=True)
def _decode_outputs(
    threads: Array[GuidedThread],
    rows: Array[int],
    policy: Any,
    value: Any,
    score: Any,
    ownership: Any,
    move_maps: Any,
    cell_maps: Any,
) -> None:
    """Undo each leaf's symmetry, take the first side's point of view, and make all finite."""
    for row in range(len(rows)):
        thread = threads[rows[row]]
        entry, pos = thread.entry, leaf_position(thread)
        sign = sign_of(contract.to_move(pos))
        _decode_policy(thread, pos, policy[row], move_maps[thread.symmetry])
        entry.value = sign * _clamp(value[row][0] - value[row][2], 1.0) if len(value) else 0.0
        entry.lead = sign * _clamp(score[row][0], _MAX_OUTPUT) if len(score) else 0.0
        entry.lead_stdev = _clamp(score[row][1], _MAX_OUTPUT) if len(score) else 0.0
        for cell in range(thread.ownership_cells if len(ownership) else 0):
            owner = sign * structs.OWNERSHIP_SCALE * _clamp(ownership[row][cell], 1.0)
            entry.ownership[cell_maps[thread.symmetry][cell]] = math.floor(owner + 0.5)


@kernel
def _decode_policy(
    thread: GuidedThread, pos: Any, logits: Array[float], move_map: Array[int]
) -> None:
    """The softmax over the legal moves alone."""
    priors, max_logit, total = thread.entry.priors, -math.inf, 0.0
    for offset in range(thread.move_count):
        index = move_map[move_index(thread.encoder, pos, thread.move_list.moves[offset])]
        priors[offset] = _clamp(logits[index], _MAX_OUTPUT)
        max_logit = max(max_logit, priors[offset])
    for offset in range(thread.move_count):
        priors[offset] = math.exp(priors[offset] - max_logit)
        total += priors[offset]
    for offset in range(thread.move_count):
        priors[offset] = max(priors[offset] / total, _MIN_PRIOR)


@kernel
def _clamp(number: float, limit: float) -> float:
    return 0.0 if math.isnan(number) else max(-limit, min(number, limit))
