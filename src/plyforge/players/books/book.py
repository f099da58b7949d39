"""An opening book in memory: weighted moves for the positions that it knows, and some names."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from plyforge.core.game import Game, State
from plyforge.errors import InputError, MoveError


class Book(ABC):
    """Opening moves by position, in whatever order it was reached. See `plyforge.open_book`."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._names: dict[int, str] = {}

    def moves(self, state: State) -> dict[str, int]:
        """The book's moves here with their weights, the heaviest first. Empty if it has none."""
        self._require_its_game(state)
        weights = Counter[str]()
        for move, weight in self._weights(state).items():
            with suppress(MoveError):  # castling has two spellings, and a key may collide
                weights[state.read_move(move)] += weight
        return dict((+weights).most_common())

    def name(self, state: State) -> str | None:
        """The name of the latest position on the way to `state` that has one."""
        self._require_its_game(state)
        names = (self._names.get(earlier.book_key()) for earlier in reversed(state.history()))
        return next(filter(None, names), None)

    @abstractmethod
    def _weights(self, state: State) -> Counter[str]: ...

    def _require_its_game(self, state: State) -> None:
        if state.game.name != self.game.name:
            raise InputError(f"this is a book of {self.game.name}, not of {state.game.name}")


class BookLine(NamedTuple):
    """Moves from a position, or from the start if that is "". `name` is the last position's."""

    position: str
    moves: tuple[str, ...]
    weight: int
    name: str


class LineBook(Book):
    """A book of lines. A move's weight is the sum over the lines that play it.

    A position that several lines name keeps the first name.
    """

    def __init__(self, game: Game, lines: Iterable[BookLine]) -> None:
        super().__init__(game)
        self._lines = list(lines)
        self._by_key: dict[int, Counter[str]] = defaultdict(Counter)
        for line, keys in self._replayed():
            for key, move in zip(keys, line.moves, strict=False):
                self._by_key[key][move] += line.weight
            if line.name:
                self._names.setdefault(keys[-1], line.name)

    @property
    def line_count(self) -> int:
        return len(self._lines)

    @property
    def position_count(self) -> int:
        return len(self._by_key)

    def _trimmed(self, least: int) -> "LineBook":
        """Each line cut before its first move that weighs less than `least`."""
        lines = []
        for line, keys in self._replayed():
            weights = (self._by_key[key][move] for key, move in zip(keys, line.moves, strict=False))
            rare = next((ply for ply, weight in enumerate(weights) if weight < least), None)
            lines.append(line if rare is None else line._replace(moves=line.moves[:rare], name=""))
        return LineBook(self.game, merged(lines))

    def _replayed(self) -> Iterator[tuple[BookLine, list[int]]]:
        """Each line with its positions' keys. A prefix shared with the last is not replayed."""
        game, states, keys = self.game, list[State](), list[int]()
        last: BookLine | None = None
        for line in self._lines:
            if last is None or line.position != last.position:
                root = game.position(line.position) if line.position else game.start()
                states, keys = [root.play_on()], [root.book_key()]
            for ply, move in enumerate(line.moves, 1):
                if ply >= len(states) or states[ply].last_move != move:
                    states[ply:] = [states[ply - 1].play(move)]
                    keys[ply:] = [states[ply].book_key()]
            last = line
            yield line, keys[: len(line.moves) + 1]

    def _weights(self, state: State) -> Counter[str]:
        return self._by_key.get(state.book_key(), Counter())


def merged(lines: Iterable[BookLine]) -> list[BookLine]:
    """The lines sorted, with duplicates joined and with those that have no move or name dropped."""
    found: dict[tuple[str, tuple[str, ...]], BookLine] = {}
    for line in lines:
        if known := found.get(line[:2]):
            line = line._replace(weight=known.weight + line.weight, name=known.name or line.name)
        found[line[:2]] = line
    return sorted(line for line in found.values() if line.moves or line.name)
