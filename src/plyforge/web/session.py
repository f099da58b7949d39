"""A game that somebody has open: it saves each change, runs the clock and lets the bots move.

Nothing happens in a session that nobody follows, so leaving stops both the search and the clock.
"""

import asyncio
import contextvars
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Protocol

from plyforge.core.analysis import Analysis
from plyforge.core.game import SIDES
from plyforge.core.limits import Limits
from plyforge.errors import InputError
from plyforge.jit import compile_listener
from plyforge.players.books.library import opening_name
from plyforge.web import limits, views
from plyforge.web.casual_game import CasualGame
from plyforge.web.documents import Json
from plyforge.web.library import Library, find_player
from plyforge.web.players import PlayerPool
from plyforge.web.scheduler import Scheduler, SearchTicket, in_thread
from plyforge.web.store import DocumentStore

_TIME_SLICE = 1.5  # a bot that has thought this long moves at once if others are waiting
_USUAL_SECONDS = 2.0  # for a bot with no limit of its own
_EXHIBITION_SECONDS = 0.7  # between two bots' moves, so that the eye can follow


class Follower(Protocol):
    """The call through which one tab follows a game."""

    def send(self, update: object) -> None: ...
    def send_compiling(self, subject: str) -> None: ...


class Services(Protocol):
    """What a session uses of the `Site`."""

    library: Library
    store: DocumentStore
    scheduler: Scheduler
    players: PlayerPool


