"""Other people's engines as players: `uci:COMMAND`, `usi:COMMAND` and `gtp:COMMAND`."""

from pathlib import Path

from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.players.wrapper import Setting
from plyforge.protocols.client import Patience
from plyforge.protocols.gtp.client import GtpPlayer
from plyforge.protocols.process_tree import find_command
from plyforge.protocols.uci.client import UciPlayer
from plyforge.protocols.uci.dialect import UCI, USI, Dialect


def make_uci(setting: Setting) -> UciPlayer:
    return _make(setting, UCI)


def make_usi(setting: Setting) -> UciPlayer:
    return _make(setting, USI)


def make_gtp(setting: Setting) -> GtpPlayer:
    for dialect in (UCI, USI):
        if setting.game.name == dialect.game:
            raise OptionError(f"a {dialect.game} engine is {dialect.name}:COMMAND, not gtp:")
    for limit in ("depth", "nodes"):
        if limit in setting.options.given:
            raise OptionError(f"GTP cannot limit {limit}; use the engine's own arguments")
    made = GtpPlayer(setting.game, find_command(setting.value), _patience(setting))
    made.log = _log(setting)
    return made


def _make(setting: Setting, dialect: Dialect) -> UciPlayer:
    command, patience, log = find_command(setting.value), _patience(setting), _log(setting)
    # A match is fair only if no engine brings a book, takes extra cores, or thinks out of turn.
    wishes = {"Threads": str(setting.threads), "OwnBook": "false", "Ponder": "false"}
    if memory := setting.options.take_if_given("memory", int, "the engine's Hash, in MB", low=1):
        wishes["Hash"] = str(memory)
    if syzygy := setting.options.take("syzygy", "", "the engine's SyzygyPath"):
        wishes["SyzygyPath"] = syzygy
    made = UciPlayer(setting.game, command, patience, dialect, setting.options.take_rest(), wishes)
    made.log = log
    return made


def _patience(setting: Setting) -> Patience:
    about = "seconds to wait for an answer that no clock governs"
    return Patience.of(setting.options.take_if_given("timeout", float, about, low=0.001))


def _log(setting: Setting) -> Path | None:
    name = setting.options.take("log", "", "a file to add the conversation to")
    return user_path(name) if name else None
