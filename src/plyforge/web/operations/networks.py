"""Downloading a published network. Only the server's owner may."""

import threading

from plyforge.errors import InputError
from plyforge.nets import catalog
from plyforge.nets.installed import installed_networks
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.threads import in_thread


def _require_owner(call: RpcCall) -> None:
    if not call.is_owner:
        raise InputError("only the server's owner can install networks")


@operation("networks.list")
async def published(call: RpcCall) -> list[Json]:
    _require_owner(call)
    installed = {network.name for network in await in_thread(installed_networks)}
    return [
        {key: getattr(network, key) for key in ("name", "game", "about", "licence", "size")}
        | {"installed": network.name in installed}
        for network in catalog.published_networks()
    ]


@operation("networks.get")
async def get(call: RpcCall, *, name: str) -> None:
    """Sends how many bytes have come. To withdraw the call is to stop the download."""
    _require_owner(call)
    network, is_withdrawn = catalog.find_published(name), threading.Event()

    def work() -> None:
        from plyforge.nets.installing import DownloadError, download, is_intact

        def on_progress(done: int) -> None:
            if is_withdrawn.is_set():
                raise DownloadError("the download was stopped")
            call.send(done)

        if not is_intact(network):
            download(network, on_progress)

    try:
        await in_thread(work)
    finally:
        is_withdrawn.set()
