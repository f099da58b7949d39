"""`FILE:NAME`, which names a function or a class in a user's Python file."""

import re
import sys
import traceback
from typing import Any

from plyforge.core.options import Options, unknown
from plyforge.errors import OptionError
from plyforge.files import os_errors_as, user_path
from plyforge.games.loader import UserGameLoader
from plyforge.jit.diagnosis import source_line

_DEFINITION = re.compile(r"(.+\.py)(?::(\w*))?", re.DOTALL | re.IGNORECASE)
_LIBRARIES = {"plyforge", "numpy", "torch", "onnxscript", "jax", *sys.stdlib_module_names}


def is_definition(text: str) -> bool:
    return _DEFINITION.fullmatch(text) is not None


def split_definition(text: str) -> tuple[str, str]:
    """The file and the name, which may be empty."""
    if (found := _DEFINITION.fullmatch(text)) is None:
        raise OptionError(f"{text!r} is not of the form FILE:NAME, such as mine.py:Network")
    return found[1], found[2] or ""


def load_definition(text: str) -> Any:
    """Run the file afresh, as a game's file is run, and give what it defines under the name."""
    file, name = split_definition(text)
    path = user_path(file).absolute()
    with os_errors_as(f"cannot read {file}", OptionError):
        path.open("rb").close()
    module = UserGameLoader(path, Options(file, {})).module
    if name in vars(module):
        return vars(module)[name]
    own = [
        key
        for key, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
    ]
    if not name:
        raise OptionError(f"write {file}:NAME; the file defines {', '.join(own) or 'nothing'}")
    raise OptionError(f"{file}: {unknown('name', name, own)}")


def name_of(given: object) -> str:
    """What to call a `FILE:NAME`, a function, a class or an instance in a message."""
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def exception_text(error: BaseException) -> str:
    """An exception's type and message, and the last line of the user's own that it came through."""
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "plyforge").partition(".")[0] not in _LIBRARIES
    ]
    cause = str(error).strip().partition("\n")[0]
    text = f"{type(error).__name__}: {cause}".removesuffix(": ")
    if not lines:
        return text
    file, line = lines[-1]
    return f"{text}\n  at {file}:{line}{source_line(file, line)}"
