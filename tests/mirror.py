"""A download mirror on loopback, and networks to install. No test contacts the real hosts."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from random_models import katago_file
from support import data

from plyforge.nets.catalog import find_published
from plyforge.nets.installing import install

G170 = "go/networks/g170-b6c96-s175395328-d26788732.bin.gz"
G170_PATH = urlsplit(find_published("g170").url).path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (contents := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        if isinstance(contents, str):
            self.send_response(302)
            self.send_header("Location", contents)
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")  # as some servers do for any .gz file
        self.send_header("Content-Length", len(contents) + self.server.missing_bytes)
        self.end_headers()
        self.wfile.write(contents)

    def log_message(self, *_):
        pass


@contextmanager
def mirror_in(folder, monkeypatch):
    """It serves its `files`, at first only g170, and networks are installed in `folder`.

    A string in place of a file's bytes redirects to that path.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.asked = {G170_PATH: data(G170).read_bytes()}, []
        server.missing_bytes, server.handle_error = 0, lambda *_: None
        monkeypatch.setenv("PLYFORGE_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("PLYFORGE_DATA", str(folder))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def install_random(folder, name, elo=None, version=8, **settings):
    """Install a tiny KataGo network. Each version has weights of its own."""
    file = folder / f"{name}.bin"
    file.write_bytes(katago_file(version, **settings))
    return install(file, elo=elo, force=True)
