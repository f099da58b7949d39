"""Which game a PGN-shaped record is of, and where it starts."""

import re
from functools import partial

from plyforge.core.game import Game, State
from plyforge.core.specs import Spec, parse_spec
from plyforge.games import catalog
from plyforge.records import results
from plyforge.records.errors import RecordError, excerpt, unknown_version
from plyforge.records.model import Node
from plyforge.records.parsed import ParsedGame, built_in
from plyforge.records.pgn import checkers, chess, jumps, syntax
from plyforge.records.replay import replay
from plyforge.records.tags import UNKNOWN, player_tags

_ORDINARY_CHESS = ("", "?", "standard", "chess", "normal", "classical", "from position", "orthodox")
_CHECKERS_NAMES = ("checkers", "english", "american", "english draughts")
_FIRST_MOVE = re.compile(
    r"(?:\s|\d+ ?\.+|\.)*+"
    r"(?:(?P<checkers>(?!0-|1-[01]\b|2-0)\d+ ?[-–xX×:] ?[1-9]|0[1-9])|[^\W\d]|0-0)"
)
_TOKENS = {"chess": syntax.CHESS, "checkers": syntax.CHECKERS}


class ParsedPgn(ParsedGame):
    def __init__(self, line: int, wanted: Game | None, suffix: str) -> None:
        super().__init__(line)
        self._named: str | None = None
        self._likely = "checkers" if suffix == "pdn" else "chess"
        if wanted is not None and wanted.origin.source not in ("go", "shogi"):
            self._likely = wanted.origin.source
        self._ending: tuple[str, int] | None = None

    @property
    def is_decided(self) -> bool:
        return self.tags.get("Result", "") not in UNKNOWN

    def end(self, result: str, line: int) -> None:
        self._ending = result, line

    def tokens(self, line: str, offset: int) -> re.Pattern[str]:
        """The dialect to read on in. Unless the tags settle it, the first move does."""
        if self._named is None:
            self._named = self._named_by_tags()
        first_move = None if self._named else _FIRST_MOVE.match(line, offset)
        if first_move and self._likely in _TOKENS:
            self._named = "checkers" if first_move["checkers"] else "chess"
        return _TOKENS.get(self._named or self._likely, syntax.PLAIN)

    def _named_by_tags(self) -> str | None:
        variant = self.tags.get("Variant", "")
        if syntax.VERSION_TAG in self.tags:
            return variant
        if self.tags.get("GameType", "")[:1].isdigit() or variant.lower() in _CHECKERS_NAMES:
            return "checkers"
        if chess.names_chess960(variant):
            return "chess"
        if variant.lower() not in _ORDINARY_CHESS:
            return variant
        if self._likely in _TOKENS and (fen := self.tags.get("FEN", "").strip("?")):
            return "checkers" if ":" in fen else "chess"
        return None

    def settle(self, wanted: Game | None) -> State:
        name = self._named or self._named_by_tags() or self._likely
        variant, version = self._take_tag("Variant"), self._take_tag(syntax.VERSION_TAG)
        if version not in ("", syntax.VERSION):
            raise unknown_version(version)
        position = self._take_tag("FEN", "Fen", "fen")
        fen = None if position in UNKNOWN else position
        self._take_tag("SetUp", "Setup", "setup")
        if name in _TOKENS:
            first_move = next((node.move or "" for node in self.root.children), "")
            game_type = self._take_tag("GameType") if name == "checkers" else ""
            checkers.refuse_others(game_type, fen, first_move)
        if name == "chess":
            start = chess.settle(self, wanted, fen, chess.names_chess960(variant))
        else:
            game = _game_of(name, variant, version, wanted)
            start = game.start() if fen is None else game.position(fen)
            replay(self, start, partial(jumps.step, self) if name == "checkers" else _step)
        self._settle_result(start.game)
        if name == "chess":
            self.tags |= {k: unknown for k, unknown in syntax.ROSTER.items() if k not in self.tags}
        return start

    def _take_tag(self, *spellings: str) -> str:
        """Remove a tag that the record says in another way."""
        return max([self.tags.pop(name, "") for name in spellings])

    def _settle_result(self, game: Game) -> None:
        text, line = self._ending or ("*", 0)
        ending = results.standard_score(text, player_tags(game)) or "*"
        tagged = results.standard_score(self.tags.get("Result", "*"), player_tags(game))
        if tagged == "*":
            self.tags["Result"] = ending
        elif ending not in ("*", tagged):
            message = f"the moves end in {text}, but the Result tag, which is kept, says otherwise"
            self.doubt(line, message)


def variant_of(game: Game) -> str:
    """The game's spec with its name in place of any path."""
    options = parse_spec(game.spec, kind_may_be_path=True).options
    return str(Spec(game.name, None, options))


def _game_of(name: str, variant: str, version: str, wanted: Game | None) -> Game:
    if name == "checkers" and not version:
        return built_in(name, wanted)
    if wanted is not None and variant.lower() in _ORDINARY_CHESS and not version:
        return wanted
    return _game_of_variant(variant, wanted)


def _game_of_variant(variant: str, wanted: Game | None) -> Game:
    """Only a built-in game is ever opened by the name in a record: that could be a path to code."""
    if wanted is not None and variant == variant_of(wanted):
        return wanted
    spec = parse_spec(variant)
    if spec.kind.lower() in catalog.BUILT_IN and spec.value is None:
        game = catalog.game(spec.kind, **spec.options)
        if wanted in (None, game):
            return game
    if wanted is not None:
        raise RecordError(f"it is a game of {excerpt(variant)}, not {variant_of(wanted)}")
    raise RecordError(
        f"the variant {excerpt(variant)} is not built in; if the game is yours, give its file"
    )


def _step(state: State, node: Node) -> State:
    move = node.move or ""
    return state.play(syntax.unescaped(move[1:-1]) if move[0] == move[-1] == '"' else move)
