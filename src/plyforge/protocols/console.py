"""A server's standard streams, and the job queue that does its slow work while it keeps reading."""

import contextlib
import io
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TextIO, TypeVar

T = TypeVar("T")


class Console:
    """Lines in and lines out. Any thread may send lines, or make the reading thread raise."""

    def __init__(self, commands: Iterable[str], answers: TextIO) -> None:
        self.is_disconnected = False
        """Whether the other end has stopped listening."""
        self._answers = answers
        self._writing = threading.Lock()
        self._inbox: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(commands,), daemon=True).start()

    def __iter__(self) -> Iterator[str]:
        for item in iter(self._inbox.get, None):
            if isinstance(item, Exception):
                raise item
            yield item

    @property
    def has_input(self) -> bool:
        """Whether the next line, or the end of them, can be read without waiting."""
        return not self._inbox.empty()

    def send(self, *lines: str) -> None:
        try:
            with self._writing:
                self._answers.write("".join(f"{line}\n" for line in lines))
                self._answers.flush()
        except (OSError, ValueError):
            self.is_disconnected = True
            self._inbox.put(None)

    def raise_in_reader(self, error: Exception) -> None:
        self._inbox.put(error)

    def _listen(self, commands: Iterable[str]) -> None:
        with contextlib.suppress(OSError, ValueError):
            for line in commands:
                self._inbox.put(line)
        self._inbox.put(None)


@contextlib.contextmanager
def standard_streams(newline: str | None) -> Iterator[Console]:
    """Take standard input and output for a protocol alone. `newline` is as in `open`.

    Meanwhile whatever else is printed, by a user's game for instance, goes to standard error. On
    Windows it also lets libraries load, which they cannot while a read of descriptor 0 is waiting.
    """
    sys.stdout.flush()
    ours = os.dup(0), os.dup(1)
    with io.FileIO(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    raw_in, raw_out = io.FileIO(os.dup(ours[0])), io.FileIO(os.dup(ours[1]), "w")
    try:
        commands = io.TextIOWrapper(io.BufferedReader(raw_in), "utf-8-sig", "replace", newline)
        yield Console(commands, io.TextIOWrapper(raw_out, "utf-8", "replace", "\n"))
    finally:
        sys.stdout.flush()
        raw_out.close()
        for standard, saved in enumerate(ours):
            os.dup2(saved, standard)
            os.close(saved)


class JobQueue:
    """Runs jobs in order on a daemon thread, which unlike an executor's does not delay an exit."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        threading.Thread(target=self._work, name="plyforge-engine", daemon=True).start()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((job, future))
        return future

    def shut_down(self) -> None:
        """End the thread once it has done the jobs that it has."""
        self._jobs.put(None)

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)


def error_line(error: Exception) -> str:
    """An error's message as one short line, which a protocol can carry."""
    return " ".join(str(error).split())[:400] or type(error).__name__
