"""Reviewing the main line of a study, and trying its mistakes again."""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from plyforge.core.game import SIDES
from plyforge.core.limits import Limits
from plyforge.errors import InputError
from plyforge.players.catalog import player
from plyforge.records import GameRecord, Node
from plyforge.review.analysis import review_with
from plyforge.review.engine import USUAL_SECONDS, ReviewEngine, seeded
from plyforge.review.model import Review, caveat
from plyforge.review.moves import MoveReview, cost_text
from plyforge.web import limits, views
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.library import OfferedPlayer, find_player
from plyforge.web.scheduler import SearchTicket, in_thread
from plyforge.web.study import Study


async def _analyst(call: RpcCall, study: Study, key: str) -> OfferedPlayer:
    game = study.record.game
    bot = find_player(await in_thread(lambda: call.site.library.analysts(game)), key)
    bot = replace(bot, spec=seeded(bot.spec))
    await call.site.players.prepare(game, bot.spec, call.visitor)
    return bot


def _saved_review(call: RpcCall, id: str, study: Study) -> Json | None:
    """A study's review, unless its main line has changed since."""
    saved = call.site.store.find_part(call.visitor, id, "review")
    return saved if saved and saved["line"] == study.record.moves else None


async def _require_review(call: RpcCall, id: str) -> tuple[Study, Json]:
    study = await call.site.study(call.visitor, id)
    if (saved := _saved_review(call, id, study)) is None:
        raise InputError("this game has not been reviewed, or its moves have changed since")
    return study, saved


@operation("review.get")
async def get(call: RpcCall, *, id: str) -> Json | None:
    saved = _saved_review(call, id, await call.site.study(call.visitor, id))
    return saved and saved["view"]


@operation("review.run")
async def run(
    call: RpcCall,
    *,
    id: str,
    analyst: str,
    seconds: Annotated[float, Field(gt=0, le=limits.REVIEW_SECONDS)],
) -> Json:
    """Sends `done` and `total` as it goes.

    `seconds` buys the work that takes about so long for each move. It is counted in nodes, so the
    review is the same however busy the server is.
    """
    site = call.site
    study = await site.study(call.visitor, id)
    record = study.record
    if not 0 < len(record.moves) <= limits.REVIEW_PLIES:
        most = limits.REVIEW_PLIES
        raise InputError(f"a review takes from 1 to {most} moves, and this has {len(record.moves)}")
    bot = await _analyst(call, study, analyst)

    def work(ticket: SearchTicket) -> Json:
        shown = 0

        def on_progress(done: int, total: int) -> None:
            nonlocal shown
            if done > shown:
                shown = done
                call.send({"done": done, "total": total})
            ticket.yield_slot()

        with player(bot.spec, record.game) as new_player:  # whose random numbers start again
            engine = ReviewEngine.of(new_player, Limits(), seconds / USUAL_SECONDS)
            engine = replace(engine, name=bot.name)  # its spec may hold a path
            review = review_with(engine, record, ticket.stop, on_progress)
        return {} if ticket.stop.is_set() else _document(review, bot, seconds)

    call.send({"done": 0, "total": len(record.moves)})
    async with site.review_locks.setdefault(call.visitor, asyncio.Lock()), site.review_slots:
        document = await site.scheduler.run(call.visitor, work, is_slow=True)
    site.store.save_part(call.visitor, id, "review", document)
    view: Json = document["view"]
    return view


def _document(review: Review, bot: OfferedPlayer, seconds: float) -> Json:
    record = review.record
    view = {
        "analyst": bot.key,
        "seconds": seconds,
        "unit": review.unit,
        "noise": review.noise,
        "sight": caveat(review),
        "accuracy": [review.accuracy[side] for side in SIDES],
        "moves": [_move(move) for move in review.moves],
        "mistakes": [move.ply for move in review.mistakes()],
    }
    files = {
        "record": views.record_file(review.annotated(), "-reviewed"),
        "report": views.file(f"{views.file_stem(record)}-review.html", review.html().encode()),
    }
    return {"line": record.moves, "view": view, "files": files}


def _move(move: MoveReview) -> Json:
    return move.to_json() | {
        "best": views.line(move.state, move.best),
        "standing": round(move.first_win_rate, 4),
        "lead": move.first_lead,
        "why": cost_text(move),
    }


@operation("review.export")
async def export(call: RpcCall, *, id: str, kind: Literal["record", "report"]) -> Json:
    _, saved = await _require_review(call, id)
    file: Json = saved["files"][kind]
    return file


@operation("review.retry")
async def retry(call: RpcCall, *, id: str, ply: int, move: str) -> Json:
    """Review another move in place of the game's `ply`-th, as the review would have."""
    study, saved = await _require_review(call, id)
    view = saved["view"]
    if not 1 <= ply <= len(view["moves"]):
        raise InputError(f"the game has no move {ply}")
    original: Json = view["moves"][ply - 1]
    if move == original["move"]:
        return original
    if move == original["best"]["move"]:
        return original | {"move": move, "score": original["best"]["score"], "verdict": None}
    bot = await _analyst(call, study, view["analyst"])
    effort = min(view["seconds"], limits.HINT_SECONDS) / USUAL_SECONDS

    def work(ticket: SearchTicket) -> Json:
        state = study.record.states()[ply - 1].ready_for_move()
        record = GameRecord(state, root=Node(children=[Node(state.read_move(move))]))
        with call.site.players.borrow(state.game, bot.spec, call.visitor) as borrowed:
            engine = ReviewEngine.of(borrowed, Limits(), effort)
            review = review_with(engine, record, ticket.stop, lambda *_: ticket.yield_slot())
        noise = view.get("noise", review.noise)
        return _move(replace(review.moves[0], noise=noise)) if review.moves else {}

    return await call.site.scheduler.run(call.visitor, work)
