"""Seeded damage to good input, and a check that a parser takes or refuses all of it cleanly.

PLYFORGE_FUZZ=100 tries a hundred times as many inputs.
"""

import faulthandler
import os
import random
import re
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import plyforge as pf

MOST_SECONDS, MOST_MEMORY = 20, 2**30  # for one input; the memory is beyond what is in use
NUMBERS = [b"0", b"-1", b"255", b"65536", b"2147483648", b"9" * 20, b"9" * 5000, b"1e999", b"nan"]
ODDITIES = [*"\0\n\r\t \\\"'()[]{};:,=/-+*%", "²", "٣", "é", "歩", "\ufeff", "\u2028", "null"]


def damaged(good, others, chance):
    """Bytes with one to three things done to them."""
    for _ in range(chance.randint(1, 3)):
        start = int(len(good) * chance.random() ** 2)  # headers matter most
        end = start + chance.choice([0, 1, 1, 2, 4, 8, 40])
        other = chance.choice(others)
        match chance.randrange(8):
            case 0:
                patch, end = b"", len(good)
            case 1:
                patch = b""
            case 2:
                patch = chance.randbytes(end - start)
            case 3:
                patch = b"\xff" * (end - start)
            case 4:
                patch = good[start:end] * chance.choice([2, 3, 2000])
            case 5:
                patch = other[chance.randint(0, len(other)) :][: chance.randint(1, 40)]
            case 6 if number := re.compile(rb"\d+").search(good, start):
                patch, (start, end) = chance.choice(NUMBERS), number.span()
            case _:
                patch = chance.choice(ODDITIES).encode()
        good = good[:start] + patch + good[end:]
    return good


def fuzz(parse, samples, count=300, refusals=(pf.PlyforgeError,)):
    """`parse` takes each of `samples`, all text or all bytes. Damaged, it may also refuse them."""
    is_text = isinstance(samples[0], str)
    for sample in samples:
        parse(sample)  # and whatever must be compiled is, before the clock starts
    goods, chance = [s.encode() if is_text else s for s in samples], random.Random(1)
    with _capped_process():
        for _ in range(count * int(os.environ.get("PLYFORGE_FUZZ", "1"))):
            bad = damaged(chance.choice(goods), goods, chance)
            bad = bad.decode(errors="replace") if is_text else bad
            try:
                with _capped_time():
                    parse(bad)
            except refusals as error:
                assert str(error), f"a refusal with no reason, of {bad[:500]!r}"
            except BaseException as error:
                error.add_note(f"The input, of length {len(bad)}: {bad[:2000]!r}")
                raise


def fuzz_file(read, path, count=200, **settings):
    """The same for `read(path)`. The file is left as it was."""
    good = path.read_bytes()

    def parse(contents):
        path.write_bytes(contents)
        read(path)

    try:
        fuzz(parse, [good], count, **settings)
    finally:
        path.write_bytes(good)


@contextmanager
def _capped_time():
    """A hang in Python fails the test."""
    if sys.platform != "linux":
        yield
        return
    usual = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it hangs"))
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, usual)


@contextmanager
def _capped_process():
    """Too much memory is a MemoryError. A hang in a kernel ends the process, and says where."""
    if sys.platform != "linux":
        yield
        return
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    usual = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + MOST_MEMORY, usual[1]))
    most = 900 * int(os.environ.get("PLYFORGE_FUZZ", "1"))
    faulthandler.dump_traceback_later(most, exit=True, file=sys.__stderr__)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        resource.setrlimit(resource.RLIMIT_DATA, usual)
