"""Installing and removing networks. This is the only module that downloads anything."""

import hashlib
import math
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.client import IncompleteRead
from pathlib import Path
from typing import BinaryIO

from plyforge.errors import InputError, OptionError, PlyforgeError
from plyforge.files import checksum, os_errors_as, replacing
from plyforge.nets import catalog
from plyforge.nets.catalog import PublishedNetwork
from plyforge.nets.go import human
from plyforge.nets.installed import (
    NO_NETWORK,
    InstalledNetwork,
    installed_networks,
    manifests,
    networks_folder,
    read_manifest,
)
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model

OnProgress = Callable[[int], None]
"""It is told how many bytes have come so far, and may raise to stop the download."""

_NAME = re.compile(r"\w[\w.-]{0,59}")
_SUFFIXES = re.compile(r"(\.(bin|txt|pb|onnx))?(\.gz)?$", re.IGNORECASE)
_CHUNK_BYTES, _TIMEOUT_SECONDS = 2**16, 30


class DownloadError(PlyforgeError):
    """A network could not be downloaded, or was not the one in the catalogue."""


def is_intact(published: PublishedNetwork) -> bool:
    """Whether it is installed under its own name, and its file is undamaged."""
    present = _installed_as(published.name)
    return present is not None and _published_with(checksum(present.path)) == published


def download(published: PublishedNetwork, on_progress: OnProgress) -> InstalledNetwork:
    """Download a network and install it. Nothing is kept unless its checksum is right."""
    import pooch

    pooch.get_logger().disabled = True
    address = published.address
    _make_folder(networks_folder())  # refuses before the long work
    # The header keeps a server from compressing a file that is compressed already.
    fetch = pooch.HTTPDownloader(
        chunk_size=_CHUNK_BYTES, timeout=_TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"}
    )

    def watched_fetch(url: str, target: str, _: object) -> None:
        with Path(target).open("wb") as stream:
            fetch(url, _WatchedFile(stream, published.size, on_progress), None)

    with tempfile.TemporaryDirectory(prefix="plyforge-") as scratch:
        try:
            file = pooch.retrieve(
                address, published.sha256, published.file_name, scratch, downloader=watched_fetch
            )
        except (OSError, ValueError) as error:
            cause = f"cannot download {published.name} from {address}: {_cause_of(error)}"
            raise DownloadError(cause) from None
        return install(Path(file), force=True)


class _WatchedFile:
    """It reports each write, and refuses an answer that is too long before it fills the disk."""

    def __init__(self, stream: BinaryIO, size: int, on_progress: OnProgress) -> None:
        self._stream, self._size, self._on_progress = stream, size, on_progress
        self.flush = stream.flush

    def write(self, chunk: bytes) -> None:
        if self._stream.tell() + len(chunk) > self._size:
            raise OSError(f"what came is longer than the network's {self._size:,} bytes")
        self._stream.write(chunk)
        self._on_progress(self._stream.tell())


def _cause_of(error: BaseException) -> str:
    """The library's message is a chain of wrappers round the one cause that a person can use."""
    if type(error) is ValueError:
        return "its checksum is wrong, so it was not kept"
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    while (inner := error.__cause__ or error.__context__) is not None:
        error = inner
    if isinstance(error, IncompleteRead):
        return "it was cut short"
    return getattr(error, "strerror", None) or str(error)


def install(
    file: Path, name: str | None = None, *, elo: int | None = None, force: bool = False
) -> InstalledNetwork:
    """Copy a file into the data folder, once it has been read as a network.

    The catalogue's files are known by their checksums, whatever they are called. `force` lets it
    replace another network of the same name.
    """
    model = read_model(file)
    contents = file.read_bytes()
    network = _described(model, file, contents, name)
    if elo is not None:
        _require_ratable(model, network)
        network = replace(network, elo=elo)
    present = _installed_as(network.name)
    if present is not None:
        if not force and not _is_same(present, network):
            remedy = "--name gives this one another name, and --force replaces that one"
            raise InputError(f"another network is installed as {present.name}; {remedy}")
        network = replace(network, name=present.name)
        if elo is None and _is_same(present, network):
            network = replace(network, elo=present.elo)
    _make_folder(network.path.parent)
    with replacing(network.path) as stream:
        stream.write(contents)
    network.write_manifest()
    if present is not None and not present.path.samefile(network.path):
        present.path.unlink()
    return network


