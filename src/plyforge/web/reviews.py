"""Reviews that run on the server, whatever becomes of the tab that asked for them.

A review's request is stored until it has finished or is cancelled, along with the searches that it
has made. So a server that starts again goes on with it.
"""

import asyncio
import time
import weakref
from contextlib import suppress
from dataclasses import replace

from plyforge.core.game import SIDES, Game
from plyforge.core.limits import Limits
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError, PlyforgeError
from plyforge.nets.installed import NO_NETWORK
from plyforge.players.catalog import player
from plyforge.players.network_choice import pin_for, with_pin
from plyforge.records import GameRecord
from plyforge.review.analysis import review_with
from plyforge.review.engine import USUAL_SECONDS, ReviewEngine, seeded
from plyforge.review.model import Review, advice_for, caveat
from plyforge.review.moves import MoveReview, cost_text, luck_text, luckiest
from plyforge.review.storage import findings_of
from plyforge.web import limits, views
from plyforge.web.documents import Json
from plyforge.web.library import Library, OfferedPlayer, find_player
from plyforge.web.players import PlayerPool
from plyforge.web.quotas import asker
from plyforge.web.scheduler import Scheduler, SearchTicket
from plyforge.web.store import DocumentStore
from plyforge.web.studies import OpenStudies, StudySession
from plyforge.web.threads import detached, in_thread

_SAVE_SECONDS = 3.0


class ReviewQueue:
    """Each visitor's reviews run one after another. A client's hold at most half of the places."""

    def __init__(
        self,
        store: DocumentStore,
        library: Library,
        studies: OpenStudies,
        scheduler: Scheduler,
        players: PlayerPool,
    ) -> None:
        self._store, self._library, self._studies = store, library, studies
        self._scheduler, self._players = scheduler, players
        self._places = asyncio.Semaphore(2 * scheduler.slots)  # each holds a player of its own
        self._clients_places = weakref.WeakValueDictionary[str, asyncio.Semaphore]()
        self._turns = weakref.WeakValueDictionary[str, asyncio.Lock]()  # by visitor
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}

    async def analyst(self, visitor: str, game: Game, request: Json) -> OfferedPlayer:
        """The player that a review began with, seeded and compiled. `request` may be its view."""
        bots = await in_thread(lambda: self._library.analysts(game))
        bot, pin = find_player(bots, request["analyst"]), request.get("network") or NO_NETWORK
        spec = parse_spec(seeded(bot.spec))
        bot = replace(bot, spec=str(with_pin(spec, game, pin)))
        await self._players.prepare(game, bot.spec, visitor)
        return bot

    async def start(self, session: StudySession, analyst: str, seconds: float) -> None:
        """Does nothing if a review of this study is under way."""
        study, key = await session.current(), (session.visitor, session.id)
        if not 0 < (plies := len(study.tree.moves)) <= limits.REVIEW_PLIES:
            most = limits.REVIEW_PLIES
            raise InputError(f"a review takes from 1 to {most} moves, and this has {plies}")
        bot = find_player(await in_thread(lambda: self._library.analysts(study.game)), analyst)
        spec, effort = parse_spec(bot.spec), seconds / USUAL_SECONDS
        pin = await in_thread(lambda: pin_for(spec, study.game, Limits(), effort))
        if key not in self._tasks:
            with self._store.transaction():
                self._store.keep(*key)
                request = {"analyst": analyst, "seconds": seconds, "searched": {}}
                request |= {} if pin == NO_NETWORK else {"network": pin}
                self._store.save_part(*key, "request", request)
            self._launch(session)

    def resume(self) -> None:
        """Go on with the reviews that were under way when the server last stopped."""
        for visitor, id in self._store.holders_of("request"):
            with suppress(InputError):
                self._launch(self._studies.session(visitor, id))

    def cancel(self, visitor: str, id: str) -> None:
        """Any earlier review of the study stays."""
        if (visitor, id) in self._tasks:
            self._store.delete_part(visitor, id, "request")
            self._tasks.pop((visitor, id)).cancel()
            _report(self._studies.session(visitor, id), None)

    def suspend(self) -> None:
        """Stop them all, for a server that is closing. Their requests stay."""
        while self._tasks:
            self._tasks.popitem()[1].cancel()

    def _launch(self, session: StudySession) -> None:
        session.failure = None
        _report(session, {"done": 0, "total": None})
        task = asyncio.create_task(self._run(session), context=detached())
        self._tasks[session.visitor, session.id] = task

    async def _run(self, session: StudySession) -> None:
        key = session.visitor, session.id
        half = asyncio.Semaphore(self._scheduler.slots)
        try:
            async with (
                self._turns.setdefault(session.visitor, asyncio.Lock()),
                self._clients_places.setdefault(asker.get().client, half),
                self._places,
            ):
                review = await self._review(session)
            self._store.save_part(*key, "review", review)
        except Exception as error:
            session.failure = views.error_message(error)
        del self._tasks[key]
        with suppress(PlyforgeError):
            self._store.delete_part(*key, "request")
        session.progress = None
        session.invalidate()

    async def _review(self, session: StudySession) -> Json:
        request = self._store.find_part(session.visitor, session.id, "request")
        assert request is not None
        study = await session.current()
        record = await in_thread(lambda: study.reviewed_record)
        _report(session, {"done": 0, "total": len(record.moves)})
        bot = await self.analyst(session.visitor, study.game, request)
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def note(progress: Json, request: Json | None) -> None:
            if self._tasks.get((session.visitor, session.id)) is task:
                _report(session, progress)
                if request is not None:
                    with suppress(PlyforgeError):  # which only costs time after a restart
                        self._store.save_part(session.visitor, session.id, "request", request)

        def work(ticket: SearchTicket) -> Json:
            searched, saved_at = request["searched"], time.monotonic()

            def on_progress(done: int, total: int) -> None:
                nonlocal saved_at
                so_far = None
                if time.monotonic() - saved_at >= _SAVE_SECONDS:
                    so_far, saved_at = request | {"searched": dict(searched)}, time.monotonic()
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(note, {"done": done, "total": total}, so_far)
                ticket.yield_slot()

            with player(bot.spec, record.game) as new_player:  # whose random numbers start again
                engine = ReviewEngine.of(new_player, Limits(), request["seconds"] / USUAL_SECONDS)
                engine = replace(engine, name=bot.name)  # its spec may hold a path
                review = review_with(engine, record, ticket.stop, on_progress, searched)
            if not review.complete:
                raise InputError("the review was stopped before its end")
            return _stored(review, record, request)

        return await self._scheduler.run(session.visitor, work, is_slow=True)


