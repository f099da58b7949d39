"""Seating games at the tables, calling the network for them, and taking them away when over."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING
from plyforge.core.encoding import Encoding
from plyforge.core.rng import mix
from plyforge.jit import ArrayOf, announcing, signed
from plyforge.search.mcts.guided.batch import LeafBatch, Oracle
from plyforge.search.mcts.guided.structs import GuidedNode
from plyforge.search.mcts.selfplay import tables
from plyforge.search.mcts.selfplay.episodes import NOBODY, Episode, SelfPlayConfig
from plyforge.search.mcts.selfplay.tables import OVER, SEATED, VACANT, GameSlot, Ply, TargetEntry
from plyforge.search.mcts.thread import MAX_DEPTH, SHARED_WORDS

Starts = Callable[[int], CompiledState]

_TREES_MEGABYTES = 1024  # for all the games together, and touched only as far as they need
_CACHE_MEGABYTES = 64


class SelfPlay:
    """Plays `width` games in step. `starts` gives the first state of the game with each number.

    Between calls of `play` nothing is kept but `unfinished()` and `started`, so an engine that
    is given those by `resume` goes on exactly as this one would.
    """

    def __init__(
        self,
        game: CompiledGame,
        encoding: Encoding,
        regime: SelfPlayConfig,
        width: int = 128,
        seed: int = 0,
        starts: Starts | None = None,
    ) -> None:
        self.started = 0
        self._starts = starts or (lambda number: game.start())
        self._hall = _GameBatch(game, encoding, regime, width, seed)
        self._paused: list[Episode] = []

    @property
    def evaluations(self) -> int:
        return self._hall.batch.evaluations

    @property
    def simulations(self) -> int:
        return int(self._hall.batch.scouts["simulations"].sum())

    @property
    def moves(self) -> int:
        return int(self._hall.tables["moves_played"].sum())

    def unfinished(self) -> list[Episode]:
        return list(self._paused)

    def resume(self, unfinished: Sequence[Episode], started: int) -> None:
        self._paused, self.started = list(unfinished), started

    def play(
        self,
        network: Oracle,
        games: int | None = None,
        moves: int | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> Iterator[Episode]:
        """Yield games as they end, until at least `games` have, `moves` are played, or `stop()`."""
        hall, finished = self._hall, 0
        last_move = math.inf if moves is None else self.moves + moves
        paused = iter(self._paused)
        hall.open([network], itertools.chain(paused, self._new_games()))
        try:
            while games is None or finished < games:
                if (moves is not None and self.moves >= last_move) or (stop and stop()):
                    break
                for episode in hall.step():
                    finished += 1
                    yield episode
        finally:
            self._paused = [*hall.close(), *paused]

    def _new_games(self) -> Iterator[Episode]:
        while True:
            episode = _unplayed(self.started, self._starts(self.started))
            self.started += 1
            yield episode


def play_match(
    game: CompiledGame,
    encoding: Encoding,
    first_network: Oracle,
    second_network: Oracle,
    regime: SelfPlayConfig,
    games: int = 100,
    width: int = 64,
    seed: int = 0,
    starts: Starts | None = None,
    stop: Callable[[], bool] | None = None,
) -> list[Episode]:
    """Play a match. `first_network` has the first side in the games with even numbers.

    Each start is played twice. After `stop()` only the games that were over are returned.
    """
    hall = _GameBatch(game, encoding, regime, max(min(width, games), 1), seed)
    queue = (_unplayed(n, starts(n // 2) if starts else game.start()) for n in range(games))
    hall.open([first_network, second_network], queue)
    played: list[Episode] = []
    while len(played) < games and not (stop and stop()):
        played += hall.step()
    return sorted(played, key=lambda episode: episode.number)


def match_score(episodes: Sequence[Episode]) -> float:
    """The points of a duel's first network: 1 for a win and a half for a draw."""
    return sum(
        0.5 if game.result == DRAW else float(game.result == FIRST_WINS + game.number % 2)
        for game in episodes
    )


def _unplayed(number: int, start: CompiledState) -> Episode:
    return _episode(
        number, start, np.zeros(0, Ply._dtype), np.zeros(0, TargetEntry._dtype), GameSlot()
    )


def _episode(
    number: int, start: CompiledState, plies: Any, shares: Any, table: GameSlot
) -> Episode:
    offsets = np.zeros(len(plies) + 1, np.int32)
    offsets[1:] = plies["shares"]
    by_move = (plies[name].copy() for name in ("code", "mover", "value", "is_full"))
    codes, movers, values, full = by_move
    return Episode(
        *(number, start, codes, movers, values, full),
        *(offsets, shares["index"].copy(), shares["weight"].copy()),
        result=table.result,
        ending=tables.ENDINGS[table.ending],
        would_resign=table.would_resign if len(plies) else NOBODY,
    )


