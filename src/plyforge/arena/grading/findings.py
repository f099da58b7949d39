"""The results of grading, and running a bot's checks in order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.text import printable
from plyforge.errors import PlayerFault

LOADS = "loads"


class CheckFailed(Exception):
    """A check's failure: a one-line message, and perhaps a drawing of the board that shows it."""

    def __init__(self, detail: str, board: str = "") -> None:
        super().__init__(detail)
        self.board = board


@dataclass(frozen=True)
class Finding:
    """The result of one check. `passed` is None if it was not run."""

    check: str
    passed: bool | None
    detail: str = ""
    board: str = ""


@dataclass(frozen=True)
class Grade:
    name: str
    findings: list[Finding]
    log: Path | None

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.passed is False]


def run_checks(checks: Mapping[str, Callable[[], None]]) -> list[Finding]:
    """Run each check in turn. The rest are skipped once the bot fails to load or is too slow."""
    findings, skip_rest = [], False
    for name, check in checks.items():
        if skip_rest:
            findings.append(Finding(name, None))
            continue
        try:
            check()
        except (CheckFailed, PlayerFault) as error:
            fault = error if isinstance(error, PlayerFault) else error.__cause__
            skip_rest = name == LOADS or getattr(fault, "reason", None) in ("time", "flood")
            board = error.board if isinstance(error, CheckFailed) else ""
            findings.append(Finding(name, False, printable(str(error)), board))
        else:
            findings.append(Finding(name, True))
    return findings
