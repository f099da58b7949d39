"""The settings of the one self-play loop, and the four named recipes.

The papers' recipes keep their methods and their numbers of simulations. Their networks, batches and
windows are cut to what one machine can train.
"""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.options import Options, unknown
from plyforge.errors import OptionError
from plyforge.files import user_path
from plyforge.games.encodings import encoding_of, encodings_of

Changes = Mapping[str, Any]


def _number(default: float, low: float, high: float = 10**9) -> Any:
    return field(default=default, metadata={"low": low, "high": high})


def _word(*choices: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Recipe:
    """`docs/training.md` explains each setting. The defaults are those of the recipe `default`."""

    # The network
    encoding: str = ""
    blocks: int = _number(4, 1, 80)
    channels: int = _number(32, 8, 1024)
    pooling: bool = True
    reply: bool = False
    ownership: bool = False
    # The search
    simulations: int = _number(32, 2, 100_000)
    fast_simulations: int = _number(4, 2, 100_000)
    full_share: float = _number(1.0, 0.01, 1)
    gumbel: int = _number(16, 0, 1000)
    sharpness: float = _number(0.2, 0.001, 100)
    exploration: float = _number(1.25, 0, 100)
    noise: float = _number(0.0, 0, 1)
    concentration: float = _number(10.83, 0.01, 10_000)
    root_softness: float = _number(1.0, 0.1, 10)
    forced_playouts: float = _number(0.0, 0, 100)
    score_weight: float = _number(0.0, 0, 10)
    score_swing: float = _number(0.0, 0, 10)
    # The games
    moves: int = _number(2048, 1)
    width: int = _number(32, 1, 4096)
    precision: str = _word("auto", "float", "int8")
    random_plies: int = _number(8, 0, 1000)
    opening_plies: int = _number(0, 0, 1000)
    temperature_plies: int = _number(10, 0)
    komi_spread: float = _number(0.0, 0, 100)
    max_plies: int = _number(400, 1, 20_000)
    resign: float = _number(0.0, 0, 0.5)
    settled: float = _number(0.0, 0, 1)
    play_out_share: float = _number(0.1, 0.01, 1)
    # The targets and the window
    result_share: float = _number(0.2, 0, 1)
    horizon: float = _number(8.0, 1)
    symmetries: bool = True
    window: int = _number(250_000, 1)
    first_window: int = _number(8000, 1)
    # The training
    reuse: float = _number(2.0, 0, 1000)
    batch: int = _number(128, 2, 65_536)
    optimiser: str = _word("muon", "adamw", "sgd")
    rate: float = _number(0.01, 0, 10)
    halving_steps: int = _number(4000, 0)
    least_rate: float = _number(0.0015, 0, 10)
    weight_decay: float = _number(0.03, 0, 1)
    averaging: int = _number(200, 0)
    # The gate and the ratings
    gate: float = _number(0.0, 0, 0.99)
    gate_games: int = _number(40, 2, 100_000)
    gate_interval: int = _number(10, 1)
    opponents: tuple[str, ...] = ("random", "mcts:nodes=30", "mcts:nodes=200")
    rating_games: int = _number(40, 0, 100_000)

    @property
    def heads(self) -> tuple[str, ...]:
        extra = ("reply",) * self.reply + ("ownership", "score") * self.ownership
        return ("policy", "value", *extra)

    def rate_at(self, steps: int) -> float:
        """The learning rate: a short warm-up, and then a steady fall to `least_rate`."""
        fallen: float = self.rate * 0.5 ** (steps / self.halving_steps if self.halving_steps else 0)
        warmth = min((steps + 1) / _WARM_UP_STEPS, 1)
        return warmth * max(fallen, min(self.least_rate, self.rate))

    def changed(self, changes: Changes, source: str) -> "Recipe":
        """This recipe with some settings replaced. `source` names them in an error."""
        known = {setting.name: setting for setting in fields(self)}
        checked: dict[str, Any] = {}
        for name, value in changes.items():
            if name not in known:
                hint = "; settings stand under no [table]" if isinstance(value, dict) else ""
                raise OptionError(f"{source}: {unknown('setting', name, known)}{hint}")
            if name == "opponents":
                checked[name] = _players(value, source)
            else:
                default: Any = known[name].default
                given = Options(source, {name: value})
                checked[name] = given.take(name, default, **known[name].metadata)
        return replace(self, **checked)

    def check(self, game: Game) -> None:
        """Refuse what this game cannot do, and settings that would undo one another."""
        encoding = encoding_of(game, self.encoding)
        problems = {
            f"ownership needs a game of territory, and {game.name} is not one": (
                self.ownership and not encoding.cell_names
            ),
            f"komi_spread needs a komi, and {game.name} has none": (
                self.komi_spread and not has_komi(game)
            ),
            "score_weight, score_swing and settled need ownership = true": (
                (self.score_weight or self.score_swing or self.settled) and not self.ownership
            ),
            "noise and forced_playouts belong to PUCT, so they need gumbel = 0": (
                (self.noise or self.forced_playouts) and self.gumbel
            ),
        }
        for problem, is_so in problems.items():
            if is_so:
                raise OptionError(problem)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"opponents": list(self.opponents)}


