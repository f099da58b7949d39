"""Access control, as ASGI middleware.

The Host check defeats DNS rebinding, and the Origin check keeps other sites' scripts off the
WebSocket. A token, if there is one, comes once in the address and from then on in a cookie.
So does an invitation, which lets its bearer past the token as a *guest*, to visit its game.
"""

import hashlib
import ipaddress
import re
import secrets
from collections.abc import Callable, Iterable
from typing import Literal
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Role = Literal["guest", "visitor", "owner"]

COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow
_TOKEN_COOKIE = "plyforge-token"
_INVITATION_COOKIE = "plyforge-invitation"
_IS_GUEST = "plyforge.is_guest"
_INVITATION_PATH = re.compile("/invitation/(.*)")
_INVITATION_CODE = re.compile("([0-9a-f]{1,64})-([0-9a-f]{1,64})")
_NO_SUCH_INVITATION = (
    "This invitation leads to no game. Its link may be cut short, or the game deleted."
)
_PROXY_HEADERS = re.compile("forwarded|via|x-real-ip|x-forwarded-.*")
_OPEN_PATHS = ("/static/css/base.css", "/static/icon.svg")
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _CONTENT_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_LOGIN_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>plyforge</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/static/css/base.css"><link rel="icon" href="/static/icon.svg">
<main><form class="card gate" action="/"><h1>plyforge</h1>
<label class="field">{}<input name="token" type="password" required autofocus></label>
<button class="primary">Enter</button></form></main></html>"""


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def role_of(request: HTTPConnection, is_proxied: bool) -> Role:
    """The owner is whoever is at this machine, which behind a proxy anyone could seem to be."""
    if _IS_GUEST in request.scope:
        return "guest"
    hosts = request.client.host if request.client else "", request.url.hostname or ""
    is_forwarded = is_proxied or any(map(_PROXY_HEADERS.fullmatch, request.headers))
    return "owner" if all(map(is_loopback, hosts)) and not is_forwarded else "visitor"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Guard:
    """Allows the hosts of loopback and `names`, and with a token any numeric address.

    `admits` says whether a game's id and a key make an invitation.
    """

    def __init__(
        self,
        app: ASGIApp,
        names: Iterable[str],
        token: str | None,
        admits: Callable[[str, str], bool],
    ) -> None:
        self._app, self._admits = app, admits
        self._names = {name.lower() for name in names}
        self._token_digest = token and digest(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """The reply to a request that goes no further."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_allowed_host(host):
            return PlainTextResponse("This server does not answer to that name; see --name.", 400)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if invitation := _INVITATION_PATH.fullmatch(request.scope["path"]):
            return self._invite(invitation[1])
        if self._token_digest is None or request.scope["path"] in _OPEN_PATHS:
            return None
        if (token := request.query_params.get("token")) is not None:
            return self._admit(token)
        if self._is_token_digest(request.cookies.get(_TOKEN_COOKIE, "")):
            return None
        if self._is_invitation(request.cookies.get(_INVITATION_COOKIE, "")):
            request.scope[_IS_GUEST] = True
            return None
        return HTMLResponse(_LOGIN_PAGE.format("Enter the token that the server printed"), 401)

    def _is_allowed_host(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return (
            is_loopback(name) or name in self._names or bool(self._token_digest and _address(name))
        )

    def _is_token_digest(self, given: str) -> bool:
        return secrets.compare_digest(digest(given), digest(self._token_digest or ""))

    def _is_invitation(self, code: str) -> bool:
        parts = _INVITATION_CODE.fullmatch(code)
        return parts is not None and self._admits(parts[1], parts[2])

    def _invite(self, code: str) -> Response:
        """This takes no seat, since a chat program may fetch a link to make its preview."""
        if not self._is_invitation(code):
            return PlainTextResponse(_NO_SUCH_INVITATION, 404)
        id, _, key = code.partition("-")
        response = RedirectResponse(f"/#/play/{id}?key={key}", 303)
        response.set_cookie(_INVITATION_COOKIE, code, COOKIE_SECONDS, httponly=True)
        return response

    def _admit(self, token: str) -> Response:
        if not self._is_token_digest(digest(token)):
            return HTMLResponse(_LOGIN_PAGE.format("That token is wrong. Try again"), 401)
        response = RedirectResponse("/", 303)
        response.set_cookie(_TOKEN_COOKIE, digest(token), COOKIE_SECONDS, httponly=True)
        return response
