"""Grading by a teacher's own assignment: positions with their answers, and opponents to play."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from plyforge.arena.adjudication import Adjudication
from plyforge.arena.entrants import Entrant
from plyforge.arena.games import PlayedGame, ScheduledGame
from plyforge.arena.grading.findings import LOADS, Check, Credit, Finding, run_checks
from plyforge.arena.openings import OpeningSuite, random_openings
from plyforge.arena.referee import Referee
from plyforge.arena.suite import SuiteAnswer, SuiteExaminer
from plyforge.arena.time_control import TimeControl
from plyforge.core.analysis import Analysis
from plyforge.core.game import Game, State, as_words
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.core.text import counted, printable
from plyforge.errors import InputError, OptionError, PlayerFault
from plyforge.files import StrPath, user_path
from plyforge.players.base import PlayerWrapper
from plyforge.records.errors import RecordError
from plyforge.records.problems import SuiteProblem, read_problems

DEFAULT_GAMES = 10
DEFAULT_PASS_MARK = 50.0
_STUDENT, _OPPONENT = "student", "opponent"
_MAX_STALLS = 3

Suites = StrPath | Iterable[StrPath] | Mapping[Any, str | Iterable[str]]
"""Files of problems, or the right moves in each of some states or positions' texts."""
MakeBot = Callable[[Game], Player]


class AssignmentGrader:
    """Every bot gets the same problems, openings and dice, and opponents with the same seeds."""

    def __init__(
        self,
        game: Game,
        suites: Suites,
        opponents: list[Entrant],
        games: int,
        pass_mark: float,
        seed: int,
    ) -> None:
        if games < 2 or games % 2:
            raise OptionError(f"games must be 2, 4, 6..., to play both colours alike, not {games}")
        if not 0 <= pass_mark <= 100:
            raise OptionError(f"the pass mark is from 0 to 100, not {pass_mark}")
        self._game, self._pass_mark, self._seed = game, pass_mark, seed
        self._suites = _read_suites(suites, game)
        self._opponents = opponents
        if not (self._suites or opponents):
            raise InputError("there are no positions and no opponents to grade by")
        for opponent in opponents:
            with opponent.make(game, seed) as made:
                made.prepare()  # so it is refused before any bot is graded, and compiled only once
        self._schedule = _schedule(game, games, seed) if opponents else []

    def findings(self, make_bot: MakeBot) -> list[Finding]:
        def load() -> None:
            with make_bot(self._game) as bot:
                bot.prepare()

        checks: dict[str, Check] = {LOADS: load}
        for name, problems in self._suites.items():
            checks[f"solves {name}"] = partial(self._solve, make_bot, problems)
        for opponent in self._opponents:
            checks[f"against {opponent.name}"] = partial(self._play_match, make_bot, opponent)
        return run_checks(checks, self._pass_mark)

    def _solve(self, make_bot: MakeBot, problems: list[SuiteProblem]) -> Credit:
        with closing(SuiteExaminer(lambda game: _GradedBot(make_bot(game)), Limits())) as examiner:
            answers = list(map(examiner.answer, problems))
        detail = f"solved {sum(answer.solved for answer in answers)} of {len(answers)}"
        board = ""
        for problem, answer in zip(problems, answers, strict=True):
            if not answer.solved:
                mistake = f"it played {answer.label}, not {answer.expected}"
                detail += f"; in {answer.name}, {mistake if answer.move else answer.note}"
                board = problem.state.draw()
                break
        return Credit(sum(map(_credit, answers)), len(answers), detail, board)

    def _play_match(self, make_bot: MakeBot, entrant: Entrant) -> Credit:
        game = self._game
        with _GradedBot(make_bot(game)) as bot, entrant.make(game, self._seed) as opponent:
            players = {_STUDENT: bot, _OPPONENT: opponent}
            games = [self._play(scheduled, players) for scheduled in self._schedule]
        points = [played.points(_STUDENT) for played in games]
        tally = Counter(points)
        detail = f"won {tally[1]}, drew {tally[0.5]} and lost {tally[0]}"
        if forfeits := [played.forfeit for played in games if played.forfeit]:
            detail += f"; {counted(len(forfeits), 'forfeit')}, as when {forfeits[0]}"
        board = games[points.index(0)].replayed(game).draw() if tally[0] else ""
        return Credit(sum(points), len(games), detail, board)

    def _play(self, scheduled: ScheduledGame, players: Mapping[str, Player]) -> PlayedGame:
        def ready(name: str) -> Player:
            players[name].prepare()
            players[name].new_game()
            return players[name]

        referee = Referee(self._game, scheduled, TimeControl(), Adjudication(), self._seed)
        played = referee.play(ready)
        if _OPPONENT in played.forfeited_by:
            raise InputError(f"an opponent failed, so no mark would be fair: {played.forfeit}")
        return played