def _report(session: StudySession, progress: Json | None) -> None:
    if progress != session.progress:
        session.progress = progress
        session.notify()


def _stored(review: Review, record: GameRecord, request: Json) -> Json:
    view = {
        "analyst": request["analyst"],
        "seconds": request["seconds"],
        "unit": review.unit,
        "noise": review.noise,
        "sight": caveat(review),
        "accuracy": [review.accuracy[side] for side in SIDES],
        "moves": [move_view(move) for move in review.moves],
        "mistakes": [move.ply for move in review.mistakes()],
    }
    if pin := request.get("network"):
        view["network"] = pin
        view["sight"] = f"Judged with the network {pin.partition('@')[0]}. {view['sight']}"
    elif advice_for(review):
        view["wantsNetwork"] = True
    if record.game.has_chance:
        view["luck"] = [review.luck[side] for side in SIDES]
        view["swings"] = [roll.ply for roll in luckiest(review.moves)]
    findings = findings_of(review)
    return {"line": record.moves, "made": time.time(), "view": view, "findings": findings}


def move_view(move: MoveReview) -> Json:
    return move.to_json() | {
        "best": views.line(move.state, move.best),
        "refutation": _refutation(move),
        "standing": round(move.first_win_rate, 4),
        "lead": move.first_lead,
        "why": luck_text(move) if move.is_roll else cost_text(move),
    }


def _refutation(move: MoveReview) -> Json:
    return {"pv": move.refutation, "labels": move.state.play(move.move).labels(move.refutation)}
