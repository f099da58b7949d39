"""What an event's games add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from plyforge.arena.clocks import TimeControl
from plyforge.arena.games import PlayedGame
from plyforge.arena.ratings import Sample, rate
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.core.game import Game, Outcome
from plyforge.errors import InputError, MoveError, PositionError
from plyforge.records import GameRecord
from plyforge.records.openings import Opening


@dataclass(frozen=True)
class Standing:
    """One player's row. `forfeits` counts among the losses; the interval is a 95% one."""

    name: str
    wins: int
    draws: int
    losses: int
    forfeits: int
    elo: float
    elo_low: float
    elo_high: float

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2


@dataclass(frozen=True)
class Anchor:
    name: str
    elo: float


class Results:
    """An event so far. `games` are in the order they ended, until the event does."""

    games: list[PlayedGame]
    anchor: Anchor | None
    sprt: Sprt | None

    def __init__(
        self,
        game: Game,
        schedule: Schedule,
        control: TimeControl,
        seed: int,
        anchor: Anchor | None = None,
        sprt: Sprt | None = None,
    ) -> None:
        self.game = game
        self.players = list(schedule.names)
        self.format = schedule.format
        self.planned = schedule.total_games
        self.control = str(control)
        self.seed = seed
        self.anchor = anchor
        self.sprt = sprt
        self.games = []
        self._pairs: dict[int, list[PlayedGame]] = defaultdict(list)

    def _add(self, game: PlayedGame) -> None:
        self.games.append(game)
        self._pairs[game.pair].append(game)
        # The test takes pairs in their planned order: those that end first are not a fair sample.
        while self.sprt is not None and not self._is_decided:
            pair = self._pairs.get(sum(self.sprt.pairs), [])
            if len(pair) < 2:
                break
            self.sprt.add(sum(game.points(self.players[0]) for game in pair))

    @property
    def _is_decided(self) -> bool:
        return self.sprt is not None and self.sprt.accepted is not None

    @property
    def standings(self) -> list[Standing]:
        """A row for each player, the highest rated first."""
        names = self.players
        scores = Counter(
            (n, game.points(n)) for game in self.games for n in (game.first, game.second)
        )
        forfeits = Counter(game.loser_name for game in self.games if game.forfeit)
        anchor = (names.index(self.anchor.name), self.anchor.elo) if self.anchor else (None, 0.0)
        ratings = rate(len(names), list(self._samples()), *anchor)
        rows = [
            Standing(
                name,
                *(scores[name, 1.0], scores[name, 0.5], scores[name, 0.0], forfeits[name]),
                *(round(elo, 1) + 0.0 for elo in rating),  # adding zero turns -0.0 into 0.0
            )
            for name, rating in zip(names, ratings, strict=True)
        ]
        return sorted(rows, key=lambda row: (-row.elo, -row.points))

    def _samples(self) -> Iterator[Sample]:
        places = {name: place for place, name in enumerate(self.players)}
        for pair in self._pairs.values():
            name, opponent = pair[0].first, pair[0].second
            points = sum(game.points(name) for game in pair)
            yield Sample(places[name], places[opponent], len(pair), points)

    def cross_table(self) -> dict[tuple[str, str], tuple[float, int]]:
        """The points and games of each player against each opponent that it has met."""
        table: dict[tuple[str, str], tuple[float, int]] = {}
        for game in self.games:
            for meeting in ((game.first, game.second), (game.second, game.first)):
                points, games = table.get(meeting, (0.0, 0))
                table[meeting] = points + game.points(meeting[0]), games + 1
        return table

    @property
    def repeats(self) -> int:
        """How many games copy an earlier one between the same players, move for move."""
        played = [game for game in self.games if not game.forfeit]
        return len(played) - len({(g.first, g.second, g.position, *g.moves) for g in played})

    def records(self) -> Iterator[GameRecord]:
        """Each game, ready to be written in the game's own format."""
        for game in self.games:
            try:
                state = Opening(game.position, tuple(game.moves)).state(self.game)
            except (MoveError, PositionError) as error:
                raise InputError(f"saved game {game.number} cannot be replayed: {error}") from None
            yield GameRecord.of(
                state,
                players=(game.first, game.second),
                outcome=Outcome(game.winner, game.reason, game.margin),
                tags={"Event": f"plyforge {self.format}", "Round": str(game.number)},
                comments=[None] * (len(state.moves) - 1) + [game.forfeit] if state.moves else [],
            )

    def to_json(self) -> dict[str, object]:
        forfeits = [
            {
                "number": game.number,
                "name": game.loser_name,
                "reason": game.reason,
                "what": game.forfeit,
            }
            for game in self.games
            if game.forfeit
        ]
        return {
            "games": len(self.games),
            "standings": [asdict(row) for row in self.standings],
            "forfeits": forfeits,
            "repeats": self.repeats,
            "seed": self.seed,
            **({"sprt": self.sprt.to_json()} if self.sprt else {}),
        }
