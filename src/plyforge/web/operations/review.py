"""Reviewing the main line of a study, and trying its mistakes again."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from plyforge.core.limits import Limits
from plyforge.errors import InputError
from plyforge.records import GameRecord, Node
from plyforge.review.analysis import review_with
from plyforge.review.engine import USUAL_SECONDS, ReviewEngine
from plyforge.review.storage import review_from
from plyforge.web import limits, views
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.reviews import move_view
from plyforge.web.scheduler import SearchTicket
from plyforge.web.study import Study
from plyforge.web.threads import in_thread


async def _require_review(call: RpcCall, id: str) -> tuple[Study, Json]:
    study = await call.site.study(call.visitor, id)
    if (review := study.review) is None:
        raise InputError("this game has not been reviewed, or its moves have changed since")
    return study, review


@operation("review.follow")
async def follow(call: RpcCall, *, id: str) -> None:
    """Sends the `progress` of a review that is under way, or else the `review`, if there is one."""
    session = call.site.studies.session(call.visitor, id)

    def view(study: Study) -> Json:
        review = None if session.progress else study.review
        status = {"progress": session.progress, "failure": session.failure}
        return status | {"review": review and review["view"]}

    await session.follow(call.send, view)


@operation("review.start")
async def start(
    call: RpcCall,
    *,
    id: str,
    analyst: str,
    seconds: Annotated[float, Field(gt=0, le=limits.REVIEW_SECONDS)],
) -> None:
    """`seconds` buys the work that takes about so long for each move.

    It is counted in nodes, so the review is the same however busy the server is.
    """
    await call.site.reviews.start(call.site.studies.session(call.visitor, id), analyst, seconds)


@operation("review.cancel")
async def cancel(call: RpcCall, *, id: str) -> None:
    call.site.reviews.cancel(call.visitor, id)


@operation("review.report")
async def report(call: RpcCall, *, id: str) -> Json:
    study, saved = await _require_review(call, id)

    def write() -> Json:
        if not saved.get("findings"):  # version 1 kept the page itself
            kept: Json = saved["files"]["report"]
            return kept
        record = study.record
        try:
            page = review_from(record, saved["findings"]).html()
        except ValueError:
            raise InputError("this review is damaged in the server's database") from None
        return views.file(f"{views.file_stem(record)}-review.html", page.encode())

    return await in_thread(write)


@operation("review.retry")
async def retry(call: RpcCall, *, id: str, ply: int, move: str) -> Json:
    """Review another move in place of the game's `ply`-th, as the review would have."""
    study, saved = await _require_review(call, id)
    view = saved["view"]
    if not 1 <= ply <= min(len(view["moves"]), len(saved["line"])):
        raise InputError(f"the game has no move {ply}")
    original: Json = view["moves"][ply - 1]
    if "luck" in original:
        raise InputError("that is a roll of the dice, which nobody chose")
    if move == original["move"]:
        return original
    if move == original["best"]["move"]:
        return original | {"move": move, "score": original["best"]["score"], "verdict": None}
    bot = await call.site.reviews.analyst(call.visitor, study.game, view)
    effort = min(view["seconds"], limits.HINT_SECONDS) / USUAL_SECONDS

    def work(ticket: SearchTicket) -> Json:
        state = study.record.states()[ply - 1].ready_for_move()
        record = GameRecord(state, root=Node(children=[Node(state.read_move(move))]))
        with call.site.players.borrow(state.game, bot.spec, call.visitor) as borrowed:
            engine = ReviewEngine.of(borrowed, Limits(), effort)
            review = review_with(engine, record, ticket.stop, lambda *_: ticket.yield_slot())
        noise = view.get("noise", review.noise)
        return move_view(replace(review.moves[0], noise=noise)) if review.moves else {}

    return await call.site.scheduler.run(call.visitor, work, is_slow=True)
