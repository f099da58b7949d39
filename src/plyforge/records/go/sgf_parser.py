"""Finding each game of an SGF collection in a stream, and saving what can be of a damaged one."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from plyforge.core.game import Game
from plyforge.games.go.sgf import syntax
from plyforge.records.errors import MAX_DEPTH, MAX_NODES, excerpt, limit_error
from plyforge.records.go.parsed import ParsedSgf
from plyforge.records.text import TextStream

SIGNATURE = re.compile(r"\(\s*+(?:;\s*+(?:[;()]|[A-Za-z]++\s*+\[)|[A-Z][A-Za-z]*+\[)")

_VALUE_SO_FAR = r"\[(?:[^\\\]]++|\\.)*+"
_RUNS_TO_THE_END = re.compile(rf"\s*+\w*+\s*+(?:{_VALUE_SO_FAR}\\?)?\Z", re.DOTALL)
_PROPERTY = re.compile(r"(?<![A-Za-z])[A-Z]{1,2}\[[^\]]{0,40}\]")
# These tell a new game from a variation: the first surely, and the second well enough after damage.
_SURE_ROOT = re.compile(r"\(\s*+;[^;()]{0,500}?(?<![A-Z])(?:GM|FF|SZ|CA)\[")
_LIKELY_ROOT = re.compile(r"\(\s*+;\s*+(?![BWC]\[)[A-Z]")
_UNCLOSED = "the game ends without its closing parenthesis"


class _PartialTree(NamedTuple):
    """As much of a tree as can be read, where that ends, and what stopped it if anything did."""

    tree: syntax.SgfTree
    end: int
    fault: str | None


def parse(text: TextStream, wanted: Game | None, suffix: str) -> Iterator[ParsedSgf]:
    buffer = _SgfBuffer(text)
    text.pass_over(1, buffer.skip_to_game(SIGNATURE))
    while buffer.offset < len(buffer.text):
        parsed, is_whole = buffer.read_game()
        line = buffer.line
        between = buffer.skip_to_game(SIGNATURE if is_whole else _LIKELY_ROOT)
        if is_whole and (stray := _PROPERTY.search(between)):
            line += between.count("\n", 0, stray.start())
            parsed.warn(
                line, f"{excerpt(between[stray.start() :])} is left out: the game has ended"
            )
        elif is_whole:
            text.pass_over(line, between)
        yield parsed


class _SgfBuffer:
    """The part of the stream that is in memory. `line` is the number of the line at `offset`."""

    def __init__(self, text: TextStream) -> None:
        self._blocks = text.blocks()
        self.text, self.offset, self.line = "", 0, 1
        self._has_unclosed_games = False

    def _read_more(self) -> bool:
        """Double what lies ahead, so that parsing a long game again costs little in all."""
        ahead = self.text[self.offset :]
        more: list[str] = []
        size = 0
        while size <= len(ahead) and (block := next(self._blocks, None)) is not None:
            more.append(block)
            size += len(block)
        if size:
            self.text, self.offset = "".join([ahead, *more]), 0
        return size > 0

    def _take(self, end: int) -> str:
        taken = self.text[self.offset : end]
        self.offset, self.line = end, self.line + taken.count("\n")
        return taken

    def skip_to_game(self, opening: re.Pattern[str]) -> str:
        """Returns the text passed over."""
        while (found := opening.search(self.text, self.offset)) is None and self._read_more():
            pass
        return self._take(found.start() if found else len(self.text))

    def read_game(self) -> tuple[ParsedSgf, bool]:
        """The game that opens here, and whether it was read to its end."""
        tree, end, fault = self._parse_enough()
        line = self.line
        parsed = ParsedSgf(tree, self._take(end), line)
        parsed.last_line = self.line
        for warning in dict.fromkeys(tree.warnings):
            if warning != _UNCLOSED:
                parsed.warn(line, warning)
            elif fault is None:
                parsed.warn(self.line, f"{warning}, so it may be cut short")
        if fault is not None:
            parsed.warn(self.line, f"{fault}; the rest of the game is left out")
        return parsed, fault is None

    def _parse_enough(self) -> _PartialTree:
        while not (self._has_unclosed_games and (parsed := self._before_next_root())):
            parsed = _parse(self.text, self.offset)
            _check_limits(parsed.tree, self.line)
            is_closed = parsed.fault is None and _UNCLOSED not in parsed.tree.warnings
            if is_closed or not _RUNS_TO_THE_END.match(self.text, parsed.end):
                break
            if not self._has_unclosed_games and self._before_next_root():
                self._has_unclosed_games = True
            elif not self._read_more():
                break
        return parsed

    def _before_next_root(self) -> _PartialTree | None:
        """A game that lacks its closing parenthesis must not swallow the next."""
        root = _SURE_ROOT.search(self.text, self.offset + 1)
        if root is None:
            return None
        tree, end, fault = _parse(self.text[self.offset : root.start()], 0)
        _check_limits(tree, self.line)
        return None if fault else _PartialTree(tree, self.offset + end, None)


def _parse(text: str, start: int) -> _PartialTree:
    try:
        return _PartialTree(*syntax.read_tree(text, start), None)
    except syntax.SgfError as error:
        end, fault = error.offset, re.sub(r", on line \d+$", "", str(error))
    # Read again up to the fault. Where that is past a whole token, stop at the bracket before it.
    for stop in (end, max(text.rfind(")", start, end) + 1, text.rfind("(", start, end))):
        with contextlib.suppress(syntax.SgfError):
            return _PartialTree(syntax.read_tree(text[start:stop], 0)[0], stop, fault)
    return _PartialTree(syntax.SgfTree(), end, fault)


def _check_limits(game: syntax.SgfTree, line: int) -> None:
    level, nodes = [game], 0
    for _ in range(MAX_DEPTH + 1):
        nodes += sum(len(tree.nodes) or 1 for tree in level)
        if nodes > MAX_NODES:
            raise limit_error("moves", MAX_NODES, line)
        level = [branch for tree in level for branch in tree.branches]
        if not level:
            return
    raise limit_error("variations inside each other", MAX_DEPTH, line)
