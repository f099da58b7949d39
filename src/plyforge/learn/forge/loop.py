"""The run of `forge`. An iteration is one learner's turn, and then its new player's matches.

Each learner gets a first turn. After that the turns go to the one whose player is rated highest,
except that a rival which has fallen far behind in time gets another, in case it is a slow starter.
"""

import logging
import math
import os
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from plyforge.arena.ratings import PairResult
from plyforge.arrays import Arrays
from plyforge.core.game import Game
from plyforge.core.player import Player
from plyforge.core.specs import Spec
from plyforge.core.threads import usable_cores
from plyforge.errors import InputError, OptionError, RulesError
from plyforge.files import replacing, user_path
from plyforge.games.catalog import as_game
from plyforge.games.conformance import check
from plyforge.learn.budget import TimeBudget
from plyforge.learn.forge.ladder import Ladder
from plyforge.learn.forge.learners import LEARNERS, learn, obstacle
from plyforge.learn.forge.levels import measured_levels, unmeasured_levels
from plyforge.learn.forge.report import METHOD_NAMES, RatedContender, report_page
from plyforge.learn.loop import Notes, TrainingLoop
from plyforge.learn.resume import lock_run, merge_settings
from plyforge.learn.runs import Metrics, Run, RunError, is_run
from plyforge.learn.settings import FiniteMinutes, RunOptions, options_of
from plyforge.outputs import check_output, write_report
from plyforge.players.catalog import FORGED_MANIFEST, player
from plyforge.players.exact import solved_game
from plyforge.players.forged import PLAYERS, Contender, Level, Manifest, Method, read_manifest

REPORT = "report.html"
_DEFAULT_SECONDS_A_MOVE = 0.01
# Shares of a call's time
_FIRST_TURN_SHARE, _LEVELS_SHARE = 0.12, 0.08
_MAX_FIRST_TURN_SECONDS = _MAX_LEVELS_SECONDS = 600.0
_TURN_GROWTH = 0.6  # a turn is as long as this share of all the turns before it
_MATCH_SHARE, _MAX_MATCH_ROUNDS = 0.18, 200  # of a turn
_RIVALS_SHARE = 0.1  # of the leader's time, below which a rival gets a turn
_CLEAR_REGRESSION = 100  # in Elo; a short match cannot tell a smaller one from noise

_log = logging.getLogger("plyforge")


@dataclass(frozen=True, kw_only=True)
class ForgeOptions(RunOptions):
    minutes: FiniteMinutes = 10.0
    time: Annotated[float, Field(ge=0.001, le=60)] | None = None


@dataclass(frozen=True)
class Forged:
    """`player` and the ten `levels` are specs.

    `elo` is the champion's rating with plain MCTS at 0, or None if it is the game's solution.
    """

    player: str
    method: Method
    elo: float | None
    levels: list[str]
    report: Path
    summary: str

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"report": str(self.report)}


