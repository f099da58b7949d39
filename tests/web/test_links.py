"""Games by link: seats, agreement, the server's clocks, spectators and invitations."""

from contextlib import closing

import pytest
from inner_site import inner_visitor
from serving import RefusedError, Server, http
from sitting import WALLS, Game, linked

from plyforge.web.calls import FOR_GUESTS, OPERATIONS


def moves(view):
    return [row["move"] for row in view["moves"]]


def test_a_seat_is_its_owners_alone(visit):
    host = Game(visit(), invite="second", names={"first": "Ann"})
    seat, watch = (host.view["links"][kind].partition("-")[2] for kind in ("seat", "watch"))
    with pytest.raises(RefusedError, match="waiting for its second player"):
        host.play("b2")
    with pytest.raises(RefusedError, match="no such game"):
        Game(visit(), id=host.id, key="0" * 24)
    onlooker = Game(visit(), id=host.id, key=watch)
    assert (onlooker.view["mayJoin"], onlooker.view["links"]) == (False, None)
    with pytest.raises(RefusedError, match="only for watching"):
        onlooker.call("join", key=watch)
    host.call("join", key=seat)  # which changes nothing: the host has a seat
    friend = Game(visit(), id=host.id, key=seat)
    assert friend.view["mayJoin"]
    friend.call("join", key=seat, name=" Bo\n")
    view = host.until(lambda view: view["present"] == ["first", "second"])
    assert view["seats"] == {
        "first": {"name": "Ann", "bot": None},
        "second": {"name": "Bo", "bot": None},
    }
    with pytest.raises(RefusedError, match="both seats are taken"):
        onlooker.call("join", key=seat)
    with pytest.raises(RefusedError, match="not your turn"):
        friend.play("b2")
    for op, args in ("move", {"ply": 0, "move": "b2"}), ("act", {"action": "resign"}):
        with pytest.raises(RefusedError, match="no such game"):
            onlooker.call(op, **args)
    host.play("b2")
    seen = onlooker.until(moves)
    assert (moves(seen), seen["mine"], seen["watchers"]) == (["b2"], [], 1)
    assert seat not in str(seen)
    assert [row["id"] for row in friend.visitor.call("saved.list", kind="game")] == [host.id]


def test_a_move_that_is_sent_again_is_made_once(visit):
    host, friend = linked(visit)
    host.play("b2")
    friend.until(moves)
    friend.play("a1")
    host.call("move", ply=0, move="b2")
    with pytest.raises(RefusedError, match="moved on"):
        friend.call("move", ply=0, move="b2")
    assert moves(Game(host.visitor, id=host.id).view) == ["b2", "a1"]


def test_undo_and_a_draw_need_both(visit):
    host, friend = linked(visit)
    host.play("b2")
    friend.until(moves)
    friend.play("a1")
    for _ in range(2):  # asking twice is not agreeing
        host.call("act", action="undo")
    view = friend.until(lambda view: view["offer"])
    assert (view["offer"], len(view["moves"])) == ({"kind": "undo", "side": "first"}, 2)
    friend.call("act", action="undo")
    assert host.until(lambda view: view["offer"]) and host.until(lambda view: not view["offer"])
    assert (moves(host.view), host.view["canRedo"]) == ([], False)
    friend.until(lambda view: not view["moves"])

    host.call("act", action="draw")
    assert host.play("a1")["offer"] == {"kind": "draw", "side": "first"}
    friend.until(moves)
    assert friend.play("a2")["offer"] is None
    friend.call("act", action="draw")
    host.call("act", action="decline")
    host.call("act", action="draw")
    friend.until(lambda view: view["offer"] == {"kind": "draw", "side": "first"})
    assert friend.view["phase"] == "playing"
    friend.call("act", action="draw")
    outcome = host.until(lambda view: view["outcome"])["outcome"]
    assert outcome == {"winner": None, "text": "Draw", "reason": "both players agreed"}
    with pytest.raises(RefusedError, match="the game is over"):
        host.call("act", action="undo")


def test_a_count_stands_only_as_both_have_seen_it(visit):
    host, friend = linked(visit, "go", position=WALLS)
    host.play("pass")
    friend.until(moves)
    proposed = friend.play("pass")["stamp"]
    host.call("act", action="accept", stamp=proposed)
    friend.call("toggle", cell="A3")
    disputed = friend.until(lambda view: view["stamp"] != proposed)
    assert disputed["offer"] is None
    friend.call("act", action="accept", stamp=disputed["stamp"])
    with pytest.raises(RefusedError, match="changed meanwhile"):
        host.call("act", action="accept", stamp=proposed)
    host.call("act", action="accept", stamp=disputed["stamp"])
    assert host.until(lambda view: view["phase"] == "over")["outcome"]["text"] == "White wins by 6"


