"""The `zero` player: MCTS guided by a network."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

from plyforge.core.analysis import Analysis
from plyforge.core.compiled import CompiledGame, CompiledState
from plyforge.core.game import Game, State
from plyforge.core.inference import NetworkEvaluator
from plyforge.core.options import Options, unknown
from plyforge.core.player import Player, SearchRequest
from plyforge.core.search_hooks import SearchHooks
from plyforge.core.specs import parse_spec
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.encodings import encoding_of, encodings_of
from plyforge.games.user.definitions import is_definition
from plyforge.jit import Record, announcing
from plyforge.nets.go import human
from plyforge.nets.installed import NO_NETWORK, InstalledNetwork, find_installed, installed_networks
from plyforge.nets.loading import read_model
from plyforge.nets.model_file import Model, ModelError
from plyforge.nets.network import PRECISIONS, Network
from plyforge.nets.runtime import gpu_providers
from plyforge.nets.user.function import FunctionModel, FunctionNetwork
from plyforge.players.base import PlayerConfig
from plyforge.players.mcts import pattern_module
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.guided.context import GuidedContext, GuidedParams
from plyforge.search.mcts.guided.search import GuidedSearch
from plyforge.search.mcts.tree import GrowsTree, MctsTree

SHIPPED = Path(__file__).parent.parent / "nets" / "data"
_LARGE_BATCH, _MAX_LEAVES = 64, 4096
_DEFAULT_PUCT = PuctConfig(exploration=1.5, exploration_growth=0.5, symmetries=True)
# A network that knows the score has steadier values, and its search can be narrower.
_PUCT_WITH_SCORE = replace(
    _DEFAULT_PUCT,
    exploration=1.0,
    variance_scaling=0.8,
    root_first_play=0.1,
    score_weight=0.1,
    score_swing=0.3,
)


class Zero(Player):
    """A position may be on another board than the game's own.

    `delegate` then gives the player that suits that board better than this one, if there is one.
    """

    game: CompiledGame
    review_nodes = 20
    installed: InstalledNetwork | None = None
    """Its network, if that was named as an installed one."""

    def __init__(
        self,
        game: CompiledGame,
        model: Model | FunctionModel,
        precision: str,
        params: GuidedParams,
        hooks: SearchHooks,
        seed: int,
        profile: str = "",
    ) -> None:
        super().__init__(game)
        self.model, self.precision, self.params = model, precision, params
        self.hooks, self.seed, self.profile = hooks, seed, profile
        self._networks: dict[Game, NetworkEvaluator] = {}
        self._context: GuidedContext | None = None
        self.delegate: Callable[[CompiledGame], Player | None] = lambda board: None
        self._delegates: set[Player] = set()
        self._searched: CompiledState | None = None

    def _delegate_for(self, state: State) -> Player | None:
        """The delegate for a state's board, if it has one, prepared and ready to search."""
        other = self.delegate(self.hooks.game_of(cast(CompiledState, state)))
        if other is not None:
            other.update_seconds = self.update_seconds
            if isinstance(other, Zero):
                with announcing(f"network-guided search for {self.game.name}"):
                    other._context_for(cast(CompiledState, state))
            other.prepare()
            self._delegates.add(other)
        return other

    def network_for(self, state: State) -> NetworkEvaluator:
        """The network on a state's own board. The first call for a board may take seconds."""
        if isinstance(other := self._delegate_for(state), Zero):
            return other.network_for(state)
        game = self.hooks.game_of(cast(CompiledState, state))
        if game not in self._networks:
            self._networks[game] = (
                FunctionNetwork(self.model, game, self.params.threads)
                if isinstance(self.model, FunctionModel)
                else Network(self.model, game, precision=self.precision, profile=self.profile)
            )
        return self._networks[game]

    def _context_for(self, state: CompiledState) -> GuidedContext:
        game, network = self.hooks.game_of(state), self.network_for(state)
        if self._context is None or self._context.network is not network:
            self._context = GuidedContext(game, network, self.params)
            self.new_game()
        return self._context

    def prepare(self) -> None:
        if self._context is None:
            with announcing(f"network-guided search for {self.game.name}"):
                self._context_for(self.game.start())
                self.hooks.prepare()

    def new_game(self) -> None:
        self._searched = None
        if self._context is not None:
            self._context.clear(self.seed)
        for other in self._delegates:
            other.new_game()

    def close(self) -> None:
        self._context = self._searched = None
        self._networks.clear()
        while self._delegates:
            self._delegates.pop().close()

    def search(self, request: SearchRequest) -> Analysis:
        state = cast(CompiledState, request.state)
        if other := self._delegate_for(state):
            self._searched = state
            return other.search(request)
        context, started = self._context_for(state), time.perf_counter()
        self._searched = state
        mix = self.params.puct.mix
        view = self.hooks.view(state, context.network, playing=request.playing, mix=mix)
        if self.installed and request.is_watched:
            on_update = request.on_update
            request = replace(request, on_update=lambda found: on_update(self._credited(found)))
        found = GuidedSearch(context, request, view, started, self.update_seconds).run()
        return self._credited(found)

    def _credited(self, found: Analysis) -> Analysis:
        return replace(found, network=self.installed.name) if self.installed else found

    def last_tree(self) -> tuple[MctsTree, CompiledState] | None:
        if self._searched is None or self._context is None:
            return None
        if isinstance(other := self._delegate_for(self._searched), GrowsTree):
            return other.last_tree()
        return self._context.tree, self._searched

    def settle(self, state: State) -> State:
        if other := self._delegate_for(state):
            return other.settle(state)
        state = cast(CompiledState, state)
        return self.hooks.settle(state, self._context_for(state).network)


