"""The game and the player behind a server, which are loaded late and can be changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.errors import InputError

# GUIs set these whatever the player, so one that cannot use them plays without.
_DISPENSABLE = ("memory", "syzygy")


@dataclass(frozen=True)
class Factories:
    """`plyforge.game` and `plyforge.player`. Nothing heavy is imported until they are called."""

    game: Callable[..., Game]
    player: Callable[..., Player]


class EngineSession:
    """Use it from one thread. `options` go to every player, except those that are None."""

    game: Game
    player: Player

    def __init__(
        self, factories: Factories, game_spec: str, player_spec: str, options: Mapping[str, Any]
    ) -> None:
        self.factories = factories
        self.game_spec = game_spec
        self.player_spec = player_spec
        self.options = dict(options)
        self.unused: dict[str, str] = {}
        """The options that the player goes without, and why."""

    def open(self) -> None:
        """Load the game and make the player, which finds any mistake in them. Nothing compiles."""
        self.game = self.factories.game(self.game_spec)
        self.player, self.unused = self._made(self.game, self.player_spec, self.options)

    def change(
        self, *, game: Game | None = None, spec: str = "", options: dict[str, Any] | None = None
    ) -> None:
        """Seat another player, compiled and ready. If that fails, nothing has changed."""
        wanted = game or self.game, spec or self.player_spec, self.options | (options or {})
        if wanted == (self.game, self.player_spec, self.options):
            return
        player, unused = self._made(*wanted)
        player.prepare()
        self.player.close()
        self.player, (self.game, self.player_spec, self.options) = player, wanted
        self.unused = unused

    def close(self) -> None:
        self.player.close()

    def _made(
        self, game: Game, spec: str, options: dict[str, Any]
    ) -> tuple[Player, dict[str, str]]:
        taken = {name: value for name, value in options.items() if name not in _DISPENSABLE}
        player, unused = self.factories.player(spec, game, **taken), {}
        for name in _DISPENSABLE:
            if options.get(name) is not None:
                try:
                    player = self.factories.player(spec, game, **taken, **{name: options[name]})
                    taken[name] = options[name]
                except InputError as error:
                    unused[name] = str(error)
        return player, unused
