"""The web app in a process of its own, and a visitor who talks to it without a browser."""

import base64
import itertools
import json
import re
import signal
import subprocess
import sys
from contextlib import ExitStack

import httpx
from websockets.sync.client import connect

PATIENCE = 600  # seconds; a game may have to compile on a busy machine


def http(**settings):
    """The server speaks no TLS, and loading the certificates for it is slow."""
    return httpx.Client(timeout=PATIENCE, trust_env=False, verify=False, **settings)


def socket(server, **settings):
    """It answers the server's pings even while its messages lie unread."""
    patient = {"open_timeout": PATIENCE, "ping_interval": None, "max_queue": None, "max_size": None}
    return connect(f"ws://127.0.0.1:{server.port}/socket", proxy=None, **patient, **settings)


class Server:
    """`plyforge serve` on a free port of loopback, with its database and its log in `folder`."""

    def __init__(self, folder, *arguments):
        self.folder, self.arguments, self.port = folder, arguments, 0
        self.start()

    def start(self):
        """After a kill, it comes back on the same port."""
        settings = ["--port", self.port, "--database", self.folder / "web.sqlite", "--no-browser"]
        settings.append("--no-warm")
        command = [sys.executable, "-m", "plyforge", "serve", *self.arguments, *settings]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.greeting = self.process.stdout.readline()
        found = re.search(r"http://127\.0\.0\.1:(\d+)", self.greeting)
        assert found, self.log
        self.url, self.port = found[0], int(found[1])

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if sys.platform == "win32":  # which cannot send Ctrl-C to one process
            self.kill()
            assert "Traceback" not in self.log, self.log
            return
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
        assert (self.process.returncode, "Traceback" in self.log) == (0, False), self.log


class RefusedError(Exception):
    pass


def patched(old, patch):
    """As the page applies one of `plyforge.web.patches`."""
    match patch:
        case {"keys": changed}:
            return old | {key: patched(old[key], part) for key, part in changed.items()}
        case {"splice": [start, end, items]}:
            return [*old[:start], *items, *old[end:]]
    return patch["set"]


def decoded(text, last_updates):
    """A message from the server, with a whole update in place of a patch."""
    message = json.loads(text)
    if "patch" in message:
        message["update"] = patched(last_updates[message["id"]], message.pop("patch"))
    if "update" in message:
        last_updates[message["id"]] = message["update"]
    return message


class Visitor:
    """One tab. Another visitor's `cookies` make it a second tab of theirs.

    `address` is where it comes from, as a proxy on the server's machine would report it.
    """

    def __init__(self, server, cookies=None, address=None):
        if not cookies:
            with http() as client:
                cookies = dict(client.get(server.url).cookies)
        self.cookies = cookies
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"Cookie": cookie} | ({"X-Forwarded-For": address} if address else {})
        self._closing = ExitStack()
        self.socket = self._closing.enter_context(socket(server, additional_headers=headers))
        self._ids = itertools.count(1)
        self._unread, self._last_updates = [], {}

    def ask(self, op, **args):
        """Make a call, and return its number without waiting."""
        number = next(self._ids)
        self.socket.send(json.dumps({"id": number, "op": op, "args": args}))
        return number

    def next(self, number, kind="update", until=lambda contents: True):
        """The contents of the call's next message of this kind that `until` accepts."""
        while True:
            message = next((m for m in self._unread if m["id"] == number), None)
            if message is None:
                self._unread.append(decoded(self.socket.recv(PATIENCE), self._last_updates))
                continue
            self._unread.remove(message)
            if "error" in message:
                raise RefusedError(message["error"])
            if kind in message and until(message[kind]):
                return message[kind]
            assert "result" not in message, f"the call ended before the {kind} came"

    def call(self, op, **args):
        return self.next(self.ask(op, **args), "result")

    def upload(self, name, contents, game="chess", **rules):
        """Send a file of games as the page does. Returns its id once its first games are listed."""
        uploading = self.ask("files.upload", name=name, size=len(contents), game=game, **rules)
        id = self.next(uploading)["id"]
        for offset in range(0, len(contents), 10**6):
            part = base64.b64encode(contents[offset : offset + 10**6]).decode()
            self.call("files.send", id=id, offset=offset, part=part)
        return self.next(uploading, "result")

    def cancel(self, number):
        self.socket.send(json.dumps({"cancel": number}))

    def close(self):
        self._closing.close()
