"""The parser of PGN and PDN. Blank lines mean nothing: games are told apart by their tokens."""

import re
from collections.abc import Iterator

from plyforge.core.game import Game
from plyforge.records.errors import MAX_DEPTH, excerpt, limit_error
from plyforge.records.model import Node
from plyforge.records.pgn import syntax
from plyforge.records.pgn.parsed import ParsedPgn
from plyforge.records.text import TextStream
from plyforge.records.times import seconds_in

SIGNATURE = re.compile(r"""^[ \t]*\[[ \t]*\w+[ \t]*["“”']""", re.MULTILINE)

_MOVE_SHAPE = r"(?:[A-ZКС]?[a-h]?[1-8]?[-x]?[a-hасе][1-8]|[O0]-[O0]|\d\d?[-x]\d\d?|[a-z]?\d\d?)\b"
# Where no game is under way, this is how one without tags starts. Anything else is prose.
TAGLESS_START = re.compile(
    rf"\s*(?:\{{[^}}]*+\}}\s*)?(?:1 ?\.+\s*{_MOVE_SHAPE}|[a-hN]?[a-h][346] N?[a-h][56]\b)"
)
_MOVE_ONE = re.compile(rf"\s*1 ?\.\s*{_MOVE_SHAPE}")
_UNIQUE_TAGS = ("Event", "White", "Black", "FEN")
_COMMENT_AHEAD = re.compile(r"\s*\{|(?!^)\s*;")
_TAG_LINE = re.compile(r'\s*\[\w+\s+".*"\]\s*$')


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedPgn]:
    return _PgnParser(text, wanted, suffix).games()


class _PgnParser:
    """A game is held until the next begins, since a comment or stray text may follow its end."""

    def __init__(self, text: TextStream, wanted: Game | None, suffix: str) -> None:
        self._lines, self._pass_over = text.lines(), text.pass_over
        self._put_back: list[tuple[int, str]] = []
        self._wanted, self._suffix = wanted, suffix
        self._number, self._line, self._offset = 0, "", 0
        self._tree: _TreeBuilder | None = None
        self._last_tag_line = 0

    def games(self) -> Iterator[ParsedPgn]:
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

    def _begin(self) -> "_TreeBuilder":
        self._tree = _TreeBuilder(ParsedPgn(self._number, self._wanted, self._suffix))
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
            tree.parsed.warn(self._number, "there is no result, but a new game seems to begin here")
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
                tree.parsed.warn(self._number, message)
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
        elif name in _UNIQUE_TAGS and name in tree.parsed.tags:
            if name == "Event" and not tree.held_tags and self._number <= self._last_tag_line + 1:
                tree.held_tags = [(name, value, self._number)]
            else:
                held_tags, tree.held_tags, tree = tree.held_tags, [], self._begin()
                for held in held_tags:
                    tree.parsed.set_tag(*held)
        elif tree.held_tags:
            tree.held_tags.append((name, value, self._number))
        if not tree.held_tags:
            tree.parsed.set_tag(name, value, self._number)
        self._offset, self._last_tag_line = tag.end(), self._number

    def _read_moves(self, tree: "_TreeBuilder") -> None:
        """Read to the end of the line, or of the game, or of a comment that outlasts the line."""
        line, number = self._line, self._number
        if tree.held_tags:
            tree.keep_held_tags()
        for token in tree.parsed.tokens(line, self._offset).finditer(line, self._offset):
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
                tree.feed(kind, token[kind], number)
                if not tree.has_ended and tree.has_begun:
                    continue
            return

    def _read_bracket(self, tree: "_TreeBuilder", start: int) -> None:
        if syntax.match_tag(self._line, start):
            self._offset = start
        else:
            end = 0 if tree.parsed.has_too_many_warnings else self._line.find("]", start) + 1
            self._offset = end or len(self._line)
            tree.feed("stray", self._line[start : self._offset], self._number)

    def _rest_of_comment(self, tree: "_TreeBuilder", first_line: str) -> str:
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
        tree.parsed.warn(opened, "a comment is never closed, so moves may be hidden in it")
        self._put_back += reversed(lines[first_tag:]) if first_tag else []
        self._offset = len(self._line)
        tree.has_begun = tree.has_ended = True
        return "\n".join(line for _, line in lines[:first_tag])


class _TreeBuilder:
    """Builds a game's tree of moves from its tokens."""

    def __init__(self, parsed: ParsedPgn) -> None:
        self.parsed = parsed
        self.has_begun = self.has_ended = False
        self.held_tags: list[tuple[str, str, int]] = []
        """The tags and their lines from a second Event on, which may be the next game's."""
        self.last = parsed.root
        self._before_last: Node | None = None
        self._outer: list[tuple[Node, Node | None]] = []
        self._preface: list[str] = []

    @property
    def is_past_move_one(self) -> bool:
        """In a game whose sides may move twice running, the number of plies does not tell."""
        is_in_main_line = not (self.has_ended or self._outer)
        is_alternating = syntax.VERSION_TAG not in self.parsed.tags
        return is_in_main_line and is_alternating and len(self.parsed.root.main_line()) >= 2

    def keep_held_tags(self) -> None:
        for tag in self.held_tags:
            self.parsed.set_tag(*tag)
        self.held_tags = []

    def move(self, text: str, line: int) -> None:
        self.has_begun = True
        self._before_last = self.last
        self.last = self.parsed.add_node(self.last, text, line)
        if self._preface:
            self.last.preface = "\n".join(filter(None, map(syntax.comment_text, self._preface)))
            self._preface = []

    def comment(self, text: str) -> None:
        if self._outer and self._before_last is None:
            self._preface.append(text)
        else:
            self._add_comment(text)

    def _add_comment(self, text: str) -> None:
        if text := syntax.comment_text(syntax.take_times(self.last, text)):
            self.parsed.add_comment(self.last, text)

    def feed(self, kind: str, text: str, line: int) -> None:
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
            self.parsed.warn(line, f"a stray {excerpt(text)} is left out")
        elif not self._outer:
            self.has_begun = self.has_ended = True
            self.parsed.end(text, line)

    def _open(self, line: int) -> None:
        if len(self._outer) == MAX_DEPTH:
            raise limit_error("variations inside each other", MAX_DEPTH, line)
        if self._before_last is None:
            self.parsed.warn(line, "a variation is left out: no move comes before it")
        self._outer.append((self.last, self._before_last))
        self.last, self._before_last = self._before_last or Node(), None

    def _close(self) -> None:
        self.last, self._before_last = self._outer.pop()
        remarks, self._preface = self._preface, []
        for text in remarks:
            self._add_comment(text)

    def finished(self, last_line: int, at_end_of_file: bool = False) -> ParsedPgn:
        parsed = self.parsed
        parsed.last_line = last_line
        self.keep_held_tags()
        parsed.join_comments()
        if self._outer:
            parsed.warn(self.last.line, "a variation is never closed, so it may hold the main line")
        elif at_end_of_file and self.has_begun and not self.has_ended and parsed.is_decided:
            parsed.warn(self.last.line, "the file ends before the result, so it may be cut short")
        return parsed
