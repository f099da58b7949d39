"""Reading JKF, the JSON Kifu Format. It has KIF's headers, and CSA's pieces and endings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from plyforge.core.game import Game, Side, State
from plyforge.games.shogi import japanese
from plyforge.games.shogi.sfen import FILES, HANDICAPS, RANKS, ShogiSetup
from plyforge.records.errors import Place, RecordError
from plyforge.records.model import Node
from plyforge.records.shogi import csa, endings
from plyforge.records.shogi.kif_parser import READ_NAMES
from plyforge.records.shogi.parsed import ParsedShogiGame
from plyforge.records.text import TextStream

SIGNATURE = re.compile(r'\{\s*"(?:header|initial|moves)"\s*:\s*[{\[]')

_PRESETS = {
    "HIRATE": "none", "KY": "lance", "KY_R": "right-lance", "KA": "bishop", "HI": "rook",
    "HIKY": "rook-lance", "5_L": "left-5-piece", "7_L": "left-7-piece", "7_R": "right-7-piece",
}  # fmt: skip
_PRESETS |= {count: f"{count}-piece" for count in ("2", "3", "4", "5", "6", "8", "10")}
_RELATIVE = str.maketrans("LCRUMDH", "左直右上寄引打")
_TURNS = {0: "b", 1: "w"}
_SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedShogiGame]:
    whole = "".join(text.blocks())
    offset, line, found = 0, 1, SIGNATURE.search(whole)
    text.pass_over(line, whole[: found.start()].strip("[ \n") if found else "")
    while found:
        line += whole.count("\n", offset, found.start())
        offset = found.start()
        try:
            kifu, end = json.JSONDecoder().raw_decode(whole, offset)
        except (ValueError, RecursionError) as error:
            place = Place(line=getattr(error, "lineno", line))
            raise RecordError(f"it is not valid JSON: {error}", place) from None
        found = SIGNATURE.search(whole, end)
        text.pass_over(line, whole[end : found.start() if found else None].strip("], \n"))
        yield _ParsedJkf(kifu, line)


class _ParsedJkf(ParsedShogiGame):
    """Its moves are put into Japanese, which can say all that a JKF move does."""

    def __init__(self, kifu: Any, line: int) -> None:
        super().__init__(line)
        self._kifu = kifu
        self._setup = ShogiSetup()
        self._has_origins = False

    def setup(self) -> ShogiSetup:
        return self._setup

    def resolve_ending(self, node: Node, to_move: Side) -> str:
        return csa.ending_meant(str(endings.word_of(node)), to_move)

    def resolve(self, wanted: Game | None) -> State:
        try:
            for name, value in self._kifu.get("header", {}).items():
                if name != "手合割":  # `initial` says it again
                    self.set_tag(READ_NAMES.get(name, name), value.strip(), self.line)
            self._setup = _setup_of(self._kifu.get("initial") or {"preset": "HIRATE"})
            self._has_origins = any("from" in (e.get("move") or ()) for e in self._kifu["moves"])
            self._build_tree(self._kifu["moves"])
        except RecordError:
            raise
        except _SHAPE_ERRORS as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise RecordError(f"it does not keep to JKF: {cause}") from None
        return super().resolve(wanted)

    def _build_tree(self, entries: list[Any]) -> None:
        """An entry's forks are lines that could be played in its place."""
        waiting = [(self.root, entries)]
        while waiting:
            self.last, line = waiting.pop()
            forks = []
            for entry in line:
                forks += [(self.last, fork) for fork in entry.get("forks") or ()]
                self._take(entry)
            waiting += reversed(forks)

    def _take(self, entry: Any) -> None:
        if entry.get("move"):
            self.add_move(self._in_japanese(entry["move"]), self.line)
        elif special := entry.get("special"):
            if not csa.is_ending(special):
                raise KeyError(special)
            self.add_ending(special, self.line)
        for comment in entry.get("comments") or ():
            self.add_comment_line(comment)
        if now := (entry.get("time") or {}).get("now"):
            self.last.spent = float(60 * (60 * int(now.get("h", 0)) + int(now["m"])) + now["s"])

    def _in_japanese(self, move: Any) -> str:
        """A move with no origin is a drop, unless the file came from KI2 and gives none at all."""
        mark = {0: "▲", 1: "△", None: ""}[move.get("color")]
        target = _digits(move["to"]) if move.get("to") else "同"
        text = f"{mark}{target}{japanese.KANJI[csa.PIECES[move['piece']]]}"
        action = {True: "成", False: "不成", None: ""}[move.get("promote")]
        if move.get("from"):
            return f"{text}{action}({_digits(move['from'])})"
        relative = "H" if self._has_origins else move.get("relative", "")
        return text + relative.translate(_RELATIVE) + (action if "H" not in relative else "")


def _digits(place: Any) -> str:
    return f"{place['x']:g}{place['y']:g}"


def _setup_of(initial: Any) -> ShogiSetup:
    if initial["preset"] != "OTHER":
        return ShogiSetup.from_sfen(HANDICAPS[_PRESETS[str(initial["preset"])]])
    data = initial["data"]
    setup = ShogiSetup(turn="w" if data["color"] else "b")
    for file, column in zip(FILES, data["board"], strict=True):
        for rank, cell in zip(RANKS, column, strict=True):
            if cell and cell.get("kind"):
                piece = csa.PIECES[cell["kind"]]
                setup.board[file + rank] = japanese.owned(piece, _TURNS[cell["color"]])
    for turn, hand in zip("bw", data["hands"], strict=True):
        held = {japanese.owned(csa.PIECES[kind], turn): int(n) for kind, n in hand.items() if n}
        setup.hands |= held
    return setup
