"""Sets of puzzles: opening a file of them, and drilling it.

The server holds the whole state of a drill, so it outlasts a reload and a restart. Each operation
that changes it names the `turn` that it is meant for, and does nothing if that has passed.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from typing import Annotated

from pydantic import Field

from plyforge.core.options import Value
from plyforge.errors import InputError
from plyforge.records import GameRecord
from plyforge.web import limits, uploads, views
from plyforge.web.calls import LongText, RpcCall, operation
from plyforge.web.documents import Json
from plyforge.web.drills import Drill
from plyforge.web.matching import cleaned_name
from plyforge.web.operations.study import save_study
from plyforge.web.puzzles import RecordedPuzzle
from plyforge.web.study import opened_body, opened_record
from plyforge.web.threads import in_thread

_NOTICES_KEPT = 5


@operation("puzzles.open")
async def open_file(
    call: RpcCall, *, name: str, file: LongText, game: str, options: dict[str, Value] | None = None
) -> str:
    """Returns the set's id. Puzzles that the visitor has already keep their id and progress."""
    store, library = call.site.store, call.site.library

    def read() -> tuple[Json, Json]:
        text = uploads.text_of_file(uploads.bytes_of(file))
        faults: list[str] = []
        records = uploads.records_in(text, library.game(game, options), library, faults.append)
        puzzles = _puzzles_among(records, faults)
        if others := faults[_NOTICES_KEPT:]:
            faults[_NOTICES_KEPT:] = [f"And {len(others):,} more"]
        body = {"puzzles": [opened_body(record) for record in puzzles], "notices": faults}
        digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()
        summary = views.summary(puzzles[0].game, ("?", "?"), [], None)
        return body, summary | {"digest": digest, "progress": Drill(len(puzzles)).progress()}

    body, summary = await in_thread(read)
    for saved in store.summaries(call.visitor, "puzzles"):
        if saved.get("digest") == summary["digest"]:
            return str(saved["id"])
    with store.transaction():
        id = store.create(call.visitor, "puzzles", summary, body)
        store.rename(call.visitor, id, cleaned_name(name) or None)
    return id


def _puzzles_among(records: Iterable[GameRecord], faults: list[str]) -> list[GameRecord]:
    puzzles = []
    for record in records:
        try:
            RecordedPuzzle.of(record)
        except InputError as error:
            faults.append(f"Record {record.place.game} is left out: {error}")
        else:
            puzzles.append(record)
            faults += record.warnings
        if len(puzzles) + len(faults) > limits.PUZZLES:
            raise InputError(f"a file may hold at most {limits.PUZZLES:,} puzzles")
        if not puzzles and len(faults) > limits.NOT_PUZZLES:
            break
    if not puzzles:
        advice = "The command `plyforge puzzles` makes them from games"
        raise InputError(". ".join(["this file has no puzzles", *faults[:1], advice]))
    return puzzles


def _load(call: RpcCall, id: str) -> tuple[Json, Drill]:
    store = call.site.store
    store.kind_of(call.visitor, id)
    body = store.load(id, "puzzles")
    return body, Drill.from_json(store.find_part(call.visitor, id, "drill"), len(body["puzzles"]))


def _save(call: RpcCall, id: str, drill: Drill) -> None:
    store = call.site.store
    with store.transaction():
        store.save_part(call.visitor, id, "drill", drill.to_json())
        store.touch(id, store.summary_of(id) | {"progress": drill.progress()})


async def _puzzle(call: RpcCall, body: Json, number: int) -> RecordedPuzzle:
    if not 0 <= number < len(body["puzzles"]):
        raise InputError(f"there is no puzzle {number + 1}")
    saved, library = body["puzzles"][number], call.site.library
    return await in_thread(lambda: RecordedPuzzle.of(opened_record(saved, library)))


async def _change(call: RpcCall, id: str, turn: int, change: Callable[[Drill], object]) -> Json:
    """Nothing is awaited between the loading and the saving, so two tabs cannot cross."""
    _, drill = _load(call, id)
    if drill.turn == turn:
        change(drill)
        _save(call, id, drill)
    return await get(call, id=id)


@operation("puzzles.get")
async def get(call: RpcCall, *, id: str) -> Json:
    """The drill as it stands. The solution is sent only once the puzzle is over."""
    body, drill = _load(call, id)
    if drill.current is None:
        drill.advance(time.time())
        _save(call, id, drill)
    view = {
        "title": call.site.store.title_of(call.visitor, id),
        "notices": body["notices"],
        "progress": drill.progress(),
        "turn": drill.turn,
        "puzzle": None,
    }
    if drill.current is None:
        return view
    puzzle, card = await _puzzle(call, body, drill.current), drill.cards.get(drill.current)

    def describe() -> Json:
        return puzzle.question() | {
            "number": drill.current,
            "isRepeat": drill.is_repeat,
            "isMissed": drill.is_missed,
            "due": card and card.due,
            "wrong": drill.wrong and puzzle.attempt(drill.wrong),
            "solution": puzzle.solution() if drill.is_over else None,
        }

    return view | {"puzzle": await in_thread(describe)}


@operation("puzzles.answer")
async def answer(call: RpcCall, *, id: str, turn: int, move: str | None = None) -> Json:
    """Try a move, or with none give up."""
    body, before = _load(call, id)
    if before.current is None or before.turn != turn:
        return await get(call, id=id)
    puzzle = await _puzzle(call, body, before.current)
    tried = None if move is None else await in_thread(lambda: puzzle.state.read_move(move))
    is_right = tried is not None and await in_thread(lambda: puzzle.is_solved_by(tried))

    def judge(drill: Drill) -> None:
        if drill.is_over:
            return
        if is_right:
            drill.solve(time.time())
        else:
            drill.miss(time.time(), tried)

    return await _change(call, id, turn, judge)


@operation("puzzles.next")
async def advance(call: RpcCall, *, id: str, turn: int) -> Json:
    return await _change(call, id, turn, lambda drill: drill.advance(time.time()))


@operation("puzzles.restart")
async def restart(call: RpcCall, *, id: str) -> Json:
    _, drill = _load(call, id)
    _save(call, id, Drill(drill.size, turn=drill.turn + 1))
    return await get(call, id=id)


@operation("puzzles.scene")
async def scene(
    call: RpcCall, *, id: str, number: int, moves: Annotated[list[str], Field(max_length=100)]
) -> Json:
    puzzle = await _puzzle(call, _load(call, id)[0], number)
    return await in_thread(lambda: views.scene(puzzle.state.play_all(moves)))


@operation("puzzles.study")
async def study(call: RpcCall, *, id: str, number: int) -> str:
    """Put a puzzle on the analysis board. Returns the study's id."""
    puzzle = await _puzzle(call, _load(call, id)[0], number)
    return await save_study(call, lambda: puzzle.record, is_draft=True)
