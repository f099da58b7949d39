"""One tab's WebSocket. Each message is a JSON object.

The page sends `{id, op, args}` to make a call, and `{cancel: id}` to withdraw it. It gets any
number of `{id, update}` and `{id, compiling}`, and then `{id, result}` or `{id, error}`. An update
after a call's first may come as `{id, patch}`, which is to be applied to the one before it. To
learn whether the line is still up, the page sends `{ping: true}`, and gets `{id: 0, result: null}`.
"""

import asyncio
import functools
import json
import threading
import time
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from plyforge.errors import InputError
from plyforge.jit import compile_listener
from plyforge.web import limits
from plyforge.web.calls import FOR_GUESTS, ONE_GAME_ONLY, OPERATIONS, RpcCall
from plyforge.web.guard import Role
from plyforge.web.patches import patch_between
from plyforge.web.quotas import Asker, asker
from plyforge.web.site import Site
from plyforge.web.threads import thread_quota, thread_shares
from plyforge.web.views import error_message

_UNSUPPORTED_DATA, _TRY_AGAIN_LATER = 1003, 1013  # a WebSocket's closing codes
_CALL_SECONDS, _CONNECTION_SECONDS = 0.001, 0.005  # about what the event loop spends on one
# A tab's first messages are read on credit, so that a flood is seen as one and charged as one.
_CREDIT_SECONDS = limits.CALLS * _CALL_SECONDS
_PROBATION_SECONDS = 0.25


class TabConnection:
    def __init__(self, site: Site, who: Asker, socket: WebSocket, role: Role = "visitor") -> None:
        self._site, self.asker, self._socket, self._role = site, who, socket, role
        self._called = time.monotonic()
        self._debt = 0.0  # seconds
        self._is_new, self._probation = True, asyncio.Lock()
        self._shares = site.pacer.shares(who, "connect")  # and from then on, the latest call's
        self._deadline = asyncio.timeout(None)
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._calls: dict[int, asyncio.Task[None]] = {}
        self._outbox: dict[tuple[int, str], object] = {}
        self._last_updates: dict[int, object] = {}  # as they went out, for each open call
        self._has_output = asyncio.Event()

    async def serve(self) -> None:
        """Answer calls until the tab goes away, then cancel all that it had asked for."""
        thread_quota.set(asyncio.Semaphore(limits.CALLS))
        asker.set(self.asker)
        writer = asyncio.create_task(self._write())
        try:
            await self._pay(_CONNECTION_SECONDS)
            async with self._deadline:
                with self._site.tabs.holding(self):
                    closing = await self._read()
        except TimeoutError:
            closing = _TRY_AGAIN_LATER, "The server is full. Trying again…"
        finally:
            for task in (writer, *self._calls.values()):
                task.cancel()
            for share in self._shares:
                share.budget.charge(self._debt)
            self.asker.conduct.note_open_calls(self, 0)
            self._site.visitors.note_departure(self.asker.conduct)
        if closing:
            with suppress(WebSocketDisconnect, RuntimeError):  # it has gone meanwhile
                await self._socket.close(*closing)

    @property
    def idleness(self) -> tuple[bool, float]:
        return not self._calls, time.monotonic() - self._called

    def evict(self) -> None:
        self._deadline.reschedule(self._loop.time())

    async def _read(self) -> tuple[int, str] | None:
        """Returns the code and the reason with which to close the socket, if it is still open."""
        credit = _CREDIT_SECONDS
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            started = time.thread_time()
            if not self._handle(message.get("text")):
                return _UNSUPPORTED_DATA, "That was not a call."
            self._debt += time.thread_time() - started + _CALL_SECONDS
            if self._debt > credit:
                due, self._debt, credit = self._debt, 0.0, 0.0
                await self._pay(due)
        return None

    async def _pay(self, seconds: float) -> None:
        for share in self._shares:
            await share.pay(seconds)

    def _handle(self, text: str | None) -> bool:
        """Act on a message. Returns False if it is not ours, or the page has stopped reading."""
        try:
            message = json.loads(text or "")
        except (ValueError, RecursionError):
            return False
        match message:
            case {"ping": True}:
                self._outbox[0, "result"] = None
                self._has_output.set()
            case {"cancel": int(id)}:
                if task := self._end_call(id):
                    task.cancel()
            case {"id": int(id), "op": str(name), "args": dict(args)} if id not in self._calls:
                self._called = time.monotonic()
                if name == "game.move":
                    self.asker.conduct.note_move()
                is_crowded = len(self._calls) >= limits.CALLS
                self._calls[id] = asyncio.create_task(self._answer(id, name, args, is_crowded))
                self.asker.conduct.note_open_calls(self, len(self._calls))
                self._shares = self._site.pacer.shares(self.asker, name)
            case _:
                return False
        return len(self._outbox) < 100 * limits.CALLS

    async def _answer(self, id: int, name: str, args: dict[str, Any], is_crowded: bool) -> None:
        await self._pass_probation()
        thread_shares.set(shares := self._site.pacer.shares(self.asker, name))
        if self.asker.conduct.is_flooding:  # what it has asked for on credit must wait its turn
            for share in shares:
                await share.pay(0.0)
        post = functools.partial(self._post_threadsafe, id)
        call = RpcCall(self._site, self.asker.visitor, post, self._role)
        compile_listener.set(call.send_compiling)
        try:
            if is_crowded:
                raise InputError(f"a tab may have {limits.CALLS} requests open at once")
            if name not in OPERATIONS:
                raise InputError(f"there is no operation {name[:40]!r}")
            if call.is_guest and name not in FOR_GUESTS:
                raise InputError(ONE_GAME_ONLY)
            self._post(id, "result", await OPERATIONS[name](call, **args))
        except Exception as error:
            self._post(id, "error", error_message(error))
        self._end_call(id)

    async def _pass_probation(self) -> None:
        """At an address that is flooding the server, see how a new tab behaves before serving it.

        Otherwise the first call of each of the flood's new cookies would queue with the modest.
        """
        async with self._probation:  # which keeps the calls in order
            if self._is_new and self._site.tabs.is_flooded_from(self.asker.client):
                await asyncio.sleep(_PROBATION_SECONDS)
            self._is_new = False

    def _end_call(self, id: int) -> asyncio.Task[None] | None:
        self._last_updates.pop(id, None)
        task = self._calls.pop(id, None)
        self.asker.conduct.note_open_calls(self, len(self._calls))
        return task

    def _post_threadsafe(self, id: int, kind: str, contents: object) -> None:
        if threading.get_ident() == self._thread:
            self._post(id, kind, contents)
        else:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._post, id, kind, contents)

    def _post(self, id: int, kind: str, contents: object) -> None:
        if id in self._calls:
            self._outbox.pop((id, kind), None)
            self._outbox[id, kind] = contents
            self._has_output.set()

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # `serve` hears of it too
            while await self._has_output.wait():
                self._has_output.clear()
                while self._outbox:
                    id, kind = key = next(iter(self._outbox))
                    await self._send(id, kind, self._outbox.pop(key))

    async def _send(self, id: int, kind: str, contents: object) -> None:
        if kind == "update" and id in self._calls:
            last, self._last_updates[id] = self._last_updates.get(id), contents
            if last is not None:
                kind, contents = "patch", patch_between(last, contents)
        await self._socket.send_text(_text(id, kind, contents))


def _text(id: int, kind: str, contents: object) -> str:
    try:
        return json.dumps({"id": id, kind: contents}, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError) as error:
        return json.dumps({"id": id, "error": error_message(error)})
