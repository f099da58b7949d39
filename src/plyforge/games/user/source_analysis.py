"""Static analysis of a user's source, for what could make its rules nondeterministic.

A `SourceAnalyzer` starts at a function and follows the names that it uses. It only notes what it
finds, and `determinism` decides what to refuse.
"""

import ast
import datetime
import functools
import inspect
import linecache
import os
import random
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from plyforge.games.user.error_location import USERS_PACKAGE

_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)
_ENTROPY = (random.SystemRandom, os.urandom, os.getpid, uuid.uuid1, uuid.uuid4)
_CLOCKS = [
    time.time, time.time_ns, time.monotonic, time.monotonic_ns,
    time.perf_counter, time.perf_counter_ns, time.process_time, time.process_time_ns,
    datetime.datetime.now, datetime.datetime.utcnow, datetime.datetime.today, datetime.date.today,
]  # fmt: skip
_CLOCKS_BY_DEFAULT = (time.localtime, time.gmtime, time.ctime)  # when called with no argument
_MUTATORS = {
    "add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop",
    "popleft", "remove", "reverse", "rotate", "setdefault", "sort", "update",
}  # fmt: skip
_CONSTANT_NODES = (ast.Name, ast.Constant, ast.Compare, ast.UnaryOp, ast.BoolOp, ast.Tuple)
_UNKNOWN = object()


class SourceLocation(NamedTuple):
    file: str
    line: int


class RandomUse(NamedTuple):
    """A use of a random number, or of a clock. `name` is as the source spells it."""

    name: str
    is_clock: bool
    location: SourceLocation

    @property
    def cause(self) -> str:
        return f"{self.name} {'reads the clock' if self.is_clock else 'gives random numbers'}"


