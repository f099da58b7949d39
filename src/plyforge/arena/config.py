"""A tournament's checked settings, and which of them must be the same when it is resumed."""

import hashlib
import itertools
import math
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from plyforge.arena.entrants import short_checksum
from plyforge.arena.game_runner import RunnerConfig
from plyforge.arena.openings import OpeningSuite, random_openings, read_openings
from plyforge.arena.results import Anchor
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.core.game import Game
from plyforge.core.options import unknown
from plyforge.errors import OptionError
from plyforge.records.openings import Opening

_MAX_ANCHOR_ELO = 100_000


@dataclass(frozen=True)
class OpeningConfig:
    """The openings `listed` in a file or, if there are none, random ones of `plies` plies."""

    listed: list[Opening]
    plies: int | None
    shuffle: bool

    @classmethod
    def read(
        cls, path: Path | None, game: Game, plies: int | None, shuffle: bool, needed: int
    ) -> "OpeningConfig":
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

    def __str__(self) -> str:
        if not self.listed:
            return "random" if self.plies is None else f"random, of {self.plies} plies"
        digest = hashlib.sha256(repr([tuple(line) for line in self.listed]).encode()).hexdigest()
        order = "shuffled" if self.shuffle else "in order"
        return f"{len(self.listed)} from a file, {order} ({digest[:16]})"


@dataclass(frozen=True)
class TournamentConfig:
    runner: RunnerConfig
    schedule: Schedule
    openings: OpeningConfig
    sprt: Sprt | None
    anchor: Anchor | None

    def __post_init__(self) -> None:
        if self.sprt is not None and (len(self.schedule.names) != 2 or self.schedule.games % 2):
            raise OptionError("SPRT needs exactly two players, and an even number of games")

    def settings(self, seed: int) -> dict[str, object]:
        """The stored settings: all that decides which games are played, and how."""
        runner, sprt = self.runner, self.sprt
        source = Path(runner.game.origin.source)
        return {
            "game": runner.game.name,
            "options": dict(runner.game.options),
            "rules": short_checksum(source) if source.suffix == ".py" else None,
            "player": {name: entrant.identity for name, entrant in runner.entrants.items()},
            "order of players": ", ".join(self.schedule.names),
            "format": self.schedule.format,
            "games": self.schedule.games,
            "rounds": self.schedule.rounds,
            "time": asdict(runner.control),
            "adjudication": asdict(runner.adjudication),
            "openings": str(self.openings),
            "sprt": sprt and [sprt.elo0, sprt.elo1, sprt.alpha, sprt.beta],
            "seed": seed,
        }


def read_anchor(text: str, names: Sequence[str]) -> Anchor:
    """`NAME` or `NAME=ELO`. A name may itself hold an equals sign."""
    if text in names:
        return Anchor(text, 0.0)
    name, _, number = text.rpartition("=")
    if name not in names:
        raise unknown("anchor", name or text, names)
    try:
        elo = float(number)
    except ValueError:
        elo = math.nan
    if not abs(elo) <= _MAX_ANCHOR_ELO:
        raise OptionError(f"an anchor is written NAME or NAME=ELO, not {text!r}")
    return Anchor(name, elo)
