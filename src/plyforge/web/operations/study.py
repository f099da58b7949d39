"""A game's document: following it, editing it and downloading it.

An edit returns the node to show. The study itself reaches every tab that follows it.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from plyforge.core.dice import plies_since
from plyforge.core.game import SIDES, Game
from plyforge.players import network_choice
from plyforge.players.books.library import opening_name
from plyforge.records import GameRecord, formats, markup
from plyforge.records.model import Markup
from plyforge.records.tags import player_tags
from plyforge.web import edits, limits, views
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.study import Study, opened_body, opened_source
from plyforge.web.threads import in_thread

_LABEL_LETTERS = 4


async def save_study(
    call: RpcCall, make: Callable[[], GameRecord], *, is_draft: bool = False
) -> str:
    """Save a record as a study of the visitor's, unless they have it already. Returns its id.

    A draft is a game from a list. It is saved for good only once it is edited or reviewed, and
    the list then leads to that work. Any other record opens as it was given.
    """
    store, visitor = call.site.store, call.visitor

    def prepare() -> tuple[Json, Json]:
        body = opened_body(make())
        return body, Study.load(opened_source(body, call.site.library), None, None).summary

    body, summary = await in_thread(prepare)
    if (id := store.id_of(visitor, "study", body, is_bare=not is_draft)) is None:
        return store.create(visitor, "study", summary, body, is_draft=is_draft)
    if not is_draft:
        store.keep(visitor, id)
    store.touch(id)
    return id


async def _viewer(call: RpcCall, id: str) -> Callable[[Study], Json]:
    """What makes the page's view of a study. The parts that never change are worked out once."""
    site = call.site
    first = await site.study(call.visitor, id)
    game, record = first.game, first.source.record

    def describe() -> Json:
        return {
            "id": id,
            "game": views.game_json(game),
            "options": dict(game.origin.options),
            "names": record.players,
            "event": record.tags.get("Event"),
            "terms": record.start.scoring_terms(),
            "isPlayed": first.source.is_played,
            "firstNode": first.first_node,
            "glyphSides": _white_and_black(game),
            "palette": markup.palette_of(game)._asdict(),
            "formats": _formats(first),
            "analysts": [bot.to_json() for bot in site.library.analysts(game)],
        }

    fixed = await in_thread(describe)

    def view(study: Study) -> Json:
        is_dismissed = site.store.find_part(call.visitor, id, "dismissal") is not None
        return fixed | {
            "title": site.store.title_of(call.visitor, id),
            "nodes": study.rows,
            "end": study.tree.end,
            "outcome": views.outcome(game, study.outcome),
            "undo": next((step.name for step in study.history.back), None),
            "redo": next((step.name for step in study.history.forward), None),
            "notices": [] if is_dismissed else study.source.notices,
        }

    return view


def _white_and_black(game: Game) -> list[str]:
    """The game's own names for the sides that PGN's glyphs speak of."""
    sides = dict(zip(player_tags(game), SIDES, strict=True))
    return [views.side_name(game, sides[tag]) for tag in ("White", "Black")]


def _formats(study: Study) -> list[Json]:
    """The one that loses nothing comes first."""
    best = formats.lossless_format(study.game)
    names = dict.fromkeys([best, *formats.formats_of(study.game)])
    return [{"name": n, "holdsVariations": formats.FORMATS[n].holds_variations} for n in names]


@operation("study.get")
async def get(call: RpcCall, *, id: str) -> Json:
    view = await _viewer(call, id)
    return view(await call.site.study(call.visitor, id))


@operation("study.follow")
async def follow(call: RpcCall, *, id: str) -> None:
    await call.site.studies.session(call.visitor, id).follow(call.send, await _viewer(call, id))


@operation("study.notes")
async def notes(call: RpcCall, *, id: str) -> None:
    """Follow the study of a game in play, from when it holds more than the moves."""
    session = call.site.studies.session(call.visitor, id)
    call.send(None)  # or the page would say that it is waiting for the server
    await session.wait_for_notes()
    await follow(call, id=id)


