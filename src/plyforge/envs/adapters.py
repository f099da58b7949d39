"""Opening a game in another library. Each is an extra, which is imported only when it is wanted."""

import importlib.util
import os
from typing import Any

from plyforge.core.game import Game
from plyforge.envs.opponent import OpponentSource
from plyforge.envs.settings import MAX_PLIES, checked_number
from plyforge.errors import InputError
from plyforge.games.catalog import as_game

_MOST_PLIES = 10**9  # OpenSpiel counts a game's moves and rolls together in 32 bits


def pettingzoo_env(
    game: Game | str | os.PathLike[str],
    *,
    max_plies: int = MAX_PLIES,
    render_mode: str | None = None,
) -> Any:
    """A game as a `pettingzoo.AECEnv`, whose agents are `player_0` and `player_1`."""
    _require("pettingzoo", "PettingZoo")
    from plyforge.envs.pettingzoo_env import PettingZooEnv

    return PettingZooEnv(as_game(game), _limit("pettingzoo_env", max_plies), render_mode)


def gymnasium_env(
    game: Game | str | os.PathLike[str],
    opponent: OpponentSource = "random",
    *,
    side: str = "first",
    max_plies: int = MAX_PLIES,
    render_mode: str | None = None,
) -> Any:
    """A game as a `gymnasium.Env`, in which the agent has `side`, or with "random" either side.

    The `opponent` is a player's spec, a `Player`, or a function from a state to a move or action.
    """
    _require("gymnasium", "Gymnasium")
    from plyforge.envs.gymnasium_env import GymnasiumEnv

    game = as_game(game)
    own_side = None if side == "random" else game.side_named(str(side))
    return GymnasiumEnv(game, opponent, own_side, _limit("gymnasium_env", max_plies), render_mode)


def openspiel_game(game: Game | str | os.PathLike[str], *, max_plies: int = MAX_PLIES) -> Any:
    """Register a game with OpenSpiel, under a name such as `plyforge_go_size_9`, and load it."""
    _require("pyspiel", "OpenSpiel")
    import pyspiel

    from plyforge.envs.openspiel_game import register

    return pyspiel.load_game(register(as_game(game), _limit("openspiel_game", max_plies)))


def _limit(owner: str, max_plies: int) -> int:
    return checked_number(owner, "max_plies", max_plies, low=1, high=_MOST_PLIES)


def _require(module: str, library: str) -> None:
    if importlib.util.find_spec(module) is None:
        extra = library.lower()
        raise InputError(f'this adapter needs {library}: in a clone, pip install ".[{extra}]"')
