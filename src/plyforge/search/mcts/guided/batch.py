"""Carrying leaves to a network and its verdicts back, many at a time."""

import functools
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.encoding import Encoding, encode, final_ownership, move_index
from plyforge.core.inference import Floats, empty_inputs, recent_positions
from plyforge.core.rollouts import UniformPolicy
from plyforge.errors import InputError
from plyforge.jit import Array, ArrayOf, Record, bind, field, kernel, offers
from plyforge.search.mcts import selection
from plyforge.search.mcts.guided import puct
from plyforge.search.mcts.guided.method import PuctConfig
from plyforge.search.mcts.guided.structs import WHOLLY_OWNED, CacheEntry, GuidedThread
from plyforge.search.mcts.guided.worth import sign_of
from plyforge.search.mcts.thread import thread_class

if TYPE_CHECKING:
    from plyforge.core.inference import NetworkOutput

_NEVER = 1 << 62
_LEAST_PRIOR, _LARGEST_OUTPUT = 1e-9, 1e9
_MOST_VERDICTS = 1 << 18
_MOST_BYTES_TO_GLANCE = 256  # in a position; trying every move must cost far less than a network
_ABSENT = np.zeros((0, 0), np.float32)


class Oracle(Protocol):
    """A network, as far as a search needs one."""

    def evaluate(self, planes: Floats, extras: Floats) -> "NetworkOutput": ...


