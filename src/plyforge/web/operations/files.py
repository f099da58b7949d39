"""A visitor's files of games: uploading one, searching it, and the moves played in it."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from pydantic import Field

from plyforge.core.game import Game, State
from plyforge.core.options import Value
from plyforge.core.text import printable
from plyforge.errors import InputError, MoveError
from plyforge.web import limits, uploads
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.collections.index import (
    DRAW,
    DamagedIndexError,
    GameIndex,
    ListedGame,
    changed_options,
)
from plyforge.web.collections.store import CollectionCard, GameCollection
from plyforge.web.documents import Json
from plyforge.web.guard import digest
from plyforge.web.library import Library
from plyforge.web.matching import cleaned_name, matches
from plyforge.web.operations.study import save_study
from plyforge.web.quotas import asker
from plyforge.web.threads import in_thread

T = TypeVar("T")
_Number = Annotated[int, Field(ge=1, le=10**9)]


@operation("files.upload")
async def upload(
    call: RpcCall,
    *,
    name: str,
    size: Annotated[int, Field(ge=0)],
    game: str,
    options: dict[str, Value] | None = None,
) -> str:
    """Sends the `id` to give `files.send` the bytes under. Returns the file's once it has a list.

    Nothing is kept if the call is withdrawn before the last byte, or if no game can be read.
    """
    site, name = call.site, printable(name).strip() or "games"
    if size > limits.FILE_BYTES:
        most = limits.FILE_BYTES // 2**20
        raise InputError(f"{name} has {size:,} bytes, and the limit is {most} MB")
    await in_thread(lambda: site.library.game(game, options))
    card = CollectionCard(
        visitor=call.visitor,
        client=digest(asker.get().client),
        name=name,
        size=size,
        opened=time.time(),
        game=game,
        options=options or {},
    )
    collection = site.collections.create(card)
    with site.indexer.expecting_a_file():
        collection = await _received(call, collection)
        site.indexer.add(collection)
    await collection.until(lambda: collection.progress.listed or collection.trouble)
    if not collection.progress.listed:
        site.indexer.delete(collection)
        raise InputError(collection.trouble)
    return collection.id


async def _received(call: RpcCall, collection: GameCollection) -> GameCollection:
    """The collection once it is safe on the disk, or the visitor's earlier copy of its file."""
    card = collection.card
    try:
        collection.append(b"")
        call.send({"id": collection.id})
        await collection.until(lambda: collection.received == card.size)
        checksum = await in_thread(collection.flush)
        for other in call.site.collections.of(call.visitor):
            if (other.card.checksum, other.card.game) == (checksum, card.game):
                return other
        await in_thread(lambda: collection.open_index({}))
        collection.save_card(checksum=checksum)
        return collection
    finally:
        if not collection.is_whole:
            call.site.indexer.delete(collection)


@operation("files.send")
async def send(call: RpcCall, *, id: str, offset: int, part: LongText) -> None:
    """The next bytes of an upload, in base 64."""
    collection, contents = call.site.collections.find(call.visitor, id), uploads.bytes_of(part)
    if offset != collection.received or offset + len(contents) > collection.card.size:
        raise InputError("the file did not arrive whole")
    collection.append(contents)
    collection.announce()


@operation("files.list")
async def listing(call: RpcCall, *, query: str = "") -> list[Json]:
    return [
        each.to_json()
        for each in call.site.collections.of(call.visitor)
        if each.is_whole and matches(query, f"{each.card.name} {each.card.title or ''}")
    ]


@operation("files.follow")
async def follow(call: RpcCall, *, id: str) -> None:
    """Send how far the file has been read and indexed, and again whenever that changes."""
    collection, sent = _find(call, id), None
    while True:
        await collection.until(lambda: collection.to_json() != sent)
        call.send(sent := collection.to_json())


@operation("files.rename")
async def rename(call: RpcCall, *, id: str, title: str) -> None:
    collection = _find(call, id)
    collection.save_card(title=cleaned_name(title) or None)
    collection.announce()


@operation("files.delete")
async def delete(call: RpcCall, *, id: str) -> None:
    call.site.indexer.delete(_find(call, id))
    call.site.indexer.resume(call.visitor)  # there may be room again


