"""Many visitors play level 3 at once, while one client takes all that it can.

The visitors are spread over the six games, and make random moves. A reply is timed from sending a
move until the bot's answer arrives. The greedy client is another process, which has a new cookie
for each tab. It takes every tab that the server has, and keeps them all busy with the top level,
analyses, search trees, reviews, large records, unusual options, new boards to compile and small
requests. At the end the server is killed and started again, and with the greedy client still at
work, each visitor's games must open just as they saw them.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from harness import report
from web_tabs import GAMES, Call, Tab, differing, moves_in, spread

from plyforge.web import limits

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from serving import RefusedError, Server

GREEDY_ADDRESS = "198.51.100.1"
SEARCHES_LEAD = 2.0  # seconds
OPENING = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7"


class Visitor:
    def __init__(self, tab: Tab, number: int, think: float) -> None:
        self.tab, self.game, self.think = tab, GAMES[number % len(GAMES)], think
        self.chance = random.Random(number)
        self.waits: list[float] = []
        self.seen: dict[str, list[str]] = {}

    async def play(self, replies: int) -> None:
        """Play games until the bot has answered so many moves. A lost tab counts as a long wait."""
        while len(self.waits) < replies:
            await self.tab.connect()
            try:
                while len(self.waits) < replies:
                    await self._play_a_game(replies)
            except ConnectionError:
                self.waits.append(60.0)
                self.seen = await saved_games(self.tab)
        await self.tab.socket.close()

    async def _play_a_game(self, replies: int) -> None:
        id = await self.tab.call("game.new", game=self.game, first=None, second="level-3")
        following = await self.tab.ask("game.follow", id=id)
        view = await following.next("update")
        while view["phase"] == "playing" and len(self.waits) < replies:
            await asyncio.sleep(self.chance.uniform(0, 2 * self.think))
            view = await self._move(view, following)
        self.seen[id] = moves_in(view)
        await self.tab.cancel(following)

    async def _move(self, view: dict, following: Call) -> dict:
        before, move = moves_in(view), self.chance.choice(view["scene"]["moves"])["move"]
        started = time.perf_counter()
        await self.tab.call("game.move", id=view["id"], ply=len(before), move=move)
        view = await following.next("update", lambda now: len(now["moves"]) > len(before))
        if view["thinking"]:
            await self.tab.fetch_premoves(view)
            view = await following.next("update", lambda now: not now["thinking"])
        if len(view["moves"]) > len(before) + 1:
            self.waits.append(time.perf_counter() - started)
        if view["fault"] or moves_in(view)[: len(before) + 1] != [*before, move]:
            sys.exit(f"A game of {self.game} went wrong: {view['fault'] or 'its moves changed'}")
        return view


async def open_study(tab: Tab, comment: str = "") -> str:
    return (await tab.call("study.open", game="chess", text=f"{OPENING} {{{comment}}} *"))["id"]


async def watch_the_top_level(tab: Tab) -> None:
    id = await tab.call("game.new", game="chess", first="level-10", second="level-10")
    await tab.call("game.follow", id=id)


async def analyse(tab: Tab) -> None:
    await tab.call("study.analyse", id=await open_study(tab), node=10, analyst="best")


async def grow_a_tree(tab: Tab) -> None:
    id = await open_study(tab)
    while True:
        await tab.call("explore.alphabeta", id=id, node=10, depth=limits.TREE_DEPTH)


async def review(tab: Tab) -> None:
    id = await open_study(tab)
    await tab.call("review.start", id=id, analyst="best", seconds=limits.REVIEW_SECONDS)
    await tab.call("review.follow", id=id)


async def save_a_large_record(tab: Tab) -> None:
    await open_study(tab, random.randbytes(100_000).hex())


async def ask_for_a_komi(tab: Tab) -> None:
    await tab.call("catalog.game", game="go", options={"komi": random.randint(-300, 300) / 2})


async def ask_for_a_board(tab: Tab) -> None:
    """It is not seeded, so that an earlier run has not left the board in the compile cache."""
    board = {"width": random.randint(5, 19), "height": random.randint(5, 19)}
    id = await tab.call("game.new", game="mnk", options=board, first="level-3", second="level-3")
    await tab.call("game.follow", id=id)


async def chatter(tab: Tab) -> None:
    await tab.call("catalog")


SEARCHES = [watch_the_top_level, analyse, grow_a_tree, review]
GREEDS = [*SEARCHES, save_a_large_record, ask_for_a_komi, ask_for_a_board, chatter]


def be_greedy(port: int, tabs: int, calls: int) -> None:
    async def repeat(tab: Tab, greed: Callable[[Tab], Awaitable[None]]) -> None:
        with suppress(ConnectionError):
            while True:
                with suppress(RefusedError):
                    await greed(tab)

    async def keep_busy(number: int, greed: Callable[[Tab], Awaitable[None]]) -> None:
        if number >= len(SEARCHES):  # or its searches would queue behind its own flood
            await asyncio.sleep(SEARCHES_LEAD)
        while True:
            tab = await Tab(port, GREEDY_ADDRESS).connect()
            await asyncio.gather(*(repeat(tab, greed) for _ in range(calls)))
            await asyncio.sleep(0.25)

    async def take_all() -> None:
        await asyncio.gather(*map(keep_busy, range(tabs), itertools.cycle(GREEDS)))

    asyncio.run(take_all())


async def play_at_once(tabs: list[Tab], replies: int, think: float) -> list[Visitor]:
    visitors = [Visitor(tab, number, think) for number, tab in enumerate(tabs)]
    await asyncio.gather(*(visitor.play(replies) for visitor in visitors))
    return visitors


async def run(server: Server, given: argparse.Namespace) -> None:
    tab = await Tab(server.port).connect()
    await play_at_once([Tab(server.port) for _ in GAMES], 1, 0)  # compiles
    analysing = await tab.ask("study.analyse", id=await open_study(tab), node=0, analyst="best")
    await analysing.next("update")
    await tab.socket.close()

    arguments = server.port, given.greedy_tabs, given.greedy_calls
    greedy = multiprocessing.get_context("spawn").Process(target=be_greedy, args=arguments)
    greedy.start()
    try:
        await asyncio.sleep(given.head_start)
        numbers = range(given.visitors)
        addresses = [GREEDY_ADDRESS if given.one_address else f"192.0.2.{n}" for n in numbers]
        tabs, started = [Tab(server.port, address) for address in addresses], time.perf_counter()
        visitors = await play_at_once(tabs, given.replies, given.think)
        seconds = time.perf_counter() - started
        waits = [wait for visitor in visitors for wait in visitor.waits]
        usual, times = spread(waits)
        work = f"{len(tabs)} visitors, {len(waits)} replies, {len(waits) / seconds:.0f} a second"
        report(f"{work}, {given.greedy_tabs} greedy tabs", times, "95% in 1 s", usual <= 1)

        server.kill()
        server.start()
        await asyncio.sleep(given.head_start)
        spoilt = sum(await asyncio.gather(*map(games_spoilt, visitors)))
    finally:
        greedy.kill()
    games = sum(len(visitor.seen) for visitor in visitors)
    report(f"{games} games after a kill", f"{spoilt} lost or mixed up", "none", spoilt == 0)


async def saved_games(tab: Tab) -> dict[str, list[str]]:
    while True:
        with suppress(ConnectionError):
            return await (await tab.connect()).saved_games()


async def games_spoilt(visitor: Visitor) -> int:
    return differing(await saved_games(visitor.tab), visitor.seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--replies", type=int, default=30, help="for each visitor")
    parser.add_argument("--think", type=float, default=1.0, help="seconds a move, on average")
    parser.add_argument("--greedy-tabs", type=int, default=limits.CONNECTIONS)
    parser.add_argument("--greedy-calls", type=int, default=limits.CALLS, help="open in each tab")
    parser.add_argument("--head-start", type=float, default=5, help="the greedy client's, in s")
    parser.add_argument("--one-address", action="store_true", help="the greedy client's for all")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), "--searches", 2)
        try:
            asyncio.run(run(server, given))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
