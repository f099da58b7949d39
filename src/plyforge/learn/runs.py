"""A training run's folder. Reading one needs no PyTorch, and is safe while it trains.

run.json        the format, the kind of run, the game and the settings; for a game of a user's,
                also `game_file`, its path from here
metrics.jsonl   an object for each iteration
best.onnx       the model to play with
models/         earlier models, named by their iteration
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plyforge.core.specs import parse_spec
from plyforge.errors import InputError
from plyforge.files import folder_lock, replacing, seen_from, user_path

FORMAT = 1
RUN_FILE, METRICS, BEST, MODELS = "run.json", "metrics.jsonl", "best.onnx", "models"
BEST_PATTERNS = "best.patterns"  # in place of BEST, in a run of Go's pattern model

# What a run of some kind would write over.
_CONTENTS = (
    *(METRICS, BEST, BEST_PATTERNS, MODELS),
    *("checkpoint.safetensors", "games.jsonl", "progress.png", "window"),
)

Metrics = dict[str, Any]

_FIGURE = re.compile(
    r"iteration|games|positions|steps|game_length|elo.*|.*(seconds|_loss|_accuracy)"
)


class RunError(InputError):
    """A folder that holds no training run, a damaged one, or another than was asked for."""


@dataclass(frozen=True)
class Run:
    """A training run. `kind` is such as "self-play" or "imitation", and `game` is a spec."""

    folder: Path
    kind: str
    game: str
    settings: Mapping[str, Any]

    def __fspath__(self) -> str:
        """So a run will do wherever its folder is wanted."""
        return str(self.folder)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def metrics(self) -> list[Metrics]:
        """What each iteration so far has recorded."""
        lines = list(read_lines(self.folder / METRICS))
        for number, line in enumerate(lines, 1):
            figures = (value for key, value in line.items() if _FIGURE.fullmatch(key))
            if not all(
                isinstance(value, int | float) and not abs(value) > 1e18 for value in figures
            ):
                raise RunError(f"{self.folder / METRICS} is damaged at line {number}")
        return lines

    @property
    def models(self) -> list[Path]:
        """The models that were kept along the way, oldest first."""
        return sorted((self.folder / MODELS).glob("*.onnx"))

    @property
    def model(self) -> Path | None:
        """The model that `zero:FOLDER` plays with, once there is one."""
        bests = [self.folder / BEST, self.folder / BEST_PATTERNS]
        return next(filter(Path.exists, [*bests, *reversed(self.models)]), None)

    def model_path(self, iteration: int) -> Path:
        return self.folder / MODELS / f"{iteration:06}.onnx"

    def save_settings(self) -> None:
        """Write `run.json`, which makes the folder a run."""
        fields = {"format": FORMAT, "kind": self.kind, "game": self.game, "settings": self.settings}
        if (source := parse_spec(self.game, kind_may_be_path=True).kind).lower().endswith(".py"):
            file = Path(source)
            fields["game_file"] = f"{seen_from(self.folder, file.parent)}/{file.name}"
        with replacing(self.folder / RUN_FILE) as stream:
            stream.write(json.dumps(fields, indent=2).encode() + b"\n")
        (self.folder / MODELS).mkdir(exist_ok=True)


def is_run(folder: Path) -> bool:
    return (folder / RUN_FILE).exists()


def read_run(folder: str | os.PathLike[str]) -> Run:
    """The run in a folder, which may still be training."""
    folder = user_path(folder)
    path = folder / RUN_FILE
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields["format"]) == FORMAT:
            game = _followed(str(fields["game"]), folder, fields.get("game_file"))
            return Run(folder, str(fields["kind"]), game, {**fields["settings"]})
    except (FileNotFoundError, NotADirectoryError):
        raise RunError(f"{folder} is not a training run: it has no {RUN_FILE}") from None
    except OSError as error:
        raise RunError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise RunError(f"{path} is damaged, or does not describe a training run") from None
    raise RunError(f"{path} has format {version}; this plyforge reads {FORMAT}")


def _followed(spec: str, folder: Path, game_file: str | None) -> str:
    """A game's spec, brought up to date if its file has moved together with the run."""
    if game_file is None or not os.path.isfile(file := folder / game_file):  # noqa: PTH113
        return spec
    source = str(file.parent.resolve() / file.name)
    return str(replace(parse_spec(spec, kind_may_be_path=True), kind=source))


@contextmanager
def lock_run(folder: Path) -> Iterator[Run | None]:
    """Keep other trainers out of a folder, and give the run that is already in it, if any."""
    if folder.is_dir() and not is_run(folder):
        held = sorted(p.name for p in folder.iterdir() if not p.name.startswith("."))
        if clashes := [name for name in held if name in _CONTENTS]:
            raise RunError(f"{folder} has no {RUN_FILE}, and training would overwrite {clashes[0]}")
    with folder_lock(folder, "trainer"):
        run = read_run(folder) if is_run(folder) else None
        for draft in [*folder.glob(".*.part"), *folder.glob("*/.*.part")] if run else []:
            draft.unlink()  # left by a kill
        yield run


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The objects in a journal. A last line that is still being written is left out."""
    if not path.exists():
        return
    with path.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            if line.strip():
                try:
                    yield {**json.loads(line)}
                except (ValueError, TypeError, RecursionError):
                    if line.endswith(b"\n"):
                        raise RunError(f"{path} is damaged at line {number}") from None


def append_lines(path: Path, objects: list[dict[str, Any]], after: int) -> int:
    """Add to a journal's first `after` bytes, in place of any others. Returns its new length.

    A checkpoint records that length, so lines that a kill left behind it are never counted twice.
    """
    with path.open("ab") as stream:
        if stream.tell() < after:
            raise RunError(f"{path} is damaged: it is shorter than the checkpoint says")
        stream.truncate(after)
        length = stream.write("".join(json.dumps(each) + "\n" for each in objects).encode())
        stream.flush()
        os.fsync(stream.fileno())
    return after + length
