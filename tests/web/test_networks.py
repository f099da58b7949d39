"""Only the server's owner downloads networks, and what the server has begun keeps its own."""

import asyncio

import pytest
from inner_site import inner_visitor
from mirror import G170_PATH, install_random, mirror_in
from serving import RefusedError, Server, Visitor
from sitting import WALLS, Game
from starlette.requests import HTTPConnection

from plyforge.web.guard import role_of

RECORD = "(;SZ[9];B[ee];W[cc])"


@pytest.mark.parametrize(
    ("client", "host", "is_proxied", "role"),
    [
        ("127.0.0.1", "localhost:8000", False, "owner"),
        ("::1", "[::1]:8000", False, "owner"),
        ("192.0.2.7", "localhost:8000", False, "visitor"),
        ("127.0.0.1", "192.0.2.1:8000", False, "visitor"),
        ("127.0.0.1", "localhost:8000", True, "visitor"),
    ],
)
def test_the_owner_is_at_the_servers_machine(client, host, is_proxied, role):
    scope = {"type": "websocket", "client": (client, 1), "headers": [(b"host", host.encode())]}
    assert role_of(HTTPConnection(scope | {"path": "/"}), is_proxied) == role


@pytest.mark.parametrize("header", [b"x-forwarded-for", b"x-forwarded-proto", b"forwarded", b"via"])
def test_nobody_behind_a_proxy_is_the_owner(header):
    headers = [(b"host", b"127.0.0.1:8000"), (header, b"127.0.0.1")]
    scope = {"type": "websocket", "client": ("127.0.0.1", 1), "headers": headers, "path": "/"}
    assert role_of(HTTPConnection(scope), is_proxied=False) == "visitor"


def test_the_owners_download_serves_everyone_at_once(tmp_path, monkeypatch):
    with mirror_in(tmp_path / "data", monkeypatch) as mirror, Server(tmp_path) as server:
        owner, other = Visitor(server), Visitor(server, address="192.0.2.7")
        assert [tab.call("catalog")["isOwner"] for tab in (owner, other)] == [True, False]
        with pytest.raises(RefusedError, match="only the server's owner"):
            other.call("networks.get", name="g170")
        id = other.call("study.open", game="go", text=RECORD)["id"]

        def analysed_with():
            analysing = other.ask("study.analyse", id=id, node=0, analyst="best")
            found = other.next(analysing)
            other.cancel(analysing)
            return found.get("network")

        assert analysed_with() is None and mirror.asked == []
        with pytest.raises(RefusedError, match="answered 404"):
            owner.call("networks.get", name="b10c384")
        getting = owner.ask("networks.get", name="g170")
        assert owner.next(getting) > 0
        owner.next(getting, "result")
        assert mirror.asked[1:] == [G170_PATH] and owner.call("networks.list")[0]["installed"]
        assert analysed_with() == "g170"

        counted = Game(other, "go", position=WALLS).play("pass pass")
        assert (counted["phase"], counted["countedWith"]) == ("counting", "g170")
        owner.close()
        other.close()


def test_a_review_that_is_resumed_keeps_its_network(tmp_path, monkeypatch):
    async def interrupt(site, id):
        await site.reviews.start(site.studies.session("ann", id), "best", 0.05)
        site.reviews.suspend()

    async def finish(site, id):
        site.reviews.resume()
        while site.studies.session("ann", id).progress is not None:
            await asyncio.sleep(0.001)

    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path / "data"))
    first = install_random(tmp_path, "first", elo=1000)
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = ann.call("study.open", game="go", text=RECORD)["id"]
        ann._runner.run(interrupt(ann.site, id))
    install_random(tmp_path, "second", elo=2000, version=9)
    with inner_visitor(tmp_path / "web.sqlite") as ann:
        ann._runner.run(finish(ann.site, id))
        review = ann.call("review.follow", id=id)["review"]
    assert review["network"] == first.pin
    assert review["sight"].startswith("Judged with the network first.")
