"""The game and the player behind a server. They are loaded late, and commands can change them."""

from collections.abc import Callable, Mapping
from typing import Any

import plyforge
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.errors import InputError

# GUIs set these whatever the player, so one that cannot use them plays without.
_OPTIONAL = ("memory", "syzygy")

MakePlayer = Callable[..., Player]


class EngineSession:
    """Use it from one thread. `options` go to every player, except those that are None.

    `make_player` is `plyforge.player`, which is in a higher layer.
    """

    game: Game
    player: Player

    def __init__(
        self, make_player: MakePlayer, game_spec: str, player_spec: str, options: Mapping[str, Any]
    ) -> None:
        self._make_player = make_player
        self.game_spec = game_spec
        self.player_spec = player_spec
        self.options = dict(options)
        self.ignored: dict[str, str] = {}
        """The options that the player goes without, and why."""

    def open(self) -> None:
        """Load the game and make the player, which finds any mistake in them. Nothing compiles."""
        self.game = plyforge.game(self.game_spec)
        self.game.require_no_chance("GTP")
        self.player, self.ignored = self._build(self.game, self.player_spec, self.options)

    def change(
        self, *, game: Game | None = None, spec: str = "", options: dict[str, Any] | None = None
    ) -> None:
        """Switch to a new player, compiled and ready. If that fails, nothing has changed."""
        wanted = game or self.game, spec or self.player_spec, self.options | (options or {})
        if wanted == (self.game, self.player_spec, self.options):
            return
        player, ignored = self._build(*wanted)
        player.prepare()
        self.player.close()
        self.player, self.ignored = player, ignored
        self.game, self.player_spec, self.options = wanted

    def close(self) -> None:
        self.player.close()

    def _build(
        self, game: Game, spec: str, options: dict[str, Any]
    ) -> tuple[Player, dict[str, str]]:
        taken = {name: value for name, value in options.items() if name not in _OPTIONAL}
        player, ignored = self._make_player(spec, game, **taken), {}
        for name in _OPTIONAL:
            if options.get(name) is not None:
                try:
                    player = self._make_player(spec, game, **taken, **{name: options[name]})
                    taken[name] = options[name]
                except InputError as error:
                    ignored[name] = str(error)
        return player, ignored
