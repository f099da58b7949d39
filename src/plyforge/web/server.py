"""Starting the web app."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import platformdirs
import uvicorn

from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, user_path
from plyforge.sockets import listen
from plyforge.web import limits
from plyforge.web.app import application
from plyforge.web.guard import is_loopback
from plyforge.web.library import Library
from plyforge.web.site import Site
from plyforge.web.store import DocumentStore

_USUAL_PORTS = range(8000, 8020)
_SHORTEST_TOKEN = 8
_SWITCH_SECONDS = 0.0002
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")


def serve(
    *games: StrPath,
    players: Mapping[str, str | Iterable[str]] | None = None,
    watch: StrPath | Iterable[StrPath] = (),
    host: str = "127.0.0.1",
    port: int | None = None,
    names: str | Iterable[str] = (),
    token: str | None = None,
    database: StrPath | None = None,
    searches: int | None = None,
    browser: bool = True,
) -> None:
    """Run the web app until Ctrl-C, and print its address.

    `games` are offered beside the built-in ones, and `players` adds opponents and analysts to a
    game: `{"go": "zero:net.onnx"}`. `watch` names folders of tournaments and training runs.

    If `host` is not loopback, or `names` lists other host names to answer to, visitors need
    `token`, which is made up if not given. `searches` run at once; by default, one a core.
    """
    names = [names] if isinstance(names, str) else list(names)
    if token is not None and len(token) < _SHORTEST_TOKEN:
        raise OptionError(f"a token needs at least {_SHORTEST_TOKEN} characters")
    if searches is not None and not 1 <= searches <= MAX_THREADS:
        raise OptionError(f"searches must be from 1 to {MAX_THREADS}, not {searches}")
    folders = _folders([watch] if isinstance(watch, str | os.PathLike) else watch)
    library = Library([os.fspath(game) for game in games], players or {})
    path = user_path(database or platformdirs.user_data_path("plyforge") / "web.sqlite")
    with (
        listen(host, _USUAL_PORTS if port is None else [port]) as listener,
        closing(Site(library, DocumentStore(path), searches or usable_cores(), folders)) as site,
    ):
        site.is_proxied = not all(map(is_loopback, names))
        if not all(map(is_loopback, [listener.getsockname()[0], *names])):
            token = token or secrets.token_urlsafe(16)
            names.append(socket.gethostname())
        config = uvicorn.Config(
            application(site, [*names, host], token),
            log_config=None,
            log_level="error",
            server_header=False,
            ws_max_size=limits.MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        site.outside_url = _outside_url(listener)
        _announce(listener, token, browser)
        with suppress(KeyboardInterrupt), _switching_threads_often():
            uvicorn.Server(config).run([listener])


@contextmanager
def _switching_threads_often() -> Iterator[None]:
    """After each read and write, the event loop must wait for a busy thread to be switched out."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _folders(given: Iterable[StrPath]) -> list[Path]:
    folders = list(map(user_path, given))
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"cannot watch {folder}: it is not a folder")
    return [folder.resolve() for folder in folders]


def _outside_url(listener: socket.socket) -> str | None:
    host, port = listener.getsockname()[:2]
    return None if is_loopback(host) else f"http://{socket.gethostname()}:{port}"


def _announce(listener: socket.socket, token: str | None, browser: bool) -> None:
    host, port = listener.getsockname()[:2]
    rest = f":{port}/?{urlencode({'token': token})}" if token else f":{port}/"
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://[{local}]{rest}" if ":" in local else f"http://{local}{rest}"
    print(f"plyforge is at {address} (Ctrl-C stops it)", flush=True)
    if local != host:
        print(f"From other machines: http://{socket.gethostname()}{rest}", flush=True)
    # With no screen, `webbrowser` would start a text browser in this terminal.
    if browser and (sys.platform != "linux" or any(map(os.getenv, _DISPLAY_VARIABLES))):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
