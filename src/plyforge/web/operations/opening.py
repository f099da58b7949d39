"""Putting something on the analysis board: what is pasted, a file, or a position that is set up."""

from typing import Annotated

from pydantic import Field

from plyforge.core.board_editor import Placement
from plyforge.core.game import SIDES, Side
from plyforge.core.options import Value
from plyforge.records import GameRecord
from plyforge.records.archives import is_archive
from plyforge.web import uploads
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.operations.study import save_study
from plyforge.web.position_editor import PositionEditor
from plyforge.web.threads import in_thread

_MOST_CELLS = 1000
_MOST_IN_HAND = 99


@operation("study.open")
async def open_record(
    call: RpcCall,
    *,
    game: str,
    options: dict[str, Value] | None = None,
    text: LongText = "",
    file: LongText | None = None,
) -> Json:
    """Returns the new study's `id`. It is None for an archive or several games: see `files`.

    A position may be written as the moves that lead to it, and then their number is its `ply`.
    """
    library = call.site.library
    uploads.require_size(len(text.encode()))

    def read() -> GameRecord | None:
        likely, given = library.game(game, options), text
        if file is not None:
            if is_archive(contents := uploads.bytes_of(file)):
                return None
            given = uploads.text_of_file(contents)
        if uploads.has_several_games(given, likely):
            return None
        return uploads.as_offered(uploads.record_in(given, likely, library), library)

    if (record := await in_thread(read)) is None:
        return {"id": None}
    is_position = text and text.strip() == await in_thread(lambda: record.states()[-1].position)
    id = await save_study(call, lambda: record)
    return {"id": id, "ply": len(record.moves) if is_position else None}


@operation("editor.open")
async def open_editor(
    call: RpcCall,
    *,
    game: str,
    options: dict[str, Value] | None = None,
    position: LongText | None = None,
) -> Json:
    """What may be placed, and what stands in a position, which by default is the start."""
    uploads.require_size(len((position or "").encode()))
    library = call.site.library
    return await in_thread(lambda: PositionEditor(library.game(game, options), position).to_json())


@operation("editor.read")
async def read_editor(
    call: RpcCall,
    *,
    game: str,
    options: dict[str, Value] | None = None,
    position: LongText | None = None,
    pieces: Annotated[dict[str, str], Field(max_length=_MOST_CELLS)],
    hands: dict[str, Annotated[int, Field(ge=0, le=_MOST_IN_HAND)]],
    side: Side,
    rights: Annotated[list[str], Field(max_length=_MOST_CELLS)],
) -> Json:
    """The `text` of what was set up over a position, or the `fault` that makes it impossible."""
    uploads.require_size(len((position or "").encode()))
    placement = Placement(pieces, hands, SIDES.index(side), rights)
    library = call.site.library
    return await in_thread(
        lambda: PositionEditor(library.game(game, options), position).read(placement)
    )