@operation("study.position")
async def position(call: RpcCall, *, id: str, node: int, moves: list[str] | None = None) -> Json:
    """The position at a node, or after some moves from it that are not kept."""
    study = await call.site.study(call.visitor, id)

    def describe() -> Json:
        state = study.state(node).play_all((moves or [])[: limits.GAME_PLIES])
        settled, network = network_choice.settled(state) if state.outcome else (state, None)
        outcome = views.outcome(state.game, settled.outcome)
        if outcome and settled is not state:
            estimate = f"{network}'s estimate" if network else "an estimate"
            outcome["reason"] = f"by {estimate} of the dead stones"
        return {
            "scene": views.scene(settled),
            "text": settled.position,
            "opening": opening_name(settled),
            "outcome": outcome,
        }

    return await in_thread(describe)


@operation("study.record")
async def record(call: RpcCall, *, id: str, format: str | None = None) -> Json:
    study = await call.site.study(call.visitor, id)
    return await in_thread(lambda: views.record_file(study.record, format))


@operation("study.dismiss")
async def dismiss(call: RpcCall, *, id: str) -> None:
    """Stop showing what was wrong with the record when it was opened."""
    call.site.store.save_part(call.visitor, id, "dismissal", {})
    call.site.studies.session(call.visitor, id).notify()


async def _change(call: RpcCall, id: str, edit: Callable[[Study], edits.Edited]) -> int:
    return await call.site.studies.session(call.visitor, id).change(edit)


@operation("study.play")
async def play(
    call: RpcCall, *, id: str, node: int, moves: Annotated[list[str], Field(max_length=100)]
) -> int:
    session = call.site.studies.session(call.visitor, id)
    return await session.change(lambda now: edits.play(now, node, moves, bool(session.progress)))


@operation("study.roll")
async def roll(call: RpcCall, *, id: str, node: int) -> int:
    """Make the rolls that are due at a node, with dice that have nothing to do with any game's."""
    session = call.site.studies.session(call.visitor, id)

    def edit(study: Study) -> edits.Edited:
        state = study.state(node)
        outcomes = plies_since(state, state.play(state.roll()).after_rolls())
        return edits.play(study, node, outcomes, bool(session.progress))

    return await session.change(edit)


@operation("study.edit")
async def edit(
    call: RpcCall, *, id: str, node: int, action: Literal["delete", "promote", "clear"]
) -> int:
    actions = {"delete": edits.delete, "promote": edits.promote, "clear": edits.clear_markup}
    return await _change(call, id, lambda now: actions[action](now, node))


@operation("study.comment")
async def comment(
    call: RpcCall,
    *,
    id: str,
    node: int,
    text: LongText,
    was: LongText = "",
    place: Literal["comment", "preface"] = "comment",
) -> int:
    return await _change(call, id, lambda now: edits.comment(now, node, place, text, was))


@operation("study.glyph")
async def glyph(
    call: RpcCall, *, id: str, node: int, glyph: Annotated[int, Field(ge=1, le=255)]
) -> int:
    return await _change(call, id, lambda now: edits.toggle_glyph(now, node, glyph))


@operation("study.draw")
async def draw(
    call: RpcCall,
    *,
    id: str,
    node: int,
    shape: str,
    cells: Annotated[list[str], Field(max_length=2)],
    colour: str = "",
    text: Annotated[str, Field(max_length=_LABEL_LETTERS, pattern=r"^\w*$")] = "",
) -> int:
    drawn = Markup(shape, tuple(cells), colour, text if shape == "label" else "")
    return await _change(call, id, lambda now: edits.toggle_markup(now, node, drawn))


@operation("study.undo")
async def undo(call: RpcCall, *, id: str) -> int:
    return await _change(call, id, Study.undone)


@operation("study.redo")
async def redo(call: RpcCall, *, id: str) -> int:
    return await _change(call, id, Study.redone)
