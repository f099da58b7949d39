"""What is known of published networks: where they are, and how strong. The facts are in `data`."""

import functools
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from plyforge.core.options import unknown
from plyforge.errors import OptionError

_FILE = Path(__file__).parent / "data" / "catalog.toml"


@dataclass(frozen=True)
class PublishedNetwork:
    """One that is human-style imitates people: those of a `rating`, or else those of any."""

    name: str
    game: str
    about: str
    licence: str
    url: str
    size: int
    sha256: str
    unzipped_sha256: str | None = None
    is_human_style: bool = False
    rating: int | None = None

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def address(self) -> str:
        """Where to download it: its `url`, with PLYFORGE_MIRROR in place of the host if set."""
        if not (mirror := os.environ.get("PLYFORGE_MIRROR", "").strip()):
            return self.url
        base = mirror if "://" in mirror else f"https://{mirror}"
        if not base.lower().startswith(("http://", "https://")):
            raise OptionError(f"PLYFORGE_MIRROR must be an http or https address, not {mirror!r}")
        return base.rstrip("/") + urlsplit(self.url).path


@functools.cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(_FILE.read_text("utf-8"))


def published_networks() -> list[PublishedNetwork]:
    """Each game's first is the one to recommend."""
    return [PublishedNetwork(name, **facts) for name, facts in _facts()["networks"].items()]


def find_published(name: str) -> PublishedNetwork:
    """By its name in the catalogue, or by that of its file."""
    for network in published_networks():
        if name.lower() in (network.name, network.file_name, network.file_name.partition(".")[0]):
            return network
    raise unknown("network", name, (network.name for network in published_networks()))


def recommended_for(game: str) -> PublishedNetwork | None:
    """The network to offer to someone who has none for that game's `best`."""
    fitting = (each for each in published_networks() if each.game == game)
    return next((each for each in fitting if not each.is_human_style), None)


def has_elo_scale(game: str) -> bool:
    """Whether the game's networks are rated, so that its `best` can choose among them."""
    return game in _facts()["elo"]


def published_elo(game: str, own_name: str) -> int | None:
    """The rating of a network, by the name that its file holds."""
    if not has_elo_scale(game):
        return None
    scale = _facts()["elo"][game]
    size = re.match(scale["names"], own_name)
    return scale["by_size"].get(size[1]) if size else None


def size_text(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
