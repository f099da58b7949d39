"""Opening a run's folder to train in it: taking its lock, and merging its settings."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from plyforge.files import folder_lock
from plyforge.learn import runs
from plyforge.learn.runs import Run, RunError, is_run, read_run

_LOOP_FILES = (runs.METRICS, runs.CHECKPOINT, runs.PLOT)
_NETWORK_FILES = (runs.BEST, runs.BEST_PATTERNS, runs.MODELS, runs.WINDOW, runs.GAME_LOG)
# Any other subfolder may hold a run that is training now.
_OWN_FOLDERS = (".", runs.MODELS, runs.WINDOW, "games", runs.EVALUATION_SUBFOLDER)


def has_network_run(folder: Path) -> bool:
    """Whether a folder holds a run of another command than `nnue` and `tune`."""
    return is_run(folder) and read_run(folder).kind != runs.EVALUATION_KIND


@contextmanager
def lock_run(folder: Path) -> Iterator[Run | None]:
    """Keep other trainers out of a folder, and give the run that is already in it, if any."""
    _refuse_stray_file(folder)
    with _lock(folder):
        if is_run(folder) and not has_network_run(folder):
            _move_evaluation_run(read_run(folder))
            _refuse_stray_file(folder)
        yield read_run(folder) if is_run(folder) else None


@contextmanager
def lock_evaluation_run(out: Path) -> Iterator[Path]:
    """Lock `out` for `nnue` or `tune`, and give their run's folder: `out`, unless that is taken.

    Their games and evaluations have names that no other command uses, so those stay in `out`.
    """
    subfolder = out / runs.EVALUATION_SUBFOLDER
    with _lock(out):
        folder = subfolder if is_run(subfolder) or has_network_run(out) or _stray_file(out) else out
        folder.mkdir(exist_ok=True)
        yield folder


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    with folder_lock(folder, "trainer"):
        for name in _OWN_FOLDERS if is_run(folder) else ():
            for draft in (folder / name).glob(".*.part"):
                draft.unlink()  # left by a kill
        yield


def _stray_file(folder: Path) -> str | None:
    """A file that belongs to no run, and that a new run would take for its own."""
    names = () if is_run(folder) else (*_LOOP_FILES, *_NETWORK_FILES, runs.V1_CHECKPOINT)
    return next((name for name in names if os.path.lexists(folder / name)), None)


def _refuse_stray_file(folder: Path) -> None:
    if name := _stray_file(folder):
        raise RunError(f"{folder} has no {runs.RUN_FILE}, and training would overwrite {name}")


def _move_evaluation_run(run: Run) -> None:
    """Make room for another run. The copy is complete before any file is deleted."""
    moved = replace(run, folder=run.folder / runs.EVALUATION_SUBFOLDER)
    files = [run.folder / name for name in _LOOP_FILES if (run.folder / name).exists()]
    if not is_run(moved.folder):
        moved.folder.mkdir(exist_ok=True)
        for path in files:
            shutil.copy(path, moved.folder)
        moved.save_settings()
    for path in [*files, run.folder / runs.RUN_FILE]:
        path.unlink()


def discard_run(folder: Path) -> None:
    """Free a folder whose run failed before it had learned anything."""
    (folder / runs.RUN_FILE).unlink()
    (folder / runs.MODELS).rmdir()


def merge_settings(requested: Run, stored: Run | None, paths: Collection[str] = ()) -> Run:
    """The run to continue with. A requested setting that is None takes its stored value.

    Any other must equal the stored one. The settings named in `paths` are files, given relative to
    the run's folder, and may have moved.
    """
    given = {name: value for name, value in requested.settings.items() if value is not None}
    if stored is None:
        return replace(requested, settings=given)
    before = {**stored.settings, "kind": stored.kind, "game": stored.game}
    for name, new in ({"kind": requested.kind, "game": requested.game} | given).items():
        old = before.get(name, new)
        has_moved = name in paths and _have_moved(stored.folder, old, new)
        if old != new and not has_moved:
            raise RunError(
                f"{stored.folder} holds a run with {name} {'unset' if old is None else old}, not "
                f"{new}; ask for the same to resume it, or choose another folder"
            )
    return replace(requested, settings={**stored.settings, **given})


def _have_moved(folder: Path, old: object, new: object) -> bool:
    """Files count as moved if they keep their names and nothing is left at their old paths."""
    before, after = (
        [folder / str(file) for file in (files if isinstance(files, list) else [files])]
        for files in (old, new)
    )
    return len(before) == len(after) and all(
        one == other or (one.name == other.name and not one.exists())
        for one, other in zip(before, after, strict=True)
    )
