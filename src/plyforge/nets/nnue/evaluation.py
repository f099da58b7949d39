"""An evaluation and its file: tuned weights, perhaps an NNUE on top, and how they were made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from plyforge.arrays import ArrayFormat, damaged
from plyforge.core.compiled import CompiledGame
from plyforge.core.evaluator import RulesEvaluator, Terms
from plyforge.core.options import unknown
from plyforge.errors import InputError, OptionError
from plyforge.files import user_path
from plyforge.jit import Record
from plyforge.nets.nnue.evaluator import MAX_OUTPUT_WEIGHT, MAX_WIDTH, Layers, evaluator_class

DEFAULT_WIDTH = 64
FORMAT = ArrayFormat("evaluation", version=1)
FILE_NAMES = {"nnue": "nnue.evaluation", "tuned": "tuned.evaluation"}
"""The files in a run's folder, the stronger first. Those that ship start with the game's name."""
_SHIPPED = Path(__file__).parent / "data"
_TERM = "term."  # starts the key of each array of tuned weights


@dataclass(frozen=True)
class Evaluation:
    """With no `weights` the game's own are used. `made` records how it was made."""

    game: CompiledGame
    weights: Any = None
    layers: Layers | None = None
    made: dict[str, Any] = field(default_factory=dict)

    def evaluator(self) -> Record:
        """All of a game's evaluators have one class, so that its search is compiled just once."""
        description, terms = self.game.description, terms_of(self.game)
        features, inputs = feature_counts(self.game)
        if not (features or terms):
            return (self.game.evaluator or RulesEvaluator)()
        width = len(self.layers.bias) if self.layers else DEFAULT_WIDTH
        hand_written, probe = description.evaluate_with, description.probe_tables
        evaluator = evaluator_class(hand_written, probe, len(terms), features, inputs, width)()
        if terms:
            evaluator.weights[:] = terms.table() if self.weights is None else self.weights
        if self.layers:
            evaluator.load(self.layers)
        return evaluator

    def save(self, path: Path) -> None:
        arrays = self.layers._asdict() if self.layers else {}
        if self.weights is not None:
            named = terms_of(self.game).split(self.weights)
            arrays |= {_TERM + name: values for name, values in named.items()}
        card = {"game": self.game.name, "features": feature_counts(self.game)[0], "made": self.made}
        FORMAT.write(path, card, arrays)


def terms_of(game: CompiledGame) -> Terms:
    return game.description.terms or Terms()


def feature_counts(game: CompiledGame) -> tuple[int, int]:
    """How many features a game has, and how many inputs they feed."""
    return game.constants.piece_features, game.constants.feature_inputs


def find_evaluation(game: CompiledGame, name: str | Path) -> Evaluation:
    """`best`, `rules`, the name of one that ships, a file, or a run's folder."""
    shipped = {key: _SHIPPED / f"{game.origin.source}-{file}" for key, file in FILE_NAMES.items()}
    files = {key: path for key, path in shipped.items() if path.is_file()}
    if name == "best":
        name = next(iter(files), "rules")
    if name == "rules":
        return Evaluation(game)
    path = files.get(str(name)) or user_path(name)
    if path.is_dir():
        found = [path / file for file in FILE_NAMES.values() if (path / file).exists()]
        if not found:
            raise OptionError(f"the folder {path} has no {' or '.join(FILE_NAMES.values())}")
        path = found[0]
    if not path.exists():
        raise unknown(f"{game.name} evaluation or file", str(name), ["best", *files, "rules"])
    return load_evaluation(game, path)


def load_evaluation(game: CompiledGame, path: Path) -> Evaluation:
    game.require_no_chance("a learnt evaluation")
    card, arrays = FORMAT.read(path)
    if card.get("game") != game.name:
        raise InputError(f"{path} is an evaluation for {card.get('game')}, not for {game.name}")
    if any(values.dtype.kind != "i" for values in arrays.values()):
        raise damaged(path, "its weights are not whole numbers")
    named = {n.removeprefix(_TERM): v for n, v in arrays.items() if n.startswith(_TERM)}
    weights = _weights(game, path, named) if named else None
    layers = _layers(game, path, card, arrays) if len(arrays) > len(named) else None
    return Evaluation(game, weights, layers, card.get("made", {}))


def _weights(game: CompiledGame, path: Path, named: dict[str, Any]) -> Any:
    own = terms_of(game).named
    for name in [*own, *named]:
        if name not in own or name not in named or own[name].shape != named[name].shape:
            raise InputError(f"{path} does not fit {game.name}'s evaluation in its term {name!r}")
    return np.concatenate([named[name].ravel() for name in own])


def _layers(game: CompiledGame, path: Path, card: dict[str, Any], arrays: dict[str, Any]) -> Layers:
    if missing := [name for name in Layers._fields if name not in arrays]:
        raise damaged(path, f"its network has no {missing[0]}")
    layers = Layers(**{name: arrays[name] for name in Layers._fields})
    width, inputs = layers.bias.size, len(np.atleast_1d(layers.rows))
    shapes = [(inputs, width), (width,), (2, width), (), ()]
    if [values.shape for values in layers] != shapes or not 0 < width <= MAX_WIDTH:
        raise damaged(path, "its layers do not fit each other")
    if abs(layers.output).max() > MAX_OUTPUT_WEIGHT:
        raise damaged(path, "its output weights are too large")
    if (card.get("features"), inputs) != (now := feature_counts(game)):
        raise InputError(
            f"{path} was trained on {card.get('features')} features and {inputs} inputs, "
            f"but {game.spec} has {now[0]} and {now[1]}"
        )
    return layers
