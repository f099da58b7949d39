"""`plyforge nnue` and `plyforge tune`: rounds of playing games and learning from all of them."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import plyforge
from plyforge.arrays import Arrays
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.files import StrPath, user_path
from plyforge.games.catalog import as_game
from plyforge.jit import announcing
from plyforge.learn.budget import TimeBudget
from plyforge.learn.evaluation import nnue, tuning
from plyforge.learn.evaluation.datagen import play_games
from plyforge.learn.evaluation.game_store import GameStore
from plyforge.learn.evaluation.labels import LabelledGames, label_games
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.resume import lock_evaluation_run
from plyforge.learn.runs import EVALUATION_KIND, Metrics, Run
from plyforge.learn.settings import Count, PathText, RunOptions, Seed, options_of
from plyforge.nets.nnue.evaluation import (
    DEFAULT_WIDTH,
    FILE_NAMES,
    Evaluation,
    feature_counts,
    find_evaluation,
    load_evaluation,
    terms_of,
)
from plyforge.nets.nnue.evaluator import MAX_WIDTH

# Learning from a position takes about as long as a search with this node limit, in chess.
_LEARNING_COST_IN_NODES = 20
_MIN_PLAYING_SECONDS = 1.0

_log = logging.getLogger("plyforge")

_WIDTHS = f"a multiple of 8 up to {MAX_WIDTH}"
_Width = Annotated[int, Field(ge=8, le=MAX_WIDTH, multiple_of=8, description=_WIDTHS)]


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(RunOptions):
    """Only `nnue` has a `width` and `epochs`."""

    games: Annotated[int, Field(ge=1, le=10**8)]
    rounds: Annotated[int, Field(ge=1, le=1000)]
    nodes: Annotated[int, Field(ge=1, le=2**62)]
    start_from: PathText
    seed: Seed
    width: _Width | None = None
    epochs: Count | None = None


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
    games: int = 40_000,
    rounds: int = 2,
    nodes: int = 120,
    start_from: StrPath = "best",
    width: int = DEFAULT_WIDTH,
    epochs: int = 4,
    minutes: float | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Learned:
    """Play until the folder `out` has so many games, and train a network on them.

    Each round's games are played with the last round's network, and the first's with `start_from`.
    """
    return _train("nnue", game, out, options_of(EvaluationOptions, locals(), "nnue"))


def tune(
    game: Game | str,
    out: StrPath,
    *,
    games: int = 10_000,
    rounds: int = 2,
    nodes: int = 120,
    start_from: StrPath = "best",
    minutes: float | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Learned:
    """Fit the hand-written evaluation to the games in `out`, first playing any that it lacks."""
    return _train("tune", game, out, options_of(EvaluationOptions, locals(), "tune"))


def _train(command: str, game: Game | str, out: StrPath, options: EvaluationOptions) -> Learned:
    budget, game, out = TimeBudget(options.minutes), as_game(game), user_path(out)
    game.require_no_chance(command)
    if not isinstance(game, CompiledGame):
        raise InputError(
            f"only a compiled game can learn an evaluation; {game.name} is plain Python"
        )
    if command == "nnue" and not feature_counts(game)[0]:
        raise InputError(f"{game.name} lists no features: a network needs piece_features()")
    if command == "tune" and not terms_of(game):
        raise InputError(f"{game.name} has no weights to tune; chess, shogi and checkers have")
    initial = find_evaluation(game, options.start_from)
    with lock_evaluation_run(out) as folder, announcing(f"learning for {game.name}"):
        # Every setting may change. Each file of games says what game it holds, and is checked.
        run = Run(folder, EVALUATION_KIND, game.spec, {"command": command, **asdict(options)})
        loop = EvaluationLoop(run, budget, options, initial)
        loop.train()
        return loop.result()


class EvaluationLoop(TrainingLoop):
    """An iteration is a round, which plays games and then learns from all the games so far.

    The games and the latest evaluation are files of their own, so the checkpoint has little else
    than the totals.
    """

    counters = ("games", "positions")

    def __init__(
        self, run: Run, budget: TimeBudget, options: EvaluationOptions, initial: Evaluation
    ) -> None:
        super().__init__(run, budget)
        self._game, self._options, self._initial = initial.game, options, initial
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
        games, rounds = self._options.games, self._options.rounds
        for number in range(1, rounds + 1):
            target, metrics = math.ceil(games * number / rounds), {}
            if target < min(len(self._store), games):
                continue  # an earlier call finished this round
            if len(self._store) < target:
                metrics["play_seconds"] = self._play(target, 1 / (rounds - number + 1))
            if not self._is_up_to_date():
                began = time.perf_counter()
                self._latest = self._learn()
                self._latest.save(self._path)
                metrics["learn_seconds"] = self._learn_seconds = time.perf_counter() - began
            # The totals lag behind an evaluation that was saved just before a kill.
            if metrics or self.totals["games"] != len(self._store):
                yield (metrics := metrics | self._count_and_measure())
                self.log_progress("Learning", number / rounds, metrics)
                if self.budget.should_stop():
                    return

    def result(self) -> Learned:
        assert self._latest is not None
        made = self._latest.made
        return Learned(self._path, len(self._store), made["error_before"], made["error"])

    def _is_up_to_date(self) -> bool:
        wanted = {"games": len(self._store), "sources": self._store.sources()}
        wanted |= self._network_settings
        return self._latest is not None and wanted.items() <= self._latest.made.items()

    def _count_and_measure(self) -> Metrics:
        result = self.result()
        self.totals |= {"games": result.games, "positions": self._store.positions}
        losses = {"baseline_loss": result.error_before, "held_out_loss": result.error}
        return losses if result.error is not None else {}

    def _play(self, target: int, time_share: float) -> float:
        """Play until there are `target` games or it is time to learn. Returns the seconds used."""
        store, options, latest = self._store, self._options, self._latest
        evaluator, reported = (latest or self._initial).evaluator(), -1
        player = Path(options.start_from).name
        if latest:
            player = f"{self._kind} from {latest.made.get('games')} games"
        play_games(self._game, evaluator, 1, 1, 0, np.zeros(1, np.int64))  # compiles the search

        def report() -> None:
            nonlocal reported
            if reported != (reported := len(store)):
                _log.info(f"Played {reported:,} of {options.games:,} games")

        card = {"player": player, "nodes": options.nodes, "seed": options.seed}
        began = time.perf_counter()
        deadline = began + self._playing_seconds(self.budget.share(time_share))
        store.play(target, evaluator, card, self._threads, deadline, report)
        report()
        if not len(store):
            raise OptionError("no game was finished in the time; allow more minutes or fewer nodes")
        return time.perf_counter() - began

    def _playing_seconds(self, budget: TimeBudget) -> float:
        """Leave time to learn from the old games, as last measured, and from the new ones."""
        learning_per_second = self._threads * _LEARNING_COST_IN_NODES / self._options.nodes
        seconds = (budget.seconds_left - self._learn_seconds) / (1 + learning_per_second)
        return max(seconds, min(budget.seconds, _MIN_PLAYING_SECONDS))

    def _learn(self) -> Evaluation:
        game, store = self._game, self._store
        data = label_games(game, store.games())
        made: dict[str, Any] = {
            "by": f"plyforge {plyforge.__version__}",
            "games": len(store),
            "plies": len(data.labels),
            "sources": store.sources(),
            "scale": round(data.scale),
        }
        weights = None
        if terms := terms_of(game):
            _log.info(f"Tuning {len(terms):,} weights on {len(store):,} games")
            before = (self._latest or self._initial).weights
            weights = tuning.tune_weights(game, data, terms.table() if before is None else before)
        if self._kind == "nnue":
            return self._train_network(Evaluation(game, weights, None, made), data)
        made["error_before"] = tuning.held_out_error(game, data, terms.table())
        made["error"] = tuning.held_out_error(game, data, weights)
        return Evaluation(game, weights, None, made)

    def _train_network(self, base: Evaluation, data: LabelledGames) -> Evaluation:
        training, held_out = (nnue.samples_of(base, data, numbers) for numbers in data.split())
        if not len(training.starts):
            raise InputError("the games have no quiet position after their random openings")

        def on_epoch(epoch: int) -> None:
            _log.info(f"Training on {len(training.starts):,} positions: epoch {epoch}")

        inputs = feature_counts(self._game)[1]
        net = nnue.train_network(training, inputs, data.scale, on_epoch, **self._network_settings)
        made = base.made | self._network_settings | {"positions": len(training.starts)}
        made["error_before"] = nnue.mean_error(type(net)(), held_out, data.scale)
        made["error"] = nnue.mean_error(net, held_out, data.scale)
        return Evaluation(self._game, base.weights, nnue.quantise(net, data.scale), made)
