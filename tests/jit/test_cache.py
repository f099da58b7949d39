"""The compile cache, as separate processes see it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import plyforge
from plyforge.caches import DiskCache

RULES = """\
import numpy as np
from plyforge.jit import Record, bind, hook, kernel
from plyforge.rules import option
import helper

WIDTH = option("width", 7)

class Position(Record):
    value: int

@hook
def rule(pos) -> int:
    return 0

@kernel
def answer(pos):
    return helper.base() + WIDTH

@kernel
def search(pos, ply) -> int:
    return rule(pos) if ply == 3 else search(pos, ply + 1)

@kernel
def root(pos):
    return search(pos, 0) + search(pos, np.int8(1)) - rule(pos)

def result():
    return root(bind(Position, {rule: answer})())

@kernel
def pick(index):
    if index == 0:
        raise KeyError("nothing at", index)
    return [n * n for n in range(5)][index]

@kernel
def large_answer(pos):
    squares = {n * n: n for n in range(50_000)}
    if pos.value < 0:
        print("negative", np.arange(2))
        raise KeyError("no root of", pos.value)
    return sum(n for square, n in squares.items() if square == pos.value) + helper.base()

once = kernel(lambda pos: rule(pos))
twice = kernel(lambda pos: rule(pos) + rule(pos))

def ask(entry, value):
    pos = bind(Position, {rule: large_answer})()
    pos.value = value
    return globals()[entry](pos)
"""

DRIVER = """\
import json, logging, sys
from pathlib import Path
from plyforge.core.options import Options
from plyforge.games.loader import UserGameLoader
from plyforge.jit import entry_points

builds, real_build = [], entry_points._build
entry_points._build = lambda *arguments: builds.append(1) or real_build(*arguments)

def load(folder, **options):
    return UserGameLoader(Path(folder, "rules.py").absolute(), Options("rules", options)).module

