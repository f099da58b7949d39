"""Self-play from Python: loading games into slots, calling the network, and collecting episodes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING
from plyforge.core.encoding import Encoding
from plyforge.core.inference import NetworkEvaluator
from plyforge.core.rng import mix
from plyforge.jit import ArrayOf, announcing, signed
from plyforge.search.mcts.guided.batch import LeafBatch
from plyforge.search.mcts.guided.structs import GuidedNode
from plyforge.search.mcts.selfplay import slots
from plyforge.search.mcts.selfplay.slots import NOBODY, GameSlot, SelfPlayConfig, Termination
from plyforge.search.mcts.thread import MAX_DEPTH, SHARED_WORDS
from plyforge.search.records import as_record, views_of

Starts = Callable[[int], CompiledState]
"""Gives the first state of the game with each number."""

_TREES_MEGABYTES = 1024  # for all the games together, and touched only as far as they need
_CACHE_MEGABYTES = 64


@dataclass(frozen=True, eq=False)
class Episode:
    """One game. `codes`, `movers`, `values` and `full` have an item for each move.

    A roll of dice is a move too, whose mover is CHANCE, and which has no value and no search.

    The policy target of move `i` is `weights[offsets[i] : offsets[i + 1]]`, and the same slice of
    `indices` says where those are in the policy. It lists every legal move if the search was
    `full`, and else none. Checkpoints store unfinished games under these names.
    """

    number: int
    start: CompiledState
    codes: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    movers: NDArray[np.int8] = field(default_factory=lambda: np.zeros(0, np.int8))
    values: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    """The search's value for the mover, from -1 to 1."""
    full: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    offsets: NDArray[np.int32] = field(default_factory=lambda: np.zeros(1, np.int32))
    indices: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    result: int = ONGOING
    ending: Termination = "rules"
    would_resign: int = NOBODY
    """In a game that is played out, the side that would have resigned first."""

    def final(self) -> CompiledState:
        state = self.start
        for code in self.codes.tolist():
            state = state.play_code(code)
        return state


