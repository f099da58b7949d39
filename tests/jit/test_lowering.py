"""The direct lowering of plyforge's own kernels, beside Numba's lowering of the same functions."""

import itertools
import logging
import math
import os
import re
import runpy
import subprocess
import sys
import threading
from typing import NamedTuple

import numpy as np
import pytest

from plyforge.jit import (
    ArrayOf,
    Kernel,
    Record,
    announcing,
    bounds_checked,
    codegen,
    compiler,
    entry_points,
    field,
    hook,
    kernel,
    offers,
    scratch,
    table,
)
from plyforge.jit.lowering.values import Unsupported
from plyforge.jit.vectors import processor_features
from plyforge.nets.nnue.evaluator import screlu_dot

SQUARES = table([[n * n, -n] for n in range(8)], np.int16)
STEPS = (3, -1, 4)
PAIRS = list(itertools.product([-(2**63), -7, -2, -1, 0, 1, 2, 3, 9, 2**62 + 1], repeat=2))
SMALL_PAIRS = list(itertools.product(range(-9, 10), repeat=2))


class Span(NamedTuple):
    low: int
    high: float


class Cell(Record):
    count: int = field(np.uint8)
    weight: float = field(np.float32)


class Shelf(Record):
    flag: bool
    small: int = field(np.int8)
    grid = field(np.int16, 3, 4)
    cells = field(Cell, 3)
    inner: Cell = field(Cell)


def ours(function):
    made = Kernel(function)
    made.is_ours = True
    return made


