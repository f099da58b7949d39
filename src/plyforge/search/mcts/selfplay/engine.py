"""Self-play from Python: loading games into slots, calling the network, and collecting episodes."""

import itertools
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
from plyforge.search.mcts.selfplay.slots import (
    EMPTY,
    GAME_OVER,
    NEW_GAME,
    NOBODY,
    TERMINATIONS,
    GameSlot,
    PlyEntry,
    SelfPlayConfig,
    TargetEntry,
    Termination,
    advance,
)
from plyforge.search.mcts.thread import MAX_DEPTH, SHARED_WORDS, as_record, views_of

Starts = Callable[[int], CompiledState]
"""Gives the first state of the game with each number."""

_TREES_MEGABYTES = 1024  # for all the games together, and touched only as far as they need
_CACHE_MEGABYTES = 64


@dataclass(frozen=True, eq=False)
class Episode:
    """One game. `codes`, `movers`, `values` and `full` have an item for each move.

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
    """Plays `width` games at once.

    Between calls of `play` nothing is kept but `unfinished()` and `started`, so an engine that
    is given those by `resume` goes on exactly as this one would.
    """

    def __init__(
        self,
        game: CompiledGame,
        encoding: Encoding,
        config: SelfPlayConfig,
        width: int = 128,
        seed: int = 0,
        starts: Starts | None = None,
    ) -> None:
        self.started = 0
        self._starts = starts or (lambda number: game.start())
        self._games = _GameBatch(game, encoding, config, width, seed)
        self._paused: list[Episode] = []

    @property
    def evaluations(self) -> int:
        return self._games.leaves.evaluations

    def unfinished(self) -> list[Episode]:
        return list(self._paused)

    def resume(self, unfinished: Sequence[Episode], started: int) -> None:
        self._paused, self.started = list(unfinished), started

    def play(
        self,
        network: NetworkEvaluator,
        moves: float = math.inf,
        stop: Callable[[], bool] | None = None,
    ) -> Iterator[Episode]:
        """Yield games as they end, until at least `moves` more moves are played, or `stop()`."""
        games, paused = self._games, iter(self._paused)
        last_move = games.moves_played + moves
        games.open([network], itertools.chain(paused, self._new_games()))
        try:
            while games.moves_played < last_move and not (stop and stop()):
                yield from games.step()
        finally:
            self._paused = [*games.close(), *paused]

    def _new_games(self) -> Iterator[Episode]:
        while True:
            episode = Episode(self.started, self._starts(self.started))
            self.started += 1
            yield episode


def play_match(
    game: CompiledGame,
    encoding: Encoding,
    first_network: NetworkEvaluator,
    second_network: NetworkEvaluator,
    config: SelfPlayConfig,
    games: int = 100,
    width: int = 64,
    seed: int = 0,
    starts: Starts | None = None,
    stop: Callable[[], bool] | None = None,
) -> list[Episode]:
    """Play one network against another. `first_network` has the first side in the even games.

    Each start is played twice. After `stop()` only the games that were over are returned.
    """
    batch = _GameBatch(game, encoding, config, max(min(width, games), 1), seed)
    queue = (Episode(n, starts(n // 2) if starts else game.start()) for n in range(games))
    batch.open([first_network, second_network], queue)
    played: list[Episode] = []
    while len(played) < games and not (stop and stop()):
        played += batch.step()
    return sorted(played, key=lambda episode: episode.number)


def match_score(episodes: Sequence[Episode]) -> float:
    """The points of a match's first network: 1 for a win and a half for a draw."""
    return sum(
        0.5 if game.result == DRAW else float(game.result == FIRST_WINS + game.number % 2)
        for game in episodes
    )