NETWORK_SETTINGS = ("encoding", "blocks", "channels", "pooling", "reply", "ownership")
"""What cannot change in the course of a run."""
_WARM_UP_STEPS = 20


def has_komi(game: Game) -> bool:
    return game.origin.source == "go"


def recipe_for(game: Game, name: str) -> Recipe:
    """A named recipe, fitted to a game."""
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    encoding = encoding_of(game)
    usual = Recipe(encoding.name, max_plies=max(Recipe.max_plies, 3 * encoding.cells))
    return RECIPES[name](usual, game, encoding)


def read_changes(config: str | os.PathLike[str] | Changes | None) -> tuple[Changes, str]:
    """The settings in a TOML file or a mapping, and what to call them in an error."""
    if config is None or isinstance(config, Mapping):
        return config or {}, "config"
    try:
        contents = user_path(config).read_bytes()
        is_wide = contents.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell writes
        return tomllib.loads(contents.decode("utf-16" if is_wide else "utf-8-sig")), str(config)
    except OSError as error:
        raise OptionError(f"cannot read {config}: {error.strerror}") from None
    except ValueError as error:
        raise OptionError(f"{config} is not TOML: {error}") from None


def _players(value: object, source: str) -> tuple[str, ...]:
    if isinstance(value, list | tuple) and value and all(isinstance(spec, str) for spec in value):
        return tuple(dict.fromkeys(value))
    raise OptionError(f'{source}: opponents must be a list such as ["random"], not {value!r}')


def _default(usual: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Few simulations and a small network: on few cores, many rough games beat a few good ones."""
    source = game.origin.source
    if source == "go":
        return replace(
            usual,
            reply=True,
            ownership=True,
            simulations=16,
            fast_simulations=2,
            gumbel=8,
            sharpness=0.3,
            score_weight=0.25,
            score_swing=0.5,
            temperature_plies=16,
            width=min(max(32 * 81 // encoding.cells, 8), 32),  # so that long games end sooner
            random_plies=4,
            komi_spread=2.0,
            max_plies=2 * encoding.cells + 20,
            settled=0.85,
            play_out_share=0.25,
            horizon=12.0,
            reuse=3.0,
        )
    if source in ("chess", "shogi"):
        return replace(
            usual,
            simulations=16,
            random_plies=40,
            max_plies=160,
            resign=0.03,
            sharpness=0.4,
            result_share=0.5,
            horizon=16.0,
            rating_games=20,
        )
    if source == "connect4":
        ladder = ("random", "mcts:nodes=100", "mcts:nodes=1000")
        return replace(usual, random_plies=14, horizon=6.0, opponents=ladder)
    if encoding.policy_size <= 16:
        return replace(usual, blocks=2, channels=16, moves=512, random_plies=4, first_window=2000)
    return usual


def _alphazero(usual: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Silver et al., 2018."""
    return replace(
        usual,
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


def _alphago_zero(usual: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Silver et al., 2017."""
    return replace(_alphazero(usual, game, encoding), simulations=1600, symmetries=True, gate=0.55)


def _katago(usual: Recipe, game: Game, encoding: Encoding) -> Recipe:
    """Wu, 2019."""
    recipe = replace(
        _alphazero(usual, game, encoding),
        encoding=encoding.name,
        pooling=True,
        reply=True,
        simulations=600,
        fast_simulations=100,
        full_share=0.25,
        exploration=1.1,
        root_softness=1.1,
        forced_playouts=2.0,
        moves=usual.moves,
        opening_plies=encoding.cells // 12,
        symmetries=True,
        window=usual.window,
        first_window=usual.first_window,
        halving_steps=0,
        averaging=usual.averaging,
    )
    if has_komi(game):  # a resigned game would give no ownership to learn from
        return replace(recipe, ownership=True, score_swing=0.4, komi_spread=1.0, resign=0.0)
    return recipe


RECIPES: dict[str, Callable[[Recipe, Game, Encoding], Recipe]] = {
    "default": _default,
    "alphago-zero": _alphago_zero,
    "alphazero": _alphazero,
    "katago": _katago,
}