def make(config: PlayerConfig) -> Player:
    game = cast(CompiledGame, config.game)
    encodings_of(game)  # refuses rules that are not compiled
    if (function := _take_function(config)) is not None:
        return _of_function(config, function)
    if installed := _take_installed(config):
        config = replace(config, value=str(installed.path))
    if other := config.options.take("shipped", "", "names another of the networks that ship"):
        config = replace(config, value=str(_other_shipped(other, config)))
    path = model_path(config.value, game)
    may_be_patterns = game.description.has_patterns or path.suffix == ".patterns"
    if may_be_patterns and pattern_module(game).is_model_file(path):
        return cast(Player, pattern_module(game).make(config, path))
    model = read_model(path)
    zero = _of_model(config, replace(model, name=installed.name) if installed else model)
    zero.installed = installed
    smallest = config.options.take("smallest", 0, "narrower boards use their best player", low=0)
    memory = zero.params.megabytes

    # It must not refer to `zero`: in a cycle, a dropped player would hold on to its memory.
    @functools.cache
    def delegate(board: CompiledGame) -> Player | None:
        own = (other and board.description.level_player) or board.best
        if encoding_of(board).width < smallest and (config.value or parse_spec(own).kind != "zero"):
            return config.make_player(
                own, game, seed=config.seed, threads=config.threads, memory=memory
            )
        if not config.value and _shipped(board) != path:
            return _of_model(config, read_model(_shipped(board)))
        return None

    zero.delegate = delegate
    return zero


def _take_installed(config: PlayerConfig) -> InstalledNetwork | None:
    name = config.options.take("network", NO_NETWORK, "the name of an installed network")
    if name != NO_NETWORK and config.value:
        raise OptionError("zero takes either a file or network=NAME, and not both")
    return None if name == NO_NETWORK else find_installed(name)


def _take_function(config: PlayerConfig) -> object:
    """The function to search with, or its `FILE:NAME`. It is None if the player has a model."""
    network = config.options.take_object("network")
    if network is None or (isinstance(network, str) and not is_definition(network)):
        return config.value if network is None and is_definition(config.value) else None
    if config.value:
        raise OptionError("zero takes either a file or a network, and not both")
    return network


def _of_function(config: PlayerConfig, function: object) -> Zero:
    game = config.game
    name = config.options.take("encoding", encoding_of(game).name, "what the function is shown")
    model = FunctionModel.of(function, game, encoding_of(game, name))
    return _zero(config, model, set(FunctionNetwork.heads), _LARGE_BATCH)


def _of_model(config: PlayerConfig, model: Model) -> Zero:
    model.encoding_for(config.game)
    heads = {output.name for output in model.graph.graph.output}
    take = config.options.take
    precision = take("precision", "auto", "the network's quantisation", choices=PRECISIONS)
    profile = human.profile_for(model, take("profile", "", "whom a human-style network imitates"))
    batch = _LARGE_BATCH if gpu_providers() else GuidedParams.batch
    return _zero(config, model, heads, batch, precision, profile)


