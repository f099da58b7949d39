"""WBaduk's NGF: a header whose lines are known by their order, then a move a line.

A move such as `PMABBQEEQ` is `PM`, its number in two letters, its colour, and its column and row
from `B`. In an older form, each line of the header starts with `GI`, and `IDB[12] ...[EndTxt]`
comments on a move.
"""

import re
from collections.abc import Iterator

from plyforge.core.game import Game, State
from plyforge.records import results
from plyforge.records.errors import RecordError, excerpt
from plyforge.records.go.servers import ParsedServerGame
from plyforge.records.text import TextStream

SIGNATURE = re.compile(r"^[ \t]*PM[A-Z]{2}([BW])([A-Z])([A-Z])[A-Z]{2}\s*$", re.MULTILINE)

_HEADER = "title size white black site handicap - komi date - result length".split()  # noqa: SIM905
_OLD_HEADER = "title white black - - date size handicap - komi length".split()  # noqa: SIM905
_COMMENT = re.compile(r"IDB\[(\d{1,6})\]((?:(?!IDB\[).)*?)\[EndTxt\]", re.DOTALL)
_LOSER = re.compile(r"(black|white)\s+los[est]+", re.IGNORECASE)
_WINNER = re.compile(r"(?:black|white|[黑黒白흑백]).*", re.IGNORECASE)


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedServerGame]:
    """Whatever lies between two runs of moves may hold the header of another game."""
    parsed: _ParsedNgf | None = None
    others: list[tuple[int, str]] = []
    for number, line in text.lines():
        if not (move := SIGNATURE.match(line)):
            others.append((number, line.strip()))
            continue
        if parsed is None or (others and line.strip().startswith("PMAB")):
            start, names = _header_in([line for _, line in others])
            _take_rest(parsed, others[:start], text)
            yield from [parsed] if parsed else []
            header = dict(zip(names, (line for _, line in others[start:]), strict=False))
            parsed = _ParsedNgf(header, others[start][0] if header else number)
            others = others[start + len(header) :]
        _take_rest(parsed, others, text)
        others = []
        parsed.feed(move, number)
    _take_rest(parsed, others, text)
    yield from [parsed] if parsed else []


def _header_in(lines: list[str]) -> tuple[int, list[str]]:
    """Where the header starts, and the names of its lines. The size is its first bare number."""
    for index, line in enumerate(lines):
        names = _OLD_HEADER if line.startswith("GI") else _HEADER
        start = index - names.index("size")
        if re.fullmatch(r"(GI)?\d\d?", line) and start >= 0 and len(lines) - index > 3:
            return start, names
    return len(lines), []


def _take_rest(parsed: "_ParsedNgf | None", lines: list[tuple[int, str]], text: TextStream) -> None:
    if not lines:
        return
    rest = "\n".join(line for _, line in lines if not re.fullmatch(r"GI\d*", line))
    if parsed is not None:
        parsed.comments |= {int(found[1]): found[2].strip() for found in _COMMENT.finditer(rest)}
        rest = _COMMENT.sub("", rest)
    text.pass_over(lines[0][0], rest)


class _ParsedNgf(ParsedServerGame):
    def __init__(self, header: dict[str, str], line: int) -> None:
        super().__init__(line)
        is_old = header.get("size", "").startswith("GI")
        self._fields = {name: text[2:] if is_old else text for name, text in header.items()}
        self.size = self._number("size") or self.size
        self.comments: dict[int, str] = {}

    def _number(self, name: str) -> int | None:
        text = self._fields.get(name, "")
        return int(text) if re.fullmatch(r"-?[0-9]{1,4}", text) else None

    def feed(self, move: re.Match[str], line: int) -> None:
        """A point off the board is a pass."""
        self.last_line = line
        column, row = (ord(letter) - ord("B") for letter in move.group(2, 3))
        is_on_board = min(column, row) >= 0 and max(column, row) < self.size
        self.add_move(move[1], (column, row) if is_on_board else None, line)

    def resolve(self, wanted: Game | None) -> State:
        fields, handicap, komi = self._fields, self._number("handicap"), self._number("komi")
        if handicap is None:
            found = excerpt(fields.get("handicap", ""))
            raise RecordError(f"its NGF header is damaged: {found} is where the handicap should be")
        self.handicap = handicap
        self.name_player("B", fields["black"])
        self.name_player("W", fields["white"])
        self.set_property("GN", fields["title"])
        self.set_property("PC", fields.get("site", ""))
        self.set_property("DT", re.sub(r"[\[\]]", "", fields.get("date", "")))
        # An even game's komi is written without its half point.
        self.set_property(
            "KM", fields.get("komi", "") if komi is None or handicap else str(komi + 0.5)
        )
        for number, comment in self.comments.items():
            [self.header, *self.moves][min(number, len(self.moves))]["C"] = [comment]
        last_words = self.comments.get(len(self.moves), "")
        stated = fields.get("result", "")
        self.set_property("RE", _result_in(stated) or stated or _result_in(last_words) or "")
        if (length := self._number("length")) and length > len(self.moves):
            self.warn(self.last_line, f"it has {len(self.moves)} of its {length} moves")
        return super().resolve(wanted)


def _result_in(text: str) -> str | None:
    """Such as `White wins by  resign!` or `Black loses on time`."""
    won = _LOSER.sub(lambda lost: "white wins" if lost[1][0] in "Bb" else "black wins", text)
    winner = _WINNER.search(won.rstrip("!"))
    return winner and results.standard_sgf_result(winner[0])