@pytest.fixture(autouse=True)
def uncached(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_CACHE", str(tmp_path))
    monkeypatch.setattr(entry_points, "_entry_points", {})


@pytest.fixture
def left_to_numba(caplog):
    caplog.set_level(logging.DEBUG, "plyforge")
    return lambda: [message for message in caplog.messages if "left to Numba" in message]


def arithmetic(a, b):
    divided = (a // b, a % b, divmod(a, 8)[1], a / b) if a != -(2**63) else (0, 0, 0, 0.0)
    bits = (a & b | ~a ^ b, a << (b & 63), a >> (b & 63))
    return a + b, a - b, a * b, -a, a**3, abs(b), min(a, b, 2), max(a, b / 2), divided, bits


def logic(a, b):
    chained = -2 <= a < b != 3
    found = a in STEPS, b not in (a, 2), a in SQUARES[b & 7]
    return a and b, a or b or 5, not a, chained, found, (a > 0) + (b > 0), a if b else 0.5


def widening(a, b):
    total, narrow, wrapped, pair = 0, np.int8(1), np.int16(0), (0, 1)
    for step in range(a, b):
        total += step / 4
        narrow = narrow + 100
        wrapped = np.int16(wrapped + 9999 * step)
        pair = (pair[1], pair[0] + total)
    single = np.float32(0.1)
    return total, narrow, wrapped, pair, single * np.float32(a), single * a, int(total)


def loops(a, b):
    total = 0
    for step in range(a, 2 * b, b or 1):
        total = 3 * total + step
    for step in range(a, b, -2):
        if step == 1:
            continue
        if step == -6:
            break
        total += step
    for index, step in enumerate(STEPS):
        for part, is_counted in (a, b > 0), (b, a > 0):
            total += index * step * part * is_counted
    while True:
        a, total = a + 1, total + 1
        if a > b:
            return total, STEPS[a % 3], STEPS[-1]


def slices(a, b):
    numbers = scratch(6)
    for index in range(6):
        numbers[index] = index + 1
    digits, part = 0, numbers[a:b] if a != b else numbers[a:]
    for number in part:
        digits = 10 * digits + number
    rows = SQUARES[:b]
    return digits, part.size, rows.shape, len(rows), SQUARES[a & 7, 1], SQUARES[b & 7][0]


@ours
def spanning(low, high=2.5):
    return Span(low, high)


@ours
def fibonacci(n) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def calls(a, b):
    low, high = spanning(high=math.sqrt(abs(b)), low=a)
    return low, high, spanning(b).high, fibonacci(a), 1.5**b, bool(b), float(a)


def records(shelf, a, b):
    shelf.flag, shelf.small = a < b, a * 50
    shelf.grid[a % 3][b % 4] += a
    shelf.grid[b % 3, a % 4] ^= shelf.small
    for cell in shelf.cells[1:]:
        cell.count -= b
        cell.weight = cell.weight / 2 + a
    shelf.inner.count = shelf.cells[a % 3].count + shelf.flag
    return shelf.inner.count + shelf.cells[1].count, shelf.cells[2].weight, len(shelf.grid[0])


def refuse(*_):
    raise Unsupported("the test wants Numba's code")


def both_ways(function, run, monkeypatch, left_to_numba):
    """What `run` makes of the function when it is lowered directly, and when Numba lowers it."""
    direct = run(ours(function))
    assert left_to_numba() == []
    entry_points._entry_points.clear()
    monkeypatch.setattr(entry_points, "_toolchain", lambda: "Numba")
    monkeypatch.setattr(compiler, "lower", refuse)
    by_numba = run(ours(function))
    assert left_to_numba()
    return repr(direct), repr(by_numba)  # tells 1 from 1.0 and True, and lets NaN equal NaN


@pytest.mark.parametrize("function", [arithmetic, logic, widening, loops, slices, calls])
def test_it_computes_what_numba_does(function, monkeypatch, left_to_numba):
    pairs = PAIRS if function in (arithmetic, logic) else SMALL_PAIRS

    def run(compiled):
        return list(itertools.starmap(compiled, pairs))

    direct, by_numba = both_ways(function, run, monkeypatch, left_to_numba)
    assert direct == by_numba


def test_it_stores_what_numba_does(monkeypatch, left_to_numba):
    def run(compiled):
        shelf = Shelf()
        return [(compiled(shelf, a, b), bytes(shelf)) for a, b in SMALL_PAIRS]

    direct, by_numba = both_ways(records, run, monkeypatch, left_to_numba)
    assert direct == by_numba


@ours
def checked(array, index):
    if index == 7:
        raise KeyError("seven")
    return array[1][index] + STEPS[index]


def test_an_error_passes_through_callers_and_bounds_are_checked_on_request(left_to_numba):
    @ours
    def outer(array, index):
        return fibonacci(3) + checked(array, index)

    array = np.arange(12).reshape(3, 4)
    assert outer(array, 2) == 2 + 6 + 4
    with pytest.raises(KeyError, match="seven"):
        outer(array, 7)
    with pytest.raises(IndexError, match="tuple"):
        outer(array, 3)
    with bounds_checked():
        for index in -1, 4:
            with pytest.raises(IndexError, match="out of bounds"):
                outer(array, index)
    assert left_to_numba() == []


@pytest.mark.skipif("avx2" not in processor_features(), reason="it depends on the processor")
def test_the_nnue_output_layer_multiplies_and_adds_whole_vectors():
    @ours
    def dot(accumulator, weights):
        return screlu_dot(accumulator, weights, len(weights))

    row = ArrayOf(np.dtype(np.int16))
    built = entry_points._build(dot, (row, row), "key")["key"]
    built.wait()
    assert re.search(r"vpmaddwd\s.*%[yz]mm|vpdpwssd", built._machine.emit_assembly(built._module))


def test_a_branch_on_a_constant_is_not_compiled(left_to_numba):
    @hook
    def unanswered(shelf) -> int:
        return "this cannot be compiled"

    @ours
    def ask(shelf):
        return unanswered(shelf) if offers(shelf, unanswered) and shelf.flag else 4

    assert ask(Shelf()) == 4
    assert left_to_numba() == []


def test_a_variable_from_an_earlier_iteration_is_left_to_numba(left_to_numba):
    @ours
    def last_odd(count):
        for number in range(count):
            if number % 2:
                found = number
        return found

    assert last_odd(7) == 5
    assert "found does not have one kind of value on every path" in left_to_numba()[0]


def test_a_file_that_has_changed_since_its_import_is_not_believed(tmp_path, left_to_numba):
    file = tmp_path / "edited.py"
    file.write_text("def answer():\n    return 1\n")
    answer = ours(runpy.run_path(str(file))["answer"])
    file.write_text("def answer():\n    return 2\n")
    assert answer() == 1
    assert "has changed" in left_to_numba()[0]


def test_entries_in_one_block_are_generated_side_by_side_and_kept_by_its_end(tmp_path, monkeypatch):
    meeting, generate = threading.Barrier(2, timeout=100), codegen.ObjectFile._generate

    def after_meeting(self):
        meeting.wait()
        return generate(self)

    monkeypatch.setattr(codegen.ObjectFile, "_generate", after_meeting)
    double, negate = kernel(lambda n: 2 * n), kernel(lambda n: -n)
    with announcing("a test"):
        with announcing("part of it"):
            first = double.entry(int)
        second = negate.entry(int)
        assert first(4) == 8
    assert len(list((tmp_path / "kernels").iterdir())) == 2
    assert (first(5), second(5), negate(6)) == (10, -5, -6)


def test_a_first_move_leaves_none_of_our_kernels_to_numba(tmp_path):
    script = (
        "import logging, plyforge as pf; logging.basicConfig(level=logging.INFO);"
        "logging.getLogger('plyforge').setLevel(logging.DEBUG); game = pf.game('connect4');"
        "[pf.player(spec, game).analyze(game.start(), nodes=9) for spec in ('alphabeta', 'mcts')]"
    )
    settings = os.environ | {"PLYFORGE_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    assert "Compiling" in done.stderr
    assert "left to Numba" not in done.stderr
