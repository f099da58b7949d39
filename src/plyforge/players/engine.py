"""Any player as an engine for a GUI or a match runner."""

from typing import TYPE_CHECKING, Any

import plyforge
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.protocols.console import Console, standard_streams
from plyforge.protocols.server import MAX_LAG_SECONDS, EngineServer
from plyforge.protocols.session import EngineSession, Factories
from plyforge.protocols.uci.dialect import UCI, USI

if TYPE_CHECKING:
    from plyforge.core.game import Game

_DIALECTS = {dialect.game: dialect for dialect in (UCI, USI)}
# Looking either name up imports it, so that is left until the call.
FACTORIES = Factories(
    lambda *given, **options: plyforge.game(*given, **options),
    lambda *given, **options: plyforge.player(*given, **options),
)


def run_engine(
    game: "Game | str", player: str = "best", *, lag: float | None = None, **options: Any
) -> None:
    """Speak UCI (chess), USI (shogi) or GTP (the rest) on standard streams until `quit`.

    A game that is given by its spec is loaded after the greeting, as the player always is. `lag` is
    the seconds that a move may lose on its way. Other keywords are the player's, such as `threads`.
    """
    if lag is not None and not 0 <= lag <= MAX_LAG_SECONDS:
        raise OptionError(f"lag must be from 0 to {MAX_LAG_SECONDS} seconds, not {lag:g}")
    game = game if isinstance(game, str) else game.spec
    session = EngineSession(FACTORIES, game, player, options)
    # A carriage return ends a line in UCI, and is dropped in GTP.
    with standard_streams(newline=None if _kind(game) in _DIALECTS else "\n") as console:
        server_for(console, session, lag).serve()


def server_for(console: Console, session: EngineSession, lag: float | None = None) -> EngineServer:
    """Only the one that is needed is imported, since a greeting is waiting."""
    kind = _kind(session.game_spec)
    if kind in _DIALECTS:
        from plyforge.protocols.uci.server import UciServer

        return UciServer(console, session, _DIALECTS[kind], lag)
    from plyforge.protocols.gtp.server import GtpServer

    return GtpServer(console, session, is_go=kind == "go", lag=lag)


def _kind(game: str) -> str:
    return parse_spec(game, kind_may_be_path=True).kind.lower()