class LeafBatch:
    """An array of scouts, and the network's inputs for as many leaves."""

    def __init__(
        self,
        game: CompiledGame,
        encoding: Encoding,
        method: PuctConfig,
        size: int,
        policy: Record | None = None,
    ) -> None:
        self.encoding, self.evaluations = encoding, 0
        self._encoder, self._policy = encoding.encoder(), policy or UniformPolicy()
        # The same size on every board of a game, so that one compile serves them all.
        cells = max(game.max_moves, encoding.cells) if self._counts_points else 0
        parts = (game.Position, type(self._encoder), type(self._policy))
        self.Scout = _scout_class(*parts, game.max_moves, encoding.history, cells)
        self.scouts: Any = np.zeros(size, self.Scout._dtype)
        self._equip(method, game.Position._dtype.itemsize <= _MOST_BYTES_TO_GLANCE)
        self._planes, self._extras = empty_inputs(encoding, size)
        self._flat_planes = self._planes.reshape(size, encoding.planes, -1)
        self._spare_plane = np.zeros(encoding.cells, np.float32)
        turns = encoding.symmetries
        self._cells = np.array([turn.cells for turn in turns], np.int64)
        self._moves = np.array([turn.inverse().moves for turn in turns], np.int64)

        scouts, rows, table = ArrayOf(self.scouts.dtype), ArrayOf(), ArrayOf(dimensions=2)
        floats = [ArrayOf(np.dtype(np.float32), dimensions) for dimensions in range(5)]
        self._describe = _describe.entry(scouts, rows, floats[4], floats[2])
        self._turn = _turn.entry(scouts, rows, floats[3], table, floats[1])
        self._read = _read.entry(scouts, rows, *[floats[2]] * 4, table, table)

    @property
    def _counts_points(self) -> bool:
        return offers(self._encoder, final_ownership)

    def _equip(self, method: PuctConfig, is_small: bool) -> None:
        scouts = self.scouts
        for name, value in asdict(method).items():
            scouts["method"][name] = value
        scouts["encoder"] = np.frombuffer(self._encoder._memory, self._encoder._dtype)
        scouts["policy"] = np.frombuffer(self._policy._memory, self._policy._dtype)
        by_margin = self._counts_points and method.score_weight + method.score_swing > 0
        scouts["by_margin"], scouts["glances"] = by_margin, is_small and not by_margin
        scouts["turn_count"] = len(self.encoding.symmetries) if method.symmetries else 1
        scouts["cells"], scouts["expand"], scouts["lines"] = self.encoding.cells, _NEVER, 1

    def track_ownership(self) -> None:
        self.scouts["owned_cells"] = self.encoding.cells if self._counts_points else 0

    def new_cache(self, megabytes: int) -> Any:
        """A cache for these scouts' verdicts. With no memory it is never read."""
        verdict = self.scouts.dtype["verdict"]
        self.scouts["uses_cache"] = megabytes > 0
        return np.zeros(min(megabytes * 2**20 // verdict.itemsize + 1, _MOST_VERDICTS), verdict)

    def place(self, which: slice, state: CompiledState) -> None:
        """Make `state` the root of some scouts. Their `past` is the caller's to fill."""
        recent, scouts = recent_positions(state, self.encoding.history), self.scouts[which]
        as_bytes = np.dtype((np.void, recent.itemsize))  # far quicker than field by field
        scouts["earlier"].view(as_bytes)[:, : len(recent)] = recent.view(as_bytes)
        scouts["earlier_count"], scouts["known"] = len(recent), len(state.past)

    def judge(self, network: Oracle, rows: Any) -> None:
        """Give the waiting scouts with these numbers their verdicts."""
        planes, extras = self._planes[: len(rows)], self._extras[: len(rows)]
        planes.fill(0)
        extras.fill(0)
        self._describe(self.scouts, rows, planes, extras)
        self._turn(self.scouts, rows, self._flat_planes, self._cells, self._spare_plane)
        said = network.evaluate(planes, extras)
        heads = [
            _ABSENT if head is None else np.ascontiguousarray(head, np.float32)
            for head in (said.policy, said.value, said.score, said.ownership)
        ]
        self._check(heads, len(rows))
        self._read(self.scouts, rows, *heads, self._moves, self._cells)
        self.evaluations += len(rows)

    def _check(self, heads: list[Floats], count: int) -> None:
        """Kernels check no bounds."""
        widths = (self.encoding.policy_size, 3, 2, self.encoding.cells)
        for head, width in zip(heads, widths, strict=True):
            if head is not _ABSENT and head.shape != (count, width):
                raise InputError(
                    f"the network does not fit the encoding {self.encoding.name!r}: "
                    f"one of its outputs has the shape {head.shape}, not {(count, width)}"
                )


@functools.cache
def _scout_class(
    position: type[Record],
    encoder: type[Record],
    policy: type[Record],
    max_moves: int,
    history: int,
    cells: int,
) -> type[GuidedThread]:
    verdict = CacheEntry._with_fields(
        priors=field(np.float32, max_moves), owners=field(np.int8, cells)
    )
    sized = thread_class(policy, max_moves, GuidedThread)._with_fields(
        encoder=field(encoder),
        earlier=field(position, history),
        line=field(position, history),
        verdict=field(verdict),
        weights=field(float, max_moves),
        owned=field(int, cells),
        counted=field(np.float32, cells),
    )
    return bind(sized, {selection.select: puct.select})


@kernel(release_gil=True)
def _describe(scouts: Array[GuidedThread], rows: Array[int], planes: Any, extras: Any) -> None:
    for row in range(len(rows)):
        scout = scouts[rows[row]]
        line = scout.line[len(scout.line) - scout.line_length :]
        encode(scout.encoder, line, scout.out.moves[: scout.count], planes[row], extras[row])


@kernel
def _turn(
    scouts: Array[GuidedThread], rows: Array[int], planes: Any, cells: Any, spare: Any
) -> None:
    for row in range(len(rows)):
        turn = scouts[rows[row]].turn
        for number in range(len(planes[row]) if turn else 0):
            plane, sources = planes[row][number], cells[turn]
            for cell in range(len(spare)):
                spare[cell] = plane[cell]
            for cell in range(len(spare)):
                plane[cell] = spare[sources[cell]]


@kernel(release_gil=True)
def _read(
    scouts: Array[GuidedThread],
    rows: Array[int],
    policy: Any,
    value: Any,
    score: Any,
    ownership: Any,
    moves: Any,
    cells: Any,
) -> None:
    """Make verdicts of a network's outputs: turned back, the first side's, and always finite."""
    for row in range(len(rows)):
        scout = scouts[rows[row]]
        verdict, pos = scout.verdict, scout.line[len(scout.line) - 1]
        sign = sign_of(contract.to_move(pos))
        _read_priors(scout, pos, policy[row], moves[scout.turn])
        verdict.value = sign * _bounded(value[row][0] - value[row][2], 1.0) if len(value) else 0.0
        verdict.lead = sign * _bounded(score[row][0], _LARGEST_OUTPUT) if len(score) else 0.0
        verdict.spread = _bounded(score[row][1], _LARGEST_OUTPUT) if len(score) else 0.0
        for cell in range(scout.owned_cells if len(ownership) else 0):
            owner = sign * WHOLLY_OWNED * _bounded(ownership[row][cell], 1.0)
            verdict.owners[cells[scout.turn][cell]] = math.floor(owner + 0.5)


@kernel
def _read_priors(scout: GuidedThread, pos: Any, logits: Array[float], turned: Array[int]) -> None:
    """The softmax over the legal moves alone."""
    priors, most, total = scout.verdict.priors, -math.inf, 0.0
    for offset in range(scout.count):
        index = turned[move_index(scout.encoder, pos, scout.out.moves[offset])]
        priors[offset] = _bounded(logits[index], _LARGEST_OUTPUT)
        most = max(most, priors[offset])
    for offset in range(scout.count):
        priors[offset] = math.exp(priors[offset] - most)
        total += priors[offset]
    for offset in range(scout.count):
        priors[offset] = max(priors[offset] / total, _LEAST_PRIOR)


@kernel
def _bounded(number: float, limit: float) -> float:
    return 0.0 if math.isnan(number) else max(-limit, min(number, limit))
