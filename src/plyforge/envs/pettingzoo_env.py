"""A game as a PettingZoo environment, in which two agents take turns."""

from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from plyforge.core.game import SIDES, Game, State
from plyforge.envs.live_game import RENDER_MODES, LiveGame
from plyforge.envs.settings import MAX_RESTARTS, NO_TURN, rewards_of
from plyforge.errors import InputError

_AGENT_OF = dict(zip(SIDES, ("player_0", "player_1"), strict=True))


class PettingZooEnv(AECEnv):
    def __init__(self, game: Game, max_plies: int, render_mode: str | None) -> None:
        super().__init__()
        self._live, self._rng = LiveGame(game, max_plies, render_mode), Random()
        self.render_mode = render_mode
        self.metadata = {
            "name": f"plyforge_{game.name}",
            "render_modes": RENDER_MODES,
            "is_parallelizable": False,
        }
        self.possible_agents = list(_AGENT_OF.values())
        self.action_spaces, self.observation_spaces = {}, {}
        for agent in self.possible_agents:
            mask = spaces.Box(0, 1, (game.action_count,), np.int8)
            self.action_spaces[agent] = spaces.Discrete(game.action_count)
            self.observation_spaces[agent] = spaces.Dict(
                observation=self._live.observation_space(), action_mask=mask
            )
        self._begin_game()

    @property
    def game_state(self) -> State:
        """The game so far."""
        return self._live.state

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = Random(int(seed))
        self._begin_game()
        if self.render_mode == "human":
            self.render()

    def _begin_game(self) -> None:
        for _ in range(MAX_RESTARTS):  # the first rolls may end a game by themselves
            self._live.restart(self._rng)
            if not self._live.is_over:
                break
        else:
            raise InputError(NO_TURN)
        self.agents = self.possible_agents.copy()
        self.agent_selection = _AGENT_OF[self._live.state.to_move]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Any]:
        """Both agents see the board as the side to move does, but only that side has actions."""
        live = self._live
        mask = live.mask.astype(np.int8)
        if agent != self.agent_selection or live.is_over:
            mask[:] = 0
        return {"observation": live.observation(), "action_mask": mask}

    def state(self) -> Any:
        return self._live.observation()

    def step(self, action: Any) -> None:
        live = self._live
        if live.is_over and self.agents:
            self._was_dead_step(action)
            return
        live.play(live.move_of(action))
        self.agent_selection = _AGENT_OF[live.state.to_move]
        if live.is_over:
            self.rewards = dict(zip(self.agents, rewards_of(live.state.outcome), strict=True))
            self.terminations = dict.fromkeys(self.agents, not live.is_truncated)
            self.truncations = dict.fromkeys(self.agents, live.is_truncated)
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return self._live.render()

    def close(self) -> None:
        """There is nothing to release."""
