"""Loading a game's module with one set of options.

Each run takes place inside a new package whose folder is the file's own. So the file and its
neighbours run afresh, and two games may each have a `board.py`. A user's files are always read from
source, and nothing is added to `sys.path`.
"""

import builtins
import hashlib
import importlib
import importlib.abc
import importlib.util
import io
import itertools
import linecache
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from plyforge.core.contract import CHANCE
from plyforge.core.options import Options, providing_options
from plyforge.errors import OptionError
from plyforge.games.user.error_location import USERS_PACKAGE, located_error

_serial_numbers = itertools.count()


def load_built_in(path: Path, options: Options) -> ModuleType:
    package = _new_package("plyforge.games._loaded_", path.parent)
    with providing_options(options):
        rules = importlib.import_module(f"{package}.{path.stem}")
    options.refuse_rest()
    return rules


def _new_package(prefix: str, folder: Path) -> str:
    package = ModuleType(f"{prefix}{next(_serial_numbers)}")
    package.__path__ = [str(folder)]
    sys.modules[package.__name__] = package
    return package.__name__


class UserGameLoader(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One run of a user's file: its module, and the importer of the files beside it.

    `installed_in` names the package of a game that is installed, and is "" at the top level. In a
    loose file, where it is None, `import board` also finds a neighbour.
    """

    def __init__(self, path: Path, options: Options, installed_in: str | None = None) -> None:
        grandparent = (installed_in or "").rpartition(".")[0]
        prefix = f"{grandparent}.{USERS_PACKAGE}" if grandparent else USERS_PACKAGE
        self._path = path
        self._package = _new_package(prefix, path.parent)
        self._main = f"{self._package}.{path.stem.replace('.', '_')}"
        self._options, self._installed_in = options, installed_in
        self._sources: dict[Path, bytes] = {}
        sys.meta_path.insert(0, self)
        try:
            with providing_options(options):
                self.module = importlib.import_module(self._main)
        except (Exception, SystemExit) as error:
            sys.meta_path.remove(self)
            if isinstance(error, OptionError):
                raise
            raise located_error(error, str(path)) from error
        options.refuse_rest()

    def load_again(self) -> ModuleType:
        """The module as another run with the same options leaves it."""
        options = Options(self._options.owner, self._options.given)
        return UserGameLoader(self._path, options, self._installed_in).module

    @property
    def revision(self) -> str:
        """A hash of all the source that has been run."""
        return hashlib.sha256(repr(list(self._sources.values())).encode()).hexdigest()

    @property
    def is_current(self) -> bool:
        """Whether every file still holds the source that was run."""
        try:
            return all(path.read_bytes() == source for path, source in self._sources.items())
        except OSError:
            return False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(f"{self._package}.") or not path:
            return None
        stem = Path(next(iter(path))) / name.rpartition(".")[2]
        file = self._path if name == self._main else _file_of(stem)
        if file is None:
            return None
        folders = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(
            name, file, loader=self, submodule_search_locations=folders
        )

    def exec_module(self, module: ModuleType) -> None:
        file = str(module.__file__)
        source = self._sources[Path(file)] = Path(file).read_bytes()
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        # Errors quote, and the compiler reads, the source that ran, whatever becomes of the file.
        lines = io.StringIO(importlib.util.decode_source(source)).readlines()
        linecache.cache[file] = (len(source), None, lines, file)
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """`__import__`, with the import of a neighbour made relative to the new package."""
        own = globals or {}
        is_loose, importer = self._installed_in is None, Path(own.get("__file__", ""))
        if level == 0 and is_loose and self._is_neighbour(name.partition(".")[0], importer):
            globals, level = {"__package__": self._package}, 1
        module = builtins.__import__(name, globals, locals, fromlist, level)
        return _sparing_own_chance(module, own) if "*" in (fromlist or ()) else module

    def _is_neighbour(self, name: str, importer: Path) -> bool:
        """As in a script, a neighbour comes before an installed module; but a bare folder does not.

        Nor does a file find itself, so a `chess.py` can import the package of that name.
        """
        if name in ("plyforge", *sys.builtin_module_names):
            return False
        stem = self._path.parent / name
        if file := _file_of(stem):
            return file != importer
        return stem.is_dir() and _is_bare_folder_at_most(name)


def _sparing_own_chance(module: ModuleType, importer: Mapping[str, Any]) -> ModuleType:
    """What a star import copies from. `CHANCE` is not reserved, so a file's own is not replaced."""
    if "CHANCE" not in importer or vars(module).get("CHANCE") is not CHANCE:
        return module
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), CHANCE=importer["CHANCE"])
    return copy


def _file_of(stem: Path) -> Path | None:
    """The source of the package or module that is imported as the last part of `stem`."""
    files = (stem / "__init__.py", stem.with_name(f"{stem.name}.py"))
    return next((file for file in files if file.is_file()), None)


def _is_bare_folder_at_most(name: str) -> bool:
    found = importlib.util.find_spec(name)
    return found is None or found.origin is None
