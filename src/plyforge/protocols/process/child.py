"""A supervised child process that talks in lines.

It may hang, crash, or print without end. No call here waits past its deadline, memory and the
log stay bounded, and each failure is a `PlayerFault`, raised after the child has been killed.
This contains mistakes. It is no sandbox.
"""

import contextlib
import signal
import subprocess
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from plyforge.errors import InputError
from plyforge.protocols.faults import PlayerFault, Reason
from plyforge.protocols.process.pipes import Pipes
from plyforge.protocols.process.spawn import start_tree

_MEGABYTE = 2**20
_LOG_BYTES = 4 * _MEGABYTE
_TRANSCRIPT_BYTES = 64 * _MEGABYTE
_DYING_SECONDS = 2.0
_SIGNAL_NAMES = {128 + number: number.name for number in signal.Signals}


class ChildProcess:
    """A running program. `command[0]` is a path, as `find_command` gives it.

    Its standard error is appended to `log`, and with `transcript` so is the conversation. It
    floods if it prints over `output_limit` bytes, on both streams together, after one `send`.
    """

    def __init__(
        self,
        command: Sequence[str],
        name: str,
        *,
        log: Path | None = None,
        transcript: bool = False,
        output_limit: int = 16 * _MEGABYTE,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self._transcript = transcript
        self._log = _Log(log, _TRANSCRIPT_BYTES if transcript else _LOG_BYTES)
        try:
            self._process, kill = start_tree(command, cwd=cwd, env=env, bufsize=0)
        except OSError as error:
            self._log.close()
            raise PlayerFault("crash", f"{name} could not be started: {error}") from None
        self._pipes = Pipes(self._process, self._log.write, output_limit)
        self._end = weakref.finalize(self, _end, self._process, kill, self._pipes, self._log)

    @property
    def alive(self) -> bool:
        return self._end.alive and self._process.poll() is None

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
            if self._pipes.exhausted:
                raise self.fault("crash", self._cause_of_death())
            return None
        if self._transcript:
            self._log.write(b"< " + line + b"\n")
        return line.decode(errors="replace").rstrip("\r")

    def receive(self, deadline: float, awaited: str = "answer") -> str:
        """The next line, due before `time.perf_counter()` reaches `deadline`."""
        left = deadline - time.perf_counter()
        # The second test catches a child that keeps printing lines which its reader passes over.
        line = self.poll(left) if left > -_DYING_SECONDS else None
        if line is None:
            raise self.fault("time", f"gave no {awaited} in time")
        return line

    def fault(self, reason: Reason, what: str) -> PlayerFault:
        """Kill the child and note why in its log. Returns the error to raise."""
        self.close()
        self._log.append_note(f"{self.name} {what}")
        return PlayerFault(reason, f"{self.name} {what}")

    def close(self, farewell: str | None = None, seconds: float = 1.0) -> None:
        """Kill the child and all that it started, after a chance to obey a `farewell`."""
        if farewell is not None and self.alive:
            self.send(farewell)
            self._await_exit(seconds)
        self._end()

    def _await_exit(self, seconds: float) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode

    def _cause_of_death(self) -> str:
        status = self._await_exit(_DYING_SECONDS)
        self.close()
        if status is None:
            cause = "closed its output"
        elif status in _SIGNAL_NAMES:
            cause = f"was ended by {_SIGNAL_NAMES[status]}"
        else:
            cause = f"exited with status {status}"
        last_words = self._pipes.last_words.decode(errors="replace").strip().splitlines()
        return f"{cause}: {last_words[-1]}" if last_words else cause

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _end(
    process: "subprocess.Popen[bytes]", kill: Callable[[], None], pipes: Pipes, log: "_Log"
) -> None:
    kill()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5 * _DYING_SECONDS)
    pipes.close()
    log.close()


class _Log:
    """A file that is added to until it holds `limit` bytes. A full disk loses only the log."""

    def __init__(self, path: Path | None, limit: int) -> None:
        self._path = path
        try:
            self._file = None if path is None else path.open("ab", buffering=0)
        except OSError as error:
            raise InputError(f"cannot write the log {path}: {error.strerror}") from None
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
