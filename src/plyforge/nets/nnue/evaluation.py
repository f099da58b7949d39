"""An evaluation and its file: tuned weights, perhaps an NNUE, and how they were made."""

import functools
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
from plyforge.nets.nnue.evaluator import NnueEvaluator, evaluator_class
from plyforge.nets.nnue.inferred import InferredFeatures, inferred_features
from plyforge.nets.nnue.layers import (
    MAX_OUTPUT_WEIGHT,
    MAX_WEIGHTS,
    MAX_WIDTH,
    Layers,
    SharedWeights,
)

FORMAT = ArrayFormat("evaluation", version=2)
FILE_NAMES = {"nnue": "nnue.evaluation", "tuned": "tuned.evaluation"}
"""The files in a run's folder, the stronger first. Those that ship start with the game's name."""
_SHIPPED = Path(__file__).parent / "data"
_TERM = "term."  # starts the key of each array of tuned weights


@dataclass(frozen=True)
class Evaluation:
    """With no `weights` the game's own are used. `made` records how it was made.

    A network that `stands_alone` replaces the hand-written evaluation. Any other is added to it.
    """

    game: CompiledGame
    weights: Any = None
    layers: Layers | None = None
    made: dict[str, Any] = field(default_factory=dict)
    stands_alone: bool = False

    def evaluator(self) -> Record:
        """All of a game's evaluators have one class, so that its search is compiled just once.

        The exception is a game that lists no features, which pays for them only with a network.
        """
        if self.game.constants.piece_features or self.layers or terms_of(self.game):
            return self.nnue_evaluator()
        return (self.game.evaluator or RulesEvaluator)()

    def nnue_evaluator(self) -> NnueEvaluator:
        game = self.game
        description, terms, inferred = game.description, terms_of(game), _inferred(game)
        hand_written, probe = description.evaluate_with, description.probe_tables
        sizes = len(terms), feature_counts(game)[0], len(inferred.items) if inferred else 0
        evaluator = evaluator_class(hand_written, probe, *sizes)()
        if inferred:
            np.asarray(evaluator.stack.items)[:] = inferred.items
        if terms:
            evaluator.weights[:] = terms.table() if self.weights is None else self.weights
        if self.layers:
            evaluator.load(self._shared_weights, self.stands_alone)
        return evaluator

    @functools.cached_property
    def _shared_weights(self) -> SharedWeights:
        assert self.layers is not None
        return SharedWeights(self.layers, feature_counts(self.game)[1])

    def save(self, path: Path) -> None:
        arrays = self.layers._asdict() if self.layers else {}
        if self.weights is not None:
            named = terms_of(self.game).split(self.weights)
            arrays |= {_TERM + name: values for name, values in named.items()}
        features, inputs = feature_counts(self.game)
        card = {"game": self.game.name, "features": features, "inputs": inputs}
        if inferred := _inferred(self.game):
            card["inferred"] = inferred.checksum
        FORMAT.write(path, card | {"stands_alone": self.stands_alone, "made": self.made}, arrays)


def terms_of(game: CompiledGame) -> Terms:
    return game.description.terms or Terms()


def feature_counts(game: CompiledGame) -> tuple[int, int]:
    """How many features a game has, and how many inputs they feed."""
    if inferred := _inferred(game):
        return inferred.total, 2 * inferred.total
    return game.constants.piece_features, game.constants.feature_inputs


def _inferred(game: CompiledGame) -> InferredFeatures | None:
    return None if game.constants.piece_features else inferred_features(game)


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
    return _load_shipped(game, path) if path in files.values() else load_evaluation(game, path)


@functools.lru_cache(maxsize=8)
def _load_shipped(game: CompiledGame, path: Path) -> Evaluation:
    """All players share the weights of a network that ships."""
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
    return Evaluation(game, weights, layers, card.get("made", {}), card.get("stands_alone") is True)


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
    if layers.offset.ndim == 0:  # version 1 has no buckets
        layers = layers._replace(output=layers.output[None], offset=layers.offset[None])
    width, rows, outputs = layers.bias.size, len(np.atleast_1d(layers.rows)), layers.offset.size
    shapes = [(rows, width), (width,), (outputs, 2, width), (outputs,), ()]
    is_in_range = 0 < width <= MAX_WIDTH and layers.rows.size <= MAX_WEIGHTS
    if [values.shape for values in layers] != shapes or not is_in_range:
        raise damaged(path, "its layers do not fit each other")
    if not np.isin(layers.output, range(-MAX_OUTPUT_WEIGHT, MAX_OUTPUT_WEIGHT + 1)).all():
        raise damaged(path, "its output weights are too large")
    features, inputs = card.get("features"), card.get("inputs", rows)
    if (features, inputs) != (now := feature_counts(game)):
        raise InputError(
            f"{path} was trained on {features} features and {inputs} inputs, "
            f"but {game.spec} has {now[0]} and {now[1]}"
        )
    if card.get("inferred") != ((inferred := _inferred(game)) and inferred.checksum):
        raise InputError(
            f"{path} was trained on other features than {game.spec} has now: its rules, options "
            "or Position have changed since"
        )
    kings, own = rows / max(now[1], 1), game.constants
    if kings not in (1, own.king_buckets) or outputs not in (1, own.output_buckets):
        raise InputError(
            f"{path} has {kings:g} king buckets and {outputs} output buckets, "
            f"but {game.spec} has {own.king_buckets} and {own.output_buckets}"
        )
    return layers
