"""Digests that tell one version of a user's code from another, and are alike in every session.

A pickle will not serve. It holds the line numbers of each function, a random name for each class,
and each set in the order of its hashes, and for code that it can import it holds only the name.
"""

import copyreg
import dis
import hashlib
import importlib.util
import inspect
import random
import site
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, TypeVar

import numpy as np

from plyforge.files import os_errors_as
from plyforge.players.bots.host import read_source

_LENGTH = 16
_ATOMS = (type(None), bool, int, float, complex, str, bytes)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_INSTALLED = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
# Where a class or a module was written, and what Python caches in it.
_INCIDENTAL = {
    *("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__"),
    *("__name__", "__file__", "__cached__", "__loader__", "__spec__", "__package__", "__path__"),
    *("__builtins__", "__annotations__", "__warningregistry__", "_abc_impl"),
    "_value2member_map_",
}


def file_digest(path: Path) -> str:
    """A digest of a script, and of the files beside it that it may import."""
    return _digest_of([path, *_imported_by(path)])


def imports_digest(path: Path) -> str:
    """A digest of only those other files. It is empty if there are none."""
    imported = _imported_by(path)
    return _digest_of(imported) if imported else ""


def _digest_of(files: list[Path]) -> str:
    sources = []
    for file in files:
        with os_errors_as(f"cannot read {file}"):
            sources.append(file.read_bytes())
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:_LENGTH]


def _imported_by(script: Path) -> list[Path]:
    return _with_imports([script], script.parent)[1:]


def _with_imports(files: list[Path], folder: Path) -> list[Path]:
    """The files, and then those in a folder that they may import, directly or not."""
    files, known = list(files), set[str]()
    for file in files:
        names = _imported_names(file) - known
        known |= names
        files += [other for other in _files_of(names, folder) if other not in files]
    return files


