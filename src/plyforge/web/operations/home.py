"""What is on offer, and what a visitor has saved."""

from plyforge.core.options import Value
from plyforge.games.catalog import BY_POPULARITY
from plyforge.web import limits
from plyforge.web.calls import RpcCall, operation
from plyforge.web.documents import Json, Kind
from plyforge.web.matching import cleaned_name, matches
from plyforge.web.threads import in_thread


@operation("catalog", for_guests=True)
async def catalog(call: RpcCall) -> Json:
    library = call.site.library
    keys = [] if call.is_guest else library.keys
    return {
        "games": await in_thread(lambda: [library.describe(key) for key in keys]),
        "isGuest": call.is_guest,
        "isOwner": call.is_owner,
        "outsideUrl": call.site.outside_url,
        "defaultGame": BY_POPULARITY[0],
        "uploadBytes": limits.UPLOAD_BYTES,
    }


@operation("catalog.game")
async def one_game(call: RpcCall, *, game: str, options: dict[str, Value] | None = None) -> Json:
    """The opponents on offer may depend on the options."""
    return await in_thread(lambda: call.site.library.describe(game, options))


@operation("saved.list")
async def saved(call: RpcCall, *, kind: Kind, query: str = "") -> list[Json]:
    """The items in whose rows every word of the `query` occurs, the latest first."""
    summaries, library = call.site.store.summaries(call.visitor, kind), call.site.library

    def rows() -> list[Json]:
        return [
            summary | {"moves": library.move_count(summary["game"]["key"], summary["plies"])}
            for summary in summaries
            if matches(query, _words_of(summary))
        ]

    return await in_thread(rows)


def _words_of(summary: Json) -> str:
    facts = [summary.get(key) for key in ("title", "event", "preview")]
    result = (summary["outcome"] or {}).get("text")
    return " ".join(filter(None, [*summary["names"], summary["game"]["title"], result, *facts]))


@operation("saved.rename")
async def rename(call: RpcCall, *, id: str, title: str) -> None:
    """An empty title brings back the usual name."""
    call.site.store.rename(call.visitor, id, cleaned_name(title) or None)


@operation("saved.delete")
async def delete(call: RpcCall, *, id: str) -> None:
    await call.site.delete(call.visitor, id)