class SourceAnalyzer(ast.NodeVisitor):
    """Collects what some functions, and all that they call, read, write and draw at random.

    `findings` leaves out numbers from a generator that the same function has just seeded. `read`
    has each global that is named, as its module and its name. `written` has, for the name of a
    variable or an attribute, the first line that changes it or something in it.
    """

    def __init__(self, *classes: type) -> None:
        self.findings: list[RandomUse] = []
        self.read: set[tuple[str, str]] = set()
        self.written: dict[str, SourceLocation] = {}
        self.classes = list(classes)
        self._followed: set[FunctionType] = set()
        self._is_seeded = False
        self._file = ""
        self._globals: dict[str, Any] = {}
        self._locals: dict[str, Any] = {}

    def start_at(self, function: Any) -> None:
        self._is_seeded = False
        self._follow(function)

    def start_in(self, module: ModuleType, statement: ast.stmt) -> None:
        """Read one of a module's `statements`."""
        self._is_seeded = False
        self._file, self._globals, self._locals = str(module.__file__), vars(module), {}
        self.visit(statement)

    def _follow(self, value: Any) -> None:
        function: Any = value.fget if isinstance(value, property) else value
        function = inspect.unwrap(getattr(function, "__func__", function))
        if not (isinstance(function, FunctionType) and _is_users(function)):
            return
        code = function.__code__
        definition = _definitions(_tree(code.co_filename)).get((code.co_firstlineno, code.co_name))
        if definition is None or function in self._followed:
            return
        self._followed.add(function)
        outer = self._file, self._globals, self._locals
        self._file, self._globals = code.co_filename, function.__globals__
        self._locals = dict.fromkeys((*code.co_varnames, *code.co_cellvars), _UNKNOWN)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                self._locals[name] = cell.cell_contents
        self.generic_visit(definition)
        self._file, self._globals, self._locals = outer

    def _value(self, node: ast.expr) -> Any:
        """What a name, with or without dots, stands for. No code of the user's is run to see."""
        if isinstance(node, ast.Name):
            return self._locals.get(node.id, self._globals.get(node.id, _UNKNOWN))
        if isinstance(node, ast.Attribute):
            owner = self._value(node.value)
            if isinstance(owner, (ModuleType, type, *_GENERATORS)):
                return getattr(owner, node.attr, _UNKNOWN)
        return _UNKNOWN

    def _examine(self, node: ast.expr) -> None:
        value = self._value(node)
        if isinstance(value, type) and _is_users(value):
            self._add_class(value)
            for name in "__init__", "__post_init__":
                self._follow(getattr(value, name, None))
        elif _is_users(type(value)):
            self._add_class(type(value))
        elif callable(value):
            owner = getattr(value, "__self__", None)
            is_random = isinstance(owner, _GENERATORS) and "seed" not in value.__name__
            is_entropy = value in _ENTROPY or getattr(value, "__module__", "") == "secrets"
            if is_entropy or value in _CLOCKS or (is_random and not self._is_seeded):
                self._add_finding(node, is_clock=value in _CLOCKS)
            self._follow(value)

    def _add_class(self, cls: type) -> None:
        if cls not in self.classes:
            self.classes.append(cls)

    def _add_finding(self, node: ast.expr, is_clock: bool) -> None:
        location = SourceLocation(self._file, node.lineno)
        self.findings.append(RandomUse(ast.unparse(node), is_clock, location))

    def _note_write(self, target: ast.expr) -> None:
        location = SourceLocation(self._file, target.lineno)
        while isinstance(target, ast.Attribute | ast.Subscript):
            if isinstance(target, ast.Attribute):
                self.written.setdefault(target.attr, location)
            target = target.value
        if isinstance(target, ast.Name):
            self.written.setdefault(target.id, location)

    def visit_Name(self, node: ast.Name) -> None:
        if node.id not in self._locals and node.id in self._globals:
            self.read.add((self._globals["__name__"], node.id))
            if isinstance(node.ctx, ast.Store):
                self._note_write(node)
        self._examine(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit(node.value)
        if isinstance(node.ctx, ast.Store):
            self._note_write(node)
        owner = self._value(node.value)
        if isinstance(owner, ModuleType) and USERS_PACKAGE in owner.__name__:
            self.read.add((owner.__name__, node.attr))
        if self._value(node) is not _UNKNOWN:
            self._examine(node)
        else:  # it may be a method, of any class that has been seen
            for cls in list(self.classes):
                self._follow(inspect.getattr_static(cls, node.attr, None))

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._note_write(node)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        function, given = self._value(node.func), [*node.args, *(k.value for k in node.keywords)]
        is_bare = all(isinstance(value, ast.Constant) and value.value is None for value in given)
        is_seeding = getattr(function, "__name__", "") == "seed" and not _is_users(function)
        makes_generator = function is np.random.default_rng or (
            isinstance(function, type) and issubclass(function, _GENERATORS)
        )
        is_clock = callable(function) and function in _CLOCKS_BY_DEFAULT
        if is_bare and (is_seeding or makes_generator or is_clock):
            self._add_finding(node.func, is_clock)
        self._is_seeded |= is_seeding
        match node:
            case ast.Call(ast.Attribute(owner, method)) if method in _MUTATORS:
                self._note_write(owner)
            case ast.Call(ast.Name("next"), [iterator, *_]):
                self._note_write(iterator)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            if alias.asname in self._locals or name in self._locals:
                self._locals[alias.asname or name] = sys.modules.get(name, _UNKNOWN)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = None if node.level else sys.modules.get(node.module or "")
        for alias in node.names:
            if (name := alias.asname or alias.name) in self._locals:
                self._locals[name] = getattr(module, alias.name, _UNKNOWN)

    def visit_If(self, node: ast.If | ast.IfExp) -> None:
        """A branch that an option switches off is not part of these rules."""
        self.visit(node.test)
        truth = self._constant_value(node.test)
        for branch, skipped_if in (node.body, False), (node.orelse, True):
            if truth is not skipped_if:
                for part in branch if isinstance(branch, list) else [branch]:
                    self.visit(part)

    visit_IfExp = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        for value in node.values:
            self.visit(value)
            if self._constant_value(value) is isinstance(node.op, ast.Or):
                break

    def _constant_value(self, test: ast.expr) -> bool | None:
        """Whether a test holds, if it compares only constants."""
        if isinstance(test, ast.BoolOp):
            decisive = isinstance(test.op, ast.Or)
            if any(self._constant_value(value) is decisive for value in test.values):
                return decisive
        parts = [node for node in ast.walk(test) if isinstance(node, ast.expr)]
        values = {node.id: self._value(node) for node in parts if isinstance(node, ast.Name)}
        if (
            all(isinstance(node, _CONSTANT_NODES) for node in parts)
            and all(isinstance(value, int | float | str | None) for value in values.values())
            and not values.keys() & _rebound(_tree(self._file))
        ):
            with suppress(TypeError):
                return bool(eval(compile(ast.Expression(test), self._file, "eval"), values))
        return None


def statements(module: ModuleType) -> Iterator[ast.stmt]:
    """What a module runs as it loads, less the definitions of functions and methods."""
    for statement in _tree(str(module.__file__)).body:
        parts = statement.body if isinstance(statement, ast.ClassDef) else [statement]
        yield from (part for part in parts if not isinstance(part, ast.FunctionDef))


def _is_users(value: object) -> bool:
    """Whether a function or class is from the game's files, or another that is not installed."""
    name = str(getattr(value, "__module__", ""))
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    is_installed = "-packages" in file or file.startswith((sys.base_prefix, sys.prefix))
    is_loose = file.endswith(".py") and not is_installed and not name.startswith("plyforge.")
    return USERS_PACKAGE in name or is_loose


def _tree(file: str) -> ast.Module:
    return _parsed("".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=16)
def _parsed(source: str) -> ast.Module:
    return ast.parse(source)


@functools.lru_cache(maxsize=16)
def _definitions(tree: ast.Module) -> dict[tuple[int, str], ast.AST]:
    """Each function, by the first line and the name that its code has."""
    found: dict[tuple[int, str], ast.AST] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            found[first.lineno, node.name] = node
        elif isinstance(node, ast.Lambda):
            found[node.lineno, "<lambda>"] = node
    return found


@functools.lru_cache(maxsize=16)
def _rebound(tree: ast.Module) -> set[str]:
    """The names that some function assigns to, though they are not its own."""
    declarations = (node for node in ast.walk(tree) if isinstance(node, ast.Global | ast.Nonlocal))
    return {name for node in declarations for name in node.names}
