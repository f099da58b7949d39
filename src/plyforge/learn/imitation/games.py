"""Game records as lessons: a start, the moves as kernels know them, and the result."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core import contract
from plyforge.core.compiled import CompiledState
from plyforge.core.game import Game
from plyforge.errors import InputError
from plyforge.files import user_path
from plyforge.games.go.points import POINT_NAMED
from plyforge.jit import announcing, kernel
from plyforge.records import GameRecord, RecordError, read_records

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SET_UP = ("AB", "AW", "AE", "PL")


@dataclass(frozen=True)
class TrainingGame:
    """`result` is 1 if the first side won, -1 if it lost and 0 in a draw; `lead` is its margin."""

    start: CompiledState
    moves: NDArray[np.int64]
    result: int | None = None
    lead: float | None = None

    @classmethod
    def of(cls, record: GameRecord) -> "TrainingGame":
        start, moves = record.start, record.moves
        assert isinstance(start, CompiledState)
        if is_go(record.game):  # reading has checked the moves, and a move is just its point
            codes = [POINT_NAMED[move] for move in moves]
        else:
            state, codes = start.play_on(), []
            for move in moves:
                codes.append(state.code_of(move))
                state = state.play_code(codes[-1])
        if (outcome := record.outcome) is None:
            return cls(start, np.array(codes, np.int64))
        result = {"first": 1, "second": -1, None: 0}[outcome.winner]
        lead = None if outcome.margin is None else result * outcome.margin
        return cls(start, np.array(codes, np.int64), result, lead)

    def state_at(self, ply: int) -> CompiledState:
        """The position after so many moves, without its history."""
        pos = self.start.record
        with announcing(f"the rules of {self.start.game.name}"):
            _play_all(pos, self.moves[:ply])
        return self.start.game.state_at(pos)


@kernel
def _play_all(pos: Any, moves: Any) -> None:
    for move in moves:
        contract.play(pos, move)


@dataclass
class SkippedGames:
    """How many games were skipped for each reason, and what is wrong with the first."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def note(self, reason: str, example: object) -> None:
        self.counts[reason] += 1
        self.examples.setdefault(reason, str(example))

    def lines(self) -> list[str]:
        return [
            f"Skipped {count:,} ({reason}), such as {self.examples[reason]}"
            for reason, count in self.counts.most_common()
        ]

    def nothing_left(self) -> InputError:
        return InputError("\n".join(["none of the games can be used", *self.lines()]))


def is_go(game: Game) -> bool:
    return game.origin.source == "go"


def checked_paths(files: Paths) -> list[Path]:
    """A missing file is refused at once, and not when its turn comes."""
    paths = [user_path(f) for f in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise InputError("no file of game records was given")
    for path in paths:
        if str(path) != "-" and not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
            raise RecordError(f"{path}: there is no such file or folder")
    return paths


def usable_records(
    path: Path, game: Game, any_size: bool, on_skip: Callable[[str, object], None]
) -> Iterator[GameRecord]:
    """The games of a file that can be learnt from. Each of the others goes to `on_skip`.

    Go records carry their own board size, which must be the game's unless `any_size` will do.
    """

    def unreadable(error: RecordError) -> None:
        on_skip("unreadable", error)

    try:
        for record in read_records(path, game, on_error=unreadable):
            if fault := _fault_in(record, game, any_size):
                on_skip(*fault)
            else:
                yield record
    except RecordError as error:  # one bad file among many should not stop a long run
        unreadable(error)


def _fault_in(record: GameRecord, game: Game, any_size: bool) -> tuple[str, str] | None:
    """A reason from the documented list, and the same in words."""
    say = record.place.say
    for warning in record.warnings:
        if "the game is cut here" in warning:
            return "illegal-move", warning.rpartition("; the game")[0]
        if "moves out of turn" in warning:
            return "out-of-turn", say("a side moves out of turn")
    line = record.root.main_line()
    if not any(node.move for node in line):
        return "no-moves", say("the game has no moves")
    if any(record.game.is_null_move(node.move) for node in line):
        return "out-of-turn", say("a null move lets a side move twice")
    if record.game != game:
        return "other-game", say(f"it is a game of {record.game.spec}, not of {game.spec}")
    if isinstance(record.start, CompiledState) and is_go(game):
        if any(name in node.extras for node in line if node.extras for name in _SET_UP):
            return "set-up", say("stones are set up in the middle of the game")
        size = record.start.record.size
        if not any_size and size != game.options["size"]:
            return "other-size", say(f"the board is {size}x{size}, which needs go:size={size}")
    return None
