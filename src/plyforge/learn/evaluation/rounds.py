"""`plyforge nnue` and `plyforge tune`: rounds of playing games and learning from all of them."""

import logging
import math
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import plyforge
from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.core.options import Options
from plyforge.core.threads import MAX_THREADS, usable_cores
from plyforge.errors import InputError, OptionError
from plyforge.files import folder_lock, user_path
from plyforge.games.catalog import as_game
from plyforge.jit import announcing
from plyforge.learn.evaluation import nnue, tuning
from plyforge.learn.evaluation.datagen import play_games
from plyforge.learn.evaluation.game_store import GameStore
from plyforge.learn.evaluation.labels import Labelled, labelled
from plyforge.learn.evaluation.samples import samples_of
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

Place = str | os.PathLike[str]

_log = logging.getLogger("plyforge")

_BOUNDS: dict[str, tuple[int, int | None]] = {
    "games": (1, 10**8),
    "rounds": (1, 1000),
    "nodes": (1, None),
    "threads": (1, MAX_THREADS),
    "seed": (0, None),
    "width": (8, MAX_WIDTH),
    "epochs": (1, None),
}


@dataclass(frozen=True)
class Learned:
    """The file that a run made, and what from.

    The errors are mean squares on held-out games: that of the evaluation that was to be improved,
    which for a network is the hand-written one under it, and that of the result. They are None if
    there were too few games to hold any out.
    """

    path: Path
    games: int
    error_before: float | None
    error: float | None


