"""Any player as an engine for a GUI or a match runner."""

import pkgutil
from typing import Any

import plyforge
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.protocols.console import standard_streams
from plyforge.protocols.server import MAX_LAG_SECONDS, EngineServer
from plyforge.protocols.session import EngineSession

# The handshake is answered before the game is loaded, so its description cannot choose the server.
_SERVERS = {
    "chess": "uci.server:UciServer",
    "shogi": "uci.server:UsiServer",
    "go": "gtp.go.server:GoGtpServer",
}
_DEFAULT_SERVER = "gtp.server:GtpServer"


def run_engine(
    game: Game | str, player: str = "best", *, lag: float | None = None, **options: Any
) -> None:
    """Speak UCI (chess), USI (shogi) or GTP (the rest) on standard streams until `quit`.

    A game that is given by its spec is loaded after the handshake, as the player always is. `lag`
    is the move overhead in seconds. Other keywords are the player's, such as `threads`.
    """
    if lag is not None and not 0 <= lag <= MAX_LAG_SECONDS:
        raise OptionError(f"lag must be from 0 to {MAX_LAG_SECONDS} seconds, not {lag:g}")
    game = game if isinstance(game, str) else game.spec

    def make_player(*given: Any, **settings: Any) -> Player:
        return plyforge.player(*given, **settings)  # the lookup imports it, so that must wait

    server = server_class(game)
    with standard_streams(server.newline) as console:
        server(console, EngineSession(make_player, game, player, options), lag).serve()


def server_class(game: str) -> type[EngineServer]:
    """The server for a game's spec. Only that one is imported, since a handshake is waiting."""
    path = _SERVERS.get(parse_spec(game, kind_may_be_path=True).kind.lower(), _DEFAULT_SERVER)
    found: type[EngineServer] = pkgutil.resolve_name(f"plyforge.protocols.{path}")
    return found
