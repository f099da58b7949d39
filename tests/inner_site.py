"""The web app's operations in this process, reached by the messages that a tab would send."""

import asyncio
import json
from contextlib import closing, contextmanager

from plyforge.web.app import application
from plyforge.web.connection import TabConnection
from plyforge.web.library import Library
from plyforge.web.quotas import Asker
from plyforge.web.site import Site
from plyforge.web.store import DocumentStore


class _Tab:
    """A socket that sends one message, and goes away at the first answer."""

    def __init__(self, message):
        self.message, self.answer, self.is_done = message, {}, asyncio.Event()

    async def receive(self):
        message, self.message = self.message, None
        if message is not None:
            return {"type": "websocket.receive", "text": message}
        await self.is_done.wait()
        return {"type": "websocket.disconnect"}

    async def send_text(self, text):
        if "compiling" not in (answer := json.loads(text)):
            self.answer = self.answer or answer
            self.is_done.set()

    async def close(self, code, reason):
        self.answer = {"error": reason}


class InnerVisitor:
    def __init__(self, site, runner):
        self.site, self._runner = site, runner

    def send(self, message):
        """The first answer, which may be a refusal but never the server's own failure."""
        tab = _Tab(message)
        self._runner.run(self._serve(tab))
        assert "the server failed" not in tab.answer.get("error", ""), message[:500]
        return tab.answer

    async def _serve(self, tab):
        await TabConnection(self.site, Asker("ann", "127.0.0.1"), tab).serve()
        await self.site.scheduler.drain()

    def ask(self, op, /, **args):
        return self.send(json.dumps({"id": 1, "op": op, "args": args}))

    def call(self, op, /, **args):
        """The result, or the first update."""
        answer = self.ask(op, **args)
        assert "error" not in answer, answer["error"]
        return answer.get("result", answer.get("update"))


@contextmanager
def inner_visitor(database, watch=()):
    with (
        closing(Site(Library([], {}), DocumentStore(database), 1, watch)) as site,
        asyncio.Runner() as runner,
    ):
        application(site)  # which loads the operations
        yield InnerVisitor(site, runner)
