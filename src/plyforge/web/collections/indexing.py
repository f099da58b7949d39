"""The process that makes indexes, a short step at a time.

It reads a JSON object on each line: an `IndexJob` to take a step of, or `{"drop": DATABASE}`. It
answers a job with `{"progress": ...}`, or with `{"trouble": ...}` if it cannot go on. It ends with
its input, and so with the server.
"""

import itertools
import json
import os
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from plyforge.core.game import Game
from plyforge.core.options import Value
from plyforge.errors import InputError, PlyforgeError
from plyforge.games import catalog
from plyforge.players.bots.host import private_streams
from plyforge.records import GameRecord, RecordError
from plyforge.records.archives import input_files
from plyforge.records.reading import LazyRecord, lazy_records
from plyforge.web import limits
from plyforge.web.collections.index import GameIndex, IndexProgress, positions_of
from plyforge.web.readings import MOST_VARIANTS, best_reading

_STEP_SECONDS = 0.2
_NICENESS = 5  # so that the visitors' searches come first
_BLOCK_BYTES = 2**20
_LEAST_MEMBER_BYTES = 200  # even an empty file in an archive takes time

T = TypeVar("T")
Steps = Generator[IndexProgress, None, None]


class IndexJob(NamedTuple):
    """`name` is what the visitor calls the file at `source`."""

    source: str
    name: str
    database: str
    readings: list[tuple[str, dict[str, Value]] | None]
    """The games that it may hold, each by its key and options. None lets each record say."""
    own_games: dict[str, str]
    """The file of each game that is not built in."""

    def open_game(self, key: str, options: Mapping[str, Value]) -> Game:
        return catalog.game(self.own_games.get(key, key), **options)

    def reworded(self, message: object) -> str:
        """A message with the file's name in place of its path on the server."""
        return str(message).replace(self.source, self.name)


def serve() -> None:
    requests, replies = private_streams()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    running: dict[str, Steps] = {}
    for line in requests:
        print(json.dumps(_answer(json.loads(line), running)), file=replies, flush=True)


def _answer(request: dict[str, Any], running: dict[str, Steps]) -> dict[str, object]:
    if "drop" in request:
        if steps := running.pop(request["drop"], None):
            steps.close()
        return {}
    job = IndexJob(**request)
    try:
        return {"progress": next(running.setdefault(job.database, _steps(job)))}
    except PlyforgeError as error:
        return {"trouble": job.reworded(error)}


def _steps(job: IndexJob) -> Steps:
    """Go on from wherever the index has got to."""
    with GameIndex.open(Path(job.database)) as index:
        progress = index.begin()
        if progress == IndexProgress():
            yield from (progress for _ in _in_steps(_require_size(job)))
        if progress.stage == "reading":
            progress = yield from _list_games(job, index, progress)
        numbers = index.numbers()[progress.indexed :]
        games = (positions_of(number, index.record(number, job.open_game)) for number in numbers)
        for batch in _in_steps(games):
            progress = progress._replace(indexed=progress.indexed + len(batch))
            if progress.indexed == progress.listed:
                progress = progress._replace(stage="ready")
            index.add_positions(list(itertools.chain(*batch)), progress)
            yield progress
        yield progress


def _in_steps(items: Iterator[T]) -> Iterator[list[T]]:
    """Batches of as many items as come in a step's time."""
    for first in items:
        batch, due = [first], time.monotonic() + _STEP_SECONDS
        for item in items:
            batch.append(item)
            if time.monotonic() >= due:
                break
        yield batch


def _require_size(job: IndexJob) -> Iterator[None]:
    """Unpack the file to nowhere, since an archive can lie about its size."""
    size = 0
    with suppress(RecordError):  # it is met again, and reported, when the games are read
        for file in input_files(Path(job.source), lambda _: None):
            size += _LEAST_MEMBER_BYTES
            with suppress(RecordError):
                while size <= limits.UNPACKED_BYTES and (block := file.read(_BLOCK_BYTES)):
                    size += len(block)
                    yield
            if size > limits.UNPACKED_BYTES:
                most = limits.UNPACKED_BYTES // 10**6
                raise InputError(f"{job.name} unpacks to over {most} MB, which is the limit")
            yield


def _list_games(
    job: IndexJob, index: GameIndex, progress: IndexProgress
) -> Generator[IndexProgress, None, IndexProgress]:
    found = enumerate(_games_in(job, _reading_of(job)), 1)
    yield from (progress for _ in _in_steps(None for _ in itertools.islice(found, progress.found)))
    variants: set[Game] = set()
    for batch in _in_steps((number, _resolved(lazy, variants)) for number, lazy in found):
        records = {number: read for number, read in batch if isinstance(read, GameRecord)}
        for record in records.values():
            record.warnings = list(map(job.reworded, record.warnings))
        games = [record.game for record in records.values()]
        faults = [job.reworded(fault) for _, read in batch if (fault := _fault_of(read))]
        progress = progress._replace(
            found=batch[-1][0],
            listed=progress.listed + len(records),
            faults=progress.faults + len(faults),
            games={**progress.games, **{game.name: game.origin.revision for game in games}},
        )
        index.add_games(records, faults, progress)
        yield progress
    if not progress.listed:
        raise InputError(index.faults()[0])
    progress = progress._replace(stage="indexing")
    index.add_games({}, [], progress)
    return progress


def _reading_of(job: IndexJob) -> Game | None:
    """The game as which the file's first record reads best."""

    def first_record(game: Game | None) -> GameRecord:
        first = next(_games_in(job, game))
        if isinstance(first, RecordError):
            raise first
        return first()

    games = (reading and job.open_game(*reading) for reading in job.readings)
    try:
        return best_reading(first_record, games)[0]
    except InputError:
        return None


def _games_in(job: IndexJob, game: Game | None) -> Iterator[LazyRecord | RecordError]:
    """Each game, or in its place why a part of the file cannot be read."""
    errors: list[RecordError] = []
    try:
        for lazy in lazy_records(Path(job.source), game, None, errors.append):
            yield from errors
            errors.clear()
            yield lazy
    except RecordError as error:
        errors.append(error)
    yield from errors


def _resolved(found: LazyRecord | RecordError, variants: set[Game]) -> GameRecord | RecordError:
    """`variants` gathers the sets of rules that have been met."""
    if isinstance(found, RecordError):
        return found
    try:
        record = found()
    except RecordError as error:
        return error
    if record.game.description.record_format is None:
        variants.add(record.game)
    if len(variants) > MOST_VARIANTS:
        raise InputError(f"a file may hold games of at most {MOST_VARIANTS} variants")
    return record


def _fault_of(read: GameRecord | RecordError) -> str | None:
    if isinstance(read, RecordError):
        return str(read)
    if (cause := read._faults.get("illegal-move")) is None:
        return None
    return next((warning for warning in read.warnings if "the game is cut" in warning), cause)
