"""Everyday Python works in a user's kernel, and a mistake gets a line and a cause."""

import re
import textwrap

import pytest

import plyforge as pf
from plyforge.core.options import Options
from plyforge.errors import CompileError
from plyforge.games.loader import UserGameLoader
from plyforge.jit import kernel

PREAMBLE = """\
import copy, itertools, numba
import numpy as np
from plyforge.rules import *
LIST, SET, RANGE, NAMES, DICT = [4, 5, 6], {1, 5}, range(3, 9, 2), ["ab", "c"], {1: 2}
PAIRS, RAGGED, UNEVEN = [(0, 1), (2, 3)], [[1, 2], [3], []], ((1,), (2, 3))
LONG, TOP_BIT, TURNED = tuple(range(2000)), 1 << 63, np.arange(12).reshape(3, 4)[:, ::2]
class Position(Record):
    n: int
    board = field(np.int8, 3, 3)
def double(x): return 2 * x
def unannotated(n): return unannotated(n - 1) if n else 0
def endless(n) -> int: return endless(n + 1) + 1
def evens(limit):
    yield from range(0, limit, 2)
    if limit > 2: return
    yield -1
halve = numba.njit(lambda x: x // 2)
from dataclasses import field as declared, make_dataclass
def made(name, *fields): return type(name, (make_dataclass(name, fields),), {})
Stone, Entry = made("Stone", "cell"), made("Entry", "rank", ("item", int, declared(compare=False)))
Shifted = made("Shifted", ("first", int, declared(init=False, default=0)), "second")
ENTRIES = [Entry(1, 2), Entry(1, 3)]
def subject(pos, one):
"""


