"""What the web app's benchmarks share: a tab that is light enough to have hundreds in a process."""

import asyncio
import itertools
import json
import secrets
import statistics
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from serving import RefusedError, decoded

GAMES = ("chess", "go", "shogi", "checkers", "connect4", "tictactoe")


class Call:
    """The messages that one call gets."""

    def __init__(self, number: int) -> None:
        self.number, self.messages = number, asyncio.Queue[dict]()

    async def next(self, kind: str, until: Callable[[Any], object] = lambda _: True) -> Any:
        while True:
            message = await self.messages.get()
            if "lost" in message:
                raise ConnectionError
            if "error" in message:
                raise RefusedError(message["error"])
            if kind in message and until(message[kind]):
                return message[kind]


class Tab:
    """A visitor at an address, as a proxy on the server's machine would report it."""

    socket: ClientConnection

    def __init__(self, port: int, address: str = "127.0.0.1") -> None:
        self._url = f"ws://127.0.0.1:{port}/socket"
        cookie = f"plyforge-visitor={secrets.token_hex(16)}"
        self._headers = {"Cookie": cookie, "X-Forwarded-For": address}
        self._numbers = itertools.count(1)
        self._calls: dict[int, Call] = {}

    async def connect(self) -> Self:
        """It tries until the server is there, as the page does."""
        patient = {"proxy": None, "open_timeout": None, "ping_interval": None, "max_size": None}
        while True:
            with suppress(OSError, InvalidHandshake):
                self.socket = await connect(self._url, additional_headers=self._headers, **patient)
                self._calls = {}
                self._reader = asyncio.create_task(self._read(self.socket, self._calls))
                return self
            await asyncio.sleep(0.25)

    @staticmethod
    async def _read(socket: ClientConnection, calls: dict[int, Call]) -> None:
        last_updates: dict[int, object] = {}
        with suppress(ConnectionClosed):
            async for text in socket:
                message = decoded(text, last_updates)
                is_last = "result" in message or "error" in message
                if call := (calls.pop if is_last else calls.get)(message["id"], None):
                    call.messages.put_nowait(message)
        for call in calls.values():
            call.messages.put_nowait({"lost": True})

    async def _send(self, message: dict) -> None:
        try:
            await self.socket.send(json.dumps(message))
        except ConnectionClosed:
            raise ConnectionError from None

    async def ask(self, op: str, **args: object) -> Call:
        call = Call(next(self._numbers))
        self._calls[call.number] = call
        await self._send({"id": call.number, "op": op, "args": args})
        return call

    async def call(self, op: str, **args: object) -> Any:
        return await (await self.ask(op, **args)).next("result")

    async def cancel(self, call: Call) -> None:
        self._calls.pop(call.number, None)
        await self._send({"cancel": call.number})

    async def fetch_premoves(self, view: dict) -> None:
        """As the page does after its own move, in a game whose pieces travel."""
        if view["mover"] and any(len(move["cells"]) > 1 for move in view["scene"]["moves"]):
            await self.ask("game.premoves", id=view["id"], ply=len(view["moves"]))

    async def saved_games(self) -> dict[str, list[str]]:
        """The moves of each game on the visitor's list, which it opens to see."""
        saved = {}
        for game in await self.call("saved.list", kind="game"):
            following = await self.ask("game.follow", id=game["id"])
            saved[game["id"]] = moves_in(await following.next("update"))
            await self.cancel(following)
        return saved


def moves_in(view: dict) -> list[str]:
    return [row["move"] for row in view["moves"]]


def differing(saved: dict[str, list[str]], seen: dict[str, list[str]]) -> int:
    """How many games are missing, changed, or somebody else's."""
    return sum(saved.get(id) != seen.get(id) for id in saved | seen)


def spread(waits: list[float]) -> tuple[float, str]:
    """The time within which 95% came, and the times in words."""
    usual = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    median = statistics.median(waits)
    return usual, f"95% in {usual:.3f} s; median {median:.3f} s, most {max(waits):.2f} s"
