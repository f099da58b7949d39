"""`plyforge nnue` and `plyforge tune`: rounds of playing games and learning from all of them."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import plyforge
from plyforge.arena.cluster import RayConnection
from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, user_path
from plyforge.games.catalog import as_game
from plyforge.jit import announcing
from plyforge.learn.budget import TimeBudget
from plyforge.learn.evaluation import tuning
from plyforge.learn.evaluation.datagen import QuickPlayer
from plyforge.learn.evaluation.game_store import Card, GameStore
from plyforge.learn.evaluation.jobs import FileJob, Producer, record_jobs, self_play_jobs
from plyforge.learn.evaluation.labels import UNTRAINED, LabelledGames
from plyforge.learn.evaluation.network import FloatNetwork, NnueShape
from plyforge.learn.evaluation.teacher import make_teacher
from plyforge.learn.evaluation.trainer import CHECKPOINT, NnueTrainer, gpu_named
from plyforge.learn.imitation.games import Paths, checked_paths
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.resume import lock_evaluation_run
from plyforge.learn.runs import EVALUATION_KIND, Metrics, Run
from plyforge.learn.settings import Count, PathText, RunOptions, Seed, options_of
from plyforge.nets.nnue.evaluation import (
    FILE_NAMES,
    Evaluation,
    feature_counts,
    find_evaluation,
    load_evaluation,
    terms_of,
)
from plyforge.nets.nnue.layers import MAX_WEIGHTS, MAX_WIDTH
from plyforge.protocols.client import ExternalEngine

_DEFAULT_GAMES = {"nnue": 40_000, "tune": 10_000}
# A core's time for a position, until it has been measured: once, and for each unit and epoch.
_SECONDS_TO_LABEL, _SECONDS_TO_TRAIN = 6e-6, 1e-8
_MIN_PLAYING_SECONDS = 1.0
_UNTRAINED_WIDTH = 32

_log = logging.getLogger("plyforge")

_WIDTHS = f"a multiple of 8 up to {MAX_WIDTH}"
_Width = Annotated[int, Field(ge=8, le=MAX_WIDTH, multiple_of=8, description=_WIDTHS)]


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(RunOptions):
    """Only `nnue` has those from `width` on."""

    games: Annotated[int, Field(ge=1, le=10**8)] | None
    rounds: Annotated[int, Field(ge=1, le=1000)]
    nodes: Annotated[int, Field(ge=1, le=2**62)]
    start_from: PathText
    records: list[PathText]
    cluster: str | None
    seed: Seed
    width: _Width | None = None
    epochs: Count | None = None
    teacher: str | None = None
    teacher_moves: Annotated[int, Field(ge=1, le=256)] | None = None
    alone: bool = False
    device: str = "cpu"


class NoTimeForAGame(OptionError):
    """The time ran out before there was anything to learn from."""


@dataclass(frozen=True)
class Learned:
    """The evaluation file that a run made, and the number of games that it learned from.

    The errors are mean squared errors on held-out games. `error_before` is that of the hand-written
    evaluation, and `error` that of the result. They are None if no game could be held out.
    """

    path: Path
    games: int
    error_before: float | None
    error: float | None


def train_nnue(
    game: Game | str,
    out: StrPath,
    *,
    games: int | None = None,
    rounds: int = 2,
    nodes: int = 120,
    start_from: StrPath = "best",
    teacher: str | None = None,
    teacher_moves: int = 12,
    records: Paths | None = None,
    width: int = 64,
    epochs: int = 4,
    alone: bool = False,
    minutes: float | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Learned:
    """Play until the folder `out` has so many games, and train a network on them.

    Each round's games are played with the last round's network, and the first's with `start_from`.
    Without `games` there are 40,000, or just those of the `records` if any are given.
    """
    return _train("nnue", game, out, locals())


def tune(
    game: Game | str,
    out: StrPath,
    *,
    games: int | None = None,
    rounds: int = 2,
    nodes: int = 120,
    start_from: StrPath = "best",
    records: Paths | None = None,
    minutes: float | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    seed: int = 0,
) -> Learned:
    """Fit the hand-written evaluation to the games in `out`, first playing any that it lacks.

    Without `games` there are 10,000, or just those of the `records` if any are given.
    """
    return _train("tune", game, out, locals())


def _train(command: str, game: Game | str, out: StrPath, given: dict[str, Any]) -> Learned:
    paths = [] if given["records"] is None else checked_paths(given["records"])
    options = options_of(EvaluationOptions, given | {"records": paths}, command)
    if options.games is None and not paths:
        options = replace(options, games=_DEFAULT_GAMES[command])
    budget, game, out = TimeBudget(options.minutes), as_game(game), user_path(out)
    game.require_no_chance(command)
    if not isinstance(game, CompiledGame):
        raise InputError(
            f"only a compiled game can learn an evaluation; {game.name} is plain Python"
        )
    if command == "nnue":
        _require_trainable(game, options)
    elif not terms_of(game):
        raise InputError(f"{game.name} has no weights to tune; chess, shogi and checkers have")
    initial = find_evaluation(game, options.start_from)
    if command == "nnue" and not (initial.layers or game.can_evaluate):
        # With no evaluation at all, each side would play the first move in its list over and over.
        untrained = FloatNetwork(
            NnueShape.of(game, _UNTRAINED_WIDTH), game.constants.evaluation_scale, options.seed
        )
        initial = replace(initial, layers=untrained.quantised(), made={UNTRAINED: True})
    with ExitStack() as stack:
        card, cluster = _card_of(game, options), None
        if options.cluster:
            cluster = RayConnection(options.cluster)
            stack.callback(cluster.close, [])
        folder = stack.enter_context(lock_evaluation_run(out))
        stack.enter_context(announcing(f"learning for {game.name}"))
        # Every setting may change. Each file of games says what game it holds, and is checked.
        run = Run(folder, EVALUATION_KIND, game.spec, {"command": command, **asdict(options)})
        loop = EvaluationLoop(run, budget, options, initial, card, cluster)
        loop.train()
        return loop.result()


def _require_trainable(game: CompiledGame, options: EvaluationOptions) -> None:
    """Refuse now what would fail only after the games were played."""
    if not feature_counts(game)[0]:
        raise InputError(
            f"no features could be inferred for {game.name}; list them in piece_features()"
        )
    shape = NnueShape.of(game, options.width or 0)
    if (weights := shape.bias * shape.width) > MAX_WEIGHTS:
        raise OptionError(f"a network may have {MAX_WEIGHTS:,} weights, not {weights:,}")
    shape.require_memory()
    if options.device != "auto":
        gpu_named(options.device)


def _card_of(game: CompiledGame, options: EvaluationOptions) -> Card:
    """How new games are made. A teacher is started once, to see that it can be."""
    card: Card = {"nodes": options.nodes, "seed": options.seed}
    if options.teacher is not None:
        with make_teacher(options.teacher, game, options.seed) as teacher:
            teacher.prepare()
            name = teacher.identity if isinstance(teacher, ExternalEngine) else teacher.name
        card |= {"teacher": options.teacher, "teacher_name": name}
        card["teacher_moves"] = options.teacher_moves
    return card


class EvaluationLoop(TrainingLoop):
    """An iteration is a round, which gets more games and then learns from all the games so far.

    The games, the latest evaluation and a network in training are files of their own, so the
    checkpoint has little else than the totals.
    """

    counters = ("games", "positions")

    def __init__(
        self,
        run: Run,
        budget: TimeBudget,
        options: EvaluationOptions,
        initial: Evaluation,
        card: Card,
        cluster: RayConnection | None,
    ) -> None:
        super().__init__(run, budget)
        self._game, self._options, self._initial = initial.game, options, initial
        self._card, self._cluster = card, cluster
        self._threads = options.threads or min(usable_cores(), MAX_THREADS)
        self._kind = "nnue" if run.settings["command"] == "nnue" else "tuned"
        self._path = run.out / FILE_NAMES[self._kind]
        names = ("width", "epochs", "seed") if self._kind == "nnue" else ()
        self._network_settings = {name: run.settings[name] for name in names}

    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        self._learn_seconds: float = notes.get("learn_seconds", 0.0)
        self._store = GameStore(self._game, self.run.out)
        self._latest = load_evaluation(self._game, self._path) if self._path.exists() else None
        if self._latest and not len(self._store):
            raise InputError(
                f"{self.run.out} lacks the games that {self._path.name} learned from, and it "
                f"would be replaced. Choose another folder; --from {self._path} starts from it."
            )

    def state(self) -> tuple[Notes, Arrays]:
        return {"learn_seconds": self._learn_seconds}, {}

    def iterate(self) -> Iterator[Metrics]:
        store, rounds, metrics = self._store, self._options.rounds, {}
        if paths := list(map(Path, self._options.records)):
            before, jobs = len(store), record_jobs(store, paths, self._card_now())
            seconds = self._produce(jobs, 1 if self._options.games is None else 1 / (rounds + 1))
            metrics = {"play_seconds": seconds} if len(store) > before else {}
        games = self._options.games or len(store)
        for number in range(1, rounds + 1):
            target = math.ceil(games * number / rounds)
            if target < min(len(store), games):
                continue  # an earlier call finished this round
            if len(store) < target:
                jobs = self_play_jobs(store, target, self._card_now())
                seconds = self._produce(jobs, 1 / (rounds - number + 1))
                metrics["play_seconds"] = metrics.get("play_seconds", 0.0) + seconds
            if not self._is_up_to_date():
                began = time.perf_counter()
                self._latest = self._learn()
                self._latest.save(self._path)
                metrics["learn_seconds"] = self._learn_seconds = time.perf_counter() - began
                if self._kind == "nnue":
                    (self.run.folder / CHECKPOINT).unlink(missing_ok=True)
            # The totals lag behind an evaluation that was saved just before a kill.
            if metrics or self.totals["games"] != len(store):
                yield (metrics := metrics | self._count_and_measure())
                self.log_progress("Learning", number / rounds, metrics)
                if self.budget.should_stop():
                    return
            metrics = {}

    def result(self) -> Learned:
        assert self._latest is not None
        made = self._latest.made
        return Learned(self._path, len(self._store), made["error_before"], made["error"])

    def _is_up_to_date(self) -> bool:
        if self._latest is None or self._latest.stands_alone != self._options.alone:
            return False
        wanted = {"games": len(self._store), "sources": self._store.sources()}
        return (wanted | self._network_settings).items() <= self._latest.made.items()

    def _count_and_measure(self) -> Metrics:
        result = self.result()
        self.totals |= {"games": result.games, "positions": self._store.positions}
        losses = {"baseline_loss": result.error_before, "held_out_loss": result.error}
        return losses if result.error is not None else {}

    def _card_now(self) -> Card:
        if self._latest is None:
            is_untrained = UNTRAINED in self._initial.made
            name = UNTRAINED if is_untrained else Path(self._options.start_from).name
            return {"player": name} | self._card
        return {"player": f"{self._kind} from {self._latest.made.get('games')} games"} | self._card

    def _produce(self, jobs: Iterable[FileJob], time_share: float) -> float:
        """Run the jobs, but leave time to learn from their games. Returns the seconds used."""
        store, evaluation = self._store, self._latest or self._initial
        QuickPlayer(evaluation, 1, 0, np.zeros(1, np.int64)).play()  # compiles the search
        began, budget = time.perf_counter(), self.budget.share(time_share)
        reported, pace = len(store), self._seconds_per_position()
        seconds_to_learn = pace * store.positions

        def seconds_left() -> float:
            nonlocal reported, seconds_to_learn
            if reported != (reported := len(store)):
                seconds_to_learn = pace * store.positions
                wanted = self._options.games
                _log.info(
                    f"Played {reported:,} of {wanted:,} games"
                    if wanted
                    else f"Read {reported:,} games"
                )
            at_least = began + min(budget.seconds, _MIN_PLAYING_SECONDS) - time.perf_counter()
            return max(budget.seconds_left - seconds_to_learn, at_least)

        Producer(evaluation, self._threads, self._cluster).fill(store, jobs, seconds_left)
        if not len(store):
            raise NoTimeForAGame(
                "no game was finished in the time; allow more minutes or less search"
            )
        return time.perf_counter() - began

    def _seconds_per_position(self) -> float:
        """How long learning takes, as last measured."""
        if self._learn_seconds and self.totals["positions"]:
            return float(self._learn_seconds / self.totals["positions"])
        units = (self._options.width or 0) * (self._options.epochs or 0)
        return (_SECONDS_TO_LABEL + _SECONDS_TO_TRAIN * units) / self._threads

    def _learn(self) -> Evaluation:
        game, store, options = self._game, self._store, self._options
        # A teacher's positions have no hanging piece, so they would spoil the terms for threats.
        data = LabelledGames(store, uses_teachers=self._kind == "nnue")
        made: dict[str, Any] = {
            "by": f"plyforge {plyforge.__version__}",
            "games": len(store),
            "sources": store.sources(),
            "scale": round(data.scale),
        }
        terms, weights = terms_of(game), (self._latest or self._initial).weights
        if terms and not data.is_taught:
            _log.info(f"Tuning {len(terms):,} weights on {len(store):,} games")
            weights = tuning.tune_weights(data, terms.table() if weights is None else weights)
        if self._kind == "nnue":
            settings = self._network_settings
            trainer = NnueTrainer(
                self.run.folder, threads=self._threads, device=options.device, **settings
            )
            return trainer.train(
                data, Evaluation(game, weights, None, made | settings, options.alone)
            )
        made["error_before"] = tuning.held_out_error(data, terms.table())
        made["error"] = tuning.held_out_error(data, weights)
        return Evaluation(game, weights, None, made)
