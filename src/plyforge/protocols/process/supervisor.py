"""A script that runs a command, and makes sure that none of the command's processes outlives it.

    python supervisor.py PARENT_PIPE COMMAND...

PARENT_PIPE is the descriptor of a pipe whose other end plyforge holds, so it closes however
plyforge dies. Then, or when the command ends, the command's whole process tree is killed. This
script exits with the command's status, or with 128 plus the signal that ended it.

It runs once for every child, so it imports as little as it can. It is not used on Windows.
"""

import os
import select
import signal
import sys

_PR_SET_CHILD_SUBREAPER = 36
_CANNOT_RUN = 127
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def main(parent_pipe: int, command: list[str]) -> int:
    os.set_inheritable(parent_pipe, False)
    _adopt_orphans()
    signals = _signal_pipe()
    try:
        leader = os.posix_spawn(
            command[0], command, os.environ, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON
        )
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_RUN
    os.closerange(0, 3)  # the standard streams are the command's alone
    status = _watch(leader, parent_pipe, signals)
    _kill(-leader)
    if status is None:
        _kill(leader)
        status = os.waitpid(leader, 0)[1]
    _kill_adopted()
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _adopt_orphans() -> None:
    """On Linux, become a subreaper, to inherit descendants that leave the process group."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _signal_pipe() -> int:
    """A descriptor from which each signal's number can be read."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reading


def _watch(leader: int, parent_pipe: int, signals: int) -> int | None:
    """The command's wait status once it ends, or None as soon as we are told to end it."""
    while parent_pipe not in _readable(parent_pipe, signals):
        if set(os.read(signals, 256)) != {signal.SIGCHLD}:
            break
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == leader:
                return ended[1]
    return None


def _readable(*descriptors: int) -> list[int]:
    poller = select.poll()  # `select.select` refuses a descriptor above 1023
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poller.poll()]


def _kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return


def _kill_adopted() -> None:
    """Each kill reparents that process's children to this one, so repeat until there are none."""
    try:
        while True:
            os.waitpid(-1, os.WNOHANG)
            children = [int(name) for name in os.listdir("/proc") if _is_our_child(name)]  # noqa: PTH208
            for child in children:
                _kill(child)
            for child in children:
                os.waitpid(child, 0)
    except OSError:
        return


def _is_our_child(name: str) -> bool:
    try:
        with open(f"/proc/{int(name)}/stat", "rb") as stat:  # noqa: PTH123
            return int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, ValueError, IndexError):
        return False


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
