"""The `zero` player: MCTS guided by a network."""

import functools
import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, State
from plyforge.core.options import Options
from plyforge.core.player import Player, SearchRequest
from plyforge.core.search_hooks import SearchHooks
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.encodings import encoding_of, encodings_of
from plyforge.games.go.patterns.storage import SUFFIX, is_pattern_file
from plyforge.jit import Record, announcing
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, ModelError
from plyforge.nets.network import PRECISIONS, Network
from plyforge.nets.runtime import gpu_providers
from plyforge.players import go_patterns
from plyforge.players.base import PlayerConfig
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.guided.context import GuidedContext, GuidedParams
from plyforge.search.mcts.guided.search import GuidedSearch, MoveSelection

SHIPPED = Path(__file__).parent.parent / "nets" / "data"
_BATCH_ON_A_GPU, _MOST_LEAVES = 64, 4096
_USUAL = PuctConfig(exploration=1.5, exploration_growth=0.5, symmetries=True)
# A network that knows the score has steadier values, and its search can be narrower.
_WITH_SCORE = replace(
    _USUAL, exploration=1.0, volatility=0.8, root_first_play=0.1, score_weight=0.1, score_swing=0.3
)


class Zero(Player):
    """A position may be on another board than its game's. A `stand_in` may then take over."""

    game: CompiledGame

    def __init__(
        self,
        game: CompiledGame,
        model: Model,
        precision: str,
        equipment: GuidedParams,
        habits: MoveSelection,
        hooks: SearchHooks,
        seed: int,
    ) -> None:
        super().__init__(game)
        self.model, self.precision, self.equipment = model, precision, equipment
        self.habits, self.hooks, self.seed = habits, hooks, seed
        self._networks: dict[Game, Network] = {}
        self._context: GuidedContext | None = None
        self.stand_in: Callable[[CompiledGame], Player | None] = lambda board: None
        self._stand_ins: set[Player] = set()

    def _stand_in_for(self, state: State) -> Player | None:
        """It is ready to search."""
        other = self.stand_in(self.hooks.game_of(cast(CompiledState, state)))
        if other is not None:
            other.update_seconds = self.update_seconds
            if isinstance(other, Zero):
                with announcing(f"network-guided search for {self.game.name}"):
                    other._rig_for(cast(CompiledState, state))
            other.prepare()
            self._stand_ins.add(other)
        return other

    @property
    def network(self) -> Network:
        return self._network(self.game)

    def network_for(self, state: State) -> Network:
        """The network on a state's own board. The first call for a board may take seconds."""
        if isinstance(other := self._stand_in_for(state), Zero):
            return other.network_for(state)
        return self._network(self.hooks.game_of(cast(CompiledState, state)))

    def _network(self, game: Game) -> Network:
        if game not in self._networks:
            self._networks[game] = Network(self.model, game, precision=self.precision)
        return self._networks[game]

    def _rig_for(self, state: CompiledState) -> GuidedContext:
        game, network = self.hooks.game_of(state), self.network_for(state)
        if self._context is None or self._context.network is not network:
            self._context = GuidedContext(game, network.encoding, network, self.equipment)
            self.new_game()
        return self._context

    def prepare(self) -> None:
        if self._context is None:
            with announcing(f"network-guided search for {self.game.name}"):
                self._rig_for(self.game.start())
                self.hooks.prepare()

    def new_game(self) -> None:
        self.habits.chance.seed(self.seed)
        if self._context is not None:
            self._context.forget(self.seed)
        for other in self._stand_ins:
            other.new_game()

    def close(self) -> None:
        self._context = None
        self._networks.clear()
        while self._stand_ins:
            self._stand_ins.pop().close()

    def search(self, request: SearchRequest) -> Analysis:
        state = cast(CompiledState, request.state)
        if other := self._stand_in_for(state):
            return other.search(request)
        rig, started = self._rig_for(state), time.perf_counter()
        view = self.hooks.view(state, rig, request.playing)
        return GuidedSearch(rig, request, view, self.habits, started, self.update_seconds).run()

    def settle(self, state: State) -> State:
        if other := self._stand_in_for(state):
            return other.settle(state)
        state = cast(CompiledState, state)
        return self.hooks.settle(state, self._rig_for(state))


def make(config: PlayerConfig) -> Player:
    game = cast(CompiledGame, config.game)
    encodings_of(game)  # refuses rules that are not compiled
    if is_pattern_file(path := model_path(config.value, game)):
        return go_patterns.make(config, path)
    zero = _of_model(config, read_model(path))
    smallest = config.options.take("smallest", 0, "a narrower board is left to its best", low=0)
    memory = zero.equipment.megabytes

    # It must not refer to `zero`: in a cycle, a dropped player would hold on to its memory.
    @functools.cache
    def stand_in(board: CompiledGame) -> Player | None:
        if encoding_of(board).width < smallest and parse_spec(board.best).kind != "zero":
            return config.make_player(
                board.best, game, seed=config.seed, threads=config.threads, memory=memory
            )
        if not config.value and _shipped(board) != path:
            return _of_model(config, read_model(_shipped(board)))
        return None

    zero.stand_in = stand_in
    return zero


