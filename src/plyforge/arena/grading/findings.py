"""The results of grading, and running a bot's checks in order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from plyforge.core.text import printable
from plyforge.errors import PlayerFault

LOADS = "loads"


class CheckFailed(Exception):
    """A check's failure: a one-line message, and perhaps a drawing of the board that shows it."""

    def __init__(self, detail: str, board: str = "") -> None:
        super().__init__(detail)
        self.board = board


class Credit(NamedTuple):
    """What a bot has earned in a check that gives partial credit."""

    points: float
    max_points: int
    detail: str
    board: str


Check = Callable[[], Credit | None]
"""One that returns None has been passed in full. It fails by raising `CheckFailed`."""


@dataclass(frozen=True)
class Finding:
    """The result of one check. `passed` is None if it was not run.

    `mark` is from 0 to 100 in a check that gives partial credit, and otherwise None.
    """

    check: str
    passed: bool | None
    detail: str = ""
    board: str = ""
    mark: float | None = None


@dataclass(frozen=True)
class Grade:
    name: str
    findings: list[Finding]
    log: Path | None

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    @property
    def mark(self) -> float:
        """From 0 to 100: the mean over the checks, among which merely loading earns nothing."""
        counted = [finding for finding in self.findings if finding.check != LOADS]
        marks = [100 * bool(f.passed) if f.mark is None else f.mark for f in counted]
        return round(sum(marks) / len(marks), 1)

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.passed is False]


def run_checks(checks: Mapping[str, Check], pass_mark: float = 100) -> list[Finding]:
    """Run each check in turn. The rest are skipped once the bot fails to load or is too slow."""
    findings, skip_rest = [], False
    for name, check in checks.items():
        if skip_rest:
            findings.append(Finding(name, None))
            continue
        try:
            credit = check()
        except (CheckFailed, PlayerFault) as error:
            fault = error if isinstance(error, PlayerFault) else error.__cause__
            skip_rest = name == LOADS or getattr(fault, "reason", None) in ("time", "flood")
            board = error.board if isinstance(error, CheckFailed) else ""
            findings.append(Finding(name, False, printable(str(error)), board))
        else:
            findings.append(_marked(name, credit, pass_mark) if credit else Finding(name, True))
    return findings


def _marked(name: str, credit: Credit, pass_mark: float) -> Finding:
    mark = round(100 * credit.points / credit.max_points, 2)
    passed = mark >= pass_mark
    return Finding(name, passed, printable(credit.detail), "" if passed else credit.board, mark)
