"""Making files of games, from self-play or from records, on threads or on a Ray cluster.

A job is one file. Its games depend only on its number and its card, wherever it runs.
"""

import hashlib
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plyforge.arena.cluster import RayConnection
from plyforge.core.contract import DRAW, FIRST_WINS, ONGOING, SECOND_WINS
from plyforge.core.rng import Chance
from plyforge.core.threads import start_thread
from plyforge.learn.evaluation.datagen import MAX_PLIES, QuickPlayer, SearchedGame, start_of
from plyforge.learn.evaluation.game_store import Card, GameStore
from plyforge.learn.evaluation.teacher import ask_teacher, make_teacher
from plyforge.learn.imitation.games import SkippedGames, TrainingGame, usable_records
from plyforge.nets.nnue.evaluation import Evaluation

_GAMES_PER_FILE = 250
_POLL_SECONDS = 0.05
_RESULTS = {1: FIRST_WINS, -1: SECOND_WINS, 0: DRAW, None: ONGOING}

_log = logging.getLogger("plyforge")


class FileJob(NamedTuple):
    """So many games to play. Or else `recorded` games to search, whose values are still empty."""

    number: int
    card: Card
    games: int
    recorded: tuple[SearchedGame, ...] = ()


def self_play_jobs(store: GameStore, total: int, card: Card) -> Iterator[FileJob]:
    """The files that would bring the store to `total` games."""
    missing = range(total - len(store), 0, -_GAMES_PER_FILE)
    for number, games in zip(store.free_numbers(), missing, strict=False):
        yield FileJob(number, card, min(games, _GAMES_PER_FILE))


def record_jobs(store: GameStore, paths: list[Path], card: Card) -> Iterator[FileJob]:
    """The files for those games of the records that the store lacks with this card's teacher."""
    known = {(file.card.get("digest"), file.card.get("teacher")) for file in store.files.values()}
    numbers, skipped, is_empty = store.free_numbers(), SkippedGames(), True
    for path in paths:
        games = _recorded_games(store, path, skipped)
        while recorded := tuple(itertools.islice(games, _GAMES_PER_FILE)):
            lines = [(game.start, game.moves.tolist()) for game in recorded]
            digest, is_empty = hashlib.sha256(repr(lines).encode()).hexdigest(), False
            if (digest, card.get("teacher")) not in known:
                known.add((digest, card.get("teacher")))
                own = card | {"records": path.name, "digest": digest}
                yield FileJob(next(numbers), own, len(recorded), recorded)
    if is_empty:
        raise skipped.nothing_left()
    for line in skipped.lines():
        _log.warning(line)


def _recorded_games(store: GameStore, path: Path, skipped: SkippedGames) -> Iterator[SearchedGame]:
    for record in usable_records(path, store.game, False, skipped.add):
        game = TrainingGame.of(record)
        result = _RESULTS[game.result if len(game.moves) <= MAX_PLIES else None]
        start = "" if game.start == store.game.start() else game.start.position
        yield SearchedGame(game.moves[:MAX_PLIES], np.zeros(0, np.int16), result, start)


def make_games(evaluation: Evaluation, job: FileJob, halt: Any) -> list[SearchedGame]:
    """A job's games, or the first few if `halt[0]` becomes 1."""
    game, card, games = evaluation.game, job.card, []
    seed = int(np.random.default_rng([card["seed"], job.number]).integers(1 << 62))
    player, rng = QuickPlayer(evaluation, card["nodes"], seed, halt), Chance()
    rng.seed = seed + 1
    with ExitStack() as stack:
        spec = card.get("teacher")
        teacher = stack.enter_context(make_teacher(spec, game, seed)) if spec else None
        for number in range(job.games):
            played = player.annotate(job.recorded[number]) if job.recorded else player.play()
            if halt[0]:
                break
            if teacher is not None:
                start, moves = start_of(game, played), card["teacher_moves"]
                played = played._replace(taught=ask_teacher(teacher, start, played, moves, rng))
            games.append(played)
    return games


@dataclass
class Producer:
    """Runs jobs on so many `threads`, or on every core of the Ray cluster at an address."""

    evaluation: Evaluation
    threads: int
    cluster: RayConnection | None

    def __post_init__(self) -> None:
        self._halt = np.zeros(1, np.int64)
        self._running: dict[Future[list[SearchedGame]], FileJob] = {}
        self._tasks: dict[Future[list[SearchedGame]], Any] = {}
        if self.cluster is not None:
            self._remote = self.cluster.ray.remote(num_cpus=1)(make_games)
            self._shared = self.cluster.ray.put(self.evaluation)

    def fill(self, store: GameStore, jobs: Iterable[FileJob], is_late: Callable[[], bool]) -> None:
        """Store the jobs' games until they are done or it `is_late`, which is asked often.

        A partly played file is saved only when it is late, so an interrupted run that resumes
        ends with the same games.
        """
        waiting = iter(jobs)
        try:
            while not is_late():
                # An empty cluster is given one job, so that it may grow.
                slots = max(self.cluster.cores(), 1) if self.cluster else self.threads
                for job in itertools.islice(waiting, max(slots - len(self._running), 0)):
                    self._running[self._submit(job)] = job
                if not self._running:
                    return
                self._store(store, wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done)
        finally:
            self._stop()
        self._store(store, [future for future in self._running if future not in self._tasks])

    def _submit(self, job: FileJob) -> Future[list[SearchedGame]]:
        if self.cluster is None:
            return start_thread(lambda: make_games(self.evaluation, job, self._halt))
        task = self._remote.remote(self._shared, job, self._halt)
        future: Future[list[SearchedGame]] = task.future()
        self._tasks[future] = task
        return future

    def _store(self, store: GameStore, ended: Iterable[Future[list[SearchedGame]]]) -> None:
        for future in ended:
            job, is_remote = self._running.pop(future), self._tasks.pop(future, None) is not None
            games = self.cluster.result(future) if self.cluster and is_remote else future.result()
            if len(games) == job.games or (games and not job.recorded):
                store.add(job.number, job.card, games)

    def _stop(self) -> None:
        self._halt[0] = 1
        if self.cluster is None:
            wait(self._running)
            return
        for task in self._tasks.values():
            self.cluster.ray.cancel(task, force=True)
