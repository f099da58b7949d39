"""The parser of KIF and KI2, which differ only in how they write moves."""

import re
from collections.abc import Iterator
from typing import Literal

from plyforge.core.game import Game, Side
from plyforge.games.shogi import japanese
from plyforge.games.shogi.sfen import ShogiSetup
from plyforge.records.errors import excerpt
from plyforge.records.model import Node
from plyforge.records.shogi import endings, notes
from plyforge.records.shogi.diagram import TURN_OF, StartDiagram, normalized
from plyforge.records.shogi.parsed import ParsedShogiGame
from plyforge.records.text import TextStream
from plyforge.records.times import CLOCK, seconds_in

TAG_NAMES = {
    "開始日時": "Date", "終了日時": "EndDate", "棋戦": "Event", "表題": "Title",
    "戦型": "Opening", "持ち時間": "TimeControl", "場所": "Site",
    "先手": "Black", "後手": "White",
}  # fmt: skip
READ_NAMES = TAG_NAMES | {"対局日": "Date", "下手": "Black", "上手": "White"}

_MARKS = "".join(japanese.TURN_MARKS)
_KNOWN_HEADER = rf"(?:{'|'.join(READ_NAMES)}|手合割|[先後下上]手の持駒)[：:]"
_FIRST_MOVE = rf"(?:\d+[ \t　]+[{_MARKS}]?|[{_MARKS}])\d[{japanese.NUMERALS}\d][^\x00-\x7f]"
SIGNATURE = re.compile(rf"^[ \t　]*+(?:{_KNOWN_HEADER}|手数[-―=＝]|{_FIRST_MOVE})", re.MULTILINE)
_HEADER = re.compile(r"([^：]{1,100})：(.*)|([^\x00-\x7f]{1,20}):(.*)")
_VERSION = re.compile(r"#KI[F2] version=")
_SETUP_HEADER = re.compile("手合|.手の持")
_NUMBERED = re.compile(
    r"(?P<number>[0-9]{1,6})\.?\s++(?P<text>.{1,80}?)\s*+"
    rf"(?:\(\s*+(?P<spent>(?=[0-9]+:){CLOCK})\s*+(?:/[\s0-9:.]*+)?\))?\s*+\+?\s*+(?P<remark>#.*)?"
)
_MARKED = re.compile(rf"[{_MARKS}][^{_MARKS}]*")
_VARIATION = re.compile(r"変化\s*:\s*([0-9]{1,6})\s*手?")
_SUMMARY = re.compile(r"まで[、,\s]*([0-9]{1,6})\s*手で?(.*)")
_WINNER = re.compile(r"([先後下上])手[^勝負敗]{0,40}(勝|負|敗)")
_REASONS = {"時間切れ": "time", "切れ負": "time", "反則": "illegal-move", "不戦": "forfeit"}
_REASONS |= {"入玉": "declaration", "宣言": "declaration"}


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedShogiGame]:
    """A header after moves starts another game, unless nothing but headers follows."""
    finished: _ParsedKif | None = None
    parsed: _ParsedKif | None = None
    for number, line in text.lines():
        line = line.lstrip()
        if not line:
            continue
        if parsed is None:
            is_record = line[0] == "*" or _is_header(line) or SIGNATURE.match(line)
            parsed = _ParsedKif(number, text) if is_record else None
            if not is_record and not _VERSION.match(line):
                text.pass_over(number, line)
        elif parsed.has_begun and _is_header(line):
            finished, parsed = parsed, _ParsedKif(number, text)
        if parsed is not None:
            parsed.feed(line, number)
            if finished is not None and not parsed.has_only_tags:
                yield finished
                finished = None
    if finished is not None and parsed is not None:
        for name, value in parsed.tags.items():
            finished.set_tag(name, value, parsed.line)
    if last := finished or parsed:
        yield last


def _is_header(line: str) -> bool:
    is_other = line[0] in f"*#&{_MARKS}" or line.startswith("変化")
    return not is_other and bool(_HEADER.match(line)) and not _NUMBERED.fullmatch(normalized(line))


