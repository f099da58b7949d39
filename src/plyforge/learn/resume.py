"""Opening a run's folder to train in it: taking its lock, and merging its settings."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from plyforge.files import folder_lock
from plyforge.learn import runs
from plyforge.learn.runs import Run, RunError, is_run, read_run


@contextmanager
def lock_run(folder: Path) -> Iterator[Run | None]:
    """Keep other trainers out of a folder, and give the run that is already in it, if any."""
    clashes = [name for name in runs.RESERVED if os.path.lexists(folder / name)]
    if clashes and not is_run(folder):
        raise RunError(
            f"{folder} has no {runs.RUN_FILE}, and training would overwrite {clashes[0]}"
        )
    with folder_lock(folder, "trainer"):
        run = read_run(folder) if is_run(folder) else None
        if run is not None:
            for draft in [*folder.glob(".*.part"), *folder.glob("*/.*.part")]:
                draft.unlink()  # left by a kill
        yield run


def discard_run(folder: Path) -> None:
    """Free a folder whose run failed before it had learned anything."""
    (folder / runs.RUN_FILE).unlink()
    (folder / runs.MODELS).rmdir()


def merge_settings(
    requested: Run,
    stored: Run | None,
    *,
    changeable: Collection[str] = (),
    paths: Collection[str] = (),
) -> Run:
    """The run to continue with. A requested setting that is None takes its stored value.

    Any other must equal the stored one, unless it is `changeable`. The settings named in `paths`
    are files, given relative to the run's folder, and may have moved.
    """
    given = {name: value for name, value in requested.settings.items() if value is not None}
    if stored is None:
        return replace(requested, settings=given)
    before = {**stored.settings, "kind": stored.kind, "game": stored.game}
    for name, new in ({"kind": requested.kind, "game": requested.game} | given).items():
        old = before.get(name, new)
        has_moved = name in paths and _have_moved(stored.folder, old, new)
        if old != new and name not in changeable and not has_moved:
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
