"""The scheduler of searches: bounded, fair, and stopped when nobody waits for the answer."""

import asyncio
import threading

from plyforge.web.scheduler import Scheduler
from plyforge.web.threads import in_thread, thread_quota


async def until(is_so):
    while not is_so():
        await asyncio.sleep(0.001)


def endless(ticket):
    ticket.stop.wait()
    return "stopped"


def run(scenario):
    asyncio.run(asyncio.wait_for(scenario(), 300))


def test_no_more_run_than_there_are_slots_and_a_newcomer_overtakes_a_backlog():
    async def scenario():
        scheduler, gate, order = Scheduler(1), threading.Event(), []

        def job(ticket):
            gate.wait()
            order.append((ticket.visitor, len(scheduler.running)))

        jobs = [asyncio.create_task(scheduler.run(name, job)) for name in "aaaab"]
        await until(lambda: len(scheduler.waiting) == 4)
        gate.set()
        await asyncio.gather(*jobs)
        assert order == [(name, 1) for name in "abaaa"]

    run(scenario)


def test_cancelling_stops_a_search_and_withdraws_one_that_waits():
    async def scenario():
        scheduler, started = Scheduler(1), []
        running = asyncio.create_task(scheduler.run("a", endless))
        waiting = asyncio.create_task(scheduler.run("b", started.append))
        await until(lambda: scheduler.waiting)
        waiting.cancel()
        running.cancel()
        await until(lambda: not scheduler.running)
        assert (started, scheduler.waiting) == ([], [])

    run(scenario)


def test_an_endless_search_is_stopped_only_for_someone_who_waits():
    async def scenario():
        scheduler = Scheduler(2)
        first = asyncio.create_task(scheduler.run("a", endless, time_slice=0))
        await until(lambda: scheduler.running)
        assert await scheduler.run("b", lambda ticket: "beside") == "beside"
        assert not scheduler.running[0].stop.is_set()
        second = asyncio.create_task(scheduler.run("b", endless, time_slice=0))
        await until(lambda: len(scheduler.running) == 2)
        assert await scheduler.run("c", lambda ticket: "served") == "served"
        assert (await first, second.done()) == ("stopped", False)
        await scheduler.drain()

    run(scenario)


def test_a_cancelled_calls_thread_counts_until_it_ends():
    async def scenario():
        thread_quota.set(quota := asyncio.Semaphore(1))
        gate = threading.Event()
        abandoned = asyncio.create_task(in_thread(gate.wait))
        await until(quota.locked)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        assert quota.locked()
        gate.set()
        assert await in_thread(lambda: "served") == "served"

    run(scenario)


def test_slow_jobs_take_turns_and_leave_a_slot_free():
    async def scenario():
        scheduler, seen = Scheduler(2), set()

        def review(ticket):
            while not ticket.stop.wait(0.001):
                seen.add((ticket.visitor, sum(other.is_slow for other in scheduler.running)))
                ticket.yield_slot()

        jobs = [asyncio.create_task(scheduler.run(name, review, is_slow=True)) for name in "ab"]
        await until(lambda: len(seen) == 2)
        assert await scheduler.run("c", lambda ticket: "served") == "served"
        assert seen == {("a", 1), ("b", 1)}
        for job in jobs:
            job.cancel()
        await until(lambda: not scheduler.running and not scheduler.waiting)

    run(scenario)
