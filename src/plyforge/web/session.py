"""A game that somebody has open: it saves each change, runs the clock and lets the bots move.

Nothing happens in a session that nobody follows, so leaving stops both the search and the clock.
Only in a game by link does the clock run on, and its flag is seen to have fallen at the next visit.
"""

import asyncio
import time
from dataclasses import asdict, replace
from typing import Protocol

from plyforge.core.analysis import Analysis
from plyforge.core.game import SIDES
from plyforge.core.limits import Limits
from plyforge.errors import InputError
from plyforge.jit import compile_listener
from plyforge.players.books.library import opening_name
from plyforge.web import invitations, limits, views
from plyforge.web.casual_game import CasualGame
from plyforge.web.documents import Json
from plyforge.web.invitations import Step
from plyforge.web.library import Library, OfferedPlayer, find_player
from plyforge.web.players import PlayerPool
from plyforge.web.quotas import asker
from plyforge.web.scheduler import Scheduler, SearchTicket
from plyforge.web.store import DocumentStore
from plyforge.web.threads import detached, in_thread

_TIME_SLICE = 1.5  # a bot that has thought this long moves at once if others are waiting
_USUAL_SECONDS = 2.0  # for a bot with no limit of its own
_EXHIBITION_SECONDS = 0.7  # between two bots' moves, or two rolls, so that the eye can follow
_DELETED = "this game has been deleted"


class Follower(Protocol):
    """The call through which one tab follows a game."""

    visitor: str

    def send(self, update: object) -> None: ...
    def send_compiling(self, subject: str) -> None: ...


class Services(Protocol):
    """What a session uses of the `Site`."""

    library: Library
    store: DocumentStore
    scheduler: Scheduler
    players: PlayerPool
    running_clocks: dict[str, float]


