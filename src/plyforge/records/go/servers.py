"""What Tygem's GIB and WBaduk's NGF share: a game with no variations, gathered as SGF's nodes.

Neither format has a published description, so their parsers follow real files and what other
programs take from them.
"""

import re
import string

from plyforge.core.game import Game, State
from plyforge.games.go.points import MAX_SIZE, MIN_SIZE, sgf_values
from plyforge.games.go.settings import fixed_handicap
from plyforge.games.go.sgf import syntax
from plyforge.records.errors import MAX_NODES, limit_error
from plyforge.records.go.parsed import ParsedSgf

_NAME_AND_RANK = re.compile(
    r"(.{1,200}?)\s*+\(([^()]{1,10})\)|(.{1,200}?)\s++(\d\d?[dkp]+\*?|\S\S?[段단级級급])", re.I
)


class ParsedServerGame(ParsedSgf):
    def __init__(self, line: int) -> None:
        self.header: dict[str, list[str]] = {"FF": ["4"]}
        self.moves: list[dict[str, list[str]]] = []
        self.size, self.handicap = MAX_SIZE, 0
        self._lines = [line]
        super().__init__(syntax.SgfTree(), "", line)

    def set_property(self, name: str, value: str) -> None:
        """Give the header a property, unless the value is empty."""
        if value.strip():
            self.header[name] = [value.strip()]

    def name_player(self, colour: str, text: str) -> None:
        """From such as `ann (3D)` or `ann   3D*`."""
        ranked = _NAME_AND_RANK.fullmatch(text.strip())
        name, rank = filter(None, ranked.groups()) if ranked else (text, "")
        self.set_property(f"P{colour}", name)
        self.set_property(f"{colour}R", rank)

    def add_move(self, colour: str, point: tuple[int, int] | None, line: int) -> None:
        """A point is its column and its row, from 0 at the upper left. None is a pass."""
        if len(self.moves) == MAX_NODES:
            raise limit_error("moves", MAX_NODES, line)
        letters = (string.ascii_lowercase[n : n + 1] or "?" for n in point or ())
        self.moves.append({colour: ["".join(letters)]})
        self._lines.append(line)

    def resolve(self, wanted: Game | None) -> State:
        self.set_property("SZ", str(self.size))
        if self.handicap:
            self.set_property("HA", str(self.handicap))
        if self.handicap > 1 and MIN_SIZE <= self.size <= MAX_SIZE:
            self.header["AB"] = _handicap_points(self.size, self.handicap)
        self._tree.nodes += [self.header, *self.moves]
        return super().resolve(wanted)

    def _number_lines(self) -> None:
        for node, line in zip(self._nodes_read, self._lines, strict=True):
            node.line = line


def _handicap_points(size: int, count: int) -> list[str]:
    """Both servers put the third of three stones at the upper left, as GTP does."""
    return [sgf_values(size)[point] for point in fixed_handicap(size, count)]
