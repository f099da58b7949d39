"""The parts of `plyforge networks`, and the offer of a download before a review."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

import plyforge as pf
from plyforge.cli.output import emit, print_status, report_error, table_text
from plyforge.core.text import printable
from plyforge.diagrams.pages import TextTable
from plyforge.nets import catalog
from plyforge.nets.catalog import PublishedNetwork, size_text
from plyforge.nets.installed import (
    InstalledNetwork,
    find_installed,
    installed_networks,
    networks_folder,
    rated_networks,
)

_COLUMNS = ["Name", "Game", "Size", "Installed", "Licence", "Purpose"]
_OFFERED = ".offered"


def print_networks(as_json: bool) -> None:
    installed = {network.name.lower(): network for network in installed_networks()}
    rows = [_facts(each, installed.pop(each.name, None)) for each in catalog.published_networks()]
    rows += [_facts(None, each) for each in installed.values()]
    if as_json:
        for row in rows:
            emit(as_json, row, "")
        return
    print(table_text(TextTable(_COLUMNS, list(map(_cells, rows)), text_columns=(0, 1, 3, 4, 5))))
    print("\n`plyforge networks get NAME` downloads one, and `add FILE` installs your own.")
    print(f"They are kept in {networks_folder()}.")


def _facts(published: PublishedNetwork | None, own: InstalledNetwork | None) -> dict[str, object]:
    """A network that is in the catalogue, or installed, or both."""
    either = own or published
    assert either is not None
    return {
        "name": either.name,
        "game": either.game,
        "size": either.size,
        "installed": own is not None,
        "licence": published and published.licence,
        "purpose": published.about if published else own and _purpose(own),
        "sha256": either.sha256,
        "url": published and published.url,
        "path": own and str(own.path),
        "elo": own and own.elo,
    }


def _purpose(network: InstalledNetwork) -> str:
    if network.is_human_style:
        return "Added from a file: plays like people"
    strength = "its strength is not known" if network.elo is None else f"{network.elo:,} Elo"
    return f"Added from a file: {strength}"


def _cells(facts: dict[str, object]) -> list[str]:
    size, is_installed = size_text(int(str(facts["size"]))), "yes" if facts["installed"] else "no"
    cells = facts["name"], facts["game"], size, is_installed, facts["licence"], facts["purpose"]
    return [printable(str(cell or "")) for cell in cells]


def get(names: list[str], as_json: bool) -> None:
    from plyforge.nets.installing import is_intact

    for published in list(map(catalog.find_published, names)):  # a bad name stops them all
        if is_intact(published):
            _announce(find_installed(published.name), "is already installed", as_json)
        else:
            _announce(_download(published), "is installed", as_json)


def _download(published: PublishedNetwork) -> InstalledNetwork:
    """With a bar, at a terminal."""
    from plyforge.nets.installing import download

    print_status(f"Downloading {size_text(published.size)} from {published.address}")
    console, columns = Console(stderr=True), (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(published.name, total=published.size)
        return download(published, lambda done: bar.update(task, completed=done))


def add(files: list[Path], name: str | None, elo: int | None, force: bool, as_json: bool) -> None:
    from plyforge.nets.installing import install

    for file in files:
        _announce(install(file, name, elo=elo, force=force), "is installed", as_json)


def remove(names: list[str], as_json: bool) -> None:
    from plyforge.nets import installing

    for name in map(installing.remove, names):
        emit(as_json, {"name": name, "installed": False}, f"Removed {name}.")


def _announce(network: InstalledNetwork, state: str, as_json: bool) -> None:
    published = {each.name: each for each in catalog.published_networks()}.get(network.name)
    text = f"{network.name} {state}, as {network.path}.\n{_uses(network)}"
    emit(as_json, _facts(published, network), text)


def _uses(network: InstalledNetwork) -> str:
    by_name = f"The player zero:network={network.name} uses it."
    if network.elo is not None:
        users = f"In {network.game}, best, reviews, the count and the web app"
        return f"{users} now use it wherever it is the strongest in the time given."
    if network.is_human_style:
        return f"Opponents by strength in {network.game} can now play like people. {by_name}"
    if catalog.has_elo_scale(network.game):
        return f"{by_name} Its strength is not known, so best will not, unless --elo gives it."
    return by_name


def _lacking(game: str) -> PublishedNetwork | None:
    return None if rated_networks(game) else catalog.recommended_for(game)


def how_to_get(game: str) -> str | None:
    """A sentence for someone who has no network for that game's `best`."""
    if published := _lacking(game):
        size = size_text(published.size)
        return f"`plyforge networks get {published.name}` downloads a better judge ({size})."
    return None


def offer_network(game: str) -> None:
    """Ask the person at the terminal whether to download a better judge. It asks only once."""
    published = _lacking(game)
    if published is None or not (_may_ask() and _is_first_offer(published)):
        return
    terms = f"{size_text(published.size)}, licence {published.licence}"
    print_status(f"The network {published.name} ({terms}) makes a far better review.")
    question = "Download it now? You will not be asked again. y or n [n] "
    print(question, end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        return
    try:
        _download(published)
    except (pf.PlyforgeError, OSError) as error:
        report_error(error)
        print_status("The review goes on without it.")


def _may_ask() -> bool:
    """A job in the background would be stopped as soon as it read from its terminal."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    if sys.platform != "win32":
        with suppress(OSError):
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def _is_first_offer(published: PublishedNetwork) -> bool:
    """Note that the offer is made. Where that cannot be noted, nothing could be installed."""
    with suppress(OSError):
        networks_folder().mkdir(parents=True, exist_ok=True)
        (networks_folder() / f"{_OFFERED}-{published.name}").touch(exist_ok=False)
        return True
    return False
