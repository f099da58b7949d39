"""Self-play actors, which a thread or another machine can run.

An actor is a stream of games, of which `width` are under way at once. `run_actor` plays some moves
of those games with one network. It depends only on its arguments, so it can be repeated anywhere.
"""

import functools
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.inference import Floats
from plyforge.core.threads import start_thread
from plyforge.learn.budget import TimeBudget
from plyforge.learn.runs import Metrics
from plyforge.learn.selfplay.game_log import line_of, log_entry, state_of
from plyforge.learn.selfplay.recipes import Recipe
from plyforge.learn.selfplay.samples import SampleCodec
from plyforge.nets.model_file import Model
from plyforge.nets.network import Network
from plyforge.search.mcts.selfplay import Episode, SelfPlay

_TURN_SECONDS = 0.05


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
    """What every actor is to play now. Without `calibration_inputs` the network runs in float.

    `archive` has some recent entries of the game log, from which new games may branch off.
    """

    game: CompiledGame
    recipe: Recipe
    seed: int
    model: Model
    calibration_inputs: tuple[Floats, Floats] | None = None
    archive: Sequence[Metrics] = ()

    def network(self) -> Network:
        precision = "float" if self.calibration_inputs is None else self.recipe.precision
        return Network(self.model, self.game, precision=precision, samples=self.calibration_inputs)

    def actor_seed(self, actor: int) -> int:
        return random.Random(f"{self.seed} {actor}").getrandbits(62)

    def start(self, actor: int, number: int) -> CompiledState:
        """Where one of an actor's games begins: with a random komi, after a few random moves."""
        rng = random.Random(f"{self.seed} {actor} {number}")
        if self.archive and rng.random() < self.recipe.restart_share:
            line = state_of(rng.choice(self.archive), self.game).history()
            return cast(CompiledState, rng.choice(line[: max(2 * len(line) // 3, 1)]))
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
    """The `actor` as it now stands, and its finished `games` as entries of the game log.

    Games from a `volunteer` have no actor. `remote_seconds` is CPU time on another machine.
    """

    actor: Actor | None
    games: list[Metrics]
    samples: list[bytes]
    evaluations: int
    remote_seconds: float = 0.0
    volunteer: int = 0


def actors_of(results: list[ActorResult]) -> dict[int, Actor]:
    return {result.actor.number: result.actor for result in results if result.actor}


def run_actor(
    job: ActorJob,
    network: Network,
    actor: Actor,
    moves: int,
    stop: Callable[[], bool] | None = None,
) -> ActorResult:
    recipe = job.recipe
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
    return ActorResult(after, games, samples, engine.leaves.evaluations)


class Backend(Protocol):
    """Where the games are played."""

    def play(
        self, job: ActorJob, actors: dict[int, Actor], budget: TimeBudget, learn: Callable[[], None]
    ) -> list[ActorResult]:
        """The games of one iteration. It may call `learn` while they are played. Raises Stopped."""

    def is_ahead(self) -> bool:
        """Whether the next iteration's games are all waiting. It is asked after each step."""

    def close(self) -> None: ...


def learning_threads(threads: int) -> int:
    """How many of a machine's threads train while the rest play."""
    return (threads + 1) // 2


class ThreadBackend:
    """Runs an actor for each of some threads. The search and the network release the GIL.

    A small network trains poorly on many threads, so training and play overlap. The actors take
    turns on the cores that the learner leaves them, and have all of them once it is done. Who runs
    when changes no result.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads

    def play(
        self, job: ActorJob, actors: dict[int, Actor], budget: TimeBudget, learn: Callable[[], None]
    ) -> list[ActorResult]:
        moves = max(job.recipe.moves // self._threads, job.recipe.width)
        network, halt, lent = job.network(), threading.Event(), learning_threads(self._threads)
        cores = threading.Semaphore(self._threads - lent)

        def run(actor: Actor) -> ActorResult:
            turn_ends = time.perf_counter() + _TURN_SECONDS

            def should_stop() -> bool:
                nonlocal turn_ends
                if time.perf_counter() > turn_ends and self._threads > 1:
                    cores.release()
                    time.sleep(0.0001)  # or this thread would take the core straight back
                    cores.acquire()
                    turn_ends = time.perf_counter() + _TURN_SECONDS
                return halt.is_set() or budget.should_stop()

            with cores:
                return run_actor(job, network, actor, moves, should_stop)

        chosen = [actors.get(number, Actor(number)) for number in range(self._threads)]
        running = [start_thread(functools.partial(run, actor)) for actor in chosen]
        try:
            try:
                if self._threads > 1:
                    learn()
            finally:
                cores.release(lent)
            while wait(running, _TURN_SECONDS).not_done:  # a wait without end would not hear Ctrl-C
                pass
        finally:
            halt.set()
            wait(running)
        results = [future.result() for future in running]
        budget.check()
        # An actor from a call with more threads keeps its count of games, but drops its games.
        idle = [Actor(n, actor.started) for n, actor in actors.items() if n >= self._threads]
        return results + [ActorResult(actor, [], [], 0) for actor in idle]

    def is_ahead(self) -> bool:
        return False

    def close(self) -> None:
        pass
