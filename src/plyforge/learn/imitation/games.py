"""Game records as training games: a start position, the moves' codes, and the result."""

import os
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyforge.core import contract
from plyforge.core.compiled import CompiledState
from plyforge.core.encoding import Encoding
from plyforge.core.game import Game
from plyforge.core.inference import final_count
from plyforge.core.player import Player
from plyforge.errors import InputError
from plyforge.files import user_path
from plyforge.jit import announcing, kernel
from plyforge.learn.schedule import Learner
from plyforge.records import GameRecord, RecordError, read_records

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class TrainingGame:
    """`result` is 1 if the first side won, -1 if it lost and 0 in a draw; `lead` is its margin."""

    start: CompiledState
    moves: NDArray[np.int64]
    result: int | None = None
    lead: float | None = None

    @classmethod
    def of(cls, record: GameRecord) -> "TrainingGame":
        start, codes = record.start, imitation_hooks(record.game).move_codes(record)
        assert isinstance(start, CompiledState)
        moves = np.array(codes, np.int64)
        if (outcome := record.outcome) is None:
            return cls(start, moves)
        result = {"first": 1, "second": -1, None: 0}[outcome.winner]
        lead = None if outcome.margin is None else result * outcome.margin
        return cls(start, moves, result, lead)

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


HitCounter = Callable[[GameRecord, Sequence[int]], int]
"""Counts the moves that a player predicts correctly at these plies of a game."""


class ImitationHooks:
    """The parts of learning from records that a game's description may replace."""

    pattern_learner: Callable[..., Learner] | None = None
    """Trains the game's pattern model, given the run, the dataset and the model's provenance."""

    def move_codes(self, record: GameRecord) -> list[int]:
        assert isinstance(record.start, CompiledState)
        state, codes = record.start.play_on(), []
        for move in record.moves:
            codes.append(state.code_of(move))
            state = state.play_code(codes[-1])
        return codes

    def reason_to_skip(self, record: GameRecord, any_size: bool) -> tuple[str, str] | None:
        """A reason of the game's own not to train on a record, and the same as a sentence."""
        return None

    def final_ownership(self, encoding: Encoding, end: CompiledState) -> Any:
        """Each cell's owner at the end of a recorded game, from 1 for the first side to -1."""
        return final_count(encoding, end)[1]

    def hit_counter(self, player: Player) -> HitCounter | None:
        """Tests the policy of a kind of player that only this game has."""
        return None


def imitation_hooks(game: Game) -> ImitationHooks:
    name = game.description.imitation_hooks
    kind: type[ImitationHooks] = pkgutil.resolve_name(name) if name else ImitationHooks
    return kind()


@dataclass
class SkippedGames:
    """How many games were skipped for each reason, with the first of them as an example."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, reason: str, example: object) -> None:
        self.counts[reason] += 1
        self.examples.setdefault(reason, str(example))

    def lines(self) -> list[str]:
        return [
            f"Skipped {count:,} ({reason}), such as {self.examples[reason]}"
            for reason, count in self.counts.most_common()
        ]

    def nothing_left(self) -> InputError:
        return InputError("\n".join(["none of the games can be used", *self.lines()]))


def checked_paths(files: Paths) -> list[Path]:
    """Refuse a missing file now, before hours are spent on the files ahead of it."""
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
    """Yield the games of a file that can be trained on, and pass each of the others to `on_skip`.

    If records carry their own board size, it must be the game's unless `any_size` is set.
    """

    def unreadable(error: RecordError) -> None:
        on_skip("unreadable", error)

    try:
        for record in read_records(path, game, on_error=unreadable):
            if reason := _reason_to_skip(record, game, any_size):
                on_skip(*reason)
            else:
                yield record
    except RecordError as error:  # one bad file among many should not stop a long run
        unreadable(error)


def _reason_to_skip(record: GameRecord, game: Game, any_size: bool) -> tuple[str, str] | None:
    """A reason from the documented list, and a message that locates the game."""
    say = record.place.say
    if record._faults:
        return next(iter(record._faults.items()))
    line = record.root.main_line()
    if not any(node.move for node in line):
        return "no-moves", say("the game has no moves")
    if any(record.game.is_null_move(node.move) for node in line):
        return "out-of-turn", say("a null move lets a side move twice")
    if record.game != game:
        return "other-game", say(f"it is a game of {record.game.spec}, not of {game.spec}")
    reason = imitation_hooks(game).reason_to_skip(record, any_size)
    return reason and (reason[0], say(reason[1]))
