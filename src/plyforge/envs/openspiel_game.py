"""A game as an OpenSpiel game. Rolls of dice, and the choice of a random start, are chance nodes.

OpenSpiel clones a state by deep-copying its attributes, and serialises it by pickling them. So a
state here keeps only a `State`, which is immutable, and a few numbers.
"""

import itertools
import re
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import IIGObserverForPublicInfoGame

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import SIDES, Game, State
from plyforge.envs.settings import MAX_PLIES, rewards_of
from plyforge.errors import IllegalMoveError, OptionError, RulesError

_MAX_PLAIN_OUTCOMES = 4096  # plain rules state no limit of their own
_registered: dict[str, tuple[Game, int]] = {}


def register(game: Game, max_plies: int) -> str:
    """Make a game known to `pyspiel.load_game`, if it is not yet, and return its name there."""
    words = ["plyforge", game.name, game.spec.removeprefix(game.origin.source)]
    words += [f"max_plies_{max_plies}"] if max_plies != MAX_PLIES else []
    stem = "_".join(re.findall(r"[a-zA-Z0-9]+", " ".join(words).replace(".py", "", 1)))
    # Two files may have one name, and one file may be loaded again after an edit.
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    name = next(n for n in names if _registered.get(n, (game, max_plies)) == (game, max_plies))
    if name not in _registered:
        game_type, info = _game_type(game, name), _game_info(game, max_plies)
        settings = {"rules": game, "game_type": game_type, "info": info}
        pyspiel.register_game(game_type, type(name, (SpielGame,), settings))
        _registered[name] = game, max_plies
    return name


def _max_outcomes(game: Game) -> int:
    most = game.max_moves if isinstance(game, CompiledGame) else _MAX_PLAIN_OUTCOMES
    return max(most if game.has_chance else 0, len(game.description.random_starts()))


def _game_type(game: Game, name: str) -> Any:
    kinds, modes = pyspiel.GameType, pyspiel.GameType.ChanceMode
    return pyspiel.GameType(
        short_name=name,
        long_name=f"{game.description.title} (plyforge)",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=modes.EXPLICIT_STOCHASTIC if _max_outcomes(game) else modes.DETERMINISTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=2,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={},
    )


def _game_info(game: Game, max_plies: int) -> Any:
    return pyspiel.GameInfo(
        num_distinct_actions=game.action_count,
        max_chance_outcomes=_max_outcomes(game),
        num_players=2,
        min_utility=-1.0,
        max_utility=1.0,
        utility_sum=0.0,
        max_game_length=max_plies,
    )


class SpielGame(pyspiel.Game):
    """`register` makes a subclass for each game, which has these three."""

    rules: Game
    game_type: Any
    info: Any

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        super().__init__(self.game_type, self.info, params or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return int(self.max_game_length()) if self.max_chance_outcomes() else 0

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if params:
            raise OptionError(f"an observation takes no parameters, but was given {params}")
        if iig_obs_type is None or (iig_obs_type.public_info and not iig_obs_type.perfect_recall):
            return SpielObserver(self.rules)
        return IIGObserverForPublicInfoGame(iig_obs_type, params)


class SpielState(pyspiel.State):
    """At a chance node, an action is an outcome's place in the list of them."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.game_state: State = game.rules.start()
        self._awaits_start = bool(game.rules.description.random_starts())
        self._plies_left: int = game.max_game_length()

    def is_terminal(self) -> bool:
        return self._plies_left == 0 or self.game_state.outcome is not None

    def current_player(self) -> Any:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        if self._awaits_start or self.game_state.is_chance:
            return pyspiel.PlayerId.CHANCE
        return SIDES.index(self.game_state.to_move)

    def returns(self) -> list[float]:
        return rewards_of(self.game_state.outcome)

    def _legal_actions(self, player: int) -> list[int]:
        actions: list[int] = np.flatnonzero(self.game_state.legal_mask()).tolist()
        return actions

    def chance_outcomes(self) -> list[tuple[int, float]]:
        count = len(self._outcomes())
        if count > (most := _max_outcomes(self.game_state.game)):
            raise RulesError(f"a roll has {count:,} outcomes; this adapter takes {most:,}")
        if self._awaits_start:
            return [(number, 1 / count) for number in range(count)]
        return list(enumerate(self.game_state.probabilities().values()))

    def _outcomes(self) -> list[str]:
        state = self.game_state
        starts = state.game.description.random_starts()
        return list(starts) if self._awaits_start else state.legal_moves()

    def _text_of(self, action: int) -> str:
        """The move, outcome or starting position that an action stands for here."""
        if self.is_terminal():
            raise IllegalMoveError(f"cannot play action {action}: the game is over")
        if not self.is_chance_node():
            return self.game_state.move_of(action)
        outcomes = self._outcomes()
        if action not in range(len(outcomes)):
            raise IllegalMoveError(f"action {action} is none of the {len(outcomes)} outcomes")
        return outcomes[action]

    def _apply_action(self, action: int) -> None:
        state, text = self.game_state, self._text_of(action)
        if self._awaits_start:
            self.game_state, self._awaits_start = state.game.position(text), False
        else:
            self.game_state, self._plies_left = state.play(text), self._plies_left - 1

    def _action_to_string(self, player: int, action: int) -> str:
        """OpenSpiel's tools also ask about actions that are not legal, which have no move."""
        try:
            return self._text_of(action)
        except IllegalMoveError:
            return f"action {action}"

    def __str__(self) -> str:
        return "The start is to be drawn" if self._awaits_start else str(self.game_state)


class SpielObserver:
    """Both players see the board as the side to move does. At a chance node it is all zeros."""

    def __init__(self, game: Game) -> None:
        planes = np.zeros(game.observation_shape, np.float32)
        self.tensor, self.dict = planes.ravel(), {"observation": planes}

    def set_from(self, state: SpielState, player: int) -> None:
        has_none = state.is_chance_node() or state.game_state.is_chance
        self.tensor[:] = 0 if has_none else state.game_state.observation().ravel()

    def string_from(self, state: SpielState, player: int) -> str:
        return str(state)
