"""A game as a Gymnasium environment, in which one agent plays against an opponent."""

import copy
from random import Random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from plyforge.core.game import SIDES, Game, Outcome, Side, State
from plyforge.envs.live_game import RENDER_MODES, LiveGame
from plyforge.envs.opponent import EnvOpponent, OpponentSource
from plyforge.envs.settings import MAX_RESTARTS, NO_TURN, rewards_of
from plyforge.errors import GameOverError, InputError

Observation = NDArray[np.float32]


class LegalActions(gymnasium.spaces.Discrete):  # which in Gymnasium 1.2 is not generic
    """An action space whose `sample`, unless it is given a mask, is one of the legal actions."""

    legal: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> np.int64:
        is_free = mask is None and probability is None
        return super().sample(self.legal if is_free else mask, probability)


class GymnasiumEnv(gymnasium.Env[Observation, np.int64]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    action_space: LegalActions

    def __init__(
        self,
        game: Game,
        opponent: OpponentSource,
        side: Side | None,
        max_plies: int,
        render_mode: str | None,
    ) -> None:
        """With no `side`, the agent's is drawn for each game."""
        self._live = LiveGame(game, max_plies, render_mode)
        self._opponent = EnvOpponent(opponent, game)
        self._wanted_side, self._is_playing = side, False
        self.side: Side = side or "first"
        self.render_mode = render_mode
        self.observation_space = self._live.observation_space()
        self.action_space = LegalActions(game.action_count)

        def another(**options: Any) -> GymnasiumEnv:
            """Gymnasium's `make` would deep-copy the opponent if it were one of the options."""
            settings: Any = {"side": side, "max_plies": max_plies, "render_mode": render_mode}
            return GymnasiumEnv(game, opponent, **(settings | options))

        # An opponent may search by the clock or keep a generator of its own, which no seed repeats.
        self.spec = EnvSpec("plyforge/Game-v0", another, nondeterministic=True)

    @property
    def game_state(self) -> State:
        """The game so far."""
        return self._live.state

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that sb3-contrib's `MaskablePPO` asks for."""
        return self._live.mask.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._is_playing = False
        rng = Random(int(self.np_random.integers(2**62)))
        if seed is not None:
            self._opponent.reseed(rng.getrandbits(62))
        for _ in range(MAX_RESTARTS):  # the dice or the opponent may end a game before its turn
            self.side = self._wanted_side or rng.choice(SIDES)
            self._opponent.new_game()
            self._live.restart(rng)
            if self._replies(self._live) is None and not self._live.is_over:
                self._is_playing = True
                return self._observed()
        raise InputError(NO_TURN)

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._is_playing:
            raise GameOverError(f"cannot play action {action}: no game is on, so call reset()")
        live = copy.copy(self._live)  # so that nothing changes if the opponent fails
        live.play(live.move_of(action))
        outcome = self._replies(live)
        self._live, self._is_playing = live, outcome is None and not live.is_over
        observation, info = self._observed()
        if outcome is not None:
            info["outcome"] = outcome
        reward = rewards_of(outcome)[SIDES.index(self.side)]
        return observation, reward, outcome is not None, outcome is None and live.is_over, info

    def _replies(self, live: LiveGame) -> Outcome | None:
        """Let the opponent move until it is the agent's turn. Returns the outcome, if there is one.

        It replies even at the move limit, so that the last observation is from the agent's side.
        """
        while live.state.outcome is None and live.state.to_move != self.side:
            move = self._opponent.choose(live.state)
            if move is None:
                return Outcome(self.side, "resignation")
            live.play(move)
            if live.is_truncated:
                break
        # A player of Go passes with dead stones on the board, so count as a tournament does.
        return live.state.outcome and live.state.settle().outcome

    def _observed(self) -> tuple[Observation, dict[str, Any]]:
        mask = self._live.mask.astype(np.int8)
        self.action_space.legal = mask.copy()
        if self.render_mode == "human":
            self.render()
        return self._live.observation(), {"action_mask": mask}

    def render(self) -> Any:
        return self._live.render()

    def close(self) -> None:
        self._opponent.close()
