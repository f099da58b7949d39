"""The other side in a single-agent environment: a player's spec, a `Player` or a function."""

from collections.abc import Callable
from typing import SupportsIndex

from plyforge.core.game import Game, State
from plyforge.core.player import Player
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError, MoveError, PlayerFault
from plyforge.players.catalog import player

OpponentSource = str | Player | Callable[[State], str | SupportsIndex]


class EnvOpponent:
    """It seeds and closes a player that it made from a spec, and never one that it was given."""

    def __init__(self, source: OpponentSource, game: Game) -> None:
        if isinstance(source, type) or not (isinstance(source, str | Player) or callable(source)):
            raise InputError(f"an opponent is a spec, a Player or a function, not {source!r}")
        if isinstance(source, Player) and source.game != game:
            raise InputError(f"{source.name} plays {source.game.spec}, not {game.spec}")
        self._game = game
        self._spec = source if isinstance(source, str) else None
        self._chooser = player(source, game) if isinstance(source, str) else source

    def reseed(self, seed: int) -> None:
        """A seed in the spec stands."""
        if self._spec is not None:
            own_seed = parse_spec(self._spec).options.get("seed")
            self.close()
            self._chooser = player(self._spec, self._game, seed=own_seed or seed)

    def new_game(self) -> None:
        if isinstance(self._chooser, Player):
            self._chooser.new_game()

    def choose(self, state: State) -> str | None:
        """A legal move, or None to resign."""
        chosen: str | SupportsIndex
        if isinstance(self._chooser, Player):
            analysis = self._chooser.analyze(state, playing=True)
            if analysis.resign:
                return None
            chosen = analysis.move
        else:
            chosen = self._chooser(state)
        try:
            return state.read_move(chosen) if isinstance(chosen, str) else state.move_of(chosen)
        except MoveError as error:
            raise PlayerFault("illegal-move", f"the opponent moved illegally: {error}") from None

    def close(self) -> None:
        if self._spec is not None and isinstance(self._chooser, Player):
            self._chooser.close()
