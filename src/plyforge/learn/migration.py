"""Converting a run's folder from version 1, when training resumes in it.

Version 1 kept checkpoints and the replay buffer in safetensors files, and the checkpoints of
`imitate` and `alphago` had notes of their own layout. The new files are written first, then
`run.json`, and then the old files are deleted, so a kill at any point loses nothing.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from plyforge.arrays import Arrays
from plyforge.files import folder_lock, os_errors_as
from plyforge.learn import runs
from plyforge.learn.runs import RunError, is_run, read_run

# These stages of `alphago` had no budget of their own, but a share of the whole run's.
_STAGE_SHARES = {"reinforcement": 0.15, "value": 0.2, "matches": 0.25}


def migrate(folder: Path) -> None:
    """Bring the run in a locked folder up to date, if there is one."""
    if not is_run(folder):
        return
    old_files = [*folder.glob(runs.V1_CHECKPOINT), *folder.glob(f"{runs.WINDOW}/*.safetensors")]
    if json.loads((folder / runs.RUN_FILE).read_bytes())["format"] == 1:
        run = read_run(folder)
        if run.kind == "alphago":
            for stage in filter(is_run, folder.iterdir()):
                with folder_lock(stage, "trainer"):
                    migrate(stage)
        if share := _STAGE_SHARES.get(run.kind):
            minutes = share * read_run(folder.parent).settings["budget"]["minutes"]
            run = replace(run, settings={**run.settings, "budget": {"minutes": minutes}})
        for path in old_files:
            notes, arrays = read_safetensors(path)
            if "journal_length" in notes:
                notes = _scheduled_notes(notes, run.settings.get("budget", {}))
            runs.CHECKPOINT_FORMAT.write(path.with_suffix(".arrays"), notes, arrays)
        run.save_settings()
    for path in old_files:
        if path.with_suffix(".arrays").exists():
            path.unlink()


def read_safetensors(path: Path) -> tuple[dict[str, Any], Arrays]:
    """The notes and the arrays of a version 1 file, which keeps its checksum in an array."""
    try:
        import safetensors.numpy
    except ImportError:
        raise RunError(
            f'converting {path} needs safetensors: in a clone, pip install ".[train]"'
        ) from None
    with os_errors_as(f"cannot read {path}", RunError):
        contents = path.read_bytes()
    with suppress(safetensors.SafetensorError, KeyError):
        arrays = safetensors.numpy.load(contents)
        checksum, digest = arrays.pop("plyforge/sha256").tobytes(), hashlib.sha256()
        for name, array in sorted(arrays.items()):
            digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        if digest.digest() == checksum:
            return json.loads(arrays.pop("plyforge/notes").tobytes())["notes"], arrays
    raise RunError(f"{path} is damaged, or is not a plyforge checkpoint")


def _scheduled_notes(old: dict[str, Any], budget: dict[str, Any]) -> dict[str, Any]:
    """Version 1 recorded when the budget and the learning began, in place of the progress."""
    progress = old["positions"] / budget["positions"] if budget.get("positions") else 0.0
    if budget.get("minutes"):
        allowed = old["budget_began"] + 60 * budget["minutes"] - old["learning_began"]
        used = old["seconds"] - old["learning_began"]
        progress = max(progress, used / allowed if allowed > 0 else 1.0)
    totals = ("iteration", "seconds", "cpu_seconds", "steps", "positions")
    return {
        "tally": {name: old[name] for name in totals},
        "bookmarks": {"metrics": old["journal_length"]},
        "progress": min(progress, 1.0),
        "figures": old["figures"],
    }
