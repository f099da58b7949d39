"""One game in progress, as the PettingZoo and Gymnasium environments both need it."""

from random import Random
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from plyforge.core.dice import plies_since
from plyforge.core.game import Game, State
from plyforge.core.options import unknown
from plyforge.errors import GameOverError

RENDER_MODES = ["ansi", "human"]


class LiveGame:
    """It rolls the dice, counts the plies, and numbers the legal moves of each state once."""

    state: State
    is_truncated: bool
    is_over: bool
    mask: NDArray[np.bool_]

    def __init__(self, game: Game, max_plies: int, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render mode", str(render_mode), RENDER_MODES)
        self.game = game
        self._max_plies, self._render_mode = max_plies, render_mode
        self.restart(Random())

    def observation_space(self) -> spaces.Space[Any]:
        """No encoding states its range, so this takes in every finite number."""
        most = float(np.finfo(np.float32).max)
        return spaces.Box(-most, most, self.game.observation_shape, np.float32)

    def restart(self, rng: Random) -> None:
        self._rng = rng
        self._arrive(self.game.random_start(rng), 0)

    def move_of(self, action: SupportsIndex) -> str:
        if self.is_over:
            raise GameOverError(f"cannot play action {action}: the game is over, so call reset()")
        return self.state._move_among(self._actions, action)

    def play(self, move: str) -> None:
        self._arrive(self.state.play(move), self._plies + 1)

    def _arrive(self, state: State, plies: int) -> None:
        if self.game.has_chance:
            before, state = state, state.after_rolls(self._rng)
            plies += len(plies_since(before, state))
        self._actions, self.mask = self.game._codec().actions(state)
        self.state, self._plies = state, plies
        self.is_truncated = plies >= self._max_plies and bool(self._actions)
        self.is_over = self.is_truncated or not self._actions

    def observation(self) -> NDArray[np.float32]:
        return self.game._codec().observation(self.state)

    def render(self) -> Any:
        """The board as text in the mode "ansi". In the mode "human" it is printed."""
        if self._render_mode == "human":
            print(self.state)
        return str(self.state) if self._render_mode == "ansi" else None
