"""Those who behave keep their tabs and get their moves, beside a flood from their own address."""

import asyncio
import contextvars
import json
import threading
from contextlib import ExitStack, closing

from plyforge.web import limits
from plyforge.web.calls import OPERATIONS
from plyforge.web.conduct import Conduct, KnownVisitors, Tier
from plyforge.web.connection import TabConnection
from plyforge.web.library import Library
from plyforge.web.pacing import Pacer
from plyforge.web.quotas import Asker, asker
from plyforge.web.scheduler import Scheduler
from plyforge.web.site import Site
from plyforge.web.store import DocumentStore
from plyforge.web.tabs import OpenTabs
from plyforge.web.threads import in_thread


def pupil(name, *, moves=False, floods=False):
    who = Asker(name, "school")
    if moves:
        who.conduct.note_move()
    if floods:
        who.conduct.note_open_calls("a tab", limits.CALLS)
    return who


def test_a_flood_is_forgiven_only_some_time_after_it_ends(monkeypatch):
    conduct = Conduct()
    conduct.note_move()
    conduct.note_open_calls("one", limits.USUAL_CALLS)
    assert conduct.tier is Tier.PLAYING
    conduct.note_open_calls("one", limits.USUAL_CALLS + 1)
    conduct.note_open_calls("one", 0)
    assert conduct.tier is Tier.FLOODING
    monkeypatch.setattr("plyforge.web.conduct._FORGIVING_SECONDS", 0)
    assert conduct.tier is Tier.PLAYING
    conduct.note_open_calls("one", limits.CALLS)
    conduct.note_open_calls("another", 0)
    assert conduct.tier is Tier.FLOODING


def test_a_player_who_reloads_is_still_a_player_however_many_come_and_go():
    visitors = KnownVisitors()
    conduct = visitors.conduct_of("ann")
    conduct.note_move()
    visitors.note_departure(conduct)
    del conduct
    for number in range(2 * limits.CONNECTIONS):
        visitors.note_departure(visitors.conduct_of(f"{number}"))
    assert visitors.conduct_of("ann").tier is Tier.PLAYING


def test_a_full_server_closes_the_tabs_that_flood_and_then_those_that_do_not_play(monkeypatch):
    class Tab:
        def __init__(self, who, idle_seconds):
            self.asker, self.idleness = who, (idle_seconds > 0, idle_seconds)

        def evict(self):
            evicted.append(self.asker.visitor)

    monkeypatch.setattr(limits, "CONNECTIONS", 3)
    tabs, evicted = OpenTabs(), []
    arriving = [Tab(pupil("player", moves=True), 60), Tab(pupil("newcomer"), 30)]
    arriving += [Tab(pupil(f"flood {n}", moves=True, floods=True), 0) for n in range(3)]
    arriving += [Tab(pupil(f"late {n}"), 0) for n in range(2)]
    with ExitStack() as stack:
        for tab in arriving:
            stack.enter_context(tabs.holding(tab))
    assert evicted == ["flood 0", "flood 1", "flood 2", "newcomer"]


def test_what_a_flood_or_newcomers_use_is_not_held_against_the_players(monkeypatch):
    monkeypatch.setattr("plyforge.web.pacing._MEMORY_SECONDS", 1e6)
    monkeypatch.setattr("plyforge.web.pacing._MAX_CHARGE_SECONDS", 1e6)
    pacer = Pacer()
    pupils = pupil("ann", moves=True), pupil("bo"), pupil("cy", moves=True, floods=True)
    player, newcomer, flood = (pacer.shares(who, "game.new")[1].budget for who in pupils)
    flood.charge(0.9e6)
    newcomer.charge(0.95e6)
    assert not newcomer.is_overdrawn
    player.charge(0.5e6)
    pacer.shares(Asker("di", "home"), "catalog")[1].budget.charge(0.1e6)
    assert [each.is_overdrawn for each in (player, newcomer, flood)] == [False, True, True]


def test_players_have_every_second_search_and_a_flood_has_the_last():
    async def scenario():
        scheduler, gate, order = Scheduler(1), threading.Event(), []

        def job(ticket):
            gate.wait()
            order.append(ticket.visitor[0])

        pupils = [pupil(f"f{n}", floods=True) for n in range(3)]
        pupils += [pupil(f"n{n}") for n in range(3)]
        pupils += [pupil(f"p{n}", moves=True) for n in range(2)]
        jobs = []
        for who in pupils:
            context = contextvars.Context()
            context.run(asker.set, who)
            jobs.append(asyncio.create_task(scheduler.run(who.visitor, job), context=context))
        await asyncio.sleep(0)
        gate.set()
        await asyncio.gather(*jobs)
        return "".join(order)

    assert asyncio.run(scenario()) == "fpnpnnff"


class Line:
    """A tab's socket."""

    def __init__(self):
        self.sent, self.answers = asyncio.Queue(), asyncio.Queue()
        self.receive, self.send_text = self.sent.get, self.answers.put

    def ask(self, id, **args):
        text = json.dumps({"id": id, "op": "game.new", "args": args})
        self.sent.put_nowait({"type": "websocket.receive", "text": text})


def test_a_newcomer_starts_a_game_while_a_flood_of_new_cookies_waits(tmp_path, monkeypatch):
    """The flood's calls last as a compile does, and each tab's first comes before the others."""
    compiled, tiers, serving = threading.Event(), [], []

    async def new(call, is_slow):
        tiers.append(asker.get().conduct.tier)
        return await in_thread(compiled.wait if is_slow else compiled.is_set)

    def connected(site, name):
        tab = TabConnection(site, pupil(name), line := Line())
        serving.append(asyncio.create_task(tab.serve()))
        return line

    async def scenario(site):
        for number in range(30):
            line = connected(site, f"{number}")
            for id in range(limits.CALLS):
                line.ask(id, is_slow=True)
                for _ in range(3 * bool(number)):  # the very first flood is seen only as it comes
                    await asyncio.sleep(0)
            await asyncio.sleep(0)
        ann = connected(site, "ann")
        ann.ask(1, is_slow=False)
        return json.loads(await ann.answers.get())

    monkeypatch.setitem(OPERATIONS, "game.new", new)
    monkeypatch.setattr("plyforge.web.connection._PROBATION_SECONDS", 2)
    monkeypatch.setattr("plyforge.web.pacing._BUSY", 1000)
    with closing(Site(Library([], {}), DocumentStore(tmp_path / "web.sqlite"), 1)) as site:
        try:
            assert asyncio.run(asyncio.wait_for(scenario(site), 300)) == {"id": 1, "result": False}
        finally:
            compiled.set()
    assert tiers.count(Tier.ORDINARY) == 1
