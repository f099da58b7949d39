"""The routes: the page, its files, and the WebSocket that carries everything else."""

import functools
import importlib
import mimetypes
import pkgutil
import re
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp

from plyforge.diagrams.pieces import art
from plyforge.web import invitations, limits, operations
from plyforge.web.connection import TabConnection
from plyforge.web.guard import COOKIE_SECONDS, Guard, digest, role_of
from plyforge.web.quotas import Asker, client_at
from plyforge.web.site import Site

STATIC = Path(__file__).parent / "static"
VISITOR_COOKIE = "plyforge-visitor"
_POLICY_VIOLATION = 1008  # a WebSocket's closing code


def application(site: Site, names: Iterable[str] = (), token: str | None = None) -> ASGIApp:
    for found in pkgutil.iter_modules(operations.__path__):
        importlib.import_module(f"{operations.__name__}.{found.name}")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        site.reviews.resume()
        site.indexer.resume()
        yield
        site.reviews.suspend()
        await site.scheduler.drain()  # a kernel must not outlive the interpreter

    app = FastAPI(openapi_url=None, lifespan=lifespan)

    @app.api_route("/", methods=["GET", "HEAD"])
    def page(request: Request) -> Response:
        response = HTMLResponse((STATIC / "index.html").read_bytes())
        secret = _secret(request) or secrets.token_hex(16)
        response.set_cookie(VISITOR_COOKIE, secret, COOKIE_SECONDS, httponly=True)
        return response

    @app.get("/static/board/art.svg")
    def pieces() -> Response:
        return Response(art(), media_type="image/svg+xml")

    @app.websocket("/socket")
    async def socket(socket: WebSocket) -> None:
        await socket.accept()
        secret = _secret(socket)
        visitor = digest(secret)  # so that the database holds no one's key
        if refusal := _refusal(site, visitor) if secret else "This app needs its cookie.":
            await socket.close(_POLICY_VIOLATION, refusal)
            return
        # Behind a proxy on this machine, uvicorn gives the address that the proxy forwards for.
        client = client_at(socket.client.host if socket.client else "")
        who = Asker(visitor, client, site.visitors.conduct_of(visitor))
        await TabConnection(site, who, socket, role_of(socket, site.is_proxied)).serve()

    app.mount("/static", StaticFiles(directory=STATIC))
    return Guard(app, names, token, functools.partial(invitations.admits, site.store))


def _secret(request: HTTPConnection) -> str:
    secret = request.cookies.get(VISITOR_COOKIE, "")
    return secret if re.fullmatch("[0-9a-f]{32}", secret) else ""


def _refusal(site: Site, visitor: str) -> str | None:
    if site.tabs.count(visitor) >= limits.TABS:
        return f"You have {limits.TABS} tabs open, which is the limit. Close one."
    return None
