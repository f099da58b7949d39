"""`plyforge imitate`: the run's settings, reading the records, and choosing a learner."""

import logging
import math
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.options import unknown
from plyforge.core.text import ProgressLog, counted
from plyforge.core.threads import usable_cores
from plyforge.errors import OptionError
from plyforge.files import seen_from, user_path
from plyforge.games.catalog import as_game
from plyforge.games.encodings import encoding_of, encodings_of
from plyforge.learn.budget import TimeBudget
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.learn.imitation.examples import BatchMaker
from plyforge.learn.imitation.games import Paths, checked_paths, imitation_hooks
from plyforge.learn.network import require_pytorch
from plyforge.learn.resume import discard_run, has_network_run, lock_run
from plyforge.learn.runs import Metrics, Run, RunError
from plyforge.learn.schedule import Learner, ScheduledLoop, scheduled_run
from plyforge.learn.settings import Count, FiniteMinutes, PathText, RunOptions, options_of
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.players.zero import model_path

PATTERNS = "patterns"
DATASET = "games.sqlite"

_READING_SHARE, _MIN_READING_SECONDS = 1 / 3, 2.0
_TEACHER_HEADS = ("value", "score", "ownership")
_PATTERN_EPOCHS = 2  # in a third, a pattern that occurs only once would count as a common one

_log = logging.getLogger("plyforge")


@dataclass(frozen=True, kw_only=True)
class ImitationOptions(RunOptions):
    """None leaves a choice to the run that is being resumed, or else to the default."""

    minutes: FiniteMinutes | None = None
    positions: Count | None = None
    model: str | None = None
    teacher: PathText | None = None
    distil: bool = False
    start_from: PathText | None = None
    blocks: Annotated[int, Field(ge=1, le=100)] | None = None
    channels: Annotated[int, Field(ge=1, le=1024)] | None = None
    device: str = "auto"


@dataclass(frozen=True)
class Imitation:
    """The result so far. `top1` is the accuracy on the held-out games, or None if there are none.

    `games` includes the held-out games, `skipped` counts the bad games by reason, and `positions`
    is the number trained on. A run is `complete` once it has reached its limit.
    """

    model: Path
    games: int
    held_out_games: int
    skipped: Mapping[str, int]
    positions: int
    top1: float | None
    seconds: float
    complete: bool

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"model": str(self.model), "seconds": round(self.seconds, 1)}


def imitate(
    game: Game | str,
    files: Paths,
    out: str | os.PathLike[str],
    *,
    minutes: float | None = None,
    positions: int | None = None,
    model: str | None = None,
    teacher: str | os.PathLike[str] | None = None,
    start_from: str | os.PathLike[str] | None = None,
    blocks: int | None = None,
    channels: int | None = None,
    threads: int | None = None,
    device: str = "auto",
    seed: int | None = None,
    stop: threading.Event | None = None,
    distil: bool = False,
) -> Imitation:
    """Learn to predict the moves in `files`, or resume the run that is in the folder `out`.

    `minutes` limits this call, and `positions` the whole run. `model` is one of the game's
    encodings, or in Go "patterns". A `teacher` is a model whose outputs replace the games' results
    as labels, and with `distil` their moves too. `start_from` is a model or a run whose weights a
    new run begins with.
    """
    options = options_of(ImitationOptions, locals(), "imitate")
    budget = TimeBudget(options.minutes, stop or threading.Event())
    require_pytorch()
    game, paths = as_game(game), checked_paths(files)
    game.require_no_chance("imitate")
    with open_imitation(game, paths, user_path(out), options, budget) as loop:
        lines: list[Metrics] = []
        loop.train(lines.append)
        if not lines:
            _log.info("The run has spent its budget. Give it more minutes or positions to go on.")
        return loop.result()


