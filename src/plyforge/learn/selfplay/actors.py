"""Self-play, in pieces that a thread or another machine can do.

A *lane* is a stream of games, `width` of them under way at once. A *shift* plays some moves in one
lane with one network. It depends on nothing but its arguments, so it can be done again anywhere.
"""

import functools
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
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
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.selfplay import Episode, SelfPlay, SelfPlayConfig


@dataclass(frozen=True)
class Actor:
    number: int
    started: int = 0
    unfinished: list[Episode] = field(default_factory=list)

    def to_json(self, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
        """This lane as JSON. Its games' arrays are added to `arrays`."""
        games = []
        for index, episode in enumerate(self.unfinished):
            parts = {part.name: getattr(episode, part.name) for part in fields(episode)}
            names = [name for name, part in parts.items() if isinstance(part, np.ndarray)]
            arrays |= {f"lane/{self.number}/{index}/{name}": parts.pop(name) for name in names}
            games.append(parts | {"start": line_of(episode.start), "arrays": names})
        return {"number": self.number, "started": self.started, "unfinished": games}

    @classmethod
    def from_json(
        cls, packed: dict[str, Any], arrays: dict[str, NDArray[Any]], game: CompiledGame
    ) -> "Actor":
        number, games = packed["number"], []
        for index, parts in enumerate(packed["unfinished"]):
            parts |= {name: arrays[f"lane/{number}/{index}/{name}"] for name in parts.pop("arrays")}
            games.append(Episode(**parts | {"start": state_of(parts["start"], game)}))
        return cls(number, packed["started"], games)


@dataclass(frozen=True)
class ActorJob:
    """What every lane is to play now. `typical` planes and extras calibrate int8."""

    game: CompiledGame
    recipe: Recipe
    seed: int
    model: Model
    calibration_inputs: tuple[Floats, Floats] | None = None

    def network(self) -> Network:
        precision = "float" if self.calibration_inputs is None else self.recipe.precision
        return Network(self.model, self.game, precision=precision, samples=self.calibration_inputs)

    def actor_seed(self, lane: int) -> int:
        return random.Random(f"{self.seed} {lane}").getrandbits(62)

    def start(self, lane: int, number: int) -> CompiledState:
        """Where a lane's game begins: after a few random moves, and in Go with its own komi."""
        chance = random.Random(f"{self.seed} {lane} {number}")
        state = self.game.random_start(chance)
        if self.recipe.komi_spread:
            pos = state.record
            pos.komi += round(2 * chance.gauss(0, self.recipe.komi_spread)) / 2
            state = state.edited(pos)
        for _ in range(chance.randint(0, self.recipe.random_plies)):
            after = state.play_code(chance.choice(state.legal_codes()))
            if after.outcome is None and after.last_move != "pass":
                state = after
        return state

    def regime(self) -> SelfPlayConfig:
        recipe = self.recipe
        search = PuctConfig(
            exploration=recipe.exploration,
            noise=recipe.noise,
            concentration=recipe.concentration,
            root_softness=recipe.root_softness,
            forced_playouts=recipe.forced_playouts,
            gumbel=recipe.gumbel,
            symmetries=recipe.symmetries,
            sharpness=recipe.sharpness,
            score_weight=recipe.score_weight,
            score_swing=recipe.score_swing,
        )
        return SelfPlayConfig(
            search,
            simulations=recipe.simulations,
            fast_simulations=recipe.fast_simulations,
            full_share=recipe.full_share,
            temperature_plies=recipe.temperature_plies,
            opening_plies=recipe.opening_plies,
            resign=recipe.resign,
            settled=recipe.settled,
            play_out_share=recipe.play_out_share,
            max_plies=recipe.max_plies,
        )


@dataclass(frozen=True)
class ActorResult:
    """What a shift gave. `games` are journal entries, and `lane` is as the shift left it."""

    actor: Actor
    games: list[Metrics]
    samples: list[bytes]
    evaluations: int
    cpu_seconds: float


def run_actor(
    orders: ActorJob,
    network: Network,
    lane: Actor,
    moves: int,
    stop: Callable[[], bool] | None = None,
) -> ActorResult:
    began = time.thread_time()
    engine = SelfPlay(
        orders.game,
        network.encoding,
        orders.regime(),
        orders.recipe.width,
        orders.actor_seed(lane.number),
        functools.partial(orders.start, lane.number),
    )
    fitting = [game for game in lane.unfinished if len(game.codes) < orders.recipe.max_plies]
    engine.resume(fitting, lane.started)  # the limit may have been lowered since they began
    sampler, games, samples = SampleCodec(network.encoding, orders.recipe), [], []
    for episode in engine.play(network, moves=moves, stop=stop):
        games.append(log_entry(episode))
        samples += sampler.samples(episode)
    after = replace(lane, started=engine.started, unfinished=engine.unfinished())
    return ActorResult(after, games, samples, engine.evaluations, time.thread_time() - began)


class ThreadBackend:
    """A lane for each thread of this process. The search and the network free the interpreter."""

    is_remote = False

    def __init__(self, count: int) -> None:
        self._count = count

    def play(
        self, orders: ActorJob, lanes: dict[int, Actor], budget: TimeBudget
    ) -> list[ActorResult]:
        """An iteration's shifts. Raises Stopped."""
        moves = max(orders.recipe.moves // self._count, orders.recipe.width)
        network, halted, all_done = orders.network(), [0], threading.Barrier(self._count)

        def play(lane: Actor) -> ActorResult:
            try:
                return run_actor(orders, network, lane, moves, lambda: bool(halted[0]))
            finally:
                all_done.wait()  # since the first job to end would halt the others

        jobs = [functools.partial(play, lanes.get(n, Actor(n))) for n in range(self._count)]
        shifts = run_threads(jobs, halted, deadline=budget.deadline, stop=budget.stop)
        budget.check()
        return shifts

    def close(self) -> None:
        pass
