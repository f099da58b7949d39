"""A folder of students' submissions: which files in it are bots, and why the others are not."""

import re
from collections.abc import Callable
from pathlib import Path

from plyforge.errors import InputError
from plyforge.outputs import has_checksums

_SUFFIXES = (".py", ".ipynb")
# A bot with a syntax error must be found too, so nothing is parsed. A notebook quotes its lines.
_BOT_FUNCTION = re.compile(rb'(?:^|"|\\n)def\s+(?:choose|best_move|solve)\s*\(', re.MULTILINE)

OnSkip = Callable[[Path, str], None]


def submissions_in(folder: Path, on_skip: OnSkip) -> list[tuple[str, Path]]:
    """Each bot with its student's name. Whatever holds no bot goes to `on_skip`, with the cause.

    A student hands in a script, a notebook, or a folder with one of them somewhere inside.
    """
    bots, skipped = [], {}
    for path in sorted(folder.iterdir()):
        if _is_private(path.name):
            continue
        try:
            bots.append((path.name if path.is_dir() else path.stem, _bot_at(path)))
        except InputError as error:
            is_our_output = has_checksums(path) and not any(map(_is_code, path.rglob("*")))
            if not is_our_output:
                skipped[path] = str(error)
    if not bots:
        causes = "".join(f"\n{path.name}: {cause}" for path, cause in skipped.items())
        raise InputError(f"there are no bots in {folder}{causes}")
    for path, cause in skipped.items():
        on_skip(path, cause)
    return bots


def _bot_at(path: Path) -> Path:
    if not path.is_dir():
        if not _is_code(path):
            raise InputError("a bot is a .py file or a notebook")
        return path
    if (path / "__init__.py").exists():
        raise InputError("it is a package for the bots to import")
    files = [
        file
        for file in sorted(path.rglob("*"))
        if _is_code(file) and not any(map(_is_private, file.relative_to(path).parts))
    ]
    bots = [file for file in files if _BOT_FUNCTION.search(file.read_bytes())]
    if not bots:
        raise InputError("no .py file or notebook in it defines choose, best_move or solve")
    if len(bots) > 1:
        names = ", ".join(file.relative_to(path).as_posix() for file in bots)
        raise InputError(f"it holds several bots: {names}")
    return bots[0]


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file()


def _is_private(name: str) -> bool:
    return name.startswith(("_", "."))