exec(sys.argv[1])
print(json.dumps([eval(sys.argv[2]), len(builds)]))
"""


class Machine:
    """A folder with a cache of its own and two games, `a` and `b`, that differ only in a helper."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        for name, base in ("a", 100), ("b", 200):
            (folder / name).mkdir()
            (folder / name / "rules.py").write_text(RULES)
            self.set_base(name, base)

    def set_base(self, name, base):
        """Write a helper, always of one size and time, so that only its contents tell."""
        helper = self.folder / name / "helper.py"
        helper.write_text(f"def base():\n    return {base}\n")
        os.utime(helper, (1e9, 1e9))

    def start(self, expression="load('a').result()", first="", **environment):
        return subprocess.Popen(
            [sys.executable, "-c", DRIVER, first, expression],
            cwd=self.folder,
            env=os.environ | {"PLYFORGE_CACHE": str(self.cache)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process):
        """The value of the process's expression, and how many entries it compiled."""
        printed, self.complaints = process.communicate(timeout=300)
        assert process.returncode == 0, self.complaints
        return tuple(json.loads(printed))

    def run(self, *arguments, **named):
        return self.finish(self.start(*arguments, **named))

    def files(self):
        return sorted((self.cache / "kernels").iterdir())


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_recursive_games_compiled_apart_keep_their_own_rules_when_loaded_together(machine):
    assert machine.run("load('a').result()") == (107, 1)
    assert machine.run("load('b').result()") == (207, 1)
    assert machine.run("[load(name).result() for name in 'baab']") == ([207, 107, 107, 207], 0)


def test_a_large_rule_is_optimised_once_and_kept_with_each_entry_that_calls_it(machine):
    first = "a, b = load('a'), load('b')"
    files = "len(entry_points._loaded_files)"
    both = f"[a.ask('once', 49), a.ask('twice', 9), {files}]"
    assert machine.run(both, first) == ([107, 206, 3], 2)
    assert machine.run(both, first) == ([107, 206, 3], 0)
    machine.files()[0].unlink()
    assert machine.run(both, first) == ([107, 206, 4], 1)
    assert machine.run("[a.ask('twice', 9), b.ask('twice', 9)]", first) == ([206, 406], 1)

    failing = """
import contextlib, io
with contextlib.redirect_stdout(io.StringIO()) as printed:
    try:
        load('a').ask('once', -4)
    except ValueError as error:
        message = str(error).splitlines()[0].rpartition("rules.py")[2]
"""
    expected = ["negative [0 1]\n", ":41: KeyError: no root of -4"]
    assert machine.run("[printed.getvalue(), message]", failing) == (expected, 0)


def test_an_option_or_an_edit_in_another_file_is_noticed(machine):
    assert machine.run() == (107, 1)
    assert machine.run("[load('a', width=5).result(), load('a').result()]") == ([105, 107], 1)
    machine.set_base("a", 300)
    assert machine.run() == (307, 1)


def test_unchecked_code_is_not_loaded_when_bounds_are_checked(machine):
    first = """
import numpy as np
from plyforge.jit import bounds_checked, kernel
__name__ = "plyforge.pretended"
peek = kernel(lambda array: array[2])
def attempt():
    try:
        return peek(np.arange(9)[:2])
    except IndexError:
        return "refused"
"""
    assert machine.run("attempt()", first, PLYFORGE_BOUNDSCHECK="0") == (2, 1)
    assert machine.run("attempt()", first, PLYFORGE_BOUNDSCHECK="1") == ("refused", 1)


def test_a_kill_mid_write_or_a_damaged_file_only_costs_a_compile(machine):
    killed = machine.start(first="import os; os.fsync = lambda _: os._exit(9)")
    killed.communicate(timeout=300)
    assert killed.returncode == 9
    assert [path.suffix for path in machine.files()] == [".part"]

    all_three = "[load('a', width=width).result() for width in (7, 8, 9)]"
    assert machine.run(all_three) == ([107, 108, 109], 3)
    cut, flipped, swapped = (path for path in machine.files() if path.suffix == ".kernel")
    swapped.write_bytes(cut.read_bytes())
    cut.write_bytes(cut.read_bytes()[:-100])
    contents = bytearray(flipped.read_bytes())
    contents[len(contents) // 2] ^= 1
    flipped.write_bytes(contents)
    assert machine.run(all_three) == ([107, 108, 109], 3)
    assert machine.run(all_three) == ([107, 108, 109], 0)


def test_two_processes_can_write_one_file_at_once(machine):
    meet_before_renaming = """
import os, time
def meet(_):
    deadline = time.time() + 200
    while len(list(Path("cache/kernels").glob("*.part"))) < 2 and not Path("met").exists():
        assert time.time() < deadline
        time.sleep(0.05)
    Path("met").touch()
os.fsync = meet
"""
    both = [machine.start(first=meet_before_renaming) for _ in range(2)]
    assert [machine.finish(process) for process in both] == [(107, 1), (107, 1)]
    assert len(machine.files()) == 1
    assert machine.run() == (107, 0)


def test_an_unwritable_cache_costs_a_compile_and_one_warning(machine):
    machine.cache.write_text("a file in the way stops even an administrator")
    assert machine.run("[load(name).result() for name in 'ab']") == ([107, 207], 2)
    assert machine.complaints.count("Set PLYFORGE_CACHE to a writable folder") == 1


def test_an_install_is_never_written_to_and_an_upgrade_is_noticed(machine):
    install = machine.folder / "site" / "plyforge"
    shutil.copytree(Path(plyforge.__file__).parent, install, ignore=shutil.ignore_patterns("*.pyc"))
    settings = {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    before = sorted([*install.rglob("*"), *(machine.folder / "a").rglob("*")])
    assert machine.run(**settings) == (107, 1)
    assert sorted([*install.rglob("*"), *(machine.folder / "a").rglob("*")]) == before

    assert machine.run(first="import numba; numba.__version__ += '.1'", **settings) == (107, 1)
    with (install / "jit" / "instructions.py").open("a") as source:
        source.write("# a new version\n")
    assert machine.run(**settings) == (107, 1)


def test_a_cached_start_does_not_import_the_compiler(machine):
    asked = "[load('a').result(), 'plyforge.jit.compiler' in sys.modules]"
    assert machine.run(asked) == ([107, True], 1)
    assert machine.run(asked) == ([107, False], 0)


def test_code_is_not_kept_if_the_compiler_was_upgraded_under_the_process(machine):
    upgraded = "entry_points._sources_when_first_built = lambda: 'another compiler'"
    assert machine.run(first=upgraded) == (107, 1)
    assert not machine.cache.exists()


def test_cached_code_allocates_and_raises_without_starting_the_compiler(machine):
    first = """
def attempt(index):
    try:
        return load("a").pick(index)
    except ValueError as error:
        return str(error).splitlines()[0].rpartition("rules.py")[2]
"""
    attempts = "[*map(attempt, (3, 0, 9)), 'numba.np.linalg' in sys.modules]"
    answers = [9, ":33: KeyError: nothing at 0", ":34: IndexError: list index out of range"]
    assert machine.run(attempts, first) == ([*answers, True], 1)
    assert machine.run(attempts, first) == ([*answers, False], 0)


def test_the_least_recently_used_files_are_dropped(tmp_path):
    cache = DiskCache(str(tmp_path), size_limit=2500)
    for age, key in enumerate("ab"):
        cache.get(key, lambda: bytes(1000))
        os.utime(tmp_path / key, (age, age))
    assert cache.get("a", lambda: b"made again") == bytes(1000)
    cache.get("c", lambda: bytes(1000))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "c"]


def test_a_constant_of_a_record_class_is_in_the_key(machine):
    rules = machine.folder / "a" / "rules.py"
    text = RULES.replace("value: int", "value: int\n    BONUS = WIDTH")
    rules.write_text(text.replace("helper.base() + WIDTH", "helper.base() + Position.BONUS"))
    assert machine.run("[load('a', width=width).result() for width in (1, 2)]") == ([101, 102], 2)


def test_a_thread_can_compile_after_the_main_thread_has_ended(machine):
    first = """
import threading
def late():
    threading.main_thread().join()
    Path("result").write_text(str(load("a").result()))
threading.Thread(target=late).start()
"""
    machine.run("0", first)
    assert (machine.folder / "result").read_text() == "107"


def test_a_compile_that_was_interrupted_is_finished_later_and_leaves_no_wreck(machine):
    first = """
import gc
from plyforge.jit.codegen import ObjectFile
def interrupted(self):
    ObjectFile.wait, self.cycle = wait, self  # as a traceback that is kept makes one
    raise KeyboardInterrupt
wait, ObjectFile.wait = ObjectFile.wait, interrupted
try:
    load("a").result()
except KeyboardInterrupt:
    pass
"""
    assert machine.run("[load('a').result(), gc.collect() > 0]", first) == ([107, True], 1)


def test_loading_that_was_interrupted_at_any_step_can_be_done_again(machine):
    first = """
from llvmlite.binding import ExecutionEngine
def interrupt(step, is_done):
    real = getattr(ExecutionEngine, step)
    def interrupted(*arguments):
        setattr(ExecutionEngine, step, real)
        is_done and real(*arguments)
        raise KeyboardInterrupt
    setattr(ExecutionEngine, step, interrupted)
def twice(width, *how):
    interrupt(*how)
    try:
        load("a", width=width).result()
    except KeyboardInterrupt:
        return load("a", width=width).result()
steps = [("add_object_file", False), ("add_object_file", True), ("finalize_object", True)]
"""
    results, _ = machine.run("[twice(width, *step) for width, step in enumerate(steps)]", first)
    assert results == [100, 101, 102]
