"""From the players that a user lists to entrants with names of their own."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from plyforge.core.specs import Spec, parse_spec
from plyforge.core.words import printable
from plyforge.errors import InputError
from plyforge.files import user_path
from plyforge.players.bots.player import bot_file
from plyforge.players.catalog import KINDS

HUMAN = "human"


@dataclass(frozen=True)
class Entrant:
    """`identity` is the spec, with a bot's path replaced by a digest of its code."""

    name: str
    spec: Spec
    identity: str

    @property
    def is_bot(self) -> bool:
        return self.spec.kind == "py"


def enter(players: Iterable[str | Path] | str | Path) -> list[Entrant]:
    """One entrant for each spec or bot file, and one for each bot in a folder."""
    entrants: dict[str, Entrant] = {}
    for given in [players] if isinstance(players, str | Path) else players:
        for name, spec in _named_specs(given):
            unique = base = printable(name).strip() or "unnamed"
            count = 1
            while unique.casefold() in entrants:  # as the names of their logs might be compared
                count += 1
                unique = f"{base} #{count}"
            entrants[unique.casefold()] = _entrant(unique, spec)
    return list(entrants.values())


def file_digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def folder_of(given: str | Path) -> Path | None:
    """The folder of bots that is meant, if one is."""
    spec = _spec_of(given)
    path = user_path(spec.value) if spec.kind == "py" and spec.value else None
    return path if path and path.is_dir() else None


def _named_specs(given: str | Path) -> Iterator[tuple[str, Spec]]:
    spec = _spec_of(given)
    name = spec.options.pop("name", "")
    if folder := folder_of(given):
        for path in _bots_in(folder):
            yield f"{name} {path.stem}", replace(spec, value=str(path))
    else:
        yield name or (Path(given).stem if _is_path(given) else str(given)), spec


def _spec_of(given: str | Path) -> Spec:
    if not isinstance(given, str | Path):
        raise InputError(f"a player is given as text, such as 'random', not as {given!r}")
    spec = Spec("py", str(given), {}) if _is_path(given) else parse_spec(str(given))
    return replace(spec, kind=spec.kind.lower())


def _is_path(text: str | Path) -> bool:
    if isinstance(text, Path):
        return True
    kind, colon, _ = text.partition(":")
    if kind.partition(",")[0].strip().lower() in (*KINDS, "best", HUMAN, ""):
        return False
    is_there = os.path.exists(text)  # noqa: PTH110 (Path's raises for a name that is too long)
    return is_there or (not colon and ("/" in text or text.endswith(".py")))


def _bots_in(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".py")
    bots = [path for path in files if path.is_file() and not path.name.startswith(("_", "."))]
    if not bots:
        raise InputError(f"there are no bots in {folder}: each is a .py file directly inside it")
    return bots


def _entrant(name: str, spec: Spec) -> Entrant:
    if spec.kind != "py" or not spec.value:
        return Entrant(name, spec, str(spec))
    path = bot_file(spec.value)
    identity = str(replace(spec, value=file_digest(path)))
    return Entrant(name, replace(spec, value=str(path)), identity)