def _imported_names(file: Path) -> set[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            code = compile(read_source(file), "", "exec", dont_inherit=True)
    except Exception:  # a file may be broken in any way, which running it will report
        return set()
    return {*_operands(code, "IMPORT_NAME"), *_operands(code, "IMPORT_FROM")}


def _files_of(names: Iterable[str], folder: Path) -> list[Path]:
    """The sources in a folder of the modules with these names, and of their whole packages."""
    stems = {name.partition(".")[0] for name in names} - {"", "plyforge", *sys.stdlib_module_names}
    patterns = [pattern for stem in stems for pattern in (f"{stem}.py", f"{stem}/**/*.py")]
    return sorted(file for pattern in patterns for file in folder.glob(pattern) if file.is_file())


def is_users_module(name: str | None) -> bool:
    """Whether a module is a notebook or one of the user's own files, and not an installed one."""
    name = name or "__main__"
    if name == "__main__" or name not in sys.modules:
        return True
    members = getattr(sys.modules[name], "__dict__", {})
    return bool(_users_place(name, members.get("__file__"), members.get("__path__")))


def _users_place(name: str, file: str | None, folders: Iterable[str] | None) -> str:
    """A module's source, or the folder of a package with no `__init__`, if it is the user's own."""
    if file is not None and not file.endswith(".py"):
        return ""
    place = file or next(iter(folders or ()), "")
    is_installed = name.partition(".")[0] == "plyforge" or place.startswith(_INSTALLED)
    return "" if is_installed else place


class CodeDigest:
    """A digest of a value: the user's own code in it, and all the data that this code can reach.

    Installed code counts by its name alone. `reduce` is a pickler's `reducer_override`.
    """

    def __init__(self, value: object, reduce: Callable[[Any], Any]) -> None:
        self.modules: set[str] = set()
        """The user's own modules that the value has code from."""
        self.generators: list[Any] = []
        """The generators of random numbers that it can reach. Their states are left out."""
        self._reduce = reduce
        self._seen: dict[int, tuple[int, object]] = {}  # a value is kept, so its id stays its own
        self._hash = hashlib.sha256()
        waiting = [value]
        while waiting:
            waiting += self._add(waiting.pop())
        self.text = self._hash.hexdigest()[:_LENGTH]

    def _write(self, *parts: object) -> None:
        self._hash.update(repr(parts).encode(errors="backslashreplace"))

    def _add(self, value: Any) -> list[Any]:
        """Hash what is a value's own, and return its parts."""
        if type(value) in _ATOMS:
            self._add_atom(value)
            return []
        if not isinstance(value, tuple | frozenset | CodeType):  # these are shared by chance
            if id(value) in self._seen:
                self._write("again", self._seen[id(value)][0])
                return []
            self._seen[id(value)] = len(self._seen), value
        parts = self._parts(value)
        self._write(type(value).__name__, len(parts))
        return parts

    def _add_atom(self, value: Any) -> None:
        if isinstance(value, bytes):
            self._write("bytes", len(value))
            self._hash.update(value)
        else:
            self._write(("int", hex(value)) if type(value) is int else value)

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (tuple, list):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(value, key=self._place_in_set)
        if isinstance(value, CodeType):
            signature = value.co_argcount, value.co_kwonlyargcount, value.co_varnames
            body = value.co_code, value.co_exceptiontable, value.co_consts, value.co_names
            return [signature, body]
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, type):
            if not self._is_users(value.__module__):
                return [value.__module__, value.__qualname__]
            return [value.__name__, value.__bases__, _members(value)]
        if isinstance(value, ModuleType):
            return [_members(value) if self._is_users(value.__name__) else value.__name__]
        return self._object_parts(value)

    def _place_in_set(self, item: object) -> str:
        """A key for sorting. An object counts by its class, since it may refer back to the set."""
        if isinstance(item, tuple | frozenset):
            places = list(map(self._place_in_set, item))
            return repr(places if isinstance(item, tuple) else sorted(places))
        has_address = type(item).__repr__ is object.__repr__ or callable(item)
        return getattr(item, "__name__", type(item).__name__) if has_address else repr(item)

    def _is_users(self, module: str | None) -> bool:
        if is_users := is_users_module(module):
            self.modules.add(module or "__main__")
        return is_users

    def _function_parts(self, function: FunctionType) -> list[Any]:
        code, names = function.__code__, function.__globals__
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it has not been assigned yet
                enclosed.append(cell.cell_contents)
        self._is_users(function.__module__)  # that of the function which a decorator has wrapped
        if not self._is_users(names.get("__name__")):
            return [names["__name__"], code.co_qualname, enclosed]
        used = {name: names[name] for name in _operands(code, "LOAD_GLOBAL") if name in names}
        imported = [_digest_of(_users_files(name)) for name in _operands(code, "IMPORT_NAME")]
        defaults = function.__defaults__, function.__kwdefaults__
        return [code, defaults, enclosed, used, imported, vars(function)]

    def _object_parts(self, value: Any) -> list[Any]:
        if isinstance(value, _GENERATORS) or _is_torchs(value, "Generator"):
            self.generators.append(value)
            return []
        # The pickles of these three hold an address or a random name.
        if _is_torchs(value, "Tensor"):
            dense = value.dequantize() if value.is_quantized else value.detach().to_dense()
            items = dense.cpu().flatten().contiguous().view(sys.modules["torch"].uint8)
            return [str(value.dtype), tuple(value.shape), items.numpy().tobytes()]
        if isinstance(value, TypeVar):
            return [value.__name__]
        if compiled_by_numba := inspect.getattr_static(value, "py_func", None):
            return [compiled_by_numba]
        reduced = self._reduce(value)
        if reduced is NotImplemented:
            reduced = copyreg.dispatch_table.get(type(value), lambda it: it.__reduce_ex__(4))(value)
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _is_torchs(value: object, kind: str) -> bool:
    """Whether it is of one of PyTorch's classes. That is never imported just to ask."""
    return isinstance(value, getattr(sys.modules.get("torch"), kind, ()))


def _members(owner: type | ModuleType) -> dict[str, Any]:
    return {name: value for name, value in sorted(vars(owner).items()) if name not in _INCIDENTAL}


def _operands(code: CodeType, operation: str) -> Iterator[str]:
    """The names that an operation is applied to, in this code or in code nested within it."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == operation)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _operands(constant, operation)


def _users_files(module: str) -> list[Path]:
    """The sources that importing a module may run, if it is the user's own. Nothing is imported."""
    package = module.partition(".")[0]
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(package)
        if spec and (place := _users_place(package, spec.origin, spec.submodule_search_locations)):
            folder = Path(place.removesuffix("__init__.py")).parent
            return _with_imports(_files_of([package], folder), folder)
    return []
