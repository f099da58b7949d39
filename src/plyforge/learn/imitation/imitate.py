"""From a pile of records to a model: the run's settings, reading, and choosing a learner."""

import contextlib
import logging
import math
import os
import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.options import Options, unknown
from plyforge.core.text import counted
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import OptionError
from plyforge.files import seen_from, user_path
from plyforge.games.catalog import as_game
from plyforge.games.encodings import encoding_of, encodings_of
from plyforge.learn.imitation.dataset import GameDataset
from plyforge.learn.imitation.games import Paths, checked_paths, is_go
from plyforge.learn.needs import require_pytorch
from plyforge.learn.runs import MODELS, RUN_FILE, Run, RunError, is_run, lock_run
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model
from plyforge.players.zero import model_path

if TYPE_CHECKING:
    from plyforge.learn.imitation.course import Course
    from plyforge.nets.network import Network

PATTERNS = "patterns"
CORPUS = "games.sqlite"
USUAL_MINUTES = 10.0

_log = logging.getLogger("plyforge")
_KIND = "imitation"
_READING_SHARE, _LEAST_READING_SECONDS = 1 / 3, 2.0
_SECONDS_A_LINE = 5.0
_MOST = {"blocks": 100, "channels": 1024, "threads": MAX_THREADS}
_FILES = ("files", "teacher", "from")  # the settings that name them
_TAUGHT_HEADS = ("value", "score", "ownership")
_PATTERN_PASSES = 2  # in a third, patterns that occur once would be taken for common


@dataclass(frozen=True)
class Imitation:
    """A run so far. `top1` is the model's on the held-out games, or None if there are none.

    `games` counts those too, `skipped` counts the bad games by reason, and `positions` is how many
    were learnt from. A run is `complete` once its budget is spent.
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
) -> Imitation:
    """Learn to predict the moves in `files`, or resume the run that is in the folder `out`.

    An interrupted run that is given the same `minutes` uses what is left of them. `positions`
    counts from the run's start. `model` is one of the game's encodings, or in Go "patterns". A
    `teacher` is a model whose estimates replace the games' results as labels. `start_from` is a
    model or a run whose weights a new run begins with.
    """
    require_pytorch()
    from plyforge.learn.imitation.course import Budget, Course

    game = as_game(game)
    given = {"blocks": blocks, "channels": channels, "seed": seed, "threads": threads}
    check_numbers("imitate", given)
    paths, budget = checked_paths(files), Budget(minutes, positions)
    folder = user_path(out)
    parent = None if start_from is None else model_path(os.fspath(start_from), game)
    asked: dict[str, Any] = {
        "files": [seen_from(folder, path) for path in paths],
        "model": _checked_model(game, model),
        "teacher": teacher and seen_from(folder, teacher),
        "from": parent and seen_from(folder, parent),
        **{"blocks": blocks, "channels": channels, "seed": seed},
    }
    assert isinstance(game, CompiledGame)  # or it would have no models
    if model == PATTERNS and (teacher or blocks or channels or start_from):
        raise OptionError(
            "the pattern model has no teacher, blocks, channels or model to start from"
        )
    if parent and not is_run(folder):
        asked |= _inherited(read_model(parent), game, asked)
    with lock_run(folder) as earlier:
        run = resumed(Run(folder, _KIND, game.spec, asked), earlier, asdict(budget))
        run = replace(run, settings={"model": _usual_model(game), **run.settings})
        course = Course(run.folder, Budget(**run.settings["budget"]), stop)
        if earlier and minutes and (course.is_complete or minutes != _minutes_of(earlier)):
            course.renew()
        with contextlib.closing(GameDataset(run.folder / CORPUS, game)) as corpus:
            return _Sitting(run, corpus, course, paths, threads or usable_cores(), device).finish()


def _inherited(parent: Model, game: Game, asked: Mapping[str, Any]) -> dict[str, Any]:
    """What a model to start from decides. Its inputs may give way to others of the same shape."""
    from plyforge.learn.network.export import from_model

    theirs, shape = parent.encoding_for(game), from_model(parent).shape
    ours = encoding_of(game, asked["model"] or theirs.name)
    name = (ours if (ours.planes, ours.extras) == (theirs.planes, theirs.extras) else theirs).name
    if not shape.pooling:
        raise OptionError(f"{parent.name} has no global pooling, which imitate's networks have")
    decided = {"model": name, "blocks": shape.blocks, "channels": shape.channels}
    for setting, value in decided.items():
        if asked[setting] not in (None, value):
            raise OptionError(f"{parent.name} has {setting} {value}, not {asked[setting]}")
    return decided | {"parent": parent.card.made}


def _minutes_of(run: Run) -> object:
    return run.settings.get("budget", {}).get("minutes")


def check_numbers(command: str, given: Mapping[str, int | None]) -> None:
    options = Options(command, {name: n for name, n in given.items() if n is not None})
    for name in options.given:
        options.take(name, 0, low=0 if name == "seed" else 1, high=_MOST.get(name))


def _checked_model(game: Game, model: str | None) -> str | None:
    names = [*encodings_of(game), *([PATTERNS] if is_go(game) else [])]
    if model is not None and model not in names:
        raise unknown(f"model of {game.name}", model, names)
    return model


def resumed(asked: Run, earlier: Run | None, budget: Mapping[str, Any]) -> Run:
    """The run to go on with. A setting that is None is the earlier run's. The budget may change."""
    settings = {name: value for name, value in asked.settings.items() if value is not None}
    if earlier is not None:
        had = {"kind": earlier.kind, "game": earlier.game, **earlier.settings}
        for name, value in ({"kind": asked.kind, "game": asked.game} | settings).items():
            old = had.get(name, value)
            if old != value and not (name in _FILES and _have_moved(asked.folder, old, value)):
                raise RunError(
                    f"{asked.folder} holds a run with {name} {old}, not {value}; "
                    "ask for the same to resume it, or choose another folder"
                )
        settings = {**earlier.settings, **settings}
    if any(budget.values()):
        settings["budget"] = dict(budget)
    usual = {"seed": secrets.randbits(31), "budget": {"minutes": USUAL_MINUTES}}
    return replace(asked, settings=usual | settings)


