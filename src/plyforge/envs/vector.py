"""Many games of one kind, stepped together in compiled code."""

import math
import os
import secrets
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plyforge.core import contract
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game, State
from plyforge.core.memory import require_memory
from plyforge.core.rng import mix
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.envs import slots
from plyforge.envs.settings import MAX_PLIES, checked_number
from plyforge.errors import IllegalMoveError, InputError, OptionError
from plyforge.games.array_codecs import CompiledCodec
from plyforge.games.catalog import as_game
from plyforge.jit import ArrayOf, signed

# Waking a thread takes about as long as writing this much of the observations.
_BYTES_WORTH_A_THREAD = 2**21
_CHUNKS_A_THREAD = 8


class VectorEnv:
    """`count` games that each take one move a step. A finished game starts again by itself.

    The arrays have a row for each game. Every step writes over them, and over the two that it
    returns, so copy what you keep. Dice are rolled inside a step, so a side is always to move. The
    same `seed` and actions give the same games, whatever the number of `threads`. A game that
    reaches `max_plies` is drawn, and `encoding` chooses the planes and actions, as for a state.
    """

    observation: NDArray[np.float32]
    """Each game's `State.observation`."""
    legal_mask: NDArray[np.bool_]
    """Each game's `State.legal_mask`."""
    to_move: NDArray[np.int64]
    """0 where the first side is to move, and 1 where the second is."""
    truncated: NDArray[np.bool_]
    """Which of the games that the last step ended were cut short by `max_plies`."""

    def __init__(
        self,
        game: Game | str | os.PathLike[str],
        count: int,
        *,
        seed: int | None = None,
        threads: int | None = None,
        max_plies: int = MAX_PLIES,
        encoding: str | None = None,
    ) -> None:
        self.game = game = as_game(game)
        if not isinstance(game, CompiledGame):
            raise OptionError(
                f"{game.name} has plain Python rules, and VectorEnv needs compiled ones: "
                "derive its Position from plyforge.rules.Record"
            )
        count = checked_number("VectorEnv", "count", count, low=1)
        max_plies = checked_number("VectorEnv", "max_plies", max_plies, low=1)
        codec, self._encoding = game._codec(encoding), encoding
        assert isinstance(codec, CompiledCodec)
        self._starts = list(map(game.position, game.description.random_starts())) or [game.start()]
        self._allocate(codec, count, max_plies)

        if threads is None:
            worthwhile = max(self.observation.nbytes // _BYTES_WORTH_A_THREAD, 1)
            threads = min(worthwhile, usable_cores(), MAX_THREADS)
        threads = checked_number("VectorEnv", "threads", threads, low=1, high=MAX_THREADS)
        self._observers = [codec.new_observer() for _ in range(min(threads, count))]
        self._pool = ThreadPoolExecutor(threads, "plyforge-env")  # which starts none until asked
        self._queue[slots.CHUNK] = math.ceil(count / (threads * _CHUNKS_A_THREAD))

        kinds = [ArrayOf(array.dtype, array.ndim) for array in self._arguments]
        with game.compiling("the environment"):
            self._step_games = slots.step_games.entry(type(self._observers[0]), *kinds)
            self._choose_moves = slots.choose_moves.entry(ArrayOf(self._slots.dtype), ArrayOf())
        self.reset(secrets.randbits(62) if seed is None else seed)

    def _allocate(self, codec: CompiledCodec, count: int, max_plies: int) -> None:
        game, shape = codec.game, codec.observation_shape
        slot = slots.empty_slot(game.Position, codec.encoding, game.max_moves)
        sees_history = game.constants.repetitions > 0 or contract.drop_repeats in game.hooks
        keys = max_plies if sees_history else 0
        each = 4 * math.prod(shape) + codec.action_count + len(bytes(slot)) + 8 * (max_plies + keys)
        what = f"an environment ({count:,} games, max_plies={max_plies})"
        require_memory(count * each / 2**20, what)

        self.observation = np.zeros((count, *shape), np.float32)
        self.legal_mask = np.zeros((count, codec.action_count), np.bool_)
        self.to_move = np.zeros(count, np.int64)
        self.truncated = np.zeros(count, np.bool_)
        self._rewards, self._done = np.zeros(count, np.float32), np.zeros(count, np.bool_)
        self._actions, self._queue = np.zeros(count, np.int64), np.zeros(2, np.int64)
        self._slots: Any = np.frombuffer(bytes(slot), slot._dtype).repeat(count)
        self._moves = np.zeros((max_plies, count), np.int64)
        starts = bytearray().join(start._memory for start in self._starts)
        self._arguments: tuple[NDArray[Any], ...] = (
            self._queue,
            self._slots,
            np.frombuffer(starts, game.Position._dtype),
            self._moves,
            np.zeros((count, keys), np.int64),
            self.observation[:],  # views, whose shapes a user cannot change
            self.observation.reshape(count, -1),
            self.legal_mask[:],
            self.to_move[:],
            self._rewards[:],
            self._done[:],
            self.truncated[:],
        )

    def __len__(self) -> int:
        return len(self._slots)

    def reset(self, seed: int | None = None) -> None:
        """Start every game again. Without a `seed`, the random numbers go on as they were."""
        if seed is not None:
            if not isinstance(seed, int | np.integer):
                raise OptionError(f"VectorEnv: seed must be a whole number, not {seed!r}")
            self._slots["chance"]["seed"] = mix(signed(int(seed))) + np.arange(len(self))
        self._slots["chosen"] = contract.NO_MOVE
        self._run()

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Play an action in each game. Returns the rewards of the sides that moved, and `done`.

        A reward is 1 for a win, -1 for a loss, and otherwise 0. Where `done` is true the arrays
        already show the next game. If any action is illegal, no game changes.
        """
        self._require_whole()
        given = np.asarray(actions)
        if given.shape != self._actions.shape:
            raise InputError(
                f"the actions must have the shape ({len(self)},), one a game, not {given.shape}"
            )
        if given.dtype.kind not in "iu":
            raise InputError(f"the actions must be integers, not {given.dtype} such as {given[0]}")
        self._actions[:] = given
        if (number := self._choose_moves(self._slots, self._actions)) != slots.ALL_LEGAL:
            try:
                self.state(number).move_of(given[number], self._encoding)
            except IllegalMoveError as error:
                raise IllegalMoveError(f"game {number}: {error}") from None
        self._run()
        return self._rewards, self._done

    def state(self, number: int) -> State:
        """One game as a `State`, with all its moves, to show, record or give to a player."""
        self._require_whole()
        number = checked_number("VectorEnv", "a game's number", number, low=0, high=len(self) - 1)
        slot = self._slots[number]
        state = self._starts[int(slot["start"])]
        for code in self._moves[: slot["plies"], number].tolist():
            state = state.play_code(code)
        return state

    def _run(self) -> None:
        """Step the games on this thread, with the help of any others."""
        self._is_whole, self._queue[slots.NEXT] = False, 0
        own, *others = self._observers
        helpers = []
        try:
            for observer in others:
                helpers.append(
                    self._pool.submit(self._step_games, observer._memory, *self._arguments)
                )
            self._step_games(own._memory, *self._arguments)
        finally:
            # One that has not begun is not waited for. In a forked process it never would begin.
            helpers = [helper for helper in helpers if not helper.cancel()]
            if helpers:
                wait(helpers)
        for helper in helpers:
            helper.result()
        self._is_whole = True

    def _require_whole(self) -> None:
        if not self._is_whole:
            raise InputError("the last step was left half done by an exception: call reset()")

    def __repr__(self) -> str:
        return f"<VectorEnv of {len(self)} games of {self.game.spec}>"
