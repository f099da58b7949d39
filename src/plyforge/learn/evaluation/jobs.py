"""Making files of games, from self-play or from records, on threads or on a Ray cluster.

A job is one file. Its games depend only on its number and its card, wherever it runs.
"""

import hashlib
import itertools
import logging
import time
from collections import Counter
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
from plyforge.core.threads import run_threads, start_thread
from plyforge.errors import OptionError
from plyforge.learn.evaluation.datagen import MAX_PLIES, QuickPlayer, SearchedGame, start_of
from plyforge.learn.evaluation.game_store import Card, GameStore
from plyforge.learn.evaluation.teacher import ask_teacher, make_teacher
from plyforge.learn.imitation.games import SkippedGames, TrainingGame, usable_records
from plyforge.nets.nnue.evaluation import Evaluation

_GAMES_PER_FILE = 250
_GAMES_TO_DOUBT_A_TEACHER = 5
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 30.0  # for a cluster's tasks to end, once the time is up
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
    known: Counter[str] = Counter()  # how many of the games with each digest are stored
    for file in store.files.values():
        if file.card.get("teacher") == card.get("teacher"):
            known[file.card.get("digest", "")] += file.games
    numbers, skipped, is_empty = store.free_numbers(), SkippedGames(), True
    for path in paths:
        games = _recorded_games(store, path, skipped)
        while recorded := tuple(itertools.islice(games, _GAMES_PER_FILE)):
            lines = [(game.start, game.moves.tolist()) for game in recorded]
            digest, is_empty = hashlib.sha256(repr(lines).encode()).hexdigest(), False
            if rest := recorded[known[digest] :]:
                known[digest] = len(recorded)
                own = card | {"records": path.name, "digest": digest}
                yield FileJob(next(numbers), own, len(rest), rest)
    if is_empty:
        raise skipped.nothing_left()
    for line in skipped.lines():
        _log.warning(line)


def _recorded_games(store: GameStore, path: Path, skipped: SkippedGames) -> Iterator[SearchedGame]:
    for record in usable_records(path, store.game, False, skipped.add):
        game = TrainingGame.of(record)
        result = _RESULTS[game.result if len(game.moves) <= MAX_PLIES else None]
        start = "" if game.start == store.game.start() else game.start.position
        recorded = SearchedGame(game.moves[:MAX_PLIES], np.zeros(0, np.int16), result, start)
        if start_of(store.game, recorded).is_variant() == game.start.is_variant():
            yield recorded
        else:
            skipped.add("other-game", record.place.say("its variant does not show in its position"))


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
            if teacher is not None:
                taught = ask_teacher(teacher, played, card["teacher_moves"], rng, halt)
                played = played._replace(taught=taught)
            if halt[0]:
                break
            games.append(played)
            is_due = spec and len(games) == _GAMES_TO_DOUBT_A_TEACHER
            if is_due and not any(each.taught and each.taught.values.any() for each in games):
                raise OptionError(f"the teacher {spec} gave no score but 0 in {len(games)} games")
    return games


def _make_games_within(seconds: float, evaluation: Evaluation, job: FileJob) -> list[SearchedGame]:
    """For a Ray task, which cannot be told to halt and still give its games."""
    halt, deadline = np.zeros(1, np.int64), time.perf_counter() + seconds
    return run_threads([lambda: make_games(evaluation, job, halt)], halt, deadline=deadline)[0]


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
            self._remote = self.cluster.ray.remote(num_cpus=1)(_make_games_within)
            self._shared = self.cluster.ray.put(self.evaluation)

    def fill(
        self, store: GameStore, jobs: Iterable[FileJob], seconds_left: Callable[[], float]
    ) -> None:
        """Store the jobs' games until they are done or no time is left, which is asked often.

        A partly played file is saved only when the time is up, so an interrupted run that resumes
        ends with the same games.
        """
        waiting = iter(jobs)
        try:
            while (seconds := seconds_left()) > 0:
                # An empty cluster is given one job, so that it may grow.
                slots = max(self.cluster.cores(), 1) if self.cluster else self.threads
                for job in itertools.islice(waiting, max(slots - len(self._running), 0)):
                    self._running[self._submit(job, seconds)] = job
                if not self._running:
                    return
                self._store(store, wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done)
            self._halt[0] = 1
            self._store(store, wait(self._running, _GRACE_SECONDS if self.cluster else None).done)
        finally:
            self._stop()

    def _submit(self, job: FileJob, seconds: float) -> Future[list[SearchedGame]]:
        if self.cluster is None:
            return start_thread(lambda: make_games(self.evaluation, job, self._halt))
        task = self._remote.remote(seconds, self._shared, job)
        future: Future[list[SearchedGame]] = task.future()
        self._tasks[future] = task
        return future

    def _store(self, store: GameStore, ended: Iterable[Future[list[SearchedGame]]]) -> None:
        for future in ended:
            job = self._running.pop(future)
            self._tasks.pop(future, None)
            if games := self.cluster.result(future) if self.cluster else future.result():
                store.add(job.number, job.card, games)

    def _stop(self) -> None:
        self._halt[0] = 1
        if self.cluster is None:
            wait(self._running)
            return
        for task in self._tasks.values():
            self.cluster.ray.cancel(task, force=True)
