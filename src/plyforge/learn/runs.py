"""A training run's folder. Reading one needs no PyTorch, and is safe while it trains.

run.json           the format, the kind of run, the game and the settings; for a user's game
                   also `game_file`, its path from here
metrics.jsonl      a line for each iteration
checkpoint.arrays  the state to resume from
progress.png       a plot of the metrics
best.onnx          the model to play with, or else best.patterns, or an .evaluation file
models/            earlier networks, named by their iteration
window/            self-play's replay buffer
games.jsonl        self-play's games
volunteers.sqlite  those who may send it games, and what they have sent
tensorboard/       the metrics again, if they were asked for in that form
evaluation-run/    the first four files of `nnue` and `tune`, if they share the folder with others
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plyforge.arrays import ArrayFormat, Arrays
from plyforge.core.specs import parse_spec
from plyforge.errors import InputError
from plyforge.files import replacing, seen_from, user_path

FORMAT = 2
CHECKPOINT_FORMAT = ArrayFormat("checkpoint", FORMAT, compressed=False)

RUN_FILE, METRICS, CHECKPOINT = "run.json", "metrics.jsonl", "checkpoint.arrays"
PLOT, MODELS, WINDOW, GAME_LOG = "progress.png", "models", "window", "games.jsonl"
BEST, BEST_PATTERNS = "best.onnx", "best.patterns"
EVALUATION_KIND, EVALUATION_SUBFOLDER = "evaluation", "evaluation-run"
V1_CHECKPOINT = "checkpoint.safetensors"
TENSORBOARD, VOLUNTEERS = "tensorboard", "volunteers.sqlite"

Metrics = dict[str, Any]

_NUMERIC_METRIC = re.compile(
    r"iteration|games|positions|steps|game_length|.*(elo.*|seconds|_loss|_accuracy|_share)"
)


class RunError(InputError):
    """A folder holds no training run, a damaged one, or a different one from that requested."""


@dataclass(frozen=True)
class Run:
    """A training run. `kind` is "self-play", "imitation", "alphago", "evaluation" or "forge".

    The later stages of `alphago` have their own names as kinds. `game` is a game's spec.
    """

    folder: Path
    kind: str
    game: str
    settings: Mapping[str, Any]

    def __fspath__(self) -> str:
        """This lets a run be passed wherever its folder is expected."""
        return str(self.folder)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def out(self) -> Path:
        """The folder that was given as `--out`."""
        return self.folder.parent if self.folder.name == EVALUATION_SUBFOLDER else self.folder

    @property
    def metrics(self) -> list[Metrics]:
        """The metrics of each iteration so far."""
        lines = list(read_lines(self.folder / METRICS))
        for number, line in enumerate(lines, 1):
            values = (line[key] for key in line if _NUMERIC_METRIC.fullmatch(key))
            if any(not isinstance(value, int | float) or abs(value) > 1e18 for value in values):
                raise RunError(f"{self.folder / METRICS} is damaged at line {number}")
        return lines

    @property
    def models(self) -> list[Path]:
        """The models that were kept along the way, oldest first."""
        return sorted((self.folder / MODELS).glob("*.onnx"))

    @property
    def model(self) -> Path | None:
        """The model or evaluation to play with, once there is one."""
        bests = [self.folder / BEST, self.folder / BEST_PATTERNS]
        if self.kind == EVALUATION_KIND:
            bests = [self.out / "nnue.evaluation", self.out / "tuned.evaluation"]
        return next(filter(Path.exists, [*bests, *reversed(self.models)]), None)

    def weights(self) -> Arrays:
        """The newest weights of a user's module, under the names that its `state_dict` has."""
        if "network" not in self.settings:
            raise RunError(f"{self.folder} does not train a network of yours")
        return users_weights(CHECKPOINT_FORMAT.read(self.folder / CHECKPOINT)[1])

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
        if self.kind != EVALUATION_KIND:
            (self.folder / MODELS).mkdir(exist_ok=True)


def users_weights(checkpoint: Arrays) -> Arrays:
    """Their moving average, if the run keeps one."""
    is_averaged = any(name.startswith("trainer/averaged/") for name in checkpoint)
    prefix = f"trainer/{'averaged' if is_averaged else 'network'}/module."
    return {n.removeprefix(prefix): a for n, a in checkpoint.items() if n.startswith(prefix)}


def is_run(folder: Path) -> bool:
    return (folder / RUN_FILE).exists()


def read_run(folder: str | os.PathLike[str]) -> Run:
    """The run in a folder, which may still be training."""
    folder = user_path(folder)
    path = folder / RUN_FILE
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields["format"]) in (1, FORMAT):
            game = _updated_spec(str(fields["game"]), folder, fields.get("game_file"))
            return Run(folder, str(fields["kind"]), game, {**fields["settings"]})
    except (FileNotFoundError, NotADirectoryError):
        raise RunError(f"{folder} is not a training run: it has no {RUN_FILE}") from None
    except OSError as error:
        raise RunError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise RunError(f"{path} is damaged, or does not describe a training run") from None
    raise RunError(f"{path} has format {version!r}; this plyforge reads up to {FORMAT}")


def _updated_spec(spec: str, folder: Path, game_file: str | None) -> str:
    """A game's spec, brought up to date if its file has moved together with the run."""
    if game_file is None or not os.path.isfile(file := folder / game_file):  # noqa: PTH113
        return spec
    source = str(file.parent.resolve() / file.name)
    return str(replace(parse_spec(spec, kind_may_be_path=True), kind=source))


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The objects in a JSON Lines log. A last line that is still being written is left out."""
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


def append_lines(path: Path, objects: list[dict[str, Any]], length: int) -> int:
    """Truncate a log to `length` bytes, append to it, and return its new length.

    A checkpoint records that length, so lines that were written after it are never counted twice.
    """
    with path.open("ab") as stream:
        if stream.tell() < length:
            raise RunError(f"{path} is damaged: it is shorter than the checkpoint says")
        stream.truncate(length)
        length += stream.write("".join(json.dumps(each) + "\n" for each in objects).encode())
        stream.flush()
        os.fsync(stream.fileno())
    return length