def _zero(
    config: PlayerConfig,
    model: Model | FunctionModel,
    heads: set[str],
    batch: int,
    precision: str = "float",
    profile: str = "",
) -> Zero:
    game, options = cast(CompiledGame, config.game), config.options
    is_imitator = model.card.made.get("by") in ("imitate", "alphago")
    is_distilled = "policy" in str(model.card.made.get("model_labelled"))
    hooks: SearchHooks = (game.description.search_hooks or SearchHooks)(
        game, options, is_imitator, is_distilled
    )
    take, megabytes = options.take, GuidedParams.megabytes
    params = GuidedParams(
        puct=_take_puct(options, heads, hooks),
        batch=take("batch", batch, "the largest batch of leaves", low=1, high=1024),
        threads=config.threads,
        megabytes=take("memory", megabytes, "for the tree and cache, in MB", low=1, high=2**20),
        rollout_policy=_take_rollout_policy(options, game),
        temperature=take("temperature", 0.0, "move selection temperature", low=0, high=100),
        temperature_plies=take("temperature_plies", 10**6, "the plies that it lasts", low=0),
        resign=take("resign", hooks.resign, "resign below this winning chance", low=0, high=1),
    )
    if params.threads * params.batch > _MAX_LEAVES:
        raise OptionError(f"zero: threads times batch must be at most {_MAX_LEAVES}")
    return Zero(game, model, precision, params, hooks, config.seed, profile)


def model_path(value: str, game: Game) -> Path:
    """The file that a spec's value means: itself, a run's best model, or the one that ships."""
    if not value:
        return _shipped(game)
    path = user_path(value)
    if not path.exists() and value in (network.name for network in installed_networks()):
        raise ModelError(f"there is no file {value}; the installed network is zero:network={value}")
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


def _other_shipped(name: str, config: PlayerConfig) -> Path:
    """`GAME.NAME.onnx` ships beside the game's strongest networks."""
    found = {path.suffixes[0][1:]: path for path in SHIPPED.glob(f"{config.game.name}.*.onnx")}
    if config.value:
        raise OptionError("zero takes either a network of yours or shipped=NAME, and not both")
    if name not in found:
        raise unknown(f"shipped network of {config.game.name}", name, found)
    return found[name]


def _take_puct(options: Options, heads: set[str], hooks: SearchHooks) -> PuctConfig:
    take, default = options.take, _PUCT_WITH_SCORE if "score" in heads else _DEFAULT_PUCT
    default = replace(default, exploration=hooks.exploration or default.exploration)
    default_mix = hooks.mix if "value" in heads else 1.0
    share = {"low": 0, "high": 1}
    mix = take("mix", default_mix, "lambda: a rollout's share of a leaf's value", **share)
    if mix < 1 and "value" not in heads:
        raise OptionError("zero: this model has no value head, so mix must be 1")
    score = take("score", 1.0, "the score utility: how much points count", low=0, high=3)
    return replace(
        default,
        exploration=take("exploration", default.exploration, "PUCT's cpuct", low=0, high=1000),
        first_play=take("first_play", default.first_play, "the FPU reduction", low=0, high=2),
        noise=take("noise", default.noise, "the weight of Dirichlet noise at the root", **share),
        gumbel=take("gumbel", default.gumbel, "Gumbel sequential halving's moves; 0 is off", low=0),
        symmetries=take("symmetries", default.symmetries, "a random symmetry for each leaf"),
        score_weight=score * default.score_weight,
        score_swing=score * default.score_swing,
        mix=mix,
    )


def _take_rollout_policy(options: Options, game: CompiledGame) -> Record | None:
    if options.given.get("rollouts", "").endswith("patterns"):  # that word, or a model's file
        name = options.take("rollouts", "", "a pattern model")
        model = "shipped" if name == "patterns" else name
        return cast(Record, pattern_module(game).rollout_policy(model))
    default = "game" if game.rollout_policy else "uniform"
    choices = ("uniform", "game", *(["patterns"] if game.description.has_patterns else []))
    rollouts = options.take("rollouts", default, "the rollout policy", choices=choices)
    if rollouts != "game":
        return None
    if game.rollout_policy is None:
        raise OptionError(f"zero: {game.name} has no rollouts of its own, only uniform ones")
    return game.rollout_policy() if options.values["mix"] else None
