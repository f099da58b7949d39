"""Installing and removing networks. This is the only module that downloads anything."""

import hashlib
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plyforge.errors import InputError, OptionError, PlyforgeError
from plyforge.files import checksum, os_errors_as, replacing
from plyforge.nets import catalog
from plyforge.nets.catalog import PublishedNetwork
from plyforge.nets.go import human
from plyforge.nets.installed import (
    MANIFEST,
    NO_NETWORK,
    InstalledNetwork,
    installed_networks,
    manifests,
    networks_folder,
    read_manifest,
)
from plyforge.nets.loading import model_bytes, parse_model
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
    """Download a network and install it. Nothing is written unless its checksum is right."""
    _make_folder(networks_folder())  # refuses before the long work
    return _install(_fetch(published, on_progress), Path(published.file_name), force=True)


def _fetch(published: PublishedNetwork, on_progress: OnProgress) -> bytes:
    import httpx2

    def failure(cause: object) -> DownloadError:
        return DownloadError(f"cannot download {published.name} from {address}: {cause}")

    address, contents = published.address, bytearray()
    # The file is compressed already, and some servers say so. It is wanted just as it is stored.
    headers = {"Accept-Encoding": "identity"}
    try:
        with httpx2.stream(
            "GET", address, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            if not response.is_success:
                raise failure(
                    f"the server answered {response.status_code} {response.reason_phrase}"
                )
            for chunk in response.iter_raw(_CHUNK_BYTES):
                contents += chunk
                if len(contents) > published.size:
                    raise failure(f"what came is longer than its {published.size:,} bytes")
                on_progress(len(contents))
    # The last three come from the environment's settings for proxies and certificates.
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        raise failure(error) from None
    if hashlib.sha256(contents).hexdigest() != published.sha256:
        raise failure("its checksum is wrong, so it was not kept")
    return bytes(contents)


def install(
    file: Path, name: str | None = None, *, elo: int | None = None, force: bool = False
) -> InstalledNetwork:
    """Copy a file into the data folder, once it has been read as a network.

    The catalogue's files are known by their checksums, whatever they are called. `force` lets it
    replace another network of the same name.
    """
    return _install(model_bytes(file), file, name, elo, force)


def _install(
    contents: bytes,
    file: Path,
    name: str | None = None,
    elo: int | None = None,
    force: bool = False,
) -> InstalledNetwork:
    model = parse_model(contents, str(file))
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
        network.path.with_name(MANIFEST).unlink(missing_ok=True)  # it describes the old file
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
