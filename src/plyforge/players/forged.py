"""`best:DIR` and `best:DIR,level=N`: the players of a folder that `plyforge forge` has made.

The folder's manifest names a method and a file, and never a spec. So a folder from a stranger can
start no program.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from plyforge.core.description import LEVELS
from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.options import Value
from plyforge.core.player import Player
from plyforge.core.specs import Spec
from plyforge.errors import InputError
from plyforge.files import os_errors_as, replacing, user_path
from plyforge.nets.installed import NO_NETWORK
from plyforge.players.base import PlayerConfig
from plyforge.players.catalog import FORGED_MANIFEST
from plyforge.players.exact import ExactPlayer
from plyforge.players.levels import BlendedLevels, LevelConfig, mcts_level
from plyforge.players.move_sampling import MoveSampler

FORMAT = 1
PLAYERS = "players"
_OPENING_SAMPLER = MoveSampler(3, 0.03)

Method = Literal["mcts", "shipped", "nnue", "self-play", "solution"]


@dataclass(frozen=True)
class Contender:
    """A player that may become the champion. One that has learnt has a `file` in `players/`."""

    method: Method
    file: Annotated[str, Field(pattern=r"^(\d+\.(onnx|evaluation))?$")] = ""

    def spec(self, folder: Path) -> Spec:
        """For a solution, it is that of the search to fall back on."""
        path = str(folder / PLAYERS / self.file)
        match self.method:
            case "nnue":
                return Spec("alphabeta", None, {"evaluation": path})
            case "self-play":
                return Spec("zero", path, {})
            case "shipped":
                return Spec("best", None, {"network": NO_NETWORK})
        return Spec("mcts", None, {})

    def player(
        self, folder: Path, game: Game, make_player: Callable[..., Player], **options: object
    ) -> Player:
        made = make_player(str(self.spec(folder)), game, **options)
        return ExactPlayer(made) if self.method == "solution" else made


@dataclass(frozen=True)
class Level:
    """The champion at so many `nodes`, with a `casual` share of moves that get little thought.

    `elo` is its rating with level 1 at 0, if the levels have been measured.
    """

    nodes: Annotated[int, Field(ge=1, le=10**12)]
    casual: Annotated[float, Field(ge=0, le=1)] = 0.0
    elo: Annotated[float, Field(allow_inf_nan=False)] | None = None

    def player(self, config: PlayerConfig) -> Player:
        """`config.value` is the folder."""
        spec, limits = str(Spec("best", config.value, {})), Limits(nodes=self.nodes)
        careful = LevelConfig(spec, limits, opening_sampler=_OPENING_SAMPLER)
        return BlendedLevels(config, [mcts_level("mcts", config.game, 1), careful], 1 - self.casual)


@dataclass(frozen=True)
class Manifest:
    game: str
    options: dict[str, Value]
    champion: Contender
    levels: Annotated[list[Level], Field(min_length=LEVELS, max_length=LEVELS)]

    def write(self, folder: Path) -> None:
        with replacing(folder / FORGED_MANIFEST) as stream:
            stream.write(json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode() + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / FORGED_MANIFEST
    with os_errors_as(f"cannot read {path}"):
        contents = path.read_bytes()
    try:
        fields = json.loads(contents)
        if (version := fields["format"]) == FORMAT:
            return TypeAdapter(Manifest).validate_python(fields)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged; running forge again writes it anew") from None
    raise InputError(f"{path} has format {version!r}; this plyforge reads up to {FORMAT}")


def make(config: PlayerConfig) -> Player:
    folder, game = user_path(config.value), config.game
    manifest = read_manifest(folder)
    if (manifest.game, manifest.options) != (game.name, game.options):
        theirs, ours = (
            Spec(name, None, {key: str(value) for key, value in options.items()})
            for name, options in ((manifest.game, manifest.options), (game.name, game.options))
        )
        raise InputError(f"{folder} was forged for {theirs}, not for {ours}")
    if "level" in config.options.given:
        number = config.options.take("level", 1, "one of the folder's levels", low=1, high=LEVELS)
        return manifest.levels[number - 1].player(config)
    options = {"seed": config.seed, "threads": config.threads, **config.options.take_rest()}
    return manifest.champion.player(folder, game, config.make_player, **options)