@contextmanager
def open_imitation(
    game: Game, paths: list[Path], folder: Path, options: ImitationOptions, budget: TimeBudget
) -> Iterator["ImitationLoop"]:
    """Lock the run's folder and settle its settings. The loop is usable within the block."""
    from plyforge.learn.network.devices import using_threads

    requested = Run(folder, "imitation", game.spec, _requested(game, paths, folder, options))
    assert isinstance(game, CompiledGame)  # or it would have no encodings
    default_model = game.description.imitation_encoding or encoding_of(game).name
    threads = options.threads or usable_cores()
    with lock_run(folder) as stored, using_threads(threads):
        if options.distil and stored is not None and "distil" not in stored.settings:
            raise RunError(f"{folder} holds a run without distil; choose another folder")
        run = scheduled_run(requested, stored, options.minutes, options.positions)
        run = replace(run, settings={"model": default_model, **run.settings})
        with closing(GameDataset(folder / DATASET, game)) as dataset:
            yield ImitationLoop(run, budget, dataset, paths, threads, options.device)


def _requested(
    game: Game, paths: list[Path], folder: Path, options: ImitationOptions
) -> dict[str, Any]:
    """The options as `run.json` stores them."""
    models = [*encodings_of(game), *([PATTERNS] if game.description.has_patterns else [])]
    if options.model is not None and options.model not in models:
        raise unknown(f"model of {game.name}", options.model, models)
    parent = None if options.start_from is None else model_path(options.start_from, game)
    settings: dict[str, Any] = {
        "files": [seen_from(folder, path) for path in paths],
        "model": options.model,
        "teacher": options.teacher and seen_from(folder, options.teacher),
        "distil": options.distil or None,
        "from": parent and seen_from(folder, parent),
        "blocks": options.blocks,
        "channels": options.channels,
        "seed": options.seed,
    }
    if options.distil and not (options.teacher or has_network_run(folder)):
        raise OptionError("distil needs a teacher, whose outputs the network is to learn")
    for_network = options.teacher or options.blocks or options.channels or parent
    if options.model == PATTERNS and for_network:
        raise OptionError(
            "the pattern model has no teacher, blocks, channels or model to start from"
        )
    if parent and not has_network_run(folder):
        settings |= _inherited(read_model(parent), game, settings)
    return settings


