"""Scoring a player on a test suite: positions whose right moves are known."""

import logging
import os
import random
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from plyforge.arena.entrants import Entry, read_entrant
from plyforge.core.analysis import Analysis, Score
from plyforge.core.game import Game, State
from plyforge.core.limits import Limits
from plyforge.core.player import Player
from plyforge.core.text import printable
from plyforge.errors import InputError, PlayerFault
from plyforge.files import StrPath, user_path
from plyforge.games.catalog import as_game
from plyforge.players import catalog
from plyforge.protocols.client import ExternalEngine
from plyforge.records.errors import RecordError
from plyforge.records.problems import SuiteProblem, read_problems

# The mate search that checks a move gets this many times the nodes of a review's shallow search.
_MATE_CHECK_EFFORT = 20
_LIFE_CHECK_NODES = 300_000
_MAX_WARNINGS = 20

_log = logging.getLogger("plyforge")


@dataclass(frozen=True)
class SuiteAnswer:
    """What a player did with one problem. Without a `move`, the `note` says what went wrong."""

    name: str
    position: str
    expected: str
    solved: bool = False
    move: str | None = None
    label: str | None = None
    points: int = 0
    max_points: int = 0
    score: Score | None = None
    depth: int = 0
    nodes: int = 0
    seconds: float = 0.0
    note: str | None = None

    def to_json(self) -> dict[str, object]:
        score = self.score and self.score.to_json()
        return asdict(self) | {"score": score, "seconds": round(self.seconds, 6)}


@dataclass
class SuiteResults:
    """A player's answers so far. `skipped` says what in the files could not be used, and why."""

    player: str
    planned: int
    answers: list[SuiteAnswer] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def positions(self) -> int:
        return len(self.answers)

    @property
    def solved(self) -> int:
        return sum(answer.solved for answer in self.answers)

    @property
    def points(self) -> int:
        return sum(answer.points for answer in self.answers)

    @property
    def max_points(self) -> int:
        return sum(answer.max_points for answer in self.answers)

    def to_json(self) -> dict[str, object]:
        names = ("solved", "positions", "points", "max_points", "skipped")
        return {name: getattr(self, name) for name in names}


def suite(
    game: Game | str,
    files: StrPath | Iterable[StrPath],
    player: Entry = "best",
    *,
    time: float | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    seed: int = 0,
    on_update: Callable[[SuiteResults], None] | None = None,
) -> SuiteResults:
    """Score a player on the problems in EPD files, or in records that hold their solutions.

    The player is a spec, a bot's file, a function or a `Player`, and the limits are for each
    problem. `on_update` is called after each answer.
    """
    game, limits = as_game(game), Limits(time, depth, nodes)
    entrant = read_entrant(player)
    problems, skipped = read_suite(files, game)
    results = SuiteResults(entrant.name, len(problems), skipped=skipped)
    seed = random.Random(repr((seed, entrant.spec.options.get("seed")))).getrandbits(62)
    with closing(SuiteExaminer(lambda board: entrant.make(board, seed), limits)) as examiner:
        for problem in problems:
            results.answers.append(examiner.answer(problem))
            if on_update is not None:
                on_update(results)
    return results


def read_suite(
    files: StrPath | Iterable[StrPath], game: Game
) -> tuple[list[SuiteProblem], list[str]]:
    """The problems, and what was skipped. All is read first, so a bad file wastes no time."""
    problems: list[SuiteProblem] = []
    errors: list[RecordError] = []
    for path in map(user_path, [files] if isinstance(files, str | os.PathLike) else files):
        before = len(errors)
        found = list(read_problems(path, game, errors.append))
        if not found:
            cause = printable(f": {errors[before]}") if errors[before:] else ""
            raise InputError(f"{path} holds no problem of {game.name} that can be scored{cause}")
        problems += found
    if not problems:
        raise InputError("there is no file of problems to score")
    skipped = [printable(str(error)) for error in errors]
    for message in skipped[:_MAX_WARNINGS]:
        _log.warning("Skipped %s", message)
    if skipped[_MAX_WARNINGS:]:
        _log.warning("Skipped %d more.", len(skipped) - _MAX_WARNINGS)
    return problems, skipped


