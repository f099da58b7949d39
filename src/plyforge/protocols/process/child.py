"""A supervised child process that talks in lines.

It may hang, crash, or print without end. No call here waits past its deadline, memory and the log
stay bounded, and each failure is a `PlayerFault`, raised after the child has been killed. This
limits the harm of mistakes, but it is not a sandbox.
"""

import contextlib
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from plyforge.errors import FaultReason, PlayerFault
from plyforge.files import os_errors_as
from plyforge.protocols.process.pipes import Pipes
from plyforge.protocols.process.spawn import spawn

_MEGABYTE = 2**20
_LOG_BYTES = 4 * _MEGABYTE
_TRANSCRIPT_BYTES = 64 * _MEGABYTE
_EXIT_SECONDS = 2.0
_SIGNAL_NAMES = {128 + number: number.name for number in signal.Signals}


class ChildProcess:
    """A running program. `command[0]` is a path, as `find_command` gives it.

    Its standard error is appended to `log`, and with `transcript` so is every line sent and
    received. Printing more than `output_limit` bytes after one `send`, on both streams together, is
    a `flood`.
    """

    def __init__(
        self,
        command: Sequence[str],
        name: str,
        *,
        log: Path | None = None,
        transcript: bool = False,
        output_limit: int = 16 * _MEGABYTE,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self._transcript = transcript
        self._log = _BoundedLog(log, _TRANSCRIPT_BYTES if transcript else _LOG_BYTES)
        try:
            self._process, kill = spawn(command, env=env, bufsize=0)
        except OSError as error:
            self._log.close()
            raise PlayerFault("crash", f"{name} could not be started: {error}") from None
        self._pipes = Pipes(self._process, self._log.write, output_limit)
        self._finalizer = weakref.finalize(
            self, _clean_up, self._process, kill, self._pipes, self._log
        )

    @classmethod
    def of_function(cls, main: Callable[[], None], name: str) -> Self:
        """Run a function of ours with this process's `sys.path`, and so with the same code."""
        call = f"import {main.__module__} as module; module.{main.__name__}()"
        start = f"import sys; sys.path[:] = {sys.path!r}; {call}"
        return cls([sys.executable, "-c", start], name, output_limit=sys.maxsize)

    @property
    def alive(self) -> bool:
        return self._finalizer.alive and self._process.poll() is None

    def send(self, *lines: str) -> None:
        """Never blocks or fails: what goes wrong is found when the answer is awaited."""
        if self._transcript:
            self._log.write("".join(f"> {line}\n" for line in lines).encode(errors="replace"))
        self._pipes.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))

    def poll(self, seconds: float) -> str | None:
        """The next line, or None if none comes in time. Raises a crash or a flood."""
        line = self._pipes.read_line(seconds)
        if self._pipes.flooded:
            raise self.fault("flood", f"printed more than {self._pipes.limit:,} bytes at once")
        if line is None:
            if self._pipes.at_eof:
                raise self.fault("crash", self._describe_exit())
            return None
        if self._transcript:
            self._log.write(b"< " + line + b"\n")
        return line.decode(errors="replace").rstrip("\r")

    def receive(self, deadline: float, awaited: str = "answer") -> str:
        """The next line, due before `time.perf_counter()` reaches `deadline`."""
        left = deadline - time.perf_counter()
        # Lines that came in time may be read a little late. But a child that keeps printing lines
        # which the caller skips must still time out.
        line = self.poll(left) if left > -_EXIT_SECONDS else None
        if line is None:
            raise self.fault("time", f"gave no {awaited} in time")
        return line

    def fault(self, reason: FaultReason, what: str) -> PlayerFault:
        """Kill the child and note why in its log. Returns the error to raise."""
        self.close()
        self._log.append_note(f"{self.name} {what}")
        return PlayerFault(reason, f"{self.name} {what}")

    def close(self, quit_command: str | None = None, seconds: float = 1.0) -> None:
        """Kill the child's process tree, after `seconds` in which to obey any `quit_command`."""
        if quit_command is not None and self.alive:
            self.send(quit_command)
            self._await_exit(seconds)
        self._finalizer()

    def _await_exit(self, seconds: float) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode

    def _describe_exit(self) -> str:
        status = self._await_exit(_EXIT_SECONDS)
        self.close()
        if status is None:
            cause = "closed its output"
        elif status in _SIGNAL_NAMES:
            cause = f"was ended by {_SIGNAL_NAMES[status]}"
        else:
            cause = f"exited with status {status}"
        stderr_tail = self._pipes.stderr_tail.decode(errors="replace").strip().splitlines()
        return f"{cause}: {stderr_tail[-1]}" if stderr_tail else cause


def _clean_up(
    process: "subprocess.Popen[bytes]", kill: Callable[[], None], pipes: Pipes, log: "_BoundedLog"
) -> None:
    kill()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5 * _EXIT_SECONDS)
    pipes.close()
    log.close()


class _BoundedLog:
    """A file that is added to until it holds `limit` bytes. A full disk loses only the log."""

    def __init__(self, path: Path | None, limit: int) -> None:
        self._path = path
        with os_errors_as(f"cannot write the log {path}"):
            self._file = None if path is None else path.open("ab", buffering=0)
        self._room = 0 if path is None else limit - path.stat().st_size

    def write(self, data: bytes) -> None:
        if self._file is not None and self._room > 0:
            if len(data) >= self._room:
                data = data[: self._room] + b"\n[the rest is left out]\n"
            self._room -= len(data)
            with contextlib.suppress(OSError, ValueError):
                self._file.write(data)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def append_note(self, text: str) -> None:
        if self._path is not None:
            with contextlib.suppress(OSError), self._path.open("ab") as file:
                file.write(f"\n[{text}]\n".encode(errors="replace"))