def module_with(body, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(PREAMBLE + textwrap.indent(body, "    "))
    return UserGameLoader(path, Options("mine", {})).module


@pytest.mark.parametrize(
    "values",
    [
        "double(one), LIST[one], LIST[-one], one in SET, RANGE[one], len(NAMES[one])",
        "PAIRS[one][1], (2, 3) in PAIRS, len(RAGGED[one]), UNEVEN[one][1], LONG[one]",
        "popcount(TOP_BIT | one), popcount(0xFF00000000000000 | one), (pos.board == 0).all()",
        "TURNED[1][one], one in {1, 2}, sum([x > 4 for x in LIST]), signed(3 << 62) + one",
        "any(LIST[i] == 5 for i in range(99)), all(x > one for x in LIST if x != 5)",
        "sum(a * b for a, b in PAIRS), max(x + sum(x * y for y in LIST if y > one) for x in RANGE)",
        "sum(x for x in evens(one + 4)), sum(x for x in evens(one)), halve(9 * one)",
    ],
)
def test_everyday_python_means_the_same_when_compiled(values, tmp_path):
    module = module_with(f"return {values}", tmp_path)
    assert kernel(module.subject)(module.Position(), 1) == module.subject(module.Position(), 1)


def assert_blames_the_marked_line(error, body, cause, tmp_path):
    """The line at fault is the one that ends with `#`, or else the last."""
    lines = body.splitlines()
    index = next((i for i, line in enumerate(lines) if line.endswith("#")), len(lines) - 1)
    message = str(error).splitlines()
    assert message[0].startswith(
        f"{tmp_path / 'mine.py'}:{len(PREAMBLE.splitlines()) + index + 1}: "
    )
    assert cause in message[0]
    assert message[1].strip() == lines[index].strip()
    assert len(message) <= 3
    assert not re.search(r"\$|\bi64|int64|UniTuple|Literal|__\d", message[0].partition(": ")[2])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pos.n = misspelt", "misspelt is not defined"),
        ("pos.n = 1\npos.nn = 1", "no field nn"),
        ("pos.n = 'a'", "str is used where int is needed"),
        ("pos.n = pos.board", "array of int is used where int is needed"),
        ("pos.board[one / 2] = 1", "an index is a fraction"),
        ("pos.n = pos.board[0][0][0]", "a number is indexed"),
        ("LIST[0] = 1", "a global is a constant"),
        ("global LIST\nLIST = 1", "a global is a constant"),
        ("x = 1\nif one: x = 'a'  #\npos.n = x", "x holds"),
        ("pos.n = double(1, 2)", "double() is called wrongly"),
        ("import os", "cannot import"),
        ("other = Position()", "a new Position cannot be made"),
        ("pos.n = pos.board[0].count(1)", "array of int has no count"),
        ("pos.n = 1 << 70", "more than 64 bits"),
        ("pos.n = DICT[one]()", "is called as if it were a function"),
        ("DICT[one] = 2", "a global is a constant"),
        ("row = RAGGED[one]\nrow.append(2)", "a global is a constant"),
        ("x = [one]\nx.append((1, 2))", "tuple[int, int] is added to list[int]"),
        ("a, b, c = PAIRS[one]", "tuple[int, int] is unpacked into 3 names"),
        ("if one: return 1\nreturn (1, 2)", "returns int in one place and tuple[int, int] in"),
        ("pos.n = None", "None is used where int is needed"),
        ("pairs = itertools.count(one)", "never ends"),
        ("pos.n = np.nosuch(one)", "np has no nosuch"),
        ("try: pos.n = LIST[one]\nexcept IndexError: pass", "cannot catch one kind"),
        ("pos.n = one + NAMES[0]", "no + for int and str"),
        ("pos.n = Stone(one) is Stone(1)", "cannot tell one Stone from an equal one"),
        ("pos.n = RAGGED[one] is LIST", "cannot tell one list[int] from an equal one"),
        ("pos.n = Entry(one, 2).rank", "not all its fields are compared"),
        ("pos.n = ENTRIES[one] == ENTRIES[0]", "not all its fields are compared"),
        ("pos.n = Shifted(one).second", "arguments are not its fields in order"),
        (
            "match pos.board[one]:\n  case [1, *_]:  #\n    pos.n = 1",
            "never matches a pattern",
        ),
    ],
)
def test_what_cannot_be_compiled_gets_a_line_a_cause_and_a_remedy(body, cause, tmp_path):
    module = module_with(body, tmp_path)
    with pytest.raises(CompileError) as raised:
        kernel(module.subject)(module.Position(), 1)
    assert_blames_the_marked_line(raised.value, body, cause, tmp_path)
    assert len(str(raised.value).splitlines()) == 3


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pos.n = 1\npos.board[one + 2][0] = 1", "IndexError"),
        ("pos.n = 1 // pos.n", "ZeroDivisionError"),
        ("pos.n = max([x for x in range(pos.n)])", "ValueError: max() of nothing"),
        ("pos.n = DICT[one + 1]", "KeyError"),
        ("pos.n = next(x for x in LIST if x < one)", "no more items"),
        ("a, b = (x for x in LIST)", "ValueError"),
        ("pos.n = DICT.get(one + 1) + 1", "TypeError: None is used where int is needed"),
        ("raise ValueError(f'bad {one} at {(one, 2)}')", "ValueError: bad 1 at (1, 2)"),
        ("raise KeyError('move', one)", "KeyError: move 1"),
        ("assert one == 2, 'not two'", "AssertionError: not two"),
        ("while pos.n < one: pos.board[0][0] ^= 1", "seems never to end"),
    ],
)
def test_a_mistake_at_run_time_names_its_line(body, cause, tmp_path):
    module = module_with(body, tmp_path)
    with pytest.raises(pf.RulesError) as raised:
        kernel(module.subject)(module.Position(), 1)
    assert_blames_the_marked_line(raised.value, body, cause, tmp_path)


def test_a_mistake_in_a_helper_is_blamed_on_the_helper(tmp_path):
    module = module_with("return endless(one)", tmp_path)
    for _ in range(2):
        with pytest.raises(pf.RulesError, match=r"mine.py:12: RecursionError: .* 10,000 deep"):
            kernel(module.subject)(module.Position(), 1)
    assert kernel(module.unannotated)(3) == 0


def test_a_list_that_is_used_as_an_array_is_told_so(tmp_path):
    module = module_with("return (LIST - one)[0], LIST[one:].sum()", tmp_path)
    with pytest.raises(CompileError) as raised:
        kernel(module.subject)(module.Position(), 1)
    assert str(raised.value).count("Make it one with np.array()") == 2


def test_a_constant_list_of_numbers_can_be_read_as_an_array(tmp_path):
    module = module_with("return LIST.sum(), PAIRS[one, 0]", tmp_path)
    assert kernel(module.subject)(module.Position(), 1) == (15, 2)
