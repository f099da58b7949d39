"""The settings of self-play training, and the four named recipes.

The recipes that are named after papers keep their methods and their numbers of simulations. Their
networks, batches and replay buffers are cut down to what one machine can train.
"""

import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.options import Option, unknown
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.encodings import encoding_of, encodings_of
from plyforge.learn.runs import RUN_FILE, Run
from plyforge.learn.settings import validate
from plyforge.search.mcts import PuctConfig
from plyforge.search.mcts.selfplay import SelfPlayConfig

Changes = Mapping[str, Any]

RESNET_SETTINGS = ("blocks", "channels", "pooling")
"""What means nothing to a user's network."""
NETWORK_SETTINGS = ("encoding", *RESNET_SETTINGS, "reply", "ownership")
"""What cannot change in the course of a run, except that `blocks` may rise."""
_RUN_SETTINGS = ("recipe", "seed", "from", "network")  # in `run.json`, but no part of a recipe
_WARM_UP_STEPS = 20
_MAX = 10**9
_ANY_CASE = BeforeValidator(str.lower)
_Opponents = Annotated[
    tuple[str, ...],
    Field(min_length=1, description='a list such as ["random"]'),
    # Pydantic would also take a set, but the order matters.
    BeforeValidator(lambda specs: specs if isinstance(specs, list | tuple) else None),
    AfterValidator(lambda specs: tuple(dict.fromkeys(specs))),
]