def train_nnue(
    game: Game | str,
    out: Place,
    *,
    games: int = 40_000,
    rounds: int = 2,
    nodes: int = 120,
    start_from: Place = "best",
    width: int = DEFAULT_WIDTH,
    epochs: int = 4,
    minutes: float | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Learned:
    """Play until the folder `out` has so many games, and train a network on them.

    Each round's games are played with the last round's network, and the first's with `start_from`.
    """
    compiled = _compiled(game)
    if not feature_counts(compiled)[0]:
        raise InputError(f"{compiled.name} lists no features: a network needs piece_features()")
    lesson = _checked(width=width, epochs=epochs, seed=seed)
    if lesson["width"] % 8:
        raise OptionError(f"width must be a multiple of 8, not {width}")
    run = _Run(compiled, user_path(out), "nnue", lesson)
    return run.go(
        start_from, minutes, games=games, rounds=rounds, nodes=nodes, threads=threads, seed=seed
    )


def tune(
    game: Game | str,
    out: Place,
    *,
    games: int = 10_000,
    rounds: int = 2,
    nodes: int = 120,
    start_from: Place = "best",
    minutes: float | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Learned:
    """Fit the hand-written evaluation to the games in `out`, first playing any that it lacks."""
    compiled = _compiled(game)
    if not terms_of(compiled):
        raise InputError(f"{compiled.name} has no weights to tune; chess, shogi and checkers have")
    run = _Run(compiled, user_path(out), "tuned", {})
    return run.go(
        start_from, minutes, games=games, rounds=rounds, nodes=nodes, threads=threads, seed=seed
    )


def _compiled(game: Game | str) -> CompiledGame:
    game = as_game(game)
    if not isinstance(game, CompiledGame):
        raise InputError(
            f"only a compiled game can learn an evaluation; {game.name} is plain Python"
        )
    return game


def _checked(**given: object) -> dict[str, int]:
    options = Options("learning", given)
    return {n: options.take(n, 0, low=_BOUNDS[n][0], high=_BOUNDS[n][1]) for n in given}


@dataclass
class _Run:
    """All its state is in the folder: the games, and a file that says how many it learned from."""

    game: CompiledGame
    folder: Path
    kind: str  # a key of FILE_NAMES
    lesson: dict[str, int]  # how to train a network

    def go(self, start: Place, minutes: float | None, **given: int | None) -> Learned:
        if given["threads"] is None:
            given["threads"] = min(usable_cores(), MAX_THREADS)
        plan = _checked(**given)
        if minutes is not None and not minutes > 0:
            raise OptionError(f"minutes must be greater than zero, not {minutes}")
        seconds_left = 60 * (minutes or math.inf)
        first = find_evaluation(self.game, os.fspath(start))
        path = self.folder / FILE_NAMES[self.kind]
        with folder_lock(self.folder, "run"), announcing(f"learning for {self.game.name}"):
            for pattern in ".*.evaluation.*.part", "games/.*.games.*.part":
                for draft in self.folder.glob(pattern):
                    draft.unlink()  # left by a kill
            archive = GameStore(self.game, self.folder)
            latest = load_evaluation(self.game, path) if path.exists() else None
            if latest and not len(archive):
                raise InputError(
                    f"{self.folder} lacks the games that {path.name} learned from, and it would be "
                    f"replaced. Choose another folder; --from {path} starts from it."
                )
            for number in range(1, plan["rounds"] + 1):
                total = math.ceil(plan["games"] * number / plan["rounds"])
                is_last = total == plan["games"]
                if len(archive) < total:
                    name = self._name(latest) if latest else Path(start).name
                    share = seconds_left / (plan["rounds"] - number + 1)
                    seconds_left -= self._play(archive, total, latest or first, name, plan, share)
                if (is_last or len(archive) <= total) and not self._is_fresh(latest, archive):
                    latest = self._learn(archive, latest or first)
                    latest.save(path)
        assert latest is not None
        return Learned(path, len(archive), latest.made["error_before"], latest.made["error"])

    def _name(self, evaluation: Evaluation) -> str:
        return f"{self.kind} from {evaluation.made.get('games')} games"

    def _is_fresh(self, evaluation: Evaluation | None, archive: GameStore) -> bool:
        wanted = {"games": len(archive), "sources": archive.sources(), **self.lesson}
        return evaluation is not None and wanted.items() <= evaluation.made.items()

    def _play(
        self,
        archive: GameStore,
        total: int,
        player: Evaluation,
        name: str,
        plan: dict[str, int],
        seconds: float,
    ) -> float:
        """Play for at most so many seconds, and return how many were used."""
        evaluator, reported = player.evaluator(), -1
        play_games(self.game, evaluator, 1, 1, 0, np.zeros(1, np.int64))  # compiles, off the clock

        def report() -> None:
            nonlocal reported
            if reported != (reported := len(archive)):
                _log.info(f"Played {reported:,} of {plan['games']:,} games")

        card = {"player": name, "nodes": plan["nodes"], "seed": plan["seed"]}
        started = time.perf_counter()
        archive.play(total, evaluator, card, plan["threads"], started + seconds, report)
        report()
        if not len(archive):
            raise OptionError("no game was finished in the time; allow more minutes or fewer nodes")
        return min(time.perf_counter() - started, seconds)

    def _learn(self, archive: GameStore, before: Evaluation) -> Evaluation:
        data = labelled(self.game, archive.games())
        made: dict[str, Any] = {"by": f"plyforge {plyforge.__version__}", "games": len(archive)}
        made |= {
            "plies": len(data.labels),
            "sources": archive.sources(),
            "scale": round(data.scale),
        }
        weights = None
        if terms := terms_of(self.game):
            _log.info(f"Tuning {len(terms):,} weights on {len(archive):,} games")
            weights = terms.table() if before.weights is None else before.weights
            weights = tuning.tuned(self.game, data, weights)
        if self.kind == "nnue":
            return self._with_network(Evaluation(self.game, weights, None, made), data)
        made["error_before"] = tuning.held_out_error(self.game, data, terms.table())
        made["error"] = tuning.held_out_error(self.game, data, weights)
        return Evaluation(self.game, weights, None, made)

    def _with_network(self, base: Evaluation, data: Labelled) -> Evaluation:
        taught, held_out = (samples_of(base, data, numbers) for numbers in data.split())
        if not len(taught.starts):
            raise InputError("the games have no calm position after their random openings")

        def on_epoch(epoch: int) -> None:
            _log.info(f"Training on {len(taught.starts):,} positions: epoch {epoch}")

        inputs = feature_counts(self.game)[1]
        net = nnue.trained(taught, inputs, data.scale, on_epoch, **self.lesson)
        made = base.made | self.lesson | {"positions": len(taught.starts)}
        made["error_before"] = nnue.mean_error(type(net)(), held_out, data.scale)
        made["error"] = nnue.mean_error(net, held_out, data.scale)
        return Evaluation(self.game, base.weights, nnue.quantised(net, data.scale), made)
