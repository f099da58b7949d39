"""Other people's engines as players: `uci:COMMAND`, `usi:COMMAND` and `gtp:COMMAND`."""

from pathlib import Path

from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.players.base import PlayerConfig
from plyforge.protocols.client import EngineTimeouts
from plyforge.protocols.gtp.client import GtpPlayer
from plyforge.protocols.process.spawn import find_command
from plyforge.protocols.uci.client import UciPlayer
from plyforge.protocols.uci.dialect import UCI, USI, Dialect


def make_uci(config: PlayerConfig) -> UciPlayer:
    return _make(config, UCI)


def make_usi(config: PlayerConfig) -> UciPlayer:
    return _make(config, USI)


def make_gtp(config: PlayerConfig) -> GtpPlayer:
    for dialect in (UCI, USI):
        if config.game.name == dialect.game:
            raise OptionError(f"a {dialect.game} engine is {dialect.name}:COMMAND, not gtp:")
    for limit in ("depth", "nodes"):
        if limit in config.options.given:
            raise OptionError(f"GTP cannot limit {limit}; use the engine's own arguments")
    made = GtpPlayer(config.game, find_command(config.value), _patience(config))
    made.log = _log(config)
    return made


def _make(config: PlayerConfig, dialect: Dialect) -> UciPlayer:
    command, timeouts, log = find_command(config.value), _patience(config), _log(config)
    # A match is fair only if no engine brings a book, takes extra cores, or thinks out of turn.
    wishes = {"Threads": str(config.threads), "OwnBook": "false", "Ponder": "false"}
    if memory := config.options.take_if_given("memory", int, "the engine's Hash, in MB", low=1):
        wishes["Hash"] = str(memory)
    if syzygy := config.options.take("syzygy", "", "the engine's SyzygyPath"):
        wishes["SyzygyPath"] = syzygy
    made = UciPlayer(config.game, command, timeouts, dialect, config.options.take_rest(), wishes)
    made.log = log
    return made


def _patience(config: PlayerConfig) -> EngineTimeouts:
    about = "seconds to wait for an answer that no clock governs"
    return EngineTimeouts.of(config.options.take_if_given("timeout", float, about, low=0.001))


def _log(config: PlayerConfig) -> Path | None:
    name = config.options.take("log", "", "a file to add the conversation to")
    return user_path(name) if name else None