class _GameBatch:
    """The game slots, and all the memory that their kernels work on."""

    def __init__(
        self, game: CompiledGame, encoding: Encoding, config: SelfPlayConfig, width: int, seed: int
    ) -> None:
        self._seed, self._config = signed(seed), config
        self._slot_array: Any = np.zeros(width, GameSlot._dtype)
        self._slots = views_of(self._slot_array, GameSlot)
        expansions = 4 * max(config.simulations, config.fast_simulations) + 8
        affordable = _TREES_MEGABYTES * 2**20 // (width * GuidedNode._dtype.itemsize)
        tree_size = max(min(expansions * game.max_moves, affordable), 8 * game.max_moves)
        self._trees = np.empty((width, tree_size), GuidedNode._dtype)
        self._plies = np.zeros((width, config.max_plies), PlyEntry._dtype)
        self._targets = np.empty((width, config.max_plies * game.max_moves), TargetEntry._dtype)
        self._waiting = np.zeros(width, np.int64)
        self._shared = np.zeros((width, SHARED_WORDS), np.int64)
        self._pasts: list[Any] = [None] * width
        self._episodes: list[Episode | None] = [None] * width
        self._generation = 0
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
            self._advance = advance.entry(*(ArrayOf(a.dtype, a.ndim) for a in self._arguments))
        for slot, thread, shared in zip(
            self._slots, self.leaves.threads, self._shared, strict=True
        ):
            slot.config = as_record(config)
            thread.shared_address, thread.tree_limit = (
                shared.ctypes.data,
                tree_size - game.max_moves,
            )

    @property
    def moves_played(self) -> int:
        return int(self._slot_array["moves_played"].sum())

    def open(self, networks: Sequence[NetworkEvaluator], queue: Iterator[Episode]) -> None:
        """Load the first games of a queue. Two networks swap sides from one game to the next."""
        self._networks = dict(enumerate(networks, self._generation + 1))
        self._generation += len(networks)
        self._queue = queue
        for number in range(len(self._slots)):
            self._load_next(number)

    def close(self) -> list[Episode]:
        """The games in the slots, as far as they have been played."""
        self._queue = iter(())  # it refers to our owner, and that cycle would keep all this memory
        for slot in self._slots:
            slot.result, slot.termination = ONGOING, 0
        return [self._unload(n) for n, episode in enumerate(self._episodes) if episode is not None]

    def step(self) -> Iterator[Episode]:
        """Evaluate one batch of leaves, and yield the games that have ended."""
        count, finished = self._advance(*self._arguments)
        rows = waiting = self._waiting[:count]
        for generation, network in self._networks.items():
            if len(self._networks) > 1:
                rows = waiting[self.leaves.array["generation"][waiting] == generation]
            if len(rows):
                self.leaves.evaluate(network, rows)
        if finished:
            for number in np.flatnonzero(self._slot_array["stage"] == GAME_OVER).tolist():
                episode = self._unload(number)
                self._load_next(number)
                yield episode

    def _load_next(self, number: int) -> None:
        slot = self._slots[number]
        episode = self._episodes[number] = next(self._queue, None)
        slot.stage, slot.needs_network = EMPTY if episode is None else NEW_GAME, False
        if episode is None:
            return
        slot.seed = mix(signed(mix(self._seed) + episode.number))
        generations = list(self._networks)
        slot.generations = [generations[(episode.number + s) % len(generations)] for s in range(2)]
        slot.result, slot.termination, slot.would_resign = ONGOING, 0, episode.would_resign
        slot.ply, slot.target_count = len(episode.codes), len(episode.indices)
        plies, targets = self._entries(number)
        plies["code"], plies["mover"], plies["value"] = (
            episode.codes,
            episode.movers,
            episode.values,
        )
        plies["is_full"], plies["target_end"] = episode.full, episode.offsets[1:]
        targets["index"], targets["weight"] = episode.indices, episode.weights
        room = self._config.max_plies + MAX_DEPTH
        self._pasts[number] = self.leaves.set_root(slice(number, number + 1), episode.final(), room)

    def _unload(self, number: int) -> Episode:
        slot, episode = self._slots[number], self._episodes[number]
        assert episode is not None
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
            ending=TERMINATIONS[slot.termination],
            would_resign=slot.would_resign if slot.ply else NOBODY,
        )

    def _entries(self, number: int) -> tuple[Any, Any]:
        """The moves and policy targets of a slot's game, as views."""
        slot = self._slots[number]
        return self._plies[number, : slot.ply], self._targets[number, : slot.target_count]