@dataclass(frozen=True)
class Recipe:
    """`docs/training.md` explains each setting. The defaults are those of the recipe `default`.

    A setting that has the name of a field of PuctConfig or SelfPlayConfig is that field.
    """

    # The network
    encoding: str = ""
    blocks: Annotated[int, Field(ge=1, le=80)] = 4
    channels: Annotated[int, Field(ge=8, le=1024)] = 32
    growth_steps: Annotated[int, Field(ge=0, le=_MAX)] = 0
    pooling: bool = True
    reply: bool = False
    ownership: bool = False
    # The search
    simulations: Annotated[int, Field(ge=2, le=100_000)] = 32
    fast_simulations: Annotated[int, Field(ge=2, le=100_000)] = 4
    full_share: Annotated[float, Field(ge=0.01, le=1)] = 1.0
    gumbel: Annotated[int, Field(ge=0, le=1000)] = 16
    sharpness: Annotated[float, Field(ge=0.001, le=100)] = 0.2
    exploration: Annotated[float, Field(ge=0, le=100)] = 1.25
    noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    concentration: Annotated[float, Field(ge=0.01, le=10_000)] = 10.83
    root_softness: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    forced_playouts: Annotated[float, Field(ge=0, le=100)] = 0.0
    score_weight: Annotated[float, Field(ge=0, le=10)] = 0.0
    score_swing: Annotated[float, Field(ge=0, le=10)] = 0.0
    # The games
    moves: Annotated[int, Field(ge=1, le=_MAX)] = 2048
    width: Annotated[int, Field(ge=1, le=4096)] = 32
    precision: Annotated[Literal["auto", "float", "int8"], _ANY_CASE] = "auto"
    random_plies: Annotated[int, Field(ge=0, le=1000)] = 8
    restart_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    opening_plies: Annotated[int, Field(ge=0, le=1000)] = 0
    temperature_plies: Annotated[int, Field(ge=0, le=_MAX)] = 10
    komi_spread: Annotated[float, Field(ge=0, le=100)] = 0.0
    max_plies: Annotated[int, Field(ge=1, le=20_000)] = 400
    resign: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    settled: Annotated[float, Field(ge=0, le=1)] = 0.0
    play_out_share: Annotated[float, Field(ge=0.01, le=1)] = 0.1
    # The targets and the replay buffer
    result_share: Annotated[float, Field(ge=0, le=1)] = 0.2
    horizon: Annotated[float, Field(ge=1, le=_MAX)] = 8.0
    symmetries: bool = True
    window: Annotated[int, Field(ge=1, le=_MAX)] = 250_000
    first_window: Annotated[int, Field(ge=1, le=_MAX)] = 8000
    keep_samples: bool = False
    # The training
    reuse: Annotated[float, Field(ge=0, le=1000)] = 2.0
    batch: Annotated[int, Field(ge=2, le=65_536)] = 128
    optimiser: Annotated[Literal["muon", "adamw", "sgd"], _ANY_CASE] = "muon"
    rate: Annotated[float, Field(ge=0, le=10)] = 0.01
    halving_steps: Annotated[int, Field(ge=0, le=_MAX)] = 4000
    least_rate: Annotated[float, Field(ge=0, le=10)] = 0.0015
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0.03
    averaging: Annotated[int, Field(ge=0, le=_MAX)] = 200
    # The gate and the ratings
    gate: Annotated[float, Field(ge=0, le=0.99)] = 0.0
    gate_games: Annotated[int, Field(ge=2, le=100_000)] = 40
    gate_interval: Annotated[int, Field(ge=1, le=_MAX)] = 10
    opponents: _Opponents = ("random", "mcts:nodes=30", "mcts:nodes=200")
    rating_games: Annotated[int, Field(ge=0, le=100_000)] = 40

    @field_validator("*", mode="before")
    @classmethod
    def _read_text(cls, value: Any, info: ValidationInfo) -> Any:
        """Text is read as a player's option is, so 1e6 is a whole number. None fails validation."""
        name = str(info.field_name)
        return Option(name, vars(cls)[name]).read(value) if isinstance(value, str) else value

    @property
    def heads(self) -> tuple[str, ...]:
        extra = ("reply",) * self.reply + ("ownership", "score") * self.ownership
        return ("policy", "value", *extra)

    def limited_to(self, heads: Collection[str]) -> "Recipe":
        """This recipe, less whatever needs a head that is not among these."""
        recipe = replace(self, reply=self.reply and "reply" in heads)
        if "ownership" in heads and "score" in heads:
            return recipe
        return replace(recipe, ownership=False, score_weight=0.0, score_swing=0.0, settled=0.0)

    def selfplay_config(self) -> SelfPlayConfig:
        def shared_with(config: type) -> dict[str, Any]:
            names = {setting.name for setting in fields(config)}
            return {name: value for name, value in vars(self).items() if name in names}

        return SelfPlayConfig(PuctConfig(**shared_with(PuctConfig)), **shared_with(SelfPlayConfig))

    def rate_at(self, steps: int) -> float:
        """The learning rate: a linear warm-up, and then exponential decay to `least_rate`."""
        decay: float = 0.5 ** (steps / self.halving_steps if self.halving_steps else 0)
        warm_up = min((steps + 1) / _WARM_UP_STEPS, 1)
        return warm_up * max(self.rate * decay, min(self.least_rate, self.rate))

    def blocks_at(self, steps: int) -> int:
        """The depth of a network that grows. A shallow one learns the basics far more cheaply."""
        if not self.growth_steps:
            return self.blocks
        return min(1 + steps // self.growth_steps, self.blocks)

    def changed(self, changes: Changes, source: str) -> "Recipe":
        """This recipe with some settings replaced. `source` names them in an error."""
        settings = self.to_json()
        for name, value in changes.items():
            if name not in settings and isinstance(value, dict):
                error = unknown("setting", name, settings)
                raise OptionError(f"{source}: {error}; settings stand under no [table]")
            # As text, so that `true` is not taken for the number 1.
            settings[name] = value if name == "opponents" else str(value)
        return validate(Recipe, settings, source)

    def check(self, game: Game) -> None:
        """Refuse what this game cannot do, and settings that would undo one another."""
        encoding = encoding_of(game, self.encoding)
        problems = {
            f"ownership needs a game of territory, and {game.name} is not one": (
                self.ownership and not encoding.cell_names
            ),
            f"komi_spread needs a komi, and {game.name} has none": (
                self.komi_spread and not game.description.has_komi
            ),
            "score_weight, score_swing and settled need ownership = true": (
                (self.score_weight or self.score_swing or self.settled) and not self.ownership
            ),
            "noise and forced_playouts belong to PUCT, so they need gumbel = 0": (
                (self.noise or self.forced_playouts) and self.gumbel
            ),
        }
        for problem, applies in problems.items():
            if applies:
                raise OptionError(problem)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"opponents": list(self.opponents)}