class _ParsedKif(ParsedShogiGame):
    """`_path` leads from the root to the last node read. Variations branch from it by number."""

    def __init__(self, line: int, text: TextStream) -> None:
        super().__init__(line)
        self._pass_over = text.pass_over
        self.has_begun = False
        self.has_only_tags = True
        self._diagram = StartDiagram()
        self._is_handicap_game = False
        self._path = [self.root]
        self._first_number: int | None = None
        self._summaries: dict[int, tuple[str, int]] = {}

    def setup(self) -> ShogiSetup:
        """A drawn board need not say whose turn it is: the first move then shows it."""
        setup = self._diagram.setup()
        if self._diagram.is_turn_unstated:
            turns: list[Literal["b", "w"]] = ["w", "b"] if self._is_handicap_game else ["b", "w"]
            first = next((node.move or "" for node in self.root.children), "")
            able = (turn for turn in turns if japanese.may_be_played(first, setup, turn))
            setup.turn = next(able, turns[0])
        return setup

    def feed(self, line: str, number: int) -> None:
        self.last_line = number
        self._is_handicap_game |= line.startswith("上手")
        self.has_only_tags &= line[0] == "#" or (_is_header(line) and not _SETUP_HEADER.match(line))
        if line[0] == "*":
            self.add_comment_line(line[1:])
        elif line[0] == "#":
            if not (notes.take_note(self.last, line[1:]) or _VERSION.match(line)):
                self._pass_over(number, line)
        elif line[0] == "&":
            extras = self.last.extras = self.last.extras or {}
            extras.setdefault(notes.BOOKMARK, []).append(line[1:].strip())
        elif not self.has_begun and self._diagram.feed(normalized(line)):
            pass
        elif self._take_play(normalized(line), number):
            self.has_begun = True
        elif header := _HEADER.match(line):
            name, value = (part.strip() for part in header.groups() if part is not None)
            self.set_tag(READ_NAMES.get(name, name), value, number)
        else:
            self.warn(number, f"{excerpt(line)} is not understood, and is left out")

    def _take_play(self, line: str, number: int) -> bool:
        if numbered := _NUMBERED.fullmatch(line):
            self._take_numbered(numbered, number)
        elif line.startswith(tuple(_MARKS)):
            moves, summary_follows, rest = line.partition("まで")
            for text in _MARKED.findall(moves):
                self._take_entry(text.strip(), number)
            return not summary_follows or self._take_play(summary_follows + rest, number)
        elif variation := _VARIATION.match(line):
            self._branch(int(variation[1]), number)
        elif summary := _SUMMARY.match(line):
            self._take_summary(summary, number)
        else:
            return bool(re.match("手数[-―]", line))
        return True

    @property
    def _next_number(self) -> int:
        return (self._first_number or self._diagram.number) + len(self._path) - 1

    @property
    def _has_ended(self) -> bool:
        """An ending that only a summary tells of has an empty word until it is resolved."""
        return endings.word_of(self.last) is not None

    def _take_numbered(self, parts: re.Match[str], line: int) -> None:
        number = int(parts["number"])
        if self._first_number is None and number in (1, self._diagram.number):
            self._first_number = number
        if number != self._next_number:
            self.warn(line, f"move {self._next_number} is numbered {number}")
            self._first_number = number - len(self._path) + 1
        self._take_entry(parts["text"], line)
        self._pass_over(line, parts["remark"] or "")
        self.last.spent = seconds_in(parts["spent"] or "")

    def _take_entry(self, text: str, line: int) -> None:
        if self._has_ended:
            self.warn(line, f"{excerpt(text)} is left out: it follows the end of the game")
            self.last = Node()
        if word := endings.SPELLINGS.get(text.lstrip(_MARKS)):
            self.add_ending(word, line)
        else:
            self.add_move(text, line)
        self._path.append(self.last)

    def _branch(self, number: int, line: int) -> None:
        depth = number - (self._next_number - len(self._path))
        if 1 <= depth < len(self._path):
            del self._path[depth:]
        elif depth != len(self._path) or self._has_ended or self.last is self.root:
            self.warn(line, f"a variation is left out: there is no move {number} to replace")
            self._path.append(Node())
        self.last = self._path[-1]

    def _take_summary(self, parts: re.Match[str], line: int) -> None:
        """`まで98手で後手の勝ち` is KI2's ending, and in KIF repeats the one before it."""
        has_ending = self._has_ended
        plies = len(self._path) - 1 - has_ending
        counted, last_number = int(parts[1]), self._next_number - 1 - has_ending
        if abs(counted - plies) > has_ending and counted != last_number:
            self.warn(line, f"the summary counts {parts[1]} moves, but there are {plies}")
        if not has_ending:
            self.add_ending("", line)
            self._path.append(self.last)
        self._summaries[id(self.last)] = parts[2].strip(), line

    def resolve_ending(self, node: Node, to_move: Side) -> str:
        word = endings.word_of(node)
        if id(node) not in self._summaries:
            return word or endings.BREAK
        text, line = self._summaries[id(node)]
        summed_up = _ending_in(text, to_move)
        if not word and summed_up is None:
            self.warn(line, f"the result {excerpt(text)} is not understood")
        elif word and summed_up:
            results = {endings.ENDINGS[stated].mover for stated in (word, summed_up)}
            if len(results) > 1:
                self.warn(line, f"the summary {excerpt(text)} does not agree with {word}")
        return word or summed_up or endings.BREAK


def _ending_in(summary: str, to_move: Side) -> str | None:
    winner = _WINNER.search(summary)
    if winner is None:
        words = sorted(endings.SPELLINGS, key=len, reverse=True)
        return next((endings.SPELLINGS[word] for word in words if word in summary), None)
    names_mover = (TURN_OF[winner[1]] == "b") == (to_move == "first")
    mover = "wins" if names_mover == (winner[2] == "勝") else "loses"
    reason = next((reason for word, reason in _REASONS.items() if word in summary), None)
    fitting = [word for word, ending in endings.ENDINGS.items() if ending.mover == mover]
    return next((word for word in fitting if endings.ENDINGS[word].reason == reason), fitting[0])
