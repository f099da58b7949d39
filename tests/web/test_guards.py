"""Who may come in, and what a browser may name."""

import contextvars
import re

import pytest
from random_models import katago_file
from serving import RefusedError, Server, http, socket
from support import ROOT, run
from websockets.exceptions import ConnectionClosed, InvalidStatus

import plyforge as pf
from plyforge.errors import InputError
from plyforge.web import limits
from plyforge.web.library import Library
from plyforge.web.quotas import Asker, asker

FRIENDS = {"first": None, "second": None}


@pytest.fixture(scope="module")
def server_with_players(tmp_path_factory):
    folder = tmp_path_factory.mktemp("players")
    (folder / "broken.py").write_text("raise SystemExit('no luck')")
    (folder / "net.bin").write_bytes(katago_file(14))
    broken = f"tictactoe=py:{folder / 'broken.py'},name=Broken"
    network = f"go=zero:{folder / 'net.bin'},nodes=8"
    with Server(folder, "--player", broken, "--player", network) as server:
        yield server


def get(server, path="/", **headers):
    with http() as client:
        return client.get(server.url + path, headers=headers)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("other.test", 400), ("localhost.other.test", 400)],
)
def test_only_its_own_names_are_answered(server, host, status):
    assert get(server, Host=host).status_code == status


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null"])
def test_another_sites_page_is_refused(server, origin):
    assert get(server, Origin=origin).status_code == 403
    with pytest.raises(InvalidStatus, match="403"), socket(server, origin=origin):
        pass


def test_the_socket_wants_the_pages_cookie(server):
    assert "httponly" in get(server).headers["set-cookie"].lower()
    with socket(server) as bare, pytest.raises(ConnectionClosed, match="cookie"):
        bare.recv()


def test_every_reply_has_the_policy_and_only_the_app_is_served(server):
    for path in "/", "/static/main.js", "/static/board/art.svg":
        reply = get(server, path)
        assert reply.status_code == 200
        assert reply.headers["content-security-policy"].startswith("default-src 'none'")
    for path in "/docs", "/redoc", "/openapi.json", "/static/%2e%2e/app.py":
        assert get(server, path).status_code == 404


def test_a_server_with_a_public_name_asks_for_its_token(tmp_path, visit):
    with Server(tmp_path, "--name", "games.test") as server:
        token = re.search(r"token=(\S+)", server.greeting)[1]
        for path in "/", "/static/main.js", "/?token=wrong":
            assert get(server, path, Host="games.test").status_code == 401
        assert get(server, f"/?token={token}", Host="other.test").status_code == 400
        with pytest.raises(InvalidStatus, match="403"), socket(server):
            pass
        with http(follow_redirects=True) as browser:
            assert browser.get(f"{server.url}/?token={token}").url == f"{server.url}/"
            assert visit(server, dict(browser.cookies)).call("saved.list", kind="game") == []


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ({"game": str(ROOT / "examples" / "chomp.py")}, "unknown game|at most 200"),
        ({"game": "go:size=9"}, "unknown game"),
        ({"first": "py:bot.py"}, "unknown player"),
        ({"first": "uci:stockfish"}, "unknown player"),
        ({"second": "level-3,threads=200"}, "unknown player"),
        ({"game": "go", "options": {"size": 99}}, "from 2 to 19"),
        ({"game": "go", "options": {"size": "9,komi=3"}}, "from 2 to 19"),
        ({"game": "go", "options": {"komi": 0.123}}, "multiple of 0.5"),
        ({"options": {"colour": "red"}}, "unknown tictactoe option"),
        ({"options": {"width": [3]}}, "bad request: options"),
        ({"clock": "9999999"}, "at most 6 hours"),
        ({"clock": "soon"}, "cannot read the time control"),
        ({"position": "XXXOO...."}, "the game is over"),
        ({"call": 1}, "bad request"),
    ],
)
def test_a_game_is_made_only_from_what_is_on_offer(visitor, asked, complaint):
    with pytest.raises(RefusedError, match=complaint):
        visitor.call("game.new", **{"game": "tictactoe", **FRIENDS, **asked})
    assert visitor.call("saved.list", kind="game") == []