class GameSession:
    def __init__(self, site: Services, visitor: str, id: str, game: CasualGame) -> None:
        """This draws the board, which may compile: call it off the event loop."""
        self._site, self.visitor, self.id = site, visitor, id
        self.game, self._game_view = game, _game_view(game)
        self.is_paused = self.is_deleted = False
        self._followers: list[Follower] = []
        self._change_lock = asyncio.Lock()
        self._turn_task: asyncio.Task[None] | None = None
        self._clock_started: float | None = None
        self._error: str | None = None

    async def follow(self, call: Follower) -> None:
        """Send the game now and after every change, until the call is cancelled."""
        self._followers.append(call)
        try:
            if self._turn_task is None or self._error:
                self._restart()
            call.send(self.view())
            await asyncio.Event().wait()
        finally:
            self._followers.remove(call)
            if not self._followers:
                self._stop()

    def pause(self, is_paused: bool) -> None:
        self._stop()
        self.is_paused = is_paused
        self._restart()

    def delete(self) -> None:
        self.is_deleted = True
        self._stop()

    async def change(self, step: Callable[[CasualGame], CasualGame]) -> None:
        """Apply a step, which may refuse. Nobody sees its result until that is saved."""
        async with self._change_lock:
            before = self.game

            def work() -> tuple[CasualGame, Json]:
                after = step(before)
                return after, _game_view(after)

            after, game_view = await in_thread(work)
            self._save(after)
            self.game, self._game_view, self._clock_started = after, game_view, None
            self.is_paused = False
            self._restart()

    @property
    def elapsed(self) -> float:
        """The seconds that the mover has used on this move."""
        running = 0.0 if self._clock_started is None else time.monotonic() - self._clock_started
        return self.game.elapsed + running

    def view(self) -> Json:
        game = self.game
        return self._game_view | {
            "id": self.id,
            "clocks": self._clocks(),
            "paused": self.is_paused,
            "fault": self._error,
            "thinking": game.bot_to_move is not None and not (self.is_paused or self._error),
        }

    def _clocks(self) -> Json | None:
        clocks = {side: self.game.clocks.of(side) for side in SIDES}
        if None in clocks.values():
            return None
        return {
            "remaining": {side: clock and clock.remaining for side, clock in clocks.items()},
            "byoyomi": self.game.control.byoyomi,
            "thought": self.elapsed,
            "running": self._clock_started is not None,
        }

    def _save(self, game: CasualGame) -> None:
        if self.is_deleted:
            raise InputError("this game has been deleted")
        self._site.store.save(self.id, game.summary(), game.to_json())

    def _publish(self) -> None:
        view = self.view()
        for follower in self._followers:
            follower.send(view)

    def _stop(self) -> None:
        """Stop the search and the clock. A person's time so far stays used."""
        if self._turn_task is not None:
            self._turn_task.cancel()
        is_charged = self._clock_started is not None and self.game.bot_to_move is None
        elapsed, self._turn_task, self._clock_started = self.elapsed, None, None
        if is_charged and not self.is_deleted:
            self.game = replace(self.game, elapsed=elapsed)
            self._save(self.game)

    def _restart(self) -> None:
        if self._turn_task not in (None, asyncio.current_task()):
            self._stop()
        self._turn_task = self._error = None
        if self._followers and self.game.phase == "playing" and not self.is_paused:
            if self.game.is_timed and self.game.bot_to_move is None:
                self._clock_started = time.monotonic()
            self._turn_task = asyncio.create_task(self._run_turn(), context=contextvars.Context())
        self._publish()

    async def _run_turn(self) -> None:
        """Let the bot move, or wait for a person's flag to fall. Any other change cancels this."""
        compile_listener.set(self._send_compiling)
        game = self.game
        try:
            if game.bot_to_move is not None:
                await self._play_bot_move(game, game.bot_to_move)
            elif game.is_timed:
                await asyncio.sleep(game.time_left - self.elapsed)
                await self.change(lambda now: now.lost(now.state.to_move, "time"))
        except Exception as error:
            self._error, self._clock_started = views.error_message(error), None
            self._publish()

    def _send_compiling(self, subject: str) -> None:
        for follower in list(self._followers):
            follower.send_compiling(subject)

    async def _play_bot_move(self, game: CasualGame, key: str) -> None:
        state, site, loop = game.state, self._site, asyncio.get_running_loop()
        bot = find_player(await in_thread(lambda: site.library.opponents(state.game)), key)
        await site.players.prepare(state.game, bot.spec, self.id)
        clock = game.clocks.of(state.to_move) if game.is_timed else None
        turn_task = self._turn_task

        def think(ticket: SearchTicket) -> tuple[Analysis, float]:
            with site.players.borrow(state.game, bot.spec, self.id) as player:
                is_paced = clock is not None or player.caps != Limits()
                seconds = limits.MOVE_SECONDS if is_paced else _USUAL_SECONDS
                if clock is not None:
                    loop.call_soon_threadsafe(self._start_clock, turn_task)
                started = time.monotonic()
                found = player.analyze(
                    state, time=seconds, clock=clock, stop=ticket.stop, playing=True
                )
                return found, time.monotonic() - started

        found, spent = await site.scheduler.run(self.visitor, think, _TIME_SLICE)
        self._clock_started = None
        if not game.human_sides:
            await asyncio.sleep(_EXHIBITION_SECONDS - spent)
        if found.resign:
            await self.change(lambda now: now.lost(state.to_move, "resignation"))
        else:
            await self.change(lambda now: now.played(found.move, spent))

    def _start_clock(self, turn_task: asyncio.Task[None] | None) -> None:
        """A bot's clock runs only while it searches, and not while it waits or compiles."""
        if self._turn_task is turn_task:
            self._clock_started = time.monotonic()
            self._publish()


def _game_view(game: CasualGame) -> Json:
    """The part of the view that changes only when the game does."""
    state = game.state
    return {
        "game": views.game_json(state.game),
        "terms": game.start.scoring_terms(),
        "points": state.point_totals(),
        "question": state.count_question(),
        "earlier": len(game.start.moves),
        "seats": {side: asdict(player) for side, player in game.players.items()},
        "moves": game.rows,
        "scene": views.scene(state),
        "opening": opening_name(state),
        "phase": game.phase,
        "outcome": views.outcome(state.game, game.ending or state.outcome),
        "control": str(game.control) if game.control.base is not None else None,
    }
