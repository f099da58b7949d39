"""One visitor, or one client with any number of cookies, cannot use up what all share."""

import asyncio
import contextvars
import threading
import time
from contextlib import closing

import pytest
from inner_site import inner_visitor
from numba.core.compiler_lock import global_compiler_lock
from serving import RefusedError, Server, Visitor
from sitting import Game
from websockets.exceptions import ConnectionClosed

import plyforge as pf
from plyforge.errors import InputError
from plyforge.games import catalog
from plyforge.jit import compile_listener
from plyforge.web import limits
from plyforge.web.pacing import Pacer, Rivals
from plyforge.web.players import PlayerPool
from plyforge.web.quotas import Asker, asker, client_at
from plyforge.web.scheduler import Scheduler
from plyforge.web.store import DocumentStore
from plyforge.web.threads import detached, in_thread, thread_shares

SUMMARY = {"game": {}, "names": ["", ""], "plies": 0, "outcome": None}


def context_of(visitor, client):
    context = contextvars.Context()
    context.run(asker.set, Asker(visitor, client))
    return context


async def until(is_so):
    while not is_so():
        await asyncio.sleep(0.001)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A server of its own, since these tests use up what they can."""
    with Server(tmp_path_factory.mktemp("crowded")) as server:
        yield server


def test_257_komi_values_leave_others_their_games(crowded, visit):
    def komis_taken(visitor, first):
        for count in range(257):
            try:
                visitor.call("catalog.game", game="go", options={"komi": first + count / 2})
            except RefusedError as refusal:
                assert "your share of unusual options" in str(refusal)
                return count
        raise AssertionError("there is no limit")

    ann = visit(crowded)
    saved = Game(ann, "go", options={"size": 7, "komi": 1})
    crowded.kill()
    crowded.start()
    assert komis_taken(visit(crowded), -150) == limits.VARIANTS // 4
    Game(visit(crowded), "go", options={"size": 9, "komi": 2})
    taken = [komis_taken(visit(crowded), -150) for _ in range(3)]  # one client, with new cookies
    assert taken[-2:] == [limits.VARIANTS // 2 - 1] * 2
    assert Game(visit(crowded, ann.cookies), id=saved.id).view["terms"].endswith("komi 1")
    Game(visit(crowded), "go", options={"size": "9", "rules": "japanese", "handicap": "0"})
    with closing(Visitor(crowded, address="192.0.2.7")) as elsewhere:
        Game(elsewhere, "go", options={"size": 8, "komi": 3})


def test_a_client_that_takes_every_tab_keeps_nobody_out(crowded, visit):
    with closing(Visitor(crowded, address="192.0.2.7")) as far:
        near = Game(visit(crowded))
        cookies = ({"plyforge-visitor": f"{n:032x}"} for n in range(limits.CONNECTIONS))
        taken = [visit(crowded, each) for each in cookies]
        Game(visit(crowded)).play("b2")
        with pytest.raises(ConnectionClosed, match="The server is full"):
            taken[0].socket.recv()
        near.play("b2")
        assert far.call("saved.list", kind="game") == []


def test_a_player_keeps_a_tab_while_others_at_that_address_take_the_rest(crowded, visit):
    ann = visit(crowded)
    id = ann.call("game.new", game="tictactoe", first=None, second=None)
    ann.call("game.move", id=id, ply=0, move="b2")
    for number in range(limits.CONNECTIONS):
        last = visit(crowded, {"plyforge-visitor": f"{number:032x}"})
    last.call("catalog")
    ann.call("game.move", id=id, ply=1, move="a1")
    assert [game["plies"] for game in ann.call("saved.list", kind="game")] == [2]


def test_no_number_of_cookies_fills_the_database(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_BYTES", 4_000_000)
    body = {"game": "go", "options": {}, "record": "x" * 50_000}

    def fill(visitor):
        ids = []
        with pytest.raises(InputError, match="your share of the server's database"):
            while True:
                ids.append(store.create(visitor, "study", SUMMARY, body))
        return ids

    with closing(DocumentStore(tmp_path / "web.sqlite")) as store:
        taken = [context_of(f"{n}", "greedy").run(fill, f"{n}") for n in range(20)]
        assert len(taken[0]) == 14  # a quarter of the three quarters that are not kept for games
        assert sum(map(len, taken)) == 29
        assert len(context_of("ann", "elsewhere").run(fill, "ann")) == 7
        context_of("bo", "greedy").run(store.create, "bo", "game", SUMMARY, {})
        greedy = context_of("0", "greedy")
        with pytest.raises(InputError, match="your share"):
            greedy.run(store.save_part, "0", taken[0][0], "tree", body)
        for id in taken[0]:
            greedy.run(store.delete, "0", id)
        assert greedy.run(fill, "0")


def test_one_machines_addresses_are_one_client():
    assert client_at("2001:db8::1") == client_at("2001:db8::2") != client_at("2001:db8:0:1::1")
    assert client_at("::ffff:192.0.2.7") == client_at("192.0.2.7") != client_at("192.0.2.8")


def test_more_cookies_bring_no_more_searches():
    async def scenario():
        scheduler, gate, order = Scheduler(1), threading.Event(), []

        def job(ticket):
            gate.wait()
            order.append(ticket.flow.client)

        askers = [*((f"{n}", "greedy") for n in range(9)), ("ann", "other")]
        jobs = [
            asyncio.create_task(scheduler.run(who[0], job), context=context_of(*who))
            for who in askers
        ]
        await until(lambda: len(scheduler.waiting) == 9)
        gate.set()
        await asyncio.gather(*jobs)
        assert order.index("other") == 1

    asyncio.run(scenario())


def test_a_clients_long_searches_leave_a_slot_for_its_quick_replies(monkeypatch):
    monkeypatch.setattr("plyforge.web.scheduler._QUICK_SECONDS", 600)
    monkeypatch.setattr("plyforge.web.scheduler._RECENT_SECONDS", 600)

    async def scenario():
        scheduler = Scheduler(2)
        for _ in range(2):
            await scheduler.run("ann", lambda ticket: None, kind="level 3")
        jobs = [
            asyncio.create_task(scheduler.run(f"{n}", lambda t: t.stop.wait())) for n in range(5)
        ]
        await until(lambda: len(scheduler.waiting) == 4)
        assert await scheduler.run("ann", lambda ticket: "served", kind="level 3") == "served"
        for job in jobs:
            job.cancel()
        await scheduler.drain()

    asyncio.run(asyncio.wait_for(scenario(), 300))


def test_brief_replies_share_a_slot(monkeypatch):
    monkeypatch.setattr("plyforge.web.scheduler._BRIEF_SECONDS", 600)

    async def scenario():
        scheduler, gate = Scheduler(1), threading.Event()
        await scheduler.run("ann", lambda ticket: None, kind="level 3")
        jobs = [
            asyncio.create_task(scheduler.run(f"{n}", lambda ticket: gate.wait(), kind="level 3"))
            for n in range(10)
        ]
        await asyncio.sleep(0)
        counts = len(scheduler.running), len(scheduler.waiting)
        gate.set()
        await asyncio.gather(*jobs)
        return counts

    assert asyncio.run(scenario()) == (8, 2)


def test_only_a_share_that_crowds_others_out_has_to_wait(monkeypatch):
    monkeypatch.setattr("plyforge.web.pacing._MEMORY_SECONDS", 5e6)  # so that nothing fades
    monkeypatch.setattr("plyforge.web.pacing._MAX_CHARGE_SECONDS", 5e6)
    greedy, modest = map(Rivals().budget, ("greedy", "modest"))
    greedy.charge(4e6)
    assert not greedy.is_overdrawn
    modest.charge(1e6)
    assert (greedy.is_overdrawn, modest.is_overdrawn) == (True, False)


def test_a_class_is_slowed_neither_by_itself_nor_on_an_idle_server(monkeypatch):
    monkeypatch.setattr("plyforge.web.pacing._MEMORY_SECONDS", 1e6)
    monkeypatch.setattr("plyforge.web.pacing._MAX_CHARGE_SECONDS", 1e6)

    def charged(pacer, client, operation, cores):
        player = Asker("", client)
        player.conduct.note_move()
        budget = pacer.shares(player, operation)[1].budget
        budget.charge(cores * 1e6)
        return budget

    alone, quiet = Pacer(), Pacer()
    charged(alone, "school", "connect", 0.25)
    assert not charged(alone, "school", "game.move", 0.5).is_overdrawn
    charged(quiet, "home", "game.move", 0.2)
    assert not charged(quiet, "school", "game.move", 0.25).is_overdrawn
    assert charged(quiet, "school", "game.move", 0.25).is_overdrawn


def test_a_class_keeps_playing_while_its_new_games_wait_for_a_compile():
    async def scenario():
        async def request(visitor, operation, work):
            thread_shares.set(pacer.shares(Asker(visitor, "school"), operation))
            return await in_thread(work)

        pacer, compiled = Pacer(), threading.Event()
        waiting = [
            asyncio.create_task(request(f"{n}", "game.new", compiled.wait)) for n in range(30)
        ]
        await asyncio.sleep(0)
        assert await request("ann", "game.move", compiled.is_set) is False
        compiled.set()
        await asyncio.gather(*waiting)

    asyncio.run(asyncio.wait_for(scenario(), 300))


def test_a_move_waits_neither_for_the_compiler_nor_for_a_game_that_is_loading(tmp_path):
    def move(ply, text):
        ann.call("game.move", id=id, ply=ply, move=text)

    with inner_visitor(tmp_path / "web.sqlite") as ann:
        id = ann.call("game.new", game="chess", first=None, second=None)
        move(0, "e4")
        mover = threading.Thread(target=move, args=(1, "e5"))
        with catalog._cache_lock, global_compiler_lock:
            mover.start()
            mover.join(300)
            is_waiting = mover.is_alive()
        mover.join()
        assert not is_waiting
        assert len(ann.call("game.follow", id=id)["moves"]) == 2


@pytest.mark.parametrize("in_a_slot", [False, True])
def test_a_compile_is_charged_to_its_asker_even_after_the_request(in_a_slot):
    def compile_a_board():
        compile_listener.get()("a board")
        until = time.thread_time() + 0.02
        while time.thread_time() < until:
            pass

    async def request():
        compile_listener.set(lambda subject: None)
        if in_a_slot:
            await Scheduler(1).run("ann", lambda ticket: compile_a_board())
        else:
            await in_thread(compile_a_board)

    async def scenario():
        thread_shares.set(shares := Pacer().shares(Asker("ann", "here"), "game.follow"))
        await asyncio.create_task(request(), context=detached())
        return [share.budget.load > 0 for share in shares]

    assert asyncio.run(scenario()) == [True, True]


def test_a_full_pool_lends_one_games_player_to_another():
    def borrowed(owner):
        with pool.borrow(pf.game("tictactoe"), "random", owner) as player:
            return player

    with closing(PlayerPool(3)) as pool:
        ann, bo = borrowed("ann"), borrowed("bo")
        assert borrowed("ann") is ann is not bo
        assert borrowed("cy") is bo


def test_a_slow_thread_does_not_keep_a_shares_turn():
    async def scenario():
        thread_shares.set(Pacer().shares(Asker("ann", "here"), "game.move"))
        gate = threading.Event()
        slow = asyncio.create_task(in_thread(gate.wait))
        withdrawn = asyncio.create_task(in_thread(gate.set))
        await asyncio.sleep(0)
        withdrawn.cancel()
        assert await in_thread(gate.is_set) is False
        gate.set()
        await slow

    asyncio.run(asyncio.wait_for(scenario(), 300))