def forge(
    game: Game | str,
    out: str | os.PathLike[str],
    *,
    minutes: float = 10.0,
    time: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> Forged:
    """Make the strongest player that `minutes` allow, or go on with the one in the folder `out`.

    `time` is the seconds for a move in the matches that choose between the players.
    """
    options = options_of(ForgeOptions, locals(), "forge")
    budget, game, folder = TimeBudget(options.minutes), as_game(game), user_path(out)
    if not (report := check(game)).passed:
        raise RulesError(str(report))
    _log.info("%s", report)
    _require_time_for_matches(options, plies=report.positions / max(report.games, 1))
    for name in () if is_run(folder) else (FORGED_MANIFEST, PLAYERS, REPORT, *LEARNERS):
        if os.path.lexists(folder / name):
            raise RunError(f"{folder} holds no run of forge, and forging would overwrite {name}")
    requested = Run(folder, "forge", game.spec, {"time": options.time, "seed": options.seed})
    with lock_run(folder) as stored:
        settings = {"time": _DEFAULT_SECONDS_A_MOVE, "seed": secrets.randbits(31)}
        run = Run(
            folder, "forge", game.spec, settings | {**merge_settings(requested, stored).settings}
        )
        check_output(folder / REPORT, (".html",), force=False)
        loop = ForgeLoop(run, budget, game, options.threads or usable_cores())
        loop.train()
        return loop.finish()


def _require_time_for_matches(options: ForgeOptions, plies: float) -> None:
    """A new player meets two others in two games each, however long that takes."""
    if options.time is not None and options.time > _DEFAULT_SECONDS_A_MOVE:
        needed = 4 * plies * options.time / 60 / (_FIRST_TURN_SHARE * 2)
        if options.minutes < needed:
            raise OptionError(
                f"at {options.time:g} s a move the matches would leave little time to learn; "
                f"give at least {math.ceil(needed)} minutes, or a shorter time"
            )


class ForgeLoop(TrainingLoop):
    """`_contenders` are numbered as on the ladder. Each has the run's minutes when it entered."""

    counters = ("positions",)

    def __init__(self, run: Run, budget: TimeBudget, game: Game, threads: int) -> None:
        super().__init__(run, budget)
        self._game, self._threads, self._seed = game, threads, run.settings["seed"]
        self._levels_seconds = min(_LEVELS_SHARE * budget.seconds, _MAX_LEVELS_SECONDS)

    def set_up(self, notes: Notes, arrays: Arrays) -> None:
        entries = notes.get("contenders", [({"method": "mcts"}, 0.0)])
        self._contenders = [(Contender(**fields), minutes) for fields, minutes in entries]
        results = [PairResult(*row) for row in notes.get("results", [])]
        self._ladder = Ladder(self._game, self._seed, results)
        self._seconds: dict[Method, float] = notes.get("seconds", {})
        self._positions: Counter[Method] = Counter(notes.get("positions", {}))
        self._solved = solved_game(self._game)
        self._obstacles = {m: why for m in LEARNERS if (why := obstacle(m, self._game))}
        self.log_resuming()

    def state(self) -> tuple[Notes, Arrays]:
        contenders = [(asdict(contender), minutes) for contender, minutes in self._contenders]
        notes = {"seconds": self._seconds, "positions": self._positions}
        return notes | {"contenders": contenders, "results": self._ladder.results}, {}

    def after_checkpoint(self) -> None:
        """A new champion of the same method keeps the levels' settings, but not their ratings."""
        champion, before = self._champion(), None
        with suppress(InputError):
            before = read_manifest(self.run.folder)
        if before is None or before.champion.method != champion.method:
            self._write_manifest(champion, unmeasured_levels(champion))
        elif before.champion != champion:
            self._write_manifest(champion, [replace(level, elo=None) for level in before.levels])

    def iterate(self) -> Iterator[Metrics]:
        if self.totals["iteration"] == self.first_iteration:
            if not self._solved and self._game.best != "mcts":
                self._enter(Contender("shipped"), _MATCH_SHARE * self._turn_seconds())
            yield self._metrics()
        while not self._solved and (method := self._next_learner()):
            seconds = self._turn_seconds()
            if seconds < self._first_turn_seconds / 3:
                return
            _log.info("Training %s for %.0f s", METHOD_NAMES[method], seconds)
            self._give_turn(method, seconds)
            yield self._metrics() | {"learner": method}

    @property
    def _first_turn_seconds(self) -> float:
        return min(_FIRST_TURN_SHARE * self.budget.seconds, _MAX_FIRST_TURN_SECONDS)

    def _turn_seconds(self) -> float:
        """The last turn takes whatever would be too little for another."""
        left = (self.budget.seconds_left - self._levels_seconds) / (1 + _MATCH_SHARE)
        usual = self._first_turn_seconds
        if (method := self._next_learner()) is not None:
            usual = max(usual, _TURN_GROWTH * self._seconds.get(method, 0.0))
        return max(left if left < 1.6 * usual else usual, 0.0)

    def _next_learner(self) -> Method | None:
        able = [method for method in LEARNERS if method not in self._obstacles]
        rated = {each.contender.method: each.rating.elo for each in self._leaders()}
        if not able or (untried := [method for method in able if method not in rated]):
            return min(untried, key=lambda m: self._seconds.get(m, 0)) if able else None
        leader, neglected = (
            max(able, key=rated.__getitem__),
            min(able, key=self._seconds.__getitem__),
        )
        is_due = self._seconds[neglected] < _RIVALS_SHARE * self._seconds[leader]
        return neglected if is_due else leader

    def _give_turn(self, method: Method, seconds: float) -> None:
        """A turn that went on compiling may end with nothing new."""
        began, folder = time.perf_counter(), self.run.folder
        run = learn(method, self._game, folder, seconds / 60, self._threads, self._seed)
        self._seconds[method] = self._seconds.get(method, 0.0) + time.perf_counter() - began
        positions = run.metrics[-1]["positions"] if run.metrics else 0
        if run.model is None or positions == self._positions[method]:
            return
        self._positions[method] = positions
        contender = Contender(method, f"{len(self._contenders):04}{run.model.suffix}")
        (folder / PLAYERS).mkdir(exist_ok=True)
        with run.model.open("rb") as source, replacing(folder / PLAYERS / contender.file) as copy:
            shutil.copyfileobj(source, copy)
        self._enter(contender, _MATCH_SHARE * seconds)

    def _enter(self, contender: Contender, seconds: float) -> None:
        """A new contender meets the best players of the two best methods."""
        rivals = [self._standings().index(each) for each in self._leaders()[:2]]
        self._contenders.append((contender, self.update_clock() / 60))
        pairings = [(len(self._contenders) - 1, rival) for rival in rivals]
        self._ladder.play(pairings, self._timed_player, seconds, _MAX_MATCH_ROUNDS)
        _log.info("It is rated %s, with plain MCTS at 0", self._standings()[-1].elo_text)

    def _timed_player(self, number: int) -> Player:
        contender, seed = self._contenders[number][0], self._seed + len(self._ladder.results)
        options = {"time": self.run.settings["time"], "seed": seed}
        return contender.player(self.run.folder, self._game, player, **options)

    def _standings(self) -> list[RatedContender]:
        ratings = self._ladder.ratings(len(self._contenders))
        return [
            RatedContender(contender, minutes, ratings[number], self._ladder.games_of(number))
            for number, (contender, minutes) in enumerate(self._contenders)
        ]

    def _leaders(self) -> list[RatedContender]:
        """Each method's newest player, or an earlier one that is clearly better; best first."""
        leaders: dict[Method, RatedContender] = {}
        peaks: dict[Method, float] = {}
        for each in self._standings():
            method, elo = each.contender.method, each.rating.elo
            peaks[method] = max(peaks.get(method, elo), elo)
            if elo > peaks[method] - _CLEAR_REGRESSION:
                leaders[method] = each
        return sorted(leaders.values(), key=lambda each: -each.rating.elo)

    def _champion(self) -> Contender:
        return Contender("solution") if self._solved else self._leaders()[0].contender

    def _metrics(self) -> Metrics:
        self.totals["positions"] = self._positions.total()
        metrics: Metrics = {"champion": self._champion().method}
        if not self._solved:
            names = ("champion_elo", "champion_elo_low", "champion_elo_high")
            metrics |= dict(zip(names, self._leaders()[0].rating, strict=True))
        return metrics

    def _write_manifest(self, champion: Contender, levels: list[Level]) -> None:
        Manifest(self._game.name, self._game.options, champion, levels).write(self.run.folder)

    def finish(self) -> Forged:
        """Measure the levels, and write the report."""
        game, folder, champion = self._game, self.run.folder, self._champion()
        self.after_checkpoint()
        levels = read_manifest(folder).levels
        if levels[-1].elo is None:
            _log.info("Spacing the levels")
            seconds, nodes = self._levels_seconds, levels[-1].nodes
            levels = measured_levels(game, folder, champion, seconds, self._seed, nodes)
            self._write_manifest(champion, levels)
        sentences, standings = list(self._sentences()), [] if self._solved else self._standings()
        page = report_page(game.description.title or game.name, sentences, standings, levels)
        write_report(folder / REPORT, page.encode())
        best = Spec("best", str(folder.absolute()), {})
        return Forged(
            player=str(best),
            method=champion.method,
            elo=None if self._solved else round(self._leaders()[0].rating.elo, 1),
            levels=[f"{best},level={number}" for number in range(1, len(levels) + 1)],
            report=folder / REPORT,
            summary=" ".join(sentences),
        )

    def _sentences(self) -> Iterator[str]:
        yield f"The champion is {METHOD_NAMES[self._champion().method]}."
        if self._solved:
            side = self._game.side_name(self._game.start().to_move)
            yield f"The start's result for {side} is: {self._solved.start}."
            return
        if (leader := self._leaders()[0]).contender.method != "mcts":
            control = f"{self.run.settings['time']:g} s a move"
            yield f"At {control} it is rated {leader.elo_text} Elo, with plain MCTS at 0."
        for method in LEARNERS:
            name = "NNUE" if method == "nnue" else "Self-play"
            if method in self._obstacles:
                yield f"{name} was not tried, because {self._obstacles[method]}."
            elif self._positions[method]:
                work = f"{self._positions[method]:,} positions"
                yield f"{name} learnt from {work} in {self._seconds[method] / 60:.1f} minutes."
            else:
                yield f"{name} has not had the time to learn."
