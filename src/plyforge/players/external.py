"""External engines as players: `uci:COMMAND`, `usi:COMMAND` and `gtp:COMMAND`."""

import pkgutil

from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.players.base import PlayerConfig
from plyforge.protocols.client import EngineConfig
from plyforge.protocols.gtp.client import GtpPlayer
from plyforge.protocols.process.spawn import find_command
from plyforge.protocols.uci.client import UciPlayer
from plyforge.protocols.uci.messages import UCI, USI, Dialect


def make_uci(config: PlayerConfig) -> UciPlayer:
    return _make(config, UCI)


def make_usi(config: PlayerConfig) -> UciPlayer:
    return _make(config, USI)


def make_gtp(config: PlayerConfig) -> GtpPlayer:
    config.game.require_no_chance("GTP")
    description = config.game.description
    for dialect in (UCI, USI):
        if dialect.name in description.players:
            raise OptionError(f"a {dialect.game} engine is {dialect.name}:COMMAND, not gtp:")
    for limit in ("depth", "nodes"):
        if limit in config.options.given:
            raise OptionError(f"GTP cannot limit {limit}; use the engine's own arguments")
    client = pkgutil.resolve_name(description.gtp_client) if description.gtp_client else GtpPlayer
    made: GtpPlayer = client(config.game, _take_engine_config(config))
    return made


def _make(config: PlayerConfig, dialect: Dialect) -> UciPlayer:
    engine = _take_engine_config(config)
    # A match is fair only if no engine uses its own book, takes extra cores, or ponders.
    defaults = {"Threads": str(config.threads), "OwnBook": "false", "Ponder": "false"}
    if memory := config.options.take_if_given("memory", int, "the engine's Hash, in MB", low=1):
        defaults["Hash"] = str(memory)
    if syzygy := config.options.take("syzygy", "", "the engine's SyzygyPath"):
        defaults["SyzygyPath"] = syzygy
    return UciPlayer(config.game, engine, dialect, config.options.take_rest(), defaults)


def _take_engine_config(config: PlayerConfig) -> EngineConfig:
    command = find_command(config.value)
    about = "seconds to wait for an answer that no clock governs"
    timeout = config.options.take_if_given("timeout", float, about, low=0.001)
    log = config.options.take("log", "", "a file to add the conversation to")
    return EngineConfig(command, timeout, user_path(log) if log else None)
