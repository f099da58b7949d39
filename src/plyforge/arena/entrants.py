"""The entrants of a tournament: the players that a user lists, each with a unique name."""

import hashlib
import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from plyforge.arena.submissions import OnSkip, submissions_in
from plyforge.core.specs import Spec, parse_spec
from plyforge.core.text import printable
from plyforge.errors import InputError
from plyforge.files import checksum, os_errors_as, user_path
from plyforge.players.bots.player import bot_file
from plyforge.players.catalog import KINDS

HUMAN = "human"
_MAX_LOG_STEM = 60


@dataclass(frozen=True)
class Entrant:
    """`identity` is the spec, with a bot's path replaced by a checksum of its code."""

    name: str
    spec: Spec
    identity: str

    @property
    def is_bot(self) -> bool:
        return self.spec.kind == "py"

    @property
    def log_name(self) -> str:
        """A safe file name for its log, which no other entrant's name maps to."""
        stem = re.sub(r"[^\w-]+", "_", self.name)[-_MAX_LOG_STEM:]
        if stem != self.name:
            stem += "-" + hashlib.sha256(self.name.encode()).hexdigest()[:6]
        return f"{stem}.log"


def log_skip(path: Path, cause: str) -> None:
    logging.getLogger("plyforge").warning("%s", printable(f"Skipped {path}: {cause}"))


def read_entrants(
    players: Iterable[str | Path] | str | Path, on_skip: OnSkip = log_skip
) -> list[Entrant]:
    """One entrant for each spec or bot file, and one for each bot in a folder.

    Whatever else a folder holds goes to `on_skip`, with the cause.
    """
    entrants: dict[str, Entrant] = {}
    uses: Counter[str] = Counter()
    for given in [players] if isinstance(players, str | Path) else players:
        for name, spec in _named_specs(given, on_skip):
            unique = base = printable(name).strip() or "unnamed"
            while unique.casefold() in entrants:  # file systems may ignore the case of log names
                uses[base] += 1
                unique = f"{base} #{uses[base] + 1}"
            entrants[unique.casefold()] = _entrant(unique, spec)
    return list(entrants.values())


def short_checksum(path: Path) -> str:
    """What identifies a bot's or a game's source in a tournament's stored settings."""
    with os_errors_as(f"cannot read {path}"):
        return checksum(path)[:16]


def folder_of(given: str | Path) -> Path | None:
    """The folder of bots that a player argument names, or None if it names something else."""
    spec = _spec_of(given)
    path = user_path(spec.value) if spec.kind == "py" and spec.value else None
    return path if path and path.is_dir() else None


def _named_specs(given: str | Path, on_skip: OnSkip) -> Iterator[tuple[str, Spec]]:
    spec = _spec_of(given)
    name = spec.options.pop("name", "")
    if folder := folder_of(given):
        for student, path in submissions_in(folder, on_skip):
            yield f"{name} {student}", replace(spec, value=str(path))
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
    return is_there or (not colon and ("/" in text or text.endswith((".py", ".ipynb"))))


def _entrant(name: str, spec: Spec) -> Entrant:
    if spec.kind != "py" or not spec.value:
        return Entrant(name, spec, str(spec))
    path = bot_file(spec.value)
    identity = str(replace(spec, value=short_checksum(path)))
    return Entrant(name, replace(spec, value=str(path)), identity)
