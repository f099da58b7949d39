import numpy as np
import pytest

from plyforge.errors import RulesError
from plyforge.jit import Array, Record, field, kernel, table


class Inner(Record):
    value: int


class Sample(Record):
    flag: bool
    count: int
    share: float
    small: int = field(np.int8)
    grid: Array[Array[int]] = field(np.int16, 2, 3)
    switches: Array[bool] = field(bool, 3)
    inner: Inner = field(Inner)


@kernel
def advance(sample):
    sample.flag = not sample.flag
    sample.count += 1
    sample.share *= 2
    sample.small -= 1
    sample.grid[1][2] += sample.grid[0][1]
    sample.switches[2] = not sample.switches[1]
    sample.inner.value += 7


def test_a_new_record_is_whole_words_of_zeros():
    contents = bytes(Sample())
    assert not any(contents)
    assert len(contents) % 8 == 0


def test_python_and_kernels_see_the_same_fields():
    sample = Sample()
    sample.count, sample.share, sample.small = 2**40, 0.25, -5
    sample.grid[0][1] = 300
    advance(sample)
    assert (sample.flag, sample.count, sample.share, sample.small) == (True, 2**40 + 1, 0.5, -6)
    assert sample.grid.tolist() == [[0, 300, 0], [0, 0, 300]]
    assert sample.switches.tolist() == [False, False, True]
    assert sample.inner.value == 7


def test_a_record_wraps_memory_of_its_own_size_without_copying():
    memory = bytearray(bytes(Inner()))
    Inner(memory).value = 3
    assert Inner(memory).value == 3
    with pytest.raises(ValueError, match="takes 8 bytes, not 9"):
        Inner(bytearray(9))


def test_a_misspelt_field_is_an_error():
    with pytest.raises(AttributeError):
        Sample().cuont = 1


def test_a_field_cannot_be_a_list_or_have_a_default_that_it_cannot_hold():
    with pytest.raises(RulesError, match=r"cells must be .* declared with field"):

        class Listed(Record):
            cells: list[int]

    with pytest.raises(RulesError, match="small cannot hold its default, 300"):

        class Preset(Record):
            small = field(np.int8, 3, default=300)

    with pytest.raises(RulesError, match="with -1 for None"):

        class Unset(Record):
            winner: int = None


def test_a_table_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        table([1, 2])[0] = 3