def _inherited(parent: Model, game: Game, requested: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a parent model decides. Only an encoding of the same shape may differ."""
    from plyforge.learn.network.export import from_model

    theirs, shape = parent.encoding_for(game), from_model(parent).shape
    ours = encoding_of(game, requested["model"] or theirs.name)
    name = (ours if (ours.planes, ours.extras) == (theirs.planes, theirs.extras) else theirs).name
    if not shape.pooling:
        raise OptionError(f"{parent.name} has no global pooling, which imitate's networks have")
    decided = {"model": name, "blocks": shape.blocks, "channels": shape.channels}
    for setting, value in decided.items():
        if requested[setting] not in (None, value):
            raise OptionError(f"{parent.name} has {setting} {value}, not {requested[setting]}")
    return decided | {"parent": parent.card.made}


class ImitationLoop(ScheduledLoop):
    """Reads any records that are not yet in the dataset, and then trains on it."""

    def __init__(
        self,
        run: Run,
        budget: TimeBudget,
        dataset: GameDataset,
        paths: list[Path],
        threads: int,
        device: str,
    ) -> None:
        super().__init__(run, budget, "Learning", self._choose_learner)
        self._game, self._dataset, self._paths = dataset.game, dataset, paths
        self._threads, self._device = threads, device
        self._distils = "distil" in run.settings

    def _choose_learner(self) -> Learner:
        if self.run.settings["model"] != PATTERNS:
            return self._network_learner()
        self._read_records(any_size=True)
        if self.max_positions == math.inf:
            self.max_positions = _PATTERN_EPOCHS * self._dataset.training.positions
        make = imitation_hooks(self._game).pattern_learner
        assert make is not None
        return make(self.run, self._dataset, self._provenance())

    def result(self) -> Imitation:
        if (model := self.run.model) is None:
            raise RunError(f"{self.run.folder} has lost its model; a larger budget will remake it")
        return Imitation(
            model=model,
            games=self._dataset.games,
            held_out_games=self._dataset.held_out.games,
            skipped=dict(self._dataset.skipped.counts),
            positions=self.totals["positions"],
            top1=self.figures.get("top1"),
            seconds=self.totals["seconds"],
            complete=self.progress >= 1,
        )

    def summary(self) -> Metrics:
        return self.result().to_json()

    def _network_learner(self) -> Learner:
        from plyforge.learn.imitation.network import NetworkLearner, default_size
        from plyforge.learn.network.devices import choose_device

        # A mistake in any of these should be reported before the long read.
        device, teacher = choose_device(self._device), self._load_teacher()
        dataset, encoding = self._dataset, encoding_of(self._game, self.run.settings["model"])
        self._read_records(any_size=False)
        is_read = dataset.has_read(self._paths)
        blocks, channels = default_size(
            encoding,
            seconds=self.budget.seconds,
            max_positions=self.max_positions,
            dataset_positions=dataset.training.positions if is_read else math.inf,
            threads=self._threads,
            device=device,
        )
        settings = {"blocks": blocks, "channels": channels, **self.run.settings}
        self.run = replace(self.run, settings=settings)
        depth = counted(settings["blocks"], "block")
        _log.info("The network has %s of %d channels.", depth, settings["channels"])
        batches = BatchMaker(encoding, teacher, distils=self._distils)
        return NetworkLearner(self.run, dataset, batches, self._provenance(teacher), self._device)

    def _load_teacher(self) -> Network | None:
        if (path := self.run.settings.get("teacher")) is None:
            return None
        model = read_model(self.run.folder / path)
        teacher = Network(model, self._game, self._threads, precision="auto")
        if set(teacher.heads).isdisjoint(_TEACHER_HEADS) and not self._distils:
            raise OptionError(f"the teacher {path} has only a policy, which only distil learns")
        ours = encoding_of(self._game, self.run.settings["model"])
        if self._distils and teacher.encoding.policy_size != ours.policy_size:
            raise OptionError(
                f"the teacher {path} numbers its moves in another way than {ours.name}"
            )
        return teacher

    def _read_records(self, any_size: bool) -> None:
        dataset, progress = self._dataset, ProgressLog()
        timer: TimeBudget | None = None

        def should_continue() -> bool:
            nonlocal timer
            # The timer starts after the first game, which may have compiled the rules.
            timer = timer or self.budget.share(_READING_SHARE, at_least=_MIN_READING_SECONDS)
            progress.update("Reading: %s games", f"{dataset.games:,}")
            return not timer.should_stop()

        self.run.save_settings()  # they say which files the dataset holds
        dataset.read(self._paths, any_size, should_continue)
        if dataset.games == 0:
            dataset.close()
            dataset.path.unlink()
            discard_run(self.run.folder)
            raise dataset.skipped.nothing_left()
        rest = "" if dataset.has_read(self._paths) else " There was no time to read the rest."
        _log.info(f"Read {dataset.games:,} games, and held out {dataset.held_out.games:,}.{rest}")
        for line in dataset.skipped.lines():
            _log.warning(line)

    def _provenance(self, teacher: Network | None = None) -> dict[str, Any]:
        """What the model's card says about how it was made."""
        settings = self.run.settings
        made = {
            "by": "imitate",
            "files": [Path(file).name for file in settings["files"]],
            "games": self._dataset.training.games,
            "seed": settings["seed"],
            "policy_labels": "the teacher's policy" if self._distils else "the recorded moves",
        }
        if "parent" in settings:
            made["from"] = settings["parent"]
        if teacher is not None:
            heads = ["policy"] * self._distils + [h for h in _TEACHER_HEADS if h in teacher.heads]
            credit = {"file": Path(settings["teacher"]).name, "made": teacher.model.card.made}
            made |= {"model_labelled": heads, "teacher": credit}
        return made