def test_a_users_game_is_offered_without_its_path(visitor):
    catalog = visitor.call("catalog")
    assert [game["title"] for game in catalog["games"]][:3] == ["Nim", "Othello", "Chess"]
    assert str(ROOT) not in str(catalog)


def test_free_text_and_unbounded_options_stay_on_the_command_line(tmp_path):
    rules = (ROOT / "examples" / "nim.py").read_text()
    rules += '\nBOOK = option("book", "usual.txt")\nSIZE = option("size", 3)\n'
    (tmp_path / "mine.py").write_text(rules)
    library = Library([f"{tmp_path / 'mine.py'}:size=5"], {})
    assert [option["name"] for option in library.describe("mine.py")["options"]] == ["heaps"]
    assert library.game("mine.py", {"heaps": 2}).options["size"] == 5
    for options in {"book": "other.txt"}, {"size": 10**9}:
        with pytest.raises(InputError, match=r"unknown mine\.py option"):
            library.game("mine.py", options)


def test_only_so_many_sets_of_rules_are_loaded(monkeypatch):
    def size_of(size):
        return visitor.run(library.game, "go", {"size": size}).options["size"]

    monkeypatch.setattr(limits, "VARIANTS", 4)
    library, visitor = Library([], {}), contextvars.Context()
    visitor.run(asker.set, Asker("ann", "127.0.0.1"))
    size_of(7)
    with pytest.raises(InputError, match="your share of unusual options"):
        size_of(8)
    assert [size_of(size) for size in (7, 9, 13, 19)] == [7, 9, 13, 19]


@pytest.mark.parametrize("message", ["", "[]", '{"id": "1"}', "[" * 5000, b"\x00"], ids=len)
def test_what_is_no_call_closes_the_socket(visitor, message):
    visitor.socket.send(message)
    with pytest.raises(ConnectionClosed, match="not a call"):
        visitor.socket.recv()


def test_tabs_and_open_requests_are_limited(visitor, visit):
    game = visitor.call("game.new", game="tictactoe", **FRIENDS)
    for _ in range(limits.CALLS):
        visitor.next(visitor.ask("game.follow", id=game))
    with pytest.raises(RefusedError, match="16 requests"):
        visitor.call("catalog")
    for _ in range(limits.TABS - 1):
        visit(cookies=visitor.cookies).call("saved.list", kind="game")
    with pytest.raises(ConnectionClosed, match="12 tabs"):
        visit(cookies=visitor.cookies).socket.recv()


def test_a_failing_players_command_stays_in_the_log(server_with_players, visit):
    visitor = visit(server_with_players)
    game = visitor.call("game.new", game="tictactoe", first="named-Broken", second=None)
    view = visitor.next(visitor.ask("game.follow", id=game), until=lambda view: view["fault"])
    assert (view["phase"], view["thinking"]) == ("playing", False)
    assert "broken.py" not in view["fault"]
    assert "no luck" in server_with_players.log


def test_a_network_from_the_command_line_gives_the_overlays(server_with_players, visit):
    visitor = visit(server_with_players)
    id = visitor.call("study.open", game="go", text="(;SZ[9]KM[7];B[ee])")["id"]
    first = visitor.call("study.get", id=id)["analysts"][0]
    assert first["name"] == "zero net.bin"
    analysis = visitor.next(visitor.ask("study.analyse", id=id, node=1, analyst=first["key"]))
    assert len(analysis["ownership"]) == 81
    assert sum(analysis["policy"].values()) == pytest.approx(1, abs=0.01)


def test_bad_settings_are_refused(server, tmp_path):
    assert "GAME=PLAYER" in run("serve", "--player", "level:3", status=2).stderr
    for settings, complaint in [
        ({"players": {"chess": "gtp"}}, "gtp:COMMAND"),
        ({"watch": "no-such-folder"}, "not a folder"),
        ({"token": "short"}, "at least 8"),
        ({}, "already in use"),
    ]:
        with pytest.raises(InputError, match=complaint):
            pf.serve(**settings, port=server.port, database=tmp_path / "db", browser=False)
