"""Lines of PGN or PDN to drafts. Blank lines mean nothing: games are told apart by their tokens."""

import re
from collections.abc import Iterator

from plyforge.core.game import Game
from plyforge.records.errors import MAX_DEPTH, excerpt, past_limit
from plyforge.records.model import Node
from plyforge.records.pgn import syntax
from plyforge.records.pgn.parsed import ParsedPgn
from plyforge.records.text import TextStream
from plyforge.records.times import seconds_in

SIGN = re.compile(r"""^[ \t]*\[[ \t]*\w+[ \t]*["“”']""", re.MULTILINE)

_MOVE_SHAPE = r"(?:[A-ZКС]?[a-h]?[1-8]?[-x]?[a-hасе][1-8]|[O0]-[O0]|\d\d?[-x]\d\d?|[a-z]?\d\d?)\b"
# Where no game is under way, this is how one without tags starts. Anything else is prose.
TAGLESS_START = re.compile(
    rf"\s*(?:\{{[^}}]*+\}}\s*)?(?:1 ?\.+\s*{_MOVE_SHAPE}|[a-hN]?[a-h][346] N?[a-h][56]\b)"
)
_MOVE_ONE = re.compile(rf"\s*1 ?\.\s*{_MOVE_SHAPE}")
_ONE_A_GAME = ("Event", "White", "Black", "FEN")
_COMMENT_AHEAD = re.compile(r"\s*\{|(?!^)\s*;")
_TAG_LINE = re.compile(r'\s*\[\w+\s+".*"\]\s*$')


def scan(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedPgn]:
    return _Scanner(text, wanted, suffix).drafts()


class _Scanner:
    """A draft is held until the next begins, since a comment or stray text may follow its end."""

    def __init__(self, text: TextStream, wanted: Game | None, suffix: str) -> None:
        self._lines, self._pass_over = text.lines(), text.pass_over
        self._put_back: list[tuple[int, str]] = []
        self._wanted, self._suffix = wanted, suffix
        self._number, self._line, self._offset = 0, "", 0
        self._tree: _Tree | None = None
        self._last_tag_line = 0

    def drafts(self) -> Iterator[ParsedPgn]:
        while self._next_line():
            while self._offset < len(self._line):
                before = self._tree
                self._read_some()
                if before is not None and before is not self._tree:
                    yield before.finished(self._number - 1)
        if self._tree is not None:
            yield self._tree.finished(self._number, at_end_of_file=True)

    def _next_line(self) -> bool:
        numbered = self._put_back.pop() if self._put_back else next(self._lines, None)
        if numbered is not None:
            self._number, self._line, self._offset = numbered[0], numbered[1].rstrip(), 0
        return numbered is not None

    def _begin(self) -> "_Tree":
        self._tree = _Tree(ParsedPgn(self._number, self._wanted, self._suffix))
        return self._tree

    def _read_some(self) -> None:
        """Read a tag, or moves, or pass over the rest of the line."""
        tree, line, offset = self._tree, self._line, self._offset
        in_header = tree is not None and not tree.has_begun
        if line[0] == "%" and offset == 0:
            self._pass_over(self._number, line)
            self._offset = len(line)
        elif tag := syntax.match_tag(line, offset) or (in_header and syntax.BARE_TAG.match(line)):
            self._read_tag(tag)
        elif tree is not None and offset == 0 and _MOVE_ONE.match(line) and tree.is_past_move_one:
            tree.draft.doubt(self._number, "there is no result, but a new game seems to begin here")
            self._read_moves(self._begin())
        elif tree is not None and not tree.has_ended:
            self._read_moves(tree)
        elif TAGLESS_START.match(line, offset):
            self._read_moves(self._begin())
        elif tree is not None and _COMMENT_AHEAD.match(line, offset):
            self._read_moves(tree)
        else:
            if tree is not None and re.search(r"\w", line[offset:]) and line[0] != ";":
                message = f"{excerpt(line[offset:].strip())} is left out: it follows the result"
                tree.draft.doubt(self._number, message)
            else:
                self._pass_over(self._number, line[offset:])
            self._offset = len(line)

    def _read_tag(self, tag: re.Match[str]) -> None:
        """A game may have tags alone, so a name that comes again may start the next.

        But archives repeat Event within a header, so that needs a second sign: a gap before it, or
        another name that comes again.
        """
        name, value, tree = tag[1], syntax.unescaped(tag[2] or "").strip(), self._tree
        if tree is None or tree.has_begun:
            tree = self._begin()
        elif name in _ONE_A_GAME and name in tree.draft.tags:
            if name == "Event" and not tree.unsure and self._number <= self._last_tag_line + 1:
                tree.unsure = [(name, value, self._number)]
            else:
                unsure, tree.unsure, tree = tree.unsure, [], self._begin()
                for held in unsure:
                    tree.draft.tag(*held)
        elif tree.unsure:
            tree.unsure.append((name, value, self._number))
        if not tree.unsure:
            tree.draft.tag(name, value, self._number)
        self._offset, self._last_tag_line = tag.end(), self._number

    def _read_moves(self, tree: "_Tree") -> None:
        """Read to the end of the line, or of the game, or of a comment that outlasts the line."""
        line, number = self._line, self._number
        if tree.unsure:
            tree.keep_unsure()
        for token in tree.draft.tokens(line, self._offset).finditer(line, self._offset):
            kind = token.lastgroup
            assert kind is not None
            if kind == "move":
                tree.move(token[kind], number)
                continue
            if kind == "clock":
                tree.last.clock = seconds_in(token[kind])
                continue
            self._offset = token.end()
            if kind == "long_comment":
                tree.comment(self._rest_of_comment(tree, token[kind]))
            elif kind == "bracket":
                self._read_bracket(tree, token.start(kind))
            elif kind != "end":
                tree.take(kind, token[kind], number)
                if not tree.has_ended and tree.has_begun:
                    continue
            return

    def _read_bracket(self, tree: "_Tree", start: int) -> None:
        if syntax.match_tag(self._line, start):
            self._offset = start
        else:
            end = 0 if tree.draft.is_hopeless else self._line.find("]", start) + 1
            self._offset = end or len(self._line)
            tree.take("stray", self._line[start : self._offset], self._number)

    def _rest_of_comment(self, tree: "_Tree", first_line: str) -> str:
        """A comment that is never closed ends at the next game's tags, and swallows no game."""
        opened, lines = self._number, [(self._number, first_line)]
        first_tag = None
        while self._next_line():
            inside, brace, _ = self._line.partition("}")
            if first_tag is None and _TAG_LINE.match(self._line):
                first_tag = len(lines)
            if first_tag is not None and "{" in inside:
                lines.append((self._number, self._line))
                break
            lines.append((self._number, inside))
            if brace:
                self._offset = len(inside) + 1
                return "\n".join(line for _, line in lines)
        tree.draft.doubt(opened, "a comment is never closed, so moves may be hidden in it")
        self._put_back += reversed(lines[first_tag:]) if first_tag else []
        self._offset = len(self._line)
        tree.has_begun = tree.has_ended = True
        return "\n".join(line for _, line in lines[:first_tag])


