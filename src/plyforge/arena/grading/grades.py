"""Grading one bot or a whole class."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from plyforge.arena.entrants import Entrant, Entries, log_skip, read_entrants
from plyforge.arena.grading.assignments import (
    DEFAULT_GAMES,
    DEFAULT_PASS_MARK,
    AssignmentGrader,
    Suites,
)
from plyforge.arena.grading.findings import Finding, Grade
from plyforge.arena.grading.play import PlayGrader
from plyforge.arena.grading.trees import TreeGrader
from plyforge.arena.reports import Row, write_csv
from plyforge.arena.time_control import TimeControl
from plyforge.arena.tournament import check_jobs
from plyforge.core.game import Game
from plyforge.core.limits import Limits
from plyforge.core.options import Options
from plyforge.core.player import Player
from plyforge.core.text import printable
from plyforge.errors import InputError, OptionError
from plyforge.files import user_path
from plyforge.games.catalog import as_game
from plyforge.outputs import check_reports, has_checksums, writing_reports
from plyforge.players.bots.player import DEFAULT_SECONDS, BotPlayer, ObjectPlayer, take_bot_file
from plyforge.players.bots.process import BotProcess

TREE = "tree"
CSV_NAME = "grades.csv"
VERDICTS = {True: "pass", False: "FAIL", None: "not run"}
_MARGIN_SECONDS = 1.0  # for a `Player` that uses all its time, and so ends a little late

_RunChecks = Callable[[Entrant, Path | None], list[Finding]]


def grade(
    game: Game | str,
    players: Entries,
    *,
    time: float | None = None,
    out: str | Path | None = None,
    jobs: int = 1,
    seed: int = 0,
    force: bool = False,
    on_update: Callable[[Grade], None] | None = None,
    suite: Suites | None = None,
    opponents: Entries | None = None,
    games: int | None = None,
    pass_mark: float | None = None,
) -> list[Grade]:
    """Grade players, functions, bot files or folders of bots; for "tree", their `solve(tree)`.

    The problems of a `suite`, and so many `games` against each of the `opponents`, take the place
    of the usual checks. Each of them is passed with `pass_mark` percent of its points.

    `time` limits a move. `out` gets `grades.csv`, and a log for each bot under `logs`. Marks
    that someone else wrote or edited there are replaced only with `force`. `on_update` is called
    with each grade as it is ready.
    """
    skipped: list[tuple[Path, str]] = []
    entrants = read_entrants(players, lambda path, cause: skipped.append((path, cause)))
    seconds = TimeControl.read(None, time, None).per_move
    check_jobs(jobs)
    if opponents is None and games is not None:
        raise OptionError("games are played against opponents, so name one")
    if suite is None and opponents is None:
        if pass_mark is not None:
            raise OptionError("a pass mark is for a suite or opponents, so name one")
        check = _tree_checks(seconds, seed) if game == TREE else _play_checks(game, seconds, seed)
    elif game == TREE:
        raise OptionError("solve(tree) is graded on trees, and not by a suite or opponents")
    else:
        grader = AssignmentGrader(
            as_game(game),
            () if suite is None else suite,
            [] if opponents is None else read_entrants(opponents),
            DEFAULT_GAMES if games is None else games,
            DEFAULT_PASS_MARK if pass_mark is None else pass_mark,
            seed,
        )
        check = _assignment_checks(grader, seconds, seed)
    folder = None if out is None else user_path(out)
    if folder is not None:
        logs = [f"logs/{entrant.log_name}" for entrant in entrants]
        check_reports(folder, [CSV_NAME, *([] if has_checksums(folder) else logs)], force=force)
        skipped = [(path, cause) for path, cause in skipped if path.resolve() != folder.resolve()]
    for path, cause in skipped:
        log_skip(path, cause)
    if folder is not None:
        with _writing_in(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def grade_one(entrant: Entrant) -> Grade:
        log = _empty_log(folder, entrant) if folder and entrant.is_bot else None
        return Grade(entrant.name, check(entrant, log), log)

    grades = []
    reporting = nullcontext() if folder is None else writing_reports(folder, [CSV_NAME])
    # The threads only wait: the work is in the bots' processes.
    with reporting, ThreadPool(jobs) as threads:
        for graded in threads.imap(grade_one, entrants):
            grades.append(graded)
            if on_update is not None:
                on_update(graded)
        if folder is not None and grades:
            write_csv(folder / CSV_NAME, _rows(grades, skipped))
    return grades


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}; choose another") from None


def _play_checks(game: Game | str, seconds: float | None, seed: int) -> _RunChecks:
    grader = PlayGrader(as_game(game), seconds, seed)

    def check(entrant: Entrant, log: Path | None) -> list[Finding]:
        with _bot(entrant, log, seconds, seed, grader.game) as bot:
            return grader.findings(bot)

    return check


def _assignment_checks(grader: AssignmentGrader, seconds: float | None, seed: int) -> _RunChecks:
    return lambda entrant, log: grader.findings(partial(_bot, entrant, log, seconds, seed))


def _bot(
    entrant: Entrant, log: Path | None, seconds: float | None, seed: int, game: Game
) -> Player:
    bot = entrant.make(game, Options(entrant.spec.kind, entrant.spec.options).take("seed", seed))
    if isinstance(bot, BotPlayer):
        bot.log = bot.log or log
    if seconds is not None:
        bot.caps = Limits(time=seconds).within(bot.caps)
        if isinstance(bot, ObjectPlayer):
            bot.patience = _MARGIN_SECONDS
    return bot


def _tree_checks(seconds: float | None, seed: int) -> _RunChecks:
    grader = TreeGrader(seconds or DEFAULT_SECONDS, seed)

    def check(entrant: Entrant, log: Path | None) -> list[Finding]:
        if not (entrant.is_bot and (entrant.spec.value or entrant.code)):
            raise OptionError(f"solve(tree) is graded from py:FILE, not from {entrant.spec}")
        options = Options("py", entrant.spec.options)
        code = entrant.code or take_bot_file(entrant.spec.value or "", options)
        options.refuse_rest()
        return grader.findings(lambda: BotProcess(code, entrant.name, log, seed))

    return check


def _empty_log(folder: Path, entrant: Entrant) -> Path:
    log = folder / "logs" / entrant.log_name
    with _writing_in(folder):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
    return log


def _rows(grades: list[Grade], skipped: list[tuple[Path, str]]) -> Iterator[Row]:
    checks = [finding.check for finding in grades[0].findings]
    yield ["name", "result", *checks, "mark", "problems"]
    for graded in grades:
        cells = [VERDICTS[f.passed] if f.mark is None else f.mark for f in graded.findings]
        problems = "; ".join(problem.detail for problem in graded.problems)
        yield [graded.name, VERDICTS[graded.passed], *cells, graded.mark, problems]
    for path, cause in skipped:
        not_run = [VERDICTS[None]] * len(checks)
        yield [printable(path.name), "skipped", *not_run, "", printable(cause)]