class SelfPlay:
    """Plays the games with the numbers from `started` up to `games`, `width` of them at once.

    Between calls of `play` nothing is kept but `started` and `unfinished`, so a new engine that is
    given those two goes on exactly as this one would.
    """

    def __init__(
        self,
        game: CompiledGame,
        encoding: Encoding,
        config: SelfPlayConfig,
        width: int,
        seed: int,
        starts: Starts,
        games: float = math.inf,
    ) -> None:
        self.started = 0
        self.unfinished: list[Episode] = []
        self._config, self._seed, self._starts, self._games = config, signed(seed), starts, games
        self._slot_array: Any = np.zeros(width, GameSlot._dtype)
        self._slots = views_of(self._slot_array, GameSlot)
        expansions = 4 * max(config.simulations, config.fast_simulations) + 8
        affordable = _TREES_MEGABYTES * 2**20 // (width * GuidedNode._dtype.itemsize)
        tree_size = max(min(expansions * game.max_moves, affordable), 8 * game.max_moves)
        self._trees = np.empty((width, tree_size), GuidedNode._dtype)
        self._plies = np.zeros((width, config.max_plies), slots.PlyEntry._dtype)
        max_targets = config.max_plies * game.max_moves
        self._targets = np.empty((width, max_targets), slots.TargetEntry._dtype)
        self._waiting = np.zeros(width, np.int64)
        self._shared = np.zeros((width, SHARED_WORDS), np.int64)
        self._pasts: list[Any] = [None] * width
        self._playing: dict[int, Episode] = {}  # by slot, each as it was when it was loaded
        self._networks: dict[int, NetworkEvaluator] = {}  # by generation
        with announcing(f"self-play for {game.name}"):
            self.leaves = LeafBatch(
                game, encoding, config.search, width, tracks_ownership=config.settled > 0
            )
            self._arguments: list[Any] = [
                self._slot_array,
                self.leaves.array,
                self._trees,
                self.leaves.new_cache(_CACHE_MEGABYTES),
                self._plies,
                self._targets,
                self._waiting,
            ]
            kinds = [ArrayOf(array.dtype, array.ndim) for array in self._arguments]
            self._advance = slots.advance.entry(*kinds)
        for number, thread in enumerate(self.leaves.threads):
            self._slots[number].config = as_record(config)
            thread.shared_address = self._shared[number].ctypes.data
            thread.tree_limit = tree_size - (1 + game.has_chance) * game.max_moves

    def play(
        self,
        *networks: NetworkEvaluator,
        moves: float = math.inf,
        stop: Callable[[], bool] | None = None,
    ) -> Iterator[Episode]:
        """Yield games as they end, until at least `moves` more moves are played, or `stop()`.

        With two networks, the first has the first side in the games with even numbers.
        """
        self._networks = dict(enumerate(networks, max(self._networks, default=0) + 1))
        played = self._slot_array["moves_played"]
        last_move = played.sum() + moves
        for number in range(len(self._slots)):
            self._load_next(number)
        try:
            while self._playing and played.sum() < last_move and not (stop and stop()):
                yield from self._step()
        finally:
            for slot in self._slots:
                slot.result, slot.termination = ONGOING, 0
            self.unfinished[:0] = map(self._unload, sorted(self._playing))

    def _step(self) -> Iterator[Episode]:
        """Evaluate one batch of leaves, and yield the games that have ended."""
        count, finished = self._advance(*self._arguments)
        rows = waiting = self._waiting[:count]
        for generation, network in self._networks.items():
            if len(self._networks) > 1:
                rows = waiting[self.leaves.array["generation"][waiting] == generation]
            if len(rows):
                self.leaves.evaluate(network, rows)
        if finished:
            for number in np.flatnonzero(self._slot_array["stage"] == slots.GAME_OVER).tolist():
                episode = self._unload(number)
                self._load_next(number)
                yield episode

    def _load_next(self, number: int) -> None:
        """Fill a slot with an unfinished game, or else a new one, or else leave it empty."""
        slot = self._slots[number]
        if self.unfinished:
            episode = self.unfinished.pop(0)
        elif self.started < self._games:
            episode = Episode(self.started, self._starts(self.started))
            self.started += 1
        else:
            slot.stage, slot.needs_network = slots.EMPTY, False
            return
        self._playing[number], slot.stage, slot.needs_network = episode, slots.NEW_GAME, False
        slot.seed = mix(signed(mix(self._seed) + episode.number))
        generations = list(self._networks)
        slot.generations = [generations[(episode.number + s) % len(generations)] for s in range(2)]
        slot.result, slot.termination, slot.would_resign = ONGOING, 0, episode.would_resign
        slot.ply, slot.target_count = len(episode.codes), len(episode.indices)
        plies, targets = self._entries(number)
        plies["code"], plies["mover"] = episode.codes, episode.movers
        plies["value"], plies["is_full"] = episode.values, episode.full
        plies["target_end"] = episode.offsets[1:]
        targets["index"], targets["weight"] = episode.indices, episode.weights
        room = self._config.max_plies + MAX_DEPTH
        self._pasts[number] = self.leaves.set_root(slice(number, number + 1), episode.final(), room)

    def _unload(self, number: int) -> Episode:
        slot, episode = self._slots[number], self._playing.pop(number)
        plies, targets = self._entries(number)
        return replace(
            episode,
            codes=plies["code"].copy(),
            movers=plies["mover"].copy(),
            values=plies["value"].copy(),
            full=plies["is_full"].copy(),
            offsets=np.insert(plies["target_end"], 0, 0),
            indices=targets["index"].copy(),
            weights=targets["weight"].copy(),
            result=slot.result,
            ending=slots.TERMINATIONS[slot.termination],
            would_resign=slot.would_resign if slot.ply else NOBODY,
        )

    def _entries(self, number: int) -> tuple[Any, Any]:
        """The moves and policy targets of a slot's game, as views."""
        slot = self._slots[number]
        return self._plies[number, : slot.ply], self._targets[number, : slot.target_count]


def match_score(episodes: Sequence[Episode]) -> float:
    """The points of the first of two networks: 1 for a win and a half for a draw."""
    return sum(
        0.5 if game.result == DRAW else float(game.result == FIRST_WINS + game.number % 2)
        for game in episodes
    )
