"""Which dialect a game of PGN is written in, and what its tags say of its start and its result."""

import re

from plyforge.core.game import Game, State
from plyforge.records import results
from plyforge.records.errors import unknown_version
from plyforge.records.parsed import ParsedGame
from plyforge.records.pgn import checkers, chess, syntax
from plyforge.records.pgn.dialect import NO_VARIANT, PgnDialect, SetupTags
from plyforge.records.tags import UNKNOWN, player_tags

_PGN, _PDN, _PLAIN = chess.ChessDialect(), checkers.CheckersDialect(), PgnDialect()
DIALECTS = {"pgn": _PGN, "pdn": _PDN, None: _PLAIN}
"""By the `record_format` of a game's description."""

_FIRST_MOVE = re.compile(
    r"(?:\s|\d+ ?\.+|\.)*+"
    r"(?:(?P<numeric>(?!0-|1-[01]\b|2-0)\d+ ?[-–xX×:] ?[1-9]|0[1-9])|[^\W\d]|0-0)"
)


class ParsedPgn(ParsedGame):
    def __init__(self, line: int, wanted: Game | None, suffix: str) -> None:
        super().__init__(line)
        self._dialect: PgnDialect | None = None
        self._likely: PgnDialect = _PDN if suffix == "pdn" else _PGN
        if wanted is not None:
            self._likely = DIALECTS.get(wanted.description.record_format, self._likely)
        self._ending: tuple[str, int] | None = None

    @property
    def is_decided(self) -> bool:
        return self.tags.get("Result", "") not in UNKNOWN

    def end(self, result: str, line: int) -> None:
        self._ending = result, line

    def tokens(self, line: str, offset: int) -> re.Pattern[str]:
        """The tokens to read on with. Unless the tags tell the dialect, the first move does."""
        self._dialect = self._dialect or self._dialect_by_tags()
        is_open = self._dialect is None and self._likely is not _PLAIN
        if is_open and (first_move := _FIRST_MOVE.match(line, offset)):
            self._dialect = _PDN if first_move["numeric"] else _PGN
        return (self._dialect or self._likely).tokens

    def _dialect_by_tags(self) -> PgnDialect | None:
        variant = self.tags.get("Variant", "")
        if syntax.VERSION_TAG in self.tags:
            return _PLAIN if variant else None
        if self.tags.get("GameType", "")[:1].isdigit() or variant.lower() in checkers.NAMES:
            return _PDN
        if chess.names_chess960(variant):
            return _PGN
        if variant.lower() not in NO_VARIANT:
            return _PLAIN
        if self._likely is not _PLAIN and (fen := self.tags.get("FEN", "").strip("?")):
            return _PDN if ":" in fen else _PGN
        return None

    def resolve(self, wanted: Game | None) -> State:
        dialect = self._dialect or self._dialect_by_tags() or self._likely
        variant, version = self._take_tag("Variant"), self._take_tag(syntax.VERSION_TAG)
        if version not in ("", syntax.VERSION):
            raise unknown_version(version)
        position = self._take_tag("FEN", "Fen", "fen")
        fen = None if position in UNKNOWN else position
        self._take_tag("SetUp", "Setup", "setup")
        if dialect is not _PLAIN:  # draughts in algebraic notation looks like chess
            first_move = next((node.move or "" for node in self.root.children), "")
            game_type = self._take_tag("GameType") if dialect is _PDN else ""
            checkers.refuse_other_draughts(game_type, fen, first_move)
        start = dialect.resolve(self, wanted, SetupTags(variant, version, fen))
        self._resolve_result(start.game)
        self.tags |= {k: text for k, text in dialect.required_tags.items() if k not in self.tags}
        return start

    def _take_tag(self, *spellings: str) -> str:
        """Remove a tag that the record says in another way."""
        return max([self.tags.pop(name, "") for name in spellings])

    def _resolve_result(self, game: Game) -> None:
        text, line = self._ending or ("*", 0)
        ending = results.standard_score(text, player_tags(game)) or "*"
        tagged = results.standard_score(self.tags.get("Result", "*"), player_tags(game))
        if tagged == "*":
            self.tags["Result"] = ending
        elif ending not in ("*", tagged):
            message = f"the moves end in {text}, but the Result tag, which is kept, says otherwise"
            self.warn(line, message)
