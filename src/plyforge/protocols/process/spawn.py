"""Finding a program, and starting it so that its process tree dies even if plyforge is killed."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from plyforge.errors import OptionError
from plyforge.files import user_path

# Debian installs engines in the first, and plyforge's own scripts are in the second.
_EXTRA_PATH = os.pathsep.join(("/usr/games", sysconfig.get_path("scripts")))
_PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

Spawned = tuple["subprocess.Popen[bytes]", Callable[[], None]]


def find_command(text: str) -> list[str]:
    """Split a command line and find its program. A bare path may contain spaces."""
    if "\0" in text:
        raise OptionError(f"cannot read the command {text!r}: it has a null character")
    try:
        words = [text] if os.path.isfile(text) else _split(text)  # noqa: PTH113
    except ValueError as error:
        raise OptionError(f"cannot read the command {text!r}: {error}") from None
    name = words[0] if words else ""
    name = str(user_path(name)) if name.startswith("~") else name
    found = shutil.which(name) or shutil.which(name, path=_EXTRA_PATH)
    if found is None and os.path.isfile(name):  # noqa: PTH113
        found = shutil.which(Path(name).absolute())
        if found is None:
            raise OptionError(f"the file {name} is not executable")
    if found is None:
        raise OptionError(f"cannot find the program {name!r}")
    return [str(Path(found).absolute()), *words[1:]]


def _split(text: str) -> list[str]:
    return shlex.split(text.replace("\\", "\\\\") if os.sep == "\\" else text)


if sys.platform == "win32":
    import ctypes

    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    def spawn(command: Sequence[str], **settings: Any) -> Spawned:
        """Start a process on three pipes. Also returns a function, to call once, that kills it."""
        kernel32 = ctypes.WinDLL("kernel32")
        kernel32.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64-bit
        limits[4] = _KILL_ON_JOB_CLOSE
        kernel32.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
        )
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        process = subprocess.Popen(command, creationflags=flags, **_PIPES, **settings)
        kernel32.AssignProcessToJobObject(job, ctypes.c_void_p(int(vars(process)["_handle"])))

        def kill() -> None:
            kernel32.CloseHandle(job)
            with contextlib.suppress(OSError):
                process.kill()

        return process, kill

else:

    def spawn(command: Sequence[str], **settings: Any) -> Spawned:
        """Start a process on three pipes. Also returns a function, to call once, that kills it."""
        read_end, write_end = os.pipe()
        supervisor = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
        try:
            process = subprocess.Popen(
                [*supervisor, str(read_end), *command],
                pass_fds=[read_end],
                start_new_session=True,
                **_PIPES,
                **settings,
            )
        except BaseException:
            os.close(write_end)
            raise
        finally:
            os.close(read_end)

        def kill() -> None:
            os.close(write_end)
            with contextlib.suppress(OSError):
                process.terminate()  # in case a fork of this process holds the pipe open too

        return process, kill
