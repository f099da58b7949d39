"""Tygem's GIB: a header of `\\[NAME=value\\]` lines, then a command a line."""

import re
from collections.abc import Iterator

from plyforge.core.game import Game, State
from plyforge.records.errors import excerpt
from plyforge.records.go.servers import ParsedServerGame
from plyforge.records.text import TextStream

SIGNATURE = re.compile(r"^[ \t]*\\(?:HS\s*$|\[[A-Z]+=)", re.MULTILINE)

_FIELD = re.compile(r"\\\[([A-Z]+)=(.*?)(\\\])?", re.DOTALL)
_PROPERTIES = {"GAMENAME": "GN", "GAMEPLACE": "PC", "GAMECOMMENT": "GC", "GAMETIME": "OT"}
# GAMEINFOMAIN names its numbers, and GAMETAG has some of the same under a letter.
_LETTERS = {"GONGJE": "G", "GRLT": "W", "ZIPSU": "Z", "DUM": "D"}
_RESULTS = {0: "B+{:g}", 1: "W+{:g}", 3: "B+R", 4: "W+R", 7: "B+T", 8: "W+T"}
_DATE = re.compile(r"(\d{4}) ?[-:年년] ?(\d\d?) ?[-:月월] ?(\d\d?)")
_STONE = re.compile(r"STO\s+\d+\s+\d+\s+([12])\s+(\d{1,3})\s+(\d{1,3})")
_START = re.compile(r"INI\s+\d+\s+\d+\s+(\d{1,3})\b.*")
_FRAME = re.compile(r"\\[HG][SE]|\d+\s+\d+\s+&?\d+")


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedServerGame]:
    parsed: _ParsedGib | None = None
    for number, line in text.lines():
        line = line.strip()
        if SIGNATURE.match(line) and (parsed is None or parsed.has_begun):
            yield from [parsed] if parsed else []
            parsed = _ParsedGib(number)
        if parsed is None or parsed.has_ended:
            text.pass_over(number, line)
        elif line:
            parsed.feed(line, number)
    yield from [parsed] if parsed else []


class _ParsedGib(ParsedServerGame):
    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.has_begun = self.has_ended = False
        self._fields: dict[str, list[str]] = {}
        self._open_field: list[str] | None = None

    def feed(self, line: str, number: int) -> None:
        self.last_line = number
        if field := _FIELD.fullmatch(line):
            self._fields[field[1]] = [field[2]]
            self._open_field = None if field[3] else self._fields[field[1]]
        elif _FRAME.fullmatch(line):
            self.has_begun |= line != "\\HS"
            self.has_ended, self._open_field = line == "\\GE", None
        elif self._open_field is not None:
            self._open_field.append(line.removesuffix("\\]"))
            self._open_field = None if line.endswith("\\]") else self._open_field
        elif stone := _STONE.fullmatch(line):
            self.add_move("BW"[int(stone[1]) - 1], (int(stone[2]), int(stone[3])), number)
        elif line.startswith("SKI"):
            black_has_moved = "B" in self.moves[-1] if self.moves else self.handicap > 1
            self.add_move("BW"[black_has_moved], None, number)
        elif start := _START.fullmatch(line):
            self.handicap = int(start[1])
        else:
            self.warn(number, f"{excerpt(line)} is not understood, and is left out")

    def _field(self, name: str) -> str:
        return " ".join(self._fields.get(name, ()))

    def _number(self, name: str) -> int | None:
        found = re.search(rf"\b{name}:(-?\d{{1,6}})\b", self._field("GAMEINFOMAIN"))
        if found is None and name in _LETTERS:
            found = re.search(rf",{_LETTERS[name]}(-?\d{{1,6}}),", self._field("GAMETAG"))
        return int(found[1]) if found else None

    def resolve(self, wanted: Game | None) -> State:
        """Komi and margins are in tenths of a point."""
        self.name_player("B", self._field("GAMEBLACKNAME"))
        self.name_player("W", self._field("GAMEWHITENAME"))
        for field, name in _PROPERTIES.items():
            self.set_property(name, self._field(field))
        if date := _DATE.search(f"{self._field('GAMEDATE')} {self._field('GAMETAG')}"):
            self.set_property("DT", "-".join(date.groups()))
        if (komi := self._number("GONGJE")) is not None:
            self.set_property("KM", str(komi / 10))
        if reverse := self._number("DUM"):
            self.warn(self.line, f"White gives Black a DUM of {reverse}, which is not counted")
        kind, margin = self._number("GRLT"), self._number("ZIPSU") or 0
        stated = _RESULTS[kind].format(margin / 10) if kind in _RESULTS else None
        self.set_property("RE", stated or self._field("GAMERESULT"))
        self.size = self._number("LINE") or self.size
        if not self.has_ended:
            self.warn(self.last_line, "the game ends without its \\GE, so it may be cut short")
        return super().resolve(wanted)