def _described(model: Model, file: Path, contents: bytes, name: str | None) -> InstalledNetwork:
    sha256 = hashlib.sha256(contents).hexdigest()
    published = _published_with(sha256)
    suffix = _SUFFIXES.search(file.name)
    assert suffix is not None
    if name is None:
        stem = re.sub(r"[^\w.-]+", "-", file.name[: suffix.start()]).strip(".-")
        name = published.name if published else stem[:60]
    _require_free_name(name, published)
    is_human_style = published.is_human_style if published else human.is_human_style(model)
    own_name = str(model.card.made.get("network"))
    return InstalledNetwork(
        name=name,
        game=model.card.game,
        file=f"model{suffix[0].lower()}",
        sha256=sha256,
        size=len(contents),
        weights=max(sum(math.prod(each.dims) for each in model.graph.graph.initializer), 1),
        elo=None if is_human_style else catalog.published_elo(model.card.game, own_name),
        is_human_style=is_human_style,
        rating=published.rating if published else None,
    )


def _published_with(sha256: str) -> PublishedNetwork | None:
    networks = catalog.published_networks()
    return next((each for each in networks if sha256 in (each.sha256, each.unzipped_sha256)), None)


def _is_same(one: InstalledNetwork, other: InstalledNetwork) -> bool:
    """Whether they are one network, although only one of the files may be compressed."""
    published = _published_with(one.sha256)
    is_published = published is not None and published == _published_with(other.sha256)
    return is_published or one.sha256 == other.sha256


def _require_free_name(name: str, published: PublishedNetwork | None) -> None:
    if not _NAME.fullmatch(name) or name.endswith("."):
        rule = "up to 60 letters, digits, dots and hyphens"
        raise OptionError(f"a network's name is {rule}, not {name!r}; give one with --name")
    taken = [each.name for each in catalog.published_networks() if each != published]
    if name.casefold() in (NO_NETWORK, *taken):
        raise OptionError(f"the name {name} is kept for another network; give one with --name")


def _require_ratable(model: Model, network: InstalledNetwork) -> None:
    """`best` is given any board of its game, so a network that it may choose must play them all."""
    if not catalog.has_elo_scale(network.game):
        cause = f"the best player of {network.game} uses no installed network"
    elif network.is_human_style:
        cause = "it imitates people"
    elif model.card.options or "ownership" not in (o.name for o in model.graph.graph.output):
        cause = "best needs a network that plays every board and predicts ownership"
    else:
        return
    raise OptionError(f"{network.name} cannot be given an Elo, since {cause}")


def _installed_as(name: str) -> InstalledNetwork | None:
    """Some file systems ignore case, so names do too."""
    alike = (each for each in installed_networks() if each.name.casefold() == name.casefold())
    return next(alike, None)


def _make_folder(folder: Path) -> None:
    with os_errors_as(f"cannot use the folder {folder} (PLYFORGE_DATA can name another)"):
        folder.mkdir(parents=True, exist_ok=True)


def remove(name: str) -> str:
    """Remove a network, even a damaged one, and return its name. Any other file is left alone."""
    manifest = next((m for m in manifests() if m.parent.name.casefold() == name.casefold()), None)
    if manifest is None:
        raise OptionError(f"the network {name!r} is not installed")
    try:
        files = [read_manifest(manifest).path]
    except InputError:
        files = list(manifest.parent.glob("model*"))
    for file in (manifest, *files):
        file.unlink()
    with suppress(OSError):
        manifest.parent.rmdir()
    return manifest.parent.name
