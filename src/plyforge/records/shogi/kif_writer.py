"""A record as KIF or KI2: the main line, then each variation, the latest fork first."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.core.game import Side, State, other_side
from plyforge.games.shogi import japanese
from plyforge.records.model import GameRecord, Node, state_after
from plyforge.records.shogi import diagram, endings, notes
from plyforge.records.shogi.kif_parser import TAG_NAMES
from plyforge.records.shogi.parsed import comment_lines, ending_and_tags, one_line

_HEADER_NAMES = {tag: name for name, tag in TAG_NAMES.items()}
_MOVE_COLUMNS = 13


class _KifRow(NamedTuple):
    """A node with the state before it, and the seconds that each side had used by then."""

    node: Node
    state: State
    number: int
    used: dict[Side, int]
    has_alternative: bool = False


def write_kif(record: GameRecord) -> str:
    return _KifWriter(record, is_numbered=True).text()


def write_ki2(record: GameRecord) -> str:
    return _KifWriter(record, is_numbered=False).text()


class _KifWriter:
    def __init__(self, record: GameRecord, is_numbered: bool) -> None:
        self._record = record
        self._is_numbered = is_numbered
        self._setup = japanese.board_of(record.start)
        self._handicap = diagram.handicap_of(self._setup)
        is_even = self._handicap in (None, "平手")
        self._sides = {"first": "先手", "second": "後手"}
        self._sides |= {} if is_even else {"first": "下手", "second": "上手"}

    def text(self) -> str:
        ending, tags = ending_and_tags(self._record)
        lines = [*self._header(tags), *_remarks(self._record.root, None)]
        for index, line in enumerate(self._lines(ending)):
            lines += ["", f"変化：{line[0].number}手"] if index else []
            lines += self._numbered(line) if self._is_numbered else self._marked(line)
        return "\n".join(lines) + "\n\n"

    def _header(self, tags: dict[str, str]) -> Iterator[str]:
        names = _HEADER_NAMES | {"Black": self._sides["first"], "White": self._sides["second"]}
        players = {tag: tags.pop(tag) for tag in ("Black", "White") if tag in tags}
        for tag, text in tags.items():
            yield f"{names.get(tag) or _header_name(tag)}：{one_line(text)}"
        yield from [f"手合割：{self._handicap}"] if self._handicap else diagram.drawn(self._setup)
        yield from (f"{names[tag]}：{one_line(text)}" for tag, text in players.items())
        yield "手数----指手---------消費時間--" if self._is_numbered else ""

    def _lines(self, ending: list[Node]) -> Iterator[list[_KifRow]]:
        start = self._record.start.play_on()
        first = _KifRow(self._record.root, start, self._setup.number, {"first": 0, "second": 0})
        forks = [(first, self._record.root.children or ending)]
        while forks:
            at, choices = forks.pop()
            line = []
            while choices:
                forks += [(at, choices[1:])] if choices[1:] else []
                node = choices[0]
                line.append(at._replace(node=node, has_alternative=len(choices) > 1))
                mover = at.state.to_move
                used = at.used | {mover: at.used[mover] + int(node.spent or 0)}
                at = _KifRow(node, state_after(at.state, node), at.number + 1, used)
                choices = node.children or ([] if endings.word_of(node) else ending)
            ending = []
            yield line

    def _numbered(self, line: list[_KifRow]) -> Iterator[str]:
        for entry in line:
            node, word = entry.node, endings.word_of(entry.node)
            text = word or japanese.with_origin(entry.state, entry.state.read_move(node.move or ""))
            spent = None if node.spent is None else int(node.spent)
            times = "" if spent is None else _times(spent, entry.used[entry.state.to_move] + spent)
            row = f"{entry.number:>4} {_padded(text)}{times}{'+' * entry.has_alternative}"
            yield row.rstrip()
            yield from _remarks(node, spent)
            yield from [self._summary(entry, word)] if word else []

    def _marked(self, line: list[_KifRow]) -> Iterator[str]:
        """One move a line, because cshogi can read no more."""
        for entry in line:
            if word := endings.word_of(entry.node):
                yield self._summary(entry, word)
            else:
                move = entry.state.read_move(entry.node.move or "")
                yield japanese.without_origin(entry.state, move)
            yield from _remarks(entry.node, None)

    def _summary(self, entry: _KifRow, word: str) -> str:
        outcome = endings.outcome_of(word, entry.state.to_move)
        winner = (outcome and outcome.winner) or "first"
        won, lost = self._sides[winner], self._sides[other_side(winner)]
        result = endings.ENDINGS[word].summary.format(won=won, lost=lost)
        return f"まで{entry.number - 1}手で{result}"


def _header_name(tag: str) -> str:
    """A tag's name, kept from being read as anything else."""
    return re.sub(r"[：:\s]|^[*#&|▲△]", "_", tag) or "_"


def _remarks(node: Node, spent_stated: int | None) -> list[str]:
    return [
        *notes.note_line("#", node, spent_stated),
        *(f"*{line}" for line in comment_lines(node)),
        *(f"&{one_line(name)}" for name in (node.extras or {}).get(notes.BOOKMARK, ())),
    ]


def _times(spent: int, total: int) -> str:
    hours, minutes = divmod(total // 60, 60)
    return f"({spent // 60:>2}:{spent % 60:02}/{hours:02}:{minutes:02}:{total % 60:02})"


def _padded(text: str) -> str:
    width = sum(1 + (unicodedata.east_asian_width(c) in "WFA") for c in text)
    return text + " " * (_MOVE_COLUMNS - width)
