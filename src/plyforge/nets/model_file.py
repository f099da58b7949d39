"""Model files: an ONNX graph, a card that says what it is for, and a checksum.

The card is JSON under the metadata key `plyforge.card`. The last bytes of the file are one more
metadata entry, `plyforge.sha256`, with the hash of all the bytes before them. So the file is
ordinary ONNX, and holds no code.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import onnx

from plyforge.caches import DiskCache
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.options import Value
from plyforge.errors import InputError
from plyforge.files import replacing
from plyforge.games.encodings import encodings_of

FORMAT = 1
MAX_BYTES = 2**31  # ONNX holds no more
ANY_MODEL = "a plyforge, KataGo, Leela Zero or Lc0 model"
_CARD, _CHECKSUM = "plyforge.card", "plyforge.sha256"
USERS_NETWORK = "users_network"
"""The key of `Card.made` that names the network, if a user built the graph and not plyforge."""

CACHE = DiskCache("networks", size_limit=2 * 2**30)
_CACHE_VERSION = 1  # raise it when a conversion or a calibration changes


def cached(purpose: str, source: bytes, make: Callable[[], bytes]) -> bytes:
    """A conversion or calibration that `make` computes from nothing but `purpose` and `source`."""
    key = hashlib.sha256(f"{_CACHE_VERSION} {purpose}".encode() + hashlib.sha256(source).digest())
    return CACHE.get(key.hexdigest(), make)


class ModelError(InputError):
    """A model that is damaged, of a kind that cannot be run, or meant for another game."""


@dataclass(frozen=True)
class Card:
    """A model's metadata: its game, its encoding, and how it was made (any JSON)."""

    game: str
    options: Mapping[str, Value]
    encoding: str
    encoding_version: int
    made: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, game: Game, encoding: Encoding, made: Mapping[str, Any]) -> "Card":
        return cls(game.name, dict(game.options), encoding.name, encoding.version, made)


@dataclass(frozen=True)
class Model:
    """`nets.network` describes the graph's inputs and outputs. `name` is for messages."""

    graph: onnx.ModelProto
    card: Card
    name: str = "the model"

    def encoding_for(self, game: Game) -> Encoding:
        """How this model sees a game. Raises ModelError if it cannot play that game."""
        card = self.card
        if card.game != game.name:
            raise ModelError(f"{self.name} is a model for {card.game}, not for {game.name}")
        encoding = encodings_of(game).get(card.encoding)
        for option, value in card.options.items():
            is_free = encoding is not None and option in encoding.free_options
            if not is_free and game.options.get(option) != value:
                wanted = f"{option}={game.options.get(option)}"
                raise ModelError(
                    f"{self.name} is for {game.name} with {option}={value}, not {wanted}"
                )
        if encoding is None or encoding.version != card.encoding_version:
            raise ModelError(
                f"{self.name} needs version {card.encoding_version} of the encoding "
                f"{card.encoding!r}, which {game.name} does not have; it was made for other "
                "features, or by a later plyforge"
            )
        if USERS_NETWORK in card.made:
            self._require_board(game, encoding)
        return encoding

    def _require_board(self, game: Game, encoding: Encoding) -> None:
        """A user's graph is for one size of board, even in a game whose own networks suit any."""
        axes = self.graph.graph.input[0].type.tensor_type.shape.dim
        height, width = (axis.dim_value for axis in axes[2:])
        if (height, width) != (encoding.height, encoding.width):
            raise ModelError(f"{self.name} is for a {width}x{height} board, not for {game.spec}")

    def to_bytes(self) -> bytes:
        graph = onnx.ModelProto()
        graph.CopyFrom(self.graph)
        kept = {e.key: e.value for e in graph.metadata_props if e.key not in (_CARD, _CHECKSUM)}
        card = json.dumps({"format": FORMAT, **asdict(self.card)})
        onnx.helper.set_model_props(graph, kept | {_CARD: card})
        body: bytes = graph.SerializeToString()
        return body + _checksum_entry(body)

    @classmethod
    def from_bytes(cls, contents: bytes, name: str = "the model") -> "Model":
        if contents.startswith(b"PK\3\4"):
            raise ModelError(
                f"{name} is a zip archive or a training checkpoint, not a model; "
                "KataGo's models are the files that end in .bin.gz or .txt.gz"
            )
        if _CARD.encode() not in contents:
            raise ModelError(
                f"{name} is not {ANY_MODEL}, or has been cut short; "
                "`plyforge import` makes a model of an ONNX file of your own"
            )
        body = contents[: -len(_checksum_entry(b""))]
        if contents[len(body) :] != _checksum_entry(body):
            raise ModelError(f"{name} is damaged: its checksum does not match")
        graph = onnx.ModelProto.FromString(body)
        return cls(graph, _card_of(graph, name), name)


def has_card(graph: onnx.ModelProto) -> bool:
    return any(entry.key == _CARD for entry in graph.metadata_props)


def _card_of(graph: onnx.ModelProto, name: str) -> Card:
    try:
        fields = {**json.loads({entry.key: entry.value for entry in graph.metadata_props}[_CARD])}
        if (version := fields.pop("format")) == FORMAT:
            card = Card(**fields)
            options, made = {**card.options}, {**card.made}
            return replace(card, options=options, encoding=str(card.encoding), made=made)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ModelError(f"{name} is damaged: its card cannot be read") from None
    raise ModelError(
        f"{name} is a model of format {version}, and this plyforge reads format {FORMAT}; "
        "upgrade plyforge"
    )


def _checksum_entry(body: bytes) -> bytes:
    """A model with only the checksum. Protocol buffers merge it with the one that it follows."""
    entry = onnx.ModelProto()
    entry.metadata_props.add(key=_CHECKSUM, value=hashlib.sha256(body).hexdigest())
    return bytes(entry.SerializeToString())


def write_model(model: Model, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(model.to_bytes())
