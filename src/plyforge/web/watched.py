"""The tournaments and training runs in the folders that the command line names.

A browser knows each by a digest of its path. A folder's game is looked up in the library, so
nothing that a folder names is ever run.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Literal

from plyforge.arena.store import FILE_NAME
from plyforge.core.game import Game
from plyforge.core.options import Value
from plyforge.core.specs import Spec, parse_spec
from plyforge.errors import InputError, PlyforgeError
from plyforge.files import is_locked
from plyforge.learn import runs
from plyforge.web import limits
from plyforge.web.library import Library, OfferedPlayer

_CHANGING = (
    FILE_NAME,
    f"{FILE_NAME}-wal",
    runs.RUN_FILE,
    runs.METRICS,
    runs.BEST,
    runs.MODELS,
    runs.VOLUNTEERS,
)
_FREE_OPTIONS = ("komi", "handicap", "rules")  # a network can play whatever these are


@dataclass(frozen=True)
class Watched:
    """`name` is the path from the folder that was named, itself included."""

    kind: Literal["tournament", "run"]
    folder: Path
    name: str

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:12]

    @property
    def stamps(self) -> list[tuple[float, int]]:
        """When each of its files was changed, and its size."""
        found = []
        for name in _CHANGING:
            with suppress(OSError):
                status = (self.folder / name).stat()
                found += [(status.st_mtime, status.st_size)] if status.st_size else []
        return found

    @property
    def is_running(self) -> bool:
        """Whether a process is at work on it. One that was killed has left no other sign."""
        is_nested = self.folder.name == runs.EVALUATION_SUBFOLDER
        return is_locked(self.folder.parent if is_nested else self.folder)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Any fault in the folder becomes a refusal that keeps the path above it private."""
        try:
            yield
        except PlyforgeError as error:
            raise InputError(str(error).replace(str(self.folder), self.name)) from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{self.name} is damaged, or cannot be read") from None

    def checkpoints(self, run: runs.Run) -> list[OfferedPlayer]:
        """The model to play with, and then the others from the newest.

        Each is offered alone first. A full search would hide how little an early one has learnt.
        """
        labels = {path: f"iteration {path.stem.lstrip('0') or 0}" for path in reversed(run.models)}
        if run.model is not None and run.model not in labels:
            labels = {run.model: "best", **labels}
        return [
            OfferedPlayer(
                f"{self.key}-{path.stem}{suffix}", f"{run.name}, {label}, {way}", str(spec)
            )
            for path, label in labels.items()
            for suffix, way, spec in _ways_to_play(path)
        ]


def _ways_to_play(model: Path) -> list[tuple[str, str, Spec]]:
    """The end of a player's key, how it plays, and its spec."""
    if model.suffix == ".evaluation":
        searching = Spec("alphabeta", "", {"evaluation": str(model)})
        shallow = replace(searching, options=searching.options | {"depth": "1"})
        return [("-alone", "one ply ahead", shallow), ("", "full search", searching)]
    searching = Spec("zero", str(model), {})
    alone = [("-alone", "no search", replace(searching, options={"nodes": "1"}))]
    return [*(alone if model.suffix == ".onnx" else []), ("", "full search", searching)]


def find_all(folders: Sequence[Path]) -> list[Watched]:
    found = (each for top in folders for each in _within(top, top.name, limits.WATCHED_DEPTH))
    return list({each.key: each for each in found}.values())


def _within(folder: Path, name: str, depth: int) -> Iterator[Watched]:
    with suppress(OSError):
        if found := at(folder, name):
            yield found
        for child in sorted(folder.iterdir()) if depth else ():
            if not child.name.startswith(".") and child.is_dir():
                readable = os.fsencode(child.name).decode(errors="replace")
                yield from _within(child, f"{name}/{readable}", depth - 1)


def at(folder: Path, name: str) -> Watched | None:
    """What a folder holds now."""
    with suppress(OSError):
        if (folder / FILE_NAME).exists():
            return Watched("tournament", folder, name)
        if runs.is_run(folder):
            return Watched("run", folder, name)
    return None


def find(folders: Sequence[Path], key: str) -> Watched:
    for watched in find_all(folders):
        if watched.key == key:
            return watched
    raise InputError("there is no such tournament or training run")


def offered_game(library: Library, key: str, options: Mapping[str, Value]) -> Game:
    if key not in library.keys:
        raise InputError(f"this server does not offer {key}; name its file to plyforge serve")
    defaults = library.game(key).options
    changed = {name: v for name, v in options.items() if str(v) != str(defaults.get(name))}
    return library.game(key, changed)


def rules_of(run: runs.Run) -> tuple[str, dict[str, str]]:
    """The library's key for a run's game, and the options that it changes."""
    spec = parse_spec(run.game, kind_may_be_path=True)
    return PurePath(spec.kind).name, spec.options


def checkpoints_for(folders: Sequence[Path], game: Game) -> list[OfferedPlayer]:
    """The models of every run whose board is this game's."""
    defaults = {o.name: str(o.default) for o in game.origin.declared if not o.display}
    bots: list[OfferedPlayer] = []
    for watched in find_all(folders):
        with suppress(InputError):  # not a run, or a damaged one
            run = runs.read_run(watched.folder)
            key, changed = rules_of(run)
            differing = {
                k for k, v in (defaults | changed).items() if v != str(game.options.get(k))
            }
            if key == game.name and differing.issubset(_FREE_OPTIONS):
                bots += watched.checkpoints(run)
    return bots