class _Tree:
    """Grows a draft's tree from its tokens."""

    def __init__(self, draft: ParsedPgn) -> None:
        self.draft = draft
        self.has_begun = self.has_ended = False
        self.unsure: list[tuple[str, str, int]] = []
        """The tags and their lines from a second Event on, which may be the next game's."""
        self.last = draft.root
        self._before_last: Node | None = None
        self._outer: list[tuple[Node, Node | None]] = []
        self._preface: list[str] = []

    @property
    def is_past_move_one(self) -> bool:
        """In a game whose sides may move twice running, the number of plies does not tell."""
        is_in_main_line = not (self.has_ended or self._outer)
        is_alternating = syntax.VERSION_TAG not in self.draft.tags
        return is_in_main_line and is_alternating and len(self.draft.root.main_line()) >= 2

    def keep_unsure(self) -> None:
        for tag in self.unsure:
            self.draft.tag(*tag)
        self.unsure = []

    def move(self, text: str, line: int) -> None:
        self.has_begun = True
        self._before_last = self.last
        self.last = self.draft.grow(self.last, text, line)
        if self._preface:
            self.last.preface = "\n".join(filter(None, map(syntax.comment_text, self._preface)))
            self._preface = []

    def comment(self, text: str) -> None:
        if self._outer and self._before_last is None:
            self._preface.append(text)
        else:
            self._remark(text)

    def _remark(self, text: str) -> None:
        if text := syntax.comment_text(syntax.take_times(self.last, text)):
            self.draft.remark(self.last, text)

    def take(self, kind: str, text: str, line: int) -> None:
        if kind in ("comment", "note", "prose"):
            self.comment(text)
        elif kind == "glyph":
            mark = int(text[1:]) if text[0] == "$" else syntax.GLYPHS.get(text, 0)
            self.last.marks += (mark,) * (mark not in self.last.marks)
        elif kind == "open":
            self._open(line)
        elif kind == "close" and self._outer:
            self._close()
        elif kind != "result":
            self.draft.doubt(line, f"a stray {excerpt(text)} is left out")
        elif not self._outer:
            self.has_begun = self.has_ended = True
            self.draft.end(text, line)

    def _open(self, line: int) -> None:
        if len(self._outer) == MAX_DEPTH:
            raise past_limit("variations inside each other", MAX_DEPTH, line)
        if self._before_last is None:
            self.draft.doubt(line, "a variation is left out: no move comes before it")
        self._outer.append((self.last, self._before_last))
        self.last, self._before_last = self._before_last or Node(), None

    def _close(self) -> None:
        self.last, self._before_last = self._outer.pop()
        remarks, self._preface = self._preface, []
        for text in remarks:
            self._remark(text)

    def finished(self, last_line: int, at_end_of_file: bool = False) -> ParsedPgn:
        draft = self.draft
        draft.last_line = last_line
        self.keep_unsure()
        draft.join_comments()
        if self._outer:
            draft.doubt(self.last.line, "a variation is never closed, so it may hold the main line")
        elif at_end_of_file and self.has_begun and not self.has_ended and draft.is_decided:
            draft.doubt(self.last.line, "the file ends before the result, so it may be cut short")
        return draft