def _of_model(config: PlayerConfig, model: Model) -> Zero:
    game, options = cast(CompiledGame, config.game), config.options
    model.encoding_for(game)
    heads = {output.name for output in model.graph.graph.output}
    is_imitator = model.card.made.get("by") in ("imitate", "alphago")
    hooks: SearchHooks = (game.description.search_hooks or SearchHooks)(game, options, is_imitator)
    precision = options.take("precision", "auto", "of the network's sums", choices=PRECISIONS)
    usual = GuidedParams(batch=_BATCH_ON_A_GPU) if gpu_providers() else GuidedParams()
    equipment = GuidedParams(
        _method(options, heads, hooks),
        options.take("batch", usual.batch, "the most leaves judged at once", low=1, high=1024),
        config.threads,
        options.take("memory", usual.megabytes, "for the tree and cache, in MB", low=1, high=2**20),
        _rollout_policy(options, game),
    )
    if equipment.threads * equipment.batch > _MOST_LEAVES:
        raise OptionError(f"zero: threads times batch must be at most {_MOST_LEAVES}")
    habits = MoveSelection(
        random.Random(config.seed),
        options.take("temperature", 0.0, "how much chance picks the move", low=0, high=100),
        options.take("temperature_plies", 10**6, "for how long it does", low=0),
        options.take("resign", hooks.resign, "resign below this winning chance", low=0, high=1),
    )
    return Zero(game, model, precision, equipment, habits, hooks, config.seed)


def model_path(value: str, game: Game) -> Path:
    """The file that a spec's value means: itself, a run's best model, or the one that ships."""
    if not value:
        return _shipped(game)
    path = user_path(value)
    if not path.is_dir():
        return path
    models = [
        *sorted(path.glob("models/*.onnx")),
        *path.glob("best.onnx"),
        *path.glob("best.patterns"),
    ]
    if not models:
        raise ModelError(f"the folder {path} is not a training run, or has no model yet")
    return models[-1]


def _shipped(game: Game) -> Path:
    """`NAME-W.onnx` is for boards up to W wide, and `NAME.onnx` for the rest."""
    widest = {
        int(path.stem.rpartition("-")[2]): path for path in SHIPPED.glob(f"{game.name}-*.onnx")
    }
    fitting = [width for width in widest if width >= encoding_of(game).width]
    path = widest[min(fitting)] if fitting else SHIPPED / f"{game.name}.onnx"
    if not path.exists():
        raise ModelError(
            f"no network ships for {game.name}: write zero:MODEL, "
            f"or make one with `plyforge train {game.spec} --out DIR` and write zero:DIR"
        )
    return path


def _method(options: Options, heads: set[str], hooks: SearchHooks) -> PuctConfig:
    take, usual = options.take, _WITH_SCORE if "score" in heads else _USUAL
    usual = replace(usual, exploration=hooks.exploration or usual.exploration)
    usual_mix = hooks.mix if "value" in heads else 1.0
    share = {"low": 0, "high": 1}
    mix = take("mix", usual_mix, "a rollout's share of a leaf's value", **share)
    if mix < 1 and "value" not in heads:
        raise OptionError("zero: this model has no value head, so mix must be 1")
    score = take("score", 1.0, "how much points count beside the win", low=0, high=3)
    return replace(
        usual,
        exploration=take("exploration", usual.exploration, "the priors' weight", low=0, high=1000),
        first_play=take("first_play", usual.first_play, "doubt of untried moves", low=0, high=2),
        noise=take("noise", usual.noise, "the share of noise in the root's priors", **share),
        gumbel=take("gumbel", usual.gumbel, "moves for sequential halving; 0 is off", low=0),
        symmetries=take("symmetries", usual.symmetries, "turn each leaf at random"),
        score_weight=score * usual.score_weight,
        score_swing=score * usual.score_swing,
        mix=mix,
    )


def _rollout_policy(options: Options, game: CompiledGame) -> Record | None:
    has_own = game.rollout_policy is not None
    usual = "game" if has_own else "uniform"
    if options.given.get("rollouts", "").endswith(SUFFIX.lstrip(".")):
        return go_patterns.learnt_rollouts(game, options.take("rollouts", "", "a pattern model"))
    choices = ("uniform", "game", *(["patterns"] if game.description.has_patterns else []))
    rollouts = options.take("rollouts", usual, "who plays them", choices=choices)
    if rollouts == "game" and not has_own:
        raise OptionError(f"zero: {game.name} has no rollouts of its own, only uniform ones")
    is_used = rollouts == "game" and options.values["mix"]
    return game.rollout_policy() if game.rollout_policy and is_used else None