def test_no_engine_helps_until_the_game_is_over(visit):
    host, friend = linked(visit)
    for op, args in ("game.hint", {}), ("study.record", {}), ("study.position", {"node": 0}):
        with pytest.raises(RefusedError, match="only once it is over"):
            host.visitor.call(op, id=host.id, **args)
    host.call("act", action="resign")
    assert friend.visitor.call("study.record", id=host.id)["name"] == "tictactoe-x-o.pgn"


def test_a_clock_runs_on_when_everyone_has_left(visit):
    host, friend = linked(visit, clock="3600")
    host.play("b2")
    friend.until(moves)
    friend.play("a1")
    with pytest.raises(RefusedError, match="cannot be paused"):
        host.call("pause", paused=True)
    friend.call("act", action="draw")
    before = host.until(lambda view: view["offer"])["clocks"]
    assert before["running"] and before["thought"] > 0  # an offer does not restart it

    host, friend = linked(visit, clock="0.001")
    host.play("b2")
    friend.until(moves)
    for player in host, friend:
        player.visitor.cancel(player.following)
    friend.call("move", ply=1, move="a1")
    host.visitor.call("catalog")  # which takes longer than the clock has
    host.call("move", ply=2, move="a2")
    view = Game(host.visitor, id=host.id).view
    assert (moves(view), view["outcome"]["reason"]) == (["b2", "a1"], "X ran out of time")


def test_a_rematch_needs_both_and_has_keys_of_its_own(visit):
    host, friend = linked(visit, names={"first": "Ann"})
    with pytest.raises(RefusedError, match="still going on"):
        host.call("rematch")
    friend.call("act", action="resign")
    assert host.call("rematch") is host.call("rematch") is None
    id = friend.call("rematch")
    assert host.call("rematch") == host.until(lambda view: view["rematch"])["rematch"] == id
    view = Game(host.visitor, id=id).view
    assert (view["mine"], view["phase"]) == (["second"], "playing")
    assert [seat["name"] for seat in view["seats"].values()] == ["X", "Ann"]
    with pytest.raises(RefusedError, match="no such game"):
        Game(visit(), id=id, key=host.view["links"]["watch"].partition("-")[2])


def test_to_delete_a_game_is_to_resign_it_and_the_friend_keeps_it(visit):
    host, friend = linked(visit)
    host.visitor.call("saved.delete", id=host.id)
    assert friend.until(lambda view: view["outcome"])["outcome"]["reason"] == "X resigned"
    assert len(friend.visitor.call("saved.list", kind="game")) == 1


def test_an_invitation_admits_to_its_game_only_and_outlives_the_server(tmp_path, visit):
    def cookies_from(path):
        with http(follow_redirects=True) as browser:
            assert browser.get(server.url + path).status_code == 200
            assert browser.get(f"{server.url}/static/main.js").status_code == 200
            return dict(browser.cookies)

    with Server(tmp_path, "--token", "open sesame") as server:
        owner = visit(server, cookies_from("/?token=open sesame"))
        private, other = Game(owner), Game(owner, invite="first")
        host = Game(owner, invite="second", clock="3600")
        code = host.view["links"]["seat"]
        key = code.partition("-")[2]
        with closing(http()) as stranger:
            for wrong in code[:-1], f"{other.id}-{key}", f"{private.id}-{key}", "é":
                assert stranger.get(f"{server.url}/invitation/{wrong}").status_code == 404
            forged = {"Cookie": f"plyforge-invitation={other.id}-{key}"}
            assert stranger.get(server.url, headers=forged).status_code == 401

        guest = visit(server, cookies_from(f"/invitation/{code}"))
        assert "plyforge-token" not in guest.cookies
        assert guest.call("catalog")["games"] == []
        for op in "game.new", "game.hint", "saved.list", "study.open", "watch.list":
            with pytest.raises(RefusedError, match="its game only"):
                guest.call(op)
        for id in private.id, other.id:
            with pytest.raises(RefusedError, match="no such game"):
                Game(guest, id=id, key=key)
        guest.call("game.join", id=host.id, key=key)
        host.until(lambda view: view["phase"] == "playing")
        host.play("b2")
        host.call("act", action="draw")

        server.kill()
        server.start()
        friend = Game(visit(server, guest.cookies), id=host.id)
        assert (friend.view["mine"], friend.view["offer"]["kind"]) == (["second"], "draw")
        assert moves(friend.play("a1")) == ["b2", "a1"]


def test_guests_have_only_the_operations_of_a_game(tmp_path):
    with inner_visitor(tmp_path / "web.sqlite"):  # which loads the operations
        assert {name for name in FOR_GUESTS if not name.startswith("game.")} == {"catalog"}
        assert {"game.new", "game.hint"} <= OPERATIONS.keys() - FOR_GUESTS
