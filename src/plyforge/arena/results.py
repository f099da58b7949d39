"""A tournament's results: the standings, the cross-table and the games' records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from plyforge.arena.effective_pairs import EffectivePairs
from plyforge.arena.games import DOUBLE_FORFEIT, PlayedGame
from plyforge.arena.ratings import PairResult, rate
from plyforge.arena.schedule import Schedule
from plyforge.arena.sprt import Sprt
from plyforge.arena.time_control import TimeControl
from plyforge.core.game import Game, Outcome
from plyforge.core.options import unknown
from plyforge.errors import InputError, MoveError, OptionError, PositionError
from plyforge.records import GameRecord

_MAX_ANCHOR_ELO = 100_000


@dataclass(frozen=True)
class Standing:
    """One player's row, with the 95% confidence interval of its Elo.

    `forfeits` are counted in `losses` too. `double_forfeits` are counted in both, and are not
    rated.
    """

    name: str
    wins: int
    draws: int
    losses: int
    forfeits: int
    elo: float
    elo_low: float
    elo_high: float
    double_forfeits: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def rated_games(self) -> int:
        return self.games - self.double_forfeits

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2


@dataclass(frozen=True)
class Anchor:
    name: str
    elo: float


def read_anchor(text: str, names: Sequence[str]) -> Anchor:
    """`NAME` or `NAME=ELO`. A name may itself hold an equals sign."""
    if text in names:
        return Anchor(text, 0.0)
    name, _, number = text.rpartition("=")
    if name not in names:
        raise unknown("anchor", name or text, names)
    with suppress(ValueError):
        if abs(elo := float(number)) <= _MAX_ANCHOR_ELO:
            return Anchor(name, elo)
    raise OptionError(f"an anchor is written NAME or NAME=ELO, not {text!r}")


class Results:
    """A tournament so far. Until it ends, `games` are in the order in which they finished."""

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
        self._stages = schedule.stages
        self._pairs: dict[int, list[PlayedGame]] = defaultdict(list)
        self._tested = EffectivePairs(self.players[0])
        self._next_to_test = 0
        self._standings: list[Standing] | None = None
        self._samples: list[PairResult] | None = None

    def _add(self, game: PlayedGame) -> None:
        self.games.append(game)
        self._pairs[game.pair].append(game)
        self._standings = self._samples = None
        # SPRT takes pairs in their scheduled order, since those that end first are a biased sample.
        while self.sprt is not None and not self._is_test_over:
            pair = self._pairs.get(self._next_to_test, [])
            if len(pair) < 2:
                break
            self._next_to_test += 1
            if not any(game.is_double_forfeit for game in pair):
                self._tested.add(pair)
                points = sum(game.points(self.players[0]) for game in pair)
                self.sprt.add(points, self._tested.weight, self._tested.repeats_in_a_row > 0)

    @property
    def _is_test_over(self) -> bool:
        """Whether an SPRT is decided, or else cannot be, because its pairs only repeat."""
        return self.sprt is not None and bool(self.sprt.accepted or self._tested.is_exhausted)

    @property
    def standings(self) -> list[Standing]:
        """A row for each player, the highest rated first."""
        if self._standings is None:
            self._standings = sorted(self._rows(), key=_rank)
        return list(self._standings)

    def _rows(self) -> Iterator[Standing]:
        names = self.players
        scores = Counter(
            (n, game.points(n)) for game in self.games for n in (game.first, game.second)
        )
        forfeits = Counter(name for game in self.games for name in game.forfeited_by)
        doubles = Counter(n for g in self.games if g.is_double_forfeit for n in g.forfeited_by)
        anchor = (names.index(self.anchor.name), self.anchor.elo) if self.anchor else (None, 0.0)
        ratings = rate(len(names), self._pair_results(), *anchor)
        for name, rating in zip(names, ratings, strict=True):
            wins, draws, losses = (scores[name, points] for points in (1.0, 0.5, 0.0))
            elo, low, high = (round(each, 1) + 0.0 for each in rating)  # -0.0 + 0.0 is 0.0
            yield Standing(name, wins, draws, losses, forfeits[name], elo, low, high, doubles[name])

    def _pair_results(self) -> list[PairResult]:
        if self._samples is None:
            self._samples = list(_weighted(self._pairs.values(), self.players))
        return self._samples

    @property
    def effective_games(self) -> float:
        """How many independent games the rated ones are worth."""
        return round(sum(pair.weight * pair.games for pair in self._pair_results()), 1)

    def cross_table(self) -> dict[tuple[str, str], tuple[float, int]]:
        """The points and games of each player against each opponent that it has met."""
        table: dict[tuple[str, str], tuple[float, int]] = {}
        for game in self.games:
            for pairing in ((game.first, game.second), (game.second, game.first)):
                points, games = table.get(pairing, (0.0, 0))
                table[pairing] = points + game.points(pairing[0]), games + 1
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
                state = game.replayed(self.game)
            except (MoveError, PositionError) as error:
                raise InputError(f"saved game {game.number} cannot be replayed: {error}") from None
            tags = {"Event": f"plyforge {self.format}", "Round": str(game.number)}
            outcome: Outcome | None = Outcome(game.winner, game.reason, game.margin)
            if game.is_double_forfeit:  # which a record must not show as a draw
                outcome, tags["Termination"] = None, DOUBLE_FORFEIT
            players, comments = (game.first, game.second), _comments(game, len(state.moves))
            yield GameRecord.of(
                state, players=players, outcome=outcome, tags=tags, comments=comments
            )

    def to_json(self) -> dict[str, object]:
        forfeits = [
            {"number": game.number, "name": name, "reason": game.reason, "what": game.forfeit}
            for game in self.games
            for name in game.forfeited_by
        ]
        grown_from = [size._asdict() for size in self._stages[:-1]]
        return {
            "games": len(self.games),
            "standings": [asdict(row) for row in self.standings],
            "forfeits": forfeits,
            "repeats": self.repeats,
            "effective_games": self.effective_games,
            "seed": self.seed,
            **({"grown_from": grown_from} if grown_from else {}),
            **({"sprt": self.sprt.to_json()} if self.sprt else {}),
        }


def _weighted(pairs: Iterable[list[PlayedGame]], names: Sequence[str]) -> Iterator[PairResult]:
    """The samples for the ratings. Those of one pairing all have the same weight."""
    places = {name: place for place, name in enumerate(names)}
    pairings: dict[frozenset[str], list[list[PlayedGame]]] = defaultdict(list)
    for pair in pairs:
        if rated := [game for game in pair if not game.is_double_forfeit]:
            pairings[frozenset((rated[0].first, rated[0].second))].append(rated)
    for players, played in pairings.items():
        name, opponent = sorted(players)
        effective = EffectivePairs(name)
        for pair in played:
            effective.add(pair)
        for pair in played:
            points = sum(game.points(name) for game in pair)
            yield PairResult(places[name], places[opponent], len(pair), points, effective.weight)


def _rank(row: Standing) -> tuple[bool, float, float]:
    """The sort key. A player with only double forfeits has the mean rating, but comes last."""
    return row.games > 0 and row.rated_games == 0, -row.elo, -row.points


def _comments(game: PlayedGame, plies: int) -> list[str | None]:
    """A comment for each move: "book" for those of the opening, and any forfeit on the last."""
    given = plies - len(game.moves) + game.opening_plies
    comments = ["book" if ply < given else None for ply in range(plies)]
    if comments and game.forfeit:
        comments[-1] = f"book; {game.forfeit}" if comments[-1] else game.forfeit
    return comments