class _GameBatch:
    """The tables, and all the memory that their kernels work on."""

    def __init__(
        self, game: CompiledGame, encoding: Encoding, regime: SelfPlayConfig, width: int, seed: int
    ) -> None:
        self._seed, self._regime, self._max_moves = signed(seed), regime, game.max_moves
        self.tables: Any = np.zeros(width, GameSlot._dtype)
        for number in tables.REGIME_NUMBERS:
            self.tables["regime"][number.name] = getattr(regime, number.name)
        self._views = [GameSlot(row.data) for row in self.tables.view(np.uint8).reshape(width, -1)]
        self._trees = np.empty((width, self._tree_size(width)), GuidedNode._dtype)
        self._plies = np.zeros((width, regime.max_plies), Ply._dtype)
        self._shares = np.empty((width, regime.max_plies * game.max_moves), TargetEntry._dtype)
        self._waiting = np.zeros(width, np.int64)
        self._shared = np.zeros((width, SHARED_WORDS), np.int64)
        self._pasts: list[Any] = [None] * width
        self._seated: list[Episode | None] = [None] * width
        self._era = 0
        with announcing(f"self-play for {game.name}"):
            self.batch = LeafBatch(game, encoding, regime.search, width)
            self._cache = self.batch.new_cache(_CACHE_MEGABYTES)
            self._memory: tuple[Any, ...] = (
                self.tables,
                self.batch.scouts,
                self._trees,
                self._cache,
            )
            self._memory += (self._plies, self._shares, self._waiting)
            self._advance = tables.advance.entry(*(ArrayOf(a.dtype, a.ndim) for a in self._memory))
        if regime.settled:
            self.batch.track_ownership()
        self.batch.scouts["shared_address"] = [row.ctypes.data for row in self._shared]
        self.batch.scouts["full"] = self._trees.shape[1] - game.max_moves

    def _tree_size(self, width: int) -> int:
        expansions = 4 * max(self._regime.simulations, self._regime.fast_simulations) + 8
        affordable = _TREES_MEGABYTES * 2**20 // (width * GuidedNode._dtype.itemsize)
        return max(min(expansions * self._max_moves, affordable), 8 * self._max_moves)

    def open(self, networks: Sequence[Oracle], queue: Iterator[Episode]) -> None:
        """Seat the first games of a queue. With two networks, they take the sides in turn."""
        self._networks = dict(enumerate(networks, self._era + 1))
        self._era += len(networks)
        self._queue = queue
        for seat in range(len(self.tables)):
            self._seat_next(seat)

    def close(self) -> list[Episode]:
        """The games at the tables, as far as they have come."""
        self._queue = iter(())  # it refers to our owner, and that cycle would keep all this memory
        for table in self._views:
            table.result = table.ending = ONGOING
        return [self._episode(seat) for seat, game in enumerate(self._seated) if game is not None]

    def step(self) -> Iterator[Episode]:
        """Judge one batch of leaves, and yield the games that have ended."""
        count, over = self._advance(*self._memory)
        waiting = self._waiting[:count]
        for era, network in self._networks.items():
            is_alone = len(self._networks) == 1
            rows = waiting if is_alone else waiting[self.batch.scouts["era"][waiting] == era]
            if len(rows):
                self.batch.judge(network, rows)
        for seat in np.flatnonzero(self.tables["stage"] == OVER).tolist() if over else ():
            episode = self._episode(seat)
            self._seat_next(seat)
            yield episode

    def _episode(self, seat: int) -> Episode:
        table, game = self._views[seat], self._seated[seat]
        assert game is not None
        plies, shares = self._plies[seat, : table.ply], self._shares[seat, : table.shares]
        return _episode(game.number, game.start, plies, shares, table)

    def _seat_next(self, seat: int) -> None:
        table = self._views[seat]
        game = self._seated[seat] = next(self._queue, None)
        table.stage, table.is_waiting = VACANT if game is None else SEATED, False
        if game is None:
            return
        table.seed = mix(signed(mix(self._seed) + game.number))
        eras = list(self._networks)
        table.eras = [eras[(game.number + side) % len(eras)] for side in range(2)]
        table.result, table.ending, table.would_resign = ONGOING, 0, game.would_resign
        self._copy_moves(seat, game)
        state = game.final()
        self.batch.place(slice(seat, seat + 1), state)
        past = self._pasts[seat] = np.empty(
            len(state.past) + self._regime.max_plies + MAX_DEPTH, np.int64
        )
        past[: len(state.past)] = state.past
        self.batch.scouts["past_address"][seat] = past.ctypes.data

    def _copy_moves(self, seat: int, game: Episode) -> None:
        table = self._views[seat]
        table.ply, table.shares = len(game.codes), len(game.indices)
        if table.ply:
            plies, shares = self._plies[seat, : table.ply], self._shares[seat, : table.shares]
            plies["code"], plies["mover"], plies["value"] = game.codes, game.movers, game.values
            plies["is_full"], plies["shares"] = game.full, game.offsets[1:]
            shares["index"], shares["weight"] = game.indices, game.weights