class SuiteExaminer:
    """Asks for moves and marks them. Problems on boards of several sizes get a player for each."""

    def __init__(self, make_player: Callable[[Game], Player], limits: Limits) -> None:
        self._make_player, self._limits = make_player, limits
        self._cleanup = ExitStack()
        self._players: dict[Game, Player] = {}
        self._mate_searchers: dict[Game, Player] = {}

    def answer(self, problem: SuiteProblem) -> SuiteAnswer:
        state = problem.state
        max_points = max(problem.points.values(), default=0)
        blank = SuiteAnswer(problem.name, state.position, _expected(problem), max_points=max_points)
        player = self._player(state.game)
        try:
            found = self._ask(player, problem)
        except PlayerFault as fault:
            return replace(blank, note=printable(str(fault)))
        if found.resign and isinstance(player, ExternalEngine):  # which then names no move
            return replace(blank, note="it resigned")
        move = state.read_move(found.move)
        solved, note = self._mark(problem, move, found.score)
        return replace(
            blank,
            solved=solved,
            move=move,
            label=state.label(move),
            points=problem.points.get(move, 0),
            score=found.score,
            depth=found.depth,
            nodes=found.nodes,
            seconds=found.seconds,
            note=note,
        )

    def _ask(self, player: Player, problem: SuiteProblem) -> Analysis:
        limits = self._limits
        analyze = partial(player.analyze, time=limits.time, depth=limits.depth, nodes=limits.nodes)
        player.new_game()
        if problem.area is not None:
            with suppress(InputError):  # bots and GTP engines cannot be kept to some moves
                return analyze(problem.state, moves=problem.area)
        return analyze(problem.state)

    def _player(self, game: Game) -> Player:
        """A player that cannot even start raises its fault, since it would fail every problem."""
        if game not in self._players:
            self._players[game] = self._cleanup.enter_context(self._make_player(game))
            self._players[game].prepare()
        return self._players[game]

    def _mark(self, problem: SuiteProblem, move: str, claim: Score) -> tuple[bool, str | None]:
        """Whether a move solves a problem, with a note if that rests on more than its listing."""
        plies = problem.win_plies
        if move in problem.avoid:
            return False, None
        if move in problem.best or not (problem.best or plies):
            return True, None
        if _is_as_good_for_target(problem, move):
            return True, f"it does as well for the stones on {problem.target}"
        if plies is None:
            return False, None
        wins = self._forces_win(problem.state, move, plies)
        if wins is not None:
            return wins, "it wins as quickly" if wins and problem.best else None
        if _is_win_within(claim, plies):
            return True, "by the player's own proof, which is too long to check"
        return False, None if problem.best else "the mate is neither proven nor ruled out"

    def _forces_win(self, state: State, move: str, plies: int) -> bool | None:
        """Whether a move wins within so many plies, or None if the search cannot tell."""
        outcome = state.play(move).outcome
        if outcome is not None or plies == 1:
            return bool(outcome and outcome.winner == state.to_move and outcome.margin is None)
        searcher = self._mate_searcher(state.game)
        budget = _MATE_CHECK_EFFORT * (searcher.review_nodes or 1)
        searcher.new_game()
        found = searcher.analyze(
            state, mate=plies // 2 + 1, depth=plies, nodes=budget, moves=[move]
        )
        if _is_win_within(found.score, plies):
            return True
        return None if found.nodes >= budget else False

    def _mate_searcher(self, game: Game) -> Player:
        """It has no endgame tables, since those do not give the distance to mate."""
        if game not in self._mate_searchers:
            endgames = "off" if game.description.tablebase else None
            searcher = catalog.player("alphabeta", game, endgames=endgames)
            self._mate_searchers[game] = self._cleanup.enter_context(searcher)
        return self._mate_searchers[game]

    def close(self) -> None:
        self._cleanup.close()


def _is_as_good_for_target(problem: SuiteProblem, move: str) -> bool:
    """If a pass works too, or the listed moves fail, the marked stones are not the question."""
    solve_life = problem.state.game.description.solve_life
    if solve_life is None or problem.target is None:
        return False
    life = solve_life(problem.state, problem.target, nodes=_LIFE_CHECK_NODES)
    working = {life.move, *(each.move for each in life.tries if each.works)}
    unrefuted = {
        life.move,
        *(each.move for each in life.tries if each.status in (life.status, None)),
    }
    return move in working and "pass" not in working and not unrefuted.isdisjoint(problem.best)


def _is_win_within(score: Score, plies: int) -> bool:
    return score.result == "win" and score.plies is not None and score.plies <= plies


def _expected(problem: SuiteProblem) -> str:
    """What a problem asks for, in words."""
    label = problem.state.label
    if problem.best:
        return " or ".join(map(label, problem.best))
    parts = [f"mate in {problem.win_plies // 2 + 1}"] if problem.win_plies else []
    parts += [f"anything but {' or '.join(map(label, problem.avoid))}"] if problem.avoid else []
    return ", by ".join(parts)
