"""The analysis board: opening a record, walking and editing it, and searching a position."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from plyforge.core.analysis import Analysis
from plyforge.core.game import State
from plyforge.core.options import Value
from plyforge.errors import InputError
from plyforge.players.books.library import opening_name
from plyforge.records import GameRecord
from plyforge.records.reading import on_own_board
from plyforge.records.tags import identifying_tags
from plyforge.web import limits, uploads, views
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.library import find_player
from plyforge.web.scheduler import SearchTicket, in_thread
from plyforge.web.study import Study

_SLICE_SECONDS = 0.25  # an analysis makes way for others this often
_UPDATE_SECONDS = 0.15


async def save_study(
    call: RpcCall, make: Callable[[], GameRecord], *, is_draft: bool = False
) -> str:
    """Save a record as a study of the visitor's, unless they have it already. Returns its id.

    A draft is saved for good only once it is edited or reviewed.
    """
    store, visitor = call.site.store, call.visitor
    study = await in_thread(lambda: Study(make()))
    id = store.id_of(visitor, "study", study.saved)
    if id is None:
        return store.create(visitor, "study", study.summary, study.saved, is_draft=is_draft)
    if not is_draft:
        store.keep(visitor, id)
    store.touch(id)
    return id


@operation("study.open")
async def open_text(
    call: RpcCall,
    *,
    game: str,
    options: dict[str, Value] | None = None,
    text: LongText = "",
    file: LongText | None = None,
    number: int | None = None,
) -> Json:
    """Returns the new study's `id`, or if a `number` must be chosen first, the `games` found."""
    library = call.site.library
    uploads.require_size(len(text.encode()))

    def read() -> list[GameRecord]:
        given = text if file is None else uploads.text_of_file(file)
        return uploads.records_in(given, library.game(game, options), library)

    records = await in_thread(read)
    if number is None and len(records) > 1:
        games = [{"names": r.players, "about": identifying_tags(r.tags)} for r in records]
        return {"games": games, "isCut": len(records) == limits.GAMES_LISTED}
    if not 0 <= (number or 0) < len(records):
        raise InputError("there is no such game in the file")
    record = records[number or 0]

    def as_offered() -> GameRecord:
        fitted = on_own_board(record)
        library.game(fitted.game.name, fitted.game.origin.options)  # refuses one not on offer
        return fitted

    return {"id": await save_study(call, as_offered), "warnings": record.warnings[:5]}


@operation("study.of_game")
async def of_game(call: RpcCall, *, id: str) -> str:
    return await save_study(call, (await call.site.session(call.visitor, id)).game.record)


@operation("study.get")
async def get(call: RpcCall, *, id: str) -> Json:
    study = await call.site.study(call.visitor, id)
    game = study.record.game
    analysts = await in_thread(lambda: call.site.library.analysts(game))
    return study.summary | {
        "id": id,
        "game": views.game_json(game),
        "options": dict(game.origin.options),
        "event": study.record.tags.get("Event"),
        "terms": study.record.start.scoring_terms(),
        "nodes": study.nodes,
        "revision": study.revision,
        "analysts": [bot.to_json() for bot in analysts],
    }


@operation("study.position")
async def position(
    call: RpcCall,
    *,
    id: str,
    node: int,
    moves: list[str] | None = None,
    revision: int | None = None,
) -> Json | None:
    """The position at a node, or after some moves from it that are not kept.

    It is None if the study is no longer at the `revision` that is given.
    """
    study = await call.site.study(call.visitor, id)
    if revision not in (None, study.revision):
        return None
    start = study.state(node)

    def describe() -> Json:
        state = start.play_all((moves or [])[: limits.GAME_PLIES])
        state = state.settle() if state.outcome else state
        return {
            "scene": views.scene(state),
            "text": state.position,
            "opening": opening_name(state),
            "outcome": views.outcome(state.game, state.outcome),
        }

    return await in_thread(describe)


@operation("study.edit")
async def edit(
    call: RpcCall,
    *,
    id: str,
    revision: int,
    node: int,
    action: Literal["play", "delete", "promote"],
    moves: Annotated[list[str], Field(max_length=100)] | None = None,
) -> Json:
    """Returns the new tree, and the node to go to."""

    async def unchanged() -> Study:
        study = await call.site.study(call.visitor, id)
        if study.revision != revision:
            raise InputError("the analysis was changed meanwhile; try again")
        return study

    before = await unchanged()
    edits = {
        "play": lambda: before.with_moves(node, moves or []),
        "delete": lambda: before.without(node),
        "promote": lambda: before.promoted(node),
    }
    after, tip = await in_thread(edits[action])
    await unchanged()
    call.site.save_study(call.visitor, id, after)
    return {"nodes": after.nodes, "revision": after.revision, "node": tip}


@operation("study.record")
async def record(call: RpcCall, *, id: str) -> Json:
    study = await call.site.study(call.visitor, id)
    return await in_thread(lambda: views.record_file(study.record))


@operation("study.analyse")
async def analyse(
    call: RpcCall,
    *,
    id: str,
    node: int,
    analyst: str,
    lines: Annotated[int, Field(ge=1, le=limits.ANALYSIS_LINES)] = 3,
) -> None:
    """Send ever better analysis, until it is complete or has had its time."""
    site = call.site
    state = (await site.study(call.visitor, id)).state(node)
    spec = find_player(await in_thread(lambda: site.library.analysts(state.game)), analyst).spec
    await site.players.prepare(state.game, spec, call.visitor)
    updates = _UpdateSender(call, state)

    def search(ticket: SearchTicket) -> bool:
        started, left = time.monotonic(), limits.ANALYSIS_SECONDS - updates.seconds
        with site.players.borrow(state.game, spec, call.visitor) as player:
            found = player.analyze(
                state, time=left, multipv=lines, stop=ticket.stop, on_update=updates.offer
            )
        updates.end_slice(found, time.monotonic() - started)
        return ticket.stop.is_set() and updates.seconds < limits.ANALYSIS_SECONDS

    while await site.scheduler.run(call.visitor, search, _SLICE_SECONDS):
        pass


class _UpdateSender:
    """Sends a search's results, but not too often, nor while a restarted search catches up."""

    def __init__(self, call: RpcCall, state: State) -> None:
        self._call, self._state = call, state
        self.seconds = self._sent_at = 0.0
        self._nodes = self._depth = 0

    @cached_property
    def _ownership(self) -> dict[str, float] | None:
        return self._state.estimate_ownership()

    def offer(self, found: Analysis) -> None:
        if time.monotonic() - self._sent_at >= _UPDATE_SECONDS:
            self._send(found)

    def end_slice(self, found: Analysis, seconds: float) -> None:
        self._send(found)
        self._nodes += found.nodes
        self.seconds += seconds

    def _send(self, found: Analysis) -> None:
        keeps_tree = found.lines[0].visits is not None
        if keeps_tree or found.score.proven or found.depth >= self._depth:
            self._depth, self._sent_at = found.depth, time.monotonic()
            found = replace(found, ownership=found.ownership or self._ownership)
            view = views.analysis(self._state, found)
            self._call.send(view | {"nodes": self._nodes + found.nodes})
