"""How much memory this machine can spare, and arrays that are aligned for vector instructions.

An allocation may succeed and the process still be killed once it uses the pages, so whatever is
large asks here first.
"""

import contextlib
import ctypes
import math
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plyforge.errors import OptionError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], kind: DTypeLike = np.float32) -> NDArray[Any]:
    """An array in which no vector straddles two of the cache's lines."""
    return _aligned_part(np.empty(math.prod(shape) + _CACHE_LINE, kind), shape)


def aligned_zeros(shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
    """As `aligned_empty`. The system gives it memory only as it is used."""
    return _aligned_part(np.zeros(math.prod(shape) + _CACHE_LINE, kind), shape)


def _aligned_part(memory: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `.ctypes` is slower
    return np.ndarray(shape, memory.dtype, memory, -address % _CACHE_LINE)


def require_memory(megabytes: float, what: str) -> None:
    """Refuse `what`, such as "a table", if it is larger than the memory that is free."""
    free = free_memory() // 2**20
    if megabytes > free:
        raise OptionError(
            f"there is not enough memory for {what} of {megabytes:,.0f} MB: {free:,} MB are free"
        )


def free_memory() -> int:
    """The bytes that could be allocated without swapping, or failing that all that there are."""
    if sys.platform == "win32":
        # A MEMORYSTATUSEX: its length and the load, the memory installed, the memory available...
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[2])
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError):
        available = re.findall(rb"MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_bytes())
        limits += [1024 * int(kilobytes) for kilobytes in available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_bytes()))
    return min(limits)
