"""A game that somebody has open: it saves each change, runs the clock and lets the bots move.

Nothing happens at a table that nobody follows, so leaving stops both the search and the clock.
"""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from plyforge.core.analysis import Analysis
from plyforge.core.game import SIDES
from plyforge.core.limits import Limits
from plyforge.errors import InputError
from plyforge.jit import compile_listener
from plyforge.players.books.library import opening_name
from plyforge.web import go, limits, views
from plyforge.web.calls import RpcCall, error_message
from plyforge.web.casual_game import CasualGame
from plyforge.web.documents import Json
from plyforge.web.library import find_player
from plyforge.web.scheduler import SearchTicket, in_thread

if TYPE_CHECKING:
    from plyforge.web.site import Site

_PATIENCE = 1.5  # a bot that has thought this long moves at once if others are waiting
_USUAL_SECONDS = 2.0  # for a bot with no limit of its own
_EXHIBITION_SECONDS = 0.7  # between two bots' moves, so that the eye can follow


class GameSession:
    def __init__(self, site: Site, visitor: str, id: str, match: CasualGame) -> None:
        """This draws the board, which may compile: call it off the event loop."""
        self.site, self.visitor, self.id = site, visitor, id
        self.match, self._picture = match, _picture(match)
        self.is_paused = self.is_deleted = False
        self._followers: list[RpcCall] = []
        self._changing = asyncio.Lock()
        self._driver: asyncio.Task[None] | None = None
        self._since: float | None = None  # when the mover's clock began to run
        self._fault: str | None = None

    async def follow(self, call: RpcCall) -> None:
        """Send the game now and after every change, until the call is cancelled."""
        self._followers.append(call)
        try:
            if self._driver is None or self._fault:
                self._restart()
            call.send(self.view())
            await asyncio.Event().wait()
        finally:
            self._followers.remove(call)
            if not self._followers:
                self._halt()

    def pause(self, is_paused: bool) -> None:
        self._halt()
        self.is_paused = is_paused
        self._restart()

    def delete(self) -> None:
        self.is_deleted = True
        self._halt()

    async def change(self, step: Callable[[CasualGame], CasualGame]) -> None:
        """Apply a step, which may refuse. Nobody sees its result until that is saved."""
        async with self._changing:
            before = self.match

            def work() -> tuple[CasualGame, Json]:
                after = step(before)
                return after, _picture(after)

            after, picture = await in_thread(work)
            self._save(after)
            self.match, self._picture, self._since = after, picture, None
            self.is_paused = False
            self._restart()

    @property
    def thought(self) -> float:
        """The seconds that the mover has used on this move."""
        running = 0.0 if self._since is None else time.monotonic() - self._since
        return self.match.thought + running

    def view(self) -> Json:
        match = self.match
        return self._picture | {
            "id": self.id,
            "clocks": self._clocks(),
            "paused": self.is_paused,
            "fault": self._fault,
            "thinking": match.bot_to_move is not None and not (self.is_paused or self._fault),
        }

    def _clocks(self) -> Json | None:
        clocks = {side: self.match.clocks.of(side) for side in SIDES}
        if None in clocks.values():
            return None
        return {
            "remaining": {side: clock and clock.remaining for side, clock in clocks.items()},
            "byoyomi": self.match.control.byoyomi,
            "thought": self.thought,
            "running": self._since is not None,
        }

    def _save(self, match: CasualGame) -> None:
        if self.is_deleted:
            raise InputError("this game has been deleted")
        self.site.store.save(self.visitor, "game", self.id, match.summary(), match.to_json())

    def _publish(self) -> None:
        view = self.view()
        for follower in self._followers:
            follower.send(view)

    def _halt(self) -> None:
        """Stop the search and the clock. A person's time so far stays used."""
        if self._driver is not None:
            self._driver.cancel()
        is_owed = self._since is not None and self.match.bot_to_move is None
        thought, self._driver, self._since = self.thought, None, None
        if is_owed and not self.is_deleted:
            self.match = replace(self.match, thought=thought)
            self._save(self.match)

    def _restart(self) -> None:
        if self._driver not in (None, asyncio.current_task()):
            self._halt()
        self._driver = self._fault = None
        if self._followers and self.match.phase == "playing" and not self.is_paused:
            if self.match.is_timed and self.match.bot_to_move is None:
                self._since = time.monotonic()
            self._driver = asyncio.create_task(self._drive(), context=contextvars.Context())
        self._publish()

    async def _drive(self) -> None:
        """See one turn through. Any other change cancels this."""
        compile_listener.set(self._tell_of_compile)
        match = self.match
        try:
            if match.bot_to_move is not None:
                await self._let_move(match, match.bot_to_move)
            elif match.is_timed:
                await asyncio.sleep(match.allowance - self.thought)
                await self.change(lambda now: now.lost(now.state.to_move, "time"))
        except Exception as error:
            self._fault, self._since = error_message(error), None
            self._publish()

    def _tell_of_compile(self, subject: str) -> None:
        for follower in list(self._followers):
            follower.tell_of_compile(subject)

    async def _let_move(self, match: CasualGame, key: str) -> None:
        state, site, loop = match.state, self.site, asyncio.get_running_loop()
        bot = find_player(await in_thread(lambda: site.library.opponents(state.game)), key)
        await site.stable.prepare(state.game, bot.spec, self.id)
        clock = match.clocks.of(state.to_move) if match.is_timed else None
        driver = self._driver

        def think(turn: SearchTicket) -> tuple[Analysis, float]:
            with site.stable.borrowed(state.game, bot.spec, self.id) as player:
                is_paced = clock is not None or player.caps != Limits()
                seconds = limits.MOVE_SECONDS if is_paced else _USUAL_SECONDS
                if clock is not None:
                    loop.call_soon_threadsafe(self._start_clock, driver)
                started = time.monotonic()
                found = player.analyze(
                    state, time=seconds, clock=clock, stop=turn.stop, playing=True
                )
                return found, time.monotonic() - started

        found, spent = await site.scheduler.run(self.visitor, think, _PATIENCE)
        self._since = None
        if not match.people:
            await asyncio.sleep(_EXHIBITION_SECONDS - spent)
        if found.resign:
            await self.change(lambda now: now.lost(state.to_move, "resignation"))
        else:
            await self.change(lambda now: now.played(found.move, spent))

    def _start_clock(self, driver: asyncio.Task[None] | None) -> None:
        """A bot's clock runs only while it searches, and not while it waits or compiles."""
        if self._driver is driver:
            self._since = time.monotonic()
            self._publish()


def _picture(match: CasualGame) -> Json:
    """The part of the view that changes only with the match."""
    game = match.state.game
    return {
        "game": views.game_json(game),
        "terms": go.terms(match.start),
        "points": go.points(match.state),
        "question": go.question(match.state),
        "earlier": len(match.start.moves),
        "seats": {s: {"name": seat.name, "bot": seat.bot} for s, seat in match.seats.items()},
        "moves": match.rows,
        "scene": views.scene(match.state),
        "opening": opening_name(match.state),
        "phase": match.phase,
        "outcome": views.outcome(game, match.ending or match.state.outcome),
        "control": str(match.control) if match.control.base is not None else None,
    }