@operation("files.search")
async def search(
    call: RpcCall,
    *,
    id: str,
    player: str = "",
    event: str = "",
    position: LongText = "",
    game: str | None = None,
    options: dict[str, Value] | None = None,
    page: _Number = 1,
) -> Json:
    """A page of the games that match. `position` is anything that could be pasted for analysis."""
    library = call.site.library
    rows = range((page - 1) * limits.PAGE_GAMES, page * limits.PAGE_GAMES)

    def work(index: GameIndex) -> Json:
        state = _state(index, library, position, game, options) if position.strip() else None
        count, games = index.search(player, event, state, rows)
        return {
            "count": count,
            "pages": -(-count // limits.PAGE_GAMES),
            "games": [_row(each, library) for each in games],
        }

    return await _from_index(call, id, work)


@operation("files.position")
async def read_position(
    call: RpcCall,
    *,
    id: str,
    position: LongText,
    game: str | None = None,
    options: dict[str, Value] | None = None,
) -> Json:
    """The position that `files.search` would take a text for, with its rules, to be edited."""

    def work(index: GameIndex) -> Json:
        state = _state(index, call.site.library, position, game, options)
        options_set = changed_options(state.game) | state.board_options()
        return {"game": state.game.name, "options": options_set, "position": state.position}

    return await _from_index(call, id, work)


def _state(
    index: GameIndex, library: Library, text: str, key: str | None, options: dict[str, Value] | None
) -> State:
    """Where a text leads. Unless it or the `key` says otherwise, it is of the file's first game."""
    uploads.require_size(len(text.encode()))
    likely = library.game(key, options) if key else _first_game(index, library)
    return uploads.record_in(text, likely, library).states()[-1]


def _first_game(index: GameIndex, library: Library) -> Game:
    return uploads.as_offered(index.first_record(library.game), library).game


@operation("files.faults")
async def faults(call: RpcCall, *, id: str) -> list[str]:
    """The first of the games that could not be read in full."""
    return await _from_index(call, id, GameIndex.faults)


@operation("files.moves")
async def moves(
    call: RpcCall, *, id: str, game: str, options: dict[str, Value], position: LongText
) -> Json:
    """The moves that the file's games play from a position, the commonest first."""
    library = call.site.library
    uploads.require_size(len(position.encode()))

    def work(index: GameIndex) -> Json:
        state = library.game(game, options).position(position).play_on().ready_for_move()
        games, counts = index.moves_from(state)
        results = defaultdict[str, Counter[int | None]](Counter)
        for move, winner, count in counts:
            with suppress(MoveError):  # such as a ko that may not be retaken in this line
                results[state.read_move(move)][winner] += count
        rows = [_move_row(state, move, winners) for move, winners in results.items()]
        return {
            "games": games,
            "moves": sorted(rows, key=lambda row: (-row["games"], row["label"])),
        }

    return await _from_index(call, id, work)


@operation("files.open")
async def open_game(call: RpcCall, *, id: str, number: _Number) -> str:
    """Put one of the file's games on the analysis board. It is saved only if it is worked on."""
    library = call.site.library
    record = await _from_index(call, id, lambda index: index.record(number, library.game))
    return await save_study(call, lambda: uploads.as_offered(record, library), is_draft=True)


async def _from_index(call: RpcCall, id: str, work: Callable[[GameIndex], T]) -> T:
    collection = _find(call, id)

    def read() -> T:
        with GameIndex.open(collection.index) as index:
            return work(index)

    try:
        return await in_thread(read)
    except DamagedIndexError:
        call.site.indexer.remake(collection)
        raise InputError("this file's index was damaged, and is being made again") from None


def _find(call: RpcCall, id: str) -> GameCollection:
    collection = call.site.collections.find(call.visitor, id)
    if not collection.is_whole:
        raise InputError("the file is still being uploaded")
    return collection


def _row(listed: ListedGame, library: Library) -> Json:
    return {
        "number": listed.number,
        "names": [listed.first or "?", listed.second or "?"],
        "event": listed.event,
        "date": listed.date,
        "result": listed.result,
        "moves": library.move_count(listed.game, listed.plies),
        "isCut": bool(listed.is_cut),
        "ply": listed.ply,
    }


def _move_row(state: State, move: str, winners: Counter[int | None]) -> Json:
    """`results` are the first side's wins, the draws and the second side's wins."""
    results = [winners[0], winners[DRAW], winners[1]]
    return {"move": move, "label": state.label(move), "games": winners.total(), "results": results}
