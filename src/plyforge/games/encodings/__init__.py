"""Finding a game's encodings: a built-in game's own, or one that is made for a user's game."""

import functools

from plyforge.core.compiled import CompiledGame
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.options import unknown
from plyforge.errors import OptionError
from plyforge.games.encodings.declared import declared_encoding
from plyforge.games.encodings.inferred import inferred_encoding


@functools.cache
def encodings_of(game: Game) -> dict[str, Encoding]:
    """A game's encodings by name, its default first."""
    if not isinstance(game, CompiledGame):
        raise OptionError(
            f"{game.name} has plain Python rules, and networks need compiled ones: "
            "derive its Position from plyforge.rules.Record"
        )
    if game.description.encodings:
        return {encoding.name: encoding for encoding in game.description.encodings()}
    encoding = declared_encoding(game, game.planes) if game.planes else inferred_encoding(game)
    return {encoding.name: encoding}


def encoding_of(game: Game, name: str | None = None) -> Encoding:
    known = encodings_of(game)
    if name is not None and name not in known:
        raise unknown(f"encoding of {game.name}", name, known)
    return known[name or next(iter(known))]
