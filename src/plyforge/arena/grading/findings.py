"""What grading finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from plyforge.core.text import printable
from plyforge.protocols.faults import PlayerFault

LOADS = "loads"


class CheckFailed(Exception):
    """A check's complaint, in a line, and perhaps a board that shows it."""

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
    """Run each in turn, but spare the wait once the bot has failed to load or been too slow."""
    findings, is_hopeless = [], False
    for name, check in checks.items():
        if is_hopeless:
            findings.append(Finding(name, None))
            continue
        try:
            check()
        except (CheckFailed, PlayerFault) as error:
            fault = error if isinstance(error, PlayerFault) else error.__cause__
            is_hopeless = name == LOADS or getattr(fault, "reason", None) in ("time", "flood")
            findings.append(
                Finding(name, False, printable(str(error)), getattr(error, "board", ""))
            )
        else:
            findings.append(Finding(name, True))
    return findings
