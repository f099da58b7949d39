"""What is on offer, and what a visitor has saved."""

from typing import Literal

from plyforge.core.options import Value
from plyforge.games.catalog import BY_POPULARITY
from plyforge.web import limits
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.scheduler import in_thread


@operation("catalog")
async def catalog(call: RpcCall) -> Json:
    library = call.site.library
    return {
        "games": await in_thread(lambda: [library.describe(key) for key in library.keys]),
        "defaultGame": BY_POPULARITY[0],
        "uploadBytes": limits.UPLOAD_BYTES,
    }


@operation("catalog.game")
async def one_game(call: RpcCall, *, game: str, options: dict[str, Value] | None = None) -> Json:
    """The opponents on offer may depend on the options."""
    return await in_thread(lambda: call.site.library.describe(game, options))


@operation("saved.list")
async def saved(call: RpcCall, *, kind: Literal["game", "study"]) -> list[Json]:
    return call.site.store.summaries(call.visitor, kind)


@operation("saved.delete")
async def delete(call: RpcCall, *, id: str) -> None:
    call.site.delete(call.visitor, id)