def recipe_for(game: Game, name: str) -> Recipe:
    """A named recipe, fitted to a game."""
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    encoding = encoding_of(game)
    max_moves = max(Recipe.max_plies, 3 * encoding.cells)
    base = Recipe(encoding.name, max_plies=max_moves * (1 + game.has_chance))  # rolls are plies too
    return RECIPES[name](base, game, encoding)


def stored_recipe(run: Run) -> Recipe:
    settings = {name: value for name, value in run.settings.items() if name not in _RUN_SETTINGS}
    return Recipe().changed(settings, str(run.folder / RUN_FILE))


def read_changes(config: str | os.PathLike[str] | Changes | None) -> tuple[Changes, str]:
    """The settings in a TOML file or a mapping, and what to call them in an error."""
    if config is None or isinstance(config, Mapping):
        return config or {}, "config"
    try:
        contents = user_path(config).read_bytes()
        is_utf16 = contents.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell writes
        return tomllib.loads(contents.decode("utf-16" if is_utf16 else "utf-8-sig")), str(config)
    except OSError as error:
        raise OptionError(f"cannot read {config}: {error.strerror}") from None
    except ValueError as error:
        raise OptionError(f"{config} is not TOML: {error}") from None


def _default(base: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Few simulations and a small network: on few cores, many rough games beat a few good ones."""
    if encoding.policy_size <= 16:
        base = replace(base, blocks=2, channels=16, moves=512, random_plies=4, first_window=2000)
    return base.changed(game.description.training, f"the description of {game.name}")


def _alphazero(base: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Silver et al., 2018."""
    return replace(
        base,
        encoding="history" if "history" in encodings_of(game) else encoding.name,
        blocks=6,
        channels=64,
        pooling=False,
        simulations=800,
        gumbel=0,
        exploration=2.5,
        noise=0.25,
        moves=512,
        width=16,
        random_plies=0,
        temperature_plies=min(30, max(4, encoding.cells // 4)),
        resign=0.05,
        result_share=1.0,
        symmetries=False,
        window=50_000,
        first_window=50_000,
        optimiser="sgd",
        rate=0.02,
        halving_steps=10_000,
        least_rate=0.00002,
        weight_decay=0.0001,
        averaging=0,
    )


def _alphago_zero(base: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Silver et al., 2017."""
    return replace(_alphazero(base, game, encoding), simulations=1600, symmetries=True, gate=0.55)


def _katago(base: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Wu, 2019."""
    recipe = replace(
        _alphazero(base, game, encoding),
        encoding=encoding.name,
        pooling=True,
        reply=True,
        simulations=600,
        fast_simulations=100,
        full_share=0.25,
        exploration=1.1,
        root_softness=1.1,
        forced_playouts=2.0,
        moves=base.moves,
        opening_plies=encoding.cells // 12,
        symmetries=True,
        window=base.window,
        first_window=base.first_window,
        halving_steps=0,
        averaging=base.averaging,
    )
    if game.description.has_komi:  # a resigned game would give no ownership to learn from
        return replace(recipe, ownership=True, score_swing=0.4, komi_spread=1.0, resign=0.0)
    return recipe


RECIPES: dict[str, Callable[[Recipe, Game, Encoding], Recipe]] = {
    "default": _default,
    "alphago-zero": _alphago_zero,
    "alphazero": _alphazero,
    "katago": _katago,
}
