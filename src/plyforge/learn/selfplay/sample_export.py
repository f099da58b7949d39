"""A run's samples as a NumPy `.npz` file."""

import json
import logging
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.inference import observations_of
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, replacing, user_path
from plyforge.games import catalog
from plyforge.learn import runs
from plyforge.learn.migration import read_safetensors
from plyforge.learn.network.batches import Batch
from plyforge.learn.runs import Run, RunError, read_run
from plyforge.learn.selfplay.recipes import stored_recipe
from plyforge.learn.selfplay.replay_buffer import samples_in, sources_in
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.learn.volunteers.roll import Roll
from plyforge.nets.model_file import Model
from plyforge.outputs import check_output

FORMAT = 1
_CHUNK = 256  # samples are small only while they are compressed, so few are unpacked at once
_ATTEMPTS = 5

_log = logging.getLogger("plyforge")

Column = Callable[[Batch], Any]


def export_samples(
    run: StrPath, path: StrPath, last: int | None = None, *, force: bool = False
) -> int:
    """Write a run's samples, or the `last` of them. Returns their number.

    They are those of its replay buffer, unless the run has `keep_samples`. A file that exists is
    replaced only with `force`.
    """
    if last is not None and last < 1:
        raise OptionError(f"last must be at least 1, not {last}")
    found = read_run(run)
    check_output(path := user_path(path), (".npz",), force=force)
    model, samples, iterations = _newest_samples(found, last)
    game, recipe = catalog.game(found.game), stored_recipe(found)
    encoding = model.encoding_for(game)  # refuses a game whose encoding has changed since
    codec = SampleCodec(encoding, recipe)

    def chunks(column: Column) -> Iterator[NDArray[Any]]:
        for start in range(0, len(samples), _CHUNK):
            yield column(codec.batch(samples[start : start + _CHUNK]))

    card = {"format": FORMAT, "game": game.name, "options": dict(game.options)}
    card |= {"encoding": encoding.name, "encoding_version": encoding.version}
    with (
        replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.comment = json.dumps(card).encode()
        for name, column in _columns(recipe.heads).items():
            _write_array(archive, name, len(samples), chunks(column))
        _write_array(archive, "iteration", len(samples), iter([np.array(iterations, np.int64)]))
    return len(samples)


def _columns(heads: tuple[str, ...]) -> dict[str, Column]:
    def labels(head: str) -> Column:
        return lambda batch: batch.targets[head].labels

    def is_labelled(head: str) -> Column:
        return lambda batch: np.asarray(batch.targets[head].weights, np.bool_)

    columns: dict[str, Column] = {
        "observation": lambda batch: observations_of(batch.planes, batch.extras),
        "legal_mask": lambda batch: batch.targets["policy"].legal,
        "policy": lambda batch: _normalised(batch.targets["policy"].labels),
        "value": lambda batch: batch.targets["value"].labels @ np.array([1, 0, -1], np.float32),
        "wdl": labels("value"),
    }
    if "reply" in heads:
        columns |= {"reply": labels("reply"), "has_reply": is_labelled("reply")}
    if "ownership" in heads:
        columns |= {name: labels(name) for name in ("ownership", "score")}
        columns["has_score"] = is_labelled("score")
    return columns


def _normalised(policies: NDArray[np.float32]) -> Any:
    """They are stored in float16, so their sums are a little off."""
    return policies / policies.sum(axis=1, keepdims=True)


def _write_array(
    archive: zipfile.ZipFile, name: str, length: int, chunks: Iterator[NDArray[Any]]
) -> None:
    first = next(chunks)
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (length, *first.shape[1:])}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        member.write(first.tobytes())
        for chunk in chunks:
            member.write(chunk.tobytes())


def _newest_samples(run: Run, last: int | None) -> tuple[Model, list[bytes], list[int]]:
    """The checkpoint's model, and its samples with the iteration of each, oldest first.

    A run that is training deletes old samples after each checkpoint, so this may have to try again.
    """
    for _ in range(_ATTEMPTS - 1):
        with suppress(InputError):
            return _read_samples(run, last)
    return _read_samples(run, last)


def _read_samples(run: Run, last: int | None) -> tuple[Model, list[bytes], list[int]]:
    checkpoint = run.folder / runs.CHECKPOINT
    is_version_1 = not checkpoint.exists() and (run.folder / runs.V1_CHECKPOINT).exists()
    if run.kind != "self-play" or not (is_version_1 or checkpoint.exists()):
        raise RunError(f"{run.folder} has no self-play samples")

    def read(path: Path) -> tuple[dict[str, Any], Any]:
        if is_version_1:
            return read_safetensors(path.with_suffix(".safetensors"))
        return runs.CHECKPOINT_FORMAT.read(path)

    notes, arrays = read(checkpoint)
    parts, size = notes["window"]
    if not size:
        raise RunError(f"{run.folder} has no self-play samples yet")
    window, numbers = run.folder / runs.WINDOW, [number for number, _ in parts]
    wanted = min(last or sys.maxsize, notes["tally"]["positions"])
    if keeps_all := stored_recipe(run).keep_samples:
        numbers[:0] = [n for n in range(numbers[0]) if (window / f"{n:06}.arrays").exists()]
    limit = wanted if keeps_all else min(wanted, size)
    samples: list[bytes] = []  # newest first, for now
    iterations: list[int] = []
    withdrawn = {each.number for each in Roll(run.folder).withdrawn()}
    while numbers and len(samples) < limit:
        number = numbers.pop()
        stored = read(window / f"{number:06}.arrays")[1]
        pairs = zip(samples_in(stored), sources_in(stored).tolist(), strict=True)
        part = [sample for sample, source in pairs if source not in withdrawn]
        samples += reversed(part)
        iterations += [number] * len(part)
    del samples[limit:], iterations[limit:]
    model = Model.from_bytes(arrays["best"].tobytes(), str(checkpoint))
    if not samples:
        raise RunError(f"{run.folder} has only samples that have been withdrawn")
    if len(samples) < wanted and not (withdrawn and keeps_all):
        _log.warning(
            "%s has only the newest %s of its %s samples; the setting keep_samples keeps them all",
            run.folder,
            f"{len(samples):,}",
            f"{notes['tally']['positions']:,}",
        )
    return model, samples[::-1], iterations[::-1]
