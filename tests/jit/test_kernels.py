from argparse import Namespace
from fractions import Fraction
from functools import partial
from operator import itemgetter

import numpy as np
import pytest

from plyforge.errors import CompileError
from plyforge.jit import Record, bind, field, hook, kernel, offers
from plyforge.jit.fingerprint import fingerprint


@kernel
def grows(number):
    return number + 1 > number


def test_arithmetic_wraps():
    assert grows(5)
    assert not grows(2**63 - 1)


@kernel
def is_even(number) -> bool:
    return True if number == 0 else is_odd(number - 1)


@kernel
def is_odd(number) -> bool:
    return False if number == 0 else is_even(number - 1)


def test_kernels_recurse_mutually():
    assert [is_even(number) for number in range(4)] == [True, False, True, False]


@kernel
def scaled(number, factor=10, offset=0):
    return number * factor + offset


def test_a_kernel_calls_another_with_defaults_and_keywords():
    assert kernel(lambda number: scaled(number, offset=3))(4) == 43


def test_python_passes_only_numbers_records_and_contiguous_arrays():
    for argument in "text", [1], np.zeros(4)[::2]:
        with pytest.raises(TypeError, match="a kernel takes numbers"):
            grows(argument)


def test_python_gets_only_numbers_back():
    with pytest.raises(CompileError, match="must return numbers"):
        kernel(lambda array: array)(np.zeros(2))
    with pytest.raises(CompileError, match="must return numbers"):
        kernel(lambda number: [number])(2)


class Counter(Record):
    value: int


@hook
def step(counter) -> int:
    return 1


@kernel
def stepped(counter):
    return counter.value + step(counter), offers(counter, step)


def test_the_class_of_a_record_picks_the_answer_to_a_hook():
    doubling = bind(Counter, {step: kernel(lambda counter: counter.value)})
    answers = []
    for record in Counter, doubling, bind(Counter, {step: 100}):
        counter = record()
        counter.value = 5
        answers.append(stepped(counter))
    assert answers == [(6, False), (10, True), (105, True)]


def record_class(**body):
    return type(Record)("Board", (Record,), {"__module__": __name__, "value": field(int), **body})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, 2),
        (1, 1.0),
        (1, True),
        ([1, [2]], [1, [3]]),
        ({1, 2}, {1, 3}),
        (range(3), range(4)),
        (np.zeros(2, np.int8), np.zeros(1, np.int16)),
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (lambda: 1, lambda: 2),
        (bytearray(b"a"), bytearray(b"b")),
        (Fraction(1, 2), Fraction(1, 3)),
        (Namespace(size=3), Namespace(size=4)),
        (itemgetter(0), itemgetter(1)),
        (partial(max, 0), partial(max, 1)),
        ({1: 2}.get, {1: 3}.get),
        (record_class()(), record_class()(bytearray(b"\1" * 8))),
        (record_class(SIZE=3), record_class(SIZE=4)),
        (record_class(), record_class(value=field(int, default=1))),
        (type("Settings", (), {"MAX_": 3}), type("Settings", (), {"MAX_": 4})),
    ],
)
def test_a_fingerprint_follows_the_values_that_a_kernel_reads(one, other):
    def reading(value):
        return kernel(lambda: value)

    assert fingerprint(reading(one)) == fingerprint(reading(one))
    assert fingerprint(reading(one)) != fingerprint(reading(other))
