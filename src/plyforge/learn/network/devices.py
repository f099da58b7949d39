"""Where PyTorch trains, and in what precision."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from plyforge.errors import OptionError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # the settings of glibc's mallopt


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA or Apple's MPS where there is one, and otherwise the processor."""
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    found = [*(["cuda"] if cards else []), *(["mps"] if torch.backends.mps.is_available() else [])]
    found += ["cpu", *cards]
    if name != "auto" and name not in found:
        raise OptionError(
            f"PyTorch has no device {name!r} here; choose from auto, {', '.join(found)}"
        )
    return torch.device(found[0] if name == "auto" else name)


def is_quick_at_bfloat16(device: torch.device) -> bool:
    """A chip without the instructions emulates them, which is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and bool(has_instructions())


def memory_format(device: torch.device) -> torch.memory_format:
    """Channels last is quicker, but on MPS `BatchNorm2d` then crashes or has wrong gradients."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def keep_freed_memory() -> None:
    """glibc would hand each step's tensors back to the system, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's generator on the processor for a block, and then leave it as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
