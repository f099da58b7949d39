"""A file as a stream of text with plain line ends, a block at a time."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator

from plyforge.records.errors import MAX_CHARACTERS, excerpt, limit_error

_PADDING = re.compile(r"^\0+|(?<!\0)\0++$", re.MULTILINE)
_NOT_DECODED = (
    "bytes that are not text were replaced with \ufffd; if the encoding is wrong, name it"
)


class TextStream:
    """Read it through `blocks` or `lines`, once. `head` is its beginning."""

    def __init__(self, blocks: Iterable[str], *, is_decoded: bool = False) -> None:
        """In text that `is_decoded` from a file, U+FFFD stands for bad bytes and is warned of."""
        self.warnings: deque[tuple[int, str]] = deque(maxlen=1000)
        """Numbered lines whose characters may be wrong, for the reader to collect."""
        self.passed_over: deque[tuple[int, str]] = deque(maxlen=100)
        """The beginnings of prose and remarks that no record holds, with their lines."""
        self._line = 1
        self._size_of_game = 0
        self._blocks = self._normalized(self._warn_of_bad_bytes(blocks) if is_decoded else blocks)
        self._ahead: list[str] = []

    @property
    def head(self) -> str:
        while len(self._ahead) < 2 or (len(self._ahead) < 8 and self._ahead[-1].isspace()):
            self._ahead.append(next(self._blocks, ""))
        return "".join(self._ahead)

    def pass_over(self, line: int, words: str) -> None:
        """Note that the parser skips these words, which start on this line and are in no game."""
        if start := words.lstrip():
            line += words.count("\n", 0, len(words) - len(start))
            self.passed_over.append((line, excerpt(start.rstrip())))

    def next_game(self) -> None:
        """Start counting towards the limit on a game's size again."""
        self._size_of_game = 0

    def blocks(self) -> Iterator[str]:
        return itertools.chain(self._ahead, self._blocks)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its end."""
        number = 1
        unfinished: list[str] = []
        for block in self.blocks():
            *lines, last = block.split("\n")
            if lines:
                lines[0] = "".join([*unfinished, lines[0]])
                unfinished.clear()
                yield from enumerate(lines, number)
                number += len(lines)
            unfinished.append(last)
        yield number, "".join(unfinished)

    def _warn_of_bad_bytes(self, blocks: Iterable[str]) -> Iterator[str]:
        for block in blocks:
            if "\ufffd" in block:
                lines = enumerate(_plain_line_ends(block).split("\n"), self._line)
                self.warnings.extend((n, _NOT_DECODED) for n, line in lines if "\ufffd" in line)
            yield block

    def _normalized(self, blocks: Iterable[str]) -> Iterator[str]:
        held = ""
        for block in blocks:
            self._size_of_game += len(block)
            if self._size_of_game > MAX_CHARACTERS:
                raise limit_error("characters", MAX_CHARACTERS, self._line)
            block, held = held + block, ""
            if "\r" in block:
                held = "\r" * block.endswith("\r")  # the rest of this line end may come next
                block = _plain_line_ends(block.removesuffix(held))
            for stray in "\ufeff\x1a":  # byte-order marks, and DOS's end of file
                block = block.replace(stray, "")
            if "\0" in block:
                block = _PADDING.sub("", block)
            self._line += block.count("\n")
            yield block


def _plain_line_ends(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
