"""A tournament's opening suite: lines read from a file, or short random ones."""

import hashlib
import itertools
import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from plyforge.core.game import Game, State
from plyforge.errors import InputError, OptionError
from plyforge.players.baselines import winner
from plyforge.records.openings import Opening, read_opening_entries

_log = logging.getLogger("plyforge")

_MIN_PLIES = 2
_MAX_PLIES = 12
_MAX_PLIES_IN_A_SMALL_GAME = 4
_SMALL_GAME_STATES = 10_000
_SMALL_GAME_PLIES = 12
# After so many tries without a new opening, those of this length count as used up.
_MAX_TRIES = 100


class OpeningSuite:
    """Openings by number, drawn from `source` as they are needed. After the last they recur."""

    def __init__(self, source: Iterator[Opening]) -> None:
        self._source = source
        self._drawn = [next(source)]

    def __getitem__(self, number: int) -> Opening:
        return self._drawn[number % self._draw_up_to(number)]

    def _draw_up_to(self, number: int) -> int:
        """Returns how many have been drawn, which is no more than `number` if they have run out."""
        self._drawn += itertools.islice(self._source, max(number + 1 - len(self._drawn), 0))
        return len(self._drawn)

    def unused(self, number: int, used: dict[int, None]) -> Opening:
        """Opening `number` for two players, who repeat none until they have played them all.

        `used` has the places in the suite of those that they have had, in order, and is updated.
        """
        count = self._draw_up_to(number)
        place = number % count
        if number >= count and used:
            place = (next(reversed(used)) + 1) % count
            if len(used) == count:
                used.clear()
            while place in used:
                place = (place + 1) % count
        used[place] = None
        return self._drawn[place]


@dataclass(frozen=True)
class OpeningConfig:
    """The openings `listed` in a file or, if there are none, random ones of `plies` plies."""

    listed: list[Opening]
    plies: int | None
    shuffle: bool

    @classmethod
    def read(
        cls, path: Path | None, game: Game, plies: int | None, shuffle: bool, needed: int
    ) -> Self:
        if plies is not None and plies < 0:
            raise OptionError(f"opening-plies must be zero or more, not {plies}")
        if path is None:
            if shuffle:
                raise OptionError("shuffle needs a file of openings")
            return cls([], plies, shuffle)
        found = read_openings(path, game, plies)
        return cls(list(itertools.islice(found, None if shuffle else needed)), plies, shuffle)

    def suite(self, game: Game, seed: int) -> OpeningSuite:
        if not self.listed:
            return OpeningSuite(random_openings(game, seed, self.plies))
        shuffled = random.Random(seed).sample(self.listed, len(self.listed))
        return OpeningSuite(iter(shuffled if self.shuffle else self.listed))

    def summary(self, pairs: int) -> str:
        """What is stored to identify the openings of so many pairs."""
        if not self.listed:
            return "random" if self.plies is None else f"random, of {self.plies} plies"
        listed = self.listed if self.shuffle else self.listed[:pairs]
        digest = hashlib.sha256(repr([tuple(line) for line in listed]).encode()).hexdigest()
        order = "shuffled" if self.shuffle else "in order"
        return f"{len(listed)} from a file, {order} ({digest[:16]})"


def random_openings(game: Game, seed: int, plies: int | None = None) -> Iterator[Opening]:
    """Distinct random openings, at least one. Unless `plies` is given, the shortest come first.

    None leaves a win in one. In a game as small as tic-tac-toe, none changes the result of perfect
    play, so a perfect player never loses. In a game with random start positions, such as Chess960,
    the first openings are start positions with no moves. Rolls are made by weight, and not counted.
    """
    rng, start = random.Random(seed), game.start()
    values = {} if game.has_chance else _solve_if_small(start)
    longest = _MAX_PLIES_IN_A_SMALL_GAME if values else _MAX_PLIES
    seen: set[int] = set()
    has_random_start = game.random_start(random.Random(0)) != start
    lengths = [*[0] * has_random_start, *range(_MIN_PLIES, longest + 1)]
    for length in lengths if plies is None else [plies]:
        tries = 0
        while tries < _MAX_TRIES:
            tries += 1
            root = game.random_start(rng)
            state = _random_line(root, length, rng)
            if state.key not in seen and _is_fair(state, start, values):
                tries = 0
                seen.add(state.key)
                yield Opening(root.position if has_random_start else None, tuple(state.moves))
    if not seen:
        if plies is not None:
            raise InputError(f"{game.name} has no fair random opening of {plies} plies")
        yield Opening()


def _random_line(state: State, plies: int, rng: random.Random) -> State:
    state = state.after_rolls(rng) if plies else state
    while plies and (legal := state.legal_moves()):
        state = state.play(rng.choice([move for move in legal if move != "pass"] or legal))
        state, plies = state.after_rolls(rng), plies - 1
    return state


def _is_fair(state: State, start: State, values: dict[State, int]) -> bool:
    if state.outcome is not None:
        return False
    if values:
        return values[state] == values[start]
    moves = [] if state.is_chance else state.legal_moves()
    return all(winner(state.play(move)) != state.to_move for move in moves)


def _solve_if_small(start: State) -> dict[State, int]:
    """Every state's minimax value for the first side, or nothing if the game is too large."""
    values: dict[State, int] = {}

    def value(state: State, plies: int) -> int:
        if plies > _SMALL_GAME_PLIES or len(values) > _SMALL_GAME_STATES:
            raise OverflowError
        if state not in values:
            if state.outcome is not None:
                values[state] = {"first": 1, None: 0, "second": -1}[state.outcome.winner]
            else:
                best = max if state.to_move == "first" else min
                values[state] = best(value(state.play(m), plies + 1) for m in state.legal_moves())
        return values[state]

    try:
        value(start, 0)
    except OverflowError:
        return {}
    return values


def _first_moves(state: State, line: tuple[str, ...], count: int | None) -> Iterator[str]:
    """A line as far as the sides' first `count` moves, and the rolls among them."""
    made = 0
    for move in line:
        if made == count:
            return
        yield move
        made, state = made + (not state.is_chance), state.play(move)


def read_openings(path: Path, game: Game, plies: int | None = None) -> Iterator[Opening]:
    """A file's openings in order, at least one, each cut to `plies` moves if that is given."""
    usable = 0
    for entry in read_opening_entries(path, game):
        position, moves = entry.opening
        try:
            state = Opening(position).state(game)
            ready = state.play_all(_first_moves(state, moves, plies))
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from None
        if ready.outcome is None:
            usable += 1
            yield Opening(position, tuple(ready.moves[len(state.moves) :]))
        else:
            _log.warning("%s is left out: that game is already over.", entry.place)
    if not usable:
        raise InputError(f"{path} holds no opening of {game.name} that can be played on")