class _GradedBot(PlayerWrapper):
    """A bot under test. Only its move counts, and if it keeps hanging it is not waited for."""

    def __init__(self, bot: Player) -> None:
        super().__init__(bot)
        self.name = bot.name
        self._stalls: list[PlayerFault] = []  # since its last answer

    def _require_responsive(self) -> None:
        if len(self._stalls) == _MAX_STALLS:
            raise PlayerFault(self._stalls[-1].reason, str(self._stalls[-1]))

    def prepare(self) -> None:
        self._require_responsive()
        super().prepare()

    def new_game(self) -> None:
        self._require_responsive()
        super().new_game()

    def analyze(self, state: State, **limits: Any) -> Analysis:
        try:
            found = self.searcher.analyze(state, **limits)
        except PlayerFault as fault:
            self._stalls += [fault] if fault.reason in ("time", "flood") else []
            raise
        self._stalls.clear()
        return Analysis.of_move(found.move, found.seconds)


def _credit(answer: SuiteAnswer) -> float:
    """A problem is worth 1. If it gives its moves points, a lesser move earns its share of that."""
    if answer.solved or not answer.max_points:
        return float(answer.solved)
    return answer.points / answer.max_points


def _schedule(game: Game, games: int, seed: int) -> list[ScheduledGame]:
    """Each opening is played with both colours. Dice differ, since a bot could remember them."""
    openings, sides = OpeningSuite(random_openings(game, seed)), (_STUDENT, _OPPONENT)
    return [
        ScheduledGame(n + 1, 1, n, sides[n % 2], sides[1 - n % 2], openings[n // 2])
        for n in range(games)
    ]


def _read_suites(suites: Suites, game: Game) -> dict[str, list[SuiteProblem]]:
    if isinstance(suites, Mapping):
        numbered = enumerate(suites.items(), 1)
        problems = [_problem(f"position {n}", *given, game) for n, given in numbered]
        return {"positions": problems} if problems else {}
    files = [suites] if isinstance(suites, str | os.PathLike) else list(suites)
    if not all(isinstance(file, str | os.PathLike) for file in files):
        raise InputError("a suite is a file, several files, or a dict from positions to moves")
    paths = list(map(user_path, files))
    are_distinct = len({path.name for path in paths}) == len(paths)
    return {printable(p.name if are_distinct else str(p)): _read_file(p, game) for p in paths}


def _read_file(path: Path, game: Game) -> list[SuiteProblem]:
    """A problem that cannot be read is refused, since leaving it out would change the marks."""
    errors: list[RecordError] = []
    problems = list(read_problems(path, game, errors.append))
    if errors:
        raise errors[0]
    if not problems:
        raise InputError(f"{path} holds no problem of {game.name} that can be scored")
    return problems


def _problem(name: str, position: object, moves: str | Iterable[str], game: Game) -> SuiteProblem:
    try:
        state = position if isinstance(position, State) else game.position(str(position))
        if state.game != game:
            raise InputError(f"it is one of {state.game.spec}, not of {game.spec}")
        state.require_choice()
        words = as_words(moves) if isinstance(moves, Iterable) else [moves]
        if not (best := list(map(state.read_move, words))):
            raise InputError("it has no right move")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return SuiteProblem(name, state, best, [])
