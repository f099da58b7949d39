"""What differs between the dialects of PGN, and the dialect of games that have no format."""

import re
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from plyforge.core.game import Game, State
from plyforge.core.specs import Spec, parse_spec
from plyforge.games import catalog
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame, replay
from plyforge.records.pgn import syntax

NO_VARIANT = ("", "?", "standard", "chess", "normal", "classical", "from position", "orthodox")
"""Values of the Variant tag that other programs write when there is no variant."""


class SetupTags(NamedTuple):
    """The tags that say which game a record is of, and where it starts."""

    variant: str
    version: str
    fen: str | None


class PgnDialect:
    """The base class is the dialect for any game, which it names in the Variant tag."""

    tokens: ClassVar[re.Pattern[str]] = syntax.PLAIN
    required_tags: ClassVar[Mapping[str, str]] = {}
    """The tags that every game has, each with its value when that is unknown."""
    quotes_moves = True
    """Whether a move that looks like another kind of token is put in quotes."""
    renumbers_replies = True
    """Whether a reply is numbered after a comment or a variation, and not only to start a line."""

    def resolve(self, parsed: ParsedGame, wanted: Game | None, setup: SetupTags) -> State:
        """Find the starting state and check the moves, for `ParsedGame.resolve`."""
        is_unnamed = setup.variant.lower() in NO_VARIANT and not setup.version
        game = wanted if wanted and is_unnamed else _game_of_variant(setup.variant, wanted)
        start = game.start() if setup.fen is None else game.position(setup.fen)
        replay(parsed, start, _play_move)
        return start

    def game_tags(self, start: State) -> dict[str, str]:
        """The tags by which a reader knows the game."""
        return {"Variant": _variant_of(start.game), syntax.VERSION_TAG: syntax.VERSION}


def _variant_of(game: Game) -> str:
    """The game's spec with its name in place of any path."""
    options = parse_spec(game.spec, kind_may_be_path=True).options
    return str(Spec(game.name, None, options))


def _game_of_variant(variant: str, wanted: Game | None) -> Game:
    """Only a built-in game is ever opened by the name in a record: that could be a path to code."""
    if wanted is not None and variant == _variant_of(wanted):
        return wanted
    spec = parse_spec(variant)
    if spec.kind.lower() in catalog.BUILT_IN and spec.value is None:
        game = catalog.game(spec.kind, **spec.options)
        if wanted in (None, game):
            return game
    if wanted is not None:
        raise RecordError(f"it is a game of {excerpt(variant)}, not {_variant_of(wanted)}")
    raise RecordError(
        f"the variant {excerpt(variant)} is not built in; if the game is yours, give its file"
    )


def _play_move(state: State, node: Node) -> State:
    move = node.move or ""
    return state.play(syntax.unescaped(move[1:-1]) if move[0] == move[-1] == '"' else move)
