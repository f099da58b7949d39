"""The networks in the user's data folder. `installing` puts them there.

Each has a folder of its name, with the file as it was published and a manifest. The manifest is
written last and removed first, so a network is either installed whole or not at all. Reading here
is cheap: it opens no network's file.
"""

import functools
import glob
import json
import logging
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from plyforge.errors import InputError, OptionError
from plyforge.files import replacing
from plyforge.nets.catalog import published_networks

FORMAT = 1
MANIFEST = "network.json"
NO_NETWORK = "shipped"
"""The value of the option `network` that asks for no installed network."""

_PIN_LENGTH = 8

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class InstalledNetwork:
    """`elo` is its strength at equal visits, if that is known, and `weights` how many it has.

    One that is human-style imitates people: those of a `rating`, or else those of any.
    """

    name: str
    game: str
    file: str
    sha256: str
    size: int
    weights: int
    elo: int | None = None
    is_human_style: bool = False
    rating: int | None = None

    def __post_init__(self) -> None:
        for name, kind in self.__annotations__.items():
            if not isinstance(getattr(self, name), kind):
                raise TypeError(name)
        if Path(self.file).name != self.file or self.weights < 1:
            raise ValueError(self.file)

    @property
    def path(self) -> Path:
        return networks_folder() / self.name / self.file

    @property
    def pin(self) -> str:
        """A name for `find_installed` that no other file answers to. Stored work keeps this."""
        return f"{self.name}@{self.sha256[:_PIN_LENGTH]}"

    def write_manifest(self) -> None:
        facts = {key: value for key, value in asdict(self).items() if key != "name"}
        with replacing(self.path.with_name(MANIFEST)) as stream:
            stream.write(json.dumps({"format": FORMAT, **facts}, indent=1).encode())


def networks_folder() -> Path:
    usual = platformdirs.user_data_path("plyforge", appauthor=False)
    named = os.path.expanduser(os.environ.get("PLYFORGE_DATA", ""))  # noqa: PTH111
    return Path(named or usual).absolute() / "networks"


def manifests() -> list[Path]:
    """A folder that cannot be read holds none, so that it never stops a player."""
    folder = networks_folder()
    return [folder / name for name in sorted(glob.glob(f"*/{MANIFEST}", root_dir=folder))]  # noqa: PTH207


def installed_networks(game: str | None = None) -> list[InstalledNetwork]:
    """Those of the game that has this name, or else all. One that is damaged is left out."""
    found = []
    for manifest in manifests():
        try:
            found.append(read_manifest(manifest))
        except InputError as error:
            _warn_once(str(error))
    return [network for network in found if game in (None, network.game)]


def read_manifest(manifest: Path) -> InstalledNetwork:
    name = manifest.parent.name
    try:
        facts = {**json.loads(manifest.read_bytes())}
        version = facts.pop("format")
        network = InstalledNetwork(name, **facts) if version == FORMAT else None
    except OSError as error:
        raise InputError(f"cannot read {manifest}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{manifest} is damaged; install {name} again") from None
    if network is None:
        raise InputError(f"{manifest} is of format {version}, not {FORMAT}; upgrade plyforge")
    try:
        is_whole = network.path.stat().st_size == network.size
    except (OSError, ValueError):
        raise InputError(f"{network.path} is missing; install {name} again") from None
    if not is_whole:
        raise InputError(f"{network.path} is damaged; install {name} again")
    return network


@functools.cache
def _warn_once(cause: str) -> None:
    _log.warning("warning: an installed network is left out: %s", cause)


def find_installed(wanted: str) -> InstalledNetwork:
    """The network that has this name or `pin`. Raises OptionError if there is none."""
    name, _, checksum = wanted.partition("@")
    networks = {network.name.casefold(): network for network in installed_networks()}
    if (found := networks.get(name.casefold())) is None:
        raise OptionError(f"the network {name!r} is not installed; {_remedy(name)}")
    if not found.sha256.startswith(checksum):
        raise OptionError(f"the network {wanted} has been replaced by another, {found.pin}")
    return found


def is_available(pin: str) -> bool:
    return pin in (NO_NETWORK, *(network.pin for network in installed_networks()))


def _remedy(name: str) -> str:
    if name.lower() in (network.name for network in published_networks()):
        return f"`plyforge networks get {name.lower()}` downloads it"
    return "`plyforge networks` lists those that are"


def rated_networks(game: str) -> list[InstalledNetwork]:
    """Those that `best` chooses among, the strongest at equal visits first."""
    rated = [network for network in installed_networks(game) if network.elo is not None]
    return sorted(rated, key=lambda network: -(network.elo or 0))


def human_style_networks(game: str) -> list[InstalledNetwork]:
    return [network for network in installed_networks(game) if network.is_human_style]
