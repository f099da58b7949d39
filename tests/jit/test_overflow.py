"""A number that does not fit a narrow type is an error with the line, and one that fits is not."""
# ruff: noqa: E701, E702

import math

import numpy as np
import pytest

from plyforge.errors import RulesError
from plyforge.jit import Record, field, kernel


class Narrow(Record):
    byte = field(np.int8)
    count = field(np.uint16)
    share = field(np.float32)
    row = field(np.int8, 4)
    other = field(np.int8, 4)
    bits = field(np.uint8, 4)
    grid = field(np.int32, 2, 2)


# Each branch is one line, and the tests share one compilation.
# fmt: off
def store(pos, way, n):
    if way == 0: pos.byte = n
    if way == 1: pos.count -= n
    if way == 2: pos.share = 10.0**n
    if way == 3: pos.row[0] += n
    if way == 4: pos.row[way - 4] = n + 0.5
    if way == 5: pos.row[1:] = n
    if way == 6: pos.row[:] = np.arange(4) + n
    if way == 7: pos.row += n
    if way == 8: pos.row.fill(n)
    if way == 9: pos.grid[1, 1] = n
    if way == 10: pos.grid[0][:] = (0, n)
    if way == 11: pos.bits[0] = n
    if way == 12: pos.other[:] = n; pos.row += pos.other
    if way == 13: pos.other[:] = n; pos.row[:] = pos.row + pos.other
    if way == 14: pos.other[:] = n; np.multiply(pos.row, pos.other, pos.row)
    if way == 15: np.zeros(2, np.int16)[1] = n
# fmt: on


def hundreds():
    pos = Narrow()
    pos.row = 100
    return pos


@pytest.mark.parametrize(
    ("way", "fits", "overflows", "kind"),
    [
        (0, 127, 128, "int8"),
        (0, -128, -129, "int8"),
        (1, 0, 1, "uint16"),
        (2, 38, 39, "float32"),
        (3, 27, 28, "int8"),
        (4, 127, 128, "int8"),
        (5, 127, 128, "int8"),
        (6, 124, 125, "int8"),
        (7, 27, 28, "int8"),
        (8, 127, 128, "int8"),
        (9, 2**31 - 1, 2**31, "int32"),
        (10, -(2**31), -(2**31) - 1, "int32"),
        (11, 255, -1, "uint8"),
        (12, 27, 28, "int8"),
        (13, 27, 28, "int8"),
        (14, 1, 2, "int8"),
        (15, 32767, 32768, "int16"),
    ],
)
def test_a_store_is_refused_just_past_the_limit(way, fits, overflows, kind):
    compiled, interpreted = hundreds(), hundreds()
    kernel(store)(compiled, way, fits)
    store(interpreted, way, fits)
    assert bytes(compiled) == bytes(interpreted)
    line = store.__code__.co_firstlineno + 1 + way
    with pytest.raises(RulesError, match=rf"py:{line}: OverflowError: .* {kind}\b"):
        kernel(store)(hundreds(), way, overflows)


@kernel
def stay_in_range(pos, n):
    pos.bits[0] = np.uint8(n)
    pos.bits[1] = ~pos.bits[0]
    pos.bits[2:] = ~pos.bits[:2]
    pos.byte = pos.bits[0] - pos.bits[1] + 100
    pos.other[:] = (pos.row + pos.row) // pos.row
    pos.share = np.inf


def test_conversions_masks_and_wide_intermediates_are_not_overflows():
    pos = hundreds()
    stay_in_range(pos, 300)
    assert pos.bits.tolist() == [44, 211, 211, 44]
    assert (pos.byte, pos.other[0], pos.share) == (-67, 2, np.inf)


def made_whole(way, x):
    if way == 0:
        return round(x)
    if way == 1:
        return math.floor(x)
    return math.ceil(x) if way == 2 else math.trunc(x) + int(10 * round(x, 1))


def test_rounding_is_pythons_and_refuses_what_has_no_whole_number():
    compiled = kernel(made_whole)
    for way in range(4):
        for x in -2.5, -0.4, 0.5, 1.5, 2.5, 7.0:
            assert compiled(way, x) == made_whole(way, x)
        for x in math.nan, -math.inf, 1e30:
            with pytest.raises(RulesError, match="OverflowError: the number is NaN or infinite"):
                compiled(way, x)
