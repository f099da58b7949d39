"""The ways of learning that `forge` chooses between. Each is an ordinary run in a subfolder."""

import importlib.util
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plyforge.core.compiled import CompiledGame
from plyforge.core.game import Game
from plyforge.learn.evaluation.rounds import NoTimeForAGame, train_nnue
from plyforge.learn.runs import Run, is_run, read_run
from plyforge.learn.selfplay.train import train
from plyforge.nets.nnue.evaluation import feature_counts
from plyforge.players.forged import Method

LEARNERS: tuple[Method, ...] = ("nnue", "self-play")
_ENDLESS_GAMES = 10**8
# An NNUE improves most quickly at first, and each round's games need the last round's network.
_FIRST_ROUNDS, _LATER_ROUNDS = 6, 3
_NODES = 40  # many quick games teach more than a few good ones


def obstacle(method: Method, game: Game) -> str:
    """Why a learner cannot learn a game, or "" if it can."""
    if not isinstance(game, CompiledGame):
        return "the rules are plain Python, and learning needs a Position that is a Record"
    if method == "self-play":
        has_pytorch = importlib.util.find_spec("torch") is not None
        return "" if has_pytorch else 'it needs PyTorch: in a clone, pip install ".[train]"'
    if game.has_chance:
        return "the game has dice"
    return "" if feature_counts(game)[0] else "no features could be inferred from the position"


def learn(method: Method, game: Game, out: Path, minutes: float, threads: int, seed: int) -> Run:
    """Give a learner one more turn."""
    folder = out / method
    with _warnings_only():
        if method == "self-play":
            unrated = {"rating_games": 0}  # the ladder rates it, with its search
            return train(game, folder, minutes=minutes, threads=threads, seed=seed, config=unrated)
        has_begun = is_run(folder) and read_run(folder).model is not None
        # Games that are too slow for several rounds may still be quick enough for one.
        for rounds in _LATER_ROUNDS if has_begun else _FIRST_ROUNDS, 1:
            with suppress(NoTimeForAGame):
                train_nnue(
                    game,
                    folder,
                    games=_ENDLESS_GAMES,
                    rounds=rounds,
                    nodes=_NODES,
                    minutes=minutes,
                    threads=threads,
                    seed=seed,
                )
                break
        return read_run(folder)


@contextmanager
def _warnings_only() -> Iterator[None]:
    """A learner's own progress would drown that of `forge`."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    log = logging.getLogger("plyforge")
    log.addFilter(is_warning)
    try:
        yield
    finally:
        log.removeFilter(is_warning)
