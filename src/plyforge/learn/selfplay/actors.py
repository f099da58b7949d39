"""Self-play actors, which a thread or another machine can run.

An actor is a stream of games, of which `width` are under way at once. `run_actor` plays some moves
of those games with one network. It depends only on its arguments, so it can be repeated anywhere.
"""

import functools
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import Floats
from plyforge.core.threads import run_threads
from plyforge.learn.budget import TimeBudget
from plyforge.learn.runs import Metrics
from plyforge.learn.selfplay.game_log import line_of, log_entry, state_of
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.search.mcts.selfplay import Episode, SelfPlay


@dataclass(frozen=True)
class Actor:
    """All of an actor's state: how many games it has started, and those that are not over."""

    number: int
    started: int = 0
    unfinished: list[Episode] = field(default_factory=list)

    def to_json(self, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
        """This actor for a checkpoint, which calls it a lane. Its arrays are added to `arrays`."""
        games = []
        for index, episode in enumerate(self.unfinished):
            parts = dict(vars(episode))
            names = [name for name, part in parts.items() if isinstance(part, np.ndarray)]
            arrays |= {f"lane/{self.number}/{index}/{name}": parts.pop(name) for name in names}
            games.append(parts | {"start": line_of(episode.start), "arrays": names})
        return {"number": self.number, "started": self.started, "unfinished": games}

    @classmethod
    def from_json(
        cls, stored: dict[str, Any], arrays: dict[str, NDArray[Any]], game: CompiledGame
    ) -> "Actor":
        number, games = stored["number"], []
        for index, parts in enumerate(stored["unfinished"]):
            parts |= {name: arrays[f"lane/{number}/{index}/{name}"] for name in parts.pop("arrays")}
            games.append(Episode(**parts | {"start": state_of(parts["start"], game)}))
        return cls(number, stored["started"], games)


@dataclass(frozen=True)
class ActorJob:
    """What every actor is to play now. Without `calibration_inputs` the network runs in float."""

    game: CompiledGame
    recipe: Recipe
    seed: int
    model: Model
    calibration_inputs: tuple[Floats, Floats] | None = None

    def network(self) -> Network:
        precision = "float" if self.calibration_inputs is None else self.recipe.precision
        return Network(self.model, self.game, precision=precision, samples=self.calibration_inputs)

    def actor_seed(self, actor: int) -> int:
        return random.Random(f"{self.seed} {actor}").getrandbits(62)

    def start(self, actor: int, number: int) -> CompiledState:
        """Where one of an actor's games begins: with a random komi, after a few random moves."""
        rng = random.Random(f"{self.seed} {actor} {number}")
        state = self.game.random_start(rng)
        if self.recipe.komi_spread and self.game.description.has_komi:
            state = state.add_komi(round(2 * rng.gauss(0, self.recipe.komi_spread)) / 2)
        for _ in range(rng.randint(0, self.recipe.random_plies)):
            if (ready := state.after_rolls(rng)).outcome is not None:
                break
            after = ready.play_code(rng.choice(ready.legal_codes()))
            if after.outcome is None and after.last_move != "pass":
                state = after
        return state


@dataclass(frozen=True)
class ActorResult:
    """The `actor` as it now stands, and its finished `games` as entries of the game log."""

    actor: Actor
    games: list[Metrics]
    samples: list[bytes]
    evaluations: int
    cpu_seconds: float


def run_actor(
    job: ActorJob,
    network: Network,
    actor: Actor,
    moves: int,
    stop: Callable[[], bool] | None = None,
) -> ActorResult:
    began, recipe = time.thread_time(), job.recipe
    engine = SelfPlay(
        job.game,
        network.encoding,
        recipe.selfplay_config(),
        width=recipe.width,
        seed=job.actor_seed(actor.number),
        starts=functools.partial(job.start, actor.number),
    )
    # The limit on a game's length may have been lowered since these games began.
    engine.unfinished = [game for game in actor.unfinished if len(game.codes) < recipe.max_plies]
    engine.started = actor.started
    codec, games, samples = SampleCodec(network.encoding, recipe), [], []
    for episode in engine.play(network, moves=moves, stop=stop):
        games.append(log_entry(episode))
        samples += codec.samples(episode)
    after = Actor(actor.number, engine.started, engine.unfinished)
    return ActorResult(after, games, samples, engine.leaves.evaluations, time.thread_time() - began)


class ThreadBackend:
    """Runs an actor on each of some threads. The search and the network release the GIL."""

    is_remote = False

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def play(
        self, job: ActorJob, actors: dict[int, Actor], budget: TimeBudget
    ) -> list[ActorResult]:
        """Play the moves of one iteration. Raises Stopped."""
        moves = max(job.recipe.moves // self._threads, job.recipe.width)
        network, stop_flag, barrier = job.network(), [0], threading.Barrier(self._threads)

        def run(actor: Actor) -> ActorResult:
            try:
                return run_actor(job, network, actor, moves, lambda: bool(stop_flag[0]))
            finally:
                barrier.wait()  # `run_threads` stops the others as soon as one returns

        tasks = [functools.partial(run, actors.get(n, Actor(n))) for n in range(self._threads)]
        results = run_threads(tasks, stop_flag, deadline=budget.deadline, stop=budget.stop)
        budget.check()
        return results

    def close(self) -> None:
        pass