class GameSession:
    def __init__(self, site: Services, id: str, game: CasualGame) -> None:
        """This draws the board, which may compile: call it off the event loop."""
        self._site, self.id = site, id
        self.game, self._game_view = game, _game_view(game)
        self._deleted = asyncio.Event()
        self._followers: dict[Follower, str] = {}  # each with the key that it came by
        self._bots: dict[str, OfferedPlayer] = {}
        self._change_lock = asyncio.Lock()
        self._turn_task: asyncio.Task[None] | None = None
        self._error: str | None = None

    async def follow(self, call: Follower, key: str) -> None:
        """Send the game now and after every change, until the call or the game is gone."""
        self._followers[call] = key
        try:
            if self._turn_task is None or self._error:
                self._restart()
            else:
                self._publish()
            await self._deleted.wait()
            raise InputError(_DELETED)
        finally:
            del self._followers[call]
            if self._followers:
                self._publish()
            else:
                self._stop()

    async def pause(self, is_paused: bool) -> None:
        if self.game.is_linked:
            raise InputError("a game by link cannot be paused")
        async with self._change_lock:
            self._stop()
            try:
                self._commit(replace(self.game, is_paused=is_paused))
            finally:
                self._restart()

    def delete(self) -> None:
        self._deleted.set()
        self._stop()
        self._site.running_clocks.pop(self.id, None)

    async def change(self, step: Step, on_saving: Step = lambda game: game) -> None:
        """Apply a step, which may refuse. Nobody sees its result until that is saved.

        `on_saving` is a further step that may use the store, in the same transaction.
        """
        async with self._change_lock:
            before = self.game

            def work() -> tuple[CasualGame, Json | None]:
                after = step(before)
                is_same_turn = after.state is before.state and after.phase == before.phase
                return after, None if is_same_turn else _game_view(after)

            after, game_view = await in_thread(work)
            self._commit(after, on_saving)
            if game_view is None:  # as after an offer, which disturbs no clock
                self._publish()
            else:
                self._game_view = game_view
                self._site.running_clocks.pop(self.id, None)
                self._restart()

    async def notice_fallen_flag(self) -> None:
        """In a game by link the clock may have run out while nobody was following."""
        game = self.game
        if self.elapsed > game.time_left:
            await self.change(lambda now: now.flagged() if now.state is game.state else now)

    @property
    def elapsed(self) -> float:
        """The seconds that the mover has used on this move."""
        now = time.monotonic()
        return self.game.elapsed + now - self._site.running_clocks.get(self.id, now)

    def _commit(self, game: CasualGame, on_saving: Step = lambda game: game) -> None:
        if self._deleted.is_set():
            raise InputError(_DELETED)
        with self._site.store.transaction():
            game = on_saving(game)
            self._site.store.save(self.id, game.summary(), game.to_json())
        self.game = game

    def _publish(self) -> None:
        game = self.game
        is_stopped = game.is_paused or self._error is not None
        visitors = {follower.visitor for follower in self._followers}
        present = [side for side in SIDES if game.players[side].owner in visitors]
        view = self._game_view | {
            "id": self.id,
            "clocks": self._clocks(),
            "paused": game.is_paused and game.mover is not None,
            "fault": self._error,
            "thinking": game.bot_to_move is not None and not is_stopped,
            "offer": game.offer and asdict(game.offer),
            "linked": game.is_linked,
            "present": present,
            "watchers": len(visitors) - len(present) if game.is_linked else 0,
        }
        for follower, key in self._followers.items():
            follower.send(view | self._role(follower.visitor, key))

    def _role(self, visitor: str, key: str) -> Json:
        """The part of the view that depends on who looks. Only a player gets the game's keys."""
        game = self.game
        sides = invitations.sides_of(game, visitor)
        return {
            "mine": sides,
            "mayJoin": invitations.may_join(game, visitor, key),
            "links": invitations.links(game, self.id) if sides else None,
            "rematch": game.rematch if sides else None,
        }

    def _clocks(self) -> Json | None:
        clocks = {side: self.game.clocks.of(side) for side in SIDES}
        if None in clocks.values():
            return None
        return {
            "remaining": {side: clock and clock.remaining for side, clock in clocks.items()},
            "byoyomi": self.game.control.byoyomi,
            "thought": self.elapsed,
            "running": self.id in self._site.running_clocks,
        }

    def _stop(self) -> None:
        """Stop the search, and the clock of a game at one screen. A person's time stays used."""
        if self._turn_task is not None and self._turn_task is not asyncio.current_task():
            self._turn_task.cancel()
        self._turn_task, elapsed = None, self.elapsed
        if self.game.is_linked or self._site.running_clocks.pop(self.id, None) is None:
            return
        if self.game.bot_to_move is None and not self._deleted.is_set():
            self._commit(replace(self.game, elapsed=elapsed))

    def _restart(self) -> None:
        self._stop()
        self._error, game = None, self.game
        is_on = game.mover is not None and not game.is_paused
        if is_on and game.is_timed and not game.bot_to_move and (self._followers or game.is_linked):
            self._site.running_clocks.setdefault(self.id, time.monotonic())
        if is_on and self._followers:
            self._turn_task = asyncio.create_task(self._run_turn(), context=detached())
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
                await self.change(CasualGame.flagged)
        except Exception as error:
            self._error = views.error_message(error)
            self._site.running_clocks.pop(self.id, None)
            self._publish()

    def _send_compiling(self, subject: str) -> None:
        for follower in list(self._followers):
            follower.send_compiling(subject)

    async def _play_bot_move(self, game: CasualGame, key: str) -> None:
        state, site, loop = game.state, self._site, asyncio.get_running_loop()
        if key not in self._bots:
            opponents = await in_thread(lambda: site.library.opponents(state.game))
            self._bots[key] = find_player(opponents, key)
        bot = self._bots[key]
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

        visitor, kind = asker.get().visitor, (state.game, bot.spec)
        found, spent = await site.scheduler.run(visitor, think, _TIME_SLICE, kind=kind)
        site.running_clocks.pop(self.id, None)
        if not game.human_sides or state.game.has_chance:
            await asyncio.sleep(_EXHIBITION_SECONDS - spent)
        if found.resign:
            await self.change(lambda now: now.lost(state.to_move, "resignation"))
        else:
            await self.change(lambda now: now.played(found.move, spent))

    def _start_clock(self, turn_task: asyncio.Task[None] | None) -> None:
        """A bot's clock runs only while it searches, and not while it waits or compiles."""
        if self._turn_task is turn_task:
            self._site.running_clocks[self.id] = time.monotonic()
            self._publish()


def _game_view(game: CasualGame) -> Json:
    """The part of the view that changes only when the game does."""
    state = game.state
    return {
        "game": views.game_json(state.game),
        "terms": game.start.scoring_terms(),
        "points": state.point_totals(),
        "question": state.count_question(),
        "countedWith": game.counted_with,
        "earlier": len(game.start.moves),
        "seats": {
            side: {"name": seat.name, "bot": seat.bot} for side, seat in game.players.items()
        },
        "moves": game.rows,
        "scene": views.scene(state),
        "opening": opening_name(state),
        "phase": game.phase,
        "mover": game.mover,
        "open": game.open_seat,
        "stamp": game.stamp,
        "canRedo": bool(game.taken_back),
        "outcome": views.outcome(state.game, game.ending or state.outcome),
        "control": str(game.control) if game.control.base is not None else None,
    }
