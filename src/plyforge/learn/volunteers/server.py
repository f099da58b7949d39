"""The routes of `train --volunteers`. Tokens and limits are checked before a body is read."""

import asyncio
import logging
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from plyforge.learn.volunteers.desk import HttpRefusal, VolunteerDesk, require_welcome
from plyforge.learn.volunteers.protocol import MAX_UPLOAD_BYTES, Receipt, Task, Upload
from plyforge.learn.volunteers.roll import Volunteer

_BYTES_A_SECOND, _BURST_BYTES = 4 * 2**20, 4 * MAX_UPLOAD_BYTES
_REQUEST_BYTES = 2**17  # what any request counts as, so there are at most 32 in a second
_UPLOAD_SECONDS = 300
_MAX_CONNECTIONS = 1000

_log = logging.getLogger("plyforge")


class _RateLimit:
    """A token bucket of one volunteer's bytes, both ways. A large transfer leaves it in debt."""

    def __init__(self) -> None:
        self._lock, self._level, self._time = (
            threading.Lock(),
            float(_BURST_BYTES),
            time.monotonic(),
        )

    def spend(self, amount: int) -> None:
        with self._lock:
            before, self._time = self._time, time.monotonic()
            self._level = min(self._level + _BYTES_A_SECOND * (self._time - before), _BURST_BYTES)
            if self._level < 0:
                raise HttpRefusal(
                    HTTPStatus.TOO_MANY_REQUESTS, "that is more than your share; slow down"
                )
            self._level -= amount


def application(desk: VolunteerDesk) -> FastAPI:
    app = FastAPI(openapi_url=None)
    limits: dict[int, _RateLimit] = defaultdict(_RateLimit)
    # A volunteer's uploads are read one at a time, so each volunteer holds only one in memory.
    uploading: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    @app.exception_handler(HttpRefusal)
    def refused(_: Request, refusal: HttpRefusal) -> Response:
        return JSONResponse({"detail": str(refusal)}, refusal.status)

    def admitted(request: Request) -> Volunteer:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if (volunteer := desk.roll.bearer_of(token)) is None:
            raise HttpRefusal(HTTPStatus.UNAUTHORIZED, "it does not know that token")
        require_welcome(volunteer)
        limits[volunteer.number].spend(_REQUEST_BYTES)
        return volunteer

    Admitted = Annotated[Volunteer, Depends(admitted)]

    @app.post("/task")
    def task(volunteer: Admitted) -> Task:
        return desk.task_for(volunteer)

    @app.get("/network/{digest}")
    def network(volunteer: Admitted, digest: str) -> Response:
        file = desk.network_for(volunteer, digest)
        limits[volunteer.number].spend(len(file))
        return Response(file, media_type="application/octet-stream")

    def receive(volunteer: Volunteer, body: bytes) -> Receipt:
        try:
            upload = Upload.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the upload"
            raise desk.refuse(volunteer, f"{where}: {first['msg']}") from None
        return desk.receive(volunteer, upload)

    @app.post("/games")
    async def games(volunteer: Admitted, request: Request) -> Receipt:
        length = request.headers.get("content-length", "")
        if "transfer-encoding" in request.headers or not length.isdecimal():
            raise HttpRefusal(HTTPStatus.LENGTH_REQUIRED, "an upload must say how long it is")
        if int(length) > MAX_UPLOAD_BYTES:
            raise HttpRefusal(
                HTTPStatus(413), f"an upload may have {MAX_UPLOAD_BYTES:,} bytes at most"
            )
        limits[volunteer.number].spend(int(length))
        async with uploading[volunteer.number]:
            try:
                body = await asyncio.wait_for(request.body(), _UPLOAD_SECONDS)
            except (TimeoutError, ClientDisconnect):
                raise HttpRefusal(HTTPStatus.REQUEST_TIMEOUT, "the upload did not arrive") from None
            return await asyncio.to_thread(receive, volunteer, body)

    return app


@contextmanager
def serving(desk: VolunteerDesk, listener: socket.socket) -> Iterator[None]:
    """Answer volunteers on another thread, during this block."""
    config = uvicorn.Config(
        application(desk),
        log_config=None,
        log_level="error",
        server_header=False,
        ws="none",
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], name="volunteers", daemon=True)
    host, port = listener.getsockname()[:2]
    host = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    thread.start()
    _log.info("Volunteers can run: plyforge contribute http://%s:%d --token TOKEN", host, port)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
