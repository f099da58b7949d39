"""A line of EPD (Extended Position Description): a position, and then operations such as `bm`.

EPD was made for chess, but only its first four fields are about chess. So any game's position may
stand in their place, and the position is whatever comes before the first opcode that is known.
"""

import re
from typing import NamedTuple

from plyforge.core.game import Game, State
from plyforge.errors import PositionError

_STRING = r'"(?:\\.|[^"\\])*+"|"[^"]*+"?'
# `c3` is also a square, so it is the opcode of a comment only if a string follows.
_KNOWN_OPCODE = r'(?<![^\s;])(?:(?:am|bm|dm|id|hmvc|fmvn)(?![^\s;"])|c\d(?=\s*+"))'
_UP_TO_AN_OPCODE = re.compile(rf"(?:{_STRING}|(?!{_KNOWN_OPCODE})[^\"])*+")
_TOKEN = re.compile(rf'({_KNOWN_OPCODE})|({_STRING})|;|[^\s;"]+')
_PLAIN_QUOTES = str.maketrans("“”„", '"""')
_PLAIN_DASHES = str.maketrans("–—‑", "---")  # for what a word processor has made of them
_COUNTERS = ("hmvc", "fmvn")


class EpdLine(NamedTuple):
    """`operations` has each opcode's operands, such as `{"bm": ["Qg6"], "id": ["WAC.001"]}`."""

    position: str
    operations: dict[str, list[str]]

    def state(self, game: Game) -> State:
        """Raises PositionError. Only chess has the move counters, and it reads them itself."""
        given = [name for name in _COUNTERS if name in self.operations]
        counters = "".join(f" {name} {' '.join(self.operations[name])};" for name in given)
        try:
            return game.position(self.position.rstrip("; \t") + counters)
        except PositionError:  # it may end in an operation that is not known, and so need its `;`
            return game.position(self.position + counters)


def parse_epd(line: str) -> EpdLine:
    """It allows the semicolon to be left out before a known opcode, as many files do."""
    line = line.translate(_PLAIN_QUOTES)
    head = _UP_TO_AN_OPCODE.match(line)
    assert head is not None
    operations: dict[str, list[str]] = {}
    operands: list[str] | None = None  # None between operations
    for token in _TOKEN.finditer(line, head.end()):
        text, opcode, string = token[0], token[1], token[2]
        if text == ";":
            operands = None
        elif opcode or operands is None:
            operands = operations.setdefault(text, [])
        else:
            operands.append(_unquoted(string) if string else text.translate(_PLAIN_DASHES))
    return EpdLine(head[0].strip().translate(_PLAIN_DASHES), operations)


def _unquoted(string: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", string[1:].removesuffix('"'))