def _have_moved(folder: Path, old: Any, new: Any) -> bool:
    """Whether the run or its files have moved: they keep their names, and left nothing behind."""
    before, after = ([folder / str(file) for file in _listed(files)] for files in (old, new))
    return len(before) == len(after) and all(
        one == other or (one.name == other.name and not one.exists())
        for one, other in zip(before, after, strict=True)
    )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


class _Sitting:
    """One go at a run, from where the last one stopped."""

    def __init__(
        self,
        run: Run,
        corpus: GameDataset,
        course: "Course",
        paths: Sequence[Path],
        threads: int,
        device: str,
    ) -> None:
        self.run, self.corpus, self.course, self.paths = run, corpus, course, paths
        self.threads, self.device = threads, device
        self.game: CompiledGame = corpus.game

    def finish(self) -> Imitation:
        if self.course.is_complete:
            _log.info("The run has spent its budget. Give it more minutes or positions to go on.")
        elif self.run.settings["model"] == PATTERNS:
            self._teach_patterns()
        else:
            self._teach_network()
        corpus, spent, model = self.corpus, self.course.spent, self.run.model
        if model is None:
            raise RunError(f"{self.run.folder} has lost its model; a larger budget will remake it")
        counts = corpus.games, corpus.held_out.games, dict(corpus.skips.counts), spent.positions
        top1, is_complete = spent.figures.get("top1"), self.course.is_complete
        return Imitation(model, *counts, top1, spent.seconds, is_complete)

    def _teach_patterns(self) -> None:
        from plyforge.learn.imitation.go_patterns import PatternLearner

        self._read(any_size=True)
        if (budget := self.course.budget).positions is None:
            enough = _PATTERN_PASSES * self.corpus.learning.positions
            self.course.budget = replace(budget, positions=enough)
        self.course.take(PatternLearner(self.run, self.corpus, self._provenance()))

    def _teach_network(self) -> None:
        from plyforge.learn.imitation import network
        from plyforge.learn.network.devices import choose_device, using_threads

        choose_device(self.device)  # a mistake should not wait for the reading
        settings = self.run.settings
        encoding = encoding_of(self.game, settings["model"])
        teacher = self._teacher()
        self._read(any_size=False)
        positions = self.corpus.learning.positions if self.corpus.has_read(self.paths) else math.inf
        size = network.size_for(encoding, self.course.budget, positions, self.threads, self.device)
        usual = {"blocks": size[0], "channels": size[1]}
        run = self.run = replace(self.run, settings={**usual, **settings})
        run.save_settings()
        blocks = counted(run.settings["blocks"], "block")
        _log.info("The network has %s of %d channels.", blocks, run.settings["channels"])
        syllabus = network.Syllabus(self.corpus, encoding, teacher)
        made = self._provenance(teacher)
        with using_threads(self.threads):
            self.course.take(network.NetworkLearner(run, self.game, syllabus, made, self.device))

    def _teacher(self) -> "Network | None":
        from plyforge.nets.network import Network

        if (path := self.run.settings.get("teacher")) is None:
            return None
        teacher = Network(
            read_model(self.run.folder / path), self.game, self.threads, precision="auto"
        )
        if set(teacher.heads).isdisjoint(_TAUGHT_HEADS):
            raise OptionError(f"the teacher {path} has only a policy, which is learnt from people")
        return teacher

    def _read(self, any_size: bool) -> None:
        course, corpus = self.course, self.corpus
        course.excuse()
        start, line_due = course.seconds, None
        deadline = start + max(_READING_SHARE * (course.deadline - start), _LEAST_READING_SECONDS)

        def goes_on() -> bool:
            nonlocal line_due
            if line_due is None:  # the first game may have compiled the rules
                course.excuse()
                line_due = start
            if course.seconds >= line_due + _SECONDS_A_LINE:
                _log.info("Reading: %s games", f"{corpus.games:,}")
                line_due = course.seconds
            return course.seconds < deadline and not course.stop.is_set()

        self.run.save_settings()
        corpus.read(self.paths, any_size, goes_on)
        if corpus.games == 0:
            self._abandon()
            raise corpus.skips.nothing_left()
        rest = "" if corpus.has_read(self.paths) else " There was no time to read the rest."
        counts = (f"{count:,}" for count in (corpus.games, corpus.held_out.games))
        _log.info("Read %s games, and held out %s.%s", *counts, rest)
        for line in corpus.skips.lines():
            _log.warning(line)

    def _abandon(self) -> None:
        """Leave the folder free for a run on other files."""
        self.corpus.close()
        for name in (CORPUS, RUN_FILE):
            (self.run.folder / name).unlink()
        (self.run.folder / MODELS).rmdir()

    def _provenance(self, teacher: "Network | None" = None) -> dict[str, Any]:
        settings = self.run.settings
        made = {
            "by": "imitate",
            "files": [Path(file).name for file in settings["files"]],
            "games": self.corpus.learning.games,
            "seed": settings["seed"],
            "policy_labels": "the recorded moves",
        }
        if "parent" in settings:
            made["from"] = settings["parent"]
        if teacher is not None:
            heads = [head for head in _TAUGHT_HEADS if head in teacher.heads]
            credit = {"file": Path(settings["teacher"]).name, "made": teacher.model.card.made}
            made |= {"model_labelled": heads, "teacher": credit}
        return made


def _usual_model(game: Game) -> str:
    return "48-planes" if is_go(game) else next(iter(encodings_of(game)))
