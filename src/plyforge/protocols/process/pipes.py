"""Non-blocking I/O on a child's three pipes, so that nothing the child does can block its parent.

Windows cannot poll a pipe, so there each pipe has a thread. Elsewhere the caller writes and reads
for itself, because on a busy machine waking another thread takes longer than a fast move.
"""

import contextlib
import queue
import select
import subprocess
import threading
import time
from collections.abc import Callable
from typing import IO

_CAN_POLL = hasattr(select, "poll")
_CHUNK_BYTES = 2**16
_STDERR_TAIL_BYTES = 300
_JOIN_SECONDS = 2.0
# A reader wakes this often, to notice a flood of standard error or a `close`.
_WAKE_SECONDS = 0.25


class Pipes:
    """The child has `flooded` once it prints over `limit` bytes after one `write`."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", log: Callable[[bytes], None], limit: int
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.limit = limit
        self.flooded = False
        self.stderr_tail = b""
        self._log = log
        self._output, self._errors = process.stdout, process.stderr
        self._input = _PipeWriter(process.stdin)
        self._printed = 0
        self._unread = bytearray()
        self._ended = False
        self._changed = threading.Condition()
        self._reading = threading.Lock()
        self._threads = [_start_thread(self._input.feed), _start_thread(self._drain_errors)]
        if not _CAN_POLL:
            self._threads.append(_start_thread(self._drain_output))

    @property
    def at_eof(self) -> bool:
        return self._ended and b"\n" not in self._unread

    def write(self, data: bytes) -> None:
        with self._changed:
            self._printed = len(self._unread)
        self._input.write(data)

    def read_line(self, seconds: float) -> bytes | None:
        deadline = time.perf_counter() + seconds
        while not self._should_return():
            left = max(deadline - time.perf_counter(), 0.0)
            self._await_output(min(left, _WAKE_SECONDS))
            if not left:
                break
        with self._changed:
            end = self._unread.find(b"\n")
            if end < 0:
                return None
            line = bytes(self._unread[:end])
            del self._unread[: end + 1]
            return line

    def close(self) -> None:
        """Call it once the child is dead."""
        self._input.close()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(_JOIN_SECONDS)
        if _CAN_POLL:
            self._ended = True
            with self._reading:
                self._output.close()

    def _should_return(self) -> bool:
        return self._ended or self.flooded or b"\n" in self._unread

    def _await_output(self, seconds: float) -> None:
        if _CAN_POLL:
            with self._reading:
                if not self._ended and _is_ready(self._output, select.POLLIN, seconds):
                    self._read_output()
        else:
            with self._changed:
                self._changed.wait_for(self._should_return, seconds)

    def _drain_output(self) -> None:
        with self._output:
            while not (self._ended or self.flooded):
                self._read_output()

    def _read_output(self) -> None:
        chunk = _read_chunk(self._output)
        with self._changed:
            self._unread += chunk
            self._ended |= not chunk
            self._count(chunk)

    def _drain_errors(self) -> None:
        with self._errors:
            while not self.flooded and (chunk := _read_chunk(self._errors)):
                self.stderr_tail = (self.stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]
                self._log(chunk)
                with self._changed:
                    self._count(chunk)

    def _count(self, chunk: bytes) -> None:
        self._printed += len(chunk)
        self.flooded |= self._printed > self.limit
        self._changed.notify_all()


class _PipeWriter:
    """What fits in the pipe is written at once, and the rest is queued for `feed`."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._backlog: queue.Queue[bytes | None] = queue.Queue()
        self._writing = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._writing, contextlib.suppress(OSError):
            if self._has_room_for(data):
                self._pipe.write(data)
            else:
                self._backlog.put(data)

    def close(self) -> None:
        with self._writing:
            self._backlog.put(None)

    def feed(self) -> None:
        """Write the backlog. The last task is never marked done, so a closed pipe has no room."""
        with contextlib.suppress(OSError), self._pipe:
            for data in iter(self._backlog.get, None):
                while data:
                    data = data[self._pipe.write(data) :]
                self._backlog.task_done()

    def _has_room_for(self, data: bytes) -> bool:
        if not _CAN_POLL or self._backlog.unfinished_tasks or len(data) > select.PIPE_BUF:
            return False
        return _is_ready(self._pipe, select.POLLOUT, 0.0)


def _is_ready(pipe: IO[bytes], event: int, seconds: float) -> bool:
    poller = select.poll()
    poller.register(pipe, event)
    return bool(poller.poll(1000 * seconds))


def _read_chunk(pipe: IO[bytes]) -> bytes:
    try:
        return pipe.read(_CHUNK_BYTES)
    except OSError:
        return b""


def _start_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="plyforge-pipe", daemon=True)
    thread.start()
    return thread
