"""Many games by link at once, with the server killed when half of their moves have been made.

The games are spread over the six kinds, have clocks, and all come from one address, as a club's
would. A player thinks for a second on average and makes a random move; a pair whose game ends
starts another. A move is timed from its sending until the other side sees it. The moves that have
to wait for the server to come back count too. A tab asks for its premoves, as the page does. At the
end every game is opened from both sides.
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from harness import report
from web_tabs import GAMES, Call, Tab, differing, moves_in, spread

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from serving import Server

SIDES = ("first", "second")


class Pair:
    def __init__(self, port: int, number: int, think: float) -> None:
        self.tabs = {side: Tab(port) for side in SIDES}
        self.game, self.think = GAMES[number % len(GAMES)], think
        self.chance = random.Random(number)
        self.waits: list[float] = []
        self.made: dict[str, list[str]] = {}
        self.id: str | None = None
        self.following: dict[str, Call] = {}
        self.view: dict = {}
        self.pending: tuple[str, int, str, float] | None = None
        """A move that the other side has not seen yet: its side, ply, text and time of sending."""

    async def play(self, moves: int) -> None:
        while len(self.waits) < moves:
            with suppress(ConnectionError):
                for tab in self.tabs.values():
                    await tab.connect()
                self.following = {}
                while len(self.waits) < moves:
                    await self._step()

    async def _step(self) -> None:
        if self.id is None:
            await self._invite()
        elif not self.following:
            await self._sit_down()
        elif self.pending:
            await self._deliver(*self.pending)
        elif self.view["mover"]:
            await asyncio.sleep(self.chance.uniform(0, 2 * self.think))
            move = self.chance.choice(self.view["scene"]["moves"])["move"]
            self.pending = self.view["mover"], len(self.made[self.id]), move, time.perf_counter()
        else:
            self.id = None
            for side, call in self.following.items():
                await self.tabs[side].cancel(call)
            self.following = {}

    async def _invite(self) -> None:
        seats = {"first": None, "second": None, "invite": "second"}
        id = await self.tabs["first"].call("game.new", game=self.game, clock="600+5", **seats)
        self.id, self.made[id] = id, []

    async def _sit_down(self) -> None:
        host, friend = self.tabs.values()
        hosting = await host.ask("game.follow", id=self.id)
        if code := (await hosting.next("update"))["links"]["seat"]:
            await friend.call("game.join", id=self.id, key=code.partition("-")[2])
        self.following = {"first": hosting, "second": await friend.ask("game.follow", id=self.id)}
        self.view = await self.following["second"].next("update")
        if self.pending and len(self.view["moves"]) > self.pending[1]:  # it was saved just in time
            self._arrive(self.view)

    async def _deliver(self, side: str, ply: int, move: str, _sent: float) -> None:
        sending = await self.tabs[side].ask("game.move", id=self.id, ply=ply, move=move)
        other = self.following[SIDES[side == "first"]]
        self._arrive(await other.next("update", lambda view: len(view["moves"]) > ply))
        await sending.next("result")
        await self.following[side].next("update", lambda view: len(view["moves"]) > ply)
        await self.tabs[side].fetch_premoves(self.view)

    def _arrive(self, view: dict) -> None:
        _, _, move, sent = self.pending
        self.waits.append(time.perf_counter() - sent)
        self.view, self.pending = view, None
        self.made[self.id].append(move)
        if (view["id"], moves_in(view)) != (self.id, self.made[self.id]):
            sys.exit(f"A game of {self.game} has other moves than were made.")

    async def games_spoilt(self) -> int:
        """A game that was made just as the server died may be on the list, with no moves."""
        played = {id: moves for id, moves in self.made.items() if moves}
        lists = [await (await tab.connect()).saved_games() for tab in self.tabs.values()]
        return max(differing({k: v for k, v in saved.items() if v}, played) for saved in lists)


async def kill_midway(server: Server, pairs: list[Pair], moves: int) -> None:
    while 2 * sum(len(pair.waits) for pair in pairs) < moves * len(pairs):
        await asyncio.sleep(0.01)
    server.kill()
    await asyncio.to_thread(server.start)


async def run(server: Server, games: int, moves: int, think: float) -> None:
    await asyncio.gather(*(Pair(server.port, n, 0).play(2) for n in range(len(GAMES))))  # compiles
    pairs, started = [Pair(server.port, n, think) for n in range(games)], time.perf_counter()
    await asyncio.gather(kill_midway(server, pairs, moves), *(pair.play(moves) for pair in pairs))
    seconds = time.perf_counter() - started
    waits = [wait for pair in pairs for wait in pair.waits]
    usual, times = spread(waits)
    work = f"{games} games at once, {len(waits)} moves, {len(waits) / seconds:.0f} a second"
    report(work, times, "95% in 0.1 s", usual <= 0.1)
    spoilt = sum([await pair.games_spoilt() for pair in pairs])
    played = sum(len(pair.made) for pair in pairs)
    report(f"{played} games, through a kill", f"{spoilt} lost or mixed up", "none", spoilt == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--moves", type=int, default=60, help="for each pair of players")
    parser.add_argument("--think", type=float, default=1.0, help="seconds a move, on average")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--searches", 2) as server:
        asyncio.run(run(server, given.games, given.moves, given.think))


if __name__ == "__main__":
    main()
